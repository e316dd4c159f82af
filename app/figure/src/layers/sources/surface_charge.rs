//! The charge induced on bodies' surfaces, as colour and as rows of signs.

use compute::analysis::surface_charge;
use compute::field::Field;
use compute::poisson::Estimate;
use compute::scene::SourceId;
use compute::scene::geometry::Facet;
use document::{estimates, notation};
use glam::{DVec3, Vec2};

use super::bodies::{BodyView, MIN_THICKNESS, body_views, in_section, metal};
use super::charges;
use crate::canvas::{Align, Colour, DisplayList, Layer, Path, Stroke, Text};
use crate::layers::context::{DrawContext, MARGIN};

/// Shades on each side of zero.
const SHADES: f64 = 12.0;
/// The coloured band's width, and the closest that signs stand, in points.
const BAND: f32 = 5.0;
const SIGN_PITCH: f64 = 15.0;

/// A body with the surface charge, in C/m², on each of its facets.
struct ChargedBody<'a> {
    body: BodyView<'a>,
    rows: Vec<Vec<(Facet, f64)>>,
}

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field) {
    let Some(response) = field.response() else { return };
    if ctx.layers.values {
        for (body, reading) in body_views(ctx).zip(response.conductors()) {
            let shown = |estimate| {
                Estimate::exact(notation::rounded(estimates::rounded_value(estimate), 3))
            };
            let volts = estimates::si(shown(reading.potential), "V");
            let text = format!("{volts}, {}", estimates::charge(ctx.scene, shown(reading.charge)));
            let row = f32::from(ctx.layers.labels && !body.solid.label.is_empty());
            list.push(Layer::Labels, ctx.label(text, body.label_position(row)));
        }
    }
    if !ctx.layers.surface_charge {
        return;
    }
    let bodies = body_views(ctx).filter(|body| !matches!(body.id, SourceId::SpaceCharge(_)));
    let charged: Vec<_> = bodies.map(|body| ChargedBody::new(body, field)).collect();
    let Some(full) = full_scale(&charged) else { return };
    for body in &charged {
        if in_section(ctx) { body.draw_bands(list, full) } else { body.draw_facets(list, full) }
    }
    if ctx.layers.notes {
        draw_key(list, ctx, full);
    }
}

