//! The memory plan: a pure function from a device, a budget and a job to every allocation's size.
//!
//! What must stay resident comes off the budget first. The rest is counted in grids, a grid being
//! the fewest lines that fill the device. The job takes as many segments as it needs grids over the
//! grids that fit, and its lines are spread evenly over them.

use std::ops::Range;

use kernels::trace::{BLOCK, BLOCKS_RESIDENT};
use serde::Serialize;

pub use super::budget::Budget;
use super::buffer;
pub use super::buffer::{Buffer, Place, Room, Sizing};
pub(crate) use super::buffer::{LOG_SLOT_BYTES, resident as resident_buffers};
use crate::device::Device;
use crate::workload::{Method, Workload};

/// Pinned memory can't be paged out, so no plan takes more of it than this.
pub const MAX_PINNED_BYTES: u64 = 256 << 20;
pub const DEFAULT_STAGING_DEPTH: u32 = 4;
pub const MAX_STAGING_DEPTH: u32 = 16;
pub const MAX_MULTIPLICITY: u32 = 64;
/// A logged knot names its line in 21 bits.
const MAX_SEGMENT_LINES: u64 = 1 << 20;
const MAX_SEED_DEPTH: u64 = 16;
/// Room for each line's knots in a pass. Small jobs get more, so that they always come in one piece.
const USUAL_KNOTS: u64 = 24;
const MIN_KNOTS: u64 = 8;
const SMALL_JOB_KNOTS: (u64, u64) = (1 << 16, 128);
const SEGMENT_SECONDS: f64 = 0.05;
const PREVIEW_SECONDS: f64 = 0.005;

/// How lines reach host memory from a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transfer {
    /// The copy engine writes page-locked memory while the next pass runs.
    Pinned,
    /// The driver copies through a buffer of its own into ordinary memory.
    Pageable,
    /// The packing kernel writes mapped host memory itself.
    ZeroCopy,
}

/// What a caller may set besides the budget. None of it changes a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    pub budget: Budget,
    /// Blocks for each multiprocessor in a grid.
    pub multiplicity: Option<u32>,
    pub staging_depth: u32,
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
    /// The budget holds no more grids.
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
    ShorterPasses,
    LowerMultiplicity,
    FewerStagingBuffers,
}

/// Buffers with one purpose, summed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Allocation {
    pub name: &'static str,
    pub place: Place,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    pub budget_bytes: u64,
    pub planned_bytes: u64,
    /// The part of `planned_bytes` that stays for the whole job.
    pub resident_bytes: u64,
    pub method: Method,
    pub lines: u64,
    pub multiplicity: u32,
    pub block_size: u32,
    /// Multiplicity × multiprocessors × block size.
    pub grid_lines: u64,
    /// What one more line in a segment takes, over all passes in flight and staging buffers.
    pub bytes_per_line: u64,
    pub grids_needed: u64,
    pub grids_that_fit: u64,
    pub segments: u64,
    pub lines_per_segment: u64,
    /// The lines of the first pass, which take about a frame.
    pub preview_lines: u64,
    pub reason: Reason,
    pub concessions: Vec<Concession>,
    pub room: Room,
    pub allocations: Vec<Allocation>,
    #[serde(skip)]
    pub buffers: Vec<Sizing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a memory budget of {} is too small for this job, which needs at least {}MiB",
    bytesize::ByteSize(*budget_bytes),
    least_bytes.div_ceil(1 << 20)
)]
pub struct TooLittleMemory {
    pub budget_bytes: u64,
    pub least_bytes: u64,
}

impl Plan {
    /// The lines of one segment, counted from the first planned line.
    pub fn segment(&self, index: u64) -> Range<u64> {
        let edge = |index| (u128::from(self.lines) * index / u128::from(self.segments)) as u64;
        edge(u128::from(index))..edge(u128::from(index) + 1)
    }

    /// The bytes planned in one kind of memory.
    pub fn bytes_in(&self, place: Place) -> u64 {
        total(self.buffers.iter().filter(|sizing| sizing.place == place))
    }

    /// How a buffer is sized, if this plan has it.
    pub(crate) fn sizing(&self, buffer: Buffer) -> Option<Sizing> {
        self.buffers.iter().find(|sizing| sizing.buffer == buffer).copied()
    }
}

