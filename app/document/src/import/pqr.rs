//! PQR: PDB atom records that end in x, y, z, charge and radius.
//!
//! Dialects differ in everything before those five numbers, so a record is read from its right end.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Charge, Solvent};

use super::atoms::Atom;
use super::opened::{CELL_IGNORED, Opened};
use super::text::{numbered_lines, quoted};
use super::{atoms, number};
use crate::formats::pdb2pqr_advice;
use crate::stated_units::StatedUnits;

/// Records other than atoms that may hold many numbers.
const NUMERIC_RECORDS: &str = "# REMARK ANISOU CONECT MASTER CRYST1 SIGATM SIGUIJ SCALE ORIGX MTRIX \
    TVECT HEADER TITLE COMPND SOURCE KEYWDS AUTHOR REVDAT JRNL DBREF SEQ HELIX SHEET TURN SSBOND \
    LINK CISPEP SITE USER";
/// The PDB's columns give a coordinate this many decimals.
const COORDINATE_DECIMALS: usize = 3;

pub fn read(text: &str, given: StatedUnits) -> Result<Opened> {
    let (mut warnings, mut models) = (Vec::new(), 0);
    let (mut in_model, mut stated_total) = (false, None);
    let atom_lines = numbered_lines(text).filter(|(_, line)| {
        if is_atom(line) {
            return models <= 1;
        }
        models += usize::from(is_record(line, "MODEL"));
        in_model = is_record(line, "MODEL") || (in_model && !is_record(line, "END"));
        stated_total = stated_total.or_else(|| total_charge(line));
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
    ensure!(!(in_model && models == 1), "the file is cut short: its MODEL has no ENDMDL");
    check_end(text, &atoms.charges, stated_total, &mut warnings)?;
    check_not_pdb(text, &atoms.charges, &mut warnings)?;
    if models > 1 {
        warnings.push(format!("the file holds {models} models; only the first is read"));
    }
    let mut opened = Opened::molecule(atoms, atoms::fixed_units(given)?, warnings)?;
    if !opened.document.scene.radii.is_empty() {
        opened.document.scene.solvent = Solvent::SALINE;
    }
    Ok(opened)
}

/// From pdb2pqr's "REMARK   6 Total charge on this protein: 2.0000 e".
fn total_charge(line: &str) -> Option<f64> {
    let (_, total) = line.split_once("Total charge on this")?.1.split_once(':')?;
    total.split_whitespace().next()?.parse().ok()
}

/// Looks for signs that more records should have followed the last.
fn check_end(
    text: &str,
    atoms: &[Charge],
    stated_total: Option<f64>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default().trim();
    let is_fragment = |name: &&str| name.len() > last.len() && name.starts_with(last);
    if !last.is_empty() && ["ATOM", "HETATM"].iter().any(is_fragment) {
        bail!("the file is cut short: it ends in {}", quoted(last));
    }
    // Deleting atoms by hand has the same effect, so this is no error.
    if let Some(stated) = stated_total.filter(|_| is_atom(last)) {
        let total: f64 = atoms.iter().map(|atom| atom.q).sum();
        if (total - stated).abs() > 0.01 {
            warnings.push(format!(
                "the file may be cut short: it has no END, and its charges add up to {total:.2} e \
                 where its remarks state {stated} e"
            ));
        }
    }
    Ok(())
}

/// A PDB file has an occupancy and a B-factor where a PQR file has a charge and a radius.
fn check_not_pdb(text: &str, atoms: &[Charge], warnings: &mut Vec<String>) -> Result<()> {
    /// In ångströms. Most B-factors are larger, and no atom is.
    const MAX_RADIUS: f64 = 4.0;
    const MOLECULAR_NAMES: [&str; 6] = ["C", "N", "O", "CB", "OW", "OP"];
    if !atoms.iter().all(|atom| (0.0..=1.0).contains(&atom.q))
        || atoms.iter().all(|atom| atom.q < 0.5)
    {
        return Ok(());
    }
    let records = numbered_lines(text).map(|(_, line)| line).filter(|line| is_atom(line));
    let records: Vec<_> = records.take(atoms.len().min(atoms::SAMPLE)).collect();
    let numbers: Vec<_> = records.iter().map(|line| Fields(line).radius_and_charge()).collect();
    let radii: Vec<f64> = numbers.iter().filter_map(|[radius, _]| radius.parse().ok()).collect();

    let has_two_decimals =
        |number: &&str| number.split_once('.').is_some_and(|(_, end)| end.len() == 2);
    let in_pdb_columns =
        |line: &&str| [57, 63].map(|at| line.as_bytes().get(at)) == [Some(&b'.'); 2];
    let is_molecular = |line: &&str| {
        let mut names = line.split_whitespace().skip(1).take(2);
        names.any(|name| {
            MOLECULAR_NAMES.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit()))
        })
    };
    let is_pdb_style = numbers.as_flattened().iter().all(has_two_decimals);
    let is_pdb_layout = is_pdb_style && records.iter().all(in_pdb_columns);
    let is_molecule = records.iter().any(is_molecular);
    let is_large = radii.iter().any(|&radius| radius > MAX_RADIUS);
    let are_no_radii = is_large || radii.iter().all(|&radius| radius == 0.0);
    let vary = radii.iter().any(|&radius| radius != radii[0]);
    ensure!(
        !(is_pdb_style && is_molecule && are_no_radii || is_pdb_layout && is_large && vary),
        "these are a PDB file's occupancies and B-factors, not charges and radii; {}",
        pdb2pqr_advice("protein.pdb".as_ref())
    );
    if atoms.len() > 1 && (is_molecule || is_pdb_layout && are_no_radii) {
        warnings.push(
            "no atom is negative; check that these are charges, and not a PDB file's occupancies"
                .into(),
        );
    }
    Ok(())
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
    !NUMERIC_RECORDS.split(' ').any(|name| is_record(line, name))
        && (line.as_bytes().windows(3).filter(is_decimal).count() >= 5 || atom(line).is_ok())
}

fn atom(line: &str) -> Result<Atom> {
    const LAYOUT: &str = "an atom must end in five numbers: x, y, z, charge and radius";
    let mut fields = Fields(line);
    let [radius, q] = fields.radius_and_charge();
    let [z, y, x] = [(); 3].map(|()| fields.pop(None));
    // With a number too few or too many, the residue number would pass for x, or x for it.
    let before = fields.last_word();
    let residue = before.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(before);
    let follows_residue = residue.trim_end_matches(char::is_alphabetic).parse::<i64>().is_ok();
    ensure!(follows_residue || (x.contains('.') && !before.contains('.')), LAYOUT);
    let radius = number::parse_number(radius).context(LAYOUT)?;
    ensure!(
        radius >= 0.0,
        "the radius is negative, so the number before it may be no charge; {LAYOUT}"
    );
    let charge = number::charge([x, y, z, q]).context(LAYOUT)?;
    // The serial number may have run into the record's name.
    let named = fields.0.trim_start_matches(char::is_alphabetic).trim_start();
    let words: Vec<_> = named.split_whitespace().skip(1).collect();
    Ok(Atom { charge, radius, name: words.join(" ").into() })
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

    /// The last two numbers, after dropping any element.
    fn radius_and_charge(&mut self) -> [&'a str; 2] {
        let last = self.last_word();
        if last.starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.take(last.len());
        }
        [self.pop(None), self.pop(Some(COORDINATE_DECIMALS))]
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
