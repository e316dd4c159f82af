//! Traces a million lines in 32 MiB of memory, and counts where they end.

use std::collections::BTreeMap;

use fluxline_compute::glam::DVec3;
use fluxline_compute::run::{Budget, Cancel, Event, Request, RunError, Runner, Seeds};
use fluxline_compute::scene::{Charge, Model, Scene};
use fluxline_compute::seed::Seeding;

fn main() -> Result<(), RunError> {
    // In metres and nanocoulombs.
    let charges = vec![
        Charge { at: DVec3::ZERO, q: 10.0 },
        Charge { at: DVec3::X, q: -3.0 },
        Charge { at: DVec3::Y, q: -2.0 },
    ];
    let mut request = Request::new(Scene::new(Model::ThreeD, charges));
    request.seeds = Seeds::Automatic(Seeding::with_total(1_000_000));
    request.resources.budget = Budget::Bytes(32 << 20);

    let mut counts = BTreeMap::new();
    let stats = Runner::new().run(&request, &Cancel::new(), |event| {
        if let Event::Batch(batch) = event {
            batch.lines().for_each(|line| *counts.entry(line.sink).or_insert(0) += 1);
        }
    })?;

    println!("{} segments on {}, in {} bytes", stats.segments, stats.backend, stats.peak_bytes);
    for (end, count) in counts {
        println!("{count:7} lines end at {end:?}");
    }
    Ok(())
}
