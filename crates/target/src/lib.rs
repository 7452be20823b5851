//! AMD GPU processors, and the settings that code is built for.
//!
//! ```
//! use gfxas_target::{Processor, Target, WaveSize};
//!
//! let target = Target::new(Processor::named("gfx1100").unwrap());
//! assert_eq!(target.wave, WaveSize::Wave32);
//! ```

mod processor;
mod target;

pub use processor::{Processor, Version};
pub use target::{Setting, Target, WaveSize};
