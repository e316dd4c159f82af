//! The window, in egui, round an [`Editor`](crate::editor::Editor).
//!
//! From the top down: `platform` opens a `window`, whose frame draws the `canvas`, `panels`,
//! `diagnostics`, `manual` and `dialogs`. Those run `actions` on the shared `state`, and are built from
//! `objects` (tools and forms), `widgets`, `icons`, `plot`, `paint` and `theme`.

mod actions;
mod canvas;
mod diagnostics;
mod dialogs;
mod icons;
mod manual;
mod native;
mod objects;
mod paint;
mod panels;
mod platform;
mod plot;
mod state;
mod theme;
mod toasts;
mod widgets;
mod window;

pub use objects::{Tool, tools};
#[cfg(not(target_family = "wasm"))]
pub use platform::desktop::{open, time_window};
pub use state::file_dialog::{FileAnswer, FileRequest};
pub use window::Window;
