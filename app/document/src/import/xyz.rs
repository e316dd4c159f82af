//! XYZ with a charge as its fifth column, and extended XYZ.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::Charge;

use super::opened::{CELL_IGNORED, Opened};
use super::text::{numbered_lines, quoted};
use super::{atoms, number};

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

/// Where an atom's line holds what.
struct Layout {
    width: usize,
    position: usize,
    charge: usize,
}

pub fn read(text: &str) -> Result<Opened> {
    let mut lines = numbered_lines(text).skip_while(|(_, line)| line.is_empty());
    let (line_number, first) = lines.next().context("the file is empty")?;
    let count: usize = first.parse().ok().with_context(|| {
        format!("line {line_number}: expected the number of atoms, not {}", quoted(first))
    })?;
    let comment = lines.next().map(|(_, line)| line.to_ascii_lowercase()).unwrap_or_default();
    let mut warnings = Vec::new();
    let layout = match value_of(&comment, "properties") {
        Some(properties) => Layout::extended(properties, &mut warnings)
            .with_context(|| format!("line {}", line_number + 1))?,
        None => Layout { width: 5, position: 1, charge: 4 },
    };
    let is_periodic = value_of(&comment, "pbc").is_none_or(|flags| flags.contains(['t', '1']));
    if value_of(&comment, "lattice").is_some() && is_periodic {
        warnings.push(CELL_IGNORED.to_owned());
    }

    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    let atoms = atoms::read(lines.by_ref().take(count), |line| layout.atom(line))?;
    ensure!(atoms.len() == count, "the file is cut short: it has {} of {count} atoms", atoms.len());
    if let Some((number, line)) = lines.next() {
        let starts_frame = line.parse::<usize>().is_ok();
        ensure!(starts_frame, "line {number}: there is more than the {count} atoms declared");
        warnings.push("the file holds several frames; only the first is read".into());
    }
    Opened::molecule(atoms, warnings)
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
        Ok(Self { width, position, charge })
    }

    fn atom(&self, line: &str) -> Result<Charge> {
        let fields: Vec<_> = line.split_whitespace().take(self.width + 1).collect();
        if fields.len() != self.width {
            let found = line.split_whitespace().count();
            bail!(
                "the atom has {found} columns, not {}; an XYZ file needs element, x, y, z and \
                 charge, or else Properties= on its second line to say which column is the charge",
                self.width
            );
        }
        let at = &fields[self.position..];
        number::charge([at[0], at[1], at[2], fields[self.charge]])
    }
}
