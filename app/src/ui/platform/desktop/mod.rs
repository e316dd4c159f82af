//! The window on Linux, Windows and macOS.

mod file_dialog;
mod launch;
mod macos;
mod screen;
mod timed;

pub use launch::{open, time_window};
