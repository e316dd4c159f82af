//! Charged rods, rings, discs and plates, in the colour of their charge and marked with its sign.

use compute::scene::{Form, Model, Shape};
use glam::{DVec3, Vec2};

use super::charges;
use crate::canvas::{Colour, DisplayList, Item, Layer, Path, Projected, Stroke};
use crate::layers::context::DrawContext;

/// The width in points of a rod, a ring, or anything seen edge on.
const BAR_WIDTH: f32 = 10.0;
const SIGN_PITCH: f64 = 24.0;

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, shape: &Shape) {
    let shape = shape.in_model(ctx.scene.model);
    let (mut outline, basis) = (shape.outline(), shape.basis());
    let mut painter = ShapePainter { list, ctx, q: shape.q };
    let edge_on = !ctx.view.is_orbit() && basis.z_axis.z.abs() < 1e-6;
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
    fn width(&self) -> f32 {
        BAR_WIDTH * self.ctx.style.charge_size * self.ctx.style.emphasis().sqrt()
    }

    fn colour(&self) -> Colour {
        self.ctx.sign_colour(self.q)
    }

    /// A thick line through points, with signs along it.
    fn bar(&mut self, points: &[DVec3]) {
        let ctx = self.ctx;
        // It is biased towards the eye, to hide the starts of its lines.
        let depth_bias = 4.0 * self.width() / ctx.view.size.min_element();
        if ctx.view.is_orbit() {
            let fine = if points.len() == 2 { resample(points, 48, 0.0) } else { points.to_vec() };
            let screen: Vec<_> = fine.iter().filter_map(|&at| ctx.view.project(at)).collect();
            // Rims lie farther back than their neighbours' cores, so that they join without seams.
            for pair in screen.windows(2) {
                let (path, Projected { depth, magnification, .. }) =
                    (Path::polyline([pair[0].at, pair[1].at]), pair[0]);
                let [rim, core] = self.pens(depth, magnification);
                let rim = Item::stroke(path.clone(), rim);
                self.list.push_at_depth(Layer::Shapes, depth + depth_bias, rim);
                let core = Item::stroke(path, core);
                self.list.push_at_depth(Layer::Shapes, depth - depth_bias, core);
            }
        } else {
            let screen: Vec<Vec2> =
                points.iter().filter_map(|&at| Some(ctx.view.project(at)?.at)).collect();
            for pen in self.pens(0.0, 1.0) {
                self.list.stroke(Layer::Shapes, Path::smooth(&screen, points.len() > 2), pen);
            }
        }
        let length: f64 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let pitch = SIGN_PITCH * if ctx.view.is_orbit() { 1.6 } else { 1.0 };
        let count = (length * ctx.view.points_per_length() / pitch).clamp(1.0, 2000.0) as usize;
        for at in resample(points, count, 0.5) {
            self.sign(at, ctx.charge_colours(self.q)[1], 2.5 * depth_bias);
        }
    }

    /// The rim's pen, then the core's.
    fn pens(&self, depth: f32, magnification: f32) -> [Stroke; 2] {
        let (ctx, width) = (self.ctx, self.width() * magnification);
        let pen = |colour, width| Stroke::new(ctx.faded(colour, depth * 0.7 - 0.5), width);
        let rim = self.colour().mix(ctx.palette().foreground, 0.5);
        [pen(rim, width * 1.2), pen(ctx.charge_colours(self.q)[0], width)]
    }

    fn sign(&mut self, at: DVec3, colour: Colour, depth_bias: f32) {
        let view = self.ctx.view;
        if let Some(screen) =
            view.project(at).filter(|screen| self.q != 0.0 && view.contains(screen.at, 8.0))
        {
            let size = self.width() * screen.magnification;
            let pen = Stroke::new(colour, size * 0.15);
            let sign = Item::stroke(charges::sign(self.q, screen.at, size * 0.27), pen);
            self.list.push_at_depth(Layer::Shapes, screen.depth - depth_bias, sign);
        }
    }

    /// A ring that passes through the picture at two points.
    fn cut_ring(&mut self, ends: [DVec3; 2]) {
        let ctx = self.ctx;
        let behind = Item::stroke(ctx.polyline(ends), ctx.pen(self.colour().mul_alpha(0.35), 4.0));
        self.list.push(Layer::Media, behind);
        for screen in ends.into_iter().filter_map(|at| ctx.view.project(at)) {
            self.list.extend(Layer::Shapes, charges::glyph(ctx, self.q, screen, self.width()));
        }
    }

    /// A tinted surface, with signs spread over it.
    fn face(&mut self, shape: &Shape, outline: Vec<DVec3>) {
        let (ctx, colour) = (self.ctx, self.colour());
        let Some(middle) = ctx.view.project(shape.at) else { return };
        let (fill, stroke) =
            (Some(ctx.charge_colours(self.q)[0].mul_alpha(0.3)), Some(ctx.pen(colour, 2.0)));
        let face = Item::Path { path: ctx.polygon(outline), fill, stroke };
        self.list.push_at_depth(Layer::Shapes, middle.depth, face);
        let (half, basis) = (shape.form.half_size(), shape.basis());
        let counts = (half * ctx.view.points_per_length() / SIGN_PITCH)
            .clamp(DVec3::ONE, DVec3::splat(9.0))
            .floor();
        for (x, y) in (0..counts.y as u32).flat_map(|y| (0..counts.x as u32).map(move |x| (x, y))) {
            let uv = ((DVec3::new(x.into(), y.into(), 0.0) + 0.5) / counts) * 2.0 - 1.0;
            if !shape.form.is_round() || uv.length() < 0.9 {
                self.sign(shape.at + basis * (uv * half), colour, 0.05);
            }
        }
    }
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
