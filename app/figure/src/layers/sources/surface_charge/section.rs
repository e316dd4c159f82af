//! A body's cross-section with the charge round it, and the band of colour that shows that.

use compute::analysis::{ChargedFacet, outline_charge};
use compute::field::Field;
use compute::scene::geometry::Facet;
use glam::{DVec3, Vec2};

use super::scale::{Density, Scale};
use crate::canvas::{DisplayList, Layer, Path};
use crate::layers::context::DrawContext;
use crate::layers::sources::bodies::{BodyView, MIN_THICKNESS};

/// The band's width on metal, and the longest piece that is seen, in points.
pub const BAND: f32 = 5.0;
const PIECE: f64 = 8.0;
/// A body that is smaller than so many points has no room to show its charge.
const MIN_SIZE: f64 = 2.0;
/// An endless surface is followed for so many times the size of the scene and the view.
const FAR: f64 = 100.0;

pub struct Section<'a> {
    pub body: &'a BodyView<'a>,
    /// The bodies that come near enough to be in the way of its marks.
    neighbours: Vec<&'a BodyView<'a>>,
    pub loops: Vec<Vec<ChargedFacet>>,
    /// In points.
    pub thickness: f32,
    /// The focus, and the near and far distances, with which an endless surface was cut up.
    pub window: (DVec3, f64, f64),
}

/// The radius of the view in the scene.
fn view_radius(ctx: &DrawContext) -> f64 {
    let radius = f64::from(ctx.view.size.length()) / 2.0 / ctx.view.points_per_length();
    if ctx.view.is_orbit() { 1.2 * ctx.view.camera.half_span } else { radius }
}

pub fn is_seen(ctx: &DrawContext, piece: &Facet) -> bool {
    ctx.view.project(piece.centre()).is_some_and(|screen| ctx.view.contains(screen.at, 16.0))
}

