//! A software pipeline that keeps the host, the GPU and the PCIe bus busy at once.
//!
//! A pass has four stages: other threads convert its seeds, they are uploaded, the GPU traces them,
//! and the lines are downloaded. Seeds run far ahead of the rest: an upload slows a download by much
//! more than its own size, and the bus is idle until the first lines are traced. Only this thread
//! calls the driver, whose lock would stall it otherwise. All downloads share one stream, so the
//! oldest pass gets the whole bus and frees its memory soonest.

use std::collections::VecDeque;
use std::time::Duration;

use crossbeam_channel::{Receiver, TryRecvError};
use rayon::Scope;

use super::driver::{Event, Stream};
use super::pass::{Kernels, PassMemory, PassOutput};
use super::seeds::SeedBuffer;
use crate::backend::pass_queue::{BatchSink, PassQueue, PassResult};
use crate::device::{DeviceError, Result};
use crate::memory::staging::{StagingBuffer, StagingRing};

/// A wait spins this long before it starts to sleep. Waking takes longer than a short pass does.
const SPIN: Duration = Duration::from_millis(2);
const SLEEP: Duration = Duration::from_micros(50);
/// With several passes to convert, the threads don't fall asleep between them.
const MAX_CONVERSIONS: usize = 3;

/// A buffer back from the thread that filled it.
type Converted<'a> = (&'a mut SeedBuffer, Result);

struct Tracing<'a> {
    seeds: &'a mut SeedBuffer,
    memory: &'a mut PassMemory,
    events: [Event; 2],
    is_traced: bool,
}

struct Downloading<'a> {
    seeds: &'a mut SeedBuffer,
    memory: &'a mut PassMemory,
    staging: StagingBuffer,
    output: PassOutput,
    kernel: [Event; 2],
    events: [Event; 2],
}

/// The buffers that passes cycle through.
pub(super) struct Buffers {
    pub uploads: Stream,
    pub seeds: Vec<SeedBuffer>,
    pub passes: Vec<PassMemory>,
    pub ring: StagingRing,
}

