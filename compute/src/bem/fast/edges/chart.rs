//! An edge's coordinates. `kernels/cuda/edges.cuh` is the CUDA version.
//!
//! Round a straight edge they are bispherical, with the foci at its ends: τ = ln(d₁/d₂), the angle
//! about it, and ln w, where w = tan(α/2) and the edge subtends π − α. Near an end they become
//! spherical, with the logarithm of the radius. Round a circle, τ is the azimuth and w the distance.

use std::f32::consts::PI;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use glam::{DVec3, Mat3A, Vec3A};
use kernels::bodies::*;

use crate::simd::{Floats, Vectors, atan2, ln, splat};

/// How far from its line or its circle an edge may stray.
const MAX_STRAY: f64 = 1e-7;
/// A chart covers points up to this fraction of the largest edge's size from its edge,
const REACH: f32 = 0.15;
/// and of a circle's radius.
const CIRCLE_REACH: f32 = 0.6;

/// The largest of these curves that are straight or on a circle, each once. A curve is given by five
/// points, evenly spread from end to end.
pub(crate) fn edges_through(curves: impl Iterator<Item = [DVec3; 5]>) -> Vec<SharpEdge> {
    let size = |edge: &SharpEdge| 2.0 * (edge.half_length + edge.radius);
    let all = curves.filter_map(|points| straight(points).or_else(|| circular(points)));
    let mut all: Vec<_> = all.filter(|edge| size(edge) > 8.0 * MIN_END_DISTANCE).collect();
    all.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let (reach, mut edges) = (REACH * all.first().map_or(0.0, size), Vec::new());
    for edge in all {
        let is_same = |other: &SharpEdge| {
            Vec3A::from(edge.origin).distance(other.origin.into()) < 1e-6
                && Vec3A::from(edge.axes[2]).cross(other.axes[2].into()).length() < 1e-5
                && (edge.half_length - other.half_length).hypot(edge.radius - other.radius) < 1e-6
        };
        if edges.len() < MAX_EDGES && !edges.iter().any(is_same) {
            let most = if edge.radius > 0.0 { CIRCLE_REACH * edge.radius } else { reach };
            edges.push(SharpEdge { reach: reach.min(most), ..edge });
        }
    }
    edges
}

fn about(origin: DVec3, axis: DVec3) -> SharpEdge {
    let (x, y) = axis.any_orthonormal_pair();
    let axes = [x, y, axis].map(|it| it.as_vec3().into());
    SharpEdge { origin: origin.as_vec3().into(), axes, ..SharpEdge::zeroed() }
}

fn straight(points @ [first, .., last]: [DVec3; 5]) -> Option<SharpEdge> {
    let (axis, length) = ((last - first).try_normalize()?, first.distance(last) as f32);
    points.iter().all(|at| (*at - first).cross(axis).length() < MAX_STRAY).then(|| SharpEdge {
        half_length: length / 2.0,
        max_along: (length / MIN_END_DISTANCE).ln(),
        ..about(first.midpoint(last), axis)
    })
}

fn circular(points: [DVec3; 5]) -> Option<SharpEdge> {
    let (a, b) = (points[1] - points[0], points[3] - points[0]);
    let (area, chords) = (a.cross(b), b * a.length_squared() - a * b.length_squared());
    let centre = points[0] + chords.cross(area) / (2.0 * area.length_squared());
    let (axis, radius) = (area.try_normalize()?, centre.distance(points[0]));
    let stray = |at: &DVec3| (at.distance(centre) - radius).hypot((*at - centre).dot(axis));
    // A larger circle's centre is too far off for f32.
    (radius < 2.0 && points.iter().all(|at| stray(at) < MAX_STRAY)).then(|| SharpEdge {
        radius: radius as f32,
        max_along: PI,
        ..about(centre, axis)
    })
}

/// The squared distance from an edge. Past an end it is a little more, so that of the edges that
/// meet there the one that is seen most squarely is the nearest.
#[inline(always)]
pub(super) fn remoteness<S: Simd>(edge: &SharpEdge, at: Vectors<S>) -> Floats<S> {
    let away = at - Vectors::splat(at.x.simd, edge.origin);
    let along = away.dot(Vectors::splat(at.x.simd, edge.axes[2]));
    let across = Vectors::splat(at.x.simd, edge.axes[2]).mul_add(-along, away);
    let (mut squared, past) = (across.dot(across), (along.abs() - edge.half_length).max(0.0));
    if edge.radius > 0.0 {
        squared = squared.sqrt() - edge.radius;
        squared *= squared;
    }
    (past * PAST_END_WEIGHT).mul_add(past, squared)
}

/// Sixteen points, each with an edge.
pub(super) struct Charted<S: Simd> {
    /// From the edge's origin, along its axes.
    own: Vectors<S>,
    half_length: Floats<S>,
    radius: Floats<S>,
    reach: Floats<S>,
    max_along: Floats<S>,
}

impl<S: Simd> Charted<S> {
    #[inline(always)]
    pub fn new(edge: &SharpEdge, at: Vectors<S>) -> Self {
        let (simd, [x, y, z]) = (at.x.simd, edge.axes);
        let away = at - Vectors::splat(simd, edge.origin);
        Self {
            own: Vectors {
                x: away.dot(Vectors::splat(simd, x)),
                y: away.dot(Vectors::splat(simd, y)),
                z: away.dot(Vectors::splat(simd, z)),
            },
            half_length: splat(simd, edge.half_length),
            radius: splat(simd, edge.radius),
            reach: splat(simd, edge.reach),
            max_along: splat(simd, edge.max_along),
        }
    }

