//! Files that are replaced in one step, so that a failure or a kill leaves the old one whole.

#[cfg(any(unix, windows))]
mod identity;
mod target;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use compute::platform::IS_BROWSER;
use compute::run::RunError;
use tempfile::TempPath;

use self::target::Target;
use crate::storage::Stream;

#[cfg(any(unix, windows))]
pub use self::identity::FileIdentity;
pub use self::target::{folder_of, follow_links};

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

/// Finds out, before the work, whether these files could be written. It changes none of them.
pub fn check_writable(paths: &[PathBuf]) -> Result<()> {
    let mut folders = HashSet::new();
    let mut check = |path| -> Result<()> {
        let Some(target) = Target::of(path)? else { return Ok(()) };
        target.ensure_unlocked()?;
        if folders.insert(folder_of(&target.path).to_owned()) {
            PendingFile::create(target)?;
        }
        Ok(())
    };
    paths.iter().try_for_each(|path| check(path).with_context(|| cannot_write(path)))
}

/// Creates or replaces the file at `path` with what `fill` writes. If that fails, nothing changes.
///
/// If only the last step fails, the finished file is kept beside `path`, and the error says where.
pub fn write<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<Stream>) -> Result<T>) -> Result<T> {
    check_writable(&[path.to_owned()])?;
    write_unchecked(path, fill)
}

/// As [`write()`], for another program, which `fill` has overwrite the file at the path it is given.
pub fn write_by_path(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    check_writable(&[path.to_owned()])?;
    let failed = || cannot_write(path);
    let target = Target::of(path).with_context(failed)?.context("it is not a plain file");
    let (_, pending) = PendingFile::create(target.with_context(failed)?).with_context(failed)?;
    fill(&pending.temporary)?;
    pending.commit().with_context(failed)
}

/// As [`write()`], for contents that are finished, and so are kept even if the target is locked.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_unchecked(path, |out| Ok(out.write_all(bytes)?))
}

/// As [`write_bytes`], and waits for the disk: for work that cannot be computed again.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write_unchecked(path, |out| {
        out.write_all(bytes)?;
        out.flush()?;
        Ok(out.get_ref().sync()?)
    })
}

/// The folder for scratch files on the same disk as the file at `path`.
pub(crate) fn scratch_folder(path: &Path) -> Result<PathBuf> {
    let target = Target::of(path)?;
    Ok(folder_of(target.as_ref().map_or(path, |target| &target.path)).to_owned())
}

fn write_unchecked<T>(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<Stream>) -> Result<T>,
) -> Result<T> {
    let failed = || cannot_write(path);
    let (file, pending) = open(path).with_context(failed)?;
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let value = fill(&mut out)
        .map_err(|error| if error.is::<RunError>() { error } else { error.context(failed()) })?;
    out.into_inner().map_err(io::IntoInnerError::into_error).with_context(failed)?.close(path);
    pending.map_or(Ok(()), PendingFile::commit).with_context(failed)?;
    Ok(value)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn open(path: &Path) -> Result<(Stream, Option<PendingFile>)> {
    if IS_BROWSER {
        return Ok((Stream::in_memory(), None));
    }
    let Some(target) = Target::of(path)? else {
        return Ok((Stream::Disk(File::options().append(true).open(path)?), None));
    };
    let (file, pending) = PendingFile::create(target)?;
    Ok((Stream::Disk(file), Some(pending)))
}

/// A temporary file beside its target, deleted unless it is committed.
struct PendingFile {
    temporary: PathBuf,
    target: PathBuf,
}

impl PendingFile {
    fn create(target: Target) -> io::Result<(File, Self)> {
        let mut files = unfinished();
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".fluxline-")
            .suffix(".part")
            .make_in(folder_of(&target.path), |path| File::create_new(path))?
            .into_parts();
        if let Some(permissions) = target.permissions {
            file.set_permissions(permissions)?;
        }
        let pending = Self { temporary: temporary.to_path_buf(), target: target.path };
        files.push(temporary);
        Ok((file, pending))
    }

    fn take_from(&self, files: &mut Vec<TempPath>) -> Option<TempPath> {
        files.extract_if(.., |file| **file == self.temporary).next()
    }

    fn commit(self) -> Result<()> {
        let mut files = unfinished();
        let mut finished = self.take_from(&mut files).context("it was interrupted")?;
        finished.disable_cleanup(true);
        match fs::rename(&finished, &self.target) {
            Err(error) if finished.exists() => {
                let kept = keep_beside(finished, &self.target);
                bail!("{error}; the finished file is kept as {}", kept.display())
            }
            renamed => Ok(renamed?),
        }
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        self.take_from(&mut unfinished());
    }
}

/// Moves a file that could not become `a.csv` to `a.new.csv`, or `a.new-2.csv` and so on if that
/// is taken. Returns where the file is, which is where it was if it cannot be moved at all.
fn keep_beside(mut finished: TempPath, target: &Path) -> PathBuf {
    for number in 1.. {
        let mut name = target.file_stem().unwrap_or_default().to_owned();
        name.push(if number == 1 { ".new".to_owned() } else { format!(".new-{number}") });
        let nearby = target
            .with_file_name(name)
            .with_added_extension(target.extension().unwrap_or_default());
        let Err(failed) = finished.persist_noclobber(&nearby) else { return nearby };
        finished = failed.path;
        if failed.error.kind() != io::ErrorKind::AlreadyExists {
            break;
        }
    }
    finished.to_path_buf()
}
