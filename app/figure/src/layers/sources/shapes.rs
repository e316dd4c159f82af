//! Charged rods, rings, discs and plates, in the colour of their charge and marked with its sign.

use compute::scene::{Form, Model, Shape};
use glam::{DVec3, Vec2};

use super::charges;
use crate::canvas::{Colour, DisplayList, Item, Layer, Path, Stroke};
use crate::layers::context::DrawContext;

/// The width in points of a rod, a ring, or anything seen edge on.
const BAR_WIDTH: f32 = 10.0;
const SIGN_PITCH: f64 = 24.0;

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, shape: &Shape) {
    let shape = shape.in_model(ctx.scene.model);
    let (mut outline, basis) = (shape.outline(), shape.basis());
    let mut painter = ShapePainter { list, ctx, q: shape.q };
    let edge_on = basis.z_axis.z.abs() < 1e-6;
    let across = basis.x_axis * shape.form.half_size().x;
    match shape.form {
        Form::Rod { .. } => painter.bar(&outline),
        Form::Ring { .. } if edge_on && ctx.scene.model == Model::Slice => {
            painter.cut_ring([shape.at - across, shape.at + across]);
        }
        _ if edge_on => painter.bar(&[shape.at - across, shape.at + across]),
        Form::Ring { .. } => {
            outline.push(outline[0]);
            painter.bar(&outline);
        }
        Form::Disc { .. } | Form::Plate { .. } => painter.face(&shape, outline),
    }
}

struct ShapePainter<'a> {
    list: &'a mut DisplayList,
    ctx: &'a DrawContext<'a>,
    q: f64,
}

impl ShapePainter<'_> {
    fn colour(&self) -> Colour {
        self.ctx.sign_colour(self.q)
    }

    /// A thick line through points, with signs along it.
    fn bar(&mut self, points: &[DVec3]) {
        let ctx = self.ctx;
        let screen: Vec<Vec2> =
            points.iter().filter_map(|&at| Some(ctx.view.project(at)?.at)).collect();
        let ([fill, ink], rim) =
            (ctx.charge_colours(self.q), self.colour().mix(ctx.palette().foreground, 0.5));
        for pen in [Stroke::new(rim, bar_width(ctx) * 1.2), Stroke::new(fill, bar_width(ctx))] {
            self.list.stroke(Layer::Shapes, Path::smooth(&screen, points.len() > 2), pen);
        }
        signs_along(ctx, points, 1.0).into_iter().for_each(|at| self.sign(at, ink));
    }

    fn sign(&mut self, at: DVec3, colour: Colour) {
        let (view, size) = (self.ctx.view, bar_width(self.ctx));
        if let Some(screen) =
            view.project(at).filter(|screen| self.q != 0.0 && view.contains(screen.at, 8.0))
        {
            let sign = charges::sign(self.q, screen.at, size * 0.27);
            self.list.stroke(Layer::Shapes, sign, Stroke::new(colour, size * 0.15));
        }
    }

    /// A ring that passes through the picture at two points.
    fn cut_ring(&mut self, ends: [DVec3; 2]) {
        let ctx = self.ctx;
        let behind = Item::stroke(ctx.polyline(ends), ctx.pen(self.colour().mul_alpha(0.35), 4.0));
        self.list.push(Layer::Media, behind);
        for screen in ends.into_iter().filter_map(|at| ctx.view.project(at)) {
            self.list.extend(Layer::Shapes, charges::glyph(ctx, self.q, screen, bar_width(ctx)));
        }
    }

    /// A tinted surface, with signs spread over it.
    fn face(&mut self, shape: &Shape, outline: Vec<DVec3>) {
        let (ctx, colour) = (self.ctx, self.colour());
        let (fill, stroke) =
            (Some(ctx.charge_colours(self.q)[0].mul_alpha(0.3)), Some(ctx.pen(colour, 2.0)));
        let face = Item::Path { path: ctx.polygon(outline), fill, stroke };
        self.list.push(Layer::Shapes, face);
        signs_on_face(ctx, shape).into_iter().for_each(|at| self.sign(at, colour));
    }
}

/// In points.
pub fn bar_width(ctx: &DrawContext) -> f32 {
    BAR_WIDTH * ctx.style.charge_size * ctx.style.emphasis().sqrt()
}

/// Where a polyline of equal pieces has its signs, at `spacing` times the usual pitch.
pub fn signs_along(ctx: &DrawContext, points: &[DVec3], spacing: f64) -> Vec<DVec3> {
    let length: f64 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let count = length * ctx.view.points_per_length() / (SIGN_PITCH * spacing);
    resample(points, count.clamp(1.0, 2000.0) as usize, 0.5)
}

/// Where a disc or a plate has its signs.
pub fn signs_on_face(ctx: &DrawContext, shape: &Shape) -> Vec<DVec3> {
    let (half, basis) = (shape.form.half_size(), shape.basis());
    let counts = (half * ctx.view.points_per_length() / SIGN_PITCH)
        .clamp(DVec3::ONE, DVec3::splat(9.0))
        .floor();
    let cells = (0..counts.y as u32).flat_map(|y| (0..counts.x as u32).map(move |x| (x, y)));
    let places =
        cells.map(|(x, y)| ((DVec3::new(x.into(), y.into(), 0.0) + 0.5) / counts) * 2.0 - 1.0);
    let on_face = places.filter(|uv| !shape.form.is_round() || uv.length() < 0.9);
    on_face.map(|uv| shape.at + basis * (uv * half)).collect()
}

/// Points that cut a polyline of equal pieces into `parts`, each moved on by `shift` of a part.
fn resample(points: &[DVec3], parts: usize, shift: f64) -> Vec<DVec3> {
    let pieces = points.len() - 1;
    let positions = (0..=parts).map(|part| (part as f64 + shift) / parts as f64 * pieces as f64);
    let within = positions.filter(|&position| position <= pieces as f64).map(|position| {
        let piece = (position as usize).min(pieces - 1);
        points[piece].lerp(points[piece + 1], position - piece as f64)
    });
    within.collect()
}
