//! Keeps the card and its copy engine busy at once: while one pass is copied out, the next are traced.

use std::collections::VecDeque;
use std::time::Duration;

use crossbeam_channel::{Receiver, TryRecvError};
use rayon::Scope;

use super::driver::Mark;
use super::pass::{Kernels, PassMemory, Yield};
use crate::backend::Fault;
use crate::lines::Storage;
use crate::memory::staging::{Ring, Staged};
use crate::run::{Feed, Outcome};

/// A wait spins this long before it starts to sleep. Waking takes longer than a short pass does.
const SPIN: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(50);

/// A pass's memory back from the thread that queued its kernels, with the marks round them.
type Queued<'a> = (&'a mut PassMemory, Result<[Mark; 2], Fault>);

/// A pass on its way. Dropping it waits for its stream, so the card never outlives what it writes to.
struct Flight<'a> {
    queued: Receiver<Queued<'a>>,
    memory: Option<&'a mut PassMemory>,
    trace: Option<[Mark; 2]>,
    staged: Option<Staged>,
    copy: Option<(Yield, [Mark; 2])>,
}

impl<'a> Flight<'a> {
    fn land(&mut self) -> Option<&'a mut PassMemory> {
        let memory = self.memory.take().or_else(|| self.queued.recv().ok().map(|queued| queued.0));
        // If the wait fails the context is dead, and nothing of it runs any more.
        memory.inspect(|memory| drop(memory.stream.wait()))
    }

    fn is_traced(&mut self) -> Result<bool, Fault> {
        match self.queued.try_recv() {
            Ok((memory, marks)) => {
                self.memory = Some(memory);
                self.trace = Some(marks?);
            }
            Err(TryRecvError::Disconnected) if self.trace.is_none() => {
                return Err(Fault::Failed("a thread crashed".into()));
            }
            Err(_) => {}
        }
        self.trace.as_ref().map_or(Ok(false), |[_, end]| end.is_reached())
    }

    fn is_copied(&self) -> Result<bool, Fault> {
        self.copy.as_ref().map_or(Ok(false), |(_, [_, end])| end.is_reached())
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.land();
    }
}

struct Pipeline<'a, 'b, 'c> {
    kernels: &'a Kernels<'a>,
    ring: &'a Ring,
    feed: &'c mut Feed<'b>,
    idle: Vec<&'a mut PassMemory>,
    /// Oldest first, which is the order of copying and of delivery.
    flights: VecDeque<Flight<'a>>,
    /// One moment on the card's clock and on the run's.
    epoch: (Mark, Duration),
}

pub(super) fn run(
    kernels: &Kernels,
    passes: &mut [PassMemory],
    ring: &Ring,
    feed: &mut Feed,
) -> Result<(), Fault> {
    let epoch = (passes[0].stream.mark()?, feed.now());
    let idle = passes.iter_mut().collect();
    let pipeline = Pipeline { kernels, ring, feed, idle, flights: VecDeque::new(), epoch };
    rayon::in_place_scope(|scope| pipeline.run(scope))
}

/// Each stage does one thing if it can, and says whether it did.
impl<'a> Pipeline<'a, '_, '_> {
    fn run(mut self, scope: &Scope<'a>) -> Result<(), Fault> {
        let mut busy_at = self.feed.now();
        while !self.feed.cancel().is_cancelled() {
            // The bus is the narrowest neck, so it is served first.
            if self.start_copy()? || self.deliver()? || self.start_trace(scope) {
                busy_at = self.feed.now();
            } else if self.flights.is_empty() {
                break;
            } else if self.feed.now() - busy_at > SPIN {
                std::thread::sleep(NAP);
            } else {
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    /// Readying a pass's seeds takes longer than copying its lines, so other threads do it.
    fn start_trace(&mut self, scope: &Scope<'a>) -> bool {
        let Some(memory) = self.idle.pop() else { return false };
        let Some(seeds) = self.feed.next_pass() else {
            self.idle.push(memory);
            return false;
        };
        let (kernels, (sender, queued)) = (self.kernels, crossbeam_channel::bounded(1));
        let queue = move || {
            let marks = memory.start_trace(kernels, seeds);
            sender.send((memory, marks)).expect("a flight waits for its memory");
        };
        self.flights.push_back(Flight {
            queued,
            memory: None,
            trace: None,
            staged: None,
            copy: None,
        });
        scope.spawn(|_| queue());
        true
    }

    fn start_copy(&mut self) -> Result<bool, Fault> {
        let Some(flight) = self.flights.iter_mut().find(|flight| flight.copy.is_none()) else {
            return Ok(false);
        };
        if flight.is_traced()? {
            flight.staged = self.ring.try_take();
        }
        let (Some(memory), Some(staged)) = (&mut flight.memory, &mut flight.staged) else {
            return Ok(false);
        };
        // SAFETY: tracing has ended, and the flight holds `staged` until it has landed.
        flight.copy = Some(unsafe { memory.start_copy(self.kernels, staged) }?);
        Ok(true)
    }

    fn deliver(&mut self) -> Result<bool, Fault> {
        if !self.flights.front().map_or(Ok(false), Flight::is_copied)? {
            return Ok(false);
        }
        let Some(mut flight) = self.flights.pop_front() else { return Ok(false) };
        self.idle.extend(flight.land());
        let (Some(trace), Some(staged), Some((made, copy))) =
            (&flight.trace, flight.staged.take(), &flight.copy)
        else {
            unreachable!("a copied pass has been through every stage");
        };
        let span = |[start, end]: &[Mark; 2]| {
            let (mark, time) = &self.epoch;
            Ok::<_, Fault>(*time + start.since(mark)?..*time + end.since(mark)?)
        };
        let knots = staged.tails()[..made.lines].last().map_or(0, |tail| tail.knots_so_far);
        let fill = made.log_fill.max(knots as f32 / staged.knots().len() as f32);
        let outcome =
            Outcome { lines: made.lines, staged, fill, kernel: span(trace)?, copy: span(copy)? };
        if !self.feed.deliver(outcome) {
            self.idle.extend(self.flights.drain(..).filter_map(|mut flight| flight.land()));
        }
        Ok(true)
    }
}
