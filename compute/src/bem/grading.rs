//! Changes of variable that take the singularity out of the charge density at an edge.
//!
//! At a distance d from a sheet's rim the density goes as 1/√d, and at a right-angled edge as
//! 1/∛d. With d = s² or d = s³, the charge on each unit of s is a smooth function.

use crate::scene::boundary::Side;

/// A crease that turns by less than this, in radians, is left to refinement.
const MILD_TURN: f64 = 0.7;
/// Past this turn, an edge is more like a rim than a right angle.
const SHARP_TURN: f64 = 2.2;

/// How a patch's edges are treated.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edges {
    Plain,
    Graded,
    /// Graded, with a right-angled metal edge's singularity built into the basis too. That helps low
    /// orders, and hinders high ones wherever the true singularity differs.
    Weighted,
}

/// The map from a patch's graded parameter to its own, both on [0, 1].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grading {
    /// The power of the graded parameter that gives the distance to each end.
    powers: [i32; 2],
    /// Whether the charge on each unit of the graded parameter vanishes at each end.
    vanishes: [bool; 2],
}

impl Grading {
    pub fn between(sides: [Side; 2], is_solid_metal: bool, edges: Edges) -> Self {
        let of_side = |side| match side {
            _ if edges == Edges::Plain => (1, false),
            Side::Smooth | Side::Collapsed => (1, false),
            Side::Rim => (2, false),
            Side::Junction => (3, false),
            // The field vanishes in a groove, but the other side of it may be in the field too.
            Side::Crease(turn) => match if is_solid_metal { turn } else { turn.abs() } {
                ..MILD_TURN => (1, false),
                MILD_TURN..SHARP_TURN => (3, edges == Edges::Weighted),
                _ => (2, false),
            },
        };
        let ends = sides.map(of_side);
        Self { powers: ends.map(|end| end.0), vanishes: ends.map(|end| end.1) }
    }

    pub fn is_graded(self, end: usize) -> bool {
        self.powers[end] > 1
    }

    /// The regularised incomplete beta function, which for whole powers is a polynomial.
    pub fn map(self, s: f64) -> f64 {
        let degree = self.powers[0] + self.powers[1] - 1;
        let term = |k| binomial(degree, k) * s.powi(k) * (1.0 - s).powi(degree - k);
        (self.powers[0]..=degree).map(term).sum()
    }

    /// The factor that the charge on each unit of the graded parameter is known to have.
    pub fn weight(self, s: f64) -> f64 {
        s.powi(self.vanishes[0].into()) * (1.0 - s).powi(self.vanishes[1].into())
    }
}

fn binomial(n: i32, k: i32) -> f64 {
    (0..k).map(|j| f64::from(n - j) / f64::from(j + 1)).product()
}
