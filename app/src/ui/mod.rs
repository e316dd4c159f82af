//! The window: panels, tools and dialogs round an [`Editor`](crate::editor::Editor).

mod canvas;
mod commands;
mod diagnostics;
mod dialogs;
mod files;
mod icons;
mod instruments;
mod launch;
mod lecture;
mod objects;
mod paint;
mod relaxation;
mod sidebar;
mod status_bar;
mod theme;
mod toasts;
mod toolbar;
mod top_bar;
mod widgets;
mod window;

pub use files::{ChooseFile, FileRequest};
pub use launch::open;
pub use window::Window;
