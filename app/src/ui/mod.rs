//! The window, in egui, round an [`Editor`](crate::editor::Editor).
//!
//! From the top down: `launch` opens a `window`, whose frame draws the `canvas`, `panels`,
//! `diagnostics`, `manual` and `dialogs`. Those run `actions` on the shared `state`, and are built from
//! `objects` (tools and forms), `widgets`, `icons`, `plot`, `paint` and `theme`.

mod actions;
mod canvas;
mod diagnostics;
mod dialogs;
mod icons;
mod launch;
mod manual;
mod native;
mod objects;
mod paint;
mod panels;
mod platform;
mod plot;
mod screen;
mod state;
mod theme;
mod timed;
mod toasts;
mod widgets;
mod window;

pub use launch::{open, time_window};
pub use objects::{Tool, tools};
pub use state::file_dialog::{FileAnswer, FileRequest};
pub use window::Window;
