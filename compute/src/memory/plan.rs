//! The memory plan: a pure function from a device, a budget and a job to every allocation's size.
//!
//! What must stay resident comes off the budget first. The rest is counted in grids, a grid being
//! the fewest lines that fill the device. A segment takes as many grids as memory, latency and the
//! cap on pinned memory all allow, and the lines are spread evenly over the segments.

use std::ops::Range;

use kernels::trace::BLOCKS_PER_SM;
use serde::Serialize;

pub use super::budget::Budget;
pub use super::buffer::MemorySpace;
use super::buffer::{Buffer, Sizing};
use super::model::{BackendModel, PlanTarget};
pub use super::model::{PassCapacity, Transfer};
use crate::device::Device;
use crate::workload::{Method, STEPS_PER_LINE, Workload};

/// Pinned memory can't be paged out, so no plan takes more of it than this.
pub const MAX_PINNED_BYTES: u64 = 256 << 20;
/// Staging buffers in a ring, unless the caller chooses.
pub const DEFAULT_STAGING_DEPTH: u32 = 4;
/// A larger staging depth is lowered to this.
pub const MAX_STAGING_DEPTH: u32 = 16;
/// A larger multiplicity is lowered to this.
pub const MAX_MULTIPLICITY: u32 = 64;
/// A logged knot names its line in 21 bits.
const MAX_SEGMENT_LINES: u64 = 1 << 20;
const MAX_SEED_DEPTH: u64 = 16;
/// The knots that a pass allows for each line, in space and in a plane. A small job gets more, so that
/// it comes in one piece.
const USUAL_KNOTS: [u64; 2] = [24, 36];
const MIN_KNOTS: u64 = 8;
const MAX_KNOTS: u64 = 128;
const SMALL_JOB_KNOTS: u64 = 1 << 16;
/// A segment is planned to take no longer than this, unless its fewest grids do.
pub const SEGMENT_SECONDS: f64 = 0.05;
const PREVIEW_SECONDS: f64 = 0.005;

/// What a caller may set about a plan. None of it changes a line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The most memory that the plan may take.
    pub budget: Budget,
    /// Blocks for each multiprocessor in a grid.
    pub multiplicity: Option<u32>,
    /// Staging buffers in the ring.
    pub staging_depth: u32,
    /// Left out, it is the best that the device has.
    pub transfer: Option<Transfer>,
}

impl Default for Tuning {
    fn default() -> Self {
        let staging_depth = DEFAULT_STAGING_DEPTH;
        Self { budget: Budget::Free, multiplicity: None, staging_depth, transfer: None }
    }
}

/// Why a job has as many segments as it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// One segment holds it.
    Fits,
    /// A larger budget would give fewer.
    Memory,
    /// More would fit, but the first lines would be late.
    Latency,
    /// More would fit, but would pin too much host memory.
    PinnedCap,
}

/// What was given up, in this order, to fit one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Concession {
    /// A pass allows for fewer knots on each line.
    ShorterPasses,
    /// A grid has fewer blocks on each multiprocessor.
    LowerMultiplicity,
    /// The ring is shorter, so less work overlaps.
    FewerStagingBuffers,
}

/// Buffers with one purpose, summed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Allocation {
    /// What they are for, such as `step log`.
    pub name: &'static str,
    /// Where the first of them lies.
    #[serde(rename = "place")]
    pub space: MemorySpace,
    /// Their total size.
    pub bytes: u64,
}

