//! The commands, run as real processes.

mod bodies;
#[cfg(unix)]
mod broker;
mod describe;
mod figures;
mod fixtures;
mod gauss;
mod outputs;
mod inputs;
mod plan;
mod sandbox;
mod trace;
