//! Points where the field vanishes, and the separatrices that meet there.
//!
//! Nulls are found by damped Newton iteration from many starting points, with a finite-difference
//! Jacobian. Among many charges most of the iteration is done on the f32 far field.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::field::batch_sampler::BatchSampler;
use crate::field::tracer::{ScalarTracer, polyline};
use crate::field::{Accuracy, Field};
use crate::laws::on_circle;
use crate::scene::{Charge, Model, SourceId};

/// Among more sources than this, [`nulls`] gives none: there are about as many nulls as sources, and
/// each needs a sum over them all.
pub const MAX_SOURCES_SEARCHED: usize = 10_000;
/// The same for [`separatrices`].
pub const MAX_SOURCES_WITH_SEPARATRICES: usize = 2000;
/// Up to this many sources, every search is in f64 from its start.
const MAX_SOURCES_EXACT: usize = 100;
const MAX_ITERATIONS: usize = 60;
const MAX_ROUGH_ITERATIONS: usize = 30;
/// A rough search ends, and two are the same, within this fraction of the spacing of the sources.
const ROUGH_TOLERANCE: f64 = 0.01;
/// Among many sources, searches also start halfway to this many neighbours of each.
const NEIGHBOURS: usize = 8;
/// A Jacobian serves again while each step is below this fraction of the last, and of the clearance.
const CHORD_RATIO: f64 = 0.02;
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
    if field.scene().sources().nth(MAX_SOURCES_SEARCHED).is_some() {
        return Vec::new();
    }
    let (centre, starts) = (field.extent().centre(), starts(field));
    let starts = starts.into_par_iter().with_min_len(16);
    let mut found: Vec<Null> = starts.filter_map(|start| newton_search(field, start)).collect();
    found.sort_by(|a, b| a.at.distance(centre).total_cmp(&b.at.distance(centre)));
    let mut nulls: Vec<Null> = Vec::new();
    for null in found {
        // A repeat is as far from the centre, and so is met first from the end.
        if !nulls.iter().rev().any(|known| known.joins(&null, field)) {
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
    let sources: Vec<(SourceId, Charge)> = scene.source_ids().zip(scene.sources()).collect();
    let is_many = sources.len() > MAX_SOURCES_EXACT;
    let beside = |&(id, source): &(SourceId, Charge)| {
        let mut starts = Vec::new();
        // Where the source alone would cancel the field that the others make at its place.
        if let Some(others) = field.sampler(Accuracy::Exact).at_without(source.at, Some(id)) {
            let ratio = source.q.abs() * scene.unit_field() / others.field.length();
            let distance = if scene.model == Model::TwoD { ratio } else { ratio.sqrt() };
            starts.push((
                source.at - others.field.normalize() * distance * source.q.signum(),
                distance,
            ));
        }
        let offsets = sources.iter().map(|(_, other)| scene.place(other.at - source.at));
        let mut nearest = [DVec3::X * 2.0 * radius; NEIGHBOURS];
        for offset in offsets.filter(|it| *it != DVec3::ZERO) {
            if offset.length_squared() < nearest[NEIGHBOURS - 1].length_squared() {
                nearest[NEIGHBOURS - 1] = offset;
                nearest.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
            }
        }
        let round = directions.clone().map(|unit| unit * (0.55 * nearest[0].length()));
        let between = nearest.map(|offset| offset * 0.47 + offset.cross(DVec3::Z) * 0.1);
        let offsets = round.chain(between.into_iter().filter(|_| is_many));
        starts.extend(offsets.map(|offset| (source.at + offset, offset.length())));
        starts
    };
    let in_plane = |at: DVec3| if in_space(field) { at } else { at.with_z(0.0) };
    let beside =
        sources.par_iter().with_min_len(16).flat_map_iter(beside).filter(|it| it.0.is_finite());
    let beside: Vec<(DVec3, f64)> =
        beside.map(|(at, scale)| (in_plane(at), scale.min(radius))).collect();
    let beside = if is_many { rough_search(field, beside) } else { beside };
    starts.into_iter().map(in_plane).chain(beside.into_iter().map(|it| it.0)).collect()
}

/// Newton's method from all starts at once. Each has the length over which the field varies there.
/// It returns those that converge, once each.
fn rough_search(field: &Field, mut searches: Vec<(DVec3, f64)>) -> Vec<(DVec3, f64)> {
    let points = if in_space(field) { 4 } else { 3 };
    let sampler = BatchSampler::new(field, searches.len() * points * MAX_ROUGH_ITERATIONS / 3);
    let mut found = Vec::new();
    let min_scale = 4.0 * field.frame().min_gap();
    // f32 can't resolve a null so close to a source, so those searches go on as they are.
    let unresolved: Vec<_> = searches.extract_if(.., |it| it.1 < min_scale).collect();
    for _ in 0..MAX_ROUGH_ITERATIONS {
        let axes =
            [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|axis| axis * 2.0 * ROUGH_TOLERANCE);
        let point = |k: usize| searches[k / points].0 + axes[k % points] * searches[k / points].1;
        let samples = sampler.sample(searches.len() * points, &point);
        let mut samples = samples.chunks_exact(points);
        searches.retain_mut(|(at, scale)| {
            let mut newton = || {
                let own = samples.next()?;
                let here = own[0]?.field;
                let change =
                    |k: usize| Some(own.get(k).map_or(Some(here), |it| Some((*it)?.field))? - here);
                let gradient =
                    DMat3::from_cols(change(1)?, change(2)?, change(3)?) / (axes[1].x * *scale);
                newton_step(gradient, here)
            };
            let Some(step) = newton() else { return false };
            let is_done = step.length() < ROUGH_TOLERANCE * *scale;
            *at += step.clamp_length_max(0.6 * *scale);
            if is_done {
                found.push((*at, *scale));
            } else if step.length() > *scale {
                // A null in open space is further from any source than the start was.
                *scale *= 1.1;
            }
            !is_done
        });
    }
    distinct(found).into_iter().chain(unresolved).collect()
}

/// One of each group of rough results that are the same null.
fn distinct(mut found: Vec<(DVec3, f64)>) -> Vec<(DVec3, f64)> {
    // A slanting direction, along which the rows of a lattice are spread out.
    const SWEEP: DVec3 = DVec3::new(0.8, 0.48, 0.36);
    found.sort_by(|a, b| a.0.dot(SWEEP).total_cmp(&b.0.dot(SWEEP)));
    let mut kept: Vec<(DVec3, f64)> = Vec::new();
    for (at, scale) in found {
        let radius = |scale: f64| ROUGH_TOLERANCE / 2.0 * scale;
        let mut near = kept.iter().rev().take_while(|it| (at - it.0).dot(SWEEP) < radius(scale));
        if !near.any(|it| it.0.distance(at) < radius(scale.min(it.1))) {
            kept.push((at, scale));
        }
    }
    kept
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

/// Newton's method, in steps that can't jump a source. Near the end it keeps its Jacobian (the chord method).
fn newton_search(field: &Field, start: DVec3) -> Option<Null> {
    let (extent, mut at) = (field.extent(), start);
    let clearance_at = |at| field.clearance(at).filter(|&clearance| clearance > 0.0);
    let (mut outward_steps, mut clearance, mut jacobian, mut last_step) =
        (0, 0.0, DMat3::ZERO, 0.0);
    for _ in 0..MAX_ITERATIONS {
        let here = field.electric_field(at)?;
        let converges = |step: &DVec3| {
            last_step < CHORD_RATIO * clearance && step.length() < CHORD_RATIO * last_step
        };
        let mut step = newton_step(jacobian, here).filter(converges);
        if step.is_none() {
            clearance = clearance_at(at)?;
            jacobian = gradient(field, at, here, clearance)?;
            step = newton_step(jacobian, here);
        }
        let Some(step) = step.map(|it| it.clamp_length_max(0.7 * clearance)) else { break };
        last_step = step.length();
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
    if field.scene().sources().nth(MAX_SOURCES_WITH_SEPARATRICES).is_some() {
        return Vec::new();
    }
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
