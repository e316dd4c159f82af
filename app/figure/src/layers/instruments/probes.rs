//! Points at which the field and the potential are read.

use compute::analysis::{field_contributions, probe};
use compute::bem::Location;
use compute::field::{Accuracy, Field, Sample};
use document::moved::Owner;
use document::notation;
use glam::{DVec3, Vec2};

use crate::canvas::{Align, Colour, DisplayList, Float, Item, Layer, Occupancy, Path, Placing};
use crate::layers::context::{DrawContext, thermal_text, thermal_voltage};

const ARROW_LENGTH: f32 = 42.0;
/// Where a sum is shown, its longest arrow is so many times as long.
const SUM_ARROW_SCALE: f64 = 2.6;
const MAX_PARTS: usize = 8;
/// The radius of a probe's ring, in points.
const PROBE_RADIUS: f32 = 5.5;

pub fn draw_marker(list: &mut DisplayList, ctx: &DrawContext, at: DVec3) {
    let Some(screen) = ctx.view.project(ctx.scene.place(at)) else { return };
    let (centre, palette) = (screen.at, ctx.palette());
    let (fill, stroke) = (Some(palette.background), Some(ctx.pen(palette.accent, 1.8)));
    list.push(Layer::Probes, Item::Disc { centre, radius: PROBE_RADIUS, fill, stroke });
    list.push(Layer::Probes, Item::dot(centre, 1.7, palette.accent));
}

/// Keeps labels from where a probe's arrow and reading may be.
pub fn reserve(occupied: &mut Occupancy, ctx: &DrawContext, at: DVec3) {
    let screen = ctx.view.project(ctx.scene.place(at));
    if let Some(screen) = screen.filter(|screen| ctx.view.contains(screen.at, 0.0)) {
        let radius = ctx.style.text_size() * 4.2;
        [-radius, 0.0, radius]
            .into_iter()
            .for_each(|by| occupied.add((screen.at + Vec2::X * by).extend(0.0), radius));
    }
}

pub fn draw_reading(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    index: usize,
    at: DVec3,
) {
    let at = ctx.scene.place(at);
    let Some(screen) = ctx.view.project(at).filter(|screen| ctx.view.contains(screen.at, 0.0))
    else {
        return;
    };
    let read = probe(field, &[at], Accuracy::Exact, DVec3::ZERO)[0];
    let sample = read.sample.map(|sample| without_noise(field, sample));
    let total = sample.map_or(DVec3::ZERO, |sample| sample.field);
    let shows_parts = ctx.layers.probe_parts && sample.is_some();
    let parts = if shows_parts { parts(ctx, field, at, total) } else { Vec::new() };
    let longest = parts.iter().map(|part| part.0.length()).fold(total.length(), f64::max);
    let step = f64::from(ARROW_LENGTH * ctx.style.emphasis()) / ctx.view.points_per_length();
    let step = step * if parts.is_empty() { 1.0 } else { SUM_ARROW_SCALE };
    let arrow = |field: DVec3| {
        let tip = (longest > 0.0).then(|| ctx.view.project(at + field / longest * step));
        tip.flatten().map_or(Vec2::ZERO, |tip| tip.at - screen.at)
    };
    let towards = arrow(total);
    for &(part, colour) in &parts {
        if parts.len() == 2 && total != DVec3::ZERO {
            let side = Path::polyline([screen.at + arrow(part), screen.at + towards]);
            let pen = ctx.pen(ctx.palette().muted, 1.0).dashed(4.0, 3.0);
            list.stroke(Layer::Probes, side, pen);
        }
        draw_arrow(list, ctx, screen.at, arrow(part), colour);
    }
    draw_arrow(list, ctx, screen.at, towards, ctx.palette().accent);
    let [strength, potential] =
        sample.map_or([f64::NAN; 2], |sample| [sample.field.length(), sample.potential]);
    let texts = match thermal_voltage(ctx.scene).filter(|_| sample.is_some()) {
        Some(unit) => [
            format!("{} MV/cm", notation::number(strength / 1e8, 3)),
            thermal_text(potential, unit),
        ],
        None => [notation::si(strength, "V/m"), notation::si(potential, "V")],
    };
    let equals = if sample.is_some() { "= " } else { "" };
    let rows = [format!("E {equals}{}", texts[0]), format!("V {equals}{}", texts[1])];
    let note = match read.location {
        Location::Outside => None,
        Location::On(_) => Some("On metal: E just outside".into()),
        Location::Inside(_) => Some("Inside metal".into()),
    };
    let rows: Vec<String> = rows.into_iter().chain(note).collect();
    let away = Vec2::select(towards.cmpgt(Vec2::splat(0.01)), Vec2::NEG_ONE, Vec2::ONE).normalize();
    let (name, placing) = (
        Owner("probes", index).name("reading"),
        Placing::Beside { radius: 1.6 * PROBE_RADIUS, towards: away },
    );
    list.float(Float::new(name, readout(ctx, &rows, screen.at), screen.at, placing));
}

