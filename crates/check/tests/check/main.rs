//! Tests of the checker, through sources.

mod hazards;
mod support;
