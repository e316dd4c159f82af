//! Where the surfaces lie in an edge's chart. Those at a constant angle bound its sectors, and no
//! cell may hold any part of another.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3A};
use kernels::bodies::*;

use super::chart::{Charted, remoteness};
use crate::bem::fast::kernel::sum_of;
use crate::bem::fast::patch::Shape;
use crate::bem::fast::search::ON_SURFACE;
use crate::bem::fast::tree::PatchTree;
use crate::simd::{Floats, LANES, Vectors, splat};

/// No point of a chart is further from its edge than this many times its reach.
const CORNER_REACH: f32 = 1.3;
/// A patch is halved until each part spans no more than this of each coordinate.
const MAX_EXTENT: Vec3A = Vec3A::new(0.06, 0.4, 0.08);
/// Cells keep this far from it, in τ, in the angle and in about ln w. That is more than it bulges
/// between its marks, and keeps them off the edges where it meets a sector's side.
const CLEARANCE: f32 = 0.15;
/// An edge whose surroundings take more parts than this gets no cells.
const MAX_PARTS: usize = 30_000;

/// A box in a chart's coordinates.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Bounds {
    pub fn meets(&self, other: &Self) -> bool {
        (self.low.cmplt(other.high) & other.low.cmplt(self.high)).all()
    }
}

/// Sets an edge's sectors, and gives boxes that cover all other surfaces in its chart.
#[inline(always)]
pub(super) fn survey<S: Simd>(
    simd: S,
    tree: &PatchTree,
    edge: &mut SharpEdge,
) -> Option<Vec<Bounds>> {
    let radius = edge.half_length + edge.radius + CORNER_REACH * edge.reach;
    let (mut radial, mut others) = (Vec::new(), Vec::new());
    for index in tree.within(edge.origin.into(), radius, MAX_PARTS)? {
        let [x, y] =
            Charted::new(edge, marks(simd, tree.shape(index), Vec2::NEG_ONE, Vec2::ONE)).across();
        let points: [Vec2; LANES] = std::array::from_fn(|lane| Vec2::new(x[lane], y[lane]));
        let furthest = points.into_iter().fold(Vec2::ZERO, |best, at| {
            if at.length_squared() > best.length_squared() { at } else { best }
        });
        if points.iter().all(|&at| furthest.normalize().perp_dot(at).abs() < ON_SURFACE) {
            radial.push(furthest);
            radial.extend(
                points
                    .iter()
                    .any(|at| at.dot(furthest.normalize()) < -ON_SURFACE)
                    .then_some(-furthest),
            );
        } else {
            others.push((index, Vec2::NEG_ONE, Vec2::ONE));
        }
    }
    set_sectors(edge, radial)?;
    let mut boxes = Vec::new();
    for _ in 0..MAX_PARTS {
        let Some((index, low, high)) = others.pop() else { return Some(boxes) };
        let shape = tree.shape(index);
        if let Some(axis) = cover(edge, marks(simd, shape, low, high), &mut boxes) {
            let step = (high - low) / 2.0 * Vec2::AXES[axis];
            others.extend([(index, low, high - step), (index, low + step, high)]);
        }
    }
    None
}

/// From a point of each patch that lies at a constant angle. The furthest gives that angle best.
fn set_sectors(edge: &mut SharpEdge, mut points: Vec<Vec2>) -> Option<()> {
    points.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let mut rays: Vec<Vec2> = Vec::new();
    for at in points {
        if !rays.iter().any(|ray| ray.dot(at) > 0.0 && ray.perp_dot(at).abs() < ON_SURFACE) {
            rays.push(at.normalize());
        }
    }
    let mut angles: Vec<f32> = rays.iter().map(|ray| ray.to_angle()).collect();
    angles.sort_by(f32::total_cmp);
    angles.push(angles.first()? + TAU);
    edge.angles.get_mut(..angles.len())?.copy_from_slice(&angles);
    edge.sectors = rays.len() as u32;
    Some(())
}

