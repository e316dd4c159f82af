//! A granted lease, and the accounts that list it.

use serde::Serialize;

/// A lease's entry in the accounts, which is removed when dropped.
pub(super) trait Record: std::fmt::Debug + Send + Sync {
    fn resize(&mut self, bytes: u64) -> std::io::Result<()>;
}

/// The right to use some of a device's memory, until it is dropped or the process ends.
#[derive(Debug)]
pub struct Lease {
    pub(super) pool: usize,
    pub(super) bytes: u64,
    /// Absent if no accounts are kept.
    pub(super) ticket: Option<Box<dyn Record>>,
    pub(super) notice: Option<String>,
}

impl Lease {
    /// Which of the pools that were offered it is on.
    pub fn pool(&self) -> usize {
        self.pool
    }

    /// How much was granted.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Why no accounts are being kept. Only a broker's first such lease says so.
    pub fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    /// Gives back all but `bytes`. If the accounts cannot be changed, the lease stays as it is.
    pub fn shrink_to(&mut self, bytes: u64) {
        let bytes = bytes.max(1);
        if bytes < self.bytes && self.ticket.as_mut().is_none_or(|own| own.resize(bytes).is_ok()) {
            self.bytes = bytes;
        }
    }
}

/// A holder or a waiter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its process.
    pub pid: u32,
    /// The name that its client gave.
    pub name: String,
    /// What it holds, or the least that would end its wait.
    pub bytes: u64,
    /// A lower number goes first.
    pub priority: i32,
    /// The time since it asked.
    pub seconds: f64,
}

/// Who holds one device's memory, and who waits for it in which order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accounts {
    /// Those who have a lease.
    pub holders: Vec<Entry>,
    /// The queue, from its head.
    pub waiters: Vec<Entry>,
}
