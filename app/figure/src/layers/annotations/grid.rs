//! What gives a picture its scale: the grid, the scale bar and the axes of an orbit view.

use compute::scene::LengthUnit;
use document::notation;
use document::view::Map;
use glam::{DVec3, Vec2};

use crate::canvas::{Align, DisplayList, Layer, Path, View};
use crate::layers::context::{DrawContext, MARGIN};

/// The round scene length between grid lines, to which positions may snap.
pub fn grid_step(view: &View) -> f64 {
    notation::round_step(100.0 / view.points_per_length())
}

pub fn draw(list: &mut DisplayList, ctx: &DrawContext) {
    let (view, step) = (ctx.view, grid_step(ctx.view));
    let half_size = if view.is_orbit() {
        Vec2::splat(view.size.min_element() * 0.4)
    } else {
        view.centre() + (step * view.points_per_length()) as f32
    };
    let counts = (half_size.as_dvec2() / view.points_per_length() / step).ceil();
    let middle = (view.camera.target.truncate() / step).round();
    let (low, high) = (middle - counts, middle + counts);
    let (mut lines, mut axes) = (Vec::new(), Vec::new());
    for across in 0..2 {
        for index in 0..=2 * counts[across] as usize {
            let offset = low[across] + index as f64;
            let line = [low, high].map(|mut end| {
                end[across] = offset;
                (end * step).extend(0.0)
            });
            if offset == 0.0 { &mut axes } else { &mut lines }.push(line);
        }
    }
    let palette = ctx.palette();
    let faint =
        if ctx.layers.map == Map::None { palette.grid } else { palette.foreground.mul_alpha(0.13) };
    for (lines, pen) in
        [(lines, ctx.pen(faint, 0.8)), (axes, ctx.pen(faint.mix(palette.muted, 0.35), 1.0))]
    {
        if ctx.is_lit() {
            list.curves.extend(lines.into_iter().flat_map(|ends| ctx.strokes(ends, pen)));
        } else {
            let paths = lines.into_iter().map(|ends| ctx.polyline(ends));
            list.stroke(Layer::Grid, paths.fold(Path::default(), Path::and), pen);
        }
    }
    if view.is_orbit() {
        draw_axes(list, ctx);
    }
}

/// Three small arrows in a corner that show which way the scene is turned.
fn draw_axes(list: &mut DisplayList, ctx: &DrawContext) {
    let (origin, [right, up, _]) = (Vec2::splat(MARGIN + 40.0), ctx.view.axes());
    let muted = ctx.palette().muted;
    for (axis, name) in DVec3::AXES.into_iter().zip(["x", "y", "z"]) {
        let along = Vec2::new(right.dot(axis) as f32, -up.dot(axis) as f32);
        if along.length() > 0.2 {
            let tip = origin + along * 30.0;
            list.extend(Layer::Legend, ctx.arrow(origin, tip, ctx.pen(muted, 1.2)));
            let at = tip + along.normalize() * 8.0;
            list.push(Layer::Legend, ctx.text(name, at, ctx.style.text_size() * 0.9, muted));
        }
    }
}

/// A round length in the bottom right corner. Under perspective it holds at the target's depth.
pub fn draw_scale_bar(list: &mut DisplayList, ctx: &DrawContext) {
    let (view, unit) = (ctx.view, ctx.scene.units.length);
    let length = notation::round_step(130.0 / view.points_per_length());
    let name = match unit {
        LengthUnit::Angstrom => format!("{} Å", notation::number(length, 1)),
        _ => match length * unit.metres() {
            metres if (0.0099..0.99).contains(&metres) => {
                format!("{} cm", notation::number(metres * 100.0, 1))
            }
            metres => notation::si_to(metres, "m", 1),
        },
    };
    let (size, palette) = (ctx.style.text_size() * 0.92, ctx.palette());
    let right = view.size - Vec2::new(MARGIN + 6.0, MARGIN + size * 0.4);
    let left = right - Vec2::X * (length * view.points_per_length()) as f32;
    let text = ctx.text(name, left - Vec2::X * 8.0, size, palette.foreground).aligned(Align::Right);
    let pad = Vec2::new(6.0, size * 0.85);
    let background =
        Path::rounded_rectangle(text.at - Vec2::X * text.width() - pad, right + pad, 4.0);
    let tick = |at: Vec2| Path::polyline([at - Vec2::Y * 4.0, at + Vec2::Y * 4.0]);
    let bar = Path::polyline([left, right]).and(tick(left)).and(tick(right));
    list.fill(Layer::Legend, background, ctx.text_background());
    list.stroke(Layer::Legend, bar, ctx.pen(palette.foreground, 1.3));
    list.push(Layer::Legend, text);
}
