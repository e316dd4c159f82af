//! Files that are replaced in one step, so that a failure or a kill leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use compute::run::RunError;
use tempfile::TempPath;

/// The temporary files being written. A signal skips destructors, so its handler needs the list.
static UNFINISHED: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes every unfinished file, and lets no other begin or finish until `exit` returns.
pub fn discard_unfinished(exit: impl FnOnce()) {
    let mut files = unfinished();
    files.clear();
    exit();
}

/// Creates or replaces the file at `path` with what `fill` writes. If that fails, nothing changes.
pub fn write<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
    let cannot_write = || format!("cannot write {}", path.display());
    let (file, pending) = open(path).with_context(cannot_write)?;
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let value = fill(&mut out).map_err(|error| {
        if error.is::<RunError>() { error } else { error.context(cannot_write()) }
    })?;
    drop(out.into_inner().map_err(io::IntoInnerError::into_error).with_context(cannot_write)?);
    pending.map_or(Ok(()), PendingFile::commit).with_context(cannot_write)?;
    Ok(value)
}

/// Creates or replaces the file at `path` with `bytes`.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, |out| Ok(out.write_all(bytes)?))
}

/// As [`write_bytes`], and waits for the disk: for work that cannot be computed again.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, |out| {
        out.write_all(bytes)?;
        out.flush()?;
        Ok(out.get_ref().sync_all()?)
    })
}

/// The folder that holds, or would hold, the file at `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn open(path: &Path) -> Result<(File, Option<PendingFile>)> {
    let old = fs::metadata(path).ok();
    match &old {
        Some(old) if old.is_dir() => bail!("it is a folder"),
        // A pipe or a terminal has no old contents to protect, and must not be replaced.
        Some(old) if !old.is_file() => return Ok((File::create(path)?, None)),
        Some(old) if old.permissions().readonly() => bail!("it is read-only"),
        None if !folder_of(path).is_dir() => {
            bail!("the folder {} does not exist", folder_of(path).display())
        }
        _ => {}
    }
    // Through a symbolic link, it is the file linked to that changes.
    let target = if old.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
    let mut files = unfinished();
    let (file, temporary) = tempfile::Builder::new()
        .prefix(".fluxline-")
        .suffix(".part")
        .make_in(folder_of(&target), |path| File::create_new(path))?
        .into_parts();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    let pending = PendingFile { temporary: temporary.to_path_buf(), target };
    files.push(temporary);
    Ok((file, Some(pending)))
}

/// A temporary file beside its target, deleted unless it is committed.
struct PendingFile {
    temporary: PathBuf,
    target: PathBuf,
}

impl PendingFile {
    fn take_from(&self, files: &mut Vec<TempPath>) -> Option<TempPath> {
        files.extract_if(.., |file| **file == self.temporary).next()
    }

    fn commit(self) -> io::Result<()> {
        let mut files = unfinished();
        let temporary = self.take_from(&mut files).ok_or(io::ErrorKind::Interrupted)?;
        Ok(temporary.persist(&self.target)?)
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        self.take_from(&mut unfinished());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        write_bytes(&path, b"old").unwrap();
        let failed = write(&path, |out| -> Result<()> {
            out.write_all(&[0; 1 << 20])?;
            Err(io::Error::from(io::ErrorKind::StorageFull).into())
        });
        assert!(failed.unwrap_err().to_string().contains("scene.toml"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_missing_folder_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let error = write_bytes(&folder.path().join("nowhere/a.csv"), b"").unwrap_err();
        assert!(format!("{error:#}").ends_with("nowhere does not exist"));
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write_durably(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
