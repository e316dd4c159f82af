//! The commands, run as real processes.

mod bodies;
#[cfg(unix)]
mod broker;
mod describe;
mod figures;
mod fixtures;
mod gauss;
mod inputs;
mod molecules;
mod motion;
mod outputs;
mod plan;
mod results;
mod sandbox;
mod space;
mod trace;
mod web_page;
