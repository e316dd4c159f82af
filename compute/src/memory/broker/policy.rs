//! Who may take memory next: a pure function of one device's tickets.

use super::request::Policy;
use super::ticket::{State, Ticket};

const MAX_OVERTAKES: usize = 8;

impl Policy {
    /// The state of a waiter that so many later requests have passed.
    pub(super) fn state(self, passes: usize) -> State {
        match self {
            Self::Strict => State::Firm,
            Self::Fair if passes >= MAX_OVERTAKES => State::Overdue,
            Self::Fair | Self::BestUse => State::Yielding,
        }
    }
}

/// The order of the queue.
pub(super) fn rank(ticket: &Ticket) -> (Option<i32>, u64, u32) {
    ((ticket.state != State::Overdue).then_some(ticket.priority), ticket.arrival, ticket.pid)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    /// So many bytes are available to it, out of a `capacity` for all leases.
    Grant {
        available: u64,
        capacity: u64,
    },
    Wait {
        ahead: usize,
    },
}

/// Decides the request `me` among the `others` on a device of which `free` bytes are free now.
pub(super) fn decide(me: &Ticket, others: &[Ticket], total: u64, free: u64) -> Decision {
    let (holders, mut ahead): (Vec<_>, Vec<_>) = others
        .iter()
        .filter(|other| other.key == me.key)
        .partition(|other| other.state == State::Held);
    ahead.retain(|waiter| rank(waiter) < rank(me));
    ahead.sort_by_key(|waiter| rank(waiter));
    // What is free now may or may not include what holders have leased, since they allocate later.
    // So the capacity is the one measured before they began.
    let leased = holders.iter().fold(0, |sum: u64, holder| sum.saturating_add(holder.bytes));
    let capacity =
        holders.iter().map(|holder| holder.capacity).min().unwrap_or(0).max(free).min(total);
    let mut available = capacity.saturating_sub(leased).min(free);
    // With no holder there is no release to wait for, so the first in line goes ahead and tries.
    let mut is_idle = holders.is_empty();
    let wait = Decision::Wait { ahead: ahead.len() };
    for waiter in ahead {
        if std::mem::take(&mut is_idle) || waiter.bytes <= available {
            available = available.saturating_sub(waiter.bytes);
        } else if waiter.state != State::Yielding || me.state == State::Firm {
            return wait;
        }
    }
    if is_idle || me.bytes <= available {
        Decision::Grant { available: available.max(me.bytes), capacity }
    } else {
        wait
    }
}
