//! Point charges.

use glam::DVec3;

/// A point charge, or in the `2d` model a line charge with `q` on each metre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charge {
    /// In the scene's unit of length.
    pub at: DVec3,
    /// In the scene's unit of charge.
    pub q: f64,
}
