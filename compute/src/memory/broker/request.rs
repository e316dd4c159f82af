//! What a client asks for, and how it can be refused.

use std::time::Duration;

use bytesize::ByteSize;

/// How a client behaves in the queue. Under each, a lower priority number goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// As `BestUse`, but a request that has been passed eight times goes next. None can starve.
    #[default]
    Fair,
    /// Passes no request that is ahead of it, and lets none pass.
    Strict,
    /// Smaller requests pass one that does not fit yet, however often.
    BestUse,
}

/// Who asks, and how it queues.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Client {
    /// What others see it listed as.
    pub name: String,
    /// How long it will wait.
    pub timeout: Duration,
    /// A lower number goes first.
    pub priority: i32,
    /// Whether it passes other waiters, and lets them pass.
    pub policy: Policy,
}

impl Client {
    /// A client with the fair policy and priority 0, which waits for a minute.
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
    /// The most that can be leased.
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
    /// Exactly this much.
    Bytes(u64),
    /// As much as there is up to `max`, as soon as there is `min`.
    Between {
        /// The fewest bytes that will do.
        min: u64,
        /// The most that are of use.
        max: u64,
    },
    /// This fraction of whichever device is granted, between 0 and 1.
    ShareOfTotal(f64),
    /// A device to itself.
    Exclusive,
}

impl Amount {
    /// The least and the most bytes on a device of this size. Even an empty lease counts as a byte,
    /// so that none is granted beside an exclusive one.
    pub(super) fn limits(self, total_bytes: u64) -> [u64; 2] {
        let limits = match self {
            Self::Bytes(bytes) => [bytes; 2],
            Self::Between { min, max } => [min, max.max(min)],
            Self::ShareOfTotal(share) => [(total_bytes as f64 * share) as u64; 2],
            Self::Exclusive => [total_bytes; 2],
        };
        limits.map(|bytes| bytes.max(1))
    }
}

/// Every outcome but a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It is not free now, and the client would not wait.
    #[error("the memory is leased to others just now")]
    NotNow,
    /// The client's timeout passed.
    #[error("the memory was still leased to others after {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    /// No pool that was offered is large enough.
    #[error("{} is more than the device could ever give: it has {}", ByteSize(*asked), ByteSize(*total))]
    TooLarge {
        /// The bytes asked for.
        asked: u64,
        /// The size of the largest pool.
        total: u64,
    },
    /// The client gave up waiting.
    #[error("the wait for memory was cancelled")]
    Cancelled,
}
