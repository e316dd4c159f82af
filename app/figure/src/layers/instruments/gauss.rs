//! A Gaussian surface, the lines that cross it, and the two sides of Gauss's law.

use compute::analysis::{Crossing, Enclosure, GaussReading};
use compute::scene::{Model, Scene};
use document::instruments::{GaussianSurface, ellipse};
use document::notation::{charge_unit, si_to, signed};
use glam::{DVec3, Vec2};

use super::readings::DrawnLines;
use super::readout::{LegendKey, Readout, Row, numbered};
use crate::canvas::{DisplayList, Item, Layer, Path, Text};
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
    let mut add = |item: Item| list.push(Layer::GaussianSurfaces, item);
    let edges = GaussianSurface(*enclosure).wireframe(model);
    // A cylinder has only its two rims.
    let skipped =
        if let Enclosure::Cylinder { .. } = enclosure { edges.len().saturating_sub(2) } else { 0 };
    for edge in edges.iter().skip(skipped).filter(|_| ctx.view.is_orbit()) {
        add(Item::stroke(ctx.polyline(edge.iter().copied()), ctx.pen(colour.mul_alpha(0.55), 1.0)));
    }
    let path = silhouette(ctx, enclosure, &edges);
    let top = path.points().min_by(|a, b| (a.y + 0.2 * a.x).total_cmp(&(b.y + 0.2 * b.x)));
    add(Item::stroke(path.clone(), ctx.pen(colour, 2.0).dashed(7.0, 4.0)));
    list.fill(Layer::Media, path, colour.mul_alpha(if ctx.is_print() { 0.0 } else { 0.07 }));
    if let Some((number, top)) = number.zip(top) {
        let label = ctx.label(number.to_string(), top - Vec2::Y * ctx.style.text_size());
        list.push(Layer::Labels, Text { colour, ..label });
    }
}

/// The outline that the viewer sees, of a surface with this wireframe.
fn silhouette(ctx: &DrawContext, enclosure: &Enclosure, edges: &[Vec<DVec3>]) -> Path {
    let view = ctx.view;
    if let Enclosure::Sphere { at: centre, radius } = *enclosure
        && view.is_orbit()
        && ctx.scene.model != Model::TwoD
    {
        let to_eye = view.ray(view.centre()).origin - centre;
        let (near, (u, v)) =
            (radius / to_eye.length(), to_eye.normalize_or(DVec3::Z).any_orthonormal_pair());
        let screen = radius * (1.0 - near * near).max(0.0).sqrt();
        return ctx.polygon(ellipse(centre + to_eye * near * near, u * screen, v * screen));
    }
    let points = edges.iter().flatten().filter_map(|&at| Some(view.project(at)?.at));
    Path::polygon(convex_hull(points.collect()))
}

/// By Andrew's monotone chain.
fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let chain = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut chain: Vec<Vec2> = Vec::new();
        for &next in points {
            while chain.last_chunk().is_some_and(|&[a, b]| (b - a).perp_dot(next - a) <= 0.0) {
                chain.pop();
            }
            chain.push(next);
        }
        chain.pop();
        chain
    };
    [chain(&mut points.iter()), chain(&mut points.iter().rev())].concat()
}
