//! Points where the field vanishes, and the lines that meet there.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::follow::Follower;
use crate::field::Field;
use crate::scene::{Charge, Model};
use crate::laws::on_circle;

/// Up to this many sources the search starts beside every one. Beyond it, some nulls are missed.
pub const MAX_SOURCES_SEARCHED: usize = 500;
const MAX_ITERATIONS: usize = 60;
/// Starting points times sources, which keeps any search to seconds.
const MAX_WORK: usize = 10_000_000;
/// A null's field is below this share of the field round about it.
const QUIET: f64 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Null {
    pub at: DVec3,
    /// The distance to the nearest source.
    room: f64,
    /// The strength that counts as none here.
    quiet: f64,
}

/// The nulls of a field, nearest to its centre first: in space for `3d`, and otherwise in the plane.
/// Of a whole line or region with no field, one point is given.
pub fn nulls(field: &Field) -> Vec<Null> {
    let (centre, mut starts) = (field.extent().centre(), starts(field));
    starts.truncate(MAX_WORK / (field.scene().charges.len() + 1));
    let mut found: Vec<Null> =
        starts.par_iter().with_min_len(16).filter_map(|&start| descend(field, start)).collect();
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
        let (apart, room) = (self.at.distance(other.at), self.room.max(other.room));
        let is_quiet = |t| {
            let strength = field.strength(self.at.lerp(other.at, t));
            strength.is_some_and(|strength| strength.length() <= self.quiet.max(other.quiet))
        };
        apart < 1e-6 * room || (apart < 2.0 * room && [0.37, 0.71].into_iter().all(is_quiet))
    }
}

fn in_space(field: &Field) -> bool {
    field.scene().model == Model::ThreeD
}

/// Directions all round, none of them along an axis or a diagonal.
fn all_round(field: &Field, count: usize) -> impl Iterator<Item = DVec3> + Clone {
    let in_space = in_space(field);
    (0..count).map(move |k| {
        let share = (k as f64 + 0.3) / count as f64;
        if !in_space {
            return on_circle(share);
        }
        let z = 1.0 - 2.0 * share;
        (on_circle(0.382 * k as f64 + 0.1) * (1.0 - z * z).sqrt()).with_z(z)
    })
}

fn starts(field: &Field) -> Vec<DVec3> {
    let (scene, extent) = (field.scene(), field.extent());
    let directions = all_round(field, if in_space(field) { 14 } else { 8 });
    let mut starts = vec![extent.centre()];
    for radii in [0.3, 0.7, 1.2, 2.0, 4.0, 10.0, 40.0] {
        starts
            .extend(directions.clone().map(|way| extent.centre() + way * radii * extent.radius()));
    }
    let mut sources: Vec<(usize, Charge)> = scene.sources().enumerate().collect();
    if sources.len() > MAX_SOURCES_SEARCHED {
        sources.select_nth_unstable_by(MAX_SOURCES_SEARCHED, |a, b| {
            b.1.q.abs().total_cmp(&a.1.q.abs())
        });
        sources.truncate(MAX_SOURCES_SEARCHED);
    }
    for &(index, source) in &sources {
        // Where the source alone would cancel the field that the others make at its place.
        if let Some(others) = field.sample_without(source.at, Some(index)) {
            let ratio = source.q.abs() * scene.unit_field() / others.field.length();
            let distance = if scene.model == Model::TwoD { ratio } else { ratio.sqrt() };
            starts.push(source.at - others.field.normalize() * distance * source.q.signum());
        }
        let distances = sources.iter().map(|(_, other)| other.at.distance(source.at));
        let nearest = distances.filter(|&d| d > 0.0).fold(2.0 * extent.radius(), f64::min);
        starts.extend(directions.clone().map(|way| source.at + way * 0.55 * nearest));
    }
    let depth = if in_space(field) { 1.0 } else { 0.0 };
    starts.into_iter().filter(|at| at.is_finite()).map(|at| at.with_z(at.z * depth)).collect()
}

/// The field's rate of change along each axis in which a null is sought.
fn gradient(field: &Field, at: DVec3, here: DVec3, room: f64) -> Option<DMat3> {
    let along = |axis: DVec3| {
        let moved = at + axis * (1e-6 * room);
        Some((field.strength(moved)? - here) / moved.distance(at))
    };
    let in_depth = if in_space(field) { along(DVec3::Z)? } else { DVec3::ZERO };
    Some(DMat3::from_cols(along(DVec3::X)?, along(DVec3::Y)?, in_depth))
}

