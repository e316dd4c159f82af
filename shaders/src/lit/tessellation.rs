//! Balls, tubes and cones as triangles, for files that hold nothing else.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use super::mesh::{Mesh, Rgba, Vertex};
use super::primitives::{Ball, Cone, Tube};

/// A circle of a surface of revolution.
struct Ring {
    centre: DVec3,
    axis: DVec3,
    radius: f64,
    /// The part of its normal that lies along the axis.
    slope: f64,
    colour: Rgba,
}

/// Joins rings that follow one another along their axes. Each starts as near as it can to where the
/// last did, so that the surface does not twist.
fn swept(rings: impl Iterator<Item = Ring>, sides: usize) -> Mesh {
    let (mut vertices, mut first) = (Vec::new(), DVec3::ZERO);
    for Ring { centre, axis, radius, slope, colour } in rings {
        first = first
            .reject_from_normalized(axis)
            .try_normalize()
            .unwrap_or_else(|| axis.any_orthonormal_vector());
        vertices.extend((0..=sides).map(|side| {
            let (sin, cos) = (TAU * side as f64 / sides as f64).sin_cos();
            let out = first * cos + axis.cross(first) * sin;
            let normal = (out * (1.0 - slope * slope).max(0.0).sqrt() + axis * slope).as_vec3();
            Vertex { at: centre + out * radius, normal, colour }
        }));
    }
    Mesh::grid(vertices, sides + 1)
}

impl Ball {
    pub fn mesh(&self, sides: usize) -> Mesh {
        let ring = |k: usize| {
            let (sin, cos) = (PI * k as f64 / (sides / 2) as f64).sin_cos();
            let centre = self.centre - DVec3::Y * self.radius * cos;
            Ring {
                centre,
                axis: DVec3::Y,
                radius: self.radius * sin,
                slope: -cos,
                colour: self.colour,
            }
        };
        swept((0..=sides / 2).map(ring), sides)
    }
}

impl Tube {
    /// It is opaque, and tapers where it fades.
    pub fn mesh(&self, sides: usize) -> Mesh {
        let last = self.points.len().saturating_sub(1);
        let is_loop = last > 2 && self.points[0] == self.points[last];
        let ring = |(k, &(centre, [r, g, b, a])): (usize, &(DVec3, Rgba))| {
            let [before, after] = match is_loop {
                true => [(k + last - 1) % last, (k + 1) % last],
                false => [k.max(1) - 1, (k + 1).min(last)],
            };
            let axis = (self.points[after].0 - self.points[before].0).try_normalize()?;
            let radius = self.radius * f64::from(a) / 255.0;
            Some(Ring { centre, axis, radius, slope: 0.0, colour: [r, g, b, 255] })
        };
        swept(self.points.iter().enumerate().filter_map(ring), sides)
    }
}

impl Cone {
    pub fn mesh(&self, sides: usize) -> Mesh {
        let (axis, length) = (self.tip - self.base).normalize_and_length();
        let ([r, g, b, _], lean) = (self.colour, self.radius / self.radius.hypot(length));
        let profile = [
            (self.base, 0.0, -1.0),
            (self.base, self.radius, -1.0),
            (self.base, self.radius, lean),
            (self.tip, 0.0, lean),
        ];
        let ring =
            |(centre, radius, slope)| Ring { centre, axis, radius, slope, colour: [r, g, b, 255] };
        swept(profile.into_iter().map(ring), sides)
    }
}
