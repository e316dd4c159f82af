//! The paths of the test particles, as a table.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use compute::analysis::{Effort, State, Trajectory};
use compute::field::Field;
use compute::lines::End;
use compute::run::{Cancel, RunError};

use crate::instruments::Instruments;
use crate::notation::si;
use crate::output;

/// No two rows of a particle are further apart than the flight's time over this.
const MIN_STEPS: f64 = 500.0;

/// Writes a CSV with a row for each state of each particle, and returns warnings.
pub fn export_particles(
    path: &Path,
    field: &Field,
    instruments: &Instruments,
    cancel: &Cancel,
) -> Result<Vec<String>> {
    ensure!(!instruments.particles.is_empty(), "this scene has no test particles");
    let (effort, unit) = (Effort::Full(cancel), field.scene().units.length.symbol());
    let duration =
        instruments.flight.duration.unwrap_or_else(|| instruments.flights(field, effort).1);
    output::write(path, |out| {
        // Without a byte-order mark, Excel garbles µm and Å.
        if !unit.is_ascii() {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let (mut table, mut warnings) = (csv::Writer::from_writer(out), Vec::new());
        let position = ["x", "y", "z"].map(|axis| format!("{axis} ({unit})"));
        let velocity = ["x", "y", "z"].map(|axis| format!("v{axis} (m/s)"));
        let energies = ["kinetic energy (J)", "potential energy (J)"];
        table.serialize(("particle", "t (s)", position, velocity, energies))?;
        for (number, test) in (1..).zip(&instruments.particles) {
            let trajectory = test.particle.trajectory(field, duration, effort);
            ensure!(!cancel.is_cancelled(), RunError::Cancelled);
            for state in states(&trajectory, duration / MIN_STEPS) {
                let energy = test.particle.energy(field, &state);
                let energies = (energy.map(|it| it.kinetic), energy.map(|it| it.potential));
                let (at, velocity) = (state.at.to_array(), state.velocity.to_array());
                table.serialize((number, state.seconds, at, velocity, energies))?;
            }
            if trajectory.stopped_by == Some(End::GaveUp) {
                let until = si(trajectory.last().seconds, "s");
                warnings.push(format!("particle {number} could be followed only until {until}"));
            }
        }
        table.flush()?;
        Ok(warnings)
    })
}

/// The integrator's own states, which crowd where the path bends, with others in any long step.
fn states(trajectory: &Trajectory, longest: f64) -> impl Iterator<Item = State> {
    let steps = trajectory.states().windows(2).flat_map(move |pair| {
        let span = pair[1].seconds - pair[0].seconds;
        let parts = (span / longest).ceil() as u32;
        let time = move |part: u32| pair[0].seconds + span * f64::from(part) / f64::from(parts);
        [pair[0]].into_iter().chain((1..parts).map(move |part| trajectory.at(time(part))))
    });
    steps.chain([trajectory.last()])
}
