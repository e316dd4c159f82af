//! The scene's file, whether there is anything to lose, and the autosaved copy.

pub mod recovery;

use std::path::{Path, PathBuf};

use document::Document;

use super::draft::undoable_state;
use recovery::Autosave;

#[derive(Default)]
pub struct SceneFile {
    /// The file that saving overwrites.
    path: Option<PathBuf>,
    /// The undoable state as it was opened or last saved, unless it exists nowhere else.
    saved: Option<Document>,
    /// Whether the document differed from that when it was last tracked.
    is_modified: bool,
    /// Keeps a copy of the document for as long as it is modified.
    pub autosave: Option<Autosave>,
}

impl SceneFile {
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn is_modified(&self) -> bool {
        self.is_modified
    }

    /// The file's name, or else the document's title.
    pub(super) fn name(&self, document: &Document) -> String {
        match self.path().and_then(Path::file_name) {
            Some(name) => name.to_string_lossy().into_owned(),
            None if document.title.is_empty() => "Untitled".into(),
            None => document.title.clone(),
        }
    }

    /// A path to suggest for a new file: beside this one, or else named for the document's title.
    pub fn suggest_path(&self, document: &Document, extension: &str) -> PathBuf {
        let name = self.name(document).to_lowercase().replace(['\'', '’'], "");
        let words = name.split(|letter: char| !letter.is_alphanumeric());
        let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let beside = self.path().map(|path| path.with_extension(extension));
        let path = beside.unwrap_or_else(|| format!("{stem}.{extension}").into());
        std::path::absolute(&path).unwrap_or(path)
    }

    /// Records the file, and the document that it holds.
    pub(super) fn set_saved(&mut self, path: Option<PathBuf>, saved: Option<&Document>) {
        (self.path, self.saved) = (path, saved.map(undoable_state));
    }

    /// Compares `document` with the saved state, and updates or deletes the autosaved copy.
    pub(super) fn track(&mut self, document: &Document) {
        self.is_modified = self.saved.as_ref() != Some(&undoable_state(document));
        if let Some(autosave) = &mut self.autosave {
            autosave.keep(self.is_modified.then(|| (document.clone(), self.path.clone())));
        }
    }
}
