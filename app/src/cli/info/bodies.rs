//! What `fluxline info` says of conductors and dielectrics.

use anyhow::Result;
use compute::analysis::Peak;
use compute::bem::{ConductorReading, Convergence, Estimate, Response};
use compute::field::Field;
use compute::run::Resources;
use compute::scene::{AVOGADRO, ChargeUnit, Conductor, Model, Scene};
use document::notation::{number, per_length};
use document::{estimates, markup};
use serde_json::{Value, json};

use super::report::{Report, unless_zero};
use crate::cli::caller::Caller;

/// `field` is the solved scene, if it has bodies.
pub(super) fn add(report: &mut Report, scene: &Scene, field: Option<&Field>) {
    let bodies = &scene.bodies;
    let (dielectrics, volumes) = (bodies.dielectrics.len(), bodies.space_charges.len());
    let medium = if bodies.medium == 1.0 { String::new() } else { number(bodies.medium, 6) };
    report.add("permittivity", json!(bodies.medium), medium);
    report.add("dielectrics", json!(dielectrics), unless_zero(dielectrics));
    report.add("space_charges", json!(volumes), unless_zero(volumes));
    report.add("conductors", json!([]), "");
    if let Some(response) = field.and_then(Field::response) {
        add_solved(report, scene, response);
    }
}

fn add_solved(report: &mut Report, scene: &Scene, response: &Response) {
    let readings = response.conductors();
    let conductors = || scene.bodies.conductors.iter().zip(&readings);
    let entry = |((body, reading), peak): ((&Conductor, &ConductorReading), &Option<Peak>)| {
        let ConductorReading { potential, charge, .. } = reading;
        let field = peak.map_or(Some(Estimate::exact(0.0)), |peak| peak.field);
        json!({
            "shape": body.solid.geometry.name(), "label": markup::readable(&body.solid.label),
            "potential": potential.value, "potential_error": potential.error,
            "charge": charge.value, "charge_error": charge.error,
            "peak_field": field.map(|it| it.value), "peak_field_error": field.map(|it| it.error),
            "peak_at": peak.map(|peak| peak.at),
        })
    };
    let line = |((body, reading), number): ((&Conductor, &ConductorReading), usize)| {
        let name = match (body.solid.label.as_str(), body.solid.wall) {
            ("", None) => body.solid.geometry.name().into(),
            ("", Some(_)) => format!("hollow {}", body.solid.geometry.name()),
            (label, _) => markup::readable(label),
        };
        let (volts, charge) =
            (estimates::si(reading.potential, "V"), estimates::charge(scene, reading.charge));
        format!("{number}. {name}: {volts}, {charge}\n")
    };
    let text: String = conductors().zip(1..).map(line).collect();
    let peaks = response.peaks();
    report.add("conductors", conductors().zip(&peaks).map(entry).collect(), text);
    let line = |(peak, number)| format!("{number}. {}\n", estimates::peak(scene, peak));
    report.add_text("Peak fields", &peaks.into_iter().zip(1..).map(line).collect::<String>());
    if let Some(energy) = response.reaction_energy(scene) {
        let mut text = estimates::si(energy, &per_length(scene, "J"));
        if scene.units.charge == ChargeUnit::Elementary && scene.model != Model::TwoD {
            text += &format!(", or {}", estimates::si(energy.scaled(AVOGADRO), "J/mol"));
        }
        report.add("reaction_energy", json!(energy.value), text);
    }
    let Convergence { panels, unknowns, iterations, residual, .. } = response.convergence();
    let error = response.relative_error();
    let solver = json!({
        "panels": panels, "unknowns": unknowns, "iterations": iterations, "residual": residual,
        "tolerance": scene.bodies.tolerance, "relative_error": error,
    });
    let text = match panels {
        0 => "exact, by images".into(),
        _ => format!(
            "{panels} panels, {unknowns} unknowns, error about {}%",
            number(100.0 * error, 1)
        ),
    };
    report.add("solver", solver, text);
}

pub(super) fn add_matrix(
    report: &mut Report,
    scene: &Scene,
    resources: &Resources,
    caller: &mut Caller,
) -> Result<()> {
    let matrix = &caller.runner.capacitance(scene, resources, &caller.cancel)?;
    caller.messages.warn_all(estimates::matrix_warning(scene, matrix));
    let between = estimates::capacitance_between(scene, matrix);
    if let Some(Estimate { value, error }) = between {
        report.add("capacitance_between", json!(value), "");
        report.add("capacitance_between_error", json!(error), "");
    }
    let between =
        between.map(|it| format!("C = {} between the two\n", estimates::capacitance(scene, it)));
    let part = |of: fn(&Estimate) -> f64| -> Value {
        matrix.iter().map(|row| row.iter().map(of).collect::<Value>()).collect()
    };
    let entries = matrix
        .iter()
        .zip(1..)
        .flat_map(|(row, i)| row.iter().zip(1..).skip(i - 1).map(move |(entry, j)| (i, j, entry)));
    let line = |(i, j, entry): (usize, usize, &Estimate)| {
        format!("C[{i},{j}] = {}\n", estimates::capacitance(scene, *entry))
    };
    let undefined = estimates::why_no_capacitance(scene);
    let text = match undefined {
        Some(reason) => format!("undefined: {reason}"),
        None if matrix.is_empty() => "none, since there are no conductors".into(),
        None => between.into_iter().chain(entries.map(line)).collect::<String>(),
    };
    // The matrix stays one of numbers, which is what programs read it as.
    report.add("capacitance_defined", json!(undefined.is_none()), "");
    report.add("capacitance", part(|entry| entry.value), text);
    report.add("capacitance_error", part(|entry| entry.error), "");
    Ok(())
}
