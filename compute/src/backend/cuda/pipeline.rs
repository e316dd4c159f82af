//! Keeps the host, the card and the bus busy at once.
//!
//! A pass goes through four stages in order: other threads ready its seeds, they go up, the card
//! traces them, and the lines come back. Seeds run far ahead of the rest: an upload slows a download
//! by much more than its own size, and the bus is idle until the first lines are traced. Only this
//! thread calls the driver, whose lock would stall it otherwise. All downloads share one stream, so
//! the oldest pass gets the whole bus and frees its memory soonest.

use std::collections::VecDeque;
use std::time::Duration;

use crossbeam_channel::{Receiver, TryRecvError};
use rayon::Scope;

use super::driver::{Mark, Stream};
use super::pass::{Kernels, PassMemory, Yield};
use super::seeds::SeedBuffer;
use crate::device::DeviceError;
use crate::lines::Storage;
use crate::memory::staging::{Ring, Staged};
use crate::run::{Feed, Outcome};

/// A wait spins this long before it starts to sleep. Waking takes longer than a short pass does.
const SPIN: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(50);

/// A buffer back from the thread that filled it.
type Readied<'a> = (&'a mut SeedBuffer, Result<(), DeviceError>);

struct Tracing<'a> {
    seeds: &'a mut SeedBuffer,
    memory: &'a mut PassMemory,
    marks: [Mark; 2],
}

struct Copying<'a> {
    seeds: &'a mut SeedBuffer,
    memory: &'a mut PassMemory,
    staged: Staged,
    made: Yield,
    kernel: [Mark; 2],
    marks: [Mark; 2],
}

/// What passes take turns to use.
pub(super) struct Buffers {
    pub uploads: Stream,
    pub seeds: Vec<SeedBuffer>,
    pub passes: Vec<PassMemory>,
    pub ring: Ring,
}

struct Pipeline<'a, 'b, 'c> {
    kernels: &'a Kernels<'a>,
    uploads: &'a Stream,
    copies: &'a Stream,
    ring: &'a Ring,
    feed: &'c mut Feed<'b>,
    idle_seeds: Vec<&'a mut SeedBuffer>,
    idle_passes: Vec<&'a mut PassMemory>,
    /// One at a time, since passes that shared the threads would all be late.
    readying: Option<Receiver<Readied<'a>>>,
    uploading: VecDeque<(&'a mut SeedBuffer, Mark)>,
    tracing: VecDeque<Tracing<'a>>,
    copying: VecDeque<Copying<'a>>,
    /// One moment on the card's clock and on the run's.
    epoch: (Mark, Duration),
}

pub(super) fn run(
    kernels: &Kernels,
    copies: &Stream,
    buffers: &mut Buffers,
    feed: &mut Feed,
) -> Result<(), DeviceError> {
    let mut pipeline = Pipeline {
        kernels,
        uploads: &buffers.uploads,
        copies,
        ring: &buffers.ring,
        idle_seeds: buffers.seeds.iter_mut().collect(),
        idle_passes: buffers.passes.iter_mut().collect(),
        readying: None,
        uploading: VecDeque::new(),
        tracing: VecDeque::new(),
        copying: VecDeque::new(),
        epoch: (copies.mark()?, feed.now()),
        feed,
    };
    rayon::in_place_scope(|scope| pipeline.run(scope))
}