/// Plans `workload` on `device`, or names the least memory that would do.
pub fn plan(device: &Device, workload: &Workload, tuning: Tuning) -> Result<Plan, TooLittleMemory> {
    let mut draft = Draft::new(device, workload, tuning);
    let concessions = draft.fit_one_grid()?;
    let grids_needed = workload.lines.div_ceil(draft.grid_lines());
    let grids_that_fit = draft.most_grids(|room| draft.bytes(room) <= draft.budget_bytes);
    let limits = [
        (grids_needed.max(1), Reason::Fits),
        (grids_that_fit, Reason::Memory),
        (draft.prompt_grids(), Reason::Latency),
        (draft.most_grids(|room| draft.pins_little(room)), Reason::PinnedCap),
    ];
    let (grids, reason) = limits.into_iter().min_by_key(|limit| limit.0).unwrap_or(limits[0]);
    let segments = grids_needed.div_ceil(grids);
    let lines_per_segment = workload.lines.div_ceil(segments.max(1));
    let room = draft.room(lines_per_segment);
    let mut buffers = [draft.resident.clone(), draft.working(&room)].concat();
    buffers.retain(|_| workload.lines > 0);
    Ok(Plan {
        budget_bytes: draft.budget_bytes,
        planned_bytes: total(&buffers),
        resident_bytes: total(&draft.resident).min(total(&buffers)),
        method: draft.method,
        lines: workload.lines,
        multiplicity: draft.multiplicity as u32,
        block_size: draft.kind.block as u32,
        grid_lines: draft.grid_lines(),
        bytes_per_line: draft.bytes_per_line(room),
        grids_needed,
        grids_that_fit,
        segments,
        lines_per_segment,
        preview_lines: draft.preview_lines().min(lines_per_segment),
        reason,
        concessions,
        room,
        allocations: by_name(&buffers),
        buffers,
    })
}

/// What differs between a card and the CPU.
struct Kind {
    block: u64,
    multiplicity: u64,
    /// Larger segments stream no faster.
    most_grids: u64,
    most_preview_lines: u64,
    /// For one multiprocessor or thread.
    pairs_per_second: f64,
}

const CUDA: Kind = Kind {
    block: BLOCK as u64,
    multiplicity: BLOCKS_RESIDENT as u64,
    most_grids: 1,
    most_preview_lines: 1 << 15,
    pairs_per_second: 12e9,
};
const CPU: Kind = Kind {
    block: 16,
    multiplicity: 64,
    most_grids: 8,
    most_preview_lines: 1 << 12,
    pairs_per_second: 5e9,
};

/// A plan while its grid is being chosen.
struct Draft<'a> {
    device: &'a Device,
    workload: &'a Workload,
    kind: &'static Kind,
    method: Method,
    budget_bytes: u64,
    resident: Vec<Sizing>,
    multiplicity: u64,
    knots_per_line: u64,
    staging_depth: u64,
    transfer: Transfer,
}

impl<'a> Draft<'a> {
    fn new(device: &'a Device, workload: &'a Workload, tuning: Tuning) -> Self {
        let cuda = device.is_cuda();
        let (small_job_knots, most_knots) = SMALL_JOB_KNOTS;
        let mut draft = Self {
            device,
            workload,
            kind: if cuda { &CUDA } else { &CPU },
            method: workload.method(cuda),
            budget_bytes: tuning.budget.bytes(device),
            resident: buffer::resident(workload, cuda),
            multiplicity: 1,
            knots_per_line: (small_job_knots / workload.lines.max(1))
                .clamp(USUAL_KNOTS, most_knots),
            staging_depth: tuning.staging_depth.clamp(1, MAX_STAGING_DEPTH).into(),
            transfer: transfer(device, tuning.transfer),
        };
        let prompt = draft.lines_in(SEGMENT_SECONDS) / draft.grid_lines();
        let prompt = if workload.sketch { u64::MAX } else { prompt };
        let wanted = tuning.multiplicity.map_or(prompt.min(draft.kind.multiplicity), u64::from);
        let most = (MAX_SEGMENT_LINES / draft.grid_lines()).min(MAX_MULTIPLICITY.into());
        draft.multiplicity = wanted.min(most).max(1);
        draft
    }

