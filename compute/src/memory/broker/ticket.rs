//! One client's claim on one device.
//!
//! All that the accounts need is in the file's name. One listing then reads every ticket, a rename
//! changes one atomically, and no damage to a file's contents can change a decision.

use std::time::{SystemTime, UNIX_EPOCH};

const SUFFIX: &str = ".lease-v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Held,
    /// Waiting, and others may pass while it does not fit.
    Yielding,
    /// Waiting, and nobody behind it may pass.
    Firm,
    /// Waiting, and passed so often that it now goes before every priority.
    Overdue,
}

impl State {
    const ALL: [Self; 4] = [Self::Held, Self::Yielding, Self::Firm, Self::Overdue];

    fn word(self) -> &'static str {
        ["held", "yielding", "firm", "overdue"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Ticket {
    pub key: String,
    /// Microseconds since 1970, raised where needed to follow every earlier ticket.
    pub arrival: u64,
    pub pid: u32,
    pub priority: i32,
    pub state: State,
    /// What is held, or the least that would end the wait.
    pub bytes: u64,
    /// When a waiter gives up. Past it the ticket counts for nothing, even if its owner is stopped.
    pub deadline: u64,
    /// What all leases together could use, as measured when this one was granted.
    pub capacity: u64,
}

impl Ticket {
    pub fn file_name(&self) -> String {
        let Self { key, arrival, pid, priority, state, bytes, deadline, capacity } = self;
        let state = state.word();
        format!("{key}.{arrival}.{pid}.{priority}.{state}.{bytes}.{deadline}.{capacity}{SUFFIX}")
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        let fields: Vec<_> = name.strip_suffix(SUFFIX)?.split('.').collect();
        let [key, arrival, pid, priority, state, bytes, deadline, capacity] = fields[..] else {
            return None;
        };
        Some(Self {
            key: key.into(),
            arrival: arrival.parse().ok()?,
            pid: pid.parse().ok()?,
            priority: priority.parse().ok()?,
            state: State::ALL.into_iter().find(|known| known.word() == state)?,
            bytes: bytes.parse().ok()?,
            deadline: deadline.parse().ok()?,
            capacity: capacity.parse().ok()?,
        })
    }
}

/// `text` as a short part of a file's name.
pub(super) fn file_safe(text: &str) -> String {
    text.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
}
