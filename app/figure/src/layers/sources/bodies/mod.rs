//! Conductors, dielectrics and space charges: their cross-sections, colours and labels.

mod hatching;

use std::cell::OnceCell;
use std::rc::Rc;

use compute::scene::geometry::{Facet, PlacedSolid};
use compute::scene::{Model, Solid, SourceId};
use document::moved::Owner;
use document::notation::number;
use document::view::{Cut, Map};
use glam::{BVec3, DVec3, Vec2};

use crate::canvas::{Colour, DisplayList, Float, Item, Layer, Path, Placing};
use crate::layers::context::DrawContext;

/// A body thinner than this many points is drawn as a stroke this wide.
pub const MIN_THICKNESS: f32 = 4.0;
const DIELECTRIC: Colour = Colour::hex(0x2fa69a);

/// One body in one view.
pub struct BodyView<'a> {
    pub ctx: &'a DrawContext<'a>,
    pub id: SourceId,
    pub solid: &'a Solid,
    pub placed: PlacedSolid,
    /// The height of the scene's middle, found once for all bodies.
    scene_level: Rc<OnceCell<f64>>,
}

pub fn body_views<'a>(ctx: &'a DrawContext<'a>) -> impl Iterator<Item = BodyView<'a>> {
    let scene_level = Rc::default();
    let screen = move |(id, solid)| BodyView {
        ctx,
        id,
        solid,
        placed: PlacedSolid::new(solid, ctx.scene.model),
        scene_level: Rc::clone(&scene_level),
    };
    ctx.scene.bodies.solids().map(screen)
}

/// Whether bodies are shown by their cross-sections at z = 0.
pub fn in_section(ctx: &DrawContext) -> bool {
    ctx.scene.model == Model::TwoD || (ctx.scene.model == Model::Slice && !ctx.view.is_orbit())
}

/// Tells whether a conductor lies between a point and the eye, where no cut has opened it.
pub fn behind_metal<'a>(ctx: &'a DrawContext<'a>) -> impl Fn(DVec3) -> bool {
    let is_solid = ctx.layers.cut == Cut::None && !in_section(ctx);
    let metals: Vec<_> = body_views(ctx).filter(|body| is_solid && body.is_metal()).collect();
    move |at| {
        let mut is_hit = false;
        for metal in &metals {
            metal.placed.crossings(at, ctx.view.eye() - at, |_, to| is_hit |= to > 0.0);
        }
        is_hit
    }
}

pub fn metal(ctx: &DrawContext) -> Colour {
    ctx.palette().background.mix(ctx.palette().muted, 0.34)
}

/// The sections that are of one plain colour, metal first.
pub fn grounds(ctx: &DrawContext) -> Vec<(PlacedSolid, Colour)> {
    let is_flat = in_section(ctx) && !ctx.view.is_orbit();
    let views = body_views(ctx).take_while(|_| is_flat);
    let plain = views.filter(|body| body.is_metal() || ctx.layers.map == Map::None);
    plain.map(|body| (body.ground(), body.placed)).map(|(colour, solid)| (solid, colour)).collect()
}

pub fn draw(list: &mut DisplayList, ctx: &DrawContext) {
    if in_section(ctx) {
        body_views(ctx).for_each(|body| body.draw_section(list));
    }
    draw_labels(list, ctx);
}

pub fn draw_labels(list: &mut DisplayList, ctx: &DrawContext) {
    for body in body_views(ctx) {
        let label = match body.id {
            _ if ctx.layers.labels && !body.solid.label.is_empty() => body.solid.label.clone(),
            SourceId::Dielectric(k) if ctx.layers.values => {
                format!(
                    r"$\varepsilon_\mathrm{{r}}$ = {}",
                    number(ctx.scene.bodies.dielectrics[k as usize].permittivity, 4)
                )
            }
            _ => continue,
        };
        list.float(body.label("label", label, 0.0));
    }
}

