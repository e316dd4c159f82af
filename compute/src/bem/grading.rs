//! Changes of variable that take the singularity out of the charge density at an edge.
//!
//! At a distance d from a sheet's rim the density goes as 1/√d, and at a right-angled edge as
//! 1/∛d. With d = s² or d = s³, the charge on each unit of s is a smooth function.

use crate::scene::boundary::Side;

/// A crease that turns by less than this, in radians, is left to refinement.
const MILD_TURN: f64 = 0.7;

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
    /// Along each parameter of a patch with these sides.
    pub fn of_patch(sides: [Side; 4], is_solid_metal: bool, edges: Edges) -> [Self; 2] {
        // A collapsed side between two smooth ones is only the pole of a round surface.
        let is_tip = |side: usize| {
            sides[side] == Side::Collapsed && sides[2 - (side & 2)..][..2] != [Side::Smooth; 2]
        };
        let is_triangle = (0..4).any(is_tip);
        let of_side = |side| match side {
            _ if edges == Edges::Plain => 1,
            Side::Smooth | Side::Collapsed => 1,
            Side::Rim | Side::Junction => 2,
            // The field vanishes in a groove, but the other side of it may be in the field too.
            Side::Crease(turn) if (if is_solid_metal { turn } else { turn.abs() }) < MILD_TURN => 1,
            // Nodes that crowd an edge so closely are unstable wherever they don't match its singularity.
            Side::Crease(turn) if is_solid_metal && is_right_angle(turn) && !is_triangle => 3,
            Side::Crease(_) => 2,
        };
        let has_edge = sides.into_iter().any(|side| of_side(side) > 1);
        let powers =
            [0, 1, 2, 3].map(|k| if is_tip(k) && has_edge { 2 } else { of_side(sides[k]) });
        [0, 2].map(|first| {
            let powers = [powers[first], powers[first + 1]];
            Self { powers, vanishes: powers.map(|power| power == 3 && edges == Edges::Weighted) }
        })
    }

    pub fn is_graded(self, end: usize) -> bool {
        self.powers[end] > 1
    }

    /// Whether it matches the singularity of a right-angled metal edge at one end.
    pub fn is_cubic(self, end: usize) -> bool {
        self.powers[end] == 3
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

fn is_right_angle(turn: f64) -> bool {
    (turn - std::f64::consts::FRAC_PI_2).abs() < 0.01
}

fn binomial(n: i32, k: i32) -> f64 {
    (0..k).map(|j| f64::from(n - j) / f64::from(j + 1)).product()
}
