//! The solved charge at points of the bodies' surfaces.

use glam::DVec3;
use rayon::prelude::*;

use super::element::Element;
use super::panel::SurfaceNode;
use super::piece::Piece;
use super::response::Response;
use crate::scene::SourceId;
use crate::scene::boundary::Material;

/// The state of a surface at one point. Pairs are for its front, then its back.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// In scene coordinates.
    pub at: DVec3,
    /// The unit vector to its front, which on solid metal is the outside.
    pub normal: DVec3,
    /// Whose surface it is. Where a dielectric touches a conductor, that is the conductor.
    pub body: SourceId,
    /// The conductor or dielectric on each side, or `None` for the medium.
    pub sides: [Option<SourceId>; 2],
    /// The component of D that leaves to each side, in C/m². On metal, that is each face's free charge.
    pub displacement: [f64; 2],
    /// The bound charge of the material on each side, in C/m².
    pub bound: [f64; 2],
}

impl Response {
    /// The point nearest to `at` on the surface of a body, or of any body. A ground plane and a space
    /// charge have no such points.
    pub fn surface_near(&self, at: DVec3, body: Option<SourceId>) -> Option<SurfacePoint> {
        let is_wanted = |element: &Element| {
            let panel = &element.panel;
            body.is_none_or(|body| {
                body == panel.body || [panel.front, panel.back].map(id).contains(&Some(body))
            })
        };
        let (piece, foot) = self.layer.nearest(self.domain.local(at), f64::INFINITY, is_wanted)?;
        Some(self.surface_point(piece, self.layer.elements[piece].panel.node_within(foot.uv)))
    }

    /// Quadrature points that cover every surface, each with its area in m², or in `2d` its length in m.
    pub fn surface_points(&self) -> Vec<(SurfacePoint, f64)> {
        let unit = self.unit_area();
        let of_piece = |(index, piece): (usize, &Piece)| {
            let point = |node: SurfaceNode| {
                (self.surface_point(index, node), node.jacobian * node.weight * unit)
            };
            piece.collocation_nodes().map(point).collect::<Vec<_>>()
        };
        self.layer.pieces().par_iter().enumerate().flat_map_iter(of_piece).collect()
    }

    /// Of the solver, in m², or in `2d` in m.
    fn unit_area(&self) -> f64 {
        let length = self.domain.frame.scale * self.domain.scene.units.length.metres();
        if self.domain.is_two_d() { length } else { length * length }
    }

    fn surface_point(&self, piece: usize, node: SurfaceNode) -> SurfacePoint {
        let (domain, panel) = (&*self.domain, &self.layer.elements[piece].panel);
        let unit = domain.scene.units.charge.coulombs() / (node.jacobian * self.unit_area());
        let (displacement, sides) =
            (self.layer.fluxes(piece, node.uv).map(|it| it * unit), [panel.front, panel.back]);
        let permittivity =
            |side: usize| domain.permittivity(sides[side]) * domain.scene.bodies.medium;
        SurfacePoint {
            at: domain.in_scene(node.at),
            normal: node.normal,
            body: panel.body,
            sides: sides.map(id),
            displacement,
            bound: [0, 1].map(|side| displacement[side] * (permittivity(side).recip() - 1.0)),
        }
    }
}

fn id(material: Material) -> Option<SourceId> {
    match material {
        Material::Medium => None,
        Material::Dielectric(index) => Some(SourceId::Dielectric(index)),
        Material::Metal(index) => Some(SourceId::Conductor(index)),
    }
}
