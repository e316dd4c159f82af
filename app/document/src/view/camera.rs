//! The camera, and how it frames a scene.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::RangeInclusive;

use compute::scene::{Extent, Model, Scene};
use glam::{DVec2, DVec3, Vec2};
use serde::{Deserialize, Serialize};

/// A view of a scene that suits a canvas of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The point in the middle of the canvas.
    pub target: DVec3,
    /// The scene length from the target to the canvas's nearer edge.
    pub half_span: f64,
    /// Left out, the camera looks straight down on the xy plane with no perspective.
    pub orbit: Option<Orbit>,
}

/// Degrees round the target, with y up. At zero the eye is on the z axis, as in the plane view.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Orbit {
    pub yaw: f64,
    pub pitch: f64,
    /// Whether the projection is parallel, and not in perspective.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parallel: bool,
}

impl Orbit {
    /// The views along the axes, by the side that they look from.
    pub const STANDARD: [(&str, Self); 6] = [
        ("front", Self::new(0.0, 0.0)),
        ("right", Self::new(90.0, 0.0)),
        ("top", Self::new(0.0, 90.0)),
        ("back", Self::new(180.0, 0.0)),
        ("left", Self::new(-90.0, 0.0)),
        ("bottom", Self::new(0.0, -90.0)),
    ];

    /// In perspective.
    pub const fn new(yaw: f64, pitch: f64) -> Self {
        Self { yaw, pitch, parallel: false }
    }
}

impl Default for Orbit {
    fn default() -> Self {
        Self::new(32.0, 20.0)
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: DVec3::ZERO, half_span: 2.0, orbit: None }
    }
}

impl Camera {
    /// From the narrowest view to the widest.
    pub const HALF_SPANS: RangeInclusive<f64> = 1e100_f64.recip()..=1e100;

    /// Frames a scene on a canvas of this size: from an orbit in the `3d` model, else flat.
    pub fn framing(scene: &Scene, size: Vec2) -> Self {
        let orbit = (scene.model == Model::ThreeD).then(Orbit::default);
        Self { orbit, ..Self::default() }.fitted(Self::framed_extent(scene), size)
    }

    /// What a view of the whole scene should hold. The lines of a few charges loop far out, and a
    /// cloud of many seldom fills the corners of its box.
    pub fn framed_extent(scene: &Scene) -> Extent {
        let (extent, count) = (scene.extent(), scene.charges.len());
        let positions = || scene.charges.iter().map(|charge| scene.place(charge.at));
        if count > 0 && (scene.is_on_grid() || scene.radii.len() == count && count <= 6) {
            // Lines reach some ångströms past the atoms, however small the molecule is.
            let centre = Extent::of(positions()).centre();
            let radius =
                positions().map(|at| at.distance_squared(centre)).fold(0.0, f64::max).sqrt();
            let margin = if scene.is_on_grid() {
                scene.radii.iter().copied().fold(0.0, f64::max) + 2.0 * scene.angstrom()
            } else {
                1.6 * scene.angstrom()
            };
            let half = (0.84 * radius + margin) / 3f64.sqrt();
            return Extent { min: centre - half, max: centre + half };
        }
        let (centre, has_bodies) =
            (extent.centre(), scene.model == Model::ThreeD && !scene.bodies.is_empty());
        if extent.is_empty() || (Extent::of(positions()) != extent && !has_bodies) {
            return extent;
        }
        let factor = if has_bodies {
            if scene.background_field == DVec3::ZERO && scene.bodies.plane().is_none() {
                0.82
            } else {
                1.0
            }
        } else if count <= 6 {
            1.0 + 0.9 / count as f64
        } else if scene.model == Model::ThreeD {
            positions().map(|at| at.distance_squared(centre)).fold(0.0, f64::max).sqrt()
                / extent.radius()
                * 0.92
        } else {
            1.0
        };
        Extent::of([extent.min, extent.max].map(|corner| centre + (corner - centre) * factor))
    }

    /// Keeps the direction, and frames `extent` with a margin for its lines.
    pub fn fitted(self, extent: Extent, size: Vec2) -> Self {
        let radius = extent.radius();
        let half_span = if self.orbit.is_some() {
            radius * 1.35
        } else {
            let half = (extent.max - extent.min).truncate().max(DVec2::ZERO) / 2.0;
            let size = size.max(Vec2::ONE).as_dvec2();
            ((half + radius * 0.7) * size.min_element() / size).max_element().max(radius * 1.2)
        };
        Self { target: extent.centre(), half_span, ..self }
    }

    /// Orbits the target by a drag of so many points, leaving the plane view if need be.
    pub fn rotate(&mut self, drag: Vec2) {
        let orbit = self.orbit.get_or_insert(Orbit::new(0.0, 0.0));
        orbit.yaw = (orbit.yaw - f64::from(drag.x) * 0.35 + 180.0).rem_euclid(360.0) - 180.0;
        let max_pitch = FRAC_PI_2.to_degrees();
        orbit.pitch = (orbit.pitch + f64::from(drag.y) * 0.35).clamp(-max_pitch, max_pitch);
    }

    /// The camera a fraction `t` of the way to `other`.
    pub fn lerp(self, other: Self, t: f64) -> Self {
        if t <= 0.0 || t >= 1.0 {
            return if t <= 0.0 { self } else { other };
        }
        let orbit = self.orbit.or(other.orbit).map(|_| {
            let level = Orbit::new(0.0, 0.0);
            let (from, to) = (self.orbit.unwrap_or(level), other.orbit.unwrap_or(level));
            let turn = ((to.yaw - from.yaw).to_radians() + PI).rem_euclid(TAU) - PI;
            Orbit {
                yaw: from.yaw + turn.to_degrees() * t,
                pitch: from.pitch + (to.pitch - from.pitch) * t,
                parallel: other.orbit.unwrap_or(from).parallel,
            }
        });
        let half_span = self.half_span * (other.half_span / self.half_span).powf(t);
        Self { target: self.target.lerp(other.target, t), half_span, orbit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transition_turns_the_short_way() {
        let at = |yaw| Camera { orbit: Some(Orbit::new(yaw, 0.0)), ..Camera::default() };
        assert!((at(170.0).lerp(at(-170.0), 0.5).orbit.unwrap().yaw - 180.0).abs() < 1e-9);
    }
}
