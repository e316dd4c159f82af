//! Admission control for device memory across processes, with no daemon.
//!
//! The broker keeps accounts and allocates nothing. Every lease and every waiter is a ticket: a
//! file in a common folder, which its owner keeps locked. The system drops the lock when the owner
//! dies, however that happens, and the next client to look removes the ticket. A client decides its
//! own case, from all the tickets, while it holds the folder's lock.
//!
//! A client asks for its whole need at once, so no two can each hold half and wait for the rest.
//!
//! Without the `broker` feature no accounts are kept, and every lease is granted at once.
//!
//! ```
//! use fluxline_compute::memory::broker::{Amount, Broker, Client, Pool, Refusal};
//!
//! # #[cfg(feature = "broker")] {
//! # let folder = tempfile::tempdir()?;
//! let broker = Broker::new(folder.path());
//! let (client, gpu) = (Client::new("example"), [Pool::new("GPU-1234", 8 << 30)]);
//! let mut lease = broker.try_lease(&client, &gpu, Amount::Bytes(6 << 30))?;
//! let second = || broker.try_lease(&client, &gpu, Amount::Bytes(4 << 30));
//! assert_eq!(second().err(), Some(Refusal::NotNow));
//! lease.shrink_to(4 << 30);
//! assert!(second().is_ok());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg_attr(not(feature = "broker"), path = "no_accounts.rs")]
mod accounts;
#[cfg(feature = "broker")]
mod folder;
mod lease;
#[cfg(feature = "broker")]
mod policy;
#[cfg(feature = "broker")]
mod queue;
mod request;
#[cfg(all(test, feature = "broker"))]
mod tests;
#[cfg(feature = "broker")]
mod ticket;

pub use accounts::Broker;
pub use lease::{Accounts, Entry, Lease};
pub use request::{Amount, Client, Policy, Pool, Refusal};
