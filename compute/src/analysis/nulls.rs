//! Points where the field vanishes, and the separatrices that meet there.
//!
//! Nulls are found by damped Newton iteration from many starting points, with a finite-difference
//! Jacobian. Nothing guarantees that all of them are found.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::field::tracer::{ScalarTracer, polyline};
use crate::field::{Accuracy, Field};
use crate::laws::on_circle;
use crate::scene::{Charge, Model, SourceId};

/// Up to this many sources the search starts beside every one. Beyond it, some nulls are missed.
pub const MAX_SOURCES_SEARCHED: usize = 500;
const MAX_ITERATIONS: usize = 60;
/// Starting points times sources, which keeps any search to seconds.
const MAX_WORK: usize = 10_000_000;
/// A null's field is below this fraction of the field round about it.
const NULL_THRESHOLD: f64 = 1e-5;

/// A point where the field vanishes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Null {
    /// In scene coordinates.
    pub at: DVec3,
    /// The distance to the nearest source.
    clearance: f64,
    /// The field magnitude that counts as zero here, in V/m.
    threshold: f64,
}

/// The nulls of a field, nearest to its centre first: in space for `3d`, and otherwise in the plane.
/// Of a whole line or region with no field, one point is given.
pub fn nulls(field: &Field) -> Vec<Null> {
    let (centre, mut starts) = (field.extent().centre(), starts(field));
    starts.truncate(MAX_WORK / (field.scene().charges.len() + 1));
    let starts = starts.into_par_iter().with_min_len(16);
    let mut found: Vec<Null> = starts.filter_map(|start| newton_search(field, start)).collect();
    found.sort_by(|a, b| a.at.distance(centre).total_cmp(&b.at.distance(centre)));
    let mut nulls: Vec<Null> = Vec::new();
    for null in found {
        if !nulls.iter().any(|known| known.joins(&null, field)) {
            nulls.push(null);
        }
    }
    nulls
}

impl Null {
    /// Whether there is no field between the two.
    fn joins(&self, other: &Self, field: &Field) -> bool {
        let (apart, clearance) = (self.at.distance(other.at), self.clearance.max(other.clearance));
        let is_zero = |t| {
            let between = field.electric_field(self.at.lerp(other.at, t));
            between.is_some_and(|e| e.length() <= self.threshold.max(other.threshold))
        };
        apart < 1e-6 * clearance
            || (apart < 2.0 * clearance && [0.37, 0.71].into_iter().all(is_zero))
    }
}

fn in_space(field: &Field) -> bool {
    field.scene().model == Model::ThreeD
}

/// Directions all round, none of them along an axis or a diagonal.
fn spread_directions(field: &Field, count: usize) -> impl Iterator<Item = DVec3> + Clone {
    let in_space = in_space(field);
    (0..count).map(move |k| {
        let fraction = (k as f64 + 0.3) / count as f64;
        if !in_space {
            return on_circle(fraction);
        }
        let z = 1.0 - 2.0 * fraction;
        (on_circle(0.382 * k as f64 + 0.1) * (1.0 - z * z).sqrt()).with_z(z)
    })
}

fn starts(field: &Field) -> Vec<DVec3> {
    let (scene, centre, radius) = (field.scene(), field.extent().centre(), field.extent().radius());
    let directions = spread_directions(field, if in_space(field) { 14 } else { 8 });
    let mut starts = vec![centre];
    for radii in [0.3, 0.7, 1.2, 2.0, 4.0, 10.0, 40.0] {
        starts.extend(directions.clone().map(|unit| centre + unit * radii * radius));
    }
    let mut sources: Vec<(SourceId, Charge)> = scene.source_ids().zip(scene.sources()).collect();
    if sources.len() > MAX_SOURCES_SEARCHED {
        sources.select_nth_unstable_by(MAX_SOURCES_SEARCHED, |a, b| {
            b.1.q.abs().total_cmp(&a.1.q.abs())
        });
        sources.truncate(MAX_SOURCES_SEARCHED);
    }
    for &(id, source) in &sources {
        // Where the source alone would cancel the field that the others make at its place.
        if let Some(others) = field.sampler(Accuracy::Exact).at_without(source.at, Some(id)) {
            let ratio = source.q.abs() * scene.unit_field() / others.field.length();
            let distance = if scene.model == Model::TwoD { ratio } else { ratio.sqrt() };
            starts.push(source.at - others.field.normalize() * distance * source.q.signum());
        }
        let distances = sources.iter().map(|(_, other)| other.at.distance(source.at));
        let nearest = distances.filter(|&d| d > 0.0).fold(2.0 * radius, f64::min);
        starts.extend(directions.clone().map(|unit| source.at + unit * 0.55 * nearest));
    }
    let depth = if in_space(field) { 1.0 } else { 0.0 };
    starts.into_iter().filter(|at| at.is_finite()).map(|at| at.with_z(at.z * depth)).collect()
}

/// The field's rate of change along each axis in which a null is sought.
fn gradient(field: &Field, at: DVec3, here: DVec3, clearance: f64) -> Option<DMat3> {
    let along = |axis: DVec3| {
        let moved = at + axis * (1e-6 * clearance);
        Some((field.electric_field(moved)? - here) / moved.distance(at))
    };
    let in_depth = if in_space(field) { along(DVec3::Z)? } else { DVec3::ZERO };
    Some(DMat3::from_cols(along(DVec3::X)?, along(DVec3::Y)?, in_depth))
}

