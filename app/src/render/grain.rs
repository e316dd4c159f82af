//! The weights that keep the field's direction visible in the density look.
//!
//! A million lines of equal weight add up to a smooth glow that shows no direction at all. But
//! every first so many lines are a fair sample, so any weights that fall with a line's place give
//! the same density on average. Here each doubling of the count adds the same total weight: strands
//! show at every level of crowding, and a preview already looks like the finished picture.

use compute::lines::{End, Line};
use compute::workload::Workload;
use shaders::layout::DENSITY_UNIT;

/// The first lines share the greatest weight: at least so many, and so many for each charge.
const STRANDS: f64 = 512.0;
const STRANDS_A_CHARGE: f64 = 8.0;
/// A pixel's word holds this much, with room for every line to cross it at a slant.
const MOST_WEIGHT: f64 = u32::MAX as f64 / DENSITY_UNIT as f64 / 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grain {
    lines: f64,
    strands: f64,
    last_weight: f64,
}

impl Grain {
    pub fn of(workload: &Workload) -> Self {
        let lines = workload.job_lines.max(1) as f64;
        let strands = (workload.charges as f64 * STRANDS_A_CHARGE).max(STRANDS).min(lines);
        let total = lines * (1.0 + (lines / strands).ln());
        Self { lines, strands, last_weight: (MOST_WEIGHT / total).min(1.0) }
    }

    pub fn weight(&self, line: &Line<'_>) -> f32 {
        // Seeds that were given may be in any order, so their places are shuffled.
        const GOLDEN: u32 = 0x9e37_79b9;
        let shuffled = || f64::from((line.index as u32).wrapping_mul(GOLDEN)) / f64::from(u32::MAX);
        let is_given = line.seed.origin == End::Seed;
        self.at(if is_given { shuffled() * self.lines } else { line.index as f64 })
    }

    fn at(&self, place: f64) -> f32 {
        (self.last_weight * self.lines / place.max(self.strands)) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_lines_weigh_the_same() {
        for workload in [Workload::new(2, 200), Workload::new(5000, 30_000)] {
            let grain = Grain::of(&workload);
            assert_eq!([grain.at(0.0), grain.at(grain.lines - 1.0)], [1.0; 2]);
        }
    }

    #[test]
    fn the_most_lines_neither_overflow_a_pixel_nor_vanish() {
        let lines = compute::seed::MAX_LINES;
        let grain = Grain::of(&Workload::new(1, lines as u64));
        let total: f64 =
            (0..lines).step_by(100).map(|place| f64::from(grain.at(place as f64))).sum();
        assert!(total * 100.0 * f64::from(DENSITY_UNIT) * 2f64.sqrt() < f64::from(u32::MAX));
        assert!(grain.at(grain.lines) * DENSITY_UNIT > 1.0);
    }
}
