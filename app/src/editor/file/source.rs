//! What a scene's file held when it was last read or written, and what it holds now.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use document::Document;
use document::formats::{FileFormat, InputFormat};
use document::import::{self, Opened};

/// Reads a file. It may apply options from the command line, which then outlast a reload.
pub type Reader = Arc<dyn Fn(&Path) -> Result<Opened> + Send + Sync>;

/// A file's length and CRC-32. It is written into backups, so its meaning must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum(pub(super) u64);

impl Checksum {
    /// There is none for a file that is missing or unreadable, or for a pipe.
    fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let (mut file, mut buffer) = (File::open(path).ok()?, vec![0; 1 << 16]);
        let (mut crc, mut length) = (crc32fast::Hasher::new(), 0);
        while let count @ 1.. = file.read(&mut buffer).ok()? {
            crc.update(&buffer[..count]);
            length += count as u64;
        }
        Some(Self(length << 32 | u64::from(crc.finalize())))
    }
}

/// The scene file that saving overwrites, as the window last knew it.
#[derive(Clone)]
pub struct Source {
    pub(super) path: PathBuf,
    pub(super) checksum: Option<Checksum>,
    /// As it was read or written, with the file's own view and comments.
    pub(super) document: Document,
    pub(super) reader: Reader,
}

/// Contents of the file other than those that the window knows.
pub struct Change {
    pub(super) checksum: Option<Checksum>,
    pub(super) is_missing: bool,
    pub(super) opened: Result<Opened>,
}

impl Source {
    /// Opens any input. Only a scene file is a source.
    pub fn open(path: &Path, reader: Reader) -> Result<(Opened, Option<Self>)> {
        // Taken first, so that a write during the reading counts as a change.
        let is_scene =
            |name: &std::ffi::OsStr| name.eq_ignore_ascii_case(InputFormat::Scene.extension());
        let checksum =
            path.extension().filter(|name| is_scene(name)).and_then(|_| Checksum::of(path));
        let opened = reader(path)?;
        let document = opened.is_scene_file.then(|| opened.document.clone());
        let source = |document| Self { path: path.to_owned(), checksum, document, reader };
        Ok((opened, document.map(source)))
    }

    /// Writes `document` to `path`, whatever is there.
    pub fn save(path: PathBuf, document: Document) -> Result<Self> {
        document.save(&path)?;
        Ok(Self { checksum: Checksum::of(&path), path, document, reader: Self::plain_reader() })
    }

    pub fn plain_reader() -> Reader {
        Arc::new(|path| import::open(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What another program wrote that a save to `path` would destroy.
    pub fn change_at(&self, path: &Path) -> Option<Change> {
        let is_own_file = fs::canonicalize(path).ok()? == fs::canonicalize(&self.path).ok()?;
        is_own_file.then(|| self.change_since(self.checksum))?
    }

    /// Reads the file, unless its contents are `known`.
    pub(super) fn change_since(&self, known: Option<Checksum>) -> Option<Change> {
        let checksum = Checksum::of(&self.path);
        (checksum != known).then(|| Change {
            checksum,
            is_missing: !self.path.exists(),
            opened: (self.reader)(&self.path),
        })
    }
}
