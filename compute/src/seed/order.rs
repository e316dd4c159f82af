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
        let with_shift = |run: Range<usize>| {
            let shift = hash(run.start as u64) as usize % run.len();
            (run, shift)
        };
        let runs = parts(count, count.min(1 << TABULATED)).into_iter().map(with_shift).collect();
        let short = count >> TABULATED;
        let [in_short, in_long] = [short, short + 1].map(|length| parts(length, short + 1));
        let rounds =
            in_short.into_iter().zip(in_long).map(|(short, long)| [short.start, long.start]);
        Self { runs, short, rounds: rounds.collect() }
    }

    /// The item that comes at `rank`.
    #[inline]
    pub fn item(&self, rank: usize) -> usize {
        let (run, shift) = &self.runs[rank % (1 << TABULATED)];
        let offset = self.rounds[rank >> TABULATED][run.len() - self.short] + shift;
        run.start + if offset < run.len() { offset } else { offset - run.len() }
    }
}

/// Halves `0..count` until it has `wanted` parts or more, and gives so many in the order of drawing.
fn parts(count: usize, wanted: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::from_iter(std::iter::once(0..count));
    while parts.len() < wanted {
        let (larger, smaller): (Vec<_>, Vec<_>) = parts.into_iter().map(halve).unzip();
        // Even ranks take the larger half, as there are more of them.
        parts = [larger, smaller].concat();
    }
    parts.truncate(wanted);
    parts
}

/// The larger half and the smaller. A single item stands for both.
fn halve(part: Range<usize>) -> (Range<usize>, Range<usize>) {
    let (Range { start, end }, half) = (part.clone(), part.len() / 2);
    match hash((start as u64) << 32 | part.len() as u64) & 1 == 1 {
        _ if half == 0 => (part.clone(), part),
        true => (start + half..end, start..start + half),
        false => (start..end - half, end - half..end),
    }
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
