//! The folder of tickets, and the locks that show which owners are still running.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::lease::Record;
use super::ticket::{self, State, Ticket};

/// The lock is held for microseconds. Longer than this, its holder has been stopped.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_NAME_BYTES: u64 = 80;

#[derive(Clone, Debug)]
pub(super) struct Folder {
    path: PathBuf,
    /// Whether it lies where another user could have made it first.
    must_be_own: bool,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, must_be_own: false }
    }

    /// This user's folder on this machine. It depends on no environment variable, since a login, a
    /// cron job and a batch job each have other ones, and must all find it.
    #[cfg(unix)]
    pub fn private() -> Self {
        let path = format!("/tmp/fluxline-leases-{}", rustix::process::geteuid().as_raw());
        Self { path: path.into(), must_be_own: true }
    }

    /// This user's folder on this machine.
    #[cfg(not(unix))]
    pub fn private() -> Self {
        Self::new(dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("fluxline-leases"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Excludes every other client until the result is dropped.
    pub fn lock(&self) -> io::Result<Lock<'_>> {
        let (file, start) = (self.open_lock().or_else(|_| self.create())?, Instant::now());
        if self.must_be_own && !is_own_folder(&fs::symlink_metadata(&self.path)?) {
            return Err(io::Error::other("it belongs to another user"));
        }
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock { folder: self, file }),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if start.elapsed() > LOCK_TIMEOUT => {
                    return Err(io::Error::other("another process keeps it locked"));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_micros(100)),
            }
        }
    }

    /// Where a folder can itself be locked, there is no lock file to lose or damage.
    fn open_lock(&self) -> io::Result<File> {
        if cfg!(unix) {
            File::open(self.path.join("."))
        } else {
            File::options().create(true).append(true).read(true).open(self.path.join("lock"))
        }
    }

    fn create(&self) -> io::Result<File> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)?;
        self.open_lock()
    }

    /// Every ticket, live or not. Anything else in the folder is ignored.
    pub fn tickets(&self) -> io::Result<Vec<Ticket>> {
        let entries = fs::read_dir(&self.path)?.flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        Ok(files.filter_map(|file| Ticket::from_file_name(file.file_name().to_str()?)).collect())
    }

    /// Whether a process still keeps the ticket's file locked. Ask only under the folder's lock, so
    /// that no two clients mistake each other's test for the owner.
    pub fn is_owned(&self, ticket: &Ticket) -> bool {
        let locked = |file: File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        File::open(self.path_of(ticket)).is_ok_and(locked)
    }

    fn path_of(&self, ticket: &Ticket) -> PathBuf {
        self.path.join(ticket.file_name())
    }
}

#[cfg(unix)]
fn is_own_folder(metadata: &fs::Metadata) -> bool {
    let owner = std::os::unix::fs::MetadataExt::uid(metadata);
    metadata.is_dir() && owner == rustix::process::geteuid().as_raw()
}

#[cfg(not(unix))]
fn is_own_folder(metadata: &fs::Metadata) -> bool {
    metadata.is_dir()
}

pub(super) struct Lock<'a> {
    folder: &'a Folder,
    file: File,
}

impl Lock<'_> {
    /// The `wanted` tickets that still count. Those of dead processes are removed on the way.
    pub fn live_tickets(&self, wanted: impl Fn(&Ticket) -> bool) -> io::Result<Vec<Ticket>> {
        let (mut tickets, now) = (self.folder.tickets()?, ticket::now());
        tickets.retain(|ticket| {
            let is_dead = wanted(ticket) && !self.folder.is_owned(ticket);
            if is_dead {
                // Another user's file may have to stay, and does no harm.
                drop(fs::remove_file(self.folder.path_of(ticket)));
            }
            wanted(ticket) && !is_dead && (ticket.state == State::Held || now <= ticket.deadline)
        });
        Ok(tickets)
    }

    /// The name that a ticket's owner gave, made safe to print.
    pub fn client_name(&self, ticket: &Ticket) -> String {
        let mut bytes = Vec::new();
        let file = File::open(self.folder.path_of(ticket));
        drop(file.and_then(|file| file.take(MAX_NAME_BYTES).read_to_end(&mut bytes)));
        String::from_utf8_lossy(&bytes).replace(char::is_control, " ")
    }

    pub fn issue(&self, ticket: Ticket, client_name: &str) -> io::Result<OwnTicket> {
        let file = File::create_new(self.folder.path_of(&ticket))?;
        let own = OwnTicket { folder: self.folder.clone(), ticket, file };
        // In a shared folder, other users must be able to test the lock whatever this one's umask.
        #[cfg(unix)]
        own.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        (&own.file).write_all(client_name.as_bytes())?;
        // On Windows an exclusive lock would keep others from reading the name.
        if cfg!(windows) { own.file.try_lock_shared() } else { own.file.try_lock() }?;
        Ok(own)
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Closing would not be enough while a child that another thread is starting has a copy.
        drop(self.file.unlock());
    }
}

/// A ticket of this process, which is removed when dropped.
#[derive(Debug)]
pub(super) struct OwnTicket {
    folder: Folder,
    pub ticket: Ticket,
    file: File,
}

impl Record for OwnTicket {
    fn resize(&mut self, bytes: u64) -> io::Result<()> {
        // A listing made during the rename might miss the ticket.
        let (_lock, resized) = (self.folder.lock()?, Ticket { bytes, ..self.ticket.clone() });
        fs::rename(self.folder.path_of(&self.ticket), self.folder.path_of(&resized))?;
        self.ticket = resized;
        Ok(())
    }
}

impl Drop for OwnTicket {
    fn drop(&mut self) {
        // If the file must stay, it loses its lock next and so counts for nothing.
        drop(fs::remove_file(self.folder.path_of(&self.ticket)));
    }
}
