//! Answers what an author asks of a kernel that is already correct: where its registers and
//! instructions go, and what an edit changed.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.

pub mod analyze;
pub mod diff;
