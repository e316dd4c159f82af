//! Signed distance functions and ray intersections of the solids that bodies are made of, each
//! about its own origin.

use glam::{DVec2, DVec3};

use crate::scene::body::{sides, signed_area};

/// How many times its width a solid is extruded to count as infinite.
const INFINITE_RATIO: f64 = 1e6;

/// The closest part of a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// Negative inside the body.
    pub distance: f64,
    /// The unit vector out of the body.
    pub normal: DVec3,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Primitive {
    /// In `2d`, also the cross-section of an upright cylinder.
    Sphere { radius: f64 },
    /// Aligned with the axes.
    Box { half: DVec3 },
    /// A cylinder along z.
    Cylinder { radius: f64, half_length: f64 },
    /// An anticlockwise polygon extruded along z.
    Prism { corners: Vec<DVec2>, half_depth: f64 },
    /// Everything below y = 0.
    HalfSpace,
}

/// A range of a line's parameter, empty when it runs backwards.
type Range = (f64, f64);
const EVERYWHERE: Range = (f64::NEG_INFINITY, f64::INFINITY);
const NOWHERE: Range = (f64::INFINITY, f64::NEG_INFINITY);

impl Primitive {
    pub fn half_size(&self) -> DVec3 {
        match *self {
            Self::Sphere { radius } => DVec3::splat(radius),
            Self::Box { half } => half,
            Self::Cylinder { radius, half_length } => DVec3::new(radius, radius, half_length),
            Self::Prism { ref corners, half_depth } => {
                let farthest = corners.iter().fold(DVec2::ZERO, |far, at| far.max(at.abs()));
                farthest.extend(half_depth)
            }
            Self::HalfSpace => DVec3::INFINITY,
        }
    }

    /// A cylinder counts only as far as `half_depth` from its middle.
    pub fn volume(&self, half_depth: f64) -> f64 {
        use std::f64::consts::PI;
        match self {
            Self::Sphere { radius } => 4.0 / 3.0 * PI * radius.powi(3),
            Self::Box { half } => 8.0 * half.element_product(),
            Self::Cylinder { radius, half_length } => {
                2.0 * PI * radius * radius * half_length.min(half_depth)
            }
            Self::Prism { corners, half_depth } => 2.0 * signed_area(corners) * half_depth,
            Self::HalfSpace => f64::INFINITY,
        }
    }

    /// The solid with the same cross-section at z = 0 and no ends near it.
    pub fn infinite_along_z(self) -> Self {
        let far = INFINITE_RATIO * self.half_size().truncate().max_element();
        match self {
            Self::Box { half } => Self::Box { half: half.with_z(far) },
            Self::Cylinder { radius, .. } => Self::Sphere { radius },
            Self::Prism { corners, .. } => Self::Prism { corners, half_depth: far },
            Self::Sphere { .. } | Self::HalfSpace => self,
        }
    }

    /// What a wall of this thickness encloses. A cylinder's bore runs out through its ends.
    pub fn inset(&self, wall: f64) -> Self {
        match *self {
            Self::Sphere { radius } => Self::Sphere { radius: radius - wall },
            Self::Box { half } => Self::Box { half: half - wall },
            Self::Cylinder { radius, half_length } => Self::Cylinder {
                radius: radius - wall,
                half_length: half_length + INFINITE_RATIO * radius,
            },
            Self::Prism { .. } | Self::HalfSpace => self.clone(),
        }
    }

    /// The support function: how far the solid extends along a unit vector.
    pub fn support(&self, along: DVec3) -> f64 {
        match *self {
            Self::Sphere { radius } => radius,
            Self::Box { half } => half.dot(along.abs()),
            Self::Cylinder { radius, half_length } => {
                radius * along.truncate().length() + half_length * along.z.abs()
            }
            Self::Prism { ref corners, half_depth } => {
                let supports = corners.iter().map(|corner| corner.dot(along.truncate()));
                supports.fold(f64::NEG_INFINITY, f64::max) + half_depth * along.z.abs()
            }
            Self::HalfSpace => f64::INFINITY,
        }
    }

    pub fn nearest(&self, at: DVec3) -> Nearest {
        let between = |axis: DVec3, half: f64| {
            let along = at.dot(axis);
            Nearest { distance: along.abs() - half, normal: axis * along.signum() }
        };
        let round = |offset: DVec3, radius: f64| {
            let (normal, length) = offset.normalize_and_length();
            Nearest { distance: length - radius, normal }
        };
        match *self {
            Self::Sphere { radius } => round(at, radius),
            Self::Box { half } => {
                let sides = intersection(between(DVec3::X, half.x), between(DVec3::Y, half.y));
                intersection(sides, between(DVec3::Z, half.z))
            }
            Self::Cylinder { radius, half_length } => {
                intersection(round(at.with_z(0.0), radius), between(DVec3::Z, half_length))
            }
            Self::Prism { ref corners, half_depth } => {
                intersection(nearest_side(corners, at.truncate()), between(DVec3::Z, half_depth))
            }
            Self::HalfSpace => Nearest { distance: at.y, normal: DVec3::Y },
        }
    }