/// Every allocation that a job makes on one device, and the arithmetic that led to them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The most that it was allowed.
    pub budget_bytes: u64,
    /// The sum of its allocations.
    pub planned_bytes: u64,
    /// The part of `planned_bytes` that stays for the whole job.
    pub resident_bytes: u64,
    /// How the charges' field is summed.
    pub method: Method,
    /// The lines that this device is to trace.
    pub lines: u64,
    /// Blocks for each multiprocessor in a grid.
    pub multiplicity: u32,
    /// Lines in a block: one for each thread, or one in all for teams.
    pub block_size: u32,
    /// Multiplicity × multiprocessors × block size.
    pub grid_lines: u64,
    /// What one more line in a segment takes, over all passes in flight and staging buffers.
    pub bytes_per_line: u64,
    /// The lines, counted in grids and rounded up.
    pub grids_needed: u64,
    /// The grids that the budget holds at once.
    pub grids_that_fit: u64,
    /// The segments that the budget alone would force.
    pub memory_segments: u64,
    /// The estimated time that one grid takes.
    pub grid_seconds: f64,
    /// The grids in a segment below which some of the device would idle.
    pub min_grids: u64,
    /// The grids in a segment beyond which the backend gets no faster.
    pub max_grids: u64,
    /// The grids that take [`SEGMENT_SECONDS`], from `min_grids` up to `max_grids`.
    pub grids_in_time: u64,
    /// The most grids that a segment may have, by every limit.
    pub grids_per_segment: u64,
    /// The parts into which the lines are split.
    pub segments: u64,
    /// The lines in the largest of them.
    pub lines_per_segment: u64,
    /// The lines of the first pass, which take about a frame.
    pub preview_lines: u64,
    /// What set the number of segments.
    pub reason: Reason,
    /// What was given up to fit one grid.
    pub concessions: Vec<Concession>,
    /// What the buffers of a pass are sized for.
    #[serde(rename = "room")]
    pub capacity: PassCapacity,
    /// The buffers, summed by purpose.
    pub allocations: Vec<Allocation>,
    #[serde(skip)]
    pub(crate) buffers: Vec<Sizing>,
}

/// A job does not fit its budget, whatever is given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a memory budget of {} is too small for this job, which needs at least {}MiB",
    bytesize::ByteSize(*budget_bytes),
    min_bytes.div_ceil(1 << 20)
)]
pub struct TooLittleMemory {
    /// The budget that was refused.
    pub budget_bytes: u64,
    /// The smallest budget that would do.
    pub min_bytes: u64,
}

impl Plan {
    /// The lines of one segment, counted from the first planned line.
    pub fn segment(&self, index: u64) -> Range<u64> {
        let edge = |index| (u128::from(self.lines) * index / u128::from(self.segments)) as u64;
        edge(u128::from(index))..edge(u128::from(index) + 1)
    }

    /// The bytes planned in one memory space.
    pub fn bytes_in(&self, space: MemorySpace) -> u64 {
        total(self.buffers.iter().filter(|sizing| sizing.space == space))
    }

    /// The size of each staging buffer.
    pub fn staging_bytes(&self) -> u64 {
        self.sizing(Buffer::Staging).map_or(0, |sizing| sizing.bytes)
    }

    /// How a buffer is sized, if this plan has it.
    pub(crate) fn sizing(&self, buffer: Buffer) -> Option<Sizing> {
        self.buffers.iter().find(|sizing| sizing.buffer == buffer).copied()
    }
}

/// Plans `workload` on `device`, which is a [`Device`], or names the least memory that would do.
#[allow(private_bounds)]
pub fn plan(
    device: &impl PlanTarget,
    workload: &Workload,
    tuning: Tuning,
) -> Result<Plan, TooLittleMemory> {
    let mut draft = Draft::new(device.borrow(), device.model(), workload, tuning);
    let unlimited = Draft { budget_bytes: u64::MAX, ..draft.clone() };
    let concessions = draft.fit_one_grid()?;
    let grids_needed = workload.lines.div_ceil(draft.grid_lines());
    let grids_that_fit =
        draft.grids_allowed(|capacity| draft.bytes(capacity) <= draft.budget_bytes);
    let (grids_in_time, pinnable) = (draft.grids_in_time(), draft.pinnable_grids());
    let grids_per_segment = grids_that_fit.min(grids_in_time).min(pinnable);
    let segments = grids_needed.div_ceil(grids_per_segment);
    let reason = match segments {
        0 | 1 => Reason::Fits,
        _ if segments > unlimited.segments_without_budget() => Reason::Memory,
        _ if pinnable < grids_in_time || concessions.contains(&Concession::LowerMultiplicity) => {
            Reason::PinnedCap
        }
        _ => Reason::Latency,
    };
    let lines_per_segment = workload.lines.div_ceil(segments.max(1));
    let capacity = draft.capacity(lines_per_segment);
    let mut buffers = [draft.resident.clone(), draft.pass_buffers(&capacity)].concat();
    buffers.retain(|_| workload.lines > 0);
    Ok(Plan {
        budget_bytes: draft.budget_bytes,
        planned_bytes: total(&buffers),
        resident_bytes: total(&draft.resident).min(total(&buffers)),
        method: draft.method,
        lines: workload.lines,
        multiplicity: draft.multiplicity as u32,
        block_size: draft.block_lines() as u32,
        grid_lines: draft.grid_lines(),
        bytes_per_line: draft.bytes_per_line(capacity),
        grids_needed,
        grids_that_fit,
        memory_segments: grids_needed.div_ceil(grids_that_fit),
        grid_seconds: draft.grid_seconds(),
        min_grids: draft.min_grids(),
        max_grids: draft.max_grids(),
        grids_in_time,
        grids_per_segment,
        segments,
        lines_per_segment,
        preview_lines: draft.preview_lines().min(lines_per_segment),
        reason,
        concessions,
        capacity,
        allocations: by_name(&buffers),
        buffers,
    })
}

