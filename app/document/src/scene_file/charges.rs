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
const ROWS_AT_ONCE: usize = 1 << 12;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChargeEntry {
    q: f64,
    #[serde(with = "crate::point")]
    at: DVec3,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    label: String,
    radius: Option<f64>,
    /// An atom's.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    name: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ChargeTable {
    /// Each with the index of its row, counted from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<(usize, String)>,
    /// One `x y z q` a line, which for an atom goes on with its radius and its name.
    rows: String,
}

/// The charges of `document`, in whichever of the two forms suits their number.
pub(super) fn to_tables(document: &Document) -> (Option<Vec<ChargeEntry>>, Option<ChargeTable>) {
    let Document { scene, labels, .. } = document;
    if scene.charges.len() <= MAX_ENTRIES {
        let label = |index| labels.get(index).unwrap_or_default().to_owned();
        let entry = |(index, &Charge { at, q })| {
            let name = document.atom_name(index).unwrap_or_default().to_owned();
            ChargeEntry {
                q,
                at,
                label: label(index),
                radius: scene.radii.get(index).copied(),
                name,
            }
        };
        return (Some(scene.charges.iter().enumerate().map(entry).collect()), None);
    }
    let rows: Vec<_> = (0..scene.charges.len())
        .into_par_iter()
        .step_by(ROWS_AT_ONCE)
        .map(|first| rows_from(document, first))
        .collect();
    let labels = labels.iter().map(|(index, label)| (index, label.to_owned())).collect();
    (None, Some(ChargeTable { labels, rows: rows.concat() }))
}

fn rows_from(document: &Document, first: usize) -> String {
    let (mut rows, mut digits, scene) = (String::new(), ryu::Buffer::new(), &document.scene);
    for (&Charge { at, q }, index) in scene.charges[first..].iter().zip(first..first + ROWS_AT_ONCE)
    {
        for number in [at.x, at.y, at.z, q].iter().chain(scene.radii.get(index)) {
            rows.push_str(digits.format(*number));
            rows.push(' ');
        }
        match document.atom_name(index) {
            Some(name) => rows.push_str(name),
            None => drop(rows.pop()),
        }
        rows.push('\n');
    }
    rows
}

/// Whether two documents' charges would be written alike.
pub(super) fn are_same(a: &Document, b: &Document) -> bool {
    a.scene.charges == b.scene.charges
        && a.labels == b.labels
        && a.scene.radii == b.scene.radii
        && a.atom_names == b.atom_names
}

/// Replaces the charges of `document` with the table's, followed by the entries.
pub(super) fn read(
    document: &mut Document,
    table: ChargeTable,
    entries: Vec<ChargeEntry>,
) -> Result<(), SceneFileError> {
    let rows = || table.rows.par_lines().filter(|row| !row.trim().is_empty());
    limits::check_charge_count(rows().count() + entries.len())?;
    let Some(charges) = rows().map(|row| Some(parse_row(row)?.0)).collect::<Option<Vec<_>>>()
    else {
        let is_bad = |row: &str| !row.trim().is_empty() && parse_row(row).is_none();
        let row = 1 + table.rows.lines().position(is_bad).unwrap_or_default();
        let problem = format!(
            "row {row} of `charge_table` is not four numbers: x y z q, with any radius and name after them"
        );
        return Err(SceneFileError::Invalid(problem));
    };
    if let Some((row, _)) = table.labels.iter().find(|&&(row, _)| row >= charges.len()) {
        return Err(SceneFileError::Invalid(format!("`charge_table` has no row {row} to label")));
    }
    document.scene.charges = Arc::new(charges);
    document.labels = table.labels.into_iter().collect();
    (document.scene.radii, document.atom_names) = Default::default();
    if rows().any(|row| row.split_ascii_whitespace().nth(4).is_some()) {
        let atoms: Vec<_> = rows().filter_map(parse_row).map(|(_, atom)| atom).collect();
        for (index, (radius, name)) in
            atoms.into_iter().enumerate().filter_map(|(k, it)| Some((k, it?)))
        {
            document.set_atom(index, radius, name);
        }
    }
    for ChargeEntry { q, at, label, radius, name } in entries {
        let index = document.add_charge(Charge { at, q }, &label);
        if radius.is_some() || !name.is_empty() {
            document.set_atom(index, radius.unwrap_or_default(), &name);
        }
    }
    Ok(())
}

/// A charge, with its radius and name if it is an atom.
fn parse_row(mut row: &str) -> Option<(Charge, Option<(f64, &str)>)> {
    let mut next = || {
        let (word, rest) =
            row.trim_ascii().split_once([' ', '\t']).unwrap_or((row.trim_ascii(), ""));
        row = rest;
        (!word.is_empty()).then(|| word.parse().ok())
    };
    let charge = Charge { at: DVec3::new(next()??, next()??, next()??), q: next()?? };
    Some((
        charge,
        match next() {
            Some(radius) => Some((radius?, row)),
            None => None,
        },
    ))
}