    /// Gives each range of t over which `origin + t × direction` is inside.
    pub fn crossings(&self, origin: DVec3, direction: DVec3, mut found: impl FnMut(f64, f64)) {
        let slab = |axis: usize, half: f64| within(origin[axis], direction[axis], -half, half);
        let mut report = |a: Range, b: Range| {
            let (from, to) = overlap(a, b);
            if from < to {
                found(from, to);
            }
        };
        match *self {
            Self::Sphere { radius } => report(chord(origin, direction, radius), EVERYWHERE),
            Self::Box { half } => {
                report(overlap(slab(0, half.x), slab(1, half.y)), slab(2, half.z))
            }
            Self::Cylinder { radius, half_length } => {
                let side = chord(origin.with_z(0.0), direction.with_z(0.0), radius);
                report(side, slab(2, half_length));
            }
            Self::Prism { ref corners, half_depth } => {
                let ends = polygon_crossings(corners, origin.truncate(), direction.truncate());
                ends.chunks_exact(2)
                    .for_each(|pair| report((pair[0], pair[1]), slab(2, half_depth)));
            }
            Self::HalfSpace => {
                report(within(origin.y, direction.y, f64::NEG_INFINITY, 0.0), EVERYWHERE)
            }
        }
    }
}

/// The distance to the intersection of two solids whose surfaces meet at right angles.
fn intersection(a: Nearest, b: Nearest) -> Nearest {
    if a.distance > 0.0 && b.distance > 0.0 {
        let (normal, distance) =
            (a.normal * a.distance + b.normal * b.distance).normalize_and_length();
        Nearest { distance, normal }
    } else if a.distance > b.distance {
        a
    } else {
        b
    }
}

fn nearest_side(corners: &[DVec2], at: DVec2) -> Nearest {
    let (mut offset, mut outward, mut is_inside) = (DVec2::INFINITY, DVec2::X, false);
    for (a, b) in sides(corners) {
        let (side, from_a) = (b - a, at - a);
        let from_side = from_a - side * (from_a.dot(side) / side.length_squared()).clamp(0.0, 1.0);
        if from_side.length_squared() < offset.length_squared() {
            (offset, outward) = (from_side, -side.perp());
        }
        is_inside ^=
            (a.y > at.y) != (b.y > at.y) && (side.perp_dot(from_a) > 0.0) == (side.y > 0.0);
    }
    let sign = if is_inside { -1.0 } else { 1.0 };
    let is_on_side = offset.length_squared() < 1e-24 * outward.length_squared();
    let normal = if is_on_side { outward } else { offset * sign };
    Nearest { distance: offset.length() * sign, normal: normal.normalize().extend(0.0) }
}

fn overlap(a: Range, b: Range) -> Range {
    (a.0.max(b.0), a.1.min(b.1))
}

fn within(start: f64, rate: f64, low: f64, high: f64) -> Range {
    if rate.abs() < 1e-14 {
        return if (low..=high).contains(&start) { EVERYWHERE } else { NOWHERE };
    }
    let (a, b) = ((low - start) / rate, (high - start) / rate);
    (a.min(b), a.max(b))
}

fn chord(origin: DVec3, direction: DVec3, radius: f64) -> Range {
    let rate = direction.length_squared();
    if rate < 1e-28 {
        return if origin.length() <= radius { EVERYWHERE } else { NOWHERE };
    }
    let middle = -origin.dot(direction) / rate;
    let half = ((radius * radius - (origin + direction * middle).length_squared()) / rate).sqrt();
    if half.is_nan() { NOWHERE } else { (middle - half, middle + half) }
}

/// Where a line enters and leaves a polygon, in order.
fn polygon_crossings(corners: &[DVec2], origin: DVec2, direction: DVec2) -> Vec<f64> {
    if direction.length_squared() < 1e-28 {
        let is_inside = nearest_side(corners, origin).distance <= 0.0;
        return if is_inside { vec![EVERYWHERE.0, EVERYWHERE.1] } else { Vec::new() };
    }
    let crossing = |(a, b): (DVec2, DVec2)| {
        let (left_a, left_b) = (direction.perp_dot(a - origin), direction.perp_dot(b - origin));
        ((left_a > 0.0) != (left_b > 0.0)).then(|| {
            let at = a.lerp(b, left_a / (left_a - left_b));
            (at - origin).dot(direction) / direction.length_squared()
        })
    };
    let mut ends: Vec<f64> = sides(corners).filter_map(crossing).collect();
    ends.sort_by(f64::total_cmp);
    ends
}