impl<'a> Section<'a> {
    pub fn of_all(bodies: &'a [BodyView<'a>], field: &Field) -> Vec<Self> {
        let balls = bodies.iter().map(|body| match body.placed.extent() {
            extent if body.placed.is_plane() => (extent.centre(), f64::INFINITY),
            extent => (extent.centre(), extent.radius()),
        });
        let balls: Vec<(DVec3, f64)> = balls.collect();
        let section = |(body, &(centre, radius)): (&'a BodyView<'a>, &(DVec3, f64))| {
            let (ctx, point) = (body.ctx, body.ctx.view.points_per_length().recip());
            let (focus, near) = (ctx.view.camera.target.with_z(0.0), view_radius(ctx));
            if radius < MIN_SIZE * point || centre.distance(focus) > radius + 4.0 * near {
                return None;
            }
            let is_neighbour = |(other, ball): &(&BodyView, &(DVec3, f64))| {
                other.id != body.id && ball.0.distance(centre) < ball.1 + radius + 40.0 * point
            };
            let neighbours =
                bodies.iter().zip(&balls).filter(is_neighbour).map(|it| it.0).collect();
            // In a uniform field its charge is endless too, and only what is seen can be counted.
            let whole = near + field.extent().radius() + field.extent().centre().distance(focus);
            let is_local = ctx.scene.background_field == DVec3::ZERO && !ctx.view.is_orbit();
            let window = (focus, near, if is_local { FAR * whole } else { near });
            let max_length =
                |piece: &Facet| (PIECE * point).max(piece.centre().distance(focus) - near);
            let loops = outline_charge(field, body.id, window, &max_length);
            Some(Self { body, neighbours, loops, thickness: body.thickness(), window })
        };
        bodies.iter().zip(&balls).filter_map(section).collect()
    }

    pub fn density(&self, piece: &ChargedFacet) -> f64 {
        piece.charge.of(self.body.id)
    }

    pub fn samples(&self) -> impl Iterator<Item = Density> + Clone {
        self.loops.iter().flatten().map(|piece| Density {
            value: self.density(piece),
            size: piece.facet.size(),
            is_seen: is_seen(self.body.ctx, &piece.facet),
        })
    }

    /// The point of the scene so many points out from `at`.
    pub fn offset(&self, at: DVec3, normal: DVec3, points: f32) -> DVec3 {
        at + normal * (f64::from(points) / self.body.ctx.view.points_per_length())
    }

    /// How far out the stroke that stands for a thin body reaches.
    pub fn overhang(&self) -> f32 {
        (MIN_THICKNESS - self.thickness).max(0.0) / 2.0
    }

    /// Whether marks that reach so many points out from these pieces would stay well clear of every
    /// other body. A `side` of −1 asks about the far side of a thin body.
    pub fn has_room(&self, pieces: &[ChargedFacet], side: f64, points: f32) -> bool {
        let (point, behind) = (self.body.ctx.view.points_per_length().recip(), side < 0.0);
        let out = points + if behind { self.thickness } else { 0.0 };
        let is_blocked = |piece: &&ChargedFacet| {
            let at = self.offset(piece.facet.centre(), piece.facet.normal * side, out);
            let limit = 0.4 * f64::from(points) * point;
            self.neighbours.iter().any(|other| {
                // A thin neighbour may lie between the surface and the mark.
                let near = other.placed.nearest(piece.facet.centre());
                let is_ahead = near.normal.dot(piece.facet.normal) * side < -0.5;
                let is_between = is_ahead && (0.0..f64::from(out) * point).contains(&near.distance);
                is_between || other.placed.nearest(at).distance < limit
            })
        };
        let seen = || pieces.iter().filter(|piece| is_seen(self.body.ctx, &piece.facet));
        let length = |piece: &ChargedFacet| piece.facet.size();
        seen().filter(is_blocked).map(length).sum::<f64>() <= 0.15 * seen().map(length).sum::<f64>()
    }

    /// A band lies inside its body. One that is too thin for that has it outside: on the face that
    /// carries the charge if there is room, and otherwise on the side away from its neighbour.
    pub fn draw_bands(&self, list: &mut DisplayList, scale: Scale) {
        let (ctx, is_metal) = (self.body.ctx, self.body.is_metal());
        // In slender metal the bands leave room for a row of signs.
        let on_metal = match self.thickness {
            thick if thick > BAND => (thick / 2.0 - 5.0).clamp(2.0, BAND),
            _ => BAND,
        };
        let (layer, width) =
            if is_metal { (Layer::Shapes, on_metal) } else { (Layer::Media, 0.6 * BAND) };
        let sides = self.loops.iter().flat_map(|it| it.chunk_by(ChargedFacet::is_smooth_with));
        for side in sides {
            let (start, end) = (self.overhang() + 0.6, self.overhang() + 0.6 + width);
            let [near, far] = match self.thickness {
                thick if thick > BAND || !is_metal => {
                    [-0.6f32.min(thick / 4.0), -(0.6 + width).min(thick / 2.0)]
                }
                _ if self.has_room(side, 1.0, end) => [start, end],
                thin if self.has_room(side, -1.0, end) => [-thin - start, -thin - end],
                _ => [0.0, 2.0],
            };
            let key = |piece: &ChargedFacet| {
                if is_seen(self.body.ctx, &piece.facet) {
                    scale.shade(self.density(piece))
                } else {
                    0.0
                }
            };
            for run in side.chunk_by(|a, b| key(a) == key(b)).filter(|run| key(&run[0]) != 0.0) {
                let last = run[run.len() - 1].facet;
                let starts = run.iter().map(|piece| (piece.facet.corners[0], piece.facet.normal));
                let along = starts.chain([(last.corners[1], last.normal)]);
                let edge = |points: f32| {
                    along.clone().filter_map(move |(at, normal)| self.on_canvas(at, normal, points))
                };
                let band = Path::polygon(edge(near).chain(edge(far).rev()));
                list.fill(layer, band, scale.tint(ctx, self.density(&run[0])));
            }
        }
    }

    pub fn on_canvas(&self, at: DVec3, normal: DVec3, points: f32) -> Option<Vec2> {
        Some(self.body.ctx.view.project(self.offset(at, normal, points))?.at)
    }
}
