//! Admission control for device memory across processes, with no daemon.
//!
//! The broker keeps accounts and allocates nothing. Every lease and every waiter is a ticket: a
//! file in a common folder, which its owner keeps locked. The system drops the lock when the owner
//! dies, however that happens, and the next client to look removes the ticket. A client decides its
//! own case, from all the tickets, while it holds the folder's lock.
//!
//! A client asks for its whole need at once, so no two can each hold half and wait for the rest.
//!
//! ```
//! use fluxline_compute::memory::broker::{Amount, Broker, Client, Pool, Refusal};
//!
//! # let folder = tempfile::tempdir()?;
//! let broker = Broker::new(folder.path());
//! let (client, card) = (Client::new("example"), [Pool::new("GPU-1234", 8 << 30)]);
//! let mut lease = broker.try_lease(&client, &card, Amount::Bytes(6 << 30))?;
//! let second = || broker.try_lease(&client, &card, Amount::Bytes(4 << 30));
//! assert_eq!(second().err(), Some(Refusal::NotNow));
//! lease.shrink_to(4 << 30);
//! assert!(second().is_ok());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod folder;
mod policy;
mod queue;
#[cfg(test)]
mod tests;
mod ticket;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io};

use bytesize::ByteSize;
use serde::Serialize;

use self::folder::{Folder, OwnTicket};
pub use self::policy::Policy;
use self::queue::{Failure, Visit};
use self::ticket::State;

/// Who asks, and how it queues.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Client {
    /// What others see it listed as.
    pub name: String,
    pub timeout: Duration,
    /// A lower number goes first.
    pub priority: i32,
    pub policy: Policy,
}

impl Client {
    pub fn new(name: impl Into<String>) -> Self {
        let timeout = Duration::from_secs(60);
        Self { name: name.into(), timeout, priority: 0, policy: Policy::default() }
    }
}

/// One device's memory.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    /// The device's UUID, which is the same in every process.
    pub key: &'a str,
    pub total_bytes: u64,
    /// Measures what is free now, so that programs outside the broker are allowed for.
    pub free_bytes: Option<&'a dyn Fn() -> u64>,
}

impl<'a> Pool<'a> {
    /// A pool that goes by the accounts alone.
    pub fn new(key: &'a str, total_bytes: u64) -> Self {
        Self { key, total_bytes, free_bytes: None }
    }
}

/// How much is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Bytes(u64),
    /// As much as there is up to `most`, as soon as there is `least`.
    Between {
        least: u64,
        most: u64,
    },
    /// Of whichever device is granted, between 0 and 1.
    ShareOfTotal(f64),
    /// A device to itself.
    Exclusive,
}

impl Amount {
    /// The least and the most bytes on a device of this size. Even an empty lease counts as a byte,
    /// so that none is granted beside an exclusive one.
    fn limits(self, total_bytes: u64) -> [u64; 2] {
        let limits = match self {
            Self::Bytes(bytes) => [bytes; 2],
            Self::Between { least, most } => [least, most.max(least)],
            Self::ShareOfTotal(share) => [(total_bytes as f64 * share) as u64; 2],
            Self::Exclusive => [total_bytes; 2],
        };
        limits.map(|bytes| bytes.max(1))
    }
}

/// Every outcome but a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the memory is leased to others just now")]
    NotNow,
    #[error("the memory was still leased to others after {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("{} is more than the device could ever give: it has {}", ByteSize(*asked), ByteSize(*total))]
    TooLarge { asked: u64, total: u64 },
    #[error("the wait for memory was cancelled")]
    Cancelled,
}

/// The right to use some of a device's memory, until it is dropped or the process ends.
#[derive(Debug)]
pub struct Lease {
    pool: usize,
    bytes: u64,
    /// Absent if the folder cannot be used.
    ticket: Option<OwnTicket>,
    notice: Option<String>,
}

impl Lease {
    /// Which of the pools that were offered it is on.
    pub fn pool(&self) -> usize {
        self.pool
    }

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
pub struct Entry {
    pub pid: u32,
    pub name: String,
    pub bytes: u64,
    pub priority: i32,
    /// Since it asked.
    pub seconds: f64,
}

/// Who holds one device's memory, and who waits for it in which order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Accounts {
    pub holders: Vec<Entry>,
    pub waiters: Vec<Entry>,
}

/// The accounts in one folder.
#[derive(Debug)]
pub struct Broker {
    folder: Folder,
    has_complained: AtomicBool,
}

impl Broker {
    /// A folder that does not exist is made, private to this user.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Folder::new(folder.into()), has_complained: AtomicBool::new(false) }
    }

    /// The broker that every run goes through: `FLUXLINE_BROKER_DIR`, or else one for this user on
    /// this machine.
    pub fn common() -> &'static Self {
        static COMMON: LazyLock<Broker> = LazyLock::new(|| {
            let named = env::var_os("FLUXLINE_BROKER_DIR").filter(|folder| !folder.is_empty());
            Broker::new(named.map_or_else(private_folder, PathBuf::from))
        });
        &COMMON
    }

    /// Leases `amount` now or not at all, on whichever of `pools` has the most room.
    pub fn try_lease(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
    ) -> Result<Lease, Refusal> {
        self.ask(client, pools, amount, |visit| visit.try_once())
    }

    /// Queues for `amount` on whichever of `pools` has room first, until the client's timeout.
    ///
    /// While it waits, `on_wait` hears every few milliseconds how many are ahead, and may give up.
    pub fn lease(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
        mut on_wait: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Lease, Refusal> {
        self.ask(client, pools, amount, |visit| visit.wait(&mut on_wait))
    }

    /// The holders and waiters of the device with this key.
    pub fn accounts(&self, key: &str) -> io::Result<Accounts> {
        let (lock, key) = (self.folder.lock()?, ticket::file_safe(key));
        let mut tickets = lock.live_tickets(|ticket| ticket.key == key)?;
        tickets.sort_by_key(policy::rank);
        let mut accounts = Accounts::default();
        for ticket in tickets {
            let ticket::Ticket { pid, bytes, priority, arrival, state, .. } = ticket;
            let seconds = ticket::now().saturating_sub(arrival) as f64 / 1e6;
            let entry = Entry { pid, name: lock.client_name(&ticket), bytes, priority, seconds };
            if state == State::Held { &mut accounts.holders } else { &mut accounts.waiters }
                .push(entry);
        }
        Ok(accounts)
    }

    fn ask(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
        proceed: impl FnOnce(&mut Visit) -> Result<Lease, Failure>,
    ) -> Result<Lease, Refusal> {
        let mut visit = Visit::new(&self.folder, client, pools, amount)?;
        proceed(&mut visit).or_else(|failure| match failure {
            Failure::Refused(refusal) => Err(refusal),
            Failure::Folder(cause) => {
                let is_first = !self.has_complained.swap(true, Ordering::Relaxed);
                let folder = self.folder.path().display();
                let notice = format!(
                    "memory leases cannot be kept in {folder} ({cause}), so this goes on without \
                     them; set FLUXLINE_BROKER_DIR to a folder that can be written"
                );
                Ok(Lease { notice: is_first.then_some(notice), ..visit.unrecorded() })
            }
        })
    }
}

/// Named for the machine, since a home folder may be shared by a whole cluster.
fn private_folder() -> PathBuf {
    let base = dirs::runtime_dir().or_else(dirs::cache_dir).unwrap_or_else(env::temp_dir);
    let host = ticket::file_safe(&sysinfo::System::host_name().unwrap_or_default());
    base.join(format!("fluxline-leases-{host}"))
}
