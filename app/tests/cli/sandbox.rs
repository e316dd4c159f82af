//! A folder of its own for each test, with its own broker.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

pub const FLUXLINE: &str = env!("CARGO_BIN_EXE_fluxline");

pub struct Sandbox {
    folder: tempfile::TempDir,
    leases: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), leases: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names in the folder, hidden ones too, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Any program, set to run in the folder.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("FLUXLINE_BROKER_DIR", self.leases.path());
        command
    }

    /// `fluxline` with these arguments, which hold no blanks.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(FLUXLINE);
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_slice(&self.run(&format!("{arguments} --json")).stdout).unwrap()
    }

    /// Runs a command that must end with `status` and give `cause`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, cause: &str) {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && said.contains(cause),
            "{arguments}: {output:?}"
        );
    }
}

/// Waits for another process to get somewhere. The limit only stops a broken test from hanging.
#[cfg(unix)]
#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    use std::time::{Duration, Instant};

    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(unix)]
pub fn signal(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}
