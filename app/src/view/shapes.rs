//! Charged rods, rings, discs and plates, in the colour of their charge and marked with its sign.

use compute::scene::{Form, Model, Shape};
use glam::{DVec3, Vec2};

use super::{Colour, DisplayList, Item, Layer, Path, Projected, Stage, Stroke, charges};

/// The width in points of a rod, a ring, or anything seen edge on.
const BAR_WIDTH: f32 = 10.0;
const SIGN_PITCH: f64 = 24.0;

pub(super) fn draw(list: &mut DisplayList, stage: &Stage, shape: &Shape) {
    let shape = shape.in_model(stage.scene.model);
    let (mut outline, basis) = (shape.outline(), shape.basis());
    let mut drawing = Drawing { list, stage, q: shape.q };
    let edge_on = !stage.view.is_orbit() && basis.z_axis.z.abs() < 1e-6;
    let across = basis.x_axis * shape.form.half_size().x;
    match shape.form {
        Form::Rod { .. } => drawing.bar(&outline),
        Form::Ring { .. } if edge_on && stage.scene.model == Model::Slice => {
            drawing.cut_ring([shape.at - across, shape.at + across]);
        }
        _ if edge_on => drawing.bar(&[shape.at - across, shape.at + across]),
        Form::Ring { .. } => {
            outline.push(outline[0]);
            drawing.bar(&outline);
        }
        Form::Disc { .. } | Form::Plate { .. } => drawing.face(&shape, outline),
    }
}

struct Drawing<'a> {
    list: &'a mut DisplayList,
    stage: &'a Stage<'a>,
    q: f64,
}

impl Drawing<'_> {
    fn width(&self) -> f32 {
        BAR_WIDTH * self.stage.style.charge_size * self.stage.style.emphasis().sqrt()
    }

    fn colour(&self) -> Colour {
        self.stage.sign_colour(self.q)
    }

    /// A thick line through points, with signs along it.
    fn bar(&mut self, points: &[DVec3]) {
        let stage = self.stage;
        // It stands a little forward, to hide the roots of its lines.
        let forward = 4.0 * self.width() / stage.view.size.min_element();
        if stage.view.is_orbit() {
            let fine = if points.len() == 2 { evenly(points, 48, 0.0) } else { points.to_vec() };
            let seen: Vec<_> = fine.iter().filter_map(|&at| stage.view.project(at)).collect();
            // Rims lie farther back than their neighbours' cores, so that they join without seams.
            for pair in seen.windows(2) {
                let (path, Projected { depth, magnification, .. }) =
                    (Path::polyline([pair[0].at, pair[1].at]), pair[0]);
                let [rim, core] = self.pens(depth, magnification);
                self.list.push_at_depth(
                    Layer::Shapes,
                    depth + forward,
                    Item::stroke(path.clone(), rim),
                );
                self.list.push_at_depth(Layer::Shapes, depth - forward, Item::stroke(path, core));
            }
        } else {
            let seen: Vec<Vec2> =
                points.iter().filter_map(|&at| Some(stage.view.project(at)?.at)).collect();
            for pen in self.pens(0.0, 1.0) {
                self.list
                    .push(Layer::Shapes, Item::stroke(Path::smooth(&seen, points.len() > 2), pen));
            }
        }
        let length: f64 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let pitch = SIGN_PITCH * if stage.view.is_orbit() { 1.6 } else { 1.0 };
        let count = (length * stage.view.points_per_length() / pitch).clamp(1.0, 2000.0) as usize;
        for at in evenly(points, count, 0.5) {
            self.sign(at, Colour::WHITE, 2.5 * forward);
        }
    }

    /// The rim's pen, then the core's.
    fn pens(&self, depth: f32, magnification: f32) -> [Stroke; 2] {
        let (stage, width) = (self.stage, self.width() * magnification);
        let pen = |colour, width| Stroke::new(stage.faded(colour, depth * 0.7 - 0.5), width);
        [pen(self.colour().mix(stage.palette().ink, 0.5), width * 1.2), pen(self.colour(), width)]
    }

    fn sign(&mut self, at: DVec3, colour: Colour, forward: f32) {
        let view = self.stage.view;
        if let Some(seen) =
            view.project(at).filter(|seen| self.q != 0.0 && view.shows(seen.at, 8.0))
        {
            let size = self.width() * seen.magnification;
            let sign = Item::stroke(
                charges::sign(self.q, seen.at, size * 0.27),
                Stroke::new(colour, size * 0.15),
            );
            self.list.push_at_depth(Layer::Shapes, seen.depth - forward, sign);
        }
    }

    /// A ring that passes through the picture at two points.
    fn cut_ring(&mut self, ends: [DVec3; 2]) {
        let stage = self.stage;
        let behind =
            Item::stroke(stage.polyline(ends), stage.pen(self.colour().thinned(0.35), 4.0));
        self.list.push(Layer::Media, behind);
        for seen in ends.into_iter().filter_map(|at| stage.view.project(at)) {
            for item in charges::glyph(stage, self.q, seen, self.width()) {
                self.list.push(Layer::Shapes, item);
            }
        }
    }

    /// A tinted surface, with signs spread over it.
    fn face(&mut self, shape: &Shape, outline: Vec<DVec3>) {
        let (stage, colour) = (self.stage, self.colour());
        let Some(middle) = stage.view.project(shape.at) else { return };
        let (fill, stroke) = (Some(colour.thinned(0.3)), Some(stage.pen(colour, 2.0)));
        let face = Item::Path { path: stage.polygon(outline), fill, stroke };
        self.list.push_at_depth(Layer::Shapes, middle.depth, face);
        let (half, basis) = (shape.form.half_size(), shape.basis());
        let counts = (half * stage.view.points_per_length() / SIGN_PITCH)
            .clamp(DVec3::ONE, DVec3::splat(9.0))
            .floor();
        for (x, y) in (0..counts.y as u32).flat_map(|y| (0..counts.x as u32).map(move |x| (x, y))) {
            let share = ((DVec3::new(x.into(), y.into(), 0.0) + 0.5) / counts) * 2.0 - 1.0;
            if !shape.form.is_round() || share.length() < 0.9 {
                self.sign(shape.at + basis * (share * half), colour, 0.05);
            }
        }
    }
}

/// Points that cut a polyline of equal pieces into `parts`, each moved on by `shift` of a part.
fn evenly(points: &[DVec3], parts: usize, shift: f64) -> Vec<DVec3> {
    let pieces = points.len() - 1;
    let places = (0..=parts).map(|part| (part as f64 + shift) / parts as f64 * pieces as f64);
    let within = places.filter(|&place| place <= pieces as f64).map(|place| {
        let piece = (place as usize).min(pieces - 1);
        points[piece].lerp(points[piece + 1], place - piece as f64)
    });
    within.collect()
}
