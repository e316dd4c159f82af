//! Lines of point charges, against closed forms and the f64 reference.

use std::sync::Arc;

use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::run::{Runner, Seeds, Shard};
use fluxline_compute::scene::SourceId;
use fluxline_compute::scene::{Charge, Model, Scene};
use fluxline_compute::seed::Heading;
use fluxline_compute::workload::Method;
use glam::{DVec2, DVec3};

use crate::reference::assert_matches;
use crate::support::{
    Backend, Job, Layout, TracedLine, collinear, random_job, request, ring, run, run_on, trace,
    trace_exactly,
};

const DIPOLE: [(f64, f64); 2] = [(-1.0, 1.0), (1.0, -1.0)];

pub fn a_single_charge_has_straight_lines(backend: Backend) {
    let scene = collinear(Model::ThreeD, &[(0.0, 3.0)]);
    let seeds = ring(DVec3::Z * 0.01, 0.01, 40);
    let mut job = request(backend, scene, seeds);
    job.bounds = Some(50.0);
    for line in trace_exactly(40, &job) {
        let direction = line.points()[0].normalize();
        assert!(line.points().iter().all(|point| point.normalize().distance(direction) < 1e-5));
        assert!(line.knots.iter().all(|knot| knot.tangent().as_dvec3().distance(direction) < 1e-4));
        assert!((50.0..50.1).contains(&line.last().length()));
        assert_eq!((line.source, line.sink), (End::Seed, End::Infinity));
    }
}

/// The seeds lie only some hundreds of f32 ulps from their charge.
pub fn rounding_does_not_turn_a_line_that_leaves_a_charge(backend: Backend) {
    let source = DVec3::new(0.75, 0.625, 0.5625);
    let charges = vec![Charge { at: source, q: 1.0 }, Charge { at: -source, q: -1e-9 }];
    let seeds = ring(source + DVec3::Z * 1e-5, 2e-5, 40);
    for line in trace_exactly(40, &request(backend, Scene::new(Model::ThreeD, charges), seeds)) {
        assert_eq!(line.sink, End::Infinity, "{line:?}");
        let (first, last) = (line.points()[0] - source, line.last() - source);
        assert!(first.normalize().distance(last.normalize()) < 2e-5, "{line:?}");
    }
}

pub fn collinear_charges_keep_their_flux_function(backend: Backend) {
    let charges = [(-1.0, 2.0), (0.3, -1.0), (1.5, -0.5)];
    let flux = |at: DVec3| {
        charges.iter().map(|&(x, q)| q * (at - DVec3::X * x).normalize().x).sum::<f64>()
    };
    let seeds = ring(-DVec3::X, 0.01, 64);
    for line in trace_exactly(64, &request(backend, collinear(Model::Slice, &charges), seeds)) {
        assert!(matches!(line.sink, Source(SourceId::Charge(1 | 2)) | End::Infinity), "{line:?}");
        let points = line.points();
        // The last knot lies too close to its charge for f32 to give an angle.
        for &point in &points[..points.len() - 1] {
            assert!((flux(point) - flux(points[0])).abs() < 1e-3, "{line:?}");
            assert_eq!(point.z, 0.0);
        }
    }
}

pub fn lines_between_two_line_charges_are_circles(backend: Backend) {
    let seeds = ring(-DVec3::X, 0.01, 32).map(|seed| seed.with_z(7.0));
    for line in trace_exactly(32, &request(backend, collinear(Model::TwoD, &DIPOLE), seeds)) {
        let seed = line.points()[0].truncate();
        let centre = DVec2::Y * (seed.length_squared() - 1.0) / (2.0 * seed.y);
        let off = |at: &DVec3| (at.truncate().distance(centre) / seed.distance(centre) - 1.0).abs();
        assert!(line.points().iter().all(|at| off(at) < 1e-3 && at.z == 7.0), "{line:?}");
        assert!(line.midpoints().iter().all(|at| off(at) < 4e-3), "{line:?}");
        assert_eq!(line.sink, Source(SourceId::Charge(1)));
    }
}

pub fn a_line_arrives_at_the_angle_that_conserves_flux(backend: Backend) {
    let scene = collinear(Model::Slice, &[(-1.0, 2.0), (1.0, -1.0)]);
    let seed = DVec2::from_angle(30f64.to_radians()).extend(0.0) * 0.002 - DVec3::X;
    let mut job = request(backend, scene, [seed]);
    job.capture_radius = Some(0.002);
    let line = &trace(&job).lines[0];
    let arrival = line.last() - DVec3::X;
    assert!((arrival.length() - 0.002).abs() < 1e-5);
    assert!((arrival.angle_between(-DVec3::X).to_degrees() - 42.94).abs() < 0.3, "{arrival}");
}

