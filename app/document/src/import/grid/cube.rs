//! Gaussian's cube: two lines of comment, the origin, the axes, the atoms and then the values.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Charge, LengthUnit, PotentialUnit};
use glam::DVec3;

use super::parts::{GridFile, lattice, lines_with_rest, values, vector};
use crate::elements;
use crate::field_data::BOHR;
use crate::import::atoms::{self, Atom};
use crate::import::text::quoted;

const POTENTIAL_NAMES: [&str; 5] = ["potential", "esp", "mep", "phimap", "hartree"];
const OTHER_NAMES: [&str; 3] = ["density", "orbital", "wavefunction"];

pub fn read(text: &str) -> Result<GridFile> {
    let header: Vec<_> = lines_with_rest(text).take(6).collect();
    let [(_, title, _), (_, subject, _), start, x, y, z] = header[..] else {
        bail!("the file is cut short: a cube's header has six lines");
    };
    let [start, x, y, z] = [start, x, y, z].map(|(number, line, _)| {
        let words: Vec<_> = line.split_whitespace().take(5).collect();
        let read = || {
            Some((
                words.first()?.parse::<i32>().ok()?,
                vector(&words[1..]).ok()?,
                words.get(4).copied(),
            ))
        };
        read().with_context(|| {
            format!("line {number} must be a count and three numbers, and is {}", quoted(line))
        })
    });
    let ((atom_count, origin, width), axes) = (start?, [x?, y?, z?]);
    ensure!(atom_count >= 0, "it holds orbitals, not a potential");
    ensure!(
        width.is_none_or(|it| it == "1"),
        "it holds several values at each node, not a potential"
    );
    let warnings = check_subject(title, subject)?;

    // Counts below zero mean ångströms.
    ensure!(
        axes.iter().all(|it| (it.0 < 0) == (axes[0].0 < 0)),
        "the counts of nodes differ in sign"
    );
    let scale = if axes[0].0 < 0 { 1.0 } else { BOHR / LengthUnit::Angstrom.metres() };
    let counts = axes.map(|it| it.0.unsigned_abs() as usize);
    let lattice = lattice(origin * scale, axes.map(|it| it.1 * scale), counts)?;
    let listed = || lines_with_rest(text).skip(5).take(atom_count as usize + 1);
    let mut atoms = atoms::read(listed().skip(1).map(|it| (it.0, it.1)), |line| atom(line, scale))?;
    let (last, _, rest) = listed().last().unwrap_or_default();
    let values = values(rest, last + 1, lattice)?;

    // DelPhi writes kT/e, and one atom that is not there.
    let mut unit = PotentialUnit::Hartree;
    if subject.contains("phimap") {
        (unit, atoms) = (PotentialUnit::Thermal, Default::default());
    }
    let length = Some(LengthUnit::Angstrom);
    Ok(GridFile { lattice, length, values, unit, temperature: None, atoms, warnings })
}

/// The format holds any quantity, and only the comments say which.
fn check_subject(title: &str, subject: &str) -> Result<Vec<String>> {
    let comments = format!("{title} {subject}").to_lowercase();
    let names = |names: &[&str]| {
        comments.split(|c: char| !c.is_alphabetic()).any(|word| names.contains(&word))
    };
    if names(&POTENTIAL_NAMES) {
        return Ok(Vec::new());
    }
    ensure!(
        !names(&OTHER_NAMES),
        "its comments say that it is a density or an orbital; if it is a potential, write that word in its first line"
    );
    Ok(vec!["the cube's comments don't say what it holds, so it is read as a potential in hartree/e; --potential-unit gives another".into()])
}

/// Its second number is mostly the nucleus's charge, which is no use here.
fn atom(line: &str, scale: f64) -> Result<Atom> {
    const LAYOUT: &str = "an atom must be its atomic number, a charge, and x, y and z";
    let words: Vec<_> = line.split_whitespace().take(6).collect();
    let [number, _, _, _, _] = words[..] else { bail!(LAYOUT) };
    let (number, at): (usize, DVec3) =
        (number.parse().context(LAYOUT)?, vector(&words[2..])? * scale);
    let (radius, name) =
        (elements::radius(Some(number)), elements::symbol(number).unwrap_or_default());
    Ok(Atom { charge: Charge { at, q: 0.0 }, radius, name: name.into() })
}
