//! The choice between point charges in space, a slice of them, and line charges.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

/// The law that charges obey, and the space in which their lines are seeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Model {
    /// Point charges, with lines in all directions.
    #[serde(rename = "3d")]
    ThreeD,
    /// Point charges, with lines seeded in the plane z = 0.
    #[default]
    #[serde(rename = "slice")]
    Slice,
    /// Infinite line charges along z, whose field falls as 1/r. Their z is ignored.
    #[serde(rename = "2d")]
    TwoD,
}

impl Model {
    /// The model with the same law whose lines account for all of the flux.
    pub(crate) fn flux_conserving(self) -> Self {
        if self == Self::Slice { Self::ThreeD } else { self }
    }

    /// The whole solid angle, or in `2d` the whole angle: the flux of a field that is 1 at a
    /// distance of 1 from a point.
    pub(crate) fn solid_angle(self) -> f64 {
        if self == Self::TwoD { TAU } else { 2.0 * TAU }
    }
}
