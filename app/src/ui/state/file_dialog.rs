//! Questions for the system's file dialog, and its answers.

use std::path::PathBuf;
use std::sync::Arc;

/// A question for the system's file dialog.
#[derive(Clone, Debug)]
pub enum FileRequest {
    Open,
    Mesh,
    Save { suggestion: PathBuf, extension: &'static str },
    Folder,
}

#[derive(Clone, Debug)]
pub enum FileAnswer {
    Chosen(PathBuf),
    Cancelled,
    NoDialog,
    /// The dialog is open, and its answer goes to [`AppState::awaited_file`](super::AppState).
    Later,
}

/// Asks the user for a path, and blocks until they answer.
pub type ChooseFile = Arc<dyn Fn(&FileRequest) -> FileAnswer + Send + Sync>;
