//! Scenes, seeds, and a run that collects its lines.

use std::sync::Arc;

use fluxline_compute::lines::{End, Knot, Span};
use fluxline_compute::run::{Backend, Cancel, Event, Request, Runner, Seeds, Started, Stats};
use fluxline_compute::scene::{Charge, Frame, Model, Scene};
use fluxline_compute::seed::Heading;
use glam::DVec3;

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
    pub started: Arc<Started>,
    pub stats: Stats,
}

/// Traces a request and checks what holds for every run, such as one line for each given seed.
pub fn trace(request: &Request) -> Traced {
    let (mut lines, mut started) = (Vec::new(), None);
    let keep = |event| match event {
        Event::Started(plan) => started = Some(plan),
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
    let stats = Runner::new().run(request, &Cancel::new(), keep).unwrap();
    lines.sort_by_key(|line| line.index);
    for line in &lines {
        assert!(line.knots.len() >= 2, "{line:?}");
        assert!(line.knots.iter().all(|knot| knot.position.is_finite()), "{line:?}");
    }
    let started = started.unwrap();
    if let Seeds::Given { points, heading: Heading::Along | Heading::Against } = &request.seeds {
        assert!(request.shard.is_some() || started.seeds == (0..points.len()));
        let indexes = lines.iter().map(|line| line.index);
        assert!(indexes.eq(started.seeds.clone()), "{} lines for {:?}", lines.len(), started.seeds);
    }
    assert_eq!(stats.lines, lines.len() as u64);
    assert!(stats.peak_bytes <= stats.planned_bytes, "{stats:?}");
    Traced { lines, started, stats }
}

/// The lines of a request that must give `count` of them.
#[track_caller]
pub fn trace_exactly(count: usize, request: &Request) -> Vec<TracedLine> {
    let lines = trace(request).lines;
    assert_eq!(lines.len(), count);
    lines
}

pub fn request(backend: Backend, scene: Scene, seeds: impl IntoIterator<Item = DVec3>) -> Request {
    let seeds = Seeds::given(seeds);
    let mut request = Request { seeds, ..Request::new(scene) };
    request.resources.backend = backend;
    request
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
) -> Request {
    let mut random = fastrand::Rng::with_seed(charges as u64);
    let mut in_cube = || DVec3::from_array([(); 3].map(|()| random.f64() - 0.5));
    let charge = |index: usize| {
        let (at, sign) = (in_cube(), if index.is_multiple_of(2) { 1.0 } else { -1.0 });
        let at = match layout {
            Layout::Cube => at,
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
    Request { capture_radius: Some(1e-4), bounds: Some(4.0), ..request(backend, scene, seeds) }
}
