//! One thread's part of a pass: its lines' records, and the log of their knots.

use bytemuck::{Pod, Zeroable};
use kernels::trace::{END_INFINITY, END_SOLVENT, FLAG_AGAINST, FLAG_MUST_ESCAPE};

use crate::backend::pass_queue::LaneUse;
use crate::lines::Knot;
use crate::memory::buffer::take_front;

/// Where a line's knots lie in the log, and how it ends.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LineRecord {
    start: u32,
    /// Zero for a line that is dropped.
    pub knots: u32,
    pub end: i32,
    /// Its seed's.
    pub flags: u32,
}

/// Consecutive lines. The log holds them in the order that they end.
pub struct Chunk<'a> {
    pub first_seed: usize,
    pub records: &'a mut [LineRecord],
    /// How many of the lines have been started.
    pub started: usize,
    pub log: &'a mut [Knot],
    /// More than the log's length, once a line has not fitted.
    pub logged: usize,
    pub lane_use: LaneUse,
}

impl Chunk<'_> {
    /// Logs a line that has ended. One that does not fit stays unfinished.
    #[inline(always)]
    pub fn finish(&mut self, line: usize, knots: impl ExactSizeIterator<Item = Knot>, end: i32) {
        let record = &mut self.records[line];
        let is_dropped =
            record.flags & FLAG_MUST_ESCAPE != 0 && !matches!(end, END_INFINITY | END_SOLVENT);
        let (start, count) = (self.logged, if is_dropped { 0 } else { knots.len() });
        self.logged += count;
        if let Some(slots) = self.log.get_mut(start..self.logged) {
            slots.iter_mut().zip(knots).for_each(|(slot, knot)| *slot = knot);
            (record.start, record.knots, record.end) = (start as u32, count as u32, end);
        }
    }

    /// Writes the first `lines` lines one after another, each running along the field.
    /// `kernels/cuda/pack.cu` is the CUDA version.
    pub fn pack(&self, lines: usize, mut packed: &mut [Knot]) {
        for record in &self.records[..lines] {
            let line = take_front(&mut packed, record.knots as usize);
            line.copy_from_slice(&self.log[record.start as usize..][..line.len()]);
            if record.flags & FLAG_AGAINST != 0 {
                line.reverse();
            }
        }
    }
}
