//! The weights that keep the field's direction visible in the density look.
//!
//! A million lines of equal weight add up to a smooth glow that shows no direction at all. But
//! every prefix of the seed order is a fair sample, so any weights that fall with a line's rank
//! give the same density on average. Here each doubling of the count adds the same total weight:
//! single lines show at every density, and a preview already looks like the finished picture.

use compute::lines::{End, LineEnds};
use compute::workload::Workload;
use shaders::layout::DENSITY_UNIT;

/// The first lines share the greatest weight: at least this many, or more for many charges.
const MIN_HEAVY_LINES: f64 = 512.0;
const HEAVY_LINES_PER_CHARGE: f64 = 8.0;
/// A pixel's word holds this much, with headroom for every line to cross it at a slant.
const MAX_WEIGHT: f64 = u32::MAX as f64 / DENSITY_UNIT as f64 / 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineWeights {
    lines: f64,
    heavy_lines: f64,
    last_weight: f64,
}

impl LineWeights {
    pub fn of(workload: &Workload) -> Self {
        let lines = workload.job_lines.max(1) as f64;
        let heavy_lines =
            (workload.charges as f64 * HEAVY_LINES_PER_CHARGE).max(MIN_HEAVY_LINES).min(lines);
        let total = lines * (1.0 + (lines / heavy_lines).ln());
        Self { lines, heavy_lines, last_weight: (MAX_WEIGHT / total).min(1.0) }
    }

    pub fn weight(&self, seed: usize, line: &LineEnds) -> f32 {
        // Seeds that were given may be in any order, so their ranks are shuffled.
        const GOLDEN: u32 = 0x9e37_79b9;
        let shuffled = || f64::from((seed as u32).wrapping_mul(GOLDEN)) / f64::from(u32::MAX);
        let is_given = [line.source, line.sink].contains(&End::Seed);
        self.at(if is_given { shuffled() * self.lines } else { seed as f64 })
    }

    fn at(&self, rank: f64) -> f32 {
        (self.last_weight * self.lines / rank.max(self.heavy_lines)) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_lines_weigh_the_same() {
        for workload in [Workload::new(2, 200), Workload::new(5000, 30_000)] {
            let weights = LineWeights::of(&workload);
            assert_eq!([weights.at(0.0), weights.at(weights.lines - 1.0)], [1.0; 2]);
        }
    }

    #[test]
    fn the_most_lines_neither_overflow_a_pixel_nor_vanish() {
        let lines = compute::seed::MAX_LINES;
        let weights = LineWeights::of(&Workload::new(1, lines as u64));
        let total: f64 =
            (0..lines).step_by(100).map(|rank| f64::from(weights.at(rank as f64))).sum();
        assert!(total * 100.0 * f64::from(DENSITY_UNIT) * 2f64.sqrt() < f64::from(u32::MAX));
        assert!(weights.at(weights.lines) * DENSITY_UNIT > 1.0);
    }
}