/// Newton's method, in steps that can't jump a source.
fn newton_search(field: &Field, start: DVec3) -> Option<Null> {
    let (extent, mut at) = (field.extent(), start);
    let clearance_at = |at| field.clearance(at).filter(|&clearance| clearance > 0.0);
    let mut outward_steps = 0;
    for _ in 0..MAX_ITERATIONS {
        let (clearance, here) = (clearance_at(at)?, field.electric_field(at)?);
        let Some(step) = newton_step(gradient(field, at, here, clearance)?, here) else { break };
        let step = step.clamp_length_max(0.7 * clearance);
        // Every field vanishes at infinity, so the iteration can diverge towards it.
        let outward = at - extent.centre();
        let is_leaving =
            clearance > extent.radius() && step.dot(outward) > 0.15 * outward.length_squared();
        outward_steps = if is_leaving { outward_steps + 1 } else { 0 };
        if outward_steps > 6 || outward.length() > 1e3 * extent.radius() {
            return None;
        }
        at += step;
        if step.length() < 1e-11 * clearance + 1e-15 * at.length() {
            break;
        }
    }
    let clearance = clearance_at(at)?;
    let about = spread_directions(field, 5)
        .map(|unit| Some(field.electric_field(at + unit * 0.3 * clearance)?.length()));
    let mut about = about.collect::<Option<Vec<f64>>>()?;
    about.sort_by(f64::total_cmp);
    let threshold = NULL_THRESHOLD * about[1];
    (field.electric_field(at)?.length() < threshold).then_some(Null { at, clearance, threshold })
}

/// The least-squares step, which exists even where the gradient is singular.
fn newton_step(gradient: DMat3, here: DVec3) -> Option<DVec3> {
    let size = magnitude(gradient);
    let unit = gradient / size;
    let normal = unit.transpose() * unit + DMat3::IDENTITY * 1e-10;
    Some(normal.inverse() * (unit.transpose() * (-here / size))).filter(|step| step.is_finite())
}

fn magnitude(matrix: DMat3) -> f64 {
    matrix.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>().sqrt()
}

/// The lines that begin or end at each null, as smooth polylines that run along the field. They
/// divide the flux among the charges. In space, eight lines stand for each null's fan surface.
pub fn separatrices(field: &Field, nulls: &[Null]) -> Vec<Vec<DVec3>> {
    let tracer = ScalarTracer::fine(field);
    let of_null = |null: &Null| {
        let radius = 5e-3 * null.clearance;
        let directions = match in_space(field) {
            true => spine_and_fan(field, null).unwrap_or_default(),
            false => radial_directions(field, null.at, radius),
        };
        let line = |unit: DVec3| {
            let start = null.at + unit * radius;
            let sign = field.electric_field(start)?.dot(unit).signum();
            let mut points = vec![null.at];
            points.extend(polyline(&tracer.trace(start, sign).knots));
            if sign < 0.0 {
                points.reverse();
            }
            Some(points)
        };
        directions.into_iter().filter_map(line).collect::<Vec<_>>()
    };
    nulls.par_iter().flat_map_iter(of_null).collect()
}

/// The directions in the plane in which the field points straight to or from a null.
fn radial_directions(field: &Field, at: DVec3, radius: f64) -> Vec<DVec3> {
    const TRIES: usize = 48;
    let is_anticlockwise = |turns: f64| {
        let unit = on_circle(turns);
        field.electric_field(at + unit * radius).is_some_and(|e| unit.cross(e).z > 0.0)
    };
    let bisect = |k: usize| {
        let [mut low, mut high] = [k, k + 1].map(|k| (k as f64 + 0.3) / TRIES as f64);
        let side = is_anticlockwise(low);
        (side != is_anticlockwise(high)).then(|| {
            for _ in 0..30 {
                let middle = low.midpoint(high);
                *if is_anticlockwise(middle) == side { &mut low } else { &mut high } = middle;
            }
            on_circle(low)
        })
    };
    (0..TRIES).filter_map(bisect).collect()
}

/// The gradient is symmetric and has no trace, so one eigenvalue has a sign of its own.
fn spine_and_fan(field: &Field, null: &Null) -> Option<Vec<DVec3>> {
    let gradient = gradient(field, null.at, field.electric_field(null.at)?, null.clearance)?;
    let unit = gradient / magnitude(gradient);
    // Power iteration by repeated squaring leaves only that eigenvalue's direction.
    let mut power = unit + DMat3::IDENTITY * unit.determinant().signum();
    for _ in 0..10 {
        power = power * power / magnitude(power).powi(2);
    }
    let columns = [power.x_axis, power.y_axis, power.z_axis];
    let longest = columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
    let spine = longest.and_then(DVec3::try_normalize).unwrap_or(DVec3::X);
    let across = DVec3::Z.cross(spine).normalize_or(DVec3::X);
    let plane = DMat3::from_cols(across, spine.cross(across), spine);
    Some((0..8).map(|k| plane * on_circle(f64::from(k) / 8.0)).chain([spine, -spine]).collect())
}
