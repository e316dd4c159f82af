//! Names for the things in a scene.

use std::fmt;

/// A charge, a shape or a body, by its index in the scene's list of that kind.
///
/// It prints as users count, from 1: `Conductor(0)` is "conductor 1".
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum SourceId {
    /// An index into [`Scene::charges`](super::Scene::charges).
    Charge(u32),
    /// An index into [`Scene::shapes`](super::Scene::shapes).
    Shape(u32),
    /// An index into [`Bodies::conductors`](super::Bodies::conductors).
    Conductor(u32),
    /// An index into [`Bodies::space_charges`](super::Bodies::space_charges).
    SpaceCharge(u32),
    /// An index into [`Bodies::dielectrics`](super::Bodies::dielectrics). No line ends on one.
    Dielectric(u32),
}

impl SourceId {
    /// Whether it is a conductor, a space charge or a dielectric.
    pub fn is_body(self) -> bool {
        !matches!(self, Self::Charge(_) | Self::Shape(_))
    }

    /// Whether it is a conductor or a dielectric.
    pub fn has_surface_charge(self) -> bool {
        matches!(self, Self::Conductor(_) | Self::Dielectric(_))
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Charge(index) => write!(out, "charge {}", index + 1),
            Self::Shape(index) => write!(out, "shape {}", index + 1),
            Self::Conductor(index) => write!(out, "conductor {}", index + 1),
            Self::SpaceCharge(index) => write!(out, "space charge {}", index + 1),
            Self::Dielectric(index) => write!(out, "dielectric {}", index + 1),
        }
    }
}
