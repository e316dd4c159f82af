//! Points where the field vanishes, and the lines that part its families there.

use compute::analysis;
use compute::field::Field;
use glam::Vec2;

use crate::canvas::{DisplayList, Item, Layer, Occupancy, Path, Text};
use crate::layers::context::{DrawContext, is_buried};
use crate::layers::sources::charges::ChargeGlyphs;

const RADIUS: f32 = 6.5;
const LABEL: &str = "E = 0";
/// Among more nulls than this, one label explains them all.
const MAX_LABELLED: usize = 6;

/// Returns where the marks are on the canvas.
pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field) -> Vec<Vec2> {
    let (mut nulls, palette) = (analysis::nulls(field), ctx.palette());
    nulls.retain(|null| !is_buried(ctx, field, null.at));
    if ctx.layers.separatrices {
        let pen = ctx.pen(palette.null, 1.3).dashed(6.0, 4.0);
        for line in analysis::separatrices(field, &nulls) {
            ctx.draw_curve(list, Layer::Separatrices, &line, pen);
        }
    }
    if !ctx.layers.nulls {
        return Vec::new();
    }
    let screen = nulls.iter().filter_map(|null| Some(ctx.view.project(null.at)?.at));
    let mut marks: Vec<_> = screen.filter(|&at| ctx.view.contains(at, 8.0)).collect();
    let centre = ctx.view.centre();
    marks.sort_by(|a, b| a.distance(centre).total_cmp(&b.distance(centre)));
    draw_marks(list, ctx, &marks);
    marks
}

/// Keeps what is drawn later off the marks and their labels.
pub fn reserve(occupied: &mut Occupancy, list: &DisplayList, ctx: &DrawContext, marks: &[Vec2]) {
    marks.iter().for_each(|at| occupied.add(at.extend(0.0), RADIUS * ctx.style.emphasis()));
    list.texts(Layer::Labels).for_each(|text| occupied.add_text(text));
}

/// Hollow diamonds, since anything round reads as a charge, or as a vector through the page.
fn draw_marks(list: &mut DisplayList, ctx: &DrawContext, marks: &[Vec2]) {
    let (palette, radius) = (ctx.palette(), RADIUS * ctx.style.emphasis());
    let mut occupied = ChargeGlyphs::new(ctx).occupancy(ctx);
    for &at in marks {
        let corners = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|arm| at + arm * radius);
        let pen = ctx.pen(palette.null, 1.8);
        list.push(Layer::Nulls, Item::outlined(Path::polygon(corners), palette.background, pen));
        occupied.add(at.extend(0.0), radius / 2.0);
    }
    let wanted = if marks.len() > MAX_LABELLED { 1 } else { marks.len() };
    let mut labelled = 0;
    for &at in marks {
        if labelled < wanted
            && let Some(label) = label_beside(ctx, at, radius, &occupied)
        {
            occupied.add_text(&label);
            list.push(Layer::Labels, label);
            labelled += 1;
        }
    }
}

/// At the first free corner, which keeps it off the lines that run through a null along the axes.
fn label_beside(ctx: &DrawContext, at: Vec2, radius: f32, occupied: &Occupancy) -> Option<Text> {
    let size = ctx.style.text_size();
    let half = Vec2::new(ctx.text_width(LABEL, size) / 2.0, size * 0.6);
    let corners = [(1.0, -1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let is_free = |middle: &Vec2| {
        let along = [-0.7, 0.0, 0.7].map(|part| *middle + Vec2::X * half.x * part);
        ctx.view.contains(*middle, -half.x)
            && along.iter().all(|point| occupied.is_free(point.extend(0.0), half.y))
    };
    let places = corners.map(|corner| at + Vec2::from(corner) * (half + radius * 0.9));
    let middle = places.into_iter().find(is_free)?;
    Some(Text { colour: ctx.palette().null, ..ctx.label(LABEL, middle) })
}
