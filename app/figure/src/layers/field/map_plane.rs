//! The plane on which maps, equipotentials and the arrow grid lie.

use compute::analysis;
use compute::scene::Model;
use document::view::{Axis, Layers};
use glam::{DVec2, DVec3};

use crate::layers::context::DrawContext;
use crate::layers::region::{Cutaway, surface_reach};

/// A rectangle of the plane: all that a flat view shows, or a square in an orbit view.
#[derive(Clone, Copy, Debug)]
pub struct MapPlane {
    pub centre: DVec3,
    /// Two unit vectors along it, then its normal.
    pub basis: [DVec3; 3],
    pub half_size: DVec2,
}

impl MapPlane {
    pub fn new(ctx: &DrawContext) -> Self {
        let (view, plane) = (ctx.view, ctx.layers.plane);
        let spatial = ctx.scene.model == Model::ThreeD;
        let normal = if spatial { plane.normal } else { Axis::Z };
        let basis = if view.is_orbit() { normal.basis() } else { view.axes() };
        let (normal, target) = (basis[2], view.camera.target);
        let level =
            if spatial { ctx.scene.extent().centre().dot(normal) + plane.offset } else { 0.0 };
        let half_size = if !Cutaway::new(ctx).faces.is_empty() {
            DVec2::splat(surface_reach(ctx).radius)
        } else if view.is_orbit() {
            DVec2::splat(view.camera.half_span * 0.85)
        } else {
            view.centre().as_dvec2() / view.points_per_length()
        };
        Self { centre: target - normal * target.dot(normal) + normal * level, basis, half_size }
    }

    /// That of the maps, and in a wedge its other face.
    pub fn all(ctx: &DrawContext) -> Vec<Self> {
        let second = Cutaway::new(ctx).faces.get(1).map(|face| face.plane);
        let of =
            |plane| Self::new(&DrawContext { layers: &Layers { plane, ..*ctx.layers }, ..*ctx });
        [ctx.layers.plane].into_iter().chain(second).map(of).collect()
    }

    pub fn corners(&self) -> [DVec3; 4] {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(DVec2::from);
        corners.map(|corner| self.point(corner * self.half_size))
    }

    pub(crate) fn point(&self, offset: DVec2) -> DVec3 {
        self.centre + self.basis[0] * offset.x + self.basis[1] * offset.y
    }

    /// Nodes at most `step` apart, in rows from the top edge to the bottom one.
    pub(crate) fn nodes(&self, step: f64) -> analysis::Plane {
        let cells = (self.half_size * 2.0 / step).ceil().max(DVec2::ONE);
        let step = self.half_size * 2.0 / cells;
        analysis::Plane {
            origin: self.point(self.half_size * DVec2::new(-1.0, 1.0)),
            step_u: self.basis[0] * step.x,
            step_v: -self.basis[1] * step.y,
            columns: cells.x as usize + 1,
            rows: cells.y as usize + 1,
        }
    }
}
