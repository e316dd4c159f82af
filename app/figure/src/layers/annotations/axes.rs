//! The x, y and z axes of an orbit view, with their scales.

use compute::scene::Model;
use document::notation;
use glam::DVec3;

use crate::canvas::{DisplayList, Layer};
use crate::layers::context::DrawContext;
use crate::layers::sources::bodies::behind_metal;

/// Each axis reaches this many half spans from the target.
const HALF_LENGTH: f64 = 0.86;
/// About so many points lie between ticks.
const TICK_SPACING: f64 = 120.0;

/// They cross at the origin, or if that is out of sight, at a round point near the target.
pub fn draw(list: &mut DisplayList, ctx: &DrawContext) {
    let (view, muted) = (ctx.view, ctx.palette().muted);
    let (target, half) = (view.camera.target, HALF_LENGTH * view.camera.half_span);
    let step = notation::round_step(TICK_SPACING / view.points_per_length());
    let origin =
        if target.length() < 0.7 * half { DVec3::ZERO } else { (target / step).round() * step };
    let (pen, size) = (ctx.pen(muted, 1.1), ctx.style.text_size());
    let is_hidden = behind_metal(ctx);
    let count = if ctx.scene.model == Model::TwoD { 2 } else { 3 };
    for (index, name) in ["x", "y", "z"].into_iter().enumerate().take(count) {
        let (axis, across) = (DVec3::AXES[index], if index == 1 { DVec3::X } else { DVec3::Y });
        let at = |value: f64| origin + axis * (value - origin[index]);
        let [low, high] = [-half, half].map(|by| target[index] + by);
        let ends = [high - ctx.length(10.0), high].map(|value| view.project(at(value)));
        let [Some(near), Some(tip)] = ends.map(|end| end.map(|it| it.at)) else { continue };
        // One that points at the viewer has no room for its numbers.
        if near.distance(tip) < 2.5 {
            continue;
        }
        let along = (tip - near).normalize();
        list.curves.extend(ctx.strokes([at(low), at(high)], pen));
        list.extend(
            Layer::Grid,
            ctx.arrow(tip - along * 11.0, tip + along * 3.0, pen).into_iter().skip(1),
        );
        let title = format!("{name} ({})", ctx.scene.units.length.symbol());
        list.push(
            Layer::Labels,
            ctx.label(title, tip + along * (size * (1.0 + 1.2 * along.x.abs()))),
        );
        let ticks = ((low / step).ceil() as i64
            ..=((high - ctx.length(20.0)) / step).floor() as i64)
            .map(|k| k as f64 * step);
        for value in ticks.filter(|value| (value - origin[index]).abs() > step / 2.0) {
            let arm = across * ctx.length(3.5);
            list.curves.extend(ctx.strokes([at(value) - arm, at(value) + arm], pen));
            let seen = view
                .project(at(value) - across * ctx.length(size))
                .filter(|_| !is_hidden(at(value)));
            let number = |at| ctx.text(notation::short(value, 9), at, 0.82 * size, muted);
            list.extend(Layer::Grid, seen.map(|seen| number(seen.at)));
        }
    }
}
