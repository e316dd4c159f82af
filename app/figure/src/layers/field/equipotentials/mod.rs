//! Lines of equal potential, and their labels.

mod levels;

use compute::analysis::{self, Contour, Grid, MapSampler, Plane};
use compute::field::Field;
use document::notation::SharedPrefix;
use document::view::Map;
use glam::{DVec3, Vec2};
use rayon::prelude::*;

pub use self::levels::Levels;
use self::levels::{Metal, points_per_metre};
use crate::canvas::{Colour, DisplayList, Layer, Occupancy, Path, Stroke, Text, footprint};
use crate::layers::annotations::colour_bar::is_under_bar;
use crate::layers::context::{DrawContext, is_buried, thermal_text, thermal_voltage};

const MAX_LABELS: usize = 40;
/// A curve that is everywhere this many points from the next is only noise, where there is no field.
const MAX_GAP: f32 = 20_000.0;
/// The same for any part of one at a conductor's potential.
const SHIELDED_GAP: f32 = 4000.0;

struct Curve {
    potential: f64,
    points: Vec<Vec2>,
    /// At each point, about how far it is to the next level's curve, in points.
    gaps: Vec<f32>,
    closed: bool,
}

impl Curve {
    /// `step` is the volts between levels. At a conductor's own potential, what only follows its
    /// surface is left out, and so is what wanders through the space that it shields.
    fn parts(
        ctx: &DrawContext,
        whole: &Field,
        grid: &Grid,
        contour: &Contour,
        step: f64,
        metals: &[Metal],
    ) -> Vec<Self> {
        let Plane { origin, step_u, step_v, columns, rows } = grid.plane;
        let is_level = |metal: &&Metal| (metal.potential - contour.potential).abs() < 0.01 * step;
        let level_with: Vec<&Metal> = metals.iter().filter(is_level).collect();
        let screen = contour.points.iter().map(|&at| {
            let nearest =
                |axis: DVec3| ((at - origin).dot(axis) / axis.length_squared()).round() as usize;
            let field = grid.field
                [nearest(step_v).min(rows - 1) * columns + nearest(step_u).min(columns - 1)];
            let in_plane = field.as_dvec3().reject_from(step_u.cross(step_v).normalize());
            let gap = (step * points_per_metre(ctx) / in_plane.length()) as f32;
            let is_stray = |metal: &&Metal| {
                gap > SHIELDED_GAP || metal.solid.nearest(at).distance < 1.5 * step_u.length()
            };
            Some((ctx.view.project(at)?.at, gap))
                .filter(|_| !level_with.iter().any(is_stray) && !is_buried(ctx, whole, at))
        });
        let mut screen: Vec<Option<(Vec2, f32)>> = screen.collect();
        let first_break = screen.iter().position(Option::is_none).filter(|_| contour.closed);
        screen.rotate_left(first_break.unwrap_or(0));
        let closed = contour.closed && first_break.is_none();
        let runs =
            screen.split(Option::is_none).filter(|run| run.len() > 3 || run.len() == screen.len());
        let curve = |run: &[Option<(Vec2, f32)>]| {
            let (points, gaps) = run.iter().flatten().copied().unzip();
            Self { potential: contour.potential, points, gaps, closed }
        };
        runs.map(curve).collect()
    }

    fn path(&self, fitted: bool) -> Path {
        match (fitted, self.closed) {
            (true, closed) => Path::smooth(&self.points, closed),
            (false, true) => Path::polygon(self.points.iter().copied()),
            (false, false) => Path::polyline(self.points.iter().copied()),
        }
    }
}

