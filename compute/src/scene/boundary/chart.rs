//! Orthogonal coordinates on a surface.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};

use super::curve::Curve;
use super::roots::{lerp, root};
use super::surface::{Axes, Segment};

/// Coordinates (u, v) for which ∂u × ∂v is along the surface's normal.
#[derive(Clone, Copy, Debug)]
pub struct Chart {
    pub axes: Axes,
    /// With one, u is the angle about z and v the fraction along it. Without, they are x and y.
    pub meridian: Option<Segment>,
    /// Angles are taken within half a turn of this one.
    pub middle: f64,
}

/// The fewest equal parts of an angle that are each within a right angle.
pub fn quarters(angle: f64) -> usize {
    ((angle.abs() / FRAC_PI_2 - 1e-6).ceil() as usize).max(1)
}

impl Chart {
    pub fn flat(axes: Axes) -> Self {
        Self { axes, meridian: None, middle: 0.0 }
    }

    pub fn round(axes: Axes, meridian: Segment) -> Self {
        Self { axes, meridian: Some(meridian), middle: 0.0 }
    }

    pub fn point(&self, at: DVec2) -> DVec3 {
        self.axes.point(match &self.meridian {
            None => at.extend(0.0),
            Some(meridian) => {
                let place = meridian.point(at.y);
                (DVec2::from_angle(at.x) * place.x).extend(place.y)
            }
        })
    }

    pub fn coordinates(&self, at: DVec3) -> DVec2 {
        let local = self.axes.local(at);
        let Some(meridian) = &self.meridian else { return local.truncate() };
        let angle = local.y.atan2(local.x);
        let fraction = meridian.fraction_of(DVec2::new(local.truncate().length(), local.z));
        DVec2::new(angle + ((self.middle - angle) / TAU).round() * TAU, fraction)
    }

    /// The length of a unit step in each coordinate.
    pub fn scale(&self, at: DVec2) -> DVec2 {
        self.meridian.map_or(DVec2::ONE, |it| DVec2::new(it.point(at.y).x.abs(), it.length()))
    }

    /// A parameter beside that of a point of a curve, if the point is on the axis and so has no angle.
    fn off_axis(&self, curve: &Curve, along: f64, at: DVec3) -> Option<f64> {
        let (size, radius) =
            (self.meridian?.from.distance(self.meridian?.to), self.axes.meridional(at).x);
        (radius < 1e-6 * size && radius < 1e-6 * self.axes.meridional(curve.point(0.5)).x)
            .then(|| lerp(along, curve.parameter(0.5), 1e-6))
    }

    /// The coordinates of a point of a curve.
    pub fn place(&self, curve: &Curve, along: f64) -> DVec2 {
        let at = curve.at(along);
        let (place, beside) = (self.coordinates(at), self.off_axis(curve, along, at));
        beside.map_or(place, |beside| place.with_x(self.coordinates(curve.at(beside)).x))
    }

    /// The components of a curve's unit tangent along the two coordinate lines.
    pub fn direction(&self, curve: &Curve, along: f64) -> DVec2 {
        let heading = curve.heading(along);
        let (at, tangent) =
            self.off_axis(curve, along, heading.0).map_or(heading, |it| curve.heading(it));
        let tangent = self.axes.components(tangent);
        let Some(meridian) = &self.meridian else { return tangent.truncate() };
        let at = self.coordinates(at);
        let out = DVec2::from_angle(at.x);
        let across = DVec2::new(out.dot(tangent.truncate()), tangent.z);
        DVec2::new(out.perp_dot(tangent.truncate()), meridian.tangent(at.y).dot(across))
    }

    /// The parameter at which a curve with these ends has a value of one coordinate.
    pub fn solve(&self, curve: &Curve, ends: &[DVec2; 2], axis: usize, value: f64) -> f64 {
        let miss = |along| self.place(curve, along)[axis] - value;
        root(miss, (curve.from, ends[0][axis] - value), (curve.to, ends[1][axis] - value))
    }
}
