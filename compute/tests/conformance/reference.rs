//! Field lines by classical Runge-Kutta in f64, with short steps and nothing shared with the tracer.

use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::run::{Request, Seeds};
use fluxline_compute::scene::SourceId;
use fluxline_compute::scene::{Model, Scene};
use glam::DVec3;
use rayon::prelude::*;

use crate::support::TracedLine;

/// The most lines of a job that are compared with the reference, which is slow.
const SAMPLE: usize = 60;
/// The thresholds of `benches/yardstick/judge.py`, as fractions of a line's length: at the knots,
/// on the curve drawn between them, and for a line that misses those two.
const MAX_KNOT_ERROR: f64 = 5e-4;
const MAX_CURVE_ERROR: f64 = 2e-3;
const MAX_OUTLIER_ERROR: f64 = 2e-2;
/// A line may end at a null if it would pass this close, as a fraction of the nearest charge's distance.
const MAX_NULL_MISS: f64 = 0.05;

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
    assert!(field.normalize().is_finite(), "the reference has no direction at {at}");
    (field.normalize(), nearest, least)
}

fn curve(request: &Request, mut at: DVec3) -> (Vec<DVec3>, End) {
    let (scene, mut points) = (&*request.scene, vec![at]);
    let mut turn: f64 = 0.0;
    while points.len() < 20_000 {
        let (k1, nearest, distance) = direction(scene, at);
        // A traced line may end anywhere within the capture radius, so this one goes deeper.
        if distance <= request.capture_radius.unwrap() / 20.0 && scene.charges[nearest].q < 0.0 {
            return (points, Source(SourceId::Charge(nearest as u32)));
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

/// The largest distance of any point from the curve, over the curve's length.
fn error(points: &[DVec3], curve: &[DVec3], bounds: f64) -> f64 {
    // `min`, `max` and the filter below would all skip a NaN.
    assert!(points.iter().all(|point| point.is_finite()), "{points:?}");
    assert!(points.iter().any(|point| point.length() < bounds), "{points:?}");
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

/// Whether the reference passes the line's end closely, and the field is opposite on its two sides.
fn is_at_null(request: &Request, line: &TracedLine) -> bool {
    let (end, points) = (line.last(), line.points());
    let reach = MAX_NULL_MISS * direction(&request.scene, end).2;
    let along = (end - points[points.len() - 2]).normalize() * reach;
    let [before, after] = [end - along, end + along].map(|at| direction(&request.scene, at).0);
    before.dot(after) < 0.0 && curve(request, points[0]).0.iter().any(|at| at.distance(end) < reach)
}

/// Checks that a line starts at its seed, and stops at the sink that it names.
fn assert_end_points(request: &Request, line: &TracedLine) {
    let Seeds::Given { points: seeds, .. } = &request.seeds else { unreachable!() };
    assert!(line.points()[0].distance(seeds[line.index]) <= 1e-6, "{line:?}");
    let is_at_sink = match line.sink {
        Source(SourceId::Charge(sink)) => {
            let distance = line.last().distance(request.scene.charges[sink as usize].at);
            distance <= 1.05 * request.capture_radius.unwrap()
        }
        End::Infinity => line.last().length() >= 0.999 * request.bounds.unwrap(),
        End::Null => is_at_null(request, line),
        _ => false,
    };
    assert!(is_at_sink, "{line:?}");
}

/// Checks the end points of every line, and compares an even sample with the reference.
///
/// Each sampled line must end where the reference does and stay within `MAX_OUTLIER_ERROR` of it.
/// One in 25, rounded down, may miss the tighter thresholds, since a line that passes a null
/// magnifies any error. The yardstick allows one in 20, and lets one in 50 go anywhere.
pub fn assert_matches(request: &Request, lines: &[TracedLine]) {
    assert!(!lines.is_empty());
    lines.iter().for_each(|line| assert_end_points(request, line));
    let nulls = lines.iter().filter(|line| line.sink == End::Null).count();
    assert!(nulls <= lines.len() / 200, "{nulls} of {} lines end at nulls", lines.len());
    let outlier = |line: &&TracedLine| {
        let (points, bounds, index) = (line.points(), request.bounds.unwrap(), line.index);
        let (curve, end) = curve(request, points[0]);
        let errors = [error(&points, &curve, bounds), error(&line.midpoints(), &curve, bounds)];
        assert_eq!(line.sink, end, "line {index}: {errors:?}");
        assert!(errors.iter().all(|&error| error < MAX_OUTLIER_ERROR), "line {index}: {errors:?}");
        let is_accurate = errors[0] < MAX_KNOT_ERROR && errors[1] < MAX_CURVE_ERROR;
        (!is_accurate).then_some((index, errors))
    };
    let sample = lines.iter().step_by(lines.len().div_ceil(SAMPLE));
    let sample: Vec<_> = sample.filter(|line| line.sink != End::Null).collect();
    let outliers: Vec<_> = sample.par_iter().filter_map(outlier).collect();
    assert!(outliers.len() <= sample.len() / 25, "of {}: {outliers:?}", sample.len());
}
