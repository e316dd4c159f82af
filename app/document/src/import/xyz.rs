//! XYZ with a charge as its fifth column, and extended XYZ.

use std::iter;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::Charge;

use super::atoms::Atom;
use super::lookalikes::{AtomColumn, names_other_quantity};
use super::opened::{CELL_IGNORED, Opened};
use super::text::{numbered_lines, quoted};
use super::unit_notes::UnitNotes;
use super::{atoms, number};
use crate::elements::{self, atomic_number};
use crate::stated_units::StatedUnits;

/// Property names that mean a charge, in order of preference.
const CHARGE_NAMES: [&str; 7] = [
    "charges",
    "charge",
    "partial_charges",
    "partial_charge",
    "q",
    "initial_charges",
    "initial_charge",
];

const NAME_THE_COLUMN: &str =
    "if it does hold charges, say so on the second line: Properties=species:S:1:pos:R:3:charge:R:1";

/// Where an atom's line holds what.
struct Layout {
    width: usize,
    species: Option<usize>,
    position: usize,
    charge: usize,
}

pub fn read(text: &str, given: StatedUnits) -> Result<Opened> {
    let mut lines = numbered_lines(text).skip_while(|(_, line)| line.is_empty());
    let (line_number, first) = lines.next().context("the file is empty")?;
    let count: usize = first.parse().ok().with_context(|| {
        format!("line {line_number}: expected the number of atoms, not {}", quoted(first))
    })?;
    let title = lines.next().map_or("", |(_, line)| line);
    let (comment, mut warnings) = (title.to_ascii_lowercase(), Vec::new());
    let properties = value_of(&comment, "properties");
    let layout = match properties {
        Some(properties) => Layout::extended(properties, &mut warnings)
            .with_context(|| format!("line {}", line_number + 1))?,
        None => Layout { width: 5, species: Some(0), position: 1, charge: 4 },
    };
    let is_periodic = value_of(&comment, "pbc").is_none_or(|flags| flags.contains(['t', '1']));
    if value_of(&comment, "lattice").is_some() && is_periodic {
        warnings.push(CELL_IGNORED.to_owned());
    }

    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    let atoms = atoms::read(lines.by_ref().take(count), |line| layout.atom(line))?;
    let found = atoms.charges.len();
    ensure!(found == count, "the file is cut short: it has {found} of {count} atoms");
    // Data sets such as QM9 follow the atoms with other lines.
    for (number, line) in lines {
        if line.parse::<usize>().is_ok() {
            warnings.push("the file holds several frames; only the first is read".into());
            break;
        }
        let is_atom = layout.atom(line).is_ok()
            && !fields(line).take(1).any(|name| layout.position > 0 && name.contains('.'));
        ensure!(!is_atom, "line {number}: there is more than the {count} atoms declared");
    }
    if properties.is_none() && found > 0 {
        let records =
            numbered_lines(text).skip(line_number + 1).filter(|(_, line)| !line.is_empty());
        let names = records.filter_map(|(_, line)| fields(line).next());
        check_fifth_column(&comment, names, &atoms.charges, &mut warnings)?;
    }

    // The format has no standard, and ångströms are only its custom.
    let mut notes = UnitNotes::default();
    notes.read(title, || format!("line {}", line_number + 1));
    let (units, _) = notes.resolve(StatedUnits::default(), given, atoms::UNITS, &mut warnings)?;
    Opened::molecule(atoms, units, warnings)
}

