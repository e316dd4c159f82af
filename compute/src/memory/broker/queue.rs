//! One request's wait in the queue, by polling the folder.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};
use std::{io, process, thread};

use super::folder::{Folder, Lock, OwnTicket};
use super::lease::Lease;
use super::policy::{self, Decision};
use super::request::{Amount, Client, Pool, Refusal};
use super::ticket::{self, State, Ticket};

/// How often a waiter lists the folder, which is how it learns of a release.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// How often it decides afresh although no name has changed, as none does when a process is killed.
const RECHECK_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Folder(#[from] io::Error),
}

/// A pool that is large enough.
struct Candidate<'a> {
    index: usize,
    pool: &'a Pool<'a>,
    key: String,
    min: u64,
    max: u64,
    waiting: Option<OwnTicket>,
}

pub(super) struct PendingRequest<'a> {
    folder: &'a Folder,
    client: &'a Client,
    /// Never empty.
    candidates: Vec<Candidate<'a>>,
    arrival: Option<u64>,
    deadline: u64,
    /// The arrivals of later requests that were served first.
    overtaken_by: BTreeSet<u64>,
}

impl<'a> PendingRequest<'a> {
    pub fn new(
        folder: &'a Folder,
        client: &'a Client,
        pools: &'a [Pool<'a>],
        amount: Amount,
    ) -> Result<Self, Refusal> {
        let candidate = |(index, pool): (usize, &'a Pool<'a>)| {
            let ([min, max], key) = (amount.limits(pool.total_bytes), ticket::file_safe(pool.key));
            (min <= pool.total_bytes).then_some(Candidate {
                index,
                pool,
                key,
                min,
                max,
                waiting: None,
            })
        };
        let mut candidates: Vec<_> = pools.iter().enumerate().filter_map(candidate).collect();
        candidates.sort_by(|a, b| a.key.cmp(&b.key));
        candidates.dedup_by(|a, b| a.key == b.key);
        if candidates.is_empty() {
            let total = pools.iter().map(|pool| pool.total_bytes).max().unwrap_or(0);
            return Err(Refusal::TooLarge { asked: amount.limits(total)[0], total });
        }
        let timeout = u64::try_from(client.timeout.as_micros()).unwrap_or(u64::MAX);
        let deadline = ticket::now().saturating_add(timeout);
        Ok(Self {
            folder,
            client,
            candidates,
            arrival: None,
            deadline,
            overtaken_by: BTreeSet::new(),
        })
    }

    pub fn try_once(&mut self) -> Result<Lease, Failure> {
        self.attempt(false)?.map_err(|_| Refusal::NotNow.into())
    }

    pub fn wait(
        &mut self,
        on_wait: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Lease, Failure> {
        let (start, mut listing) = (Instant::now(), Vec::new());
        loop {
            let is_last = start.elapsed() >= self.client.timeout;
            let ahead = match self.attempt(!is_last)? {
                Ok(lease) => return Ok(lease),
                Err(_) if is_last => return Err(Refusal::TimedOut(self.client.timeout).into()),
                Err(ahead) => ahead,
            };
            let decided = Instant::now();
            while decided.elapsed() < RECHECK_INTERVAL && start.elapsed() < self.client.timeout {
                if on_wait(ahead).is_break() {
                    return Err(Refusal::Cancelled.into());
                }
                thread::sleep(POLL_INTERVAL);
                let before =
                    std::mem::replace(&mut listing, self.folder.tickets().unwrap_or_default());
                if before != listing {
                    break;
                }
            }
        }
    }

    /// The lease to go on with when no accounts can be kept.
    pub fn unrecorded(&self) -> Lease {
        let Candidate { index, max, pool, .. } = self.candidates[0];
        Lease { pool: index, bytes: max.min(pool.total_bytes), ticket: None, notice: None }
    }

    /// A lease, or else how many are ahead in the shortest queue.
    fn attempt(&mut self, may_queue: bool) -> io::Result<Result<Lease, usize>> {
        // A driver can be slow to answer, so it is asked before the folder is locked.
        let measure = |Candidate { pool, .. }: &Candidate| {
            pool.free_bytes.map_or(pool.total_bytes, |free| free())
        };
        let free: Vec<_> = self.candidates.iter().map(measure).collect();
        let lock = self.folder.lock()?;
        let others = lock.live_tickets(|ticket| {
            let is_mine = (Some(ticket.arrival), ticket.pid) == (self.arrival, process::id());
            !is_mine && self.candidates.iter().any(|candidate| candidate.key == ticket.key)
        })?;
        let mine = self.tickets_among(&others);
        let (mut best, mut fewest_ahead) = (None::<(u64, usize, Ticket)>, usize::MAX);
        for ((me, candidate), free) in mine.iter().zip(&self.candidates).zip(free) {
            match policy::decide(me, &others, candidate.pool.total_bytes, free) {
                Decision::Wait { ahead } => fewest_ahead = fewest_ahead.min(ahead),
                Decision::Grant { available, .. }
                    if best.as_ref().is_some_and(|&(max, ..)| max >= available) => {}
                Decision::Grant { available, capacity } => {
                    let bytes = available.min(candidate.max);
                    let held =
                        Ticket { state: State::Held, bytes, capacity, deadline: 0, ..me.clone() };
                    best = Some((available, candidate.index, held));
                }
            }
        }
        if let Some((_, pool, held)) = best {
            self.candidates.iter_mut().for_each(|candidate| candidate.waiting = None);
            let (bytes, ticket) = (held.bytes, Box::new(lock.issue(held, &self.client.name)?));
            return Ok(Ok(Lease { pool, bytes, ticket: Some(ticket), notice: None }));
        }
        if may_queue {
            self.queue(&lock, mine)?;
        }
        Ok(Err(fewest_ahead))
    }

    /// This request as a waiter on each candidate.
    fn tickets_among(&mut self, others: &[Ticket]) -> Vec<Ticket> {
        let after_all = || {
            others.iter().map(|other| other.arrival.saturating_add(1)).fold(ticket::now(), u64::max)
        };
        let arrival = *self.arrival.get_or_insert_with(after_all);
        let overtakers =
            others.iter().filter(|other| other.state == State::Held && other.arrival > arrival);
        self.overtaken_by.extend(overtakers.map(|other| other.arrival));
        let ticket = |candidate: &Candidate| Ticket {
            key: candidate.key.clone(),
            arrival,
            pid: process::id(),
            priority: self.client.priority,
            state: self.client.policy.state(self.overtaken_by.len()),
            bytes: candidate.min,
            deadline: self.deadline,
            capacity: 0,
        };
        self.candidates.iter().map(ticket).collect()
    }

    /// Brings this request's tickets up to date, replacing any that have been deleted.
    fn queue(&mut self, lock: &Lock, tickets: Vec<Ticket>) -> io::Result<()> {
        for (candidate, ticket) in self.candidates.iter_mut().zip(tickets) {
            let is_current =
                |own: &OwnTicket| own.ticket == ticket && self.folder.is_owned(&ticket);
            candidate.waiting.take_if(|own| !is_current(own));
            if candidate.waiting.is_none() {
                candidate.waiting = Some(lock.issue(ticket, &self.client.name)?);
            }
        }
        Ok(())
    }
}
