//! Signed distance functions and ray intersections of the solids that bodies are made of, each
//! about its own origin.

use std::sync::Arc;

use glam::{DVec3, Vec2Swizzles};

use super::planar;
use super::revolved::Revolved;
use crate::scene::body::{Mesh, Side};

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
    Sphere {
        radius: f64,
    },
    /// Aligned with the axes.
    Box {
        half: DVec3,
    },
    /// A cylinder along z.
    Cylinder {
        radius: f64,
        half_length: f64,
    },
    /// An anticlockwise polygon extruded along z.
    Prism {
        sides: Vec<Side>,
        half_depth: f64,
    },
    Revolved(Revolved),
    Mesh {
        mesh: Arc<Mesh>,
        scale: f64,
    },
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
            Self::Prism { ref sides, half_depth } => planar::half_size(sides).extend(half_depth),
            Self::Revolved(ref round) => planar::half_size(&round.sides).xyx(),
            Self::Mesh { ref mesh, scale } => mesh.extent().max.max(-mesh.extent().min) * scale,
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
            Self::Prism { sides, half_depth } => {
                2.0 * sides.iter().map(Side::area).sum::<f64>() * half_depth
            }
            Self::Revolved(round) => round.volume(),
            Self::Mesh { mesh, scale } => mesh.volume() * scale.powi(3),
            Self::HalfSpace => f64::INFINITY,
        }
    }

    /// The solid with the same cross-section at z = 0 and no ends near it.
    pub fn infinite_along_z(self) -> Self {
        let far = INFINITE_RATIO * self.half_size().truncate().max_element();
        match self {
            Self::Box { half } => Self::Box { half: half.with_z(far) },
            Self::Cylinder { radius, .. } => Self::Sphere { radius },
            Self::Prism { sides, .. } => Self::Prism { sides, half_depth: far },
            _ => self,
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
            _ => self.clone(),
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
            Self::Prism { ref sides, half_depth } => {
                let (level, length) = along.truncate().normalize_and_length();
                planar::support(sides, level) * length + half_depth * along.z.abs()
            }
            Self::Revolved(ref round) => round.support(along),
            Self::Mesh { ref mesh, scale } => mesh.support(along) * scale,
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
            Self::Prism { ref sides, half_depth } => {
                let (distance, normal) = planar::nearest(sides, at.truncate(), false);
                intersection(
                    Nearest { distance, normal: normal.extend(0.0) },
                    between(DVec3::Z, half_depth),
                )
            }
            Self::Revolved(ref round) => {
                let (distance, normal) = round.nearest(at);
                Nearest { distance, normal }
            }
            Self::Mesh { ref mesh, scale } => {
                let (distance, normal) = mesh.nearest(at / scale);
                Nearest { distance: distance * scale, normal }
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
            Self::Prism { ref sides, half_depth } => {
                let ranges = planar::crossings(sides, origin.truncate(), direction.truncate());
                ranges.into_iter().for_each(|range| report(range, slab(2, half_depth)));
            }
            Self::Revolved(ref round) => {
                round
                    .crossings(origin, direction)
                    .into_iter()
                    .for_each(|range| report(range, EVERYWHERE));
            }
            Self::Mesh { ref mesh, scale } => {
                let mut hits = Vec::new();
                mesh.hits(origin / scale, direction / scale, |t, _| hits.push(t));
                hits.sort_by(f64::total_cmp);
                hits.chunks_exact(2).for_each(|pair| report((pair[0], pair[1]), EVERYWHERE));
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
