//! The disassembler.
#![allow(dead_code)]

mod demangle;
mod image;
mod info;
mod kernel;

pub use info::{Argument, KernelSummary, Limit, Occupancy, Summary, summarize};
