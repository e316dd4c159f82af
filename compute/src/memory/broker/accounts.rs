//! The broker that keeps its accounts in a folder.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io};

use super::folder::Folder;
use super::lease::{Accounts, Entry, Lease};
use super::policy;
use super::queue::{Failure, PendingRequest};
use super::request::{Amount, Client, Pool, Refusal};
use super::ticket::{self, State};

/// The accounts in one folder.
#[derive(Debug)]
pub struct Broker {
    pub(super) folder: Folder,
    has_warned: AtomicBool,
}

impl Broker {
    /// A folder that does not exist is made, private to this user.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Folder::new(folder.into()), has_warned: AtomicBool::new(false) }
    }

    /// The broker that every run goes through: `FLUXLINE_BROKER_DIR`, or else one for this user on
    /// this machine.
    pub fn common() -> &'static Self {
        static COMMON: LazyLock<Broker> = LazyLock::new(|| {
            let named = env::var_os("FLUXLINE_BROKER_DIR").filter(|folder| !folder.is_empty());
            let folder = named.map_or_else(Folder::private, |path| Folder::new(path.into()));
            Broker { folder, has_warned: AtomicBool::new(false) }
        });
        &COMMON
    }

    /// Leases `amount` now or not at all, on whichever of `pools` has the most free.
    pub fn try_lease(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
    ) -> Result<Lease, Refusal> {
        self.ask(client, pools, amount, |request| request.try_once())
    }

    /// Queues for `amount` on whichever of `pools` can grant it first, until the client's timeout.
    ///
    /// While it waits, `on_wait` is told every few milliseconds how many are ahead, and may give up.
    pub fn lease(
        &self,
        client: &Client,
        pools: &[Pool],
        amount: Amount,
        mut on_wait: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Lease, Refusal> {
        self.ask(client, pools, amount, |request| request.wait(&mut on_wait))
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
        proceed: impl FnOnce(&mut PendingRequest) -> Result<Lease, Failure>,
    ) -> Result<Lease, Refusal> {
        let mut request = PendingRequest::new(&self.folder, client, pools, amount)?;
        proceed(&mut request).or_else(|failure| match failure {
            Failure::Refused(refusal) => Err(refusal),
            Failure::Folder(cause) => {
                let is_first = !self.has_warned.swap(true, Ordering::Relaxed);
                let folder = self.folder.path().display();
                let notice = format!(
                    "memory leases cannot be kept in {folder} ({cause}), so this goes on without \
                     them; set FLUXLINE_BROKER_DIR to a folder that can be written"
                );
                Ok(Lease { notice: is_first.then_some(notice), ..request.unrecorded() })
            }
        })
    }
}
