//! A Gaussian surface, the lines that cross it, and the two sides of Gauss's law.

use compute::analysis::{Crossing, Enclosure, GaussReading};
use compute::scene::{Model, Scene};
use document::instruments::{GaussianSurface, ellipse};
use document::notation::{charge_unit, si_to, signed};
use glam::{DVec3, Vec2};

use super::readings::DrawnLines;
use super::readout::{LegendKey, Readout, Row, numbered};
use crate::canvas::{DisplayList, Item, Layer, Text, View};
use crate::layers::context::DrawContext;

/// More marks than this would hide the surface.
const MAX_MARKS: usize = 400;

pub(super) fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    enclosure: &Enclosure,
    number: Option<usize>,
    reading: Option<&GaussReading>,
    lines: Option<DrawnLines>,
) -> Option<Readout> {
    let colour = ctx.palette().null;
    draw_surface(list, ctx, enclosure, number);
    let mut rows = Vec::new();
    if let Some(DrawnLines { batches, .. }) = lines.filter(|lines| lines.is_complete) {
        let crossings: Vec<Crossing> =
            batches.iter().flat_map(|batch| enclosure.crossings(ctx.scene, batch)).collect();
        for crossing in crossings.iter().filter(|_| crossings.len() <= MAX_MARKS) {
            let screen =
                ctx.view.project(crossing.at).filter(|screen| ctx.view.contains(screen.at, 8.0));
            if let Some(screen) = screen {
                list.push(Layer::GaussianSurfaces, mark(ctx, crossing.outward).at(screen.at, 0.0));
            }
        }
        let out = crossings.iter().filter(|crossing| crossing.outward).count();
        let inward = crossings.len() - out;
        rows.extend([
            Row::new("Lines out", out.to_string()).keyed(mark(ctx, true)),
            Row::new("Lines in", inward.to_string()).keyed(mark(ctx, false)),
            Row::new("Net lines out", signed(out as f64 - inward as f64, 6)),
        ]);
    }
    rows.extend(self::rows(ctx.scene, reading?).map(|(name, value)| Row::new(name, value)));
    let title = numbered(title(ctx.scene.model), number);
    Some(Readout { title, colour, rows, plot: None })
}

pub fn title(model: Model) -> &'static str {
    if model == Model::TwoD { "Gaussian loop" } else { "Gaussian surface" }
}

/// The names and values of a reading.
pub fn rows(scene: &Scene, reading: &GaussReading) -> [(&'static str, String); 3] {
    let unit = if scene.model == Model::TwoD { "V" } else { "V·m" };
    // A solved field is good to fewer figures than an exact one.
    let figures = if scene.bodies.is_empty() { 4 } else { 3 };
    let flux = if reading.flux.abs() > reading.resolution { reading.flux } else { 0.0 };
    let in_vacuum = scene.bodies.medium == 1.0;
    let flux_name = match (scene.bodies.dielectrics.is_empty(), in_vacuum) {
        (true, _) => "Flux, integrated",
        (false, true) => "Flux of D/ε₀",
        (false, false) => "Flux of D/ε",
    };
    let charge = format!("{} {}", signed(reading.enclosed_charge, figures), charge_unit(scene));
    [
        (flux_name, si_to(flux, unit, figures)),
        (if in_vacuum { "Q/ε₀" } else { "Q/ε" }, si_to(reading.flux_of_charge, unit, figures)),
        ("Charge inside, Q", charge),
    ]
}

/// Solid for out and hollow for in, so that the two differ without colour.
fn mark(ctx: &DrawContext, outward: bool) -> LegendKey {
    let palette = ctx.palette();
    let fill = if outward { palette.null } else { palette.background };
    LegendKey::Dot { radius: 3.3 * ctx.style.emphasis(), fill, rim: ctx.pen(palette.null, 1.4) }
}

fn draw_surface(
    list: &mut DisplayList,
    ctx: &DrawContext,
    enclosure: &Enclosure,
    number: Option<usize>,
) {
    let (colour, model) = (ctx.palette().null, ctx.scene.model);
    let rim = silhouette(enclosure, model, ctx.view);
    let mut add = |item: Item| list.push(Layer::GaussianSurfaces, item);
    for edge in
        GaussianSurface(*enclosure).wireframe(model).into_iter().filter(|_| ctx.view.is_orbit())
    {
        add(Item::stroke(ctx.polyline(edge), ctx.pen(colour.mul_alpha(0.55), 1.0)));
    }
    let path = ctx.polygon(rim);
    let top = path.points().min_by(|a, b| (a.y + 0.2 * a.x).total_cmp(&(b.y + 0.2 * b.x)));
    add(Item::stroke(path.clone(), ctx.pen(colour, 2.0).dashed(7.0, 4.0)));
    list.fill(Layer::Media, path, colour.mul_alpha(if ctx.is_print() { 0.0 } else { 0.07 }));
    if let Some((number, top)) = number.zip(top) {
        let label = ctx.label(number.to_string(), top - Vec2::Y * ctx.style.text_size());
        list.push(Layer::Labels, Text { colour, ..label });
    }
}

/// The outline that the viewer sees.
fn silhouette(enclosure: &Enclosure, model: Model, view: &View) -> Vec<DVec3> {
    if model == Model::TwoD || !view.is_orbit() {
        return GaussianSurface(*enclosure).wireframe(model).swap_remove(0);
    }
    let (centre, half) = (enclosure.centre(), enclosure.half_size());
    let to_eye = view.ray(view.centre()).origin - centre;
    if let Enclosure::Sphere { radius, .. } = *enclosure {
        let (near, (u, v)) =
            (radius / to_eye.length(), to_eye.normalize_or(DVec3::Z).any_orthonormal_pair());
        let screen = radius * (1.0 - near * near).max(0.0).sqrt();
        return ellipse(centre + to_eye * near * near, u * screen, v * screen);
    }
    // A corner is on the outline if it joins a face that is seen to one that is not.
    let signs = (0..8)
        .map(|k| DVec3::from_array([1, 2, 4].map(|bit| if k & bit == 0 { -1.0 } else { 1.0 })));
    let is_on_outline = |sign: &DVec3| {
        let screen = (to_eye * *sign).cmpgt(half);
        screen.any() && !screen.all()
    };
    let mut corners: Vec<DVec3> =
        signs.filter(is_on_outline).map(|sign| centre + sign * half).collect();
    let on_canvas = |at: DVec3| view.project(at).map_or(Vec2::ZERO, |screen| screen.at);
    let angle = |at: &DVec3| (on_canvas(*at) - on_canvas(centre)).to_angle();
    corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    corners
}