/// Programs put all sorts of things after the coordinates, and seldom say what.
fn check_fifth_column<'a>(
    comment: &str,
    names: impl Iterator<Item = &'a str>,
    atoms: &[Charge],
    warnings: &mut Vec<String>,
) -> Result<()> {
    let words: Vec<_> = comment.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
    if let Some(&[.., name]) = words.windows(4).find(|words| words[..3] == ["x", "y", "z"]) {
        if CHARGE_NAMES.contains(&name) {
            return Ok(());
        }
        ensure!(
            !names_other_quantity(name),
            "the fifth column is named {}, which is no charge",
            quoted(name)
        );
    }
    let sample: Vec<_> = names.map(atomic_number).zip(atoms).take(atoms::SAMPLE).collect();
    let column = |value: fn(&Charge) -> f64| {
        AtomColumn(sample.iter().map(|&(number, atom)| (number, value(atom))).collect())
    };
    ensure!(
        atoms.len() < 2 || !column(|atom| atom.at.x).holds_atomic_numbers(),
        "the second column holds atomic numbers, as for GAMESS, so the file has no charges"
    );
    let fifth = column(|atom| atom.q);
    if let Some(quantity) = fifth.other_quantity() {
        bail!("the fifth column holds {quantity}, not charges; {NAME_THE_COLUMN}");
    }
    if fifth.is_doubtful() && atoms.iter().all(|atom| atom.q > 0.0) {
        warnings.push(format!(
            "the fifth column is positive for every atom, so it may be no charge; {NAME_THE_COLUMN}"
        ));
    }
    Ok(())
}

/// The words of an atom's line. Text in quotes is one word, as ASE writes it.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    iter::from_fn(move || {
        rest = rest.trim_start();
        let in_quotes = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
        let field;
        (field, rest) =
            in_quotes.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        (in_quotes.is_some() || !field.is_empty()).then_some(field)
    })
}

/// The value in a comment line's `key=value` or `key="value"`.
fn value_of<'a>(comment: &'a str, key: &str) -> Option<&'a str> {
    let value = comment.match_indices(key).find_map(|(at, _)| {
        let starts_word = at == 0 || comment[..at].ends_with(char::is_whitespace);
        comment[at + key.len()..].trim_start().strip_prefix('=').filter(|_| starts_word)
    })?;
    match value.trim_start().strip_prefix('"') {
        Some(inside) => inside.split('"').next(),
        None => value.split_whitespace().next(),
    }
}

impl Layout {
    /// From a list such as `species:s:1:pos:r:3:charge:r:1`.
    fn extended(properties: &str, warnings: &mut Vec<String>) -> Result<Self> {
        let (mut columns, mut width) = (Vec::new(), 0);
        for property in properties.split(':').collect::<Vec<_>>().chunks(3) {
            let [name, _kind, count] = *property else { bail!("Properties is incomplete") };
            let count: u16 = count.parse().context("Properties has a bad column count")?;
            columns.push((name, count, width));
            width += usize::from(count);
        }
        let find = |name, count| columns.iter().find(|c| (c.0, c.1) == (name, count)).map(|c| c.2);
        let position = find("pos", 3).context("Properties has no pos:R:3")?;
        let mut charges = CHARGE_NAMES.into_iter().filter_map(|name| Some((name, find(name, 1)?)));
        let (name, charge) =
            charges.next().context("Properties has no charges, such as charge:R:1")?;
        if let Some((other, _)) = charges.next() {
            warnings.push(format!("the charges are taken from {name}, not from {other}"));
        }
        Ok(Self { width, species: find("species", 1).or(find("z", 1)), position, charge })
    }

    fn atom(&self, line: &str) -> Result<Atom> {
        let words: Vec<_> = fields(line).take(self.width + 1).collect();
        if words.len() != self.width {
            let found = fields(line).count();
            bail!(
                "the atom has {found} columns, not {}; an XYZ file needs element, x, y, z and \
                 charge, or else Properties= on its second line to say which column is the charge",
                self.width
            );
        }
        let at = &words[self.position..];
        let charge = number::charge([at[0], at[1], at[2], words[self.charge]])?;
        let name = self.species.and_then(|column| words[column].split_whitespace().next());
        let name = name.unwrap_or_default();
        Ok(Atom { charge, radius: elements::radius(atomic_number(name)), name: name.into() })
    }
}
