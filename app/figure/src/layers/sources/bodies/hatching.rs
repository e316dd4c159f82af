//! The patterns that stand for colour in the print theme, as strokes that every writer can draw.

use glam::Vec2;

use crate::canvas::{Item, Path};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges::sign;

/// Slanting lines, for metal.
pub fn hatch(ctx: &DrawContext, outline: &Path) -> Item {
    let lines = chords(ctx, outline, Vec2::new(1.0, -1.0).normalize(), 6.0);
    let path = lines.into_iter().map(Path::polyline).fold(Path::default(), Path::and);
    Item::stroke(path, ctx.pen(ctx.palette().foreground, 0.45))
}

/// Dots, for a dielectric.
pub fn stipple(ctx: &DrawContext, outline: &Path) -> Item {
    // Finer than a field line, which a dot would otherwise make look lumpy.
    const DOT: f32 = 0.7;
    const PITCH: f32 = 6.0;
    let rows = lattice_rows(ctx, outline, PITCH, DOT);
    let dashes = rows.map(|[first, last]| Path::polyline([first, last + Vec2::X * DOT]));
    let pen = ctx.pen(ctx.palette().foreground, DOT).dashed(DOT, PITCH - DOT);
    Item::stroke(dashes.fold(Path::default(), Path::and), pen)
}

/// Small signs, for space charge.
pub fn signs(ctx: &DrawContext, outline: &Path, q: f64) -> Item {
    const PITCH: f32 = 18.0;
    let row = |[first, last]: [Vec2; 2]| {
        let steps = ((last.x - first.x) / PITCH).round() as u32;
        (0..=steps).map(move |k| sign(q, first + Vec2::X * (PITCH * k as f32), 2.4))
    };
    let marks = lattice_rows(ctx, outline, PITCH, 4.0).filter(|_| q != 0.0).flat_map(row);
    Item::stroke(marks.fold(Path::default(), Path::and), ctx.pen(ctx.palette().foreground, 0.7))
}

/// The first and last points of each run of a staggered lattice, `inset` within the outline.
fn lattice_rows(
    ctx: &DrawContext,
    outline: &Path,
    pitch: f32,
    inset: f32,
) -> impl Iterator<Item = [Vec2; 2]> {
    let spacing = 0.87 * pitch;
    chords(ctx, outline, Vec2::X, spacing).into_iter().filter_map(move |[from, to]| {
        let shift = (from.y / spacing).round() / 2.0;
        let first = (((from.x + inset) / pitch - shift).ceil() + shift) * pitch;
        let last = (((to.x - inset) / pitch - shift).floor() + shift) * pitch;
        (first <= last).then(|| [from.with_x(first), to.with_x(last)])
    })
}

/// The parts of evenly spaced parallel lines that lie within an outline and near the canvas.
fn chords(ctx: &DrawContext, outline: &Path, along: Vec2, spacing: f32) -> Vec<[Vec2; 2]> {
    let (across, size) = (along.perp(), ctx.view.size);
    let range = |axis: Vec2| {
        [(axis * size).min(Vec2::ZERO).element_sum(), (axis * size).max(Vec2::ZERO).element_sum()]
    };
    let ([top, bottom], [left, right]) = (range(across), range(along));
    let mut crossings: Vec<(i32, f32)> = Vec::new();
    for run in outline.flattened(0.1) {
        let turned = run.points.iter().map(|at| Vec2::new(at.dot(along), at.dot(across)));
        for (a, b) in turned.clone().zip(turned.cycle().skip(1)) {
            let [first, end] = [a.y.min(b.y), a.y.max(b.y)]
                .map(|y| (y.clamp(top, bottom) / spacing).ceil() as i32);
            crossings.extend((first..end).map(|row| {
                let x = a.x + (b.x - a.x) * (row as f32 * spacing - a.y) / (b.y - a.y);
                (row, x.clamp(left, right))
            }));
        }
    }
    crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let inside = crossings.as_chunks().0.iter().filter(|[from, to]| from.1 < to.1);
    inside.map(|ends| ends.map(|(row, x)| along * x + across * (row as f32 * spacing))).collect()
}
