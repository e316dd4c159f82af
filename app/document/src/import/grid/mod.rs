//! Potentials on a grid: what OpenDX and cube files share, and their place in a scene.

mod cube;
mod dx;
#[cfg(test)]
pub(super) mod tests;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Lattice, LengthUnit, Model, PotentialGrid, PotentialUnit, Scene, Units};
use glam::DVec3;
use rayon::prelude::*;

use super::atoms::{self, Atoms};
use super::opened::Opened;
use super::{number, text, truncation};
use crate::document::Document;
use crate::formats::InputFormat;
use crate::stated_units::StatedUnits;

/// What a grid's file holds.
pub struct GridFile {
    lattice: Lattice,
    /// Of the lattice, unless the file leaves it open.
    length: Option<LengthUnit>,
    /// With z running fastest, as both formats have them.
    values: Vec<f32>,
    unit: PotentialUnit,
    /// In kelvins, if the file says what its kT/e is.
    temperature: Option<f64>,
    /// In ångströms, with no charges.
    atoms: Atoms,
    warnings: Vec<String>,
}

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

/// From the steps along a grid's three axes.
fn lattice(origin: DVec3, axes: [DVec3; 3], counts: [usize; 3]) -> Result<Lattice> {
    let steps = DVec3::new(axes[0].x, axes[1].y, axes[2].z);
    let is_along = |k: usize| axes[k].length() <= steps[k].abs() * (1.0 + 1e-12);
    ensure!((0..3).all(is_along), "the grid is turned or skewed, and its axes must be x, y and z");
    let lattice = Lattice { origin, steps, counts };
    lattice.validate()?;
    Ok(lattice)
}

/// The first three of some words.
fn vector(words: &[&str]) -> Result<DVec3> {
    let [x, y, z, ..] = words else { bail!("three numbers are needed") };
    Ok(DVec3::new(number::parse_number(x)?, number::parse_number(y)?, number::parse_number(z)?))
}

/// A number for each node. `first_line` is the number of the line that `text` begins with.
fn values(text: &str, first_line: usize, lattice: Lattice) -> Result<Vec<f32>> {
    let nodes = lattice.nodes();
    let count = text.par_split_ascii_whitespace().count();
    let read = (count == nodes)
        .then(|| text.par_split_ascii_whitespace().map(|word| value(word).ok()).collect());
    if let Some(Some(values)) = read {
        return Ok(values);
    }
    for (number, line) in (first_line..).zip(text.lines()) {
        let mut words = line.split_ascii_whitespace();
        words
            .try_for_each(|word| value(word).map(drop))
            .with_context(|| format!("line {number}"))?;
    }
    let cause =
        if count < nodes { "the file is cut short" } else { "the file holds too many values" };
    bail!("{cause}: its grid has {nodes} nodes, and there are {count} values")
}

fn value(word: &str) -> Result<f32> {
    // Fortran drops the E before an exponent of three digits, and only a vanishing value has one.
    let is_vanishing = |(before, exponent): (&str, &str)| {
        exponent.len() == 3
            && exponent.parse::<u16>().is_ok_and(|it| it >= 100)
            && before.parse::<f32>().is_ok()
    };
    match number::parse_number(word) {
        Err(_) if word.rsplit_once('-').is_some_and(is_vanishing) => Ok(0.0),
        number => Ok(number? as f32),
    }
}

/// The lines of a text, each with its number and the text after it.
fn lines_with_rest(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let mut rest = text;
    (1..).zip(text.split_inclusive('\n')).map(move |(number, line)| {
        rest = &rest[line.len()..];
        (number, line.trim(), rest)
    })
}