/// A plan while its grid is being chosen.
#[derive(Clone)]
struct Draft<'a> {
    device: &'a Device,
    workload: &'a Workload,
    model: &'static BackendModel,
    method: Method,
    budget_bytes: u64,
    resident: Vec<Sizing>,
    multiplicity: u64,
    knots_per_line: u64,
    staging_depth: u64,
    transfer: Transfer,
}

impl<'a> Draft<'a> {
    fn new(
        device: &'a Device,
        model: &'static BackendModel,
        workload: &'a Workload,
        tuning: Tuning,
    ) -> Self {
        let mut draft = Self {
            device,
            workload,
            model,
            method: workload.method(&model.costs),
            budget_bytes: tuning.budget.bytes(device),
            resident: (model.resident_buffers)(workload),
            multiplicity: 1,
            knots_per_line: (SMALL_JOB_KNOTS / workload.lines.max(1))
                .clamp(USUAL_KNOTS[usize::from(workload.is_planar)], MAX_KNOTS),
            staging_depth: tuning.staging_depth.clamp(1, MAX_STAGING_DEPTH).into(),
            transfer: (model.transfer)(device, tuning.transfer),
        };
        // The multiplicity is still 1 here.
        let grids_in = |seconds: f64| (seconds / draft.grid_seconds()) as u64;
        let timely = if workload.sketch { u64::MAX } else { grids_in(SEGMENT_SECONDS) };
        let wanted = tuning.multiplicity.map_or(timely.min(model.multiplicity), u64::from);
        let limit = (MAX_SEGMENT_LINES / draft.grid_lines()).min(MAX_MULTIPLICITY.into());
        let interruptible = grids_in(model.max_step_seconds * STEPS_PER_LINE);
        draft.multiplicity = wanted.min(limit).min(interruptible).max(1);
        draft
    }

    fn block_lines(&self) -> u64 {
        if self.method == Method::Teams { 1 } else { self.model.block_size }
    }

    fn grid_lines(&self) -> u64 {
        self.multiplicity * u64::from(self.device.multiprocessors.max(1)) * self.block_lines()
    }

    fn lines_per_second(&self) -> f64 {
        let rate = self.model.pairs_per_second * f64::from(self.device.multiprocessors.max(1));
        rate / self.workload.pairs_per_line(&self.model.costs)
    }

    fn grid_seconds(&self) -> f64 {
        self.grid_lines() as f64 / self.lines_per_second()
    }

    fn preview_lines(&self) -> u64 {
        if self.workload.sketch {
            return self.workload.lines;
        }
        ((PREVIEW_SECONDS * self.lines_per_second()) as u64).clamp(32, self.model.max_preview_lines)
    }

    /// Teams take whole lines of very unequal length, and need many each to finish together.
    fn min_grids(&self) -> u64 {
        (self.model.block_size / self.block_lines()).min(self.max_grids())
    }

    fn max_grids(&self) -> u64 {
        let grids = self.model.max_grids * self.model.block_size / self.block_lines();
        grids.min(MAX_SEGMENT_LINES / self.grid_lines()).max(1)
    }

    fn grids_in_time(&self) -> u64 {
        ((SEGMENT_SECONDS / self.grid_seconds()) as u64).clamp(self.min_grids(), self.max_grids())
    }

    fn pinnable_grids(&self) -> u64 {
        self.grids_allowed(|capacity| self.is_within_pinned_cap(capacity))
    }

    fn segments_without_budget(mut self) -> u64 {
        let grids =
            self.fit_one_grid().map_or(1, |_| self.grids_in_time().min(self.pinnable_grids()));
        self.workload.lines.div_ceil(self.grid_lines()).div_ceil(grids)
    }

