//! Lines that run into nulls, and lines that only pass them.

use std::f64::consts::TAU;

use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::run::Seeds;
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Geometry, Model, Scene, Solid, SourceId, SpaceCharge,
};
use fluxline_compute::seed::Heading;
use glam::{DVec2, DVec3};

use crate::support::{Backend, TracedLine, collinear, request, ring, trace, trace_exactly};

const MODELS: [Model; 3] = [Model::ThreeD, Model::Slice, Model::TwoD];

fn at_angle(radians: f64) -> DVec3 {
    DVec2::from_angle(radians).extend(0.0)
}

#[track_caller]
fn assert_runs_straight_into(line: &TracedLine, null: DVec3, tolerance: f64) {
    assert_eq!(line.sink, End::Null, "{line:?}");
    assert!(line.last().distance(null) < tolerance, "{} is not {null}", line.last());
    let first = line.knots[0].tangent();
    assert!(line.knots.iter().all(|knot| knot.tangent().dot(first) > 0.9), "{line:?}");
}

pub fn a_line_stops_at_a_null(backend: Backend) {
    for axis in [DVec3::X, DVec3::new(2.0, 3.0, -1.0).normalize()] {
        let pair = [-axis, axis].map(|at| Charge { at, q: 1.0 });
        let scene = Scene::new(Model::ThreeD, pair.into());
        let line = &trace(&request(backend, scene, [axis * -0.9])).lines[0];
        assert_eq!(line.sink, End::Null, "{line:?}");
        assert!(line.last().length() < 1e-3, "{line:?}");
    }
    let scene = collinear(Model::Slice, &[(-1.0, 2.0), (1.0, -1.0)]);
    let mut job = request(backend, scene, []);
    job.seeds = Seeds::Given { points: [DVec3::X * 1.1].into(), heading: Heading::Against };
    let line = &trace(&job).lines[0];
    assert_eq!(line.source, End::Null);
    assert!((line.points()[0].x - 3.0 - 8f64.sqrt()).abs() < 1e-2, "{line:?}");
}

/// Rounding puts each seed beside the separatrix, by up to 10⁻⁴ rad as seen from its charge.
pub fn a_line_along_a_separatrix_stops_at_any_angle(backend: Backend) {
    for (model, turn) in MODELS.into_iter().flat_map(|model| (0..12).map(move |k| (model, k))) {
        let lift = if model == Model::ThreeD { 0.1 * f64::from(turn) } else { 0.0 };
        let axis = at_angle(0.53 * f64::from(turn)).with_z(lift).normalize();
        let (start, weaker) =
            (DVec3::new(0.3, -0.2, 0.0), if model == Model::TwoD { 0.5 } else { 0.25 });
        let charges =
            vec![Charge { at: start, q: 1.0 }, Charge { at: start + axis * 3.0, q: weaker }];
        let seeds = [start + axis * 0.002, start + axis * 2.998];
        for line in trace_exactly(2, &request(backend, Scene::new(model, charges), seeds)) {
            assert_runs_straight_into(&line, start + axis * 2.0, 0.01);
        }
    }
}

/// The separatrix of these two line charges is a circle round the weaker one.
pub fn a_line_along_a_curved_separatrix_stops(backend: Backend) {
    let scene = collinear(Model::TwoD, &[(-1.0, 2.0), (1.0, -1.0)]);
    for line in trace_exactly(10, &request(backend, scene, ring(DVec3::X, 2.0, 10))) {
        assert_eq!(line.sink, End::Null, "{line:?}");
        assert!(line.last().distance(DVec3::X * 3.0) < 0.02, "{line:?}");
    }
}

pub fn a_line_that_passes_near_a_null_goes_on(backend: Backend) {
    for model in MODELS {
        // Either way the nearest pass is 2% to 3% of the distance to the charges.
        let least = if model == Model::TwoD { 1e-3 } else { 5e-3 };
        let angles = [1.0, -1.0, 3.0, -3.0, 10.0, -10.0].map(|times| times * least);
        let seeds = angles.map(|angle| at_angle(angle) * 0.01 - DVec3::X);
        let job = request(backend, collinear(model, &[(-1.0, 1.0), (1.0, 1.0)]), seeds);
        for (line, angle) in trace_exactly(6, &job).iter().zip(angles) {
            assert_eq!(line.sink, End::Infinity, "{model:?} at {angle}");
            assert!(line.last().y * angle > 0.0, "{model:?} at {angle}");
        }
    }
}

/// Where its steps happen to fall must not decide whether a line stops.
pub fn a_line_passes_a_null_from_any_seed(backend: Backend) {
    let mut random = fastrand::Rng::with_seed(6);
    let mut seed =
        |_| at_angle(0.007 + 0.02 * random.f64()) * (0.001 + 0.1 * random.f64()) - DVec3::X;
    let scene = collinear(Model::ThreeD, &[(-1.0, 1.0), (1.0, 1.0)]);
    let job = request(backend, scene, (0..300).map(&mut seed).collect::<Vec<_>>());
    let stopped = trace_exactly(300, &job).iter().filter(|line| line.sink != End::Infinity).count();
    assert_eq!(stopped, 0);
}

