//! Tells whether two paths name one file.

use std::ffi::OsString;
use std::path::Path;

use super::target::{folder_of, follow_links};

/// Equal for every spelling of a file's path, and for its symbolic and hard links.
#[derive(PartialEq, Eq, Hash)]
pub struct FileIdentity {
    /// The file, or the folder of one that is not there yet.
    node: Node,
    new_name: Option<OsString>,
}

impl FileIdentity {
    /// `None` for a folder, a pipe or a device, and where no file could be made.
    pub fn of(path: &Path) -> Option<Self> {
        if path.exists() {
            return Some(Self { node: path.is_file().then(|| node(path))??, new_name: None });
        }
        let path = follow_links(path).ok()?;
        let name = path.file_name()?;
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        let name =
            if ignores_case { name.to_string_lossy().to_lowercase().into() } else { name.into() };
        Some(Self { node: node(folder_of(&path))?, new_name: Some(name) })
    }
}

#[cfg(unix)]
type Node = (u64, u64);
#[cfg(windows)]
type Node = same_file::Handle;

/// `same_file` would hold each file open, and a folder can have more frames than that allows.
#[cfg(unix)]
fn node(path: &Path) -> Option<Node> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|found| (found.dev(), found.ino()))
}

#[cfg(windows)]
fn node(path: &Path) -> Option<Node> {
    Node::from_path(path).ok()
}
