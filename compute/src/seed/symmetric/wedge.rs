//! The sector about a point from which its symmetries generate the whole plane: a fundamental
//! domain.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::laws::on_circle;

/// A direction within this many turns of a mirror lies on it.
const ON_MIRROR: f64 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Wedge {
    pub apex: DVec3,
    /// The direction of its first edge, in turns.
    pub start: f64,
    /// The number of rotations about the apex, counting the identity.
    pub order: usize,
    /// Whether its two edges are mirrors.
    pub has_mirrors: bool,
}

impl Wedge {
    /// The angle between its edges, in turns.
    pub fn span(&self) -> f64 {
        (if self.has_mirrors { 0.5 } else { 1.0 }) / self.order as f64
    }

    /// Unit vectors along its edges.
    pub fn edges(&self) -> [DVec3; 2] {
        [self.start, self.start + self.span()].map(on_circle)
    }

    /// How far inside each edge's line a point is. The whole plane has no edges.
    pub fn depths(&self, at: DVec3) -> [f64; 2] {
        let ([first, last], offset) = (self.edges(), at - self.apex);
        if self.span() == 1.0 { [1.0; 2] } else { [first.cross(offset).z, offset.cross(last).z] }
    }

    /// The nearest point on an edge's line, and that line's direction.
    pub fn onto_edge(&self, at: DVec3) -> (DVec3, DVec3) {
        let [first, last] = self.depths(at).map(f64::abs);
        let edge = self.edges()[usize::from(last < first)];
        ((self.apex + edge * edge.dot(at - self.apex)).with_z(at.z), edge)
    }

    /// `None` for a point outside it, and otherwise whether the point is on a mirror.
    pub fn locate(&self, at: DVec3) -> Option<bool> {
        let turns = turns_of(at - self.apex) - self.start;
        let turns = (turns + ON_MIRROR).rem_euclid(1.0) - ON_MIRROR;
        let (on_first, on_last) = (turns < ON_MIRROR, turns > self.span() - ON_MIRROR);
        let is_inside = !on_last || (self.has_mirrors && turns < self.span() + ON_MIRROR);
        is_inside.then_some(self.has_mirrors && (on_first || on_last))
    }
}

/// The angle from the x axis, in turns.
pub(super) fn turns_of(direction: DVec3) -> f64 {
    direction.truncate().to_angle() / TAU
}
