//! Stages, stepping, and faults, which are injected by a mock GPU that is really the CPU.

use glam::DVec3;

use super::worker::Worker;
use super::*;
use crate::backend::cpu::CpuBackend;
use crate::backend::pass_queue::{BatchSink, PassQueue, SharedJob};
use crate::device::{Device, DeviceError, DeviceId};
use crate::lines::Knot;
use crate::memory::plan::Plan;
use crate::scene::{BoundaryCondition, Charge, Conductor, Geometry, Model, Scene, Solid};
use crate::seed::Seeding;

const GPU: DeviceId = DeviceId::Cuda(9);

struct FlakyGpu {
    cpu: CpuBackend,
    /// It fails with a pass in flight once it has delivered this many.
    good_passes: usize,
    /// Another program has taken all but this much.
    spare_bytes: u64,
}

impl crate::backend::Backend for FlakyGpu {
    fn describe(&self) -> Result<Device, DeviceError> {
        Ok(Device { name: "Flaky".into(), ..self.cpu.describe()? })
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64, DeviceError> {
        if plan.planned_bytes > self.spare_bytes {
            Err(DeviceError::OutOfMemory)
        } else {
            self.cpu.allocate(plan)
        }
    }

    fn release(&mut self) {
        self.cpu.release();
    }

    fn load(&mut self, shared: &SharedJob) -> Result<bool, DeviceError> {
        self.cpu.load(shared)
    }

    fn trace(&mut self, passes: &mut PassQueue, sink: BatchSink) -> Result<(), DeviceError> {
        let allowed = passes.allowance;
        passes.allowance = allowed.min(self.good_passes);
        let granted = passes.allowance;
        self.cpu.trace(passes, sink)?;
        self.good_passes -= granted - passes.allowance;
        passes.allowance += allowed - granted;
        passes
            .next_pass()
            .map_or(Ok(()), |_| Err(DeviceError::Failed("it fell off the bus".into())))
    }
}

#[derive(Default)]
struct Seen {
    lines: Vec<(usize, Vec<Knot>)>,
    stages: Vec<Stage>,
    notices: String,
    stats: Stats,
}

impl Seen {
    fn record(&mut self, event: Event) {
        match event {
            Event::Started(started) => {
                self.stages.push(started.stage);
                self.lines.clear();
            }
            Event::Batch(batch) => {
                self.lines.extend(batch.lines().map(|line| (line.index, line.knots.to_vec())))
            }
            Event::Notice(notice) => self.notices += &notice,
            Event::Finished(stats) => {
                assert!(stats.lines > 0 && stats.lines == self.lines.len() as u64);
                self.lines.sort_by_key(|line| line.0);
                self.stats = stats;
            }
            _ => {}
        }
    }

    fn running(runner: &mut Runner, request: &Request) -> Self {
        let mut seen = Self::default();
        assert_eq!(
            runner.run(request, &Cancel::new(), |event| seen.record(event)).unwrap(),
            seen.stats
        );
        seen
    }

