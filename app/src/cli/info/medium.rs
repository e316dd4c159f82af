//! What `info` says of a molecule's surroundings.

use anyhow::{Context, Result, ensure};
use compute::scene::{AVOGADRO, Lattice, Scene};
use document::Document;
use document::notation::number;
use serde_json::json;

use super::report::Report;
use crate::cli::caller::Caller;
use crate::cli::flags::SceneArgs;

pub fn add(report: &mut Report, scene: &Scene) {
    if let Some(grid) = &scene.potential {
        let (Lattice { origin, steps, counts }, unit) = (grid.lattice(), json!(grid.unit()));
        let sides = counts.map(|count| count.to_string()).join(" × ");
        let text =
            format!("{}: {sides} nodes, in {}", grid.name(), unit.as_str().unwrap_or_default());
        let entry = json!({"name": grid.name(), "unit": unit, "origin": origin, "steps": steps, "counts": counts});
        report.add("potential", entry, text);
    } else if !scene.radii.is_empty() || scene.is_solvated() {
        report.add("medium", json!(scene.solvent.medium), scene.solvent.to_string());
    }
    if scene.is_solvated() {
        report.add("solvent", json!(scene.solvent), "");
        let metres = Some(scene.solvent.debye_length()).filter(|metres| metres.is_finite());
        let length = metres.map(|metres| metres / scene.units.length.metres());
        let text = length.map(|it| format!("{} {}", number(it, 3), scene.units.length.symbol()));
        report.add("debye_length", json!(length), text.unwrap_or_default());
    }
}

/// The solvation energy of a scene that is in a solvent.
pub fn add_energy(
    report: &mut Report,
    document: &Document,
    args: &SceneArgs,
    caller: &mut Caller,
) -> Result<()> {
    const NONLINEAR: &str = "the solvation energy is found only for the linear equation";
    let solvent = document.scene.solvent;
    ensure!(!solvent.nonlinear || solvent.salt == 0.0, NONLINEAR);
    let field = args.solve(document, caller)?;
    let joules =
        field.grid_field().map_or(Some(0.0), |it| it.reaction_energy()).context(NONLINEAR)?;
    let text = format!("{} kJ/mol", number(joules * AVOGADRO / 1e3, 4));
    report.add("reaction_energy", json!(joules), text);
    Ok(())
}
