//! Traces one thread's chunk of a pass into its step log, and packs the log into whole lines.
//! `kernels/cuda/trace.cu` and `pack.cu` are the CUDA versions.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use kernels::trace::*;

use super::state::{Knots, LineStates};
use super::step::StepResults;
use super::stepper::{Stepper, Termination};
use crate::backend::pass_queue::LaneUse;
use crate::cancel::Cancel;
use crate::device::Result;
use crate::lines::Knot;
use crate::simd::{LANES, lanes_of};

const ALL_LANES: u64 = (1 << LANES) - 1;

/// A line's ends and its count of knots. The knots between are in the log.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LineRecord {
    first: Knot,
    last: Knot,
    /// Zero for a line that is dropped.
    pub knots: u32,
    pub end: i32,
    flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LoggedKnot {
    knot: Knot,
    line: u16,
    ordinal: u16,
}

/// Consecutive lines that one thread traces, and its part of the step log.
pub struct Chunk<'a> {
    pub first_seed: usize,
    pub records: &'a mut [LineRecord],
    pub log: &'a mut [LoggedKnot],
    pub logged: usize,
    pub lane_use: LaneUse,
}

/// Which line a lane holds, and how far it has come.
#[derive(Clone, Copy, Default)]
struct ActiveLine {
    index: u16,
    knots: u16,
    steps: u32,
}

impl Chunk<'_> {
    /// Traces until all lines end, the log is full or the run is cancelled. A lane whose line has
    /// ended is refilled from a batch that is initialised sixteen at a time.
    #[inline(always)]
    pub fn trace<S: Simd>(&mut self, simd: S, stepper: &mut Stepper, cancel: &Cancel) -> Result {
        self.records.iter_mut().for_each(|record| record.end = END_UNFINISHED);
        let (mut state, mut batch) = (LineStates::idle(simd), LineStates::idle(simd));
        let mut active = [ActiveLine::default(); LANES];
        let (mut live, mut ready, mut first_ready, mut next_line) = (0, 0u64, 0, 0);
        loop {
            while live != ALL_LANES && (ready != 0 || next_line < self.records.len()) {
                if ready == 0 {
                    ready = self.init_lines(next_line, &mut batch, stepper)?;
                    (first_ready, next_line) = (next_line, next_line + LANES);
                }
                for (lane, from) in lanes_of(!live & ALL_LANES).zip(lanes_of(ready)) {
                    state.copy_lane(lane, &batch, from);
                    if let Some(bodies) = &mut stepper.bodies {
                        bodies.passages[lane] = bodies.waiting[from];
                    }
                    active[lane] =
                        ActiveLine { index: (first_ready + from) as u16, knots: 1, steps: 0 };
                    (live, ready) = (live | 1 << lane, ready & !(1 << from));
                }
            }
            let full = self.logged + live.count_ones() as usize > self.log.len();
            if live == 0 || full || cancel.is_cancelled() {
                return Ok(());
            }
            self.lane_use.steps += 1;
            self.lane_use.active += u64::from(live.count_ones());
            let is_last = |lane: usize| u64::from(active[lane].steps + 1 == MAX_STEPS) << lane;
            let results = stepper.try_step(&mut state, live, (0..LANES).map(is_last).sum());
            self.record(&results, &state.knots(), &stepper.terminations, &mut active, live);
            live &= !results.ended;
        }
    }

    /// Logs a step of the `live` lanes.
    #[inline(always)]
    fn record<S: Simd>(
        &mut self,
        results: &StepResults,
        knots: &Knots<S>,
        terminations: &[Termination; LANES],
        active: &mut [ActiveLine; LANES],
        live: u64,
    ) {
        let bit = |bits: u64, lane: usize| (bits >> lane & 1) as u16;
        // Every lane writes, and only one that advanced keeps its entry: a branch would mispredict.
        // `pack` lets a later entry replace an earlier one, and skips a line's last knot.
        for lane in lanes_of(live) {
            let line = &mut active[lane];
            line.knots -= bit(results.merged, lane);
            self.log[self.logged] =
                LoggedKnot { knot: knots.lane(lane), line: line.index, ordinal: line.knots };
            self.logged += usize::from(bit(results.accepted, lane));
            line.knots += bit(results.accepted, lane);
            line.steps += 1;
        }
        for lane in lanes_of(results.ended) {
            let Termination { end, final_knot } = terminations[lane];
            let count = (u32::from(active[lane].knots) + u32::from(final_knot.is_some())).max(2);
            let last = final_knot.unwrap_or(knots.lane(lane));
            self.records[usize::from(active[lane].index)].finish(last, count, end);
        }
    }

    /// Starts up to sixteen lines, and returns the lanes of those that go on.
    #[inline(always)]
    fn init_lines<S: Simd>(
        &mut self,
        first: usize,
        state: &mut LineStates<S>,
        stepper: &mut Stepper,
    ) -> Result<u64> {
        let count = LANES.min(self.records.len() - first);
        let records = &mut self.records[first..][..count];
        let mut seeds = [LocalSeed::zeroed(); LANES];
        stepper.job.write_seeds(self.first_seed + first, &mut seeds[..count])?;
        state.set_seeds(&seeds[..count]);
        records.iter_mut().zip(seeds).for_each(|(record, seed)| record.flags = seed.flags);
        let live = (1 << count) - 1;
        let ended = stepper.init_lines(state, live);
        let knots = state.knots();
        for (lane, record) in records.iter_mut().enumerate() {
            record.first = knots.lane(lane);
            if ended >> lane & 1 == 1 {
                let Termination { end, final_knot } = stepper.terminations[lane];
                record.finish(final_knot.unwrap_or(record.first), 2, end);
            }
        }
        Ok(live & !ended)
    }

    /// Writes the first `lines` lines one after another, each running along the field.
    pub fn pack(&self, lines: usize, packed: &mut [Knot]) {
        // The index of each line's seed knot, the stride from there, and its last knot's ordinal.
        let mut next = 0;
        let line_range = |record: &LineRecord| {
            let (start, count) = (next, record.knots as usize);
            next += count;
            let last = start + count.checked_sub(1)?;
            let against = record.flags & FLAG_AGAINST != 0;
            let (seed, end) = if against { (last, start) } else { (start, last) };
            (packed[seed], packed[end]) = (record.first, record.last);
            Some((seed, if against { -1 } else { 1 }, count - 1))
        };
        let ranges: Vec<_> = self.records[..lines].iter().map(line_range).collect();
        for entry in &self.log[..self.logged] {
            if let Some(&Some((seed, stride, last))) = ranges.get(usize::from(entry.line))
                && usize::from(entry.ordinal) < last
            {
                packed[seed.wrapping_add_signed(stride * entry.ordinal as isize)] = entry.knot;
            }
        }
    }
}

impl LineRecord {
    #[inline(always)]
    fn finish(&mut self, last: Knot, knots: u32, end: i32) {
        let dropped =
            self.flags & FLAG_MUST_ESCAPE != 0 && !matches!(end, END_INFINITY | END_SOLVENT);
        (self.last, self.knots, self.end) = (last, if dropped { 0 } else { knots }, end);
    }
}
