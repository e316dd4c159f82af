//! The Fluxline program. Each module imports only from those after it:
//!
//! - [`cli`]: the command line, which also opens the window.
//! - [`ui`]: the window, in egui.
//! - [`editor`]: a document being edited, with no egui.
//! - [`diagnostics`]: explains a run's memory plan and timeline.
//! - [`quantity`]: typed numbers with their units.
//! - [`numbers`]: counts, and numbers as people type them.

#[cfg(not(target_family = "wasm"))]
pub mod cli;
pub mod diagnostics;
pub mod editor;
pub mod numbers;
pub mod quantity;
pub mod ui;
