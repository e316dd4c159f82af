//! The system's file dialog.

use std::time::{Duration, Instant};

use document::formats::{FileFormat, InputFormat};

use super::macos;
use crate::ui::state::file_dialog::{FileAnswer, FileRequest};

/// A system with no file dialog answers as if it had been cancelled, but sooner than anybody could.
const MIN_CANCEL_TIME: Duration = Duration::from_millis(400);

pub fn system_dialog(request: &FileRequest) -> FileAnswer {
    let (dialog, began) = (rfd::FileDialog::new(), Instant::now());
    let chosen = match request {
        FileRequest::Open => open_filters(macos::CAN_CHOOSE_FILTER)
            .iter()
            .fold(dialog, |dialog, (name, extensions)| dialog.add_filter(*name, extensions))
            .set_title("Open")
            .pick_file(),
        FileRequest::Mesh => {
            dialog.set_title("Import STL").add_filter("STL", &["stl", "STL"]).pick_file()
        }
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

/// Where the user cannot choose a filter there is none, so that every file can be picked.
fn open_filters(can_choose: bool) -> Vec<(&'static str, Vec<&'static str>)> {
    let known = ("Scenes, charge files and figures", InputFormat::all_extensions());
    if can_choose { vec![known, ("All files", vec!["*"])] } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_can_be_picked_on_every_system() {
        assert!(open_filters(true).iter().any(|(_, extensions)| extensions == &["*"]));
        assert!(open_filters(false).is_empty());
    }
}