    fn capacity(&self, lines: u64) -> PassCapacity {
        // A job in one pass has nothing to overlap.
        let one_pass = self.workload.lines <= lines.min(self.preview_lines());
        let resident_blocks = u64::from(self.device.multiprocessors * BLOCKS_PER_SM);
        let staging_depth = if one_pass { 1 } else { self.staging_depth };
        // The preview is a pass of its own.
        let passes = self.workload.lines.div_ceil(lines.max(1)).saturating_add(1);
        PassCapacity {
            lines: lines.next_multiple_of(self.model.block_size),
            knots_per_line: self.knots_per_line,
            staging_depth,
            seed_depth: staging_depth.pow(2).min(MAX_SEED_DEPTH).min(passes),
            teams: if self.method == Method::Teams { lines.min(resident_blocks) } else { 0 },
            transfer: self.transfer,
        }
    }

    fn pass_buffers(&self, capacity: &PassCapacity) -> Vec<Sizing> {
        (self.model.pass_buffers)(capacity, self.workload)
    }

    fn bytes(&self, capacity: &PassCapacity) -> u64 {
        total(self.resident.iter().chain(&self.pass_buffers(capacity)))
    }

    fn is_within_pinned_cap(&self, capacity: &PassCapacity) -> bool {
        let buffers = self.pass_buffers(capacity);
        total(buffers.iter().filter(|sizing| sizing.space == MemorySpace::Pinned))
            <= MAX_PINNED_BYTES
    }

    /// The slope of a pass's size, taken where no buffer is at its minimum size.
    fn bytes_per_line(&self, capacity: PassCapacity) -> u64 {
        let bytes = |lines| total(&self.pass_buffers(&PassCapacity { lines, ..capacity }));
        (bytes(2 * MAX_SEGMENT_LINES) - bytes(MAX_SEGMENT_LINES)).div_ceil(MAX_SEGMENT_LINES)
    }

    /// Gives things up until one grid, or the whole job if that is less, is within both limits.
    fn fit_one_grid(&mut self) -> Result<Vec<Concession>, TooLittleMemory> {
        let mut concessions = Vec::new();
        loop {
            let capacity = self.capacity(self.grid_lines().min(self.workload.lines));
            let min_bytes = self.bytes(&capacity);
            let fits = min_bytes <= self.budget_bytes && self.is_within_pinned_cap(&capacity);
            if fits || self.workload.lines == 0 {
                concessions.dedup();
                return Ok(concessions);
            }
            concessions.push(if self.knots_per_line > MIN_KNOTS {
                self.knots_per_line = (self.knots_per_line * 3 / 4).max(MIN_KNOTS);
                Concession::ShorterPasses
            } else if self.multiplicity > 1 {
                self.multiplicity -= 1;
                Concession::LowerMultiplicity
            } else if self.staging_depth > 1 {
                self.staging_depth -= 1;
                Concession::FewerStagingBuffers
            } else {
                return Err(TooLittleMemory { budget_bytes: self.budget_bytes, min_bytes });
            });
        }
    }

    /// The most whole grids whose capacity is `allowed`. A job under one grid counts as one.
    fn grids_allowed(&self, allowed: impl Fn(&PassCapacity) -> bool) -> u64 {
        let (mut fitting, mut too_many) = (1, 1 << 32);
        while too_many - fitting > 1 {
            let grids = u64::midpoint(fitting, too_many);
            if allowed(&self.capacity(grids * self.grid_lines())) {
                fitting = grids;
            } else {
                too_many = grids;
            }
        }
        fitting
    }
}

fn total<'a>(buffers: impl IntoIterator<Item = &'a Sizing>) -> u64 {
    buffers.into_iter().map(Sizing::total).fold(0, u64::saturating_add)
}

fn by_name(buffers: &[Sizing]) -> Vec<Allocation> {
    let mut allocations: Vec<Allocation> = Vec::new();
    for sizing in buffers {
        let name = sizing.buffer.name();
        match allocations.iter_mut().find(|allocation| allocation.name == name) {
            Some(allocation) => allocation.bytes += sizing.total(),
            None => {
                allocations.push(Allocation { name, space: sizing.space, bytes: sizing.total() })
            }
        }
    }
    allocations
}
