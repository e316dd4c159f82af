//! Field lines as strokes in a display list, for figures. The window has its renderer draw them.

use compute::lines::{Batch, End, Line};
use compute::scene::Frame;
use glam::DVec3;
use rayon::prelude::*;

use super::course::{self, Piece};
use super::{Colour, Cubic, DisplayList, Glyphs, Item, Layer, LineColours, Stage, Stroke};

/// The length in points of the shortest stroke in a line whose colour changes.
const COLOUR_STEP: f32 = 4.0;
/// A line that passes close by the eye would otherwise swell to a band.
const MOST_SWELLING: f32 = 1.35;

/// Turns stretches of lines into strokes, each with its depth.
struct Pen<'a> {
    stage: &'a Stage<'a>,
    colours: &'a LineColours,
    width: f32,
}

pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    colours: &LineColours,
    batches: &[Batch],
) {
    draw_each(list, stage, colours, batches, |frame, line| {
        course::stretches(stage.view, frame, line)
    });
}

/// Joins lines to the charges that they were seeded beside, where a close view shows the gap.
pub(super) fn draw_roots(
    list: &mut DisplayList,
    stage: &Stage,
    colours: &LineColours,
    batches: &[Batch],
) {
    let hidden = f64::from(Glyphs::new(stage).radius(0.0)) / stage.view.points_per_length();
    draw_each(list, stage, colours, batches, |_, line| {
        let root = course::root(colours.field.scene(), line)
            .filter(|span| span[0].distance(span[3]) > hidden);
        root.map_or_else(Vec::new, |root| course::visible(stage.view, [root]))
    });
}

fn draw_each(
    list: &mut DisplayList,
    stage: &Stage,
    colours: &LineColours,
    batches: &[Batch],
    stretches: impl Fn(Frame, &Line) -> Vec<Vec<Piece>> + Sync,
) {
    let lines: Vec<_> = course::in_order(batches).collect();
    let pen = &Pen { stage, colours, width: stage.style.stroke_width(course::count(batches)) };
    let strokes = lines.par_iter().with_min_len(256).flat_map_iter(|(frame, line)| {
        stretches(*frame, line).into_iter().flat_map(|stretch| pen.strokes(line.source, &stretch))
    });
    for (depth, item) in strokes.collect::<Vec<_>>() {
        list.push_at_depth(Layer::Lines, depth, item);
    }
}

impl Pen<'_> {
    /// Strokes that share their ends, where round caps leave no gap between colours.
    fn strokes(&self, source: End, stretch: &[Piece]) -> Vec<(f32, Item)> {
        let (parts, flat) = (self.coloured(source, stretch), !self.stage.view.is_orbit());
        // In an orbit view every piece has a depth of its own.
        let runs = parts.chunk_by(|a, b| a.1 == b.1 && (flat || std::ptr::eq(a.0, b.0)));
        let strokes = runs.map(|run| {
            let (&Piece { depth, magnification, .. }, colour, _) = run[0];
            let pen = Stroke::new(
                self.stage.faded(colour, depth),
                self.width * magnification.min(MOST_SWELLING),
            );
            (depth, Item::stroke(course::joined(Cubic::merged(run.iter().map(|part| part.2))), pen))
        });
        strokes.collect()
    }

    /// The pieces, cut wherever the colour changes.
    fn coloured<'a>(&self, source: End, pieces: &'a [Piece]) -> Vec<(&'a Piece, Colour, Cubic)> {
        let cuts = |piece: &Piece| match self.colours.scale {
            Some(_) => (piece.curve.0[0].distance(piece.curve.0[3]) / COLOUR_STEP) as usize + 1,
            None => 1,
        };
        let middles = pieces.iter().flat_map(|piece| {
            let count = cuts(piece);
            (0..count).map(move |cut| piece.scene_point((cut as f64 + 0.5) / count as f64))
        });
        let all = self.colours.along(source, &middles.collect::<Vec<DVec3>>());
        let (mut parts, mut next) = (Vec::new(), 0);
        for piece in pieces {
            let (count, mut done) = (cuts(piece), 0);
            for same in all[next..next + count].chunk_by(|a, b| a == b) {
                let [from, to] = [done, done + same.len()].map(|cut| cut as f32 / count as f32);
                parts.push((piece, same[0], piece.curve.between(from, to)));
                done += same.len();
            }
            next += count;
        }
        parts
    }
}
