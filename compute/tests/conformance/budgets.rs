//! How a job is split never changes its lines.

use fluxline_compute::device::DeviceId;
use fluxline_compute::memory::plan::Concession;
use fluxline_compute::run::{
    Budget, Cancel, Event, Request, Run, RunError, Runner, Shard, Transfer,
};
use fluxline_compute::scene::Model;
use glam::DVec3;

use crate::support::{Backend, Job, Layout, collinear, random_job, request, run, trace_exactly};

/// A job of several grids on any device, at one block for each multiprocessor.
fn job_of_several_grids(backend: Backend, charges: usize) -> Job {
    let job = |lines| {
        let mut job = random_job(backend, Model::ThreeD, Layout::Cube, charges, lines);
        job.resources.multiplicity = Some(1);
        job
    };
    let grid = Runner::new().plan(&job(1 << 16)).unwrap().workers[0].plan.grid_lines;
    job((5 * grid as usize).max(1000 * rayon::current_num_threads().max(2)) + 37)
}

fn min_memory(job: &Request) -> u64 {
    let mut job = job.clone();
    job.resources.budget = Budget::Bytes(1);
    match Runner::new().plan(&job) {
        Err(RunError::Memory(refusal)) => refusal.min_bytes,
        other => panic!("one byte was not refused: {other:?}"),
    }
}

pub fn lines_are_bit_identical_under_every_budget(backend: Backend) {
    for charges in [12, 3000] {
        let mut job = job_of_several_grids(backend, charges);
        let (unconstrained, least) = (run(&job), min_memory(&job));
        for budget in [least, least.midpoint(unconstrained.stats.planned_bytes)] {
            job.resources.budget = Budget::Bytes(budget);
            let tight = run(&job);
            let plan = &tight.started.workers[0].plan;
            assert!(tight.stats.peak_bytes <= budget);
            assert_eq!(tight.stats.segments, plan.segments);
            assert!(budget > least || plan.concessions.contains(&Concession::FewerStagingBuffers));
            assert!(tight.lines == unconstrained.lines, "{charges} charges under {budget} bytes");
        }
    }
}

pub fn a_stepped_run_gives_the_same_lines(backend: Backend) {
    for charges in [12, 3000] {
        let job = job_of_several_grids(backend, charges);
        let (mut runner, mut stepping) = (Runner::new(), Run::new(&job, &Cancel::new()));
        let mut stepped = Vec::new();
        let mut keep = |event| {
            if let Event::Batch(batch) = event {
                stepped.extend(batch.lines().map(|line| (line.sink, line.knots.to_vec())));
            }
        };
        while runner.step(&mut stepping, &mut keep).unwrap().is_none() {}
        assert!(run(&job).lines.into_iter().map(|line| (line.sink, line.knots)).eq(stepped));
    }
}

pub fn lines_are_bit_identical_for_every_transfer(backend: Backend) {
    let mut job = job_of_several_grids(backend, 6);
    let usual = run(&job).lines;
    for (transfer, depth) in
        [(Transfer::Pinned, 1), (Transfer::Pageable, 2), (Transfer::ZeroCopy, 5)]
    {
        (job.resources.transfer, job.resources.staging_depth) = (Some(transfer), depth);
        job.resources.multiplicity = Some(depth);
        assert!(run(&job).lines == usual, "{transfer:?}");
    }
}

pub fn shards_add_up_to_the_whole(backend: Backend) {
    for (charges, lines) in [(20, 1000), (3000, 7)] {
        let job = random_job(backend, Model::ThreeD, Layout::Cube, charges, lines);
        let shard = |number| {
            let mut part = job.clone();
            part.shard = Shard::new(number, 9);
            run(&part).lines
        };
        assert!((1..=9).flat_map(shard).collect::<Vec<_>>() == trace_exactly(lines, &job));
    }
}

pub fn several_workers_trace_each_line_once(backend: Backend) {
    let mut job = job_of_several_grids(backend, 6);
    let alone = run(&job).lines;
    job.resources.devices =
        vec![if backend == Backend::Cuda { DeviceId::Cuda(0) } else { DeviceId::Cpu }; 3];
    job.resources.budget = Budget::Bytes(1 << 30);
    let together = run(&job);
    assert_eq!(together.started.workers.len(), 3);
    assert!(together.started.workers.iter().all(|own| own.plan.budget_bytes == (1 << 30) / 3));
    assert!(together.lines == alone);
}

pub fn a_cancelled_run_stops_while_batches_are_held(backend: Backend) {
    let job = job_of_several_grids(backend, 6);
    let (cancel, mut held) = (Cancel::new(), Vec::new());
    let result = Runner::new().run(&job, &cancel, |event| {
        if let Event::Batch(batch) = event {
            held.push(batch);
        }
        if held.len() == job.resources.staging_depth as usize {
            cancel.cancel();
        }
    });
    assert_eq!(result, Err(RunError::Cancelled));
    assert!(held.len() >= job.resources.staging_depth as usize);
    assert!(held.iter().all(|batch| batch.lines().count() == batch.range().len()));
}

pub fn a_nan_seed_is_refused(backend: Backend) {
    let job = request(backend, collinear(Model::Slice, &[(0.0, 1.0)]), [DVec3::X, DVec3::NAN]);
    let error = Runner::new().run(&job, &Cancel::new(), drop).unwrap_err();
    assert!(error.to_string().contains("seed 2 is not a finite point"), "{error}");
}
