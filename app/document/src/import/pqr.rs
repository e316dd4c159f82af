//! PQR: PDB atom records that end in x, y, z, charge and radius.
//!
//! Dialects differ in everything before those five numbers, so a record is read from its right end.

use anyhow::{Context, Result, ensure};
use compute::scene::Charge;

use super::opened::{CELL_IGNORED, Opened};
use super::text::{numbered_lines, quoted};
use super::{atoms, number};

/// Records other than atoms that may hold many numbers.
const NUMERIC_RECORDS: [&str; 9] =
    ["CRYST1", "REMARK", "ANISOU", "SIGATM", "SIGUIJ", "SCALE", "ORIGX", "MTRIX", "#"];
/// The PDB's columns give a coordinate this many decimals.
const COORDINATE_DECIMALS: usize = 3;

pub fn read(text: &str) -> Result<Opened> {
    let (mut warnings, mut models) = (Vec::new(), 0);
    let atom_lines = numbered_lines(text).filter(|(_, line)| {
        if is_atom(line) {
            return models <= 1;
        }
        models += usize::from(is_record(line, "MODEL"));
        // A cell of 1 Å is the PDB's way to say that there is none.
        let is_cell = is_record(line, "CRYST1") && line.split_whitespace().nth(1) != Some("1.000");
        if is_cell && warnings.is_empty() {
            warnings.push(CELL_IGNORED.to_owned());
        }
        looks_like_atom(line)
    });
    let atoms = atoms::read(atom_lines, |line| {
        ensure!(is_atom(line), "{} looks like an atom, but is no ATOM record", quoted(line));
        atom(line)
    })?;
    if models > 1 {
        warnings.push(format!("the file holds {models} models; only the first is read"));
    }
    Opened::molecule(atoms, warnings)
}

fn is_record(line: &str, name: &str) -> bool {
    line.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
}

fn is_atom(line: &str) -> bool {
    is_record(line, "ATOM") || is_record(line, "HETATM")
}

/// To skip such a line, as other records are skipped, might lose a charge.
fn looks_like_atom(line: &str) -> bool {
    let is_decimal = |three: &&[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    !NUMERIC_RECORDS.iter().any(|name| is_record(line, name))
        && (line.as_bytes().windows(3).filter(is_decimal).count() >= 5 || atom(line).is_ok())
}

fn atom(line: &str) -> Result<Charge> {
    const LAYOUT: &str = "an atom must end in five numbers: x, y, z, charge and radius";
    let mut fields = Fields(line);
    if fields.last_word().starts_with(|c: char| c.is_ascii_alphabetic()) {
        fields.drop_element();
    }
    let [radius, q] = [fields.pop(None), fields.pop(Some(COORDINATE_DECIMALS))];
    let [z, y, x] = [(); 3].map(|()| fields.pop(None));
    // With a number too few or too many, the residue number would pass for x, or x for it.
    let before = fields.last_word();
    let residue = before.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(before);
    let follows_residue = residue.trim_end_matches(char::is_alphabetic).parse::<i64>().is_ok();
    ensure!(follows_residue || (x.contains('.') && !before.contains('.')), LAYOUT);
    number::parse_number(radius).and_then(|_| number::charge([x, y, z, q])).context(LAYOUT)
}

/// What is left of a record, as fields are taken off its right end.
struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    fn last_word(&self) -> &'a str {
        self.0.split_whitespace().next_back().unwrap_or_default()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (rest, field) = self.0.split_at(self.0.len() - length);
        self.0 = rest.trim_end();
        field
    }

    fn drop_element(&mut self) {
        self.take(self.last_word().len());
    }

    /// The last number, even where it has run into the one before. That one then has
    /// `decimals_before` decimals, or else as many as this one.
    fn pop(&mut self, decimals_before: Option<usize>) -> &'a str {
        let word = self.last_word();
        let is_sign = |&(at, _): &(usize, &str)| !word[..at].ends_with(['e', 'E']);
        let word = &word[word.rmatch_indices('-').find(is_sign).map_or(0, |(at, _)| at)..];
        let mut points = word.rmatch_indices('.').map(|(at, _)| at);
        let start = match (points.next(), points.next()) {
            (Some(own), Some(other)) if word.is_ascii() => {
                let start = other + 1 + decimals_before.unwrap_or(word.len() - own - 1);
                if start < own { start } else { 0 }
            }
            _ => 0,
        };
        self.take(word.len() - start)
    }
}
