//! The commands, run as real processes.

#[cfg(unix)]
mod broker;
mod describe;
mod figures;
mod sandbox;
mod trace;