/// Newton's method, in steps that can't jump a source.
fn descend(field: &Field, start: DVec3) -> Option<Null> {
    let (extent, mut at) = (field.extent(), start);
    let room_at = |at| field.clearance(at).map(|near| near.distance).filter(|&room| room > 0.0);
    let mut outward_steps = 0;
    for _ in 0..MAX_ITERATIONS {
        let (room, here) = (room_at(at)?, field.strength(at)?);
        let Some(step) = newton_step(gradient(field, at, here, room)?, here) else { break };
        let step = step.clamp_length_max(0.7 * room);
        // Every field dies away at infinity, and the method is glad to follow it there.
        let outward = at - extent.centre();
        let is_leaving =
            room > extent.radius() && step.dot(outward) > 0.15 * outward.length_squared();
        outward_steps = if is_leaving { outward_steps + 1 } else { 0 };
        if outward_steps > 6 || outward.length() > 1e3 * extent.radius() {
            return None;
        }
        at += step;
        if step.length() < 1e-11 * room + 1e-15 * at.length() {
            break;
        }
    }
    let room = room_at(at)?;
    let about =
        all_round(field, 5).map(|way| Some(field.strength(at + way * 0.3 * room)?.length()));
    let mut about = about.collect::<Option<Vec<f64>>>()?;
    about.sort_by(f64::total_cmp);
    let quiet = QUIET * about[1];
    (field.strength(at)?.length() < quiet).then_some(Null { at, room, quiet })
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
    let follower = Follower::fine(field);
    let of_null = |null: &Null| {
        let radius = 5e-3 * null.room;
        let ways = if in_space(field) {
            spine_and_fan(field, null)
        } else {
            spokes(field, null.at, radius)
        };
        let line = |way: DVec3| {
            let start = null.at + way * radius;
            let sign = field.strength(start)?.dot(way).signum();
            let mut points = vec![null.at];
            points.extend(follower.follow(start, sign).polyline());
            if sign < 0.0 {
                points.reverse();
            }
            Some(points)
        };
        ways.into_iter().filter_map(line).collect::<Vec<_>>()
    };
    nulls.par_iter().flat_map_iter(of_null).collect()
}

/// The directions in the plane in which the field points straight to or from a null.
fn spokes(field: &Field, at: DVec3, radius: f64) -> Vec<DVec3> {
    const TRIES: usize = 48;
    let swirls_left = |turns: f64| {
        let way = on_circle(turns);
        field.strength(at + way * radius).is_some_and(|strength| way.cross(strength).z > 0.0)
    };
    let spoke = |k: usize| {
        let [mut low, mut high] = [k, k + 1].map(|k| (k as f64 + 0.3) / TRIES as f64);
        let side = swirls_left(low);
        (side != swirls_left(high)).then(|| {
            for _ in 0..30 {
                let middle = low.midpoint(high);
                *if swirls_left(middle) == side { &mut low } else { &mut high } = middle;
            }
            on_circle(low)
        })
    };
    (0..TRIES).filter_map(spoke).collect()
}

/// The gradient is symmetric and has no trace, so one eigenvalue has a sign of its own.
fn spine_and_fan(field: &Field, null: &Null) -> Vec<DVec3> {
    let here = field.strength(null.at);
    let Some(gradient) = here.and_then(|here| gradient(field, null.at, here, null.room)) else {
        return Vec::new();
    };
    let unit = gradient / magnitude(gradient);
    // Squaring again and again leaves only that eigenvalue's direction.
    let mut power = unit + DMat3::IDENTITY * unit.determinant().signum();
    for _ in 0..10 {
        power = power * power / magnitude(power).powi(2);
    }
    let columns = [power.x_axis, power.y_axis, power.z_axis];
    let longest = columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
    let spine = longest.and_then(DVec3::try_normalize).unwrap_or(DVec3::X);
    let across = DVec3::Z.cross(spine).normalize_or(DVec3::X);
    let plane = DMat3::from_cols(across, spine.cross(across), spine);
    (0..8).map(|k| plane * on_circle(f64::from(k) / 8.0)).chain([spine, -spine]).collect()
}
