//! Where lines start and stop, when the author says so.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A scene file's `[trace]` table, which holds what `--seeds`, `--bounds` and `--capture-radius` give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trace {
    /// A line ends this far from the origin.
    pub bounds: Option<f64>,
    /// A line ends this close to a charge.
    pub capture_radius: Option<f64>,
    /// One line starts at each, and there are no others.
    pub seeds: Option<SeedPoints>,
    /// Whether each of those gives a line against the field too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub both_ways: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SeedPoints(pub Arc<[DVec3]>);

impl Trace {
    pub(crate) fn validation_error(&self) -> Option<&'static str> {
        let mut lengths = [self.bounds, self.capture_radius].into_iter().flatten();
        (!lengths.all(|length| length > 0.0 && length.is_finite()))
            .then_some("`bounds` and `capture_radius` must be numbers above zero")
    }
}

impl Serialize for SeedPoints {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        compute::scene::point::list::serialize(&self.0, out)
    }
}

impl<'de> Deserialize<'de> for SeedPoints {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(compute::scene::point::list::deserialize(input)?.into()))
    }
}
