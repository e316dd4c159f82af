//! Where a write to a path ends up, and whether it can.

use std::fs::{self, Permissions};
use std::io;
use std::io::ErrorKind::{IsADirectory, NotFound, PermissionDenied};
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use compute::platform::IS_BROWSER;

/// More links in a row than any system follows.
const MAX_LINKS: usize = 64;
/// Names for the process's own open files. The shell may have opened one to add to, with `>>`.
const STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// The folder that holds, or would hold, the file at `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where the symbolic links at `path` lead, whether or not anything is there yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    // With a slash at its end, a name would stand for what the link leads to.
    let mut path = path.components().as_path().to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?.components().as_path());
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// A regular file that a write creates or replaces.
pub struct Target {
    /// Through a symbolic link, it is the file linked to that changes.
    pub path: PathBuf,
    /// Those of the file that is there now.
    pub permissions: Option<Permissions>,
}

impl Target {
    /// `None` for a pipe, a device, a stream or a download, which is never replaced.
    pub fn of(name: &Path) -> Result<Option<Self>> {
        if IS_BROWSER || STREAMS.iter().any(|stream| name.starts_with(stream)) {
            return Ok(None);
        }
        let path = follow_links(name)?;
        let permissions = match fs::metadata(name) {
            Ok(old) if old.is_dir() => bail!(io::Error::new(IsADirectory, "it is a folder")),
            Ok(old) if !old.is_file() => return Ok(None),
            Ok(old) if old.permissions().readonly() => {
                bail!(io::Error::new(PermissionDenied, "it is read-only"))
            }
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let (folder, is_file_name) =
            (folder_of(&path), !name.to_string_lossy().ends_with(path::is_separator));
        ensure!(is_file_name, "a file's name cannot end in a slash");
        let missing = || format!("the folder {} does not exist", folder.display());
        ensure!(folder.is_dir(), io::Error::new(NotFound, missing()));
        Ok(Some(Self { path, permissions }))
    }

    /// Fails if the file is open in a program that lets no other replace it, as Excel and Acrobat
    /// do. Only Windows has such locks.
    pub fn ensure_unlocked(&self) -> Result<()> {
        #[cfg(windows)]
        {
            use std::os::windows::fs::OpenOptionsExt;
            /// The access that renaming over a file needs. Asking for it deletes nothing.
            const DELETE: u32 = 0x0001_0000;
            const ERROR_SHARING_VIOLATION: i32 = 32;
            let opened = fs::OpenOptions::new().access_mode(DELETE).open(&self.path);
            ensure!(
                !opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)),
                "it is open in another program; close it there, or choose another name"
            );
        }
        Ok(())
    }
}