/// Each stage does one thing if it can, and says whether it did.
impl<'a> Pipeline<'a, '_, '_> {
    fn run(&mut self, scope: &Scope<'a>) -> Result<(), DeviceError> {
        let mut busy_at = self.feed.now();
        while !self.feed.cancel().is_cancelled() {
            // The bus is the narrowest neck, so it is served first.
            if self.start_copy()?
                || self.start_upload()?
                || self.ready(scope)
                || self.start_trace()?
                || self.deliver()?
            {
                busy_at = self.feed.now();
            } else if self.feed.passes_in_flight() == 0 {
                break;
            } else if self.feed.now() - busy_at > SPIN {
                std::thread::sleep(NAP);
            } else {
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    fn ready(&mut self, scope: &Scope<'a>) -> bool {
        // What a worker has taken, a faster one can't.
        let has_its_share = !self.feed.is_alone() && self.idle_passes.len() <= self.uploading.len();
        if self.readying.is_some() || has_its_share {
            return false;
        }
        let Some(buffer) = self.idle_seeds.pop() else { return false };
        let Some(seeds) = self.feed.next_pass() else {
            self.idle_seeds.push(buffer);
            return false;
        };
        let (job, (sender, readied)) = (self.kernels.job, crossbeam_channel::bounded(1));
        self.readying = Some(readied);
        scope.spawn(move |_| {
            let outcome = buffer.fill(job, seeds);
            sender.send((buffer, outcome)).expect("the pipeline waits for its buffers");
        });
        true
    }

    fn start_upload(&mut self) -> Result<bool, DeviceError> {
        let (seeds, outcome) = match self.readying.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return Ok(false),
            Some(received) => received.map_err(|_| DeviceError::Failed("a thread crashed".into()))?,
        };
        self.readying = None;
        outcome?;
        // SAFETY: the queues hold `seeds` until its pass is delivered, or `abandon` has waited.
        let uploaded = unsafe { seeds.start_upload(self.uploads) }?;
        self.uploading.push_back((seeds, uploaded));
        Ok(true)
    }

    fn start_trace(&mut self) -> Result<bool, DeviceError> {
        let (Some((seeds, uploaded)), Some(memory)) =
            (self.uploading.front_mut(), self.idle_passes.last_mut())
        else {
            return Ok(false);
        };
        memory.stream.follow(uploaded)?;
        // SAFETY: as for the upload.
        let marks = unsafe { memory.start_trace(self.kernels, seeds) }?;
        let both = self.uploading.pop_front().zip(self.idle_passes.pop());
        self.tracing.extend(both.map(|((seeds, _), memory)| Tracing { seeds, memory, marks }));
        Ok(true)
    }

    fn start_copy(&mut self) -> Result<bool, DeviceError> {
        let Some(pass) = self.tracing.front_mut() else { return Ok(false) };
        if !pass.marks[1].is_reached()? {
            return Ok(false);
        }
        let Some(mut staged) = self.ring.try_take() else { return Ok(false) };
        // SAFETY: tracing has ended, and `staged` is kept until the copy has, even if this fails.
        let (made, marks) =
            unsafe { pass.memory.start_copy(self.kernels, self.copies, pass.seeds, &mut staged) }
                .inspect_err(|_| drop(self.copies.wait()))?;
        let Tracing { seeds, memory, marks: kernel } =
            self.tracing.pop_front().expect("it was just seen");
        self.copying.push_back(Copying { seeds, memory, staged, made, kernel, marks });
        Ok(true)
    }

    fn deliver(&mut self) -> Result<bool, DeviceError> {
        let is_copied =
            self.copying.front().map_or(Ok(false), |pass| pass.marks[1].is_reached())?;
        let Some(pass) = self.copying.pop_front_if(|_| is_copied) else { return Ok(false) };
        let Copying { seeds, memory, staged, made: Yield { lines, log_fill }, kernel, marks } =
            pass;
        self.idle_seeds.push(seeds);
        self.idle_passes.push(memory);
        let span = |[start, end]: &[Mark; 2]| {
            let (mark, time) = &self.epoch;
            Ok::<_, DeviceError>(*time + start.since(mark)?..*time + end.since(mark)?)
        };
        let knots = staged.tails()[..lines].last().map_or(0, |tail| tail.knots_so_far);
        let fill = log_fill.max(knots as f32 / staged.knots().len() as f32);
        let outcome = Outcome { lines, staged, fill, kernel: span(&kernel)?, copy: span(&marks)? };
        if !self.feed.deliver(outcome) {
            self.abandon();
        }
        Ok(true)
    }

    /// Waits until nothing writes to any buffer, and takes them all back.
    fn abandon(&mut self) {
        let readied = self.readying.take().and_then(|readied| readied.recv().ok());
        self.idle_seeds.extend(readied.map(|(seeds, _)| seeds));
        self.idle_seeds.extend(self.uploading.drain(..).map(|(seeds, _)| seeds));
        for Tracing { seeds, memory, .. } in self.tracing.drain(..) {
            self.idle_seeds.push(seeds);
            self.idle_passes.push(memory);
        }
        let streams = self.idle_passes.iter().map(|memory| &memory.stream);
        for stream in streams.chain([self.uploads, self.copies]) {
            // If a wait fails the context is dead, and nothing of it runs any more.
            let _ = stream.wait();
        }
        for Copying { seeds, memory, .. } in self.copying.drain(..) {
            self.idle_seeds.push(seeds);
            self.idle_passes.push(memory);
        }
    }
}

impl Drop for Pipeline<'_, '_, '_> {
    fn drop(&mut self) {
        self.abandon();
    }
}