pub fn a_line_traced_backwards_runs_along_the_field(backend: Backend) {
    let mut job = request(backend, collinear(Model::Slice, &[(-1.0, 1.0), (1.0, -2.0)]), []);
    let mut with = |heading| {
        job.seeds = Seeds::Given { points: ring(DVec3::X, 0.01, 18).collect(), heading };
        trace(&job).lines
    };
    let mut all = with(Heading::Against);
    assert_eq!(all.len(), 18);
    for line in &all {
        assert_eq!(line.sink, End::Seed);
        assert!((line.last().distance(DVec3::X) - 0.01).abs() < 1e-6);
        let onward = |pair: &[fluxline_compute::lines::Knot]| {
            (pair[1].position - pair[0].position).dot(pair[0].tangent()) > 0.0
        };
        assert!(line.knots.windows(2).all(onward), "{line:?}");
    }
    all.retain(|line| line.source == End::Infinity);
    assert!((8..=10).contains(&all.len()));
    assert_eq!(with(Heading::AgainstIfFromInfinity), all);
}

pub fn a_uniform_field_has_parallel_lines(backend: Backend) {
    let scene = Scene { background_field: DVec3::Y * 1e-7, ..Scene::default() };
    for line in trace_exactly(5, &request(backend, scene, ring(DVec3::ZERO, 1.0, 5))) {
        assert!(line.points().iter().all(|point| point.x == line.last().x));
        assert!(line.sink == End::Infinity && line.last().y > 100.0);
    }
}

pub fn degenerate_seeds_end_at_once(backend: Backend) {
    let scene = collinear(Model::Slice, &[(-1.0, 1.0), (1.0, 1.0), (3.0, 0.0)]);
    let seeds = [DVec3::ZERO, DVec3::splat(1e30), DVec3::Y * 6.0];
    let mut job = request(backend, scene, seeds);
    job.bounds = Some(5.0);
    let lines = trace(&job).lines;
    let ends: Vec<_> = lines.iter().map(|line| (line.sink, line.knots.len())).collect();
    assert_eq!(ends, [(End::Null, 2), (End::Infinity, 2), (End::Infinity, 2)]);

    let on_sink = trace(&request(backend, collinear(Model::Slice, &DIPOLE), [DVec3::X])).lines;
    assert_eq!(on_sink[0].sink, Source(SourceId::Charge(1)));
    let no_field = trace(&request(backend, Scene::default(), [DVec3::X])).lines;
    assert_eq!(no_field[0].sink, End::Null);
}

pub fn coincident_charges_act_as_one(backend: Backend) {
    let lines = |charges: &[(f64, f64)]| {
        let scene = collinear(Model::Slice, charges);
        trace_exactly(8, &request(backend, scene, ring(-DVec3::X, 0.01, 8)))
    };
    let merged = lines(&[(-1.0, 1.0), (1.0, -2.0), (0.0, 3.0), (1.0, 1.0), (0.0, -3.0)]);
    assert_eq!(merged, lines(&DIPOLE));
}

/// Traces `traced` lines of a job, and checks that the job's size chose the expected method.
fn check(mut job: Job, method: Method, traced: usize) {
    let Seeds::Given { points, .. } = &job.seeds else { unreachable!() };
    job.shard = Shard::new(1, (points.len() / traced) as u32);
    let result = trace(&job);
    assert!(result.method.is_none_or(|used| used == method), "{:?}", result.method);
    assert_eq!(result.lines.len(), traced);
    assert_matches(&job, &result.lines);
}

pub fn direct_sums_match_the_reference(backend: Backend) {
    check(random_job(backend, Model::ThreeD, Layout::Cube, 30, 300), Method::Direct, 300);
}

/// A GPU sums more than one tile directly only if the job has just enough lines to fill it.
pub fn streamed_tiles_match_the_reference(backend: Backend) {
    let method = if backend == Backend::Cuda { Method::Direct } else { Method::FarField };
    check(random_job(backend, Model::TwoD, Layout::Sheet, 280, 60_000), method, 300);
}

pub fn few_lines_among_many_charges_match_the_reference(backend: Backend) {
    let method = if backend == Backend::Cuda { Method::Teams } else { Method::Direct };
    check(random_job(backend, Model::ThreeD, Layout::Cube, 5000, 6), method, 6);
}

pub fn the_far_field_matches_the_reference(backend: Backend) {
    for layout in [Layout::Cube, Layout::Plates, Layout::Clumps] {
        check(random_job(backend, Model::ThreeD, layout, 1500, 100_000), Method::FarField, 500);
    }
}

/// These have enough charges in each cell for the upper levels to take proxies.
pub fn the_far_field_of_proxies_matches_the_reference(backend: Backend) {
    check(random_job(backend, Model::ThreeD, Layout::Slab, 26_000, 50_000), Method::FarField, 25);
}

