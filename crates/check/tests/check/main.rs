//! Tests of the checker, through sources.

mod hazards;
mod reports;
mod resources;
mod support;
mod waits;
