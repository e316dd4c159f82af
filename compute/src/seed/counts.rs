//! How many lines there are, and how many each source gets.

use rayon::prelude::*;

use crate::scene::neighbours::{FEW, GRAIN, NeighbourIndex, Site};
use crate::scene::Model;

/// From this many sources on, a scene in space is taken as a whole and not charge by charge.
const MOLECULE: usize = 16;

/// Sums over the charges of one sign.
#[derive(Clone, Copy, Default)]
pub(super) struct Side {
    pub count: usize,
    /// Of |q|, and of its square.
    pub sum: f64,
    pub squares: f64,
}

/// What the default density is chosen from. It leaves out positions, so that a drag can't change it.
#[derive(Clone, Copy)]
pub(super) struct Census {
    model: Model,
    /// Positive, then negative.
    sides: [Side; 2],
    /// The least and the greatest |q|.
    smallest: f64,
    largest: f64,
}

impl Census {
    pub fn new(model: Model) -> Self {
        Self { model, sides: Default::default(), smallest: f64::INFINITY, largest: 0.0 }
    }

    pub fn with(self, charges: impl Iterator<Item = f64>) -> Self {
        charges.filter(|q| *q != 0.0).fold(self, |census, q| {
            let mut one = Self { smallest: q.abs(), largest: q.abs(), ..Self::new(self.model) };
            one.sides[usize::from(q < 0.0)] = Side { count: 1, sum: q.abs(), squares: q * q };
            census.plus(one)
        })
    }

    pub fn plus(self, other: Self) -> Self {
        let both = |(a, b): (Side, Side)| Side {
            count: a.count + b.count,
            sum: a.sum + b.sum,
            squares: a.squares + b.squares,
        };
        Self {
            sides: [0, 1].map(|side| both((self.sides[side], other.sides[side]))),
            smallest: self.smallest.min(other.smallest),
            largest: self.largest.max(other.largest),
            ..self
        }
    }

    pub fn side(&self, sign: f64) -> Side {
        self.sides[usize::from(sign < 0.0)]
    }

    pub fn sources(&self) -> usize {
        self.sides.iter().map(|side| side.count).sum()
    }

    /// Lines on a charge of ordinary size. Space has more room for them than a plane.
    pub fn ordinary(&self) -> f64 {
        if self.model == Model::ThreeD { 48.0 } else { 16.0 }
    }

    /// The ordinary count for each power of ten of charge. So a scene looks the same in any unit,
    /// and yet doubling a charge doubles its lines.
    pub fn density(&self) -> f64 {
        let typical = self.smallest.max(self.largest / 2.0);
        let decade = ((2.0 * typical).log10() + 1e-9).floor();
        let density = self.ordinary() / 10f64.powf(decade);
        let on_largest = density * self.largest;
        if self.model == Model::ThreeD && self.sources() >= MOLECULE {
            // Most lines stay within a bond, so take as many as the picture holds.
            density * 16.0
        } else if on_largest < 0.7 * self.ordinary() {
            2.0 * density
        } else {
            halved_to_fit(density, self.largest, 6.5 * self.ordinary())
        }
    }

    /// The most lines that still read as a picture.
    pub fn most_lines(&self) -> f64 {
        let lines = 90.0 * (self.sources() as f64).sqrt();
        if self.model == Model::ThreeD {
            lines.clamp(1000.0, 50_000.0)
        } else {
            lines.clamp(400.0, 4000.0)
        }
    }
}

/// Halves a density until `charge` gets at most `most` lines. Whole counts mostly stay whole.
pub(super) fn halved_to_fit(density: f64, charge: f64, most: f64) -> f64 {
    density / (density * charge / most).log2().ceil().max(0.0).exp2()
}

/// Whole counts for shares of lines.
///
/// Plain rounding gives equal charges equal counts, so it is used while it keeps the total.
/// Otherwise the running total is rounded, which never drifts, and picks by flux among sources that
/// are owed less than a line.
pub(super) fn apportion(shares: impl ExactSizeIterator<Item = f64> + Clone) -> Vec<usize> {
    if shares.len() <= FEW {
        let total: f64 = shares.clone().sum();
        let rounded: f64 = shares.clone().map(f64::round).sum();
        if (rounded - total).abs() <= (0.1 * total).min(2.0).max(0.02 * total) {
            return shares.map(|share| share.round() as usize).collect();
        }
    }
    let (mut owed, mut given) = (0.5, 0);
    let count = |share: f64| {
        owed += share;
        let before = std::mem::replace(&mut given, owed as usize);
        given - before
    };
    shares.map(count).collect()
}

impl NeighbourIndex {
    /// Parts are added in order, so that no sum depends on the number of threads.
    pub(super) fn census(&self) -> Census {
        let none = Census::new(self.model);
        let of_part = |part: &[Site]| none.with(part.iter().map(|site| site.q));
        let parts: Vec<Census> = self.sites.par_chunks(GRAIN).map(of_part).collect();
        parts.into_iter().fold(none, Census::plus)
    }
}
