//! Points as files give them: two or three coordinates. Use with `#[serde(with = "point")]`.

use glam::DVec3;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Writes two coordinates when z is 0.
pub fn serialize<S: Serializer>(point: &DVec3, out: S) -> Result<S::Ok, S::Error> {
    point.to_array()[..if point.z == 0.0 { 2 } else { 3 }].serialize(out)
}

/// Reads two or three finite coordinates. A missing z is 0.
pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<DVec3, D::Error> {
    let point = match Vec::<f64>::deserialize(input)?[..] {
        [x, y] => DVec3::new(x, y, 0.0),
        [x, y, z] => DVec3::new(x, y, z),
        _ => return Err(Error::custom("expected two or three coordinates, such as [1, 0]")),
    };
    if point.is_finite() { Ok(point) } else { Err(Error::custom("a coordinate is not finite")) }
}

/// The same for a list of points.
pub mod list {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Point(#[serde(with = "super")] DVec3);

    /// Writes each point as [`point::serialize`](super::serialize) does.
    pub fn serialize<S: Serializer>(points: &[DVec3], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(points.iter().copied().map(Point))
    }

    /// Reads each point as [`point::deserialize`](super::deserialize) does.
    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<DVec3>, D::Error> {
        Ok(Vec::<Point>::deserialize(input)?.into_iter().map(|point| point.0).collect())
    }
}
