//! Scenes, seeds, and the lines that each tracer gives for them.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use fluxline_compute::field::{Field, ScalarTracer};
use fluxline_compute::lines::{End, Knot, Span};
use fluxline_compute::run::{self, Cancel, Event, Request, Runner, Seeds, Started, Stats};
use fluxline_compute::scene::{Charge, Frame, Model, Scene};
use fluxline_compute::seed::{self, Heading, Seed};
use fluxline_compute::workload::Method;
use glam::DVec3;
use rayon::prelude::*;

/// What follows the lines: a run on a device, or the f64 tracer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Cpu,
    Cuda,
    Scalar,
}

/// A request, and what is to trace it.
#[derive(Clone)]
pub struct Job {
    backend: Backend,
    request: Request,
}

impl Deref for Job {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

impl DerefMut for Job {
    fn deref_mut(&mut self) -> &mut Request {
        &mut self.request
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TracedLine {
    pub index: usize,
    pub source: End,
    pub sink: End,
    pub knots: Vec<Knot>,
    pub frame: Frame,
}

impl TracedLine {
    pub fn points(&self) -> Vec<DVec3> {
        self.knots.iter().map(|knot| self.frame.scene_from_local(knot.position)).collect()
    }

    pub fn midpoints(&self) -> Vec<DVec3> {
        let middle = |pair: &[Knot]| Span::between(pair[0], pair[1]).at(0.5);
        self.knots.windows(2).map(|pair| self.frame.scene_from_local(middle(pair))).collect()
    }

    pub fn last(&self) -> DVec3 {
        self.points()[self.knots.len() - 1]
    }
}

pub struct Traced {
    pub lines: Vec<TracedLine>,
    pub seeds: Range<usize>,
    /// How a run summed the field.
    pub method: Option<Method>,
}

pub struct FinishedRun {
    pub lines: Vec<TracedLine>,
    pub started: Arc<Started>,
    pub stats: Stats,
}

pub fn trace(job: &Job) -> Traced {
    if job.backend == Backend::Scalar {
        return trace_in_f64(job);
    }
    let FinishedRun { lines, started, .. } = run(job);
    let method = started.workers.first().map(|worker| worker.plan.method);
    Traced { lines, seeds: started.seeds.clone(), method }
}

fn trace_in_f64(request: &Request) -> Traced {
    let field = Field::new(Arc::clone(&request.scene)).unwrap();
    let (mut tracer, frame) = (ScalarTracer::fine(&field), field.frame());
    if let Seeds::Automatic(seeding) = &request.seeds {
        tracer = tracer.with_field(seeding.field);
    }
    if let Some(radius) = request.bounds {
        tracer = tracer.with_bounds(radius);
    }
    if let Some(radius) = request.capture_radius {
        tracer = tracer.with_capture_radius(radius);
    }
    let all: Vec<Seed> = match &request.seeds {
        Seeds::Automatic(seeding) => seed::seeds(&field, seeding),
        Seeds::Given { points, heading } => {
            // Rounded as in a run, so that a line starts exactly at its first knot.
            let rounded =
                points.iter().map(|&at| frame.scene_from_local(frame.local_from_scene(at)));
            rounded.map(|at| Seed { at, origin: End::Seed, heading: *heading, spread: 0 }).collect()
        }
        other => unreachable!("{other:?}"),
    };
    let line = |index: usize| {
        let line = tracer.line_from(all[index])?;
        let knot =
            |(at, tangent): (_, DVec3)| Knot::new(frame.local_from_scene(at), tangent.as_vec3());
        let knots = line.knots().map(knot).collect();
        Some(TracedLine { index, source: line.source, sink: line.sink, knots, frame })
    };
    let seeds = request.shard.map_or(0..all.len(), |shard| shard.of(all.len()));
    let lines: Vec<_> = seeds.clone().into_par_iter().filter_map(line).collect();
    assert_whole(request, &lines, seeds.clone());
    Traced { lines, seeds, method: None }
}

pub fn run(request: &Request) -> FinishedRun {
    run_on(&mut Runner::new(), request)
}

pub fn run_on(runner: &mut Runner, request: &Request) -> FinishedRun {
    let (mut lines, mut started) = (Vec::new(), None);
    let keep = |event| match event {
        Event::Started(plan) => (started, lines) = (Some(plan), Vec::new()),
        Event::Batch(batch) => lines.extend(batch.lines().map(|line| TracedLine {
            index: line.index,
            source: line.source,
            sink: line.sink,
            knots: line.knots.to_vec(),
            frame: batch.frame,
        })),
        Event::Notice(notice) => panic!("the run did not go as planned: {notice}"),
        _ => {}
    };
    let stats = runner.run(request, &Cancel::new(), keep).unwrap();
    lines.sort_by_key(|line| line.index);
    let started = started.unwrap();
    assert_whole(request, &lines, started.seeds.clone());
    assert_eq!(stats.lines, lines.len() as u64);
    assert!(stats.peak_bytes <= stats.planned_bytes, "{stats:?}");
    FinishedRun { lines, started, stats }
}

/// Checks what holds for every request, such as one line for each given seed.
fn assert_whole(request: &Request, lines: &[TracedLine], seeds: Range<usize>) {
    for line in lines {
        assert!(line.knots.len() >= 2, "{line:?}");
        assert!(line.knots.iter().all(|knot| knot.position.is_finite()), "{line:?}");
    }
    if let Seeds::Given { points, heading: Heading::Along | Heading::Against } = &request.seeds {
        assert!(request.shard.is_some() || seeds == (0..points.len()));
        let indexes = lines.iter().map(|line| line.index);
        assert!(indexes.eq(seeds.clone()), "{} lines for {seeds:?}", lines.len());
    }
}

/// The lines of a job that must give `count` of them.
#[track_caller]
pub fn trace_exactly(count: usize, job: &Job) -> Vec<TracedLine> {
    let lines = trace(job).lines;
    assert_eq!(lines.len(), count);
    lines
}

pub fn request(backend: Backend, scene: Scene, seeds: impl IntoIterator<Item = DVec3>) -> Job {
    let mut request = Request::new(scene);
    request.seeds = Seeds::given(seeds);
    request.resources.backend =
        if backend == Backend::Cuda { run::Backend::Cuda } else { run::Backend::Cpu };
    Job { backend, request }
}

/// Charges on the x axis, each as its x and its q.
pub fn collinear(model: Model, charges: &[(f64, f64)]) -> Scene {
    Scene::new(model, charges.iter().map(|&(x, q)| Charge { at: DVec3::X * x, q }).collect())
}

/// Points round a circle in the plane, none of them on the x axis.
pub fn ring(centre: DVec3, radius: f64, count: usize) -> impl Iterator<Item = DVec3> {
    let angle = move |index| (index as f64 + 0.5) * std::f64::consts::TAU / count as f64;
    (0..count).map(move |index| centre + glam::DVec2::from_angle(angle(index)).extend(0.0) * radius)
}

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Cube,
    Slab,
    Plates,
    Clumps,
    Sheet,
}

/// A neutral scene with lines that leave its positive charges, as a request with bounds of 4.
pub fn random_job(
    backend: Backend,
    model: Model,
    layout: Layout,
    charges: usize,
    lines: usize,
) -> Job {
    let mut random = fastrand::Rng::with_seed(charges as u64);
    let mut in_cube = || DVec3::from_array([(); 3].map(|()| random.f64() - 0.5));
    let charge = |index: usize| {
        let (at, sign) = (in_cube(), if index.is_multiple_of(2) { 1.0 } else { -1.0 });
        let at = match layout {
            Layout::Cube => at,
            Layout::Slab => at.with_z(0.1 * at.z),
            Layout::Plates => at.with_z(0.15 * sign),
            Layout::Clumps => at * at.length_squared() + DVec3::X * (index % 3) as f64 * 0.3,
            Layout::Sheet => at.with_z(0.0),
        };
        Charge { at: at.as_vec3().as_dvec3(), q: sign * (1.0 + in_cube().x) }
    };
    let scene = Scene::new(model, (0..charges).map(charge).collect());
    let seed = |index: usize| {
        let direction = if let Layout::Sheet = layout { in_cube().with_z(0.0) } else { in_cube() };
        (scene.charges[2 * index % charges].at + direction.normalize() * 1e-3).as_vec3().as_dvec3()
    };
    let seeds: Vec<_> = (0..lines).map(seed).collect();
    let mut job = request(backend, scene, seeds);
    (job.capture_radius, job.bounds) = (Some(1e-4), Some(4.0));
    job
}
