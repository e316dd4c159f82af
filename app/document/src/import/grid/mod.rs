//! Potentials on a grid: OpenDX and cube files, and their place in a scene.

mod cube;
mod dx;
mod parts;
#[cfg(test)]
pub(super) mod tests;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Lattice, LengthUnit, Model, PotentialGrid, Scene, Units};
use rayon::prelude::*;

pub use self::parts::GridFile;
use super::opened::Opened;
use super::{atoms, text, truncation};
use crate::document::Document;
use crate::formats::InputFormat;
use crate::stated_units::StatedUnits;

impl GridFile {
    pub fn read(bytes: &[u8], format: InputFormat) -> Result<Self> {
        let text = text::decode_numbers(bytes).context("only a grid that is text can be read")?;
        truncation::check_last_number(&text)?;
        match format {
            InputFormat::Dx => dx::read(&text),
            InputFormat::Cube => cube::read(&text),
            _ => bail!("a potential must be a .dx or .cube file"),
        }
    }

    /// As a scene of its own, with any atoms that it lists.
    pub fn alone(mut self, name: &str, given: StatedUnits) -> Result<Opened> {
        let stated = StatedUnits { length: self.length, charge: None };
        let units: Units = stated.completed_by(given)?.or(atoms::UNITS.into()).into();
        let mut document = Document::new(Scene { units, ..Scene::new(Model::ThreeD, Vec::new()) });
        let atoms = std::mem::take(&mut self.atoms);
        if atoms.radii.iter().any(|radius| *radius > 0.0) {
            document = Opened::molecule(atoms, units, Vec::new())?.document;
        }
        self.length = Some(units.length);
        let warnings = self.add_to(&mut document, name)?;
        // With no atoms, these are all that can show where the sources are.
        document.layers.equipotential_surfaces = document.scene.charges.is_empty();
        document.layers.solid_surfaces = document.scene.has_unlisted_atoms();
        Ok(Opened { warnings, ..Opened::new(document) })
    }

    /// Makes it the field of a document and its steps, and gives any warnings.
    pub fn add_to(self, document: &mut Document, name: &str) -> Result<Vec<String>> {
        let Self { lattice, length, values, unit, temperature, mut warnings, .. } = self;
        let scale =
            length.unwrap_or(LengthUnit::Angstrom).metres() / document.scene.units.length.metres();
        let lattice =
            Lattice { origin: lattice.origin * scale, steps: lattice.steps * scale, ..lattice };
        let grid = Arc::new(PotentialGrid::new(name, lattice, unit, transposed(&values, lattice))?);
        let (atoms, extent) = (&document.scene.charges, lattice.extent());
        let outside =
            atoms.iter().filter(|it| it.at.clamp(extent.min, extent.max) != it.at).count();
        ensure!(
            outside == 0 || outside < atoms.len(),
            "no atom lies in the grid; check that they belong together, and that neither was moved"
        );
        if outside > 0 {
            warnings.push(format!(
                "{outside} of the atoms lie outside the grid, where the field is unknown"
            ));
        }
        let steps = document.steps.iter_mut().map(|step| &mut step.document.scene);
        for scene in [&mut document.scene].into_iter().chain(steps) {
            scene.potential = Some(Arc::clone(&grid));
            scene.solvent.temperature = temperature.unwrap_or(scene.solvent.temperature);
            scene.validate()?;
        }
        Ok(warnings)
    }
}

/// From z running fastest to x.
fn transposed(values: &[f32], lattice: Lattice) -> Vec<f32> {
    let ([columns, rows, layers], mut out) = (lattice.counts, vec![0.0; values.len()]);
    out.par_chunks_mut(columns).enumerate().for_each(|(row, out)| {
        let first = row % rows * layers + row / rows;
        out.iter_mut()
            .zip(values[first..].iter().step_by(rows * layers))
            .for_each(|(to, from)| *to = *from);
    });
    out
}
