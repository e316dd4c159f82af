//! Where a scene lies, and the coordinates in which f32 holds it best.

use glam::{DVec3, Vec3};

/// An axis-aligned box in scene coordinates.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Extent {
    /// The corner with the lowest coordinates.
    pub min: DVec3,
    /// The corner with the highest.
    pub max: DVec3,
}

impl Extent {
    /// The box that holds no point.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The bounding box of some points.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, at| all.union(Self { min: at, max: at }))
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether it holds no point.
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The middle of the box, or the origin if it is empty.
    pub fn centre(self) -> DVec3 {
        if self.is_empty() { DVec3::ZERO } else { self.min.midpoint(self.max) }
    }

    /// Half the diagonal. A single point or an empty box has no size of its own and gets 1.
    pub fn radius(self) -> f64 {
        let radius = (self.max - self.min).length() / 2.0;
        if self.is_empty() || radius == 0.0 { 1.0 } else { radius }
    }
}

/// Local coordinates, in which the sources lie within about one unit of the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The local origin, in scene coordinates.
    pub centre: DVec3,
    /// Scene lengths in one local unit.
    pub scale: f64,
}

impl Frame {
    /// The scale is a power of two and the centre a round multiple of it, so that f32 input near
    /// the origin keeps every bit and a symmetric scene stays symmetric.
    pub fn around(extent: Extent) -> Self {
        let scale = extent.radius().log2().ceil().exp2();
        let grain = scale / 4.0;
        Self { centre: (extent.centre() / grain).round() * grain, scale }
    }

    /// The distance from a source at which f32 local coordinates still give the direction to it
    /// within a milliradian.
    pub(crate) fn min_gap(&self) -> f64 {
        self.scale / 8192.0
    }

    /// A point in local coordinates, rounded to f32.
    #[inline]
    pub fn local_from_scene(&self, at: DVec3) -> Vec3 {
        ((at - self.centre) * self.scale.recip()).as_vec3()
    }

    /// A point in scene coordinates.
    #[inline]
    pub fn scene_from_local(&self, at: Vec3) -> DVec3 {
        self.centre + at.as_dvec3() * self.scale
    }
}

/// The part of space within `radius` of `centre`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball {
    /// In scene coordinates.
    pub centre: DVec3,
    /// In the scene's unit of length.
    pub radius: f64,
}
