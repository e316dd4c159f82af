//! The document on screen, with its undo history and its selection.

mod history;
mod selection;
mod state;
mod transition;

pub(super) use history::{History, undoable_state};
pub use state::Draft;
pub(super) use transition::Transition;
