//! Traces a chunk's lines in groups of sixteen lanes. `kernels/cuda/trace.cu` is the CUDA version.
//!
//! Each stage of a step waits for the last, so two groups take turns and fill each other's waits.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use kernels::trace::*;

use super::chunk::Chunk;
use super::state::LineStates;
use super::step::{Attempt, INNER_STAGES, StepResults};
use super::stepper::{Stepper, Termination};
use crate::cancel::Cancel;
use crate::device::Result;
use crate::lines::Knot;
use crate::simd::{ALL_LANES, LANES, Mask, lanes_of};

/// With fewer lines, a second group would lose more to idle lanes at the end than it gains.
const MIN_LINES_FOR_TWO_GROUPS: usize = 32 * LANES;

/// Traces until all lines end, the log is full or the run is cancelled.
#[inline(always)]
pub fn trace<'a, S: Simd>(
    simd: S,
    chunk: &mut Chunk,
    stepper: &dyn Fn() -> Stepper<'a>,
    cancel: &Cancel,
) -> Result {
    chunk.records.iter_mut().for_each(|record| record.end = END_UNFINISHED);
    let mut groups = Vec::with_capacity(2);
    for _ in 0..if chunk.records.len() < MIN_LINES_FOR_TWO_GROUPS { 1 } else { 2 } {
        groups.push(Group::new(simd, stepper()));
    }
    while chunk.logged <= chunk.log.len() && !cancel.is_cancelled() {
        for group in &mut groups {
            group.refill(chunk)?;
        }
        groups.retain(|group| group.live != 0);
        if groups.is_empty() {
            break;
        }
        for Group { stepper, state, attempt, live, .. } in &mut groups {
            stepper.begin_step(state, attempt, *live);
        }
        for stage in INNER_STAGES {
            for Group { stepper, attempt, .. } in &mut groups {
                stepper.evaluate_stage(attempt);
            }
            for Group { state, attempt, .. } in &mut groups {
                attempt.add_stage(state, stage);
            }
        }
        for group in &mut groups {
            group.finish_step(chunk);
        }
    }
    Ok(())
}

struct Group<'a, S: Simd> {
    stepper: Stepper<'a>,
    state: LineStates<S>,
    attempt: Attempt<S>,
    live: u64,
    /// Each lane's line, and how many more steps it may take after the next.
    lines: [usize; LANES],
    steps_left: [u32; LANES],
    /// Each lane's knots, by their place in the line. There are always two rows to spare.
    knots: Vec<[Knot; LANES]>,
    knot_counts: [u32; LANES],
    /// Lines that were started together and wait for a lane, with the first's index.
    waiting: LineStates<S>,
    waiting_knots: [Knot; LANES],
    waiting_lanes: u64,
    first_waiting: usize,
}

impl<'a, S: Simd> Group<'a, S> {
    #[inline(always)]
    fn new(simd: S, stepper: Stepper<'a>) -> Self {
        Self {
            stepper,
            state: LineStates::idle(simd),
            attempt: Attempt::idle(simd),
            live: 0,
            lines: [0; LANES],
            steps_left: [0; LANES],
            knots: vec![Zeroable::zeroed(); 32],
            knot_counts: [0; LANES],
            waiting: LineStates::idle(simd),
            waiting_knots: Zeroable::zeroed(),
            waiting_lanes: 0,
            first_waiting: 0,
        }
    }

    /// Gives each idle lane a line, while there are any.
    #[inline(always)]
    fn refill(&mut self, chunk: &mut Chunk) -> Result {
        while self.live != ALL_LANES
            && (self.waiting_lanes != 0 || chunk.started < chunk.records.len())
        {
            if self.waiting_lanes == 0 {
                self.start_lines(chunk)?;
            }
            for (lane, from) in lanes_of(!self.live & ALL_LANES).zip(lanes_of(self.waiting_lanes)) {
                self.state.copy_lane(lane, &self.waiting, from);
                if let Some(bodies) = &mut self.stepper.bodies {
                    bodies.passages[lane] = bodies.waiting[from];
                }
                (self.lines[lane], self.steps_left[lane]) =
                    (self.first_waiting + from, MAX_STEPS - 1);
                (self.knots[0][lane], self.knot_counts[lane]) = (self.waiting_knots[from], 1);
                self.live |= 1 << lane;
                self.waiting_lanes &= !(1 << from);
            }
        }
        Ok(())
    }

    /// Evaluates up to sixteen more seeds. The lines that don't end there wait for a lane.
    #[inline(always)]
    fn start_lines(&mut self, chunk: &mut Chunk) -> Result {
        let (first, count) = (chunk.started, LANES.min(chunk.records.len() - chunk.started));
        let mut seeds = [LocalSeed::zeroed(); LANES];
        self.stepper.job.write_seeds(chunk.first_seed + first, &mut seeds[..count])?;
        self.waiting.set_seeds(&seeds[..count]);
        for (record, seed) in chunk.records[first..][..count].iter_mut().zip(seeds) {
            record.flags = seed.flags;
        }
        let lanes = (1 << count) - 1;
        let ended = self.stepper.init_lines(&mut self.waiting, lanes);
        self.waiting_knots = self.waiting.knots();
        for lane in lanes_of(ended) {
            let Termination { end, final_knot } = self.stepper.terminations[lane];
            let knot = self.waiting_knots[lane];
            chunk.finish(first + lane, [knot, final_knot.unwrap_or(knot)].into_iter(), end);
        }
        (self.waiting_lanes, self.first_waiting, chunk.started) =
            (lanes & !ended, first, first + count);
        Ok(())
    }

    #[inline(always)]
    fn finish_step(&mut self, chunk: &mut Chunk) {
        let simd = self.state.sign.simd;
        chunk.lane_use.steps += 1;
        chunk.lane_use.active += u64::from(self.live.count_ones());
        let steps_left = u32x16::load_array_ref(simd, &self.steps_left);
        (steps_left - 1).store_array(&mut self.steps_left);
        let last = steps_left.simd_eq(0).to_bitmask();
        let results = self.stepper.finish_step(&mut self.state, &mut self.attempt, last);
        let knots = self.state.knots();
        self.add_knots(&results, &knots);
        for lane in lanes_of(results.ended) {
            let Termination { end, final_knot } = self.stepper.terminations[lane];
            let count =
                (self.knot_counts[lane] as usize + usize::from(final_knot.is_some())).max(2);
            let rows = &mut self.knots[..count];
            rows[count - 1][lane] = final_knot.unwrap_or(knots[lane]);
            chunk.finish(self.lines[lane], rows.iter().map(|row| row[lane]), end);
        }
        self.live &= !results.ended;
    }

    /// Every lane writes, and only one that advanced keeps its knot: a branch would mispredict.
    #[inline(always)]
    fn add_knots(&mut self, results: &StepResults, knots: &[Knot; LANES]) {
        let simd = self.state.sign.simd;
        let counts = u32x16::load_array_ref(simd, &self.knot_counts);
        let places = Mask::from_bitmask(simd, results.merged).select(counts - 1, counts);
        let counts = Mask::from_bitmask(simd, results.accepted).select(places + 1, places);
        counts.store_array(&mut self.knot_counts);
        if counts.simd_gt(self.knots.len() as u32 - 2).any_true() {
            self.knots.resize(2 * self.knots.len(), Zeroable::zeroed());
        }
        let rows = &mut self.knots[..];
        for (lane, place) in places.to_array().into_iter().enumerate() {
            rows[place as usize][lane] = knots[lane];
        }
    }
}