impl BodyView<'_> {
    /// One of its labels, so many rows down.
    pub fn label(&self, part: &str, text: String, row: f32) -> Float {
        let owner = match self.id {
            SourceId::Conductor(k) => Owner("conductor", k as usize),
            SourceId::Dielectric(k) => Owner("dielectric", k as usize),
            SourceId::SpaceCharge(k) => Owner("space_charge", k as usize),
            SourceId::Charge(k) | SourceId::Shape(k) => Owner("source", k as usize),
        };
        let text = self.ctx.label(text, self.label_position(row));
        let origin = self.ctx.view.project(self.ctx.scene.place(self.solid.at));
        let anchor = origin.map_or(text.at, |screen| screen.at);
        Float { anchor, ..Float::label(owner.name(part), text, Placing::OnBody) }
    }

    /// The colour that its section has on the page.
    pub fn ground(&self) -> Colour {
        let (fill @ Colour([red, green, blue, _]), _) = self.colours();
        self.ctx.palette().background.mix(Colour([red, green, blue, 255]), fill.opacity())
    }

    pub fn is_metal(&self) -> bool {
        matches!(self.id, SourceId::Conductor(_))
    }

    /// How far round the middle of the view a plane is drawn.
    fn plane_radius(&self) -> f64 {
        let view = self.ctx.view;
        if view.is_orbit() {
            1.2 * view.camera.half_span
        } else {
            f64::from(view.size.length()) / view.points_per_length()
        }
    }

    /// Its outlines, in pieces a few points long.
    pub fn rims(&self) -> Vec<Vec<Facet>> {
        let radius = self.plane_radius();
        let mut rims =
            self.placed.outline_facets(384, self.ctx.view.camera.target, radius / 2.0, radius);
        // The ends of a body with no thickness have no length to show anything on.
        let shortest =
            if self.placed.is_plane() { 0.0 } else { 1e-6 * self.placed.extent().radius() };
        rims.iter_mut().for_each(|rim| rim.retain(|piece| piece.size() > shortest));
        rims
    }

    /// Its fill, and the colour of its edge.
    pub fn colours(&self) -> (Colour, Colour) {
        let ctx = self.ctx;
        match self.id {
            // Shading still needs a grey, but a section has its pattern.
            SourceId::Conductor(_) if ctx.is_print() && in_section(ctx) => {
                (Colour::WHITE, Colour::BLACK)
            }
            SourceId::Dielectric(_) | SourceId::SpaceCharge(_) if ctx.is_print() => {
                (Colour::BLACK.mul_alpha(if in_section(ctx) { 0.0 } else { 0.1 }), Colour::BLACK)
            }
            SourceId::Conductor(_) => (metal(ctx), ctx.palette().foreground),
            SourceId::Dielectric(_) => {
                (DIELECTRIC.mul_alpha(0.18), DIELECTRIC.mix(ctx.palette().foreground, 0.25))
            }
            SourceId::SpaceCharge(k) => {
                let colour = ctx.sign_colour(ctx.scene.bodies.space_charges[k as usize].charge);
                (colour.mul_alpha(0.16), colour)
            }
            SourceId::Charge(_) | SourceId::Shape(_) => unreachable!("only bodies have solids"),
        }
    }

    /// The least that it measures across in the picture, in points.
    pub fn thickness(&self) -> f32 {
        (self.placed.thickness() * self.ctx.view.points_per_length()) as f32
    }

    fn draw_section(&self, list: &mut DisplayList) {
        let (ctx, (fill, edge)) = (self.ctx, self.colours());
        let layer = if self.is_metal() { Layer::Bodies } else { Layer::Media };
        if self.placed.is_plane() {
            return self.draw_plane(list, layer);
        }
        let joined = |placed: &PlacedSolid| {
            let loops = placed.outlines().into_iter().map(|outline| ctx.polygon(outline));
            loops.fold(Path::default(), Path::and)
        };
        let path = joined(&self.placed);
        if path.is_empty() {
            // It lies off the plane, so it is shown as a dashed outline.
            let in_plane = Solid { at: self.solid.origin(Model::TwoD), ..self.solid.clone() };
            let level = PlacedSolid::new(&in_plane, ctx.scene.model);
            return list.stroke(Layer::Media, joined(&level), ctx.pen(edge, 1.0).dashed(2.0, 4.0));
        }
        let pen = match self.id {
            SourceId::Conductor(_) if self.thickness() < MIN_THICKNESS => {
                ctx.pen(edge, MIN_THICKNESS - self.thickness().min(2.5))
            }
            SourceId::SpaceCharge(_) => ctx.pen(edge, 1.2).dashed(5.0, 4.0),
            _ => ctx.pen(edge, 1.3),
        };
        let pattern = self.pattern(&path);
        list.extend(layer, [Item::outlined(path, fill, pen)].into_iter().chain(pattern));
    }

    /// What fills a section in the print theme.
    fn pattern(&self, outline: &Path) -> Option<Item> {
        let ctx = self.ctx;
        ctx.is_print().then(|| match self.id {
            SourceId::Conductor(_) => hatching::hatch(ctx, outline),
            SourceId::SpaceCharge(k) => {
                hatching::signs(ctx, outline, ctx.scene.bodies.space_charges[k as usize].charge)
            }
            _ => hatching::stipple(ctx, outline),
        })
    }

    fn draw_plane(&self, list: &mut DisplayList, layer: Layer) {
        let (ctx, rims, (fill, edge)) = (self.ctx, self.rims(), self.colours());
        let Some((first, last)) = rims.first().and_then(|rim| rim.first().zip(rim.last())) else {
            return;
        };
        let (from, to) = (first.corners[0], last.corners[1]);
        // It fills the view even from far above it.
        let depth = first.normal.dot(from - ctx.view.camera.target).max(0.0);
        let down = -first.normal * (depth + self.plane_radius());
        let below = ctx.polygon([from, to, to + down, from + down]);
        let pattern = self.pattern(&below);
        list.extend(layer, [Item::fill(below, fill)].into_iter().chain(pattern));
        let pen = ctx.pen(edge, if self.is_metal() { 1.6 } else { 1.3 });
        list.stroke(layer, ctx.polyline([from, to]), pen);
    }

    /// Where a row of text about it goes: in its middle if it fits, and else on its far side
    /// from the middle of the scene.
    pub fn label_position(&self, row: f32) -> Vec2 {
        let (view, pitch) = (self.ctx.view, 1.45 * self.ctx.style.text_size());
        let at = |point: DVec3| view.project(point).map_or(Vec2::splat(-1e4), |screen| screen.at);
        if self.placed.is_plane() {
            let nearest = self.placed.nearest(view.camera.target);
            let foot = view.camera.target - nearest.normal * nearest.distance;
            return at(foot - nearest.normal * (42.0 / view.points_per_length()))
                + Vec2::Y * pitch * row;
        }
        let extent = self.placed.extent();
        let clearance = -self.placed.nearest(extent.centre()).distance * view.points_per_length();
        if clearance > 12.0 && self.thickness() > if self.is_metal() { 110.0 } else { 30.0 } {
            return at(extent.centre()) + Vec2::Y * pitch * row;
        }
        let level = self.scene_level.get_or_init(|| self.ctx.scene.extent().centre().y);
        let is_low = extent.centre().y < level - 1e-6 * extent.radius();
        let (edge, away) = if is_low { (extent.min.y, 1.0) } else { (extent.max.y, -1.0) };
        // The signs of a thin body stand outside it.
        let has_signs = self.ctx.layers.surface_charge && self.thickness() < 2.0 * MIN_THICKNESS;
        let gap = if has_signs {
            18.0
        } else if view.is_orbit() {
            12.0
        } else {
            8.0
        };
        let mut foot = at(extent.centre().with_y(edge));
        if view.is_orbit() && self.thickness() < 30.0 {
            // A plate is seen at a slant, and its corners reach further than its middle.
            let corners = (0..4).map(|k| {
                DVec3::select(BVec3::new(k & 1 == 1, is_low, k > 1), extent.min, extent.max)
            });
            foot.y = away * corners.map(|corner| away * at(corner).y).fold(f32::MIN, f32::max);
        }
        foot + Vec2::Y * away * (gap + pitch * (row + 0.6))
    }
}