    fn grid_lines(&self) -> u64 {
        self.multiplicity * u64::from(self.device.multiprocessors.max(1)) * self.kind.block
    }

    /// About how many lines the device traces in this time.
    fn lines_in(&self, seconds: f64) -> u64 {
        let rate = self.kind.pairs_per_second * f64::from(self.device.multiprocessors);
        (seconds * rate / self.workload.pairs_per_line(self.device.is_cuda())) as u64
    }

    fn preview_lines(&self) -> u64 {
        if self.workload.sketch {
            return self.workload.lines;
        }
        self.lines_in(PREVIEW_SECONDS).clamp(32, self.kind.most_preview_lines)
    }

    fn prompt_grids(&self) -> u64 {
        let lines = self.lines_in(SEGMENT_SECONDS).min(MAX_SEGMENT_LINES);
        (lines / self.grid_lines()).clamp(1, self.kind.most_grids)
    }

    fn room(&self, lines: u64) -> Room {
        // A job in one pass has nothing to overlap.
        let one_pass = self.workload.lines <= lines.min(self.preview_lines());
        let resident_blocks = u64::from(self.device.multiprocessors * BLOCKS_RESIDENT);
        let staging_depth = if one_pass { 1 } else { self.staging_depth };
        // The preview is a pass of its own.
        let passes = self.workload.lines.div_ceil(lines.max(1)).saturating_add(1);
        Room {
            lines: lines.next_multiple_of(self.kind.block),
            knots_per_line: self.knots_per_line,
            staging_depth,
            seed_depth: staging_depth.pow(2).min(MAX_SEED_DEPTH).min(passes),
            teams: if self.method == Method::Teams { lines.min(resident_blocks) } else { 0 },
            transfer: self.transfer,
        }
    }

    fn working(&self, room: &Room) -> Vec<Sizing> {
        room.buffers(self.method, self.device.is_cuda())
    }

    fn bytes(&self, room: &Room) -> u64 {
        total(self.resident.iter().chain(&self.working(room)))
    }

    fn pins_little(&self, room: &Room) -> bool {
        let working = self.working(room);
        total(working.iter().filter(|sizing| sizing.place == Place::Pinned)) <= MAX_PINNED_BYTES
    }

    /// The slope of a pass's size, taken where no buffer is at its floor.
    fn bytes_per_line(&self, room: Room) -> u64 {
        let bytes = |lines| total(&self.working(&Room { lines, ..room }));
        (bytes(2 * MAX_SEGMENT_LINES) - bytes(MAX_SEGMENT_LINES)).div_ceil(MAX_SEGMENT_LINES)
    }

    /// Gives things up until one grid, or the whole job if that is less, is within both limits.
    fn fit_one_grid(&mut self) -> Result<Vec<Concession>, TooLittleMemory> {
        let mut concessions = Vec::new();
        loop {
            let room = self.room(self.grid_lines().min(self.workload.lines));
            let least_bytes = self.bytes(&room);
            let fits = least_bytes <= self.budget_bytes && self.pins_little(&room);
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
                return Err(TooLittleMemory { budget_bytes: self.budget_bytes, least_bytes });
            });
        }
    }

    /// The most whole grids whose room is `allowed`. A job under one grid counts as one.
    fn most_grids(&self, allowed: impl Fn(&Room) -> bool) -> u64 {
        let (mut most, mut too_many) = (1, 1 << 32);
        while too_many - most > 1 {
            let grids = u64::midpoint(most, too_many);
            if allowed(&self.room(grids * self.grid_lines())) {
                most = grids;
            } else {
                too_many = grids;
            }
        }
        most
    }
}

fn transfer(device: &Device, wanted: Option<Transfer>) -> Transfer {
    match wanted {
        _ if !device.is_cuda() => Transfer::Pageable,
        Some(Transfer::ZeroCopy) if !device.maps_host_memory => Transfer::Pinned,
        Some(wanted) => wanted,
        None if device.integrated && device.maps_host_memory => Transfer::ZeroCopy,
        None => Transfer::Pinned,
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
                allocations.push(Allocation { name, place: sizing.place, bytes: sizing.total() })
            }
        }
    }
    allocations
}
