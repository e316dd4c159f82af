//! What the molecule formats share: one atom to a line.

use anyhow::{Context, Result};
use compute::scene::{Charge, ChargeUnit, LengthUnit, Units};
use rayon::prelude::*;

use crate::limits::check_charge_count;
use crate::stated_units::StatedUnits;

pub const UNITS: Units = Units { length: LengthUnit::Angstrom, charge: ChargeUnit::Elementary };
/// How many atoms are looked at to judge whether a column holds charges.
pub const SAMPLE: usize = 1000;

pub struct Atom {
    pub charge: Charge,
    /// In ångströms, or zero if it is unknown.
    pub radius: f64,
    pub name: Box<str>,
}

#[derive(Default)]
pub struct Atoms {
    pub charges: Vec<Charge>,
    pub radii: Vec<f64>,
    pub names: Vec<Box<str>>,
}

/// The units of a format that allows no others, unless those `given` disagree.
pub fn fixed_units(given: StatedUnits) -> Result<Units> {
    Ok(StatedUnits::from(UNITS).completed_by(given)?.into())
}

/// Reads numbered lines on every core. It takes a block at a time, so that a refusal comes early.
pub fn read<'a>(
    mut lines: impl Iterator<Item = (usize, &'a str)>,
    atom: impl Fn(&str) -> Result<Atom> + Sync,
) -> Result<Atoms> {
    let mut atoms = Atoms::default();
    loop {
        let block: Vec<_> = lines.by_ref().take(1 << 15).collect();
        if block.is_empty() {
            return Ok(atoms);
        }
        check_charge_count(atoms.charges.len() + block.len())?;
        let read: Vec<_> = block.par_iter().with_min_len(1024).map(|line| atom(line.1)).collect();
        for (atom, (number, _)) in read.into_iter().zip(block) {
            let Atom { charge, radius, name } = atom.with_context(|| format!("line {number}"))?;
            atoms.charges.push(charge);
            atoms.radii.push(radius);
            atoms.names.push(name);
        }
    }
}
