//! Lines of equal potential, and their labels.

use compute::analysis::{self, Contour, Grid, Plane};
use compute::field::Field;
use glam::{DVec3, Vec2};
use rayon::prelude::*;

use super::crowd::{Crowd, footprint};
use super::scale::is_under_bar;
use super::{Colour, DisplayList, Item, Layer, Map, Path, Sheet, Stage, Text, format};

const LEVELS: usize = 14;
const MOST_LABELS: usize = 40;
/// A curve that is nowhere this many points from the next would only blot, and is left out.
const LEAST_GAP: f32 = 5.5;
/// One that is everywhere this far from the next is only noise, where there is no field.
const MOST_GAP: f32 = 20_000.0;

struct Curve {
    potential: f64,
    points: Vec<Vec2>,
    /// At each point, about how far it is to the next level's curve, in points.
    gaps: Vec<f32>,
    closed: bool,
}

impl Curve {
    /// `step` is the volts between levels.
    fn new(stage: &Stage, grid: &Grid, contour: &Contour, step: f64) -> Self {
        let Plane { origin, step_u, step_v, columns, rows } = grid.plane;
        let points_per_metre = stage.view.points_per_length() / stage.scene.units.length.metres();
        let seen = contour.points.iter().filter_map(|&at| {
            let nearest =
                |axis: DVec3| ((at - origin).dot(axis) / axis.length_squared()).round() as usize;
            let field = grid.field
                [nearest(step_v).min(rows - 1) * columns + nearest(step_u).min(columns - 1)];
            let in_plane = field.as_dvec3().reject_from(step_u.cross(step_v).normalize());
            Some((stage.view.project(at)?.at, (step * points_per_metre / in_plane.length()) as f32))
        });
        let (points, gaps) = seen.unzip();
        Self { potential: contour.potential, points, gaps, closed: contour.closed }
    }

    fn path(&self, fitted: bool) -> Path {
        match (fitted, self.closed) {
            (true, closed) => Path::smooth(&self.points, closed),
            (false, true) => Path::polygon(self.points.iter().copied()),
            (false, false) => Path::polyline(self.points.iter().copied()),
        }
    }
}

/// `crowd` holds what labels must keep clear of.
pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    field: &Field,
    grid: &Grid,
    mut crowd: Crowd,
    fitted: bool,
) {
    // Levels come from a grid of their own, so that they do not change with the detail.
    let sheet = Sheet::new(stage);
    let levels =
        Grid::sample(field, sheet.nodes(sheet.half_size.max_element() / 40.0)).levels(LEVELS);
    let step = levels.get(1).map_or(0.0, |second| second - levels[0]);
    let (mut curves, paths): (Vec<Curve>, Vec<Path>) =
        (analysis::equipotentials(field, grid, &levels).par_iter())
            .map(|contour| Curve::new(stage, grid, contour, step))
            .filter(|curve| curve.gaps.iter().any(|gap| (LEAST_GAP..MOST_GAP).contains(gap)))
            .map(|curve| {
                let path = curve.path(fitted);
                (curve, path)
            })
            .unzip();
    for path in paths {
        list.push(Layer::Equipotentials, Item::stroke(path, stage.pen(colour(stage), 1.05)));
    }
    if stage.layers.equipotential_labels {
        curves.sort_by_key(|curve| std::cmp::Reverse(curve.points.len()));
        for label in
            curves.iter().take(MOST_LABELS).filter_map(|curve| label(stage, curve, &mut crowd))
        {
            list.push(Layer::Labels, label);
        }
    }
}

/// The equipotential of each probe that lies in the plane, however small it is.
pub(super) fn draw_through(
    list: &mut DisplayList,
    stage: &Stage,
    field: &Field,
    plane: &Plane,
    probes: &[DVec3],
) {
    /// Following a curve takes thousands of exact sums.
    const MOST_CHARGES: usize = 2000;
    if stage.scene.charges.len() > MOST_CHARGES {
        return;
    }
    let normal = plane.step_u.cross(plane.step_v).normalize();
    let is_in_plane =
        |at: &DVec3| (*at - plane.origin).dot(normal).abs() < plane.step_u.length() / 10.0;
    let points = probes.iter().map(|&at| stage.scene.place(at)).filter(is_in_plane);
    for mut contour in points.filter_map(|at| analysis::equipotential_through(field, plane, at)) {
        if contour.closed {
            contour.points.push(contour.points[0]);
        }
        let pen = stage.pen(stage.palette().accent, 1.3);
        list.push(Layer::Equipotentials, Item::stroke(stage.curve(&contour.points), pen));
    }
}

/// Over a map, a hue of their own would fight with it.
fn colour(stage: &Stage) -> Colour {
    let palette = stage.palette();
    if stage.layers.map == Map::None { palette.equipotential } else { palette.muted }
}

/// A label along a straight and level part of the curve, if one has room.
fn label(stage: &Stage, curve: &Curve, crowd: &mut Crowd) -> Option<Text> {
    let plain = Text {
        size: stage.style.text_size() * 0.82,
        colour: colour(stage).mix(stage.palette().ink, 0.25),
        ..stage.label(format::si(curve.potential, "V"), Vec2::ZERO)
    };
    let (points, reach) = (&curve.points, plain.width() / 2.0 + 2.0);
    let mut choices: Vec<(f32, Vec2, f32)> = (0..points.len())
        .step_by(points.len().div_ceil(48).max(1))
        .filter(|&index| curve.gaps[index] > plain.size * 1.3)
        .filter_map(|index| {
            let at = points[index];
            let far = |other: &&Vec2| other.distance(at) >= reach;
            let before = *points[..index].iter().rev().find(far)?;
            let after = *points[index..].iter().find(far)?;
            let along = (after - before).try_normalize()?;
            let bulge = along.perp_dot(at - before).abs();
            // A slight pull to the top breaks ties the same way on every curve.
            let crowding = 2.5 * plain.size / curve.gaps[index].min(6.0 * plain.size);
            let cost = along.y.abs() + crowding + bulge * 0.1 + 0.2 * at.y / stage.view.size.y;
            (bulge < plain.size * 0.36).then(|| (cost, at, (along.y / along.x).atan()))
        })
        .collect();
    choices.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut texts = choices.into_iter().map(|(_, at, angle)| Text { at, angle, ..plain.clone() });
    let text = texts.find(|text| {
        footprint(text).all(|(at, radius)| {
            stage.view.shows(at, -30.0)
                && !is_under_bar(stage, at, radius)
                && crowd.has_room(at.extend(0.0), radius + 3.0)
        })
    })?;
    crowd.add_text(&text);
    Some(text)
}
