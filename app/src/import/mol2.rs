//! Tripos mol2.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::Charge;

use super::text::numbered_lines;
use super::{CELL_IGNORED, Opened, number};

pub fn read(text: &str) -> Result<Opened> {
    let (mut atoms, mut warnings, mut molecules, mut promised) = (Vec::new(), Vec::new(), 0, None);
    let (mut section, mut section_line) = (String::new(), 0);
    for (line_number, line) in numbered_lines(text) {
        if let Some((_, name)) = line.strip_prefix("@<").and_then(|line| line.split_once('>')) {
            (section, section_line) = (name.to_ascii_uppercase(), line_number);
            molecules += usize::from(section == "MOLECULE");
            if section == "CRYSIN" && molecules <= 1 {
                warnings.push(CELL_IGNORED.to_owned());
            }
        } else if molecules > 1 || line.is_empty() || line.starts_with('#') {
            continue;
        } else if section == "ATOM" {
            atoms.push(atom(line).with_context(|| format!("line {line_number}"))?);
        } else if section == "MOLECULE" && line_number > section_line + 1 && promised.is_none() {
            // The first line is the name, which may be blank or a number. The counts follow.
            promised = line.split_whitespace().next().and_then(|count| count.parse::<usize>().ok());
        }
    }
    ensure!(!atoms.is_empty(), "there are no atoms under a line @<TRIPOS>ATOM");
    if let Some(promised) = promised.filter(|&promised| promised != atoms.len()) {
        bail!("the molecule declares {promised} atoms but lists {}", atoms.len());
    }
    if molecules > 1 {
        warnings.push(format!("the file holds {molecules} molecules; only the first is read"));
    }
    Opened::molecule(atoms, warnings)
}

fn atom(line: &str) -> Result<Charge> {
    match line.split_whitespace().take(9).collect::<Vec<_>>()[..] {
        [_id, _name, x, y, z, _kind, _group, _group_name, q] => number::charge([x, y, z, q]),
        _ => bail!("the atom has no ninth column, which should hold its partial charge"),
    }
}