/// Outside a neutral cloud, the field is a small remainder that the upper levels alone give.
pub fn lines_enter_a_large_cloud_as_direct_sums_have_them(backend: Backend) {
    for (model, layout, charges) in
        [(Model::ThreeD, Layout::Cube, 120_000), (Model::TwoD, Layout::Sheet, 30_000)]
    {
        let mut job = random_job(backend, model, layout, charges, 0);
        let round: Vec<_> = ring(DVec3::ZERO, 0.9, 40).collect();
        job.seeds = Seeds::given(round.iter().copied());
        let direct = trace(&job);
        (job.seeds, job.shard) = (Seeds::given(round.repeat(5000)), Shard::new(1, 5000));
        let far = trace(&job);
        assert!(far.method == Some(Method::FarField) && direct.method != far.method);
        let is_alike = |(a, b): &(&TracedLine, &TracedLine)| a.sink == b.sink;
        let alike = far.lines.iter().zip(&direct.lines).filter(is_alike).count();
        assert!(alike >= 36, "{model:?}: {alike} of 40");
    }
}

pub fn the_far_field_keeps_planar_lines_in_their_plane(backend: Backend) {
    for model in [Model::Slice, Model::TwoD] {
        let mut job = random_job(backend, model, Layout::Sheet, 1000, 100_000);
        check(job.clone(), Method::FarField, 200);
        (job.shard, job.bounds) = (Shard::new(1, 500), None);
        let lines = trace_exactly(200, &job);
        assert!(lines.iter().flat_map(|line| &line.knots).all(|knot| knot.position.z == 0.0));
    }
}

pub fn lines_leave_the_far_field_of_line_charges_as_the_reference_does(backend: Backend) {
    let mut job = random_job(backend, Model::TwoD, Layout::Sheet, 1000, 100_000);
    let charges = Arc::make_mut(&mut Arc::make_mut(&mut job.scene).charges);
    charges.iter_mut().filter(|it| it.q < 0.0 && it.at.x > 0.0).for_each(|it| it.q *= -1.0);
    job.bounds = Some(30.0);
    check(job, Method::FarField, 200);
}

pub fn a_drag_keeps_the_far_field_and_ends_on_a_fresh_run(backend: Backend) {
    for (model, layout) in [(Model::ThreeD, Layout::Cube), (Model::TwoD, Layout::Sheet)] {
        let (mut job, mut runner) =
            (random_job(backend, model, layout, 5000, 40_000), Runner::interactive());
        // These lines start on the first charges, and one of them ends beside its start.
        job.shard = Shard::new(1, 400);
        let Seeds::Given { points, .. } = job.seeds.clone() else { unreachable!() };
        let before = run_on(&mut runner, &job);
        assert_eq!(before.started.workers[0].plan.method, Method::FarField);
        job.is_provisional = true;
        for shift in [0.002, 0.003] {
            let charges = Arc::make_mut(&mut Arc::make_mut(&mut job.scene).charges);
            charges[7].at = points[0] + (points[0] - charges[0].at).normalize() * shift;
            let lines = run_on(&mut runner, &job).lines;
            assert_eq!(lines[0].sink, Source(SourceId::Charge(7)));
            let fresh = run(&job).lines;
            let ends = |line: &TracedLine| (line.sink, line.last());
            let is_alike =
                |((a, at_a), (b, at_b)): &((End, DVec3), _)| a == b && at_a.distance(*at_b) < 1e-4;
            let alike = lines.iter().map(ends).zip(fresh.iter().map(ends)).filter(is_alike).count();
            assert!(lines != fresh && alike >= 97, "{model:?}: {alike} of 100");
        }
        job.is_provisional = false;
        assert!(run_on(&mut runner, &job).lines == run(&job).lines);
    }
}

pub fn a_drag_of_seeds_gives_the_lines_of_a_fresh_run(backend: Backend) {
    let mut job = random_job(backend, Model::ThreeD, Layout::Cube, 5000, 40_000);
    let mut runner = Runner::interactive();
    job.shard = Shard::new(1, 400);
    let before = run_on(&mut runner, &job).lines;
    let Seeds::Given { points, .. } = job.seeds.clone() else { unreachable!() };
    (job.seeds, job.is_provisional) = (Seeds::given(points.iter().rev().copied()), true);
    let lines = run_on(&mut runner, &job).lines;
    assert!(lines != before && lines == run(&job).lines);
}

/// More coincident charges than a near list should hold, in a scene too large to be merged first.
pub fn the_far_field_handles_many_coincident_charges(backend: Backend) {
    for (model, layout) in [(Model::ThreeD, Layout::Cube), (Model::TwoD, Layout::Sheet)] {
        let mut job = random_job(backend, model, layout, 4000, 50_000);
        let coincident = Charge { at: DVec3::new(0.125, 0.25, 0.0), q: -0.5 };
        Arc::make_mut(&mut Arc::make_mut(&mut job.scene).charges).extend([coincident; 400]);
        job.shard = Shard::new(1, 100);
        let result = trace(&job);
        assert_eq!(result.method, Some(Method::FarField));
        assert_eq!(result.lines.len(), 500);
        assert!(result.lines.iter().any(|line| line.sink == Source(SourceId::Charge(4000))));
        assert_matches(&job, &result.lines);
    }
}