/// `occupied` holds what labels must keep clear of. The `shared` levels are chosen if there are none yet.
pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    sampler: &MapSampler,
    grid: &Grid,
    mut occupied: Occupancy,
    fitted: bool,
    shared: &mut Option<Levels>,
) {
    let field = sampler.field;
    let metals = Metal::all(ctx, field);
    let levels = &*shared.get_or_insert_with(|| Levels::new(ctx, sampler, &metals));
    let (mut curves, paths): (Vec<Curve>, Vec<Path>) =
        (analysis::equipotentials(sampler, grid, &levels.potentials).par_iter())
            .flat_map_iter(|contour| Curve::parts(ctx, field, grid, contour, levels.step, &metals))
            .filter(|curve| {
                let gaps = levels.min_gap(curve.potential)..MAX_GAP;
                curve.gaps.iter().any(|gap| gaps.contains(gap))
            })
            .map(|curve| {
                let path = curve.path(fitted);
                (curve, path)
            })
            .unzip();
    let pen = match ctx.is_print() {
        true => ctx.pen(colour(ctx), 0.8).dashed(4.0, 3.0),
        false => ctx.pen(colour(ctx), 1.05),
    };
    for (curve, path) in curves.iter().zip(paths) {
        // Crowded curves are finer, and so stay apart.
        let widest_gap = curve.gaps.iter().copied().fold(0.0, f32::max);
        let width = pen.width.min((0.4 * widest_gap).max(0.3));
        list.stroke(Layer::Equipotentials, path, Stroke { width, ..pen });
    }
    if ctx.layers.equipotential_labels {
        curves.sort_by_key(|curve| std::cmp::Reverse(curve.points.len()));
        let longest = curves.iter().take(MAX_LABELS);
        let volts = SharedPrefix::of(longest.clone().map(|curve| curve.potential), "V");
        let name = |potential: f64| match thermal_voltage(ctx.scene) {
            Some(unit) => thermal_text(potential, unit),
            None => volts.text(potential),
        };
        let labels =
            longest.filter_map(|it| label(ctx, it, name(it.potential), &metals, &mut occupied));
        list.extend(Layer::Labels, labels);
    }
}

/// The equipotential of each probe that lies in the plane, however small it is.
pub fn draw_through(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    plane: &Plane,
    probes: &[DVec3],
) {
    /// Following a curve takes thousands of exact sums.
    const MAX_CHARGES: usize = 2000;
    if ctx.scene.charges.len() > MAX_CHARGES {
        return;
    }
    let normal = plane.step_u.cross(plane.step_v).normalize();
    let is_in_plane =
        |at: &DVec3| (*at - plane.origin).dot(normal).abs() < plane.step_u.length() / 10.0;
    let points = probes.iter().map(|&at| ctx.scene.place(at)).filter(is_in_plane);
    for mut contour in points.filter_map(|at| analysis::equipotential_through(field, plane, at)) {
        if contour.closed {
            contour.points.push(contour.points[0]);
        }
        let pen = ctx.pen(ctx.palette().accent, 1.3);
        list.stroke(Layer::Equipotentials, ctx.curve(&contour.points), pen);
    }
}

/// Over a map, a hue of their own would fight with it.
fn colour(ctx: &DrawContext) -> Colour {
    let palette = ctx.palette();
    if ctx.layers.map == Map::None { palette.equipotential } else { palette.muted }
}

/// A label along a straight and level part of the curve, if one is free.
fn label(
    ctx: &DrawContext,
    curve: &Curve,
    text: String,
    metals: &[Metal],
    occupied: &mut Occupancy,
) -> Option<Text> {
    let plain = Text {
        size: ctx.style.text_size() * 0.82,
        colour: colour(ctx).mix(ctx.palette().foreground, 0.25),
        ..ctx.label(text, Vec2::ZERO)
    };
    let (points, half_width) = (&curve.points, plain.width() / 2.0 + 2.0);
    let mut candidates: Vec<(f32, Vec2, f32)> = (0..points.len())
        .step_by(points.len().div_ceil(48).max(1))
        .filter(|&index| curve.gaps[index] > plain.size * 1.3)
        .filter_map(|index| {
            let at = points[index];
            let far = |other: &&Vec2| other.distance(at) >= half_width;
            let before = *points[..index].iter().rev().find(far)?;
            let after = *points[index..].iter().find(far)?;
            let along = (after - before).try_normalize()?;
            let bulge = along.perp_dot(at - before).abs();
            // A slight pull to the top breaks ties the same way on every curve.
            let crowding = 2.5 * plain.size / curve.gaps[index].min(6.0 * plain.size);
            let cost = along.y.abs() + crowding + bulge * 0.1 + 0.2 * at.y / ctx.view.size.y;
            (bulge < plain.size * 0.36).then(|| (cost, at, (along.y / along.x).atan()))
        })
        .collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut texts =
        candidates.into_iter().map(|(_, at, angle)| Text { at, angle, ..plain.clone() });
    let is_on_metal = |at: Vec2, radius: f32| {
        let at = ctx.view.unproject(at, ctx.view.camera.target);
        metals.iter().any(|metal| metal.solid.nearest(at).distance < ctx.length(radius))
    };
    let text = texts.find(|text| {
        footprint(text).all(|(at, radius)| {
            ctx.view.contains(at, -30.0)
                && !is_under_bar(ctx, at, radius)
                && occupied.is_free(at.extend(0.0), radius + 3.0)
                && !is_on_metal(at, radius)
        })
    })?;
    occupied.add_text(&text);
    Some(text)
}
