//! What holds for every plan.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::buffer::Buffer;
use super::plan::*;
use crate::device::{Device, DeviceId};
use crate::workload::Workload;

const GIB: u64 = 1 << 30;

fn device(cuda: bool, multiprocessors: u32, free_bytes: u64) -> Device {
    Device {
        id: if cuda { DeviceId::Cuda(0) } else { DeviceId::Cpu },
        name: String::new(),
        uuid: String::new(),
        capability: String::new(),
        clock_mhz: 0,
        memory_clock_mhz: 0,
        multiprocessors,
        total_bytes: 16 * GIB,
        free_bytes,
        copy_engines: 2,
        integrated: false,
        maps_host_memory: true,
    }
}

fn within(bytes: u64) -> Tuning {
    Tuning { budget: Budget::Bytes(bytes), ..Tuning::default() }
}

/// Evenly spread over orders of magnitude.
fn up_to(bits: f64) -> impl Strategy<Value = u64> {
    (0.0..bits).prop_map(|bits| bits.exp2() as u64)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 2000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_plan_keeps_its_budget_and_covers_each_line_once(
        (cuda, two_d, multiprocessors) in (any::<bool>(), any::<bool>(), 1..200u32),
        (charges, lines, budget) in (up_to(24.0), up_to(24.0), up_to(37.0)),
        (multiplicity, staging_depth) in (proptest::option::of(0..100u32), 0..20u32),
        transfer in proptest::sample::select(&[Transfer::Pinned, Transfer::Pageable, Transfer::ZeroCopy]),
    ) {
        let (device, workload) = (device(cuda, multiprocessors, GIB), Workload { two_d, ..Workload::new(charges, lines) });
        let tuning = |bytes| Tuning { multiplicity, staging_depth, transfer: Some(transfer), ..within(bytes) };
        let made = match plan(&device, &workload, tuning(budget)) {
            Ok(made) => made,
            Err(TooLittleMemory { min_bytes, .. }) => {
                prop_assert!(min_bytes > budget);
                prop_assert!(plan(&device, &workload, tuning(min_bytes - 1)).is_err());
                plan(&device, &workload, tuning(min_bytes)).unwrap()
            }
        };
        prop_assert!(made.planned_bytes <= made.budget_bytes);
        prop_assert!(made.bytes_in(MemorySpace::Pinned) <= MAX_PINNED_BYTES);
        prop_assert_eq!(made.allocations.iter().map(|part| part.bytes).sum::<u64>(), made.planned_bytes);
        prop_assert!(made.segments >= made.grids_needed.div_ceil(made.grids_that_fit));
        prop_assert!(made.capacity.lines - made.lines_per_segment < 128);

        prop_assert_eq!((made.segment(0).start, made.segment(made.segments - 1).end), (0, lines));
        for index in (0..made.segments).step_by(made.segments.div_ceil(50) as usize) {
            let segment = made.segment(index);
            prop_assert!(made.lines_per_segment - (segment.end - segment.start) <= 1);
            prop_assert_eq!(segment.end, made.segment(index + 1).start);
        }
    }
}

#[test]
fn the_default_budget_follows_what_is_free() {
    let budget = |free| {
        plan(&device(true, 40, free), &Workload::new(8, 100), Tuning::default())
            .unwrap()
            .budget_bytes
    };
    assert_eq!(budget(15 * GIB), 15 * GIB - 16 * GIB / 20);
    assert_eq!(budget(GIB), GIB / 2);
}

#[test]
fn a_plan_says_why_it_splits() {
    let reason = |lines, bytes| {
        plan(&device(false, 4, GIB), &Workload::new(8, lines), within(bytes)).unwrap().reason
    };
    assert_eq!(reason(300, GIB), Reason::Fits);
    assert_eq!(reason(1 << 20, GIB), Reason::Latency);
    assert_eq!(reason(1 << 20, 20 << 20), Reason::Memory);
}

#[test]
fn memory_is_the_reason_only_if_more_of_it_would_help() {
    let plan =
        |bytes| plan(&device(true, 28, GIB), &Workload::new(8, 1 << 20), within(bytes)).unwrap();
    let ample = plan(16 * GIB);
    assert_eq!((ample.memory_segments, ample.reason), (1, Reason::Latency));
    let just = plan(ample.planned_bytes * 5 / 4);
    assert_eq!(
        (just.memory_segments, just.segments, just.reason),
        (ample.segments, ample.segments, Reason::Latency)
    );
    let tight = plan(ample.planned_bytes / 5);
    assert!(tight.segments > ample.segments && tight.reason == Reason::Memory);
}

#[test]
fn teams_take_short_steps_and_many_lines_each() {
    for (charges, lines) in [(1 << 20, 120), (40_000_000, 120)] {
        let made =
            plan(&device(true, 14, 4 * GIB), &Workload::new(charges, lines), Tuning::default())
                .unwrap();
        let at_once = made.capacity.teams as f64 / made.grid_lines as f64;
        let step_seconds = at_once * made.grid_seconds / crate::workload::STEPS_PER_LINE;
        // A quarter of the 2 s after which Windows resets the GPU, up to the limit on charges.
        assert!(made.capacity.teams > 0 && step_seconds <= 0.5, "{made:?}");
        assert!(made.lines_per_segment >= lines.min(16 * made.capacity.teams), "{made:?}");
    }
}

#[test]
fn no_multiplicity_makes_one_step_long() {
    let workload = Workload { sketch: true, ..Workload::new(1 << 20, 1 << 20) };
    let tuning = Tuning { multiplicity: Some(64), ..Tuning::default() };
    let made = plan(&device(true, 14, 4 * GIB), &workload, tuning).unwrap();
    assert!(made.grid_seconds / crate::workload::STEPS_PER_LINE <= 0.25, "{made:?}");
}

#[test]
fn passes_shorten_before_the_multiplicity_falls() {
    let plan =
        |bytes| plan(&device(true, 40, GIB), &Workload::new(8, 1 << 20), within(bytes)).unwrap();
    let ample = plan(GIB);
    assert_eq!((ample.grid_lines, ample.concessions.len()), (4 * 40 * 128, 0));
    assert_eq!(plan(ample.planned_bytes * 3 / 4).concessions, [Concession::ShorterPasses]);
    let tight = plan(ample.planned_bytes / 4);
    assert_eq!(tight.concessions, [Concession::ShorterPasses, Concession::LowerMultiplicity]);
    assert_eq!(tight.reason, Reason::Memory);
}

#[test]
fn an_absurd_job_is_refused_and_never_overflows() {
    for cuda in [false, true] {
        let workload = Workload::new(u64::MAX, u64::MAX);
        assert!(plan(&device(cuda, 40, GIB), &workload, within(1 << 62)).is_err());
    }
}

#[test]
fn an_integrated_gpu_writes_host_memory_itself() {
    let device = Device { integrated: true, ..device(true, 8, GIB) };
    let made = plan(&device, &Workload::new(8, 1000), Tuning::default()).unwrap();
    assert_eq!(made.capacity.transfer, Transfer::ZeroCopy);
    assert_eq!(made.sizing(Buffer::Packed).unwrap().bytes, 8 * made.capacity.lines);
}