    /// Every event is kept until the end, as a caller with one thread may do.
    fn stepping(runner: &mut Runner, request: &Request) -> Self {
        let (mut run, mut events) = (Run::new(request, &Cancel::new()), Vec::new());
        while runner.step(&mut run, |event| events.push(event)).unwrap().is_none() {}
        let mut seen = Self::default();
        events.into_iter().for_each(|event| seen.record(event));
        assert_eq!(runner.step(&mut run, |_| panic!("it had ended")), Ok(Some(seen.stats.clone())));
        seen
    }
}

fn request(scene: Scene, lines: usize, devices: &[DeviceId]) -> Request {
    let mut request = Request::new(scene);
    request.seeds = Seeds::Automatic(Seeding::with_total(lines));
    request.resources =
        Resources { devices: devices.into(), multiplicity: Some(1), ..Resources::default() };
    request
}

fn two_charges(model: Model) -> Scene {
    Scene::new(
        model,
        [(-1.0, 2.0), (1.0, -1.0)].map(|(x, q)| Charge { at: DVec3::X * x, q }).into(),
    )
}

fn cloud(model: Model, charges: usize) -> Scene {
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || DVec3::from_array([(); 3].map(|()| random.f64()));
    Scene::new(model, (0..charges).map(|_| Charge { at: point(), q: point().x - 0.5 }).collect())
}

fn flaky_runner(good_passes: usize, spare_bytes: u64) -> Runner {
    let mut runner = Runner::new();
    let backend = Box::new(FlakyGpu { cpu: CpuBackend::default(), good_passes, spare_bytes });
    runner.pool.idle.push(Worker::new(GPU, backend));
    runner
}

fn run_with(devices: &[DeviceId], good_passes: usize, spare_bytes: u64) -> Seen {
    let request = request(two_charges(Model::ThreeD), 20_000, devices);
    Seen::running(&mut flaky_runner(good_passes, spare_bytes), &request)
}

#[test]
fn a_stepped_run_gives_the_lines_of_a_whole_one() {
    let whole = run_with(&[DeviceId::Cpu], 0, 0);
    let step_on = |devices| {
        Seen::stepping(
            &mut flaky_runner(2, u64::MAX),
            &request(two_charges(Model::ThreeD), 20_000, devices),
        )
    };
    let stepped = step_on(&[DeviceId::Cpu]);
    assert!(stepped.lines == whole.lines && stepped.stats.passes > 8);
    assert_eq!(Stats { seconds: whole.stats.seconds, ..stepped.stats }, whole.stats);
    assert!(step_on(&[DeviceId::Cpu, DeviceId::Cpu]).lines == whole.lines);
    let failed_over = step_on(&[GPU]);
    assert!(failed_over.lines == whole.lines && failed_over.notices.ends_with("go to the CPU."));
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a CUDA device"]
fn a_cuda_launch_that_runs_out_of_time_resumes_with_the_same_lines() {
    use crate::workload::Method;

    let mut among_bodies = two_charges(Model::ThreeD);
    let solid = Solid::new(Geometry::Sphere { radius: 0.5 }, DVec3::Y * 2.0);
    among_bodies
        .bodies
        .conductors
        .push(Conductor { solid, boundary: BoundaryCondition::Fixed(0.0) });
    let cases = [
        (two_charges(Model::ThreeD), 40_000, Method::Direct),
        (among_bodies.clone(), 500, Method::Teams),
        (among_bodies, 3000, Method::Direct),
        (cloud(Model::TwoD, 280), 60_000, Method::Direct),
        (cloud(Model::ThreeD, 8000), 40_000, Method::FarField),
        (cloud(Model::TwoD, 50_000), 10, Method::Teams),
        (cloud(Model::TwoD, 5000), 300, Method::Teams),
        (cloud(Model::TwoD, 8000), 40_000, Method::FarField),
    ];
    for (scene, lines, method) in cases {
        let mut request = request(scene, lines, &[DeviceId::FIRST_GPU]);
        assert_eq!(Runner::new().plan(&request).unwrap().workers[0].plan.method, method);
        let whole = Seen::running(&mut Runner::new(), &request);
        for (cycles, transfer) in
            [(0, Transfer::Pinned), (50_000, Transfer::Pageable), (9000, Transfer::ZeroCopy)]
        {
            let (mut runner, backend) =
                (Runner::new(), crate::backend::cuda::tracer::open_with(0, cycles));
            runner.pool.idle.push(Worker::new(DeviceId::FIRST_GPU, backend.unwrap()));
            request.resources.transfer = Some(transfer);
            let sliced = Seen::running(&mut runner, &request);
            assert!(
                sliced.lines == whole.lines && sliced.notices.is_empty(),
                "{method:?}, {cycles}"
            );
        }
    }
}

#[test]
fn a_step_is_one_pass_and_notices_a_cancel() {
    let (request, cancel) =
        (request(two_charges(Model::ThreeD), 20_000, &[DeviceId::Cpu]), Cancel::new());
    let (mut runner, mut run) = (Runner::new(), Run::new(&request, &cancel));
    for expected in [0, 1, 1] {
        let mut batches = 0;
        let count = |event| batches += usize::from(matches!(event, Event::Batch(_)));
        assert_eq!((runner.step(&mut run, count), batches), (Ok(None), expected));
    }
    cancel.cancel();
    assert_eq!(
        [(); 2].map(|()| runner.step(&mut run, drop)),
        [(); 2].map(|()| Err(RunError::Cancelled))
    );
}

#[test]
fn only_an_interactive_run_has_previews_and_they_change_no_line() {
    let mut with_body = two_charges(Model::Slice);
    let solid = Solid::new(Geometry::Box { size: DVec3::ONE }, DVec3::Y * 2.0);
    with_body.bodies.conductors.push(Conductor { solid, boundary: BoundaryCondition::Fixed(0.0) });
    let cases = [
        (two_charges(Model::Slice), 40, &[Stage::Final][..]),
        (with_body, 40, &[Stage::CoarsePanels, Stage::Final]),
        (cloud(Model::ThreeD, 50_000), 4000, &[Stage::Sketch, Stage::Final]),
    ];
    // What a sketch can afford depends on the number of threads.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (scene, lines, stages) in cases {
        let request = request(scene, lines, &[DeviceId::Cpu]);
        let plain = Seen::running(&mut Runner::new(), &request);
        let interactive =
            one_thread.install(|| Seen::stepping(&mut Runner::interactive(), &request));
        assert_eq!((&plain.stages[..], &interactive.stages[..]), (&[Stage::Final][..], stages));
        assert!(interactive.lines == plain.lines);
    }
}

#[test]
fn a_failed_gpu_loses_no_line_and_doubles_none() {
    let healthy = run_with(&[DeviceId::Cpu], 0, 0);
    for good_passes in [0, 1, 3] {
        let alone = run_with(&[GPU], good_passes, u64::MAX);
        assert!(alone.lines == healthy.lines);
        assert_eq!(alone.notices, "Flaky failed: it fell off the bus. Its lines go to the CPU.");
        assert!(run_with(&[GPU, DeviceId::Cpu], good_passes, u64::MAX).lines == healthy.lines);
    }
}

#[test]
fn memory_that_another_program_took_means_a_smaller_plan() {
    let healthy = run_with(&[GPU], usize::MAX, u64::MAX);
    let spare = healthy.stats.planned_bytes * 2 / 3;
    let smaller = run_with(&[GPU], usize::MAX, spare);
    assert!(smaller.lines == healthy.lines);
    assert!(smaller.stats.peak_bytes <= spare);
    assert_eq!(smaller.notices, "Flaky: its memory ran out; going on with a smaller plan");

    let starved = run_with(&[GPU], usize::MAX, 0);
    assert!(starved.lines == healthy.lines);
    assert!(starved.notices.ends_with("Its lines go to the CPU."));
}
