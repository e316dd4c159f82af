//! The commands, run as real processes.

#[cfg(unix)]
mod broker;
mod describe;
mod sandbox;
mod trace;
