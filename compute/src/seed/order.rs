//! A stratified order for seeds, so that every prefix is a fair sample: a scrambled bit-reversal
//! (van der Corput) permutation.
//!
//! Halve the list, take from the two halves in turn, and order each half the same way. A prefix of
//! 2ᵏ then has one seed from each of 2ᵏ equal runs. Which half goes first is hashed, so the order
//! can't alias with the patterns round a charge, as a fixed stride does.

use std::ops::Range;

/// The first twelve halvings are tabulated, which leaves two look-ups for each seed.
const TABULATED: u32 = 12;

#[derive(Default)]
pub(super) struct StratifiedOrder {
    /// The runs that those halvings leave, in the order they are drawn from, each with a shift.
    runs: Vec<(Range<usize>, usize)>,
    /// The length of the shorter runs. The others have one more.
    short: usize,
    /// For each round of draws, its place in a short run and in a long one.
    rounds: Vec<[usize; 2]>,
}

impl StratifiedOrder {
    pub fn new(count: usize) -> Self {
        let run = |rank| {
            let run = halve(count, rank, TABULATED);
            let shift = hash(run.start as u64) as usize % run.len();
            (run, shift)
        };
        let short = count >> TABULATED;
        let round =
            |round| [short, short + 1].map(|length| halve(length, round, usize::BITS).start);
        let runs = (0..count.min(1 << TABULATED)).map(run).collect();
        Self { runs, short, rounds: (0..=short).map(round).collect() }
    }

    /// The item that comes at `place`.
    #[inline]
    pub fn item(&self, rank: usize) -> usize {
        let (run, shift) = &self.runs[rank % (1 << TABULATED)];
        let offset = self.rounds[rank >> TABULATED][run.len() - self.short] + shift;
        run.start + if offset < run.len() { offset } else { offset - run.len() }
    }
}

/// The part of `0..count` that the lowest `times` bits of `place` lead to.
fn halve(count: usize, rank: usize, times: u32) -> Range<usize> {
    let (mut start, mut length) = (0, count);
    for bit in 0..times {
        if length <= 1 {
            break;
        }
        // Even places take the larger half, as there are more of them.
        let larger = rank >> bit & 1 == 0;
        let half = if larger { length.div_ceil(2) } else { length / 2 };
        if larger == (hash((start as u64) << 32 | length as u64) & 1 == 1) {
            start += length - half;
        }
        length = half;
    }
    start..start + length
}

/// A golden-ratio sequence, which spreads the ends of any run of lines evenly through space charge.
#[inline]
pub(super) fn spread(rank: usize) -> u32 {
    (rank as u32).wrapping_mul(0x9e37_79b9).wrapping_add(1 << 31)
}

/// The same for lines of E, by their position in steps along an outline. Those that keep less than
/// `passing` of their flux are then evenly spaced, as in Bresenham's algorithm.
#[inline]
pub(super) fn spread_through(position: f64, passing: f64) -> u32 {
    let [before, after] = [-0.5, 0.5].map(|side| ((position + side) * passing + 0.5).floor());
    let even = |rank: f64| (0.5 + rank * std::f64::consts::SQRT_2).rem_euclid(1.0);
    let stopped = || passing + (1.0 - passing) * even(position.floor() - after);
    ((if after > before { passing * even(before) } else { stopped() }) * f64::from(u32::MAX)) as u32
}

/// SplitMix64's finaliser. Pictures depend on it, so it must not change with a library's version.
#[inline]
pub(super) fn hash(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_comes_once() {
        for count in [0, 1, 2, 3, 100, 4095, 4096, 4097, 8191, 50_001] {
            let order = StratifiedOrder::new(count);
            let mut items: Vec<usize> = (0..count).map(|rank| order.item(rank)).collect();
            items.sort_unstable();
            assert!(items.into_iter().eq(0..count), "{count} items");
        }
    }
}