fn draw_arrow(list: &mut DisplayList, ctx: &DrawContext, from: Vec2, arrow: Vec2, colour: Colour) {
    if arrow.length() > 2.0 * PROBE_RADIUS {
        let tail = from + arrow.normalize() * PROBE_RADIUS;
        list.extend(Layer::Probes, ctx.arrow(tail, from + arrow, ctx.pen(colour, 2.2)));
    }
}

/// The fields that add up to `total`: each source's in its colour, and then that of all else.
fn parts(ctx: &DrawContext, field: &Field, at: DVec3, total: DVec3) -> Vec<(DVec3, Colour)> {
    if field.scene().sources().nth(MAX_PARTS).is_some() {
        return Vec::new();
    }
    let colours = field.scene().sources().map(|source| ctx.sign_colour(source.q));
    let own = field_contributions(field, at).zip(colours);
    let mut parts: Vec<_> = own.filter(|part| part.0.length() > 0.0).collect();
    let rest = total - parts.iter().map(|part| part.0).sum::<DVec3>();
    if parts.iter().any(|part| rest.length() > 1e-6 * part.0.length()) {
        parts.push((rest, ctx.palette().muted));
    }
    parts
}

/// The reading, with zero for what is lost in rounding, or among bodies in the solver's residual.
fn without_noise(field: &Field, sample: Sample) -> Sample {
    let extent = field.extent();
    let nearby = [1.0, -1.0]
        .map(|side| extent.centre() + DVec3::new(1.04, 0.78, 0.0) * side * extent.radius());
    let nearby = nearby.into_iter().chain([extent.centre().lerp(extent.max, 0.37)]);
    // Beside a charge the field is no guide to the rest.
    let is_clear =
        |at: &DVec3| field.scene().sources().all(|it| it.at.distance(*at) > 0.2 * extent.radius());
    let typical =
        nearby.filter(is_clear).filter_map(|at| field.sampler(Accuracy::Interpolated).at(at));
    let (strength, potential) = typical.fold((0f64, 0f64), |(e, v), typical| {
        (e.max(typical.field.length()), v.max(typical.potential.abs()))
    });
    let tolerance = if field.response().is_some() { 2e-5 } else { 1e-13 };
    let (field_noise, potential_noise) = (strength * tolerance, potential * tolerance);
    Sample {
        field: if sample.field.length() < field_noise { DVec3::ZERO } else { sample.field },
        potential: if sample.potential.abs() < potential_noise { 0.0 } else { sample.potential },
    }
}

/// Rows of text in a box about `at`.
fn readout(ctx: &DrawContext, rows: &[String], at: Vec2) -> DisplayList {
    let (size, palette, mut list) =
        (ctx.style.text_size() * 0.9, ctx.palette(), DisplayList::default());
    let width = rows.iter().map(|row| ctx.text_width(row, size)).fold(0.0, f32::max);
    let half = Vec2::new(width + size * 1.2, size * (1.3 * rows.len() as f32 + 0.6)) / 2.0;
    list.push(Layer::Probes, ctx.panel(at - half, at + half, ctx.pen(palette.accent, 1.0)));
    for (index, row) in rows.iter().enumerate() {
        let at = at - half + Vec2::new(0.6, 0.95 + 1.3 * index as f32) * size;
        list.push(Layer::Probes, ctx.text(row, at, size, palette.foreground).aligned(Align::Left));
    }
    list
}