    /// With the lanes of `other` where the mask is set.
    #[inline(always)]
    pub fn select(self, mask: crate::simd::Mask<S>, other: Self) -> Self {
        Self {
            own: Vectors::select(mask, other.own, self.own),
            half_length: mask.select(other.half_length, self.half_length),
            radius: mask.select(other.radius, self.radius),
            reach: mask.select(other.reach, self.reach),
            max_along: mask.select(other.max_along, self.max_along),
        }
    }

    /// From the edge, in the plane that cuts it squarely.
    #[inline(always)]
    pub fn across(&self) -> [Floats<S>; 2] {
        let (Vectors { x, y, z }, is_circle) = (self.own, self.radius.simd_gt(0.0));
        if !is_circle.any_true() {
            return [x, y];
        }
        [is_circle.select(x.mul_add(x, y * y).sqrt() - self.radius, x), is_circle.select(z, y)]
    }

    /// The coordinates along the edge, round it and away from it, and the distance from its line.
    /// The second is an angle, and the others run from −1 to 1.
    #[inline(always)]
    pub fn coordinates(&self) -> (Vectors<S>, Floats<S>) {
        let ([x, y], half, is_circle) = (self.across(), self.half_length, self.radius.simd_gt(0.0));
        let (squared, one) = (x.mul_add(x, y.mul_add(y, 1e-20)), splat(x.simd, 1.0));
        let (before, after, distance) = (self.own.z + half, self.own.z - half, squared.sqrt());
        let (first, second) = (before.mul_add(before, squared), after.mul_add(after, squared));
        let product = (first * second).max(1e-36).sqrt();
        let w = distance * half * 2.0 / (product - before.mul_add(after, squared)).max(1e-20);
        // For a small w, the distance is w times this.
        let unit = half * 4.0 / ((first + second) / product + 2.0);
        let scaled = is_circle.select(distance, w * unit);
        let most = (self.reach.recip() + is_circle.select(one * 0.0, (unit * MAX_TANGENT).recip()))
            .recip();
        let span = ln((most / MIN_EDGE_DISTANCE).max(1.01));
        let away = ln((scaled / MIN_EDGE_DISTANCE).max(1e-9)) / span;
        let mut along = ln(first / second) * 0.5;
        if is_circle.any_true() {
            along = is_circle.select(atan2(self.own.y, self.own.x), along);
        }
        (Vectors { x: along / self.max_along, y: atan2(y, x), z: away.mul_sub(2.0, 1.0) }, distance)
    }
}

/// The point that has these coordinates.
pub(super) fn point(edge: &SharpEdge, coordinates: Vec3A) -> Vec3A {
    let (along, (sin, cos)) = (coordinates.x * edge.max_along, coordinates.y.sin_cos());
    let up_to = |most: f32| {
        MIN_EDGE_DISTANCE * (most / MIN_EDGE_DISTANCE).powf(coordinates.z.midpoint(1.0))
    };
    let own = if edge.radius > 0.0 {
        let distance = up_to(edge.reach);
        let out = glam::Vec2::from_angle(along) * (edge.radius + distance * cos);
        out.extend(distance * sin).into()
    } else {
        let (half, cosh) = (edge.half_length, along.cosh());
        let unit = 2.0 * half / (1.0 + cosh);
        let w = up_to((edge.reach.recip() + (unit * MAX_TANGENT).recip()).recip()) / unit;
        let own = Vec3A::new(2.0 * w * cos, 2.0 * w * sin, along.sinh() * (1.0 + w * w));
        own * (half / (cosh + 1.0 + (cosh - 1.0) * w * w))
    };
    Mat3A::from_cols_array_2d(&edge.axes) * own + Vec3A::from(edge.origin)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd::simd_level;

    #[test]
    fn a_point_has_the_coordinates_that_it_was_made_from() {
        let marks = [0.0, 0.25, 0.5, 0.75, 1.0];
        let line = marks.map(|t| DVec3::new(0.1 + 0.5 * t, 0.2 * t, -0.3 * t));
        let arc = marks.map(|t| DVec3::new(0.4 * t.cos(), 0.1, 0.4 * t.sin()));
        let helix = marks.map(|t| DVec3::new(t.cos(), t, t.sin()));
        let mut back = line;
        back.reverse();
        let edges = edges_through([line, arc, helix, back].into_iter());
        assert_eq!(edges.len(), 2);
        let mut random = fastrand::Rng::with_seed(1);
        for edge in edges.iter().cycle().take(2000) {
            let given = Vec3A::from([0.99, 3.0, 1.0].map(|most| most * (2.0 * random.f32() - 1.0)));
            let at = point(edge, given).into();
            let found: Vec3A = dispatch!(simd_level(), simd => {
                Charted::new(edge, Vectors::splat(simd, at)).coordinates().0.lane(0).into()
            });
            assert!(found.distance(given) < 5e-3, "{given} became {found}");
        }
    }
}
