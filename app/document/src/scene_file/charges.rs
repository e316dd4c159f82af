//! Charges as a scene file holds them: a `[[charge]]` each, or rows of numbers when there are many.

use std::sync::Arc;

use compute::scene::Charge;
use glam::DVec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::syntax::SceneFileError;
use crate::document::Document;
use crate::limits;

/// Past this many charges nobody edits them by hand, and rows are far smaller and quicker.
const MAX_ENTRIES: usize = 1000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChargeEntry {
    q: f64,
    #[serde(with = "crate::point")]
    at: DVec3,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    label: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ChargeTable {
    /// Each with the index of its row, counted from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<(usize, String)>,
    /// One `x y z q` a line.
    rows: String,
}

/// The charges of `document`, in whichever of the two forms suits their number.
pub(super) fn to_tables(document: &Document) -> (Option<Vec<ChargeEntry>>, Option<ChargeTable>) {
    let Document { scene, labels, .. } = document;
    if scene.charges.len() <= MAX_ENTRIES {
        let label = |index| labels.get(index).unwrap_or_default().to_owned();
        let entry = |(index, &Charge { at, q })| ChargeEntry { q, at, label: label(index) };
        return (Some(scene.charges.iter().enumerate().map(entry).collect()), None);
    }
    let rows: Vec<_> = scene.charges.par_chunks(1 << 12).map(rows_of).collect();
    let labels = labels.iter().map(|(index, label)| (index, label.to_owned())).collect();
    (None, Some(ChargeTable { labels, rows: rows.concat() }))
}

fn rows_of(charges: &[Charge]) -> String {
    let (mut rows, mut digits) = (String::new(), ryu::Buffer::new());
    for &Charge { at, q } in charges {
        for (number, after) in [(at.x, ' '), (at.y, ' '), (at.z, ' '), (q, '\n')] {
            rows.push_str(digits.format(number));
            rows.push(after);
        }
    }
    rows
}

/// Replaces the charges of `document` with the table's, followed by the entries.
pub(super) fn read(
    document: &mut Document,
    table: ChargeTable,
    entries: Vec<ChargeEntry>,
) -> Result<(), SceneFileError> {
    let rows = || table.rows.par_lines().filter(|row| !row.trim().is_empty());
    limits::check_charge_count(rows().count() + entries.len())?;
    let Some(charges) = rows().map(charge_of).collect::<Option<Vec<_>>>() else {
        let is_bad = |row: &str| !row.trim().is_empty() && charge_of(row).is_none();
        let row = 1 + table.rows.lines().position(is_bad).unwrap_or_default();
        let problem = format!("row {row} of `charge_table` is not four numbers: x y z q");
        return Err(SceneFileError::Invalid(problem));
    };
    if let Some((row, _)) = table.labels.iter().find(|&&(row, _)| row >= charges.len()) {
        return Err(SceneFileError::Invalid(format!("`charge_table` has no row {row} to label")));
    }
    document.scene.charges = Arc::new(charges);
    document.labels = table.labels.into_iter().collect();
    for ChargeEntry { q, at, label } in entries {
        document.add_charge(Charge { at, q }, &label);
    }
    Ok(())
}

fn charge_of(row: &str) -> Option<Charge> {
    let mut numbers = row.split_ascii_whitespace().map(str::parse);
    let mut next = || numbers.next()?.ok();
    let charge = Charge { at: DVec3::new(next()?, next()?, next()?), q: next()? };
    numbers.next().is_none().then_some(charge)
}
