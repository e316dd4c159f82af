//! The scene's file, what other programs do to it, whether there is anything to lose, and the
//! autosaved copy.

pub mod recovery;
mod source;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use document::Document;

use super::background::Wake;
use super::draft::undoable_state;
use recovery::Autosave;
pub use source::{Change, Source};
use watcher::Watcher;

#[derive(Default)]
pub struct SceneFile {
    source: Option<Source>,
    watcher: Option<Watcher>,
    /// What another program has made of the file, until that is taken in or overruled.
    change: Option<Change>,
    /// Whether the user has put off deciding about that.
    pub is_postponed: bool,
    /// The undoable state as it was opened or last saved, unless it exists nowhere else.
    saved: Option<Document>,
    /// Whether the document differed from that when it was last tracked.
    is_modified: bool,
    /// Keeps a copy of the document for as long as no file has it.
    pub autosave: Option<Autosave>,
}

impl SceneFile {
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    /// The file that saving overwrites.
    pub fn path(&self) -> Option<&Path> {
        self.source().map(Source::path)
    }

    pub(super) fn is_modified(&self) -> bool {
        self.is_modified
    }

    pub(super) fn is_saved_state(&self, state: &Document) -> bool {
        self.saved.as_ref() == Some(state)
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

    /// `document` with the file's newest comments, which no undo may take back.
    pub fn to_save(&self, document: &Document) -> Document {
        let commented = self.source().map_or(document, |source| &source.document);
        Document { source_text: commented.source_text.clone(), ..document.clone() }
    }

    /// Records the file and the document that it holds, and watches it.
    pub(super) fn set_saved(
        &mut self,
        source: Option<Source>,
        saved: Option<&Document>,
        wake: &Wake,
    ) {
        self.watcher = source.clone().map(|source| Watcher::new(source, Arc::clone(wake)));
        (self.source, self.saved) = (source, saved.map(undoable_state));
        (self.change, self.is_postponed) = (None, false);
    }

    /// Compares `document` with the saved state, and updates or deletes the autosaved copy.
    pub(super) fn track(&mut self, document: &Document) {
        self.is_modified = !self.is_saved_state(&undoable_state(document));
        let is_only_copy = self.is_modified || self.is_missing();
        let work = is_only_copy.then(|| (self.to_save(document), self.source.clone()));
        if let Some(autosave) = &mut self.autosave {
            autosave.keep(work);
        }
    }

    /// Collects what the watcher has found. Returns whether there was anything.
    pub(super) fn poll(&mut self) -> bool {
        self.watcher.as_ref().and_then(Watcher::take).map(|it| self.set_change(it)).is_some()
    }

    /// Records a change that the watcher may not have seen, and watches for the next from there.
    pub fn note_change(&mut self, change: Change, wake: &Wake) {
        let changed = self.source.clone().map(|it| Source { checksum: change.checksum, ..it });
        self.watcher = changed.map(|source| Watcher::new(source, Arc::clone(wake)));
        self.set_change(change);
    }

    fn set_change(&mut self, change: Change) {
        let checksum = |it: &Change| it.checksum;
        self.is_postponed &= self.change.as_ref().map(checksum) == Some(change.checksum);
        let known = self.source().map(|source| source.checksum);
        self.change = Some(change).filter(|change| known.is_some_and(|it| it != change.checksum));
    }

    pub fn has_changed(&self) -> bool {
        self.change.is_some()
    }

    pub fn is_missing(&self) -> bool {
        self.change.as_ref().is_some_and(|change| change.is_missing)
    }

    /// Why the changed file cannot be read.
    pub fn problem(&self) -> Option<String> {
        self.change.as_ref()?.opened.as_ref().err().map(|error| format!("{error:#}"))
    }

    /// What the file held before it changed, and what it holds now, if that can be read.
    pub(super) fn before_and_after(&self) -> Option<(&Document, &Document)> {
        Some((&self.source()?.document, &self.change.as_ref()?.opened.as_ref().ok()?.document))
    }

    /// The changed file's scene, as opening it would give it.
    pub(super) fn changed_scene(&self) -> Option<Document> {
        let mut scene = self.before_and_after()?.1.clone();
        scene.seeding.resolve_spacing(&scene.scene);
        Some(scene)
    }

    pub(super) fn changed_warnings(&self) -> Vec<String> {
        let opened = self.change.iter().flat_map(|change| &change.opened);
        opened.flat_map(|opened| opened.warnings.clone()).collect()
    }

    /// From now on the changed contents are those that the window knows, and may overwrite.
    pub(super) fn accept_change(&mut self, wake: &Wake) {
        let saved = self.changed_scene();
        let Some((change, mut source)) = self.change.take().zip(self.source.clone()) else {
            return;
        };
        source.checksum = change.checksum;
        source.document = change.opened.map_or(source.document, |opened| opened.document);
        self.set_saved(Some(source), saved.as_ref(), wake);
    }
}
