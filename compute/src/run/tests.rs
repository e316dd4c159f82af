//! Faults, injected by a card that is the CPU in disguise.

use glam::DVec3;

use super::*;
use crate::backend::cpu::Cpu;
use crate::device::Device;
use crate::lines::Knot;
use crate::memory::plan::Plan;
use crate::scene::{Charge, Model, Scene};
use crate::seed::Seeding;

const CARD: DeviceId = DeviceId::Cuda(9);

struct FlakyCard {
    cpu: Cpu,
    /// It fails with a pass in flight once it has delivered this many.
    good_passes: usize,
    /// Another program has taken all but this much.
    spare_bytes: u64,
}

impl crate::backend::Backend for FlakyCard {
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

    fn trace(&mut self, job: &Job, _: &Plan, feed: &mut Feed) -> Result<(), DeviceError> {
        self.cpu.trace_passes(job, feed, self.good_passes)?;
        feed.next_pass().map_or(Ok(()), |_| Err(DeviceError::Failed("it fell off the bus".into())))
    }
}

struct Seen {
    lines: Vec<(usize, Vec<Knot>)>,
    notices: String,
    stats: Stats,
}

fn run_with(devices: &[DeviceId], good_passes: usize, spare_bytes: u64) -> Seen {
    let charges = [(-1.0, 2.0), (1.0, -1.0)].map(|(x, q)| Charge { at: DVec3::X * x, q });
    let mut request = Request::new(Scene::new(Model::ThreeD, charges.into()));
    request.seeds = Seeds::Automatic(Seeding::with_total(20_000));
    request.resources =
        Resources { devices: devices.into(), multiplicity: Some(1), ..Resources::default() };
    let backend = Box::new(FlakyCard { cpu: Cpu::default(), good_passes, spare_bytes });
    let mut runner = Runner { idle: vec![Worker::new(CARD, backend)], ..Runner::new() };
    let (mut lines, mut notices) = (Vec::new(), String::new());
    let keep = |event| match event {
        Event::Batch(batch) => {
            lines.extend(batch.lines().map(|line| (line.index, line.knots.to_vec())))
        }
        Event::Notice(notice) => notices += &notice,
        _ => {}
    };
    let stats = runner.run(&request, &Cancel::new(), keep).unwrap();
    lines.sort_by_key(|line| line.0);
    Seen { lines, notices, stats }
}

#[test]
fn a_failed_card_loses_no_line_and_doubles_none() {
    let healthy = run_with(&[DeviceId::Cpu], 0, 0);
    for good_passes in [0, 1, 3] {
        let alone = run_with(&[CARD], good_passes, u64::MAX);
        assert!(alone.lines == healthy.lines);
        assert_eq!(alone.notices, "Flaky failed: it fell off the bus. Its lines go to the CPU.");
        assert!(run_with(&[CARD, DeviceId::Cpu], good_passes, u64::MAX).lines == healthy.lines);
    }
}

#[test]
fn memory_that_another_program_took_means_a_smaller_plan() {
    let healthy = run_with(&[CARD], usize::MAX, u64::MAX);
    let spare = healthy.stats.planned_bytes * 2 / 3;
    let squeezed = run_with(&[CARD], usize::MAX, spare);
    assert!(squeezed.lines == healthy.lines);
    assert!(squeezed.stats.peak_bytes <= spare);
    assert_eq!(squeezed.notices, "Flaky: its memory ran out; going on with a smaller plan");

    let starved = run_with(&[CARD], usize::MAX, 0);
    assert!(starved.lines == healthy.lines);
    assert!(starved.notices.ends_with("Its lines go to the CPU."));
}
