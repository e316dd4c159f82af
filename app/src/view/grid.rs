//! What gives a picture its scale: the grid, the scale bar and the axes of an orbit view.

use compute::scene::LengthUnit;
use glam::{DVec3, Vec2};

use super::notes::MARGIN;
use super::{Align, DisplayList, Item, Layer, Path, Stage, Text, View, format};

/// The round scene length between grid lines, to which positions may snap.
pub fn grid_step(view: &View) -> f64 {
    format::round_step(100.0 / view.points_per_length())
}

pub(super) fn draw(list: &mut DisplayList, stage: &Stage) {
    let (view, step) = (stage.view, grid_step(stage.view));
    let reach = if view.is_orbit() {
        Vec2::splat(view.size.min_element() * 0.4)
    } else {
        view.centre() + (step * view.points_per_length()) as f32
    };
    let counts = (reach.as_dvec2() / view.points_per_length() / step).ceil();
    let middle = (view.camera.target.truncate() / step).round();
    let (low, high) = (middle - counts, middle + counts);
    let (mut lines, mut axes) = (Path::default(), Path::default());
    for across in 0..2 {
        for index in 0..=2 * counts[across] as usize {
            let place = low[across] + index as f64;
            let line = stage.polyline([low, high].map(|mut end| {
                end[across] = place;
                (end * step).extend(0.0)
            }));
            if place == 0.0 { &mut axes } else { &mut lines }.0.extend(line.0);
        }
    }
    let palette = stage.palette();
    let faint =
        if stage.layers.map == super::Map::None { palette.grid } else { palette.ink.thinned(0.13) };
    list.push(Layer::Grid, Item::stroke(lines, stage.pen(faint, 0.8)));
    list.push(Layer::Grid, Item::stroke(axes, stage.pen(faint.mix(palette.muted, 0.35), 1.0)));
    if view.is_orbit() {
        draw_axes(list, stage);
    }
}

/// Three small arrows in a corner that show which way the scene is turned.
fn draw_axes(list: &mut DisplayList, stage: &Stage) {
    let (origin, [right, up, _]) = (Vec2::splat(MARGIN + 40.0), stage.view.axes());
    let muted = stage.palette().muted;
    for (axis, name) in DVec3::AXES.into_iter().zip(["x", "y", "z"]) {
        let along = Vec2::new(right.dot(axis) as f32, -up.dot(axis) as f32);
        if along.length() > 0.2 {
            let tip = origin + along * 30.0;
            for item in stage.arrow(origin, tip, stage.pen(muted, 1.2)) {
                list.push(Layer::Legend, item);
            }
            let at = tip + along.normalize() * 8.0;
            list.push(Layer::Legend, Text::new(name, at, stage.style.text_size() * 0.9, muted));
        }
    }
}

/// A round length in the bottom right corner. Under perspective it holds at the target's depth.
pub(super) fn draw_scale_bar(list: &mut DisplayList, stage: &Stage) {
    let (view, unit) = (stage.view, stage.scene.units.length);
    let length = format::round_step(130.0 / view.points_per_length());
    let name = match unit {
        LengthUnit::Angstrom => format!("{} Å", format::number(length, 1)),
        _ => match length * unit.metres() {
            metres if (0.0099..0.99).contains(&metres) => {
                format!("{} cm", format::number(metres * 100.0, 1))
            }
            metres => format::si_to(metres, "m", 1),
        },
    };
    let (size, palette) = (stage.style.text_size() * 0.92, stage.palette());
    let right = view.size - Vec2::new(MARGIN + 6.0, MARGIN + size * 0.4);
    let left = right - Vec2::X * (length * view.points_per_length()) as f32;
    let text = Text::new(name, left - Vec2::X * 8.0, size, palette.ink).aligned(Align::Right);
    let pad = Vec2::new(6.0, size * 0.85);
    let plate = Path::rounded_rectangle(text.at - Vec2::X * text.width() - pad, right + pad, 4.0);
    let tick = |at: Vec2| Path::polyline([at - Vec2::Y * 4.0, at + Vec2::Y * 4.0]);
    let bar = Path::polyline([left, right]).and(tick(left)).and(tick(right));
    list.push(Layer::Legend, Item::fill(plate, stage.plate_colour()));
    list.push(Layer::Legend, Item::stroke(bar, stage.pen(palette.ink, 1.3)));
    list.push(Layer::Legend, text);
}
