//! `fluxline info`

mod bodies;
mod forces;
mod medium;
mod report;

use anyhow::{Result, ensure};
use compute::analysis::{self, MAX_SOURCES_SEARCHED};
use compute::field::Field;
use compute::scene::{Extent, Scene};
use document::chemistry::Dipole;
use document::estimates::dipole_unit;
use document::notation::{charge_unit, number, signed};
use glam::DVec3;
use serde_json::json;

use super::caller::Caller;
use super::flags::SceneArgs;
use super::print;
use report::{Report, unless_zero};

#[derive(clap::Args)]
pub struct Args {
    /// Solve for the conductors' capacitance matrix too
    #[arg(long)]
    capacitance: bool,
    /// Also give the force and the torque on everything, and the energy
    #[arg(long)]
    forces: bool,
    /// Also give the energy, or for a molecule in water its solvation energy
    #[arg(long)]
    energy: bool,
    /// Also find the points where the field vanishes
    #[arg(long)]
    nulls: bool,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let (document, mut report) = (args.scene.open(caller)?, Report::default());
    report.add("title", json!(document.title), &document.title);
    report.add("description", json!(document.description), &document.description);
    add_sources(&mut report, &document.scene);
    let (scene, resources) = (&document.scene, args.scene.resources.resources()?);
    let wants_energy = (args.energy || args.forces) && !scene.is_solvated();
    let needs_field = !scene.bodies.is_empty() || args.forces || args.nulls || wants_energy;
    let solved = needs_field.then(|| args.scene.solve(&document, caller)).transpose()?;
    let moment = analysis::dipole_moment(scene, solved.as_deref().and_then(Field::response));
    let mut text = format!("{} {}", print::vector(moment), dipole_unit(scene));
    if let Some(dipole) = Dipole::of(scene) {
        text += &format!("; {dipole}");
    }
    let is_known = has_known_charges(scene);
    report.add(
        "dipole_moment",
        json!(is_known.then_some(moment)),
        if is_known { &text } else { "" },
    );
    bodies::add(&mut report, scene, solved.as_deref());
    if args.capacitance {
        bodies::add_matrix(&mut report, scene, &resources, caller)?;
    }
    if document.scene.is_on_grid() {
        document.scene.validate()?;
    }
    medium::add(&mut report, &document.scene);
    if args.energy && document.scene.is_solvated() {
        medium::add_energy(&mut report, &document, &args.scene, caller)?;
    }
    if let Some(field) = solved {
        if args.forces {
            forces::add_forces(&mut report, &field, &caller.cancel)?;
        }
        if wants_energy {
            forces::add_energy(&mut report, &field, &caller.cancel);
        }
        if args.nulls {
            add_nulls(&mut report, &field)?;
        }
    }
    if args.scene.json { print::as_json(&report.json) } else { Ok(print::columns(&report.rows)) }
}

/// A given potential says nothing of the charges that made it.
fn has_known_charges(scene: &Scene) -> bool {
    scene.potential.is_none() || !scene.charges.is_empty()
}

fn add_sources(report: &mut Report, scene: &Scene) {
    let (length, count) = (scene.units.length.symbol(), scene.charges.len());
    let charge = charge_unit(scene);
    let position = |at| format!("{} {length}", print::vector(at));
    report.add("model", json!(scene.model), json!(scene.model).as_str().unwrap_or_default());
    report.add("units", json!(scene.units), format!("{length} and {charge}"));
    report.add("charges", json!(count), count.to_string());
    report.add("shapes", json!(scene.shapes.len()), unless_zero(scene.shapes.len()));

    let sizes =
        scene.charges.iter().map(|charge| charge.q).chain(scene.shapes.iter().map(|shape| shape.q));
    let total = net(sizes.chain(scene.bodies.space_charges.iter().map(|body| body.charge)));
    let total = Some(total).filter(|_| has_known_charges(scene));
    let text = total.map(|total| format!("{} {charge}", signed(total, 6)));
    report.add("total_charge", json!(total), text.unwrap_or_default());
    let mean = |axis| net(scene.charges.iter().map(|charge| charge.at[axis])) / count as f64;
    let centroid = (count > 0).then(|| DVec3::from_array([0, 1, 2].map(mean)));
    report.add("centroid", json!(centroid), centroid.map(position).unwrap_or_default());

    let extent = Some(scene.extent()).filter(|extent| !extent.is_empty());
    let sides =
        |Extent { min, max }| (max - min).to_array().map(|side| number(side, 6)).join(" × ");
    let text = extent.map(|extent| format!("{} {length}", sides(extent))).unwrap_or_default();
    report.add("extent", json!(extent.map(|Extent { min, max }| [min, max])), text);
    let field = scene.background_field;
    let text =
        if field == DVec3::ZERO { String::new() } else { format!("{} V/m", print::vector(field)) };
    report.add("background_field", json!(field), text);
}

/// Kahan's sum, or zero if nothing but rounding is left of it.
fn net(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut excess, mut size) = (0.0, 0.0, 0.0);
    for term in terms {
        let (before, corrected) = (sum, term - excess);
        sum += corrected;
        excess = (sum - before) - corrected;
        size += term.abs();
    }
    if f64::abs(sum) <= 2.0 * f64::EPSILON * size { 0.0 } else { sum }
}

fn add_nulls(report: &mut Report, field: &Field) -> Result<()> {
    ensure!(
        field.scene().sources().nth(MAX_SOURCES_SEARCHED).is_none(),
        "nulls can be found among at most {MAX_SOURCES_SEARCHED} charges and shapes"
    );
    // The search leaves rounding in a coordinate that is really zero.
    let noise = DVec3::splat(1e-10 * field.extent().radius());
    let tidy = |at: DVec3| DVec3::select(at.abs().cmplt(noise), DVec3::ZERO, at);
    let nulls: Vec<DVec3> = analysis::nulls(field).iter().map(|null| tidy(null.at)).collect();
    let length = field.scene().units.length.symbol();
    let text: String =
        nulls.iter().map(|&at| format!("{} {length}\n", print::vector(at))).collect();
    report.add("nulls", json!(nulls), if text.is_empty() { "none".into() } else { text });
    Ok(())
}
