//! Hands each worker its passes and takes their results, so that every line is traced exactly once.
//!
//! Workers take whole segments from one shared queue. A segment is normally one pass. A pass whose
//! lines overflow its buffers delivers those that are whole, and the rest are retried in halves.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::cancel::Cancel;
use crate::job::Job;
use crate::lines::Batch;
use crate::memory::plan::Plan;
use crate::memory::staging::StagingBuffer;
use crate::platform::Instant;

/// A pass that filled less of its buffers than this lets the next one be twice as large.
const GROW_BELOW_FILL: f32 = 0.4;

type SeedRanges = VecDeque<Range<usize>>;

/// Takes each batch that a backend finishes.
pub(crate) type BatchSink<'a> = &'a mut dyn FnMut(Batch, SegmentTiming);

/// One pass over a segment. A segment takes several if it opens with the preview, or if its lines
/// overflow their buffers. Times count from the start of the run.
#[derive(Clone, Debug, PartialEq)]
pub struct SegmentTiming {
    /// The worker's index among those of the run.
    pub worker: usize,
    /// The segment's index among that worker's.
    pub segment: u64,
    /// The seeds whose lines the pass delivered.
    pub seeds: Range<usize>,
    /// The size of those lines.
    pub bytes: u64,
    /// When they were traced. On a GPU this comes from its own events, as does `copy`.
    pub kernel: Range<Duration>,
    /// When they were copied to the host, or on the CPU packed.
    pub copy: Range<Duration>,
    /// How many lanes had a line while they were traced.
    pub lane_use: LaneUse,
}

/// How busy the lanes were. A GPU's warp, like a CPU's vector, steps all of its lanes together, so a
/// lane whose line has ended is wasted until it gets another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneUse {
    /// The lanes in a warp or a vector.
    pub width: u32,
    /// The steps that warps or vectors took. It is zero for teams, whose lanes all share one line.
    pub steps: u64,
    /// The lanes that had a line, summed over those steps.
    pub active: u64,
}

impl LaneUse {
    /// The lanes that had a line in an average step, if there was any step.
    pub fn mean_active(self) -> Option<f64> {
        (self.steps > 0).then(|| self.active as f64 / self.steps as f64)
    }

    /// The same, as a fraction of all lanes.
    pub fn share(self) -> Option<f64> {
        Some(self.mean_active()? / f64::from(self.width))
    }
}

impl std::iter::Sum for LaneUse {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            width: part.width,
            steps: sum.steps + part.steps,
            active: sum.active + part.active,
        })
    }
}

/// A job that is being traced, as all of its workers share it.
pub(crate) struct SharedJob {
    pub job: Arc<Job>,
    pub cancel: Cancel,
    began: Instant,
    lines: usize,
    /// The seeds that no worker has taken.
    unclaimed: Mutex<SeedRanges>,
}

impl SharedJob {
    pub fn new(job: Arc<Job>, seeds: Range<usize>, cancel: Cancel, began: Instant) -> Self {
        let lines = seeds.len();
        let unclaimed = Mutex::new((lines > 0).then_some(seeds).into_iter().collect());
        Self { job, cancel, began, lines, unclaimed }
    }

    pub fn has_seeds(&self) -> bool {
        !self.unclaimed().is_empty()
    }

    /// Whether a worker that has yet to take a pass would get one.
    pub fn needs_workers(&self) -> bool {
        !self.cancel.is_cancelled() && self.has_seeds()
    }

    /// The time since the run began.
    pub fn now(&self) -> Duration {
        self.began.elapsed()
    }