/// The density that gets the full colour. It has no bound at an edge, so the top few percent of the
/// charge are left off the scale.
fn full_scale(charged: &[ChargedBody<'_>]) -> Option<f64> {
    let facets = charged.iter().flat_map(|charged| charged.rows.iter().flatten());
    let mut parts: Vec<_> =
        facets.map(|(facet, density)| (density.abs(), density.abs() * facet.size())).collect();
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = 0.12 * parts.iter().map(|part| part.1).sum::<f64>();
    let found = parts.into_iter().find(|part| {
        left -= part.1;
        left < 0.0
    });
    found.map(|part| notation::rounded(part.0, 2))
}

/// From −1 to 1 in whole shades. The power law lets a weak charge show beside a strong one.
fn shade(density: f64, full: f64) -> f64 {
    ((density.abs() / full).min(1.0).powf(0.7) * SHADES).round().copysign(density) / SHADES
}

fn tint(ctx: &DrawContext, shade: f64) -> Colour {
    ctx.sign_colour(shade).mul_alpha(shade.abs() as f32)
}

impl<'a> ChargedBody<'a> {
    fn new(body: BodyView<'a>, field: &Field) -> Self {
        let rows = if in_section(body.ctx) { body.rims() } else { vec![body.front_facets()] };
        let mut densities = surface_charge(field, body.id, &rows.concat()).into_iter();
        let rows =
            rows.into_iter().map(|row| row.into_iter().zip(densities.by_ref()).collect()).collect();
        Self { body, rows }
    }

    fn draw_facets(&self, list: &mut DisplayList, full: f64) {
        let strength =
            if self.body.is_metal() && self.body.solid.wall.is_none() { 0.8 } else { 0.4 };
        for (facet, density) in
            self.rows.iter().flatten().filter(|(_, density)| shade(*density, full) != 0.0)
        {
            let colour = tint(self.body.ctx, shade(*density, full)).mul_alpha(strength);
            self.body.push_facet(list, facet, colour, 1e-4);
        }
    }

    /// A point of the picture so many points into the body, or out of it if it is too thin for
    /// that.
    fn inset(&self, at: DVec3, normal: DVec3, points: f32) -> Option<Vec2> {
        let (view, thickness) = (self.body.ctx.view, self.body.thickness());
        let out = if thickness > 2.0 * points + BAND {
            -points
        } else {
            points + (MIN_THICKNESS - thickness).max(0.0) / 2.0
        };
        view.project(at + normal * (f64::from(out) / view.points_per_length()))
            .map(|screen| screen.at)
    }

    fn draw_bands(&self, list: &mut DisplayList, full: f64) {
        let (ctx, is_metal) = (self.body.ctx, self.body.is_metal());
        let (layer, width) =
            if is_metal { (Layer::Shapes, BAND) } else { (Layer::Media, 0.6 * BAND) };
        let alike = |a: &(Facet, f64), b: &(Facet, f64)| {
            shade(a.1, full) == shade(b.1, full) && a.0.normal.dot(b.0.normal) > 0.9
        };
        for row in &self.rows {
            for run in row.chunk_by(alike).filter(|run| shade(run[0].1, full) != 0.0) {
                let (last, _) = run[run.len() - 1];
                let starts = run.iter().map(|(facet, _)| (facet.corners[0], facet.normal));
                let along = starts.chain([(last.corners[1], last.normal)]);
                let side = |points: f32| {
                    let inset = move |(at, normal)| self.inset(at, normal, points + 0.6);
                    along.clone().filter_map(inset)
                };
                let band = Path::polygon(side(0.0).chain(side(width).rev()));
                list.fill(layer, band, tint(ctx, shade(run[0].1, full)));
            }
            self.draw_signs(list, row, full, layer);
        }
    }

    /// One sign for each equal share of charge, so that sign never rests on colour alone.
    fn draw_signs(&self, list: &mut DisplayList, row: &[(Facet, f64)], full: f64, layer: Layer) {
        let ctx = self.body.ctx;
        let scale = ctx.view.points_per_length() / (SIGN_PITCH * f64::from(ctx.style.emphasis()));
        let weight = |(facet, density): &(Facet, f64)| {
            (density.abs() / full).min(1.0) * facet.along().length() * scale
        };
        for run in
            row.chunk_by(|a, b| a.1.signum() == b.1.signum() && a.0.normal.dot(b.0.normal) > 0.9)
        {
            let whole: f64 = run.iter().map(weight).sum();
            let (pitch, mut passed) = (whole / whole.round().min(500.0), 0.0);
            for part in run {
                let (before, (facet, density)) = (passed, part);
                passed += weight(part) / pitch;
                for mark in before.round() as u32..passed.round() as u32 {
                    let at = facet.corners[0]
                        + facet.along() * ((f64::from(mark) + 0.5 - before) / (passed - before));
                    let Some(at) = self
                        .inset(at, facet.normal, BAND + 6.5)
                        .filter(|at| ctx.view.contains(*at, 8.0))
                    else {
                        continue;
                    };
                    let pen = Stroke::new(ctx.sign_colour(*density), 1.4 * ctx.style.emphasis());
                    let sign = charges::sign(*density, at, 3.2 * ctx.style.emphasis());
                    list.stroke(layer, sign, pen);
                }
            }
        }
    }
}

fn draw_key(list: &mut DisplayList, ctx: &DrawContext, full: f64) {
    let size = ctx.style.text_size() * 0.82;
    let below_axes = if ctx.view.is_orbit() && ctx.layers.grid { 84.0 } else { size / 2.0 };
    let start = Vec2::new(MARGIN, MARGIN + below_axes);
    let words = format!("Surface charge, ± {}", notation::si_to(full, "C/m²", 2));
    let caption =
        Text::new(words, start + Vec2::X * 72.0, size, ctx.palette().muted).aligned(Align::Left);
    let (pad, end) = (Vec2::new(5.0, size * 0.85), caption.at + Vec2::X * caption.width());
    let background = Path::rounded_rectangle(start - pad, end + pad, 4.0);
    list.fill(Layer::Legend, background, ctx.text_background());
    list.push(Layer::Legend, caption);
    for step in -4..=4_i8 {
        let corner = start + Vec2::new(f32::from(step + 4) * 7.0, -4.0);
        let colour = metal(ctx)
            .mix(ctx.sign_colour(step.into()), shade(f64::from(step) / 4.0, 1.0).abs() as f32);
        list.fill(Layer::Legend, Path::rectangle(corner, corner + Vec2::new(7.3, 8.0)), colour);
    }
}
