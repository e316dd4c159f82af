//! Field lines as strokes in a display list, for figures. The window has its renderer draw them.

use compute::lines::{Batch, End, Line};
use compute::scene::{Frame, SourceId};
use document::annotations::LineLook;
use glam::DVec3;
use rayon::prelude::*;

use super::colours::LineColours;
use super::streamline::{self, ProjectedSpan};
use super::styles::StyledLines;
use crate::canvas::{Colour, Cubic, DisplayList, Item, Layer, Stroke};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges::ChargeGlyphs;
use crate::layers::sources::shapes::bar_width;

/// The length in points of the shortest stroke in a line whose colour changes.
const COLOUR_STEP: f32 = 4.0;

/// Turns runs of lines into strokes.
struct Stroker<'a> {
    ctx: &'a DrawContext<'a>,
    colours: &'a LineColours,
    styled: &'a StyledLines,
    width: f32,
}

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    colours: &LineColours,
    styled: &StyledLines,
    batches: &[Batch],
) {
    draw_each(list, ctx, colours, styled, batches, |frame, line| {
        streamline::visible_runs(ctx.view, frame, line)
    });
}

/// Joins lines to the charges that they were seeded beside, where a close view shows the gap.
pub fn draw_connectors(
    list: &mut DisplayList,
    ctx: &DrawContext,
    colours: &LineColours,
    styled: &StyledLines,
    batches: &[Batch],
) {
    let [under_disc, under_bar] = [ChargeGlyphs::new(ctx).radius(0.0), bar_width(ctx) / 2.0]
        .map(|points| f64::from(points) / ctx.view.points_per_length());
    draw_each(list, ctx, colours, styled, batches, |_, line| {
        let is_on_shape = matches!(line.seed.origin, End::Source(SourceId::Shape(_)));
        let hidden = if is_on_shape { under_bar } else { under_disc };
        let connector = streamline::connector(colours.field.scene(), line)
            .filter(|span| span[0].distance(span[3]) > hidden);
        connector.map_or_else(Vec::new, |connector| streamline::visible(ctx.view, [connector]))
    });
}

fn draw_each(
    list: &mut DisplayList,
    ctx: &DrawContext,
    colours: &LineColours,
    styled: &StyledLines,
    batches: &[Batch],
    visible_runs: impl Fn(Frame, &Line) -> Vec<Vec<ProjectedSpan>> + Sync,
) {
    let lines: Vec<_> = streamline::in_order(batches).collect();
    let pen = &Stroker {
        ctx,
        colours,
        styled,
        width: ctx.style.stroke_width(streamline::line_count(batches)),
    };
    let strokes = lines.par_iter().with_min_len(256).flat_map_iter(|(frame, line)| {
        visible_runs(*frame, line).into_iter().flat_map(|run| pen.strokes(line, &run))
    });
    list.extend(Layer::Lines, strokes.collect::<Vec<_>>());
}

impl Stroker<'_> {
    /// Strokes that share their ends, where round caps leave no gap between colours.
    fn strokes(&self, line: &Line, pieces: &[ProjectedSpan]) -> Vec<Item> {
        if let Some(look) = self.styled.look(line) {
            return self.styled_stroke(line, pieces, look).into_iter().collect();
        }
        let (parts, width) = (self.coloured(line.source, pieces), self.width);
        let strokes = parts.chunk_by(|a, b| a.0 == b.0).map(|run| {
            let pen = Stroke::new(run[0].0, width);
            // Where the caps of translucent strokes overlap they show as beads, so a line in several
            // strokes fades by thinning instead.
            let pen = match run.len() == parts.len() {
                true => Stroke { colour: pen.colour.mul_alpha(line.weight), ..pen },
                false => Stroke { width: width * line.weight, ..pen },
            };
            let curves = Cubic::merged(run.iter().map(|part| part.1));
            Item::stroke(streamline::joined(curves), pen)
        });
        strokes.collect()
    }

    /// One stroke in one colour, so that its dashes are even.
    fn styled_stroke(&self, line: &Line, pieces: &[ProjectedSpan], look: LineLook) -> Option<Item> {
        let (middle, width) = (pieces.get(pieces.len() / 2)?, self.width);
        let pen = match look {
            LineLook::Hidden => return None,
            LineLook::Emphasised => Stroke::new(self.ctx.palette().accent, width * 2.2),
            LineLook::Dashed => {
                let colour = self.colours.along(line.source, &[middle.scene_point(0.5)])[0];
                Stroke::new(colour, width).dashed(2.0 + 3.0 * width, 2.0 + 1.5 * width)
            }
        };
        let path = streamline::joined(Cubic::merged(pieces.iter().map(|piece| piece.curve)));
        let pen = Stroke { colour: pen.colour.mul_alpha(line.weight), ..pen };
        Some(Item::stroke(path, pen))
    }

    /// The pieces, cut wherever the colour changes.
    fn coloured(&self, source: End, pieces: &[ProjectedSpan]) -> Vec<(Colour, Cubic)> {
        let cuts = |piece: &ProjectedSpan| match self.colours.scale {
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
                parts.push((same[0], piece.curve.between(from, to)));
                done += same.len();
            }
            next += count;
        }
        parts
    }
}
