//! Numbers that know how good they are.

/// No figure is claimed to be better than this share of its scale, since two grids can agree by chance:
/// for smooth bodies, and for those with edges.
const FLOORS: [f64; 2] = [5e-4, 1.5e-3];

/// A value, and the likely size of its discretisation error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// Zero for a value that was given, and infinite while only a coarse answer is known.
    pub error: f64,
}

impl Estimate {
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// From the answer on the grid and on one half as fine. A second-order error is a third of
    /// their difference and a first-order one, as at an edge, is all of it.
    pub(crate) fn from_grids(fine: f64, coarse: Option<f64>, scale: f64, has_edges: bool) -> Self {
        let (share, floor) = if has_edges { (1.0, FLOORS[1]) } else { (0.5, FLOORS[0]) };
        let error = coarse
            .map_or(f64::INFINITY, |coarse| (share * (fine - coarse).abs()).max(floor * scale));
        Self { value: fine, error }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { value: self.value * factor, error: self.error * factor.abs() }
    }
}
