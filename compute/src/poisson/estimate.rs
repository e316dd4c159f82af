//! Values with a discretisation error, estimated by comparing two grids.

use super::domain::Domain;

/// The error as a multiple of the difference between the grids, and its minimum as a fraction of
/// the value's scale, since two grids can agree by chance.
const SMOOTH: (f64, f64) = (0.5, 5e-4);
const WITH_EDGES: (f64, f64) = (1.0, 1.5e-3);

/// A value, and the likely size of its discretisation error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The result on the finest grid that was solved.
    pub value: f64,
    /// The likely absolute error, in the value's unit. It is zero for a value that was given, and
    /// infinite while only a preview is known.
    pub error: f64,
}

impl Estimate {
    /// A value with no error.
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// From the answer on the grid and on one half as fine. A second-order error is a third of
    /// their difference and a first-order one, as at an edge, is all of it.
    pub(crate) fn from_grids(fine: f64, coarse: Option<f64>, scale: f64, domain: &Domain) -> Self {
        let has_edges = domain.surfaces().any(|solid| solid.has_edges());
        let (factor, min_error) = if has_edges { WITH_EDGES } else { SMOOTH };
        let error = |coarse: f64| (factor * (fine - coarse).abs()).max(min_error * scale);
        Self { value: fine, error: coarse.map_or(f64::INFINITY, error) }
    }

    /// The value and its error times a factor, as for a change of unit.
    pub fn scaled(self, factor: f64) -> Self {
        Self { value: self.value * factor, error: self.error * factor.abs() }
    }
}
