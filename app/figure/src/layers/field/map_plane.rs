//! The plane on which maps, equipotentials and the arrow grid lie.

use compute::analysis;
use compute::scene::Model;
use document::view::Axis;
use glam::{DVec2, DVec3, Vec2};

use crate::canvas::{DisplayList, Layer, Path};
use crate::layers::context::DrawContext;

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
        let basis = if spatial && view.is_orbit() { plane.normal } else { Axis::Z }.basis();
        let (normal, target) = (basis[2], view.camera.target);
        let level =
            if spatial { ctx.scene.extent().centre().dot(normal) + plane.offset } else { 0.0 };
        let half_size = if view.is_orbit() {
            DVec2::splat(view.camera.half_span * 0.85)
        } else {
            view.centre().as_dvec2() / view.points_per_length()
        };
        Self { centre: target - normal * target.dot(normal) + normal * level, basis, half_size }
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

    /// Where a canvas point falls on it, from (0, 0) at its top left corner to (1, 1).
    pub(crate) fn uv_at(&self, ctx: &DrawContext, at: Vec2) -> Option<Vec2> {
        let offset = ctx.view.intersect_plane(at, self.centre, self.basis[2])? - self.centre;
        let along = DVec2::new(offset.dot(self.basis[0]), -offset.dot(self.basis[1]));
        Some((along / self.half_size).as_vec2() * 0.5 + 0.5)
    }

    pub(crate) fn outline(&self, ctx: &DrawContext) -> Path {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(DVec2::from);
        ctx.polygon(corners.map(|corner| self.point(corner * self.half_size)))
    }

    pub(crate) fn draw_edge(&self, list: &mut DisplayList, ctx: &DrawContext) {
        list.stroke(Layer::Map, self.outline(ctx), ctx.pen(ctx.palette().neutral, 1.0));
    }
}
