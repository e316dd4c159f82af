//! The system's file dialog.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use document::formats::{FileFormat, InputFormat};

/// A system with no file dialog answers as if it had been cancelled, but sooner than anybody could.
const MIN_CANCEL_TIME: Duration = Duration::from_millis(400);

/// A question for the system's file dialog.
#[derive(Clone, Debug)]
pub enum FileRequest {
    Open,
    Save { suggestion: PathBuf, extension: &'static str },
    Folder,
}

#[derive(Clone, Debug)]
pub enum FileAnswer {
    Chosen(PathBuf),
    Cancelled,
    NoDialog,
}

/// Asks the user for a path, and blocks until they answer.
pub type ChooseFile = Arc<dyn Fn(&FileRequest) -> FileAnswer + Send + Sync>;

pub fn system_dialog(request: &FileRequest) -> FileAnswer {
    let (dialog, began) = (rfd::FileDialog::new(), Instant::now());
    let chosen = match request {
        FileRequest::Open => dialog
            .set_title("Open")
            .add_filter("Scenes, charge files and figures", &InputFormat::all_extensions())
            .add_filter("All files", &["*"])
            .pick_file(),
        FileRequest::Save { suggestion, extension } => dialog
            .set_title("Save")
            .add_filter(extension.to_uppercase(), &[extension])
            .set_directory(document::output::folder_of(suggestion))
            .set_file_name(suggestion.file_name().unwrap_or_default().to_string_lossy())
            .save_file(),
        FileRequest::Folder => dialog.set_title("Choose a folder").pick_folder(),
    };
    match chosen {
        Some(path) => FileAnswer::Chosen(path),
        None if began.elapsed() < MIN_CANCEL_TIME => FileAnswer::NoDialog,
        None => FileAnswer::Cancelled,
    }
}
