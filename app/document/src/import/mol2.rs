//! Tripos mol2.

use anyhow::{Result, bail, ensure};
use compute::scene::Charge;

use super::opened::{CELL_IGNORED, Opened};
use super::text::numbered_lines;
use super::{atoms, number};
use crate::stated_units::StatedUnits;

pub fn read(text: &str, given: StatedUnits) -> Result<Opened> {
    let (mut warnings, mut molecules, mut declared) = (Vec::new(), 0, None);
    let (mut section, mut section_line) = (String::new(), 0);
    let atom_lines = numbered_lines(text).filter(|&(line_number, line)| {
        if let Some((_, name)) = line.strip_prefix("@<").and_then(|line| line.split_once('>')) {
            (section, section_line) = (name.to_ascii_uppercase(), line_number);
            molecules += usize::from(section == "MOLECULE");
            if section == "CRYSIN" && molecules <= 1 {
                warnings.push(CELL_IGNORED.to_owned());
            }
        } else if molecules > 1 || line.is_empty() || line.starts_with('#') {
            return false;
        } else if section == "ATOM" {
            return true;
        } else if section == "MOLECULE" && line_number > section_line + 1 && declared.is_none() {
            // The first line is the name, which may be blank or a number. The counts follow.
            declared = line.split_whitespace().next().and_then(|count| count.parse::<usize>().ok());
        }
        false
    });
    let atoms = atoms::read(atom_lines, atom)?;
    ensure!(!atoms.is_empty(), "there are no atoms under a line @<TRIPOS>ATOM");
    if let Some(declared) = declared.filter(|&declared| declared != atoms.len()) {
        bail!("the molecule declares {declared} atoms but lists {}", atoms.len());
    }
    if molecules > 1 {
        warnings.push(format!("the file holds {molecules} molecules; only the first is read"));
    }
    Opened::molecule(atoms, atoms::fixed_units(given)?, warnings)
}

fn atom(line: &str) -> Result<Charge> {
    match line.split_whitespace().take(9).collect::<Vec<_>>()[..] {
        [_id, _name, x, y, z, _kind, _group, _group_name, q] => number::charge([x, y, z, q]),
        _ => bail!("the atom has no ninth column, which should hold its partial charge"),
    }
}
