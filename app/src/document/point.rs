//! Points as scene files write them, with two or three coordinates.
//!
//! Use this module as `#[serde(with = "crate::document::point")]` on a `DVec3`.

use glam::DVec3;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub fn serialize<S: Serializer>(at: &DVec3, out: S) -> Result<S::Ok, S::Error> {
    at.to_array()[..if at.z == 0.0 { 2 } else { 3 }].serialize(out)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<DVec3, D::Error> {
    match Vec::<f64>::deserialize(from)?[..] {
        [x, y] => Ok(DVec3::new(x, y, 0.0)),
        [x, y, z] => Ok(DVec3::new(x, y, z)),
        _ => Err(D::Error::custom("expected two or three coordinates, such as [1, 0]")),
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Point(#[serde(with = "self")] DVec3);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Points(Vec<Point>);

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
