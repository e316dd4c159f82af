//! Tripos mol2.

use anyhow::{Result, bail, ensure};

use super::atoms::Atom;
use super::opened::{CELL_IGNORED, Opened};
use super::text::numbered_lines;
use super::{atoms, number};
use crate::elements;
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
    ensure!(!atoms.charges.is_empty(), "there are no atoms under a line @<TRIPOS>ATOM");
    if let Some(declared) = declared.filter(|&declared| declared != atoms.charges.len()) {
        bail!("the molecule declares {declared} atoms but lists {}", atoms.charges.len());
    }
    if molecules > 1 {
        warnings.push(format!("the file holds {molecules} molecules; only the first is read"));
    }
    Opened::molecule(atoms, atoms::fixed_units(given)?, warnings)
}

fn atom(line: &str) -> Result<Atom> {
    match line.split_whitespace().take(9).collect::<Vec<_>>()[..] {
        [_id, name, x, y, z, kind, _group, group, q] => {
            let name = format!("{name} {group}");
            // A Sybyl type such as C.ar or Cl gives the element. A force field's `ca` or `CA` doesn't.
            let symbol = kind.split('.').next().unwrap_or_default();
            let is_sybyl = symbol.char_indices().all(|(at, it)| it.is_uppercase() == (at == 0));
            let element = elements::atomic_number(symbol).filter(|_| is_sybyl);
            let is_site = ["LP", "Du"].contains(&symbol);
            let element = element.or_else(|| elements::atomic_number_of_atom(&name));
            let radius = elements::radius(element.filter(|_| !is_site));
            Ok(Atom { charge: number::charge([x, y, z, q])?, radius, name: name.into() })
        }
        _ => bail!("the atom has no ninth column, which should hold its partial charge"),
    }
}
