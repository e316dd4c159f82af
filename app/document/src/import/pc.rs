//! ORCA's point charges: a count, and then `q x y z` on each line.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::Charge;

use super::atoms::Atom;
use super::opened::Opened;
use super::text::{numbered_lines, quoted};
use super::{atoms, number};
use crate::stated_units::StatedUnits;

pub fn read(text: &str, given: StatedUnits) -> Result<Opened> {
    let is_data = |(_, line): &(usize, &str)| !line.is_empty() && !line.starts_with('#');
    let mut lines = numbered_lines(text).filter(is_data).peekable();
    let (line_number, first) = lines.next().context("the file is empty")?;
    let count: usize = fields(first)
        .next()
        .filter(|_| charge(first).is_err())
        .and_then(|count| count.parse().ok())
        .with_context(|| {
            format!("line {line_number}: expected the number of charges, not {}", quoted(first))
        })?;
    // TeraChem's files have a title here, and are otherwise the same.
    lines.next_if(|(_, line)| line.starts_with(char::is_alphabetic));
    let sites = atoms::read(lines.by_ref().take(count), |line| {
        Ok(Atom { charge: charge(line)?, radius: 0.0, name: Box::default() })
    })?;
    let found = sites.charges.len();
    ensure!(found == count, "the file is cut short: it has {found} of {count} charges");
    if let Some((line_number, _)) = lines.next() {
        bail!("line {line_number}: there is more than the {count} charges declared");
    }
    Opened::molecule(sites, atoms::fixed_units(given)?, Vec::new())
}

/// The words before any comment.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    line.split('#').next().unwrap_or_default().split_whitespace()
}

fn charge(line: &str) -> Result<Charge> {
    let mut fields = fields(line);
    match [(); 5].map(|()| fields.next()) {
        // A name may follow, but a fifth number would leave the order in doubt.
        [Some(q), Some(x), Some(y), Some(z), name]
            if name.is_none_or(|name| name.starts_with(char::is_alphabetic)) =>
        {
            number::charge([x, y, z, q])
        }
        _ => bail!("{} is not the four numbers q, x, y and z", quoted(line)),
    }
}
