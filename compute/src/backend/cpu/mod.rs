//! The CPU backend: every core, with sixteen lines in the SIMD lanes of each.

mod bodies;
mod chunk;
mod extended;
mod model;
mod properties;
mod state;
mod step;
mod stepper;
mod trace;

use std::ops::Range;
use std::sync::{Arc, Weak};

use fearless_simd::dispatch;
use kernels::trace::{END_UNFINISHED, LineSummary, MAX_STEPS};
pub(crate) use model::MODEL;
pub(super) use properties::{properties, properties_with_name};
use rayon::prelude::*;

use self::bodies::BodyLanes;
use self::chunk::{Chunk, LineRecord};
use self::stepper::{Stepper, Termination};
use self::trace::trace;
use super::interface::Backend;
use super::pass_queue::{BatchSink, LaneUse, PassQueue, PassResult, SharedJob};
use crate::bem::Cells;
use crate::cancel::Cancel;
use crate::device::{Device, Result};
use crate::lines::Knot;
use crate::local_charges::LocalCharges;
use crate::memory::buffer::{Buffer, HostAllocator, take_front};
use crate::memory::plan::Plan;
use crate::memory::staging::{HostMemory, StagingRing};
use crate::point_sum::PointSum;
use crate::simd::{LANES, simd_level};

/// Lanes idle while a chunk's last lines finish, which costs little at this many lines.
const MAX_CHUNK_LINES: usize = 2048;
/// How many direct sums over the bodies take as long as one fit.
const SUMS_PER_FIT: f64 = 60.0;

struct Memory {
    charges: PointSum,
    /// The charges whose far field is whole in `charges`.
    in_tree: Weak<LocalCharges>,
    cells: Cells,
    records: Vec<LineRecord>,
    log: Vec<Knot>,
    ring: StagingRing,
}

#[derive(Default)]
pub(crate) struct CpuBackend(Option<Memory>);

