//! Notices when another program changes the scene's file.
//!
//! It polls the path. That is one system call at a time, and unlike the system's notifications it
//! also works through renames and links, and on network drives.

use std::fs::{self, Metadata};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, SystemTime};

use compute::platform::IS_BROWSER;

use super::source::{Change, Source};
use crate::editor::background::Wake;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The file is read once it has stayed the same for this many polls, and so is probably whole.
const POLLS_TO_READ: u32 = 1;
/// An editor that saves in steps leaves the file missing or broken for less than this many.
const POLLS_TO_FAIL: u32 = 5;
/// Some file systems keep times only to 2 s, so a later write may leave the metadata the same.
const POLLS_TO_READ_AGAIN: u32 = 25;

/// Its thread ends when it is dropped.
pub struct Watcher(Arc<Mutex<Option<Change>>>);

impl Watcher {
    pub fn new(source: Source, wake: Wake) -> Self {
        let newest = Arc::default();
        let shared = Arc::downgrade(&newest);
        // A browser is given a copy of a file, and never sees it again.
        if !IS_BROWSER {
            thread::spawn(move || watch(&source, &shared, &wake));
        }
        Self(newest)
    }

    /// The file's newest contents, once. They may be the source's own again.
    pub fn take(&self) -> Option<Change> {
        self.0.lock().ok()?.take()
    }
}

fn watch(source: &Source, newest: &Weak<Mutex<Option<Change>>>, wake: &Wake) -> Option<()> {
    let (mut known, mut last, mut quiet_polls) = (source.checksum, stamp(&source.path), 0u32);
    let mut found = None;
    loop {
        thread::sleep(POLL_INTERVAL);
        let newest = newest.upgrade()?;
        quiet_polls = quiet_polls.saturating_add(1);
        let is_due = matches!(quiet_polls, POLLS_TO_READ | POLLS_TO_READ_AGAIN);
        if is_due && stamp(&source.path) == last {
            found = source.change_since(known);
        }
        let now = stamp(&source.path);
        if now != last {
            (last, quiet_polls, found) = (now, 0, None);
        }
        if let Some(change) = found.take_if(|it| it.opened.is_ok() || quiet_polls >= POLLS_TO_FAIL)
        {
            known = change.checksum;
            *newest.lock().ok()? = Some(change);
            wake();
        }
    }
}

/// What changes when a file is written. It only says when to compare the contents.
fn stamp(path: &Path) -> Option<(u64, Option<SystemTime>, impl PartialEq + use<>)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok(), system_time(&metadata)))
}

/// A time that the system sets, since `cp -p` and its like keep the modification time.
#[cfg(unix)]
fn system_time(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn system_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.created().ok()
}
