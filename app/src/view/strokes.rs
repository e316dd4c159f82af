//! Field lines as strokes in a display list, for figures. The window has its renderer draw them.

use compute::lines::{Batch, Line};
use compute::scene::Frame;
use glam::DVec3;
use rayon::prelude::*;

use super::course::{self, Piece};
use super::{Colour, Cubic, DisplayList, Item, Layer, LineColours, Stage, Stroke};

/// The length in points of the shortest stroke in a line whose colour changes.
const COLOUR_STEP: f32 = 4.0;

pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    colours: &LineColours,
    batches: &[Batch],
) {
    let lines: Vec<_> = course::in_order(batches).collect();
    let width = stage.style.stroke_width(course::count(batches));
    let strokes: Vec<_> = (lines.par_iter().with_min_len(32))
        .flat_map_iter(|(frame, line)| strokes_of(stage, colours, *frame, line, width))
        .collect();
    for (depth, item) in strokes {
        list.push_at_depth(Layer::Lines, depth, item);
    }
}

/// Strokes that share their ends, where round caps leave no gap between colours.
fn strokes_of(
    stage: &Stage,
    colours: &LineColours,
    frame: Frame,
    line: &Line,
    width: f32,
) -> Vec<(f32, Item)> {
    let mut strokes = Vec::new();
    for stretch in course::stretches(stage.view, frame, line) {
        // In an orbit view every piece has a depth of its own.
        for run in stretch.chunks(if stage.view.is_orbit() { 1 } else { stretch.len() }) {
            let Piece { depth, magnification, .. } = run[0];
            for part in coloured(colours, line, run).chunk_by(|a, b| a.1 == b.1) {
                let pen = Stroke::new(stage.faded(part[0].1, depth), width * magnification);
                let curves = Cubic::merged(part.iter().map(|part| part.0));
                strokes.push((depth, Item::stroke(course::joined(curves), pen)));
            }
        }
    }
    strokes
}

/// The pieces, cut wherever the colour changes.
fn coloured(colours: &LineColours, line: &Line, pieces: &[Piece]) -> Vec<(Cubic, Colour)> {
    let cuts = |piece: &Piece| match colours.scale {
        Some(_) => (piece.curve.0[0].distance(piece.curve.0[3]) / COLOUR_STEP) as usize + 1,
        None => 1,
    };
    let middles = pieces.iter().flat_map(|piece| {
        let count = cuts(piece);
        (0..count).map(move |cut| piece.scene_point((cut as f64 + 0.5) / count as f64))
    });
    let all = colours.along(line.source, &middles.collect::<Vec<DVec3>>());
    let (mut parts, mut next) = (Vec::new(), 0);
    for piece in pieces {
        let (count, mut done) = (cuts(piece), 0);
        for same in all[next..next + count].chunk_by(|a, b| a == b) {
            let [from, to] = [done, done + same.len()].map(|cut| cut as f32 / count as f32);
            parts.push((piece.curve.between(from, to), same[0]));
            done += same.len();
        }
        next += count;
    }
    parts
}
