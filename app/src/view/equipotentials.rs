//! Lines of equal potential, and their labels.

use compute::analysis::{self, Grid};
use compute::field::Field;
use glam::Vec2;
use rayon::prelude::*;

use super::crowd::{Crowd, footprint};
use super::scale::is_under_bar;
use super::{DisplayList, Item, Layer, Path, Stage, Text, format};

const LEVELS: usize = 14;
const MOST_LABELS: usize = 40;

struct Curve {
    potential: f64,
    points: Vec<Vec2>,
    closed: bool,
}

/// `crowd` holds what labels must keep clear of.
pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    field: &Field,
    grid: &Grid,
    mut crowd: Crowd,
) {
    let contours = analysis::equipotentials(field, grid, &grid.levels(LEVELS));
    let mut curves: Vec<Curve> = (contours.into_iter())
        .map(|contour| Curve {
            potential: contour.potential,
            points: contour
                .points
                .iter()
                .filter_map(|&at| Some(stage.view.project(at)?.at))
                .collect(),
            closed: contour.closed,
        })
        .collect();
    let pen = stage.pen(stage.palette().equipotential, 1.05);
    let paths: Vec<Path> = curves
        .par_iter()
        .with_min_len(8)
        .map(|curve| Path::smooth(&curve.points, curve.closed))
        .collect();
    for path in paths {
        list.push(Layer::Equipotentials, Item::stroke(path, pen));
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

/// A label along a straight and level part of the curve, if one has room.
fn label(stage: &Stage, curve: &Curve, crowd: &mut Crowd) -> Option<Text> {
    let plain = Text {
        size: stage.style.text_size() * 0.82,
        colour: stage.palette().equipotential,
        ..stage.label(format::si(curve.potential, "V"), Vec2::ZERO)
    };
    let (points, reach) = (&curve.points, plain.width() / 2.0 + 2.0);
    let mut choices: Vec<(f32, Vec2, f32)> = (0..points.len())
        .step_by(points.len().div_ceil(48).max(1))
        .filter_map(|index| {
            let at = points[index];
            let far = |other: &&Vec2| other.distance(at) >= reach;
            let before = *points[..index].iter().rev().find(far)?;
            let after = *points[index..].iter().find(far)?;
            let along = (after - before).try_normalize()?;
            let bulge = along.perp_dot(at - before).abs();
            // A slight pull to the top breaks ties the same way on every curve.
            let cost = along.y.abs() + bulge * 0.1 + 0.2 * at.y / stage.view.size.y;
            (bulge < plain.size * 0.36).then(|| (cost, at, (along.y / along.x).atan()))
        })
        .collect();
    choices.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut texts = choices.into_iter().map(|(_, at, angle)| Text { at, angle, ..plain.clone() });
    let text = texts.find(|text| {
        footprint(text).all(|(at, radius)| {
            stage.view.shows(at, -30.0)
                && !is_under_bar(stage, at, radius)
                && crowd.has_room(at.extend(0.0), radius + 1.0)
        })
    })?;
    crowd.add_text(&text);
    Some(text)
}
