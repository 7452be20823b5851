//! Tests of the checker, through sources.

mod advice;
mod analysis;
mod fix;
mod hazards;
mod llc;
mod order;
mod paths;
mod reports;
mod resources;
mod rules;
mod support;
mod unset;
mod waits;
