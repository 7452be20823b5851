//! The instruction set, against answers recorded from LLVM and against its own messages.

mod encoder;
mod losses;
mod messages;
mod properties;
mod reading;
mod support;
mod templates;
mod vectors;
