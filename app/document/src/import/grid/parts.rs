//! What OpenDX and cube files share.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Lattice, LengthUnit, PotentialUnit};
use glam::DVec3;
use rayon::prelude::*;

use crate::import::atoms::Atoms;
use crate::import::number;

/// What a grid's file holds.
pub struct GridFile {
    pub(super) lattice: Lattice,
    /// Of the lattice, unless the file leaves it open.
    pub(super) length: Option<LengthUnit>,
    /// With z running fastest, as both formats have them.
    pub(super) values: Vec<f32>,
    pub(super) unit: PotentialUnit,
    /// In kelvins, if the file says what its kT/e is.
    pub(super) temperature: Option<f64>,
    /// In ångströms, with no charges.
    pub(super) atoms: Atoms,
    pub(super) warnings: Vec<String>,
}

/// From the steps along a grid's three axes.
pub fn lattice(origin: DVec3, axes: [DVec3; 3], counts: [usize; 3]) -> Result<Lattice> {
    let steps = DVec3::new(axes[0].x, axes[1].y, axes[2].z);
    let is_along = |k: usize| axes[k].length() <= steps[k].abs() * (1.0 + 1e-12);
    ensure!((0..3).all(is_along), "the grid is turned or skewed, and its axes must be x, y and z");
    let lattice = Lattice { origin, steps, counts };
    lattice.validate()?;
    Ok(lattice)
}

/// The first three of some words.
pub fn vector(words: &[&str]) -> Result<DVec3> {
    let [x, y, z, ..] = words else { bail!("three numbers are needed") };
    Ok(DVec3::new(number::parse_number(x)?, number::parse_number(y)?, number::parse_number(z)?))
}

/// A number for each node. `first_line` is the number of the line that `text` begins with.
pub fn values(text: &str, first_line: usize, lattice: Lattice) -> Result<Vec<f32>> {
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
pub fn lines_with_rest(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let mut rest = text;
    (1..).zip(text.split_inclusive('\n')).map(move |(number, line)| {
        rest = &rest[line.len()..];
        (number, line.trim(), rest)
    })
}