    fn unclaimed(&self) -> MutexGuard<'_, SeedRanges> {
        self.unclaimed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes as much of the first range as `size` says, given its length.
fn split_front(ranges: &mut SeedRanges, size: impl FnOnce(usize) -> usize) -> Option<Range<usize>> {
    let first = ranges.pop_front()?;
    let cut = first.start + size(first.len());
    if cut < first.end {
        ranges.push_front(cut..first.end);
    }
    Some(first.start..cut)
}

/// What became of the oldest pass in flight.
pub(crate) struct PassResult {
    /// How many of its first lines are whole in `staging`.
    pub lines: usize,
    pub staging: StagingBuffer,
    /// The fraction that it used of its fullest buffer.
    pub fill: f32,
    pub lane_use: LaneUse,
    pub kernel: Range<Duration>,
    pub copy: Range<Duration>,
}

/// One worker's passes. Whatever it has not delivered returns to the shared queue when it is dropped.
pub(crate) struct PassQueue {
    pub shared: Arc<SharedJob>,
    pub plan: Arc<Plan>,
    /// How many more passes may start before the backend returns to its caller.
    pub allowance: usize,
    /// A caller that steps a run between frames keeps each pass short.
    pub max_pass_lines: usize,
    pub segments_done: u64,
    worker: usize,
    /// The segments taken that are not wholly delivered.
    segments: SeedRanges,
    waiting: SeedRanges,
    in_flight: SeedRanges,
    pass_lines: usize,
    has_previewed: bool,
}

impl PassQueue {
    pub fn new(shared: Arc<SharedJob>, plan: Plan, worker: usize) -> Self {
        Self {
            pass_lines: plan.lines_per_segment as usize,
            shared,
            plan: Arc::new(plan),
            allowance: 0,
            max_pass_lines: usize::MAX,
            segments_done: 0,
            worker,
            segments: VecDeque::new(),
            waiting: VecDeque::new(),
            in_flight: VecDeque::new(),
            has_previewed: false,
        }
    }

    /// Whether this worker's plan is for all of the lines.
    pub fn is_only_worker(&self) -> bool {
        self.plan.lines == self.shared.lines as u64
    }

    /// Whether it has taken seeds and not yet delivered them.
    pub fn holds_seeds(&self) -> bool {
        !self.segments.is_empty()
    }

    pub fn passes_in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// The seeds of the next pass. Several may be in flight, and they are delivered in order.
    pub fn next_pass(&mut self) -> Option<Range<usize>> {
        if self.allowance == 0 || self.shared.cancel.is_cancelled() {
            return None;
        }
        if self.waiting.is_empty() {
            let taken = self.segments_done + self.segments.len() as u64;
            let planned = self.plan.segment(taken % self.plan.segments);
            let size = |available: usize| available.min((planned.end - planned.start) as usize);
            let segment = split_front(&mut self.shared.unclaimed(), size)?;
            self.segments.push_back(segment.clone());
            self.waiting.push_back(segment);
        }
        let has_previewed = std::mem::replace(&mut self.has_previewed, true);
        let pass = split_front(&mut self.waiting, |lines| match has_previewed {
            true => lines.div_ceil(lines.div_ceil(self.pass_lines.min(self.max_pass_lines))),
            false => lines.min(self.plan.preview_lines as usize),
        })?;
        self.allowance -= 1;
        self.in_flight.push_back(pass.clone());
        Some(pass)
    }

    /// Gives `sink` the oldest pass's lines, and says whether that was all of them. If it wasn't,
    /// the rest and every later pass in flight will be handed out again, in smaller pieces.
    pub fn deliver(&mut self, result: PassResult, sink: BatchSink) -> bool {
        let pass = self.in_flight.pop_front().expect("only a pass in flight is delivered");
        let seeds = pass.start..pass.start + result.lines;
        let is_whole = seeds == pass;
        if !is_whole {
            self.in_flight.push_front(seeds.end..pass.end);
            self.requeue_in_flight();
            self.pass_lines = (pass.len() / 2).max(1);
        } else if result.fill < GROW_BELOW_FILL {
            let planned = self.plan.lines_per_segment as usize;
            self.pass_lines = self.pass_lines.max(2 * pass.len()).min(planned);
        }
        if !seeds.is_empty() {
            let PassResult { staging, kernel, copy, lane_use, .. } = result;
            let batch = self.shared.job.batch(seeds.clone(), Box::new(staging));
            let bytes = (size_of_val(batch.knots()) + size_of_val(batch.summaries())) as u64;
            let (worker, segment) = (self.worker, self.segments_done);
            if self.segments.pop_front_if(|segment| segment.end == seeds.end).is_some() {
                self.segments_done += 1;
            }
            sink(batch, SegmentTiming { worker, segment, seeds, bytes, kernel, copy, lane_use });
        }
        is_whole
    }

    fn requeue_in_flight(&mut self) {
        self.in_flight.drain(..).rev().for_each(|pass| self.waiting.push_front(pass));
    }
}

impl Drop for PassQueue {
    fn drop(&mut self) {
        self.requeue_in_flight();
        let mut unclaimed = self.shared.unclaimed();
        self.waiting.drain(..).rev().for_each(|seeds| unclaimed.push_front(seeds));
    }
}