impl Backend for CpuBackend {
    fn describe(&self) -> Result<Device> {
        properties()
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64> {
        let mut allocator = HostAllocator { buffers: &plan.buffers, bytes: 0 };
        let staging = (0..plan.capacity.staging_depth)
            .map(|_| Ok(Box::new(allocator.zeroed::<u32>(Buffer::Staging)?) as HostMemory));
        self.0 = Some(Memory {
            ring: StagingRing::new(staging.collect::<Result<_>>()?, &plan.capacity),
            charges: PointSum::allocate(&mut allocator)?,
            in_tree: Weak::new(),
            cells: Cells::default(),
            records: allocator.zeroed(Buffer::Ends)?,
            log: allocator.zeroed(Buffer::Log)?,
        });
        Ok(allocator.bytes)
    }

    fn release(&mut self) {
        self.0 = None;
    }

    fn load(&mut self, shared: &SharedJob) -> Result<bool> {
        // Latched, since a failed worker's seeds may return after a part of the build was skipped.
        let abandoned = Cancel::new();
        let abandon = || {
            if !shared.needs_workers() {
                abandoned.cancel();
            }
            abandoned.is_cancelled()
        };
        let (job, Memory { charges, in_tree, cells, .. }) = (&shared.job, self.memory());
        if !charges.has_tree() {
            charges.load(&job.charges, &job.workload, &abandon)?;
        } else {
            if !job.tree.are(&std::mem::take(in_tree)) {
                charges.load(&job.tree.charges, &job.workload, &abandon)?;
            }
            if !abandoned.is_cancelled() {
                *in_tree = Arc::downgrade(&job.tree.charges);
            }
            charges.correct(&job.tree);
        }
        *cells = job.cells(SUMS_PER_FIT, None, &abandon);
        Ok(!abandoned.is_cancelled())
    }

    fn trace(&mut self, passes: &mut PassQueue, sink: BatchSink) -> Result {
        while let Some(seeds) = passes.next_pass()
            && let Some(result) = self.memory().pass(&passes.shared, seeds)?
        {
            passes.deliver(result, sink);
        }
        Ok(())
    }
}

impl CpuBackend {
    fn memory(&mut self) -> &mut Memory {
        self.0.as_mut().expect("a worker allocates first")
    }
}

impl Memory {
    /// `None` if the run is cancelled.
    fn pass(&mut self, shared: &SharedJob, seeds: Range<usize>) -> Result<Option<PassResult>> {
        let (job, cancel, began) = (&*shared.job, &shared.cancel, shared.now());
        let chunk_lines = seeds.len().div_ceil(2 * rayon::current_num_threads());
        // Panels are summed for one lane at a time, so among bodies a few lines are spread over the
        // threads, as far as each chunk's part of the log still holds the longest line.
        let min_lines = (MAX_STEPS as usize * seeds.len()).div_ceil(self.log.len());
        let min_lines = if job.workload.has_bodies { min_lines.clamp(1, LANES) } else { LANES };
        let chunk_lines = chunk_lines.clamp(min_lines, MAX_CHUNK_LINES);
        let (log_len, mut log) = (self.log.len(), &mut self.log[..]);
        let chunk_of = |(records, first_seed): (_, usize)| {
            let records: &mut [LineRecord] = records;
            let log = take_front(&mut log, log_len * records.len() / seeds.len());
            let lane_use = LaneUse { width: LANES as u32, ..LaneUse::default() };
            Chunk { first_seed, records, started: 0, log, logged: 0, lane_use }
        };
        let records = self.records[..seeds.len()].chunks_mut(chunk_lines);
        let mut chunks: Vec<_> =
            records.zip(seeds.clone().step_by(chunk_lines)).map(chunk_of).collect();
        chunks.par_iter_mut().with_max_len(1).try_for_each(|chunk| {
            let stepper = || Stepper {
                job,
                ids: &self.charges.ids,
                evaluator: self.charges.evaluator(&job.charges),
                bodies: BodyLanes::new(job, &self.cells),
                terminations: [Termination { end: END_UNFINISHED, final_knot: None }; LANES],
            };
            dispatch!(simd_level(), simd => trace(simd, chunk, &stepper, cancel))
        })?;
        let kernel = began..shared.now();
        let Some(mut staging) = self.ring.take(cancel) else { return Ok(None) };
        let copy_began = shared.now();
        let (knots, summaries) = staging.parts_mut();
        let (lines, packed_fill) = pack(&chunks, knots, summaries);
        let fills = chunks.iter().map(|chunk| chunk.logged as f32 / chunk.log.len() as f32);
        let fill = fills.fold(packed_fill, f32::max);
        let (lane_use, copy) =
            (chunks.iter().map(|chunk| chunk.lane_use).sum(), copy_began..shared.now());
        Ok(Some(PassResult { lines, staging, fill, lane_use, kernel, copy }))
    }
}

/// Packs lines up to the first that is unfinished or does not fit. Returns how many those are, and
/// the fraction of `knots` that they fill.
fn pack(chunks: &[Chunk], mut knots: &mut [Knot], summaries: &mut [LineSummary]) -> (usize, f32) {
    let capacity = knots.len();
    let (mut lines, mut cumulative_knots, mut parts) = (0, 0, Vec::new());
    for chunk in chunks {
        let (first_line, first_knot) = (lines, cumulative_knots);
        for record in chunk.records.iter() {
            if record.end == END_UNFINISHED || (cumulative_knots + record.knots) as usize > capacity
            {
                break;
            }
            cumulative_knots += record.knots;
            summaries[lines] = LineSummary { cumulative_knots, end: record.end };
            lines += 1;
        }
        parts.push((
            chunk,
            lines - first_line,
            take_front(&mut knots, (cumulative_knots - first_knot) as usize),
        ));
        if lines - first_line < chunk.records.len() {
            break;
        }
    }
    parts.into_par_iter().for_each(|(chunk, lines, knots)| chunk.pack(lines, knots));
    (lines, cumulative_knots as f32 / capacity as f32)
}
