//! Distances, ray crossings and sections of a mesh, in its own coordinates.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};

use super::Mesh;
use super::weld::tolerance;
use crate::scene::frame::Extent;

/// A unit vector along which no drawn edge or face is likely to lie.
pub(crate) const SKEW: DVec3 = DVec3::new(0.48, 0.6, 0.64);

/// The least and the greatest of `along · point` within a box.
fn span(bounds: &Extent, along: DVec3) -> (f64, f64) {
    let (low, high) = (bounds.min * along, bounds.max * along);
    (low.min(high).element_sum(), low.max(high).element_sum())
}

impl Mesh {
    /// Reports the t and the triangle wherever `origin + t × direction` meets the surface. A line
    /// through an edge or a vertex counts as passing just beside it, so that the hits pair off.
    pub(crate) fn hits(&self, origin: DVec3, direction: DVec3, mut found: impl FnMut(f64, u32)) {
        let (u, v) = direction.normalize().any_orthonormal_pair();
        let (inverse, margin) = (direction.recip(), 1e-6 * tolerance(self.extent()));
        let is_met = |bounds: &Extent| {
            let a = (bounds.min - margin - origin) * inverse;
            let b = (bounds.max + margin - origin) * inverse;
            a.min(b).max_element() <= a.max(b).min_element()
        };
        self.bvh.find(is_met).map(|k| k as u32).for_each(|triangle| {
            let corners = self.corners_of(triangle).map(|corner| corner - origin);
            let [a, b, c] = corners.map(|at| DVec2::new(at.dot(u), at.dot(v)));
            let sides = [(b, c), (c, a), (a, b)];
            let weights = DVec3::from(sides.map(|(p, q)| p.perp_dot(q)));
            let is_left =
                sides.map(|(p, q)| (p.perp_dot(q), p.y - q.y, q.x - p.x) > (0.0, 0.0, 0.0));
            if is_left == [is_left[0]; 3] && weights != DVec3::ZERO {
                let along = DVec3::from(corners.map(|at| at.dot(direction))).dot(weights);
                found(along / weights.element_sum() / direction.length_squared(), triangle);
            }
        });
    }

    /// The signed distance to the surface, and the unit vector out of the solid.
    pub(crate) fn nearest(&self, at: DVec3) -> (f64, DVec3) {
        let (offset, triangle) = self.offset(at);
        let mut is_inside = false;
        if at.clamp(self.extent().min, self.extent().max) == at {
            self.hits(at, SKEW, |t, _| is_inside ^= t > 0.0);
        }
        let (sign, [a, b, c]) = (if is_inside { -1.0 } else { 1.0 }, self.corners_of(triangle));
        let is_on = offset.length() < 1e-6 * tolerance(self.extent());
        let normal = if is_on { (b - a).cross(c - a) } else { offset * sign };
        (offset.length() * sign, normal.normalize_or(DVec3::X))
    }

    /// From the nearest point of the surface, which lies in this triangle.
    fn offset(&self, at: DVec3) -> (DVec3, u32) {
        let offset = |triangle| from_triangle(self.corners_of(triangle), at);
        let bound = |bounds: &Extent| at.clamp(bounds.min, bounds.max).distance_squared(at);
        let (_, triangle) = self.bvh.minimum(bound, |k| offset(k as u32).length_squared());
        (offset(triangle as u32), triangle as u32)
    }

    /// How far it extends along a unit vector.
    pub(crate) fn support(&self, along: DVec3) -> f64 {
        let least = |k| DVec3::from(self.corners_of(k).map(|at| -along.dot(at))).min_element();
        -self.bvh.minimum(|bounds| span(bounds, -along).0, |k| least(k as u32)).0
    }

    /// The loops in which the plane `normal · point = level` cuts it, with the solid on their left
    /// as seen from the side that `normal` points to.
    pub(crate) fn section(&self, normal: DVec3, level: f64) -> Vec<Vec<DVec3>> {
        let height = |vertex: u32| normal.dot(self.vertices[vertex as usize]) - level;
        let margin = tolerance(self.extent());
        let is_cut = |bounds: &Extent| {
            let (low, high) = span(bounds, normal);
            (low - margin..=high + margin).contains(&level)
        };
        // Each edge is named by its upper end and then its lower.
        let mut following = BTreeMap::new();
        self.bvh.find(is_cut).map(|k| k as u32).for_each(|triangle| {
            let [a, b, c] = self.triangles[triangle as usize];
            let falls = |&(from, to): &(u32, u32)| height(from) > 0.0 && height(to) <= 0.0;
            let falling = [(a, b), (b, c), (c, a)].into_iter().find(falls);
            following.extend(falling.zip([(b, a), (c, b), (a, c)].into_iter().find(falls)));
        });
        let point = |(upper, lower): (u32, u32)| {
            let fraction = height(lower) / (height(lower) - height(upper));
            self.vertices[lower as usize].lerp(self.vertices[upper as usize], fraction)
        };
        let mut loops = Vec::new();
        while let Some((first, second)) = following.pop_first() {
            let edges = std::iter::successors(Some(second), |edge| following.remove(edge));
            let points: Vec<_> = edges.take_while(|edge| *edge != first).map(point).collect();
            loops.push([point(first)].into_iter().chain(points).collect());
        }
        loops
    }

    /// For each axis, whether it is its own mirror image across the middle of its box.
    pub(crate) fn mirrors(&self) -> [bool; 3] {
        let (middle, tolerance) = (self.extent().centre(), tolerance(self.extent()));
        let is_mirror = |axis: DVec3| {
            let centres = self.corners().map(|[a, b, c]| (a + b + c) / 3.0);
            self.vertices
                .iter()
                .copied()
                .chain(centres)
                .all(|at| self.offset(at - axis * (at - middle) * 2.0).0.length() <= tolerance)
        };
        *self.mirrors.get_or_init(|| DVec3::AXES.map(is_mirror))
    }
}

/// The vector to a point from the nearest point of a triangle.
fn from_triangle([a, b, c]: [DVec3; 3], at: DVec3) -> DVec3 {
    let (sides, normal) = ([(a, b), (b, c), (c, a)], (b - a).cross(c - a));
    if sides.iter().all(|&(p, q)| normal.dot((q - p).cross(at - p)) > 0.0) {
        return (at - a).project_onto(normal);
    }
    let from_side = |(p, q): (DVec3, DVec3)| {
        at - p.lerp(q, ((at - p).dot(q - p) / p.distance_squared(q)).clamp(0.0, 1.0))
    };
    let shorter = |a: DVec3, b: DVec3| if b.length_squared() < a.length_squared() { b } else { a };
    sides.map(from_side).into_iter().fold(DVec3::INFINITY, shorter)
}
