//! A scene file's `[camera]` table.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::point::Point;
use crate::view::{Camera, Orbit};

/// The `[camera]` table. An empty one frames the scene.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedCamera {
    target: Option<Point>,
    half_span: Option<HalfSpan>,
    orbit: Option<Orbit>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct HalfSpan(#[serde(deserialize_with = "half_span")] f64);

impl From<Option<Camera>> for SavedCamera {
    fn from(camera: Option<Camera>) -> Self {
        camera.map_or_else(Self::default, |camera| Self {
            target: Some(camera.target.into()),
            half_span: Some(HalfSpan(camera.half_span)),
            orbit: camera.orbit,
        })
    }
}

impl From<SavedCamera> for Option<Camera> {
    fn from(saved: SavedCamera) -> Self {
        let default = Camera::default();
        (saved != SavedCamera::default()).then(|| Camera {
            target: saved.target.map_or(default.target, Into::into),
            half_span: saved.half_span.map_or(default.half_span, |span| span.0),
            orbit: saved.orbit,
        })
    }
}

fn half_span<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let span = Some(f64::deserialize(from)?).filter(|span| Camera::HALF_SPANS.contains(span));
    span.ok_or_else(|| Error::custom("expected a positive length from 1e-100 to 1e100"))
}
