//! The CPU backend: every core, with sixteen lines in the SIMD lanes of each.

mod extended;
mod heads;
mod model;
mod properties;
mod step;
mod trace;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use kernels::trace::{END_UNFINISHED, Tail};
pub(crate) use model::MODEL;
pub(super) use properties::{properties, properties_with_name};
use rayon::prelude::*;

use self::step::{Ending, Stepper};
use self::trace::{LineRecord, LoggedKnot, Share};
use super::interface::Backend;
use super::pass_queue::{BatchSink, PassQueue, PassResult, SharedJob};
use crate::cancel::Cancel;
use crate::device::{Device, DeviceError};
use crate::lines::Knot;
use crate::memory::buffer::{Buffer, HostAllocator, take_front};
use crate::memory::plan::Plan;
use crate::memory::staging::{HostMemory, StagingRing};
use crate::point_sum::PointSum;
use crate::simd::LANES;

/// Lanes idle while a share's last lines finish, which costs little at this many lines.
const MAX_SHARE_LINES: usize = 1024;

struct Memory {
    charges: PointSum,
    records: Vec<LineRecord>,
    log: Vec<LoggedKnot>,
    ring: StagingRing,
}

#[derive(Default)]
pub(crate) struct CpuBackend(Option<Memory>);

impl Backend for CpuBackend {
    fn describe(&self) -> Result<Device, DeviceError> {
        properties()
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64, DeviceError> {
        let mut allocator = HostAllocator { buffers: &plan.buffers, bytes: 0 };
        let staging = (0..plan.capacity.staging_depth)
            .map(|_| Ok(Box::new(allocator.zeroed::<u32>(Buffer::Staging)?) as HostMemory));
        self.0 = Some(Memory {
            ring: StagingRing::new(staging.collect::<Result<_, DeviceError>>()?, &plan.capacity),
            charges: PointSum::allocate(&mut allocator)?,
            records: allocator.zeroed(Buffer::Ends)?,
            log: allocator.zeroed(Buffer::Log)?,
        });
        Ok(allocator.bytes)
    }

    fn release(&mut self) {
        self.0 = None;
    }

    fn load(&mut self, shared: &SharedJob) -> Result<bool, DeviceError> {
        // Latched, since a failed worker's seeds may return after a part of the build was skipped.
        let abandoned = Cancel::new();
        let abandon = || {
            if !shared.needs_workers() {
                abandoned.cancel();
            }
            abandoned.is_cancelled()
        };
        self.memory().charges.load(&shared.job.charges, &shared.job.workload, &abandon)?;
        Ok(!abandoned.is_cancelled())
    }

    fn trace(&mut self, passes: &mut PassQueue, sink: BatchSink) -> Result<(), DeviceError> {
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
    fn pass(&mut self, shared: &SharedJob, seeds: Range<usize>) -> Result<Option<PassResult>, DeviceError> {
        let (job, cancel, began) = (&*shared.job, &shared.cancel, shared.now());
        let share_lines = seeds.len().div_ceil(2 * rayon::current_num_threads());
        let share_lines = share_lines.clamp(LANES, MAX_SHARE_LINES);
        let (log_len, mut log) = (self.log.len(), &mut self.log[..]);
        let share_of = |(records, first_seed): (_, usize)| {
            let records: &mut [LineRecord] = records;
            let log = take_front(&mut log, log_len * records.len() / seeds.len());
            Share { first_seed, records, log, logged: 0 }
        };
        let records = self.records[..seeds.len()].chunks_mut(share_lines);
        let mut shares: Vec<_> =
            records.zip(seeds.clone().step_by(share_lines)).map(share_of).collect();
        shares.par_iter_mut().with_max_len(1).try_for_each(|share| {
            let evaluator = self.charges.evaluator(&job.charges);
            let endings = [Ending { end: END_UNFINISHED, beyond: None }; LANES];
            let mut stepper = Stepper { job, ids: &self.charges.ids, evaluator, endings };
            dispatch!(Level::new(), simd => share.trace(simd, &mut stepper, cancel))
        })?;
        let kernel = began..shared.now();
        let Some(mut staging) = self.ring.take(cancel) else { return Ok(None) };
        let copy_began = shared.now();
        let (knots, tails) = staging.parts_mut();
        let (lines, packed_fill) = pack(&shares, knots, tails);
        let fills = shares.iter().map(|share| share.logged as f32 / share.log.len() as f32);
        let fill = fills.fold(packed_fill, f32::max);
        Ok(Some(PassResult { lines, staging, fill, kernel, copy: copy_began..shared.now() }))
    }
}

/// Packs lines up to the first that is unfinished or does not fit. Returns how many those are, and
/// the fraction of `knots` that they fill.
fn pack(
    shares: &[Share],
    mut knots: &mut [Knot],
    tails: &mut [Tail],
) -> (usize, f32) {
    let capacity = knots.len();
    let (mut lines, mut knots_so_far, mut parts) = (0, 0, Vec::new());
    for share in shares {
        let (first_line, first_knot) = (lines, knots_so_far);
        for record in share.records.iter() {
            if record.end == END_UNFINISHED || (knots_so_far + record.knots) as usize > capacity {
                break;
            }
            knots_so_far += record.knots;
            tails[lines] = Tail { knots_so_far, end: record.end };
            lines += 1;
        }
        parts.push((
            share,
            lines - first_line,
            take_front(&mut knots, (knots_so_far - first_knot) as usize),
        ));
        if lines - first_line < share.records.len() {
            break;
        }
    }
    parts.into_par_iter().for_each(|(share, lines, knots)| share.pack(lines, knots));
    (lines, knots_so_far as f32 / capacity as f32)
}