struct Pipeline<'a, 'b> {
    kernels: &'a Kernels<'a>,
    uploads: &'a Stream,
    downloads: &'a Stream,
    ring: &'a StagingRing,
    queue: &'b mut PassQueue,
    sink: BatchSink<'b>,
    idle_seeds: Vec<&'a mut SeedBuffer>,
    idle_passes: Vec<&'a mut PassMemory>,
    converting: VecDeque<Receiver<Converted<'a>>>,
    uploading: VecDeque<(&'a mut SeedBuffer, Event)>,
    tracing: VecDeque<Tracing<'a>>,
    downloading: VecDeque<Downloading<'a>>,
    /// One moment on the GPU's clock and on the run's.
    epoch: (Event, Duration),
}

pub(super) fn run(
    kernels: &Kernels,
    downloads: &Stream,
    buffers: &mut Buffers,
    queue: &mut PassQueue,
    sink: BatchSink,
) -> Result {
    let mut pipeline = Pipeline {
        kernels,
        uploads: &buffers.uploads,
        downloads,
        ring: &buffers.ring,
        idle_seeds: buffers.seeds.iter_mut().collect(),
        idle_passes: buffers.passes.iter_mut().collect(),
        converting: VecDeque::new(),
        uploading: VecDeque::new(),
        tracing: VecDeque::new(),
        downloading: VecDeque::new(),
        epoch: (downloads.record_event()?, queue.shared.now()),
        queue,
        sink,
    };
    rayon::in_place_scope(|scope| pipeline.run(scope))
}

/// Each stage does one thing if it can, and says whether it did.
impl<'a> Pipeline<'a, '_> {
    fn run(&mut self, scope: &Scope<'a>) -> Result {
        let mut busy_at = self.queue.shared.now();
        while !self.queue.shared.cancel.is_cancelled() {
            // The bus is the bottleneck, so it is served first.
            if self.start_download()?
                || self.check_traces()?
                || self.start_upload()?
                || self.start_conversion(scope)
                || self.start_trace()?
                || self.deliver()?
            {
                busy_at = self.queue.shared.now();
            } else if self.queue.passes_in_flight() == 0 {
                break;
            } else if self.queue.shared.now() - busy_at > SPIN {
                std::thread::sleep(SLEEP);
            } else {
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    fn start_conversion(&mut self, scope: &Scope<'a>) -> bool {
        // What a worker has taken, a faster one can't.
        let has_enough = !self.queue.is_only_worker()
            && self.idle_passes.len() <= self.converting.len() + self.uploading.len();
        // A pass that the GPU is waiting for has the threads to itself.
        let is_awaited = self.queue.passes_in_flight() == self.converting.len();
        if self.converting.len() >= if is_awaited { 1 } else { MAX_CONVERSIONS } || has_enough {
            return false;
        }
        let Some(buffer) = self.idle_seeds.pop() else { return false };
        let Some(seeds) = self.queue.next_pass() else {
            self.idle_seeds.push(buffer);
            return false;
        };
        let (job, (sender, converted)) = (self.kernels.job, crossbeam_channel::bounded(1));
        self.converting.push_back(converted);
        scope.spawn(move |_| {
            let result = buffer.fill(job, seeds);
            sender.send((buffer, result)).expect("the pipeline waits for its buffers");
        });
        true
    }

    fn start_upload(&mut self) -> Result<bool> {
        let (seeds, result) = match self.converting.front().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return Ok(false),
            Some(received) => {
                received.map_err(|_| DeviceError::Failed("a thread crashed".into()))?
            }
        };
        self.converting.pop_front();
        result?;
        // SAFETY: the queues hold `seeds` until its pass is delivered, or `drain` has waited.
        let uploaded = unsafe { seeds.start_upload(self.uploads) }?;
        self.uploading.push_back((seeds, uploaded));
        Ok(true)
    }

    fn start_trace(&mut self) -> Result<bool> {
        let (Some((seeds, uploaded)), Some(memory)) =
            (self.uploading.front_mut(), self.idle_passes.last_mut())
        else {
            return Ok(false);
        };
        memory.stream.wait_for(uploaded)?;
        // SAFETY: as for the upload.
        let events = unsafe { memory.start_trace(self.kernels, seeds) }?;
        let both = self.uploading.pop_front().zip(self.idle_passes.pop());
        let tracing = |((seeds, _), memory)| Tracing { seeds, memory, events, is_traced: false };
        self.tracing.extend(both.map(tracing));
        Ok(true)
    }

    /// Finds a launch that has ended, and launches again if it only ran out of time.
    fn check_traces(&mut self) -> Result<bool> {
        for pass in self.tracing.iter_mut().filter(|pass| !pass.is_traced) {
            if pass.events[1].is_complete()? {
                // SAFETY: as for the upload.
                match unsafe { pass.memory.resume(self.kernels, pass.seeds) }? {
                    Some(end) => pass.events[1] = end,
                    None => pass.is_traced = true,
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn start_download(&mut self) -> Result<bool> {
        let Some(pass) = self.tracing.front_mut().filter(|pass| pass.is_traced) else {
            return Ok(false);
        };
        let Some(mut staging) = self.ring.try_take() else { return Ok(false) };
        // SAFETY: tracing has ended, and `staging` is kept until the download has, even if this fails.
        let (output, events) = unsafe {
            pass.memory.start_download(self.kernels, self.downloads, pass.seeds, &mut staging)
        }
        .inspect_err(|_| drop(self.downloads.synchronize()))?;
        let Tracing { seeds, memory, events: kernel, .. } =
            self.tracing.pop_front().expect("it was just seen");
        self.downloading.push_back(Downloading { seeds, memory, staging, output, kernel, events });
        Ok(true)
    }

    fn deliver(&mut self) -> Result<bool> {
        let is_downloaded =
            self.downloading.front().map_or(Ok(false), |pass| pass.events[1].is_complete())?;
        let Some(pass) = self.downloading.pop_front_if(|_| is_downloaded) else { return Ok(false) };
        let Downloading { seeds, memory, staging, output, kernel, events } = pass;
        self.idle_seeds.push(seeds);
        self.idle_passes.push(memory);
        let span = |[start, end]: &[Event; 2]| {
            let (event, time) = &self.epoch;
            Ok::<_, DeviceError>(
                *time + start.elapsed_since(event)?..*time + end.elapsed_since(event)?,
            )
        };
        let (PassOutput { lines, fill, lane_use }, kernel, copy) =
            (output, span(&kernel)?, span(&events)?);
        let result = PassResult { lines, staging, fill, lane_use, kernel, copy };
        if !self.queue.deliver(result, self.sink) {
            self.drain();
        }
        Ok(true)
    }

    /// Waits until nothing writes to any buffer, and takes them all back.
    fn drain(&mut self) {
        let converted = self.converting.drain(..).filter_map(|converted| converted.recv().ok());
        self.idle_seeds.extend(converted.map(|(seeds, _)| seeds));
        self.idle_seeds.extend(self.uploading.drain(..).map(|(seeds, _)| seeds));
        for Tracing { seeds, memory, .. } in self.tracing.drain(..) {
            self.idle_seeds.push(seeds);
            self.idle_passes.push(memory);
        }
        let streams = self.idle_passes.iter().map(|memory| &memory.stream);
        for stream in streams.chain([self.uploads, self.downloads]) {
            // If a wait fails the context is dead, and nothing of it runs any more.
            let _ = stream.synchronize();
        }
        for Downloading { seeds, memory, .. } in self.downloading.drain(..) {
            self.idle_seeds.push(seeds);
            self.idle_passes.push(memory);
        }
    }
}

impl Drop for Pipeline<'_, '_> {
    fn drop(&mut self) {
        self.drain();
    }
}
