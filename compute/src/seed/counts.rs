//! How many lines there are, and how many each source gets.

use rayon::prelude::*;

use crate::scene::Model;
use crate::scene::neighbours::{GRAIN, MAX_ALL_PAIRS, Site};

/// From this many sources on, a scene in space is taken as a whole and not charge by charge.
const MIN_MOLECULE_SOURCES: usize = 16;

/// Sums over the charges of one sign.
#[derive(Clone, Copy, Default)]
pub(super) struct SignTotals {
    pub count: usize,
    /// Of |q|, and of its square.
    pub sum: f64,
    pub squares: f64,
}

/// What the default density is chosen from. It leaves out positions, so that a drag can't change it.
#[derive(Clone, Copy)]
pub(super) struct ChargeStatistics {
    model: Model,
    /// Positive, then negative.
    sides: [SignTotals; 2],
    /// The least and the greatest |q|.
    smallest: f64,
    largest: f64,
}

impl ChargeStatistics {
    pub fn new(model: Model) -> Self {
        Self { model, sides: Default::default(), smallest: f64::INFINITY, largest: 0.0 }
    }

    /// Chunks are added in order, so that no sum depends on the number of threads.
    pub fn of_sites(model: Model, sites: &[Site]) -> Self {
        let of_chunk = |chunk: &[Site]| Self::new(model).with(chunk.iter().map(|site| site.q));
        let chunks: Vec<Self> = sites.par_chunks(GRAIN).map(of_chunk).collect();
        chunks.into_iter().fold(Self::new(model), Self::plus)
    }

    pub fn with(self, charges: impl Iterator<Item = f64>) -> Self {
        charges.filter(|q| *q != 0.0).fold(self, |stats, q| {
            let mut one = Self { smallest: q.abs(), largest: q.abs(), ..Self::new(self.model) };
            one.sides[usize::from(q < 0.0)] = SignTotals { count: 1, sum: q.abs(), squares: q * q };
            stats.plus(one)
        })
    }

    fn plus(mut self, other: Self) -> Self {
        for (side, other) in self.sides.iter_mut().zip(other.sides) {
            side.count += other.count;
            side.sum += other.sum;
            side.squares += other.squares;
        }
        self.smallest = self.smallest.min(other.smallest);
        self.largest = self.largest.max(other.largest);
        self
    }

    pub fn side(&self, sign: f64) -> SignTotals {
        self.sides[usize::from(sign < 0.0)]
    }

    pub fn sources(&self) -> usize {
        self.sides.iter().map(|side| side.count).sum()
    }

    /// The lines on a typical charge. More fit in space than in a plane.
    pub fn base_lines(&self) -> f64 {
        if self.model == Model::ThreeD { 48.0 } else { 16.0 }
    }

    /// The base count for each power of ten of charge. So a scene looks the same in any unit, and
    /// yet doubling a charge doubles its lines.
    pub fn density(&self) -> f64 {
        let typical = self.smallest.max(self.largest / 2.0);
        let decade = ((2.0 * typical).log10() + 1e-9).floor();
        let density = self.base_lines() / 10f64.powf(decade);
        let on_largest = density * self.largest;
        if self.model == Model::ThreeD && self.sources() >= MIN_MOLECULE_SOURCES {
            // Most lines stay within a bond, so take as many as the picture holds.
            density * 16.0
        } else if on_largest < 0.7 * self.base_lines() {
            2.0 * density
        } else {
            halved_to_fit(density, self.largest, 6.5 * self.base_lines())
        }
    }

    /// The most lines that still read as a picture, with this many bodies besides.
    pub fn max_lines(&self, bodies: f64) -> f64 {
        let lines = 90.0 * (self.sources() as f64 + bodies).sqrt();
        let (min, max) = if self.model == Model::ThreeD { (160.0, 5e4) } else { (400.0, 4e3) };
        lines.clamp(min, max)
    }
}

/// Halves a density until `charge` gets at most `max` lines. Whole counts mostly stay whole.
pub(super) fn halved_to_fit(density: f64, charge: f64, max: f64) -> f64 {
    density / (density * charge / max).log2().ceil().max(0.0).exp2()
}

/// Whether rounding has left a total of lines near enough to what it should be.
pub(super) fn keeps_total(rounded: f64, total: f64) -> bool {
    (rounded - total).abs() <= (0.1 * total).min(2.0).max(0.02 * total)
}

/// Rounds fractional quotas of lines to whole counts.
///
/// Plain rounding gives equal charges equal counts, so it is used while it keeps the total.
/// Otherwise the running total is rounded (systematic sampling), which never drifts, and picks by
/// flux among sources whose quota is less than one line.
pub(super) fn apportion(len: usize, quota: impl Fn(usize) -> f64 + Sync) -> Vec<u32> {
    let quotas = |chunk: usize| (chunk * GRAIN..len.min((chunk + 1) * GRAIN)).map(&quota);
    let total = |chunk| {
        quotas(chunk).fold((0.0, 0), |(sum, count), it| (sum + it, count + usize::from(it > 0.0)))
    };
    // Chunks are added in order, so that no count depends on the number of threads.
    let totals: Vec<(f64, usize)> = (0..len.div_ceil(GRAIN)).into_par_iter().map(total).collect();
    if totals.iter().map(|it| it.1).sum::<usize>() <= MAX_ALL_PAIRS {
        let rounded: Vec<u32> = (0..len).map(|k| quota(k).round() as u32).collect();
        if keeps_total(rounded.iter().sum::<u32>().into(), totals.iter().map(|it| it.0).sum()) {
            return rounded;
        }
    }
    let before = totals.iter().scan(0.5, |sum, it| Some(std::mem::replace(sum, *sum + it.0)));
    let (before, mut counts) = (Vec::from_iter(before), vec![0; len]);
    counts.par_chunks_mut(GRAIN).zip(before).enumerate().for_each(|(chunk, (counts, before))| {
        let (mut sum, mut given) = (0.0, before as u32);
        for (count, quota) in counts.iter_mut().zip(quotas(chunk)) {
            sum += quota;
            *count = (before + sum) as u32 - given;
            given += *count;
        }
    });
    counts
}
