//! Measures the three ways in which lines can leave a GPU.

use compute::device::DeviceId;
use compute::run::{Cancel, Request, RunError, Runner, Seeds, Transfer};
use compute::scene::{Charge, Model, Scene};
use compute::seed::Seeding;
use glam::DVec3;

use super::recording::Recording;

pub const MODES: [Transfer; 3] = [Transfer::Pinned, Transfer::Pageable, Transfer::ZeroCopy];
pub const METHOD: &str = "A million lines of a dipole, which take less time to trace than to bring \
                          to the host. The best of three runs, after one that allocates.";
const LINES: usize = 1 << 20;
const RUNS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    pub transfer: Transfer,
    /// Lines delivered to host memory. `None` if the device could not use this mode.
    pub bytes_per_second: Option<f64>,
}

/// Runs one job in each mode, and calls `progress` with the fraction that is done.
pub fn measure(
    device: DeviceId,
    cancel: &Cancel,
    progress: impl Fn(f64),
) -> Result<Vec<Measurement>, RunError> {
    let charges = [1.0, -1.0].map(|q| Charge { at: DVec3::X * q, q });
    let mut request = Request::new(Scene::new(Model::ThreeD, charges.into()));
    request.seeds = Seeds::Automatic(Seeding::with_total(LINES));
    request.resources.devices = vec![device];

    let (mut runner, mut measurements) = (Runner::new(), Vec::new());
    for (mode, transfer) in MODES.into_iter().enumerate() {
        request.resources.transfer = Some(transfer);
        let mut rates = Vec::new();
        for run in 0..RUNS {
            let mut recording = None;
            runner.run(&request, cancel, |event| Recording::follow(&mut recording, &event))?;
            // A run that fell back to another mode or device says nothing of this one.
            let as_asked = |run: &Recording| {
                run.workers.len() == 1 && run.workers[0].plan.capacity.transfer == transfer
            };
            let rate = recording.filter(as_asked).and_then(|recording| recording.throughput());
            rates.extend(rate.filter(|_| run > 0).map(|(_, bytes)| bytes));
            progress((mode * RUNS + run + 1) as f64 / (MODES.len() * RUNS) as f64);
        }
        measurements
            .push(Measurement { transfer, bytes_per_second: rates.into_iter().reduce(f64::max) });
    }
    Ok(measurements)
}

#[test]
#[ignore = "needs a CUDA device"]
fn every_mode_is_measured_on_cuda() {
    let measurements = measure(DeviceId::FIRST_GPU, &Cancel::new(), |_| ()).unwrap();
    println!("{measurements:#?}");
    assert!(measurements.iter().all(|measurement| measurement.bytes_per_second.is_some()));
}
