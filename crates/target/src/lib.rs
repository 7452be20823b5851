//! AMD GPU processors, and the settings that code is built for.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_target::{Setting, Target, Triple, WaveSize};
//!
//! assert_eq!(Target::parse("gfx1100")?.wave, WaveSize::Wave32);
//! let target = Target::parse("gfx90a:xnack-")?;
//! assert_eq!(target.xnack, Setting::Off);
//! assert_eq!(target.full_id(&Triple::hsa()), "amdgcn-amd-amdhsa--gfx90a:xnack-");
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod abi;
mod features;
mod id;
mod llvm;
mod occupancy;
mod processor;
mod resources;
mod target;
mod triple;

pub use abi::{Abi, CodeObjectVersion};
pub use features::check_features;
pub use llvm::LlvmVersion;
pub use occupancy::{Demand, Occupancy, OccupancyLimit, SgprFile};
pub use processor::{Processor, Version};
pub use resources::{ReservedSgprs, VgprFile, waves_by_sgprs};
pub use target::{Setting, Target, WaveSize};
pub use triple::{Os, Triple};
