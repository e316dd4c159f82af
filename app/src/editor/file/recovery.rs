//! Autosave, and the offer of what a crashed window left.
//!
//! Each window has a folder of its own and holds a lock on a file in it for as long as it runs.
//! The system drops that lock however the process ends, so a folder that can be locked belongs to
//! no running window. Whoever locks it may offer it, and no other window will.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use compute::platform::Instant;
use document::{Document, import, output};

use super::source::{Checksum, Source};
use crate::editor::background::{Wake, Worker};

const LOCK: &str = "lock";
const SCENE: &str = "scene.toml";
/// Holds the path of the file that the work belongs to.
const ORIGIN: &str = "origin";
/// Holds that file's checksum, by which a change made to it since is noticed.
const CHECKSUM: &str = "checksum";

/// The folder in which this user's windows keep their unsaved work.
pub fn default_folder() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("fluxline").join("recovery"))
}

/// A window's folder, locked.
struct LockedFolder {
    folder: PathBuf,
    _lock: File,
}

impl LockedFolder {
    fn take(folder: PathBuf, lock: File) -> Result<Self> {
        lock.try_lock()?;
        Ok(Self { folder, _lock: lock })
    }

    fn create_in(parent: &Path) -> Result<Self> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix("window-").tempdir_in(parent)?.keep();
        let lock = File::create(folder.join(LOCK))?;
        Self::take(folder, lock)
    }

    fn write(&self, document: &Document, source: Option<&Source>) -> Result<()> {
        let checksum = source.and_then(|source| source.checksum).map(|it| it.0.to_string());
        output::write_bytes(&self.folder.join(CHECKSUM), checksum.unwrap_or_default().as_bytes())?;
        let origin = source.and_then(|source| std::path::absolute(&source.path).ok());
        let origin = origin.as_deref().and_then(Path::to_str).unwrap_or_default();
        output::write_bytes(&self.folder.join(ORIGIN), origin.as_bytes())?;
        document.save(&self.folder.join(SCENE))
    }

    fn delete(self) -> Result<()> {
        let folder = self.folder.clone();
        // Some systems refuse to delete a file that is open.
        fs::remove_file(folder.join(SCENE)).ok();
        drop(self);
        Ok(fs::remove_dir_all(folder)?)
    }
}

/// Unsaved work, with the file that it belongs to.
pub type Unsaved = (Document, Option<Source>);

/// Keeps a copy of the unsaved work on disk, off the window's thread.
pub struct Autosave(Option<Worker<Option<Unsaved>, ()>>);

impl Autosave {
    /// Nothing is created in `parent` until there is something to keep.
    pub fn new(parent: PathBuf, wake: Wake) -> Self {
        Self::start(parent, None, wake)
    }

    /// Goes on in a backup's folder, so that there is no moment without a copy.
    pub fn adopting(backup: Backup, wake: Wake) -> Self {
        Self::start(output::folder_of(&backup.locked.folder).to_owned(), Some(backup.locked), wake)
    }

    fn start(parent: PathBuf, mut locked: Option<LockedFolder>, wake: Wake) -> Self {
        Self(Some(Worker::new(wake, move |work: Option<Unsaved>| {
            let Some((document, source)) = work else {
                return locked.take().map_or(Ok(()), LockedFolder::delete);
            };
            let failed = || format!("unsaved work cannot be backed up in {}", parent.display());
            let existing = match locked.take() {
                Some(existing) => existing,
                None => LockedFolder::create_in(&parent).with_context(failed)?,
            };
            locked.insert(existing).write(&document, source.as_ref()).with_context(failed)
        })))
    }

    /// Replaces the copy, or with `None` deletes it.
    pub fn keep(&mut self, work: Option<Unsaved>) {
        if let Some(worker) = &mut self.0 {
            worker.submit(work);
        }
    }

    /// How the latest write went, once.
    pub fn outcome(&mut self) -> Option<Result<()>> {
        self.0.as_mut()?.take(Instant::now())
    }

    pub fn is_busy(&self) -> bool {
        self.0.as_ref().is_some_and(Worker::is_busy)
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        if let Some(worker) = self.0.take() {
            worker.finish();
        }
    }
}

/// Work that a window left behind. Dropping this leaves it for next time.
pub struct Backup {
    locked: LockedFolder,
    pub file: Option<PathBuf>,
    pub saved_at: SystemTime,
}

impl Backup {
    /// The most recent work in `parent` that no running window owns or is offering.
    pub fn newest_in(parent: &Path) -> Option<Self> {
        let folders = fs::read_dir(parent).ok()?.flatten();
        folders.filter_map(|entry| Self::at(entry.path())).max_by_key(|backup| backup.saved_at)
    }

    fn at(folder: PathBuf) -> Option<Self> {
        // A window locks its folder before it writes a scene there, so looking for the scene
        // first can't take the lock from one that is starting.
        let saved_at = fs::metadata(folder.join(SCENE)).ok()?.modified().ok()?;
        let origin = fs::read_to_string(folder.join(ORIGIN)).unwrap_or_default();
        let lock = File::options().write(true).open(folder.join(LOCK)).ok()?;
        let locked = LockedFolder::take(folder, lock).ok()?;
        Some(Self { locked, file: (!origin.is_empty()).then(|| origin.into()), saved_at })
    }

    pub fn read(&self) -> Result<Unsaved> {
        let document = import::open(self.locked.folder.join(SCENE))?.document;
        let checksum = fs::read_to_string(self.locked.folder.join(CHECKSUM)).unwrap_or_default();
        let source = self.file.clone().map(|path| Source {
            path,
            checksum: checksum.parse().ok().map(Checksum),
            document: document.clone(),
            reader: Source::plain_reader(),
        });
        Ok((document, source))
    }

    pub fn delete(self) -> Result<()> {
        self.locked.delete().context("the recovered copy cannot be deleted")
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn window_with_work(parent: &Path, title: &str) -> Autosave {
        let mut autosave = Autosave::new(parent.to_owned(), Arc::new(|| ()));
        let document = Document { title: title.into(), ..Document::default() };
        let (path, reader) = (parent.join(title), Source::plain_reader());
        let source = Source { path, checksum: None, document: document.clone(), reader };
        autosave.keep(Some((document, Some(source))));
        while autosave.is_busy() {
            autosave.outcome().transpose().unwrap();
            std::thread::yield_now();
        }
        autosave
    }

    #[test]
    fn only_a_crashed_windows_work_is_offered_and_only_to_one_window() {
        let parent = tempfile::tempdir().unwrap();
        let _living = window_with_work(parent.path(), "living");
        let crashed = window_with_work(parent.path(), "crashed");
        assert!(Backup::newest_in(parent.path()).is_none());

        drop(crashed);
        let backup = Backup::newest_in(parent.path()).unwrap();
        assert_eq!(backup.read().unwrap().0.title, "crashed");
        assert_eq!(backup.file, Some(parent.path().join("crashed")));
        assert!(Backup::newest_in(parent.path()).is_none());

        drop(backup);
        Backup::newest_in(parent.path()).expect("an offer put off comes again").delete().unwrap();
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    }

    #[test]
    fn saved_work_leaves_nothing_behind() {
        let parent = tempfile::tempdir().unwrap();
        let mut autosave = window_with_work(parent.path(), "saved");
        autosave.keep(None);
        drop(autosave);
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }
}
