//! Traces one thread's share of a pass into its log, and packs the log into whole lines.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use kernels::trace::{
    END_INFINITY, END_UNFINISHED, FLAG_AGAINST, FLAG_MUST_ESCAPE, MAX_STEPS, Start,
};

use super::heads::{Heads, Knots};
use crate::simd::{LANES, lanes_of};
use super::step::{Ending, Moves, Stepper};
use crate::device::DeviceError;
use crate::lines::Knot;
use crate::cancel::Cancel;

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

/// Consecutive lines that one thread traces, and the room for their knots.
pub struct Share<'a> {
    pub first_seed: usize,
    pub records: &'a mut [LineRecord],
    pub log: &'a mut [LoggedKnot],
    pub logged: usize,
}

/// Which line a lane holds, and how far it has come.
#[derive(Clone, Copy, Default)]
struct Tenant {
    line: u16,
    knots: u16,
    steps: u32,
}

impl Share<'_> {
    /// Traces until all lines end, the log is full or the run is cancelled. A lane whose line has
    /// ended takes the next from a batch that was launched sixteen at a time.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        simd: S,
        stepper: &mut Stepper,
        cancel: &Cancel,
    ) -> Result<(), DeviceError> {
        self.records.iter_mut().for_each(|record| record.end = END_UNFINISHED);
        let (mut heads, mut launched) = (Heads::idle(simd), Heads::idle(simd));
        let mut tenants = [Tenant::default(); LANES];
        let (mut live, mut ready, mut first_ready, mut next_line) = (0, 0u64, 0, 0);
        loop {
            while live != ALL_LANES && (ready != 0 || next_line < self.records.len()) {
                if ready == 0 {
                    ready = self.launch(next_line, &mut launched, stepper)?;
                    (first_ready, next_line) = (next_line, next_line + LANES);
                }
                for (lane, from) in lanes_of(!live & ALL_LANES).zip(lanes_of(ready)) {
                    heads.copy_lane(lane, &launched, from);
                    tenants[lane] =
                        Tenant { line: (first_ready + from) as u16, knots: 1, steps: 0 };
                    (live, ready) = (live | 1 << lane, ready & !(1 << from));
                }
            }
            let full = self.logged + live.count_ones() as usize > self.log.len();
            if live == 0 || full || cancel.is_cancelled() {
                return Ok(());
            }
            let is_last = |lane: usize| u64::from(tenants[lane].steps + 1 == MAX_STEPS) << lane;
            let moves = stepper.step(&mut heads, live, (0..LANES).map(is_last).sum());
            self.record(&moves, &heads.knots(), &stepper.endings, &mut tenants, live);
            live &= !moves.ended;
        }
    }

    /// Logs a step of the `live` lanes.
    #[inline(always)]
    fn record<S: Simd>(
        &mut self,
        moves: &Moves,
        knots: &Knots<S>,
        endings: &[Ending; LANES],
        tenants: &mut [Tenant; LANES],
        live: u64,
    ) {
        let bit = |bits: u64, lane: usize| (bits >> lane & 1) as u16;
        // Every lane writes, and only one that advanced keeps its entry: a branch would mispredict.
        // `pack` lets a later entry replace an earlier one, and skips a line's last knot.
        for lane in lanes_of(live) {
            let tenant = &mut tenants[lane];
            tenant.knots -= bit(moves.merged, lane);
            self.log[self.logged] =
                LoggedKnot { knot: knots.lane(lane), line: tenant.line, ordinal: tenant.knots };
            self.logged += usize::from(bit(moves.advanced, lane));
            tenant.knots += bit(moves.advanced, lane);
            tenant.steps += 1;
        }
        for lane in lanes_of(moves.ended) {
            let Ending { end, beyond } = endings[lane];
            let count = (u32::from(tenants[lane].knots) + u32::from(beyond.is_some())).max(2);
            self.records[usize::from(tenants[lane].line)].finish(
                beyond.unwrap_or(knots.lane(lane)),
                count,
                end,
            );
        }
    }

    /// Starts up to sixteen lines, and returns the lanes of those that go on.
    #[inline(always)]
    fn launch<S: Simd>(
        &mut self,
        first: usize,
        heads: &mut Heads<S>,
        stepper: &mut Stepper,
    ) -> Result<u64, DeviceError> {
        let count = LANES.min(self.records.len() - first);
        let records = &mut self.records[first..][..count];
        let mut starts = [Start::zeroed(); LANES];
        stepper.job.write_starts(self.first_seed + first, &mut starts[..count])?;
        heads.start(&starts[..count]);
        records.iter_mut().zip(starts).for_each(|(record, start)| record.flags = start.flags);
        let live = (1 << count) - 1;
        let ended = stepper.launch(heads, live);
        let knots = heads.knots();
        for (lane, record) in records.iter_mut().enumerate() {
            record.first = knots.lane(lane);
            if ended >> lane & 1 == 1 {
                let Ending { end, beyond } = stepper.endings[lane];
                record.finish(beyond.unwrap_or(record.first), 2, end);
            }
        }
        Ok(live & !ended)
    }

    /// Writes the first `lines` lines one after another, each running along the field.
    pub fn pack(&self, lines: usize, packed: &mut [Knot]) {
        // Where each line's seed goes, and which way its knots run from there.
        let mut next = 0;
        let place_line = |record: &LineRecord| {
            let (start, count) = (next, record.knots as usize);
            next += count;
            let last = start + count.checked_sub(1)?;
            let against = record.flags & FLAG_AGAINST != 0;
            let (seed, end) = if against { (last, start) } else { (start, last) };
            (packed[seed], packed[end]) = (record.first, record.last);
            Some((seed, if against { -1 } else { 1 }, count - 1))
        };
        let places: Vec<_> = self.records[..lines].iter().map(place_line).collect();
        for entry in &self.log[..self.logged] {
            if let Some(&Some((seed, way, last))) = places.get(usize::from(entry.line))
                && usize::from(entry.ordinal) < last
            {
                packed[seed.wrapping_add_signed(way * entry.ordinal as isize)] = entry.knot;
            }
        }
    }
}

impl LineRecord {
    #[inline(always)]
    fn finish(&mut self, last: Knot, knots: u32, end: i32) {
        let dropped = self.flags & FLAG_MUST_ESCAPE != 0 && end != END_INFINITY;
        (self.last, self.knots, self.end) = (last, if dropped { 0 } else { knots }, end);
    }
}
