//! Field lines by classical Runge-Kutta in f64, with short steps and nothing shared with the tracer.

use fluxline_compute::lines::End;
use fluxline_compute::run::Request;
use fluxline_compute::scene::{Model, Scene};
use glam::DVec3;
use rayon::prelude::*;

use crate::support::Kept;

const SAMPLE: usize = 60;

/// The field's direction, and the nearest charge with its distance.
fn direction(scene: &Scene, at: DVec3) -> (DVec3, usize, f64) {
    let (mut field, mut nearest, mut least) = (DVec3::ZERO, 0, f64::INFINITY);
    for (index, charge) in scene.charges.iter().enumerate() {
        let distance = at.distance(charge.at);
        let power = if scene.model == Model::TwoD { 2 } else { 3 };
        field += (at - charge.at) * (charge.q / distance.powi(power));
        if distance < least {
            (nearest, least) = (index, distance);
        }
    }
    (field.normalize(), nearest, least)
}

fn curve(request: &Request, mut at: DVec3) -> (Vec<DVec3>, End) {
    let (scene, mut points) = (&*request.scene, vec![at]);
    let mut turn: f64 = 0.0;
    while points.len() < 20_000 {
        let (k1, nearest, distance) = direction(scene, at);
        // A traced line may end anywhere within the capture radius, so this one goes deeper.
        if distance <= request.capture_radius.unwrap() / 20.0 && scene.charges[nearest].q < 0.0 {
            return (points, End::Charge(nearest as u32));
        }
        if at.length() >= request.bounds.unwrap() {
            return (points, End::Infinity);
        }
        let step = (0.15 * distance).min(0.006 / turn);
        let k2 = direction(scene, at + k1 * (step / 2.0)).0;
        let k3 = direction(scene, at + k2 * (step / 2.0)).0;
        let k4 = direction(scene, at + k3 * step).0;
        turn = k1.distance(k4) / step;
        if turn * step < 0.012 {
            at += (k1 + (k2 + k3) * 2.0 + k4) * (step / 6.0);
            points.push(at);
        }
    }
    (points, End::GaveUp)
}

/// The furthest that any point lies from the curve, over the curve's length.
fn error(points: &[DVec3], curve: &[DVec3], bounds: f64) -> f64 {
    let to_piece = |point: DVec3, piece: &[DVec3]| {
        let along = piece[1] - piece[0];
        let share = ((point - piece[0]).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        point.distance(piece[0] + along * share)
    };
    let to_curve =
        |&point| curve.windows(2).map(|piece| to_piece(point, piece)).fold(f64::MAX, f64::min);
    let length: f64 = curve.windows(2).map(|piece| piece[0].distance(piece[1])).sum();
    points.iter().filter(|point| point.length() < bounds).map(to_curve).fold(0.0, f64::max) / length
}

/// Holds an even sample of the lines to the yardstick's thresholds. Two in sixty may stray, since a
/// line that passes a null magnifies any error.
pub fn assert_matches(request: &Request, lines: &[Kept]) {
    let straying = |line: &&Kept| {
        let (points, bounds) = (line.points(), request.bounds.unwrap());
        let (curve, end) = curve(request, points[0]);
        let errors = [error(&points, &curve, bounds), error(&line.midpoints(), &curve, bounds)];
        let agrees = end == line.sink && errors[0] < 5e-4 && errors[1] < 2e-3;
        (!agrees).then_some((line.index, errors))
    };
    let sample: Vec<_> = lines.iter().step_by(lines.len().div_ceil(SAMPLE)).collect();
    let strays: Vec<_> = sample.par_iter().filter_map(straying).collect();
    assert!(strays.len() <= sample.len().div_ceil(30), "of {}: {strays:?}", sample.len());
}
