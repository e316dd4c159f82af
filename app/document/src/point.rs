//! Points as scene files write them, with two or three coordinates.
//!
//! Use this module as `#[serde(with = "crate::point")]` on a `DVec3`.

use glam::DVec3;
use serde::{Deserialize, Serialize};

pub use compute::scene::point::{deserialize, serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Point(#[serde(with = "self")] pub DVec3);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Points(Vec<Point>);

impl From<DVec3> for Point {
    fn from(at: DVec3) -> Self {
        Self(at)
    }
}

impl From<Point> for DVec3 {
    fn from(point: Point) -> Self {
        point.0
    }
}

impl From<Vec<DVec3>> for Points {
    fn from(points: Vec<DVec3>) -> Self {
        Self(points.into_iter().map(Point).collect())
    }
}

impl From<Points> for Vec<DVec3> {
    fn from(points: Points) -> Self {
        points.0.into_iter().map(DVec3::from).collect()
    }
}