/// Four rows of four points on a rectangle of a patch's parameters.
#[inline(always)]
fn marks<S: Simd>(simd: S, shape: Shape, low: Vec2, high: Vec2) -> Vectors<S> {
    let spacing = (high - low) / 3.0;
    let u = Floats::from_fn(simd, |lane| (lane % 4) as f32).mul_add(spacing.x, low.x);
    let v = Floats::from_fn(simd, |lane| (lane / 4) as f32).mul_add(spacing.y, low.y);
    let mut at = Vectors::zero(simd);
    for row in shape.position.chunks_exact(shape.patch.terms_u as usize).rev() {
        let mut value = Vectors::zero(simd);
        for &[x, y, z, _] in row.iter().rev() {
            value = value.mul_add(u, Vectors::splat(simd, [x, y, z]));
        }
        at = at.mul_add(v, value);
    }
    at + Vectors::splat(simd, shape.patch.centre)
}

/// Adds boxes round a part of a patch, or else gives the parameter along which to halve it.
#[inline(always)]
fn cover<S: Simd>(edge: &SharpEdge, marks: Vectors<S>, boxes: &mut Vec<Bounds>) -> Option<usize> {
    let simd = marks.x.simd;
    let centre = [sum_of(marks.x), sum_of(marks.y), sum_of(marks.z)].map(|it| it / LANES as f32);
    let centre = Vectors::splat(simd, centre);
    let (size, distance) =
        ((marks - centre).length().reduce_max(), remoteness(edge, centre)[0].sqrt());
    if distance - size > CORNER_REACH * edge.reach {
        return None;
    }
    let mut own = Charted::new(edge, marks).coordinates().0;
    let is_circle = edge.radius > 0.0;
    own.y = unwrapped(own.y, TAU);
    own.x = if is_circle { unwrapped(own.x, 2.0) } else { own.x };
    let low = Vec3A::new(own.x.reduce_min(), own.y.reduce_min(), own.z.reduce_min());
    let high = Vec3A::new(own.x.reduce_max(), own.y.reduce_max(), own.z.reduce_max());
    if (high - low).cmpgt(MAX_EXTENT).any() && 4.0 * size > distance.max(MIN_EDGE_DISTANCE) {
        // Within the chart a part may stay long beside the edge.
        let is_within = low.z > -1.0 && high.z < 1.0 && (is_circle || low.x > -1.0 && high.x < 1.0);
        let (points, unit) = if is_within { (own, MAX_EXTENT) } else { (marks, Vec3A::ONE) };
        let side = |from, to| (Vec3A::from(points.lane(from) - points.lane(to)) / unit).length();
        return Some(usize::from(side(0, 12) + side(3, 15) > side(0, 3) + side(12, 15)));
    }
    let span = (edge.reach / MIN_EDGE_DISTANCE).ln();
    let margin = CLEARANCE * Vec3A::new(edge.max_along.recip(), 1.0, 2.0 / span);
    let whole = Bounds {
        low: Vec3A::new(-1.0, edge.angles[0], -1.0),
        high: Vec3A::new(1.0, edge.angles[0] + TAU, 1.0),
    };
    for along in if is_circle { &[-2.0, 0.0, 2.0][..] } else { &[0.0] } {
        for round in [-TAU, 0.0, TAU, 2.0 * TAU] {
            let shift = Vec3A::new(*along, round, 0.0);
            let found = Bounds { low: low - margin + shift, high: high + margin + shift };
            boxes.extend(found.meets(&whole).then_some(found));
        }
    }
    None
}

/// Within half a period of the first.
#[inline(always)]
fn unwrapped<S: Simd>(angles: Floats<S>, period: f32) -> Floats<S> {
    ((splat(angles.simd, angles[0]) - angles) / period).round_ties_even().mul_add(period, angles)
}
