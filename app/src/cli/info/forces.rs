//! What `fluxline info` says of forces and energy.

use anyhow::{Result, ensure};
use compute::analysis::{self, Load, MAX_CHARGES_FOR_ENERGY};
use compute::field::Field;
use compute::run::Cancel;
use compute::scene::SourceId;
use document::estimates;
use document::notation::per_length;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::report::Report;

/// Each kind's key in the lists, and how its objects are named.
type Kind = (&'static str, fn(u32) -> SourceId, usize);

pub(super) fn add_forces(report: &mut Report, field: &Field, cancel: &Cancel) -> Result<()> {
    let scene = field.scene();
    ensure!(!scene.is_solvated(), "forces are not found in a solvent; add --medium vacuum");
    ensure!(
        scene.charges.len() <= MAX_CHARGES_FOR_ENERGY,
        "forces are found among at most {MAX_CHARGES_FOR_ENERGY} charges"
    );
    let (sources, bodies) = (Vec::from_iter(scene.source_ids()), &scene.bodies);
    let on_source = |&id: &SourceId| (id, analysis::force_estimate(field, id));
    let mut loads: std::collections::BTreeMap<SourceId, Option<Load>> =
        sources.par_iter().map(on_source).collect();
    let on_bodies = analysis::forces(field, cancel).unwrap_or_default();
    loads.extend(bodies.solids().map(|(id, _)| (id, None)));
    loads.extend(on_bodies.into_iter().map(|(id, load)| (id, Some(load))));

    let kinds: [Kind; 5] = [
        ("charges", SourceId::Charge, scene.charges.len()),
        ("shapes", SourceId::Shape, scene.shapes.len()),
        ("conductors", SourceId::Conductor, bodies.conductors.len()),
        ("dielectrics", SourceId::Dielectric, bodies.dielectrics.len()),
        ("space_charges", SourceId::SpaceCharge, bodies.space_charges.len()),
    ];
    let lists = |kinds: &[Kind], part: fn(&Load) -> Value| {
        let of = |id| loads.get(&id).and_then(Option::as_ref).map_or(Value::Null, part);
        let list =
            |&(key, id, count): &Kind| (key.into(), (0..count as u32).map(id).map(of).collect());
        Value::Object(kinds.iter().map(list).collect::<Map<_, _>>())
    };
    let lines = |part: usize, is_listed: fn(&SourceId) -> bool| {
        let line = |(id, load): (&SourceId, &Option<Load>)| match load {
            Some(load) => format!("{id}: {}\n", estimates::force_and_torque(scene, load)[part]),
            None => format!("{id}: undefined\n"),
        };
        loads.iter().filter(|(id, _)| is_listed(id)).map(line).collect::<String>()
    };
    report.add("forces", lists(&kinds, |it| json!(it.force)), lines(0, |_| true));
    report.add("force_errors", lists(&kinds, |it| json!(it.force_error)), "");
    let is_extended = |id: &SourceId| !matches!(id, SourceId::Charge(_));
    report.add("torques", lists(&kinds[1..], |it| json!(it.torque)), lines(1, is_extended));
    report.add("torque_errors", lists(&kinds[1..], |it| json!(it.torque_error)), "");
    Ok(())
}

pub(super) fn add_energy(report: &mut Report, field: &Field, cancel: &Cancel) {
    let (scene, energy) = (field.scene(), analysis::energy_estimate(field, cancel));
    let text = match energy {
        Some(energy) => estimates::si(energy, &per_length(scene, "J")),
        None => format!("undefined: {}", estimates::why_no_energy(scene)),
    };
    report.add("energy", json!(energy.map(|it| it.value)), text);
    report.add("energy_error", json!(energy.map(|it| it.error)), "");
}
