//! Where files are: on disk, or in a browser, which has no disk, in memory.
//!
//! A page [`put`]s the files that the user chooses here before it opens them, and offers whatever
//! has been written as downloads. So readers and writers take paths on both.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytesize::ByteSize;
use compute::platform::{IS_BROWSER, LIMIT_NOTE};

/// The largest file that is written in memory, where it is copied once more for its download.
const MAX_BYTES_IN_MEMORY: usize = 400 << 20;

/// Files by their names.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

static CHOSEN: Mutex<Files> = Mutex::new(Files::new());
static WRITTEN: Mutex<Files> = Mutex::new(Files::new());

fn lock(files: &Mutex<Files>) -> MutexGuard<'_, Files> {
    files.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes these the files that a browser can read.
pub fn put(files: Files) {
    *lock(&CHOSEN) = files;
}

/// The files that a browser has written since the last call.
pub fn take_written() -> Files {
    std::mem::take(&mut lock(&WRITTEN))
}

/// A browser gives a file's name without its folder.
fn chosen<T>(path: &Path, read: impl FnOnce(&Vec<u8>) -> T) -> io::Result<T> {
    const ADVICE: &str = "a browser reads only the files that you choose, so choose it along with \
                          the scene";
    let name = Path::new(path.file_name().unwrap_or_default());
    lock(&CHOSEN).get(name).map(read).ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, ADVICE))
}

/// The size of the plain file at `path`, or `None` if it is a folder, a pipe or a device.
pub(crate) fn size(path: &Path) -> io::Result<Option<u64>> {
    if IS_BROWSER {
        return chosen(path, |bytes| Some(bytes.len() as u64));
    }
    fs::metadata(path).map(|file| file.is_file().then_some(file.len()))
}

/// An open file.
pub enum Stream {
    Disk(File),
    Memory(Cursor<Vec<u8>>),
}

impl Stream {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        if IS_BROWSER {
            return chosen(path, |bytes| Self::Memory(Cursor::new(bytes.clone())));
        }
        File::open(path).map(Self::Disk)
    }

    pub(crate) fn in_memory() -> Self {
        Self::Memory(Cursor::default())
    }

    /// A file with no name, which lasts until it is dropped.
    pub(crate) fn scratch(folder: &Path) -> io::Result<Self> {
        if IS_BROWSER {
            Ok(Self::in_memory())
        } else {
            tempfile::tempfile_in(folder).map(Self::Disk)
        }
    }

    /// Waits until what was written is on the disk.
    pub(crate) fn sync(&self) -> io::Result<()> {
        if let Self::Disk(file) = self { file.sync_all() } else { Ok(()) }
    }

    /// Closes a file that has been written for `path`.
    pub(crate) fn close(self, path: &Path) {
        if let Self::Memory(bytes) = self {
            lock(&WRITTEN).insert(path.to_owned(), bytes.into_inner());
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Disk(file) => file.read(buffer),
            Self::Memory(bytes) => bytes.read(buffer),
        }
    }

    fn read_to_end(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        match self {
            Self::Disk(file) => file.read_to_end(buffer),
            Self::Memory(bytes) => bytes.read_to_end(buffer),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        match self {
            Self::Disk(file) => file.write(more),
            Self::Memory(bytes) if bytes.position() as usize + more.len() > MAX_BYTES_IN_MEMORY => {
                let limit = ByteSize(MAX_BYTES_IN_MEMORY as u64);
                Err(io::Error::other(format!("it is larger than the limit of {limit}{LIMIT_NOTE}")))
            }
            Self::Memory(bytes) => bytes.write(more),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::Disk(file) = self { file.flush() } else { Ok(()) }
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Disk(file) => file.seek(to),
            Self::Memory(bytes) => bytes.seek(to),
        }
    }
}