pub fn a_line_between_two_wires_stops(backend: Backend) {
    for axis in [0.0, 0.6].map(at_angle) {
        let conductor = |radius, wall, at, volts| Conductor {
            solid: Solid { wall, ..Solid::new(Geometry::Sphere { radius }, at) },
            boundary: BoundaryCondition::Fixed(volts),
        };
        let mut scene = Scene::new(Model::TwoD, Vec::new());
        scene.bodies.conductors = vec![
            conductor(0.1, None, -axis, 100.0),
            conductor(0.1, None, axis, 100.0),
            conductor(4.0, Some(0.2), DVec3::ZERO, 0.0),
        ];
        let seeds = [5e-5, -5e-5, 0.02].map(|angle| axis.truncate().to_angle() + angle);
        let seeds = seeds.map(|angle| at_angle(angle) * 0.101 - axis);
        let lines = trace_exactly(3, &request(backend, scene, seeds));
        lines[..2].iter().for_each(|line| assert_runs_straight_into(line, DVec3::ZERO, 0.01));
        assert_eq!(lines[2].sink, Source(SourceId::Conductor(2)));
    }
}

/// Every line converges on one point in the cloud, and not from all sides alike.
pub fn a_null_in_space_charge_belongs_to_it(backend: Backend) {
    let mut scene = collinear(Model::TwoD, &[(-2.0, 1.0)]);
    let solid = Solid::new(Geometry::Box { size: DVec3::new(1.0, 2.0, 1.0) }, DVec3::X);
    scene.bodies.space_charges.push(SpaceCharge { solid, charge: -3.0 });
    for line in trace_exactly(40, &request(backend, scene, ring(DVec3::X * -2.0, 0.01, 40))) {
        assert_eq!(line.sink, Source(SourceId::SpaceCharge(0)), "{line:?}");
    }
}

/// Equal charges round a circle make a null of one order fewer in `2d`. With alternating signs, the
/// order is one fewer than half their number, in any model.
pub fn a_line_stops_at_a_null_of_any_order(backend: Backend) {
    let equal = [3, 4, 5, 7, 12].map(|count| (Model::TwoD, count, 1.0f64));
    let alternating =
        MODELS.into_iter().flat_map(|model| [6, 8, 10, 12].map(|it| (model, it, -1.0)));
    for (model, count, sign) in equal.into_iter().chain(alternating) {
        for (turn, start) in [(0.0, 0.998), (0.4, 0.998), (1.1, 0.9), (2.3, 0.7), (0.0, 0.61)] {
            let place = |k: i32| at_angle(turn + TAU * f64::from(k) / f64::from(count));
            let charges = (0..count).map(|k| Charge { at: place(k), q: sign.powi(k) }).collect();
            let job = request(backend, Scene::new(model, charges), [place(0) * start]);
            // At order 11, the field is as small as its rounding a quarter of the way out.
            let tolerance = if (count, sign) == (12, 1.0) { 0.3 } else { 0.07 };
            assert_runs_straight_into(&trace_exactly(1, &job)[0], DVec3::ZERO, tolerance);
        }
    }
}

/// Between two sinks and two sources, the null's spine or its fan leads to the sinks.
pub fn a_line_in_a_fan_plane_stops(backend: Backend) {
    for (model, turn) in
        [Model::Slice, Model::ThreeD].into_iter().flat_map(|it| (0..12).map(move |k| (it, k)))
    {
        let lift = if model == Model::ThreeD { 0.1 * f64::from(turn) } else { 0.0 };
        let across = at_angle(0.53 * f64::from(turn));
        let (along, centre) =
            (DVec3::Z.cross(across).with_z(lift).normalize(), DVec3::new(0.3, -0.2, 0.0));
        for (far, q) in [(2.0, 1.0), (1.0, 0.5), (1.5, 3.0)] {
            let pair = |arm: DVec3, q| [arm, -arm].map(|arm| Charge { at: centre + arm, q });
            let charges = [pair(across, -1.0), pair(along * far, q)].concat();
            let seeds = (1..=10).map(|k| centre + along * (far - 0.002 * f64::from(k)));
            for line in trace_exactly(10, &request(backend, Scene::new(model, charges), seeds)) {
                assert_runs_straight_into(&line, centre, 0.02);
            }
        }
    }
}

/// Strengthening one of three line charges splits their null in two, either side of the mirror.
pub fn a_line_between_two_close_nulls_goes_on(backend: Backend) {
    for q in [1.02, 1.05, 1.2] {
        let charge = |k: u8| Charge {
            at: at_angle(TAU * f64::from(k) / 3.0),
            q: if k == 0 { q } else { 1.0 },
        };
        let job = request(
            backend,
            Scene::new(Model::TwoD, (0..3).map(charge).collect()),
            [DVec3::X * 0.998],
        );
        assert_eq!(trace_exactly(1, &job)[0].sink, End::Infinity, "{q}");
    }
}
