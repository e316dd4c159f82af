//! Tables of charges or points, as spreadsheets save them and people type them.

mod candidate;
mod cells;
mod header;
mod margins;
mod names;
mod rows;
mod source;
#[cfg(test)]
mod tests;
mod top;

use anyhow::{Result, ensure};
use compute::scene::{Charge, ChargeUnit, LengthUnit, Model, Scene, Units};
use glam::DVec3;

use self::header::Header;
use self::names::{Role, heading};
use self::rows::Rows;
use self::top::Top;
use super::lookalikes;
use super::opened::{Opened, scene_of};
use super::unit_notes::UnitNotes;
use crate::stated_units::StatedUnits;

pub use self::header::Contents;
pub use self::source::{Table, UNCALCULATED};

/// How well a table suits what is wanted of it. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Named,
    /// Points are wanted, and these are the positions of charges.
    OfCharges,
    Unnamed,
    NoRows,
}

/// Judges a table by its first lines. One with no columns for `contents` is an error.
pub fn fit(table: &Table, contents: Contents) -> Result<Fit> {
    let top = Top::find(table, contents.needed())?;
    let has_charges =
        top.cells.iter().filter_map(|cell| heading(cell)).any(|name| name.0 == Role::Q);
    Ok(match top.header {
        None => Header::new(table, top, contents, &mut Vec::new()).map(|_| Fit::Unnamed)?,
        Some(_) if table.text[top.body_start..].trim().is_empty() => Fit::NoRows,
        Some(_) if has_charges && contents == Contents::Points => Fit::OfCharges,
        Some(_) => Fit::Named,
    })
}

/// Reads columns x, y and q, and optionally z and a label.
pub fn charges(table: &Table, given: StatedUnits, warnings: &mut Vec<String>) -> Result<Opened> {
    let (header, mut rows, notes) = read(table, Contents::Charges, warnings)?;
    ensure!(
        header.is_named() || !lookalikes::is_index(&rows.charges),
        "the last column counts the rows, so it is not read as charges; if it is, add a header \
         such as x, y, z, q"
    );
    let (units, is_noted_per_metre) =
        notes.resolve(header.units(), given, Units::default(), warnings)?;
    header.convert_lengths(&mut rows.charges, units.length, units.length, warnings);
    let mut scene = Scene { units, ..scene_of(rows.charges) };
    if header.is_per_metre() || is_noted_per_metre {
        scene.model = Model::TwoD;
    }
    let mut opened = Opened::charges(scene, Vec::new())?;
    let labels = rows.labels.into_iter().map(|(row, label)| (row, crate::markup::escape(&label)));
    opened.document.labels = labels.collect();
    Ok(opened)
}

/// Reads columns x and y, and optionally z, into `unit`.
pub fn points(table: &Table, unit: LengthUnit, warnings: &mut Vec<String>) -> Result<Vec<DVec3>> {
    let (header, Rows { charges: mut rows, .. }, notes) = read(table, Contents::Points, warnings)?;
    ensure!(!rows.is_empty(), "the file holds no points");
    // What the notes say of charges does not matter.
    let named = StatedUnits { charge: Some(ChargeUnit::default()), ..header.units() };
    let usual = Units { length: unit, ..Units::default() };
    let (own, _) = notes.resolve(named, StatedUnits::default(), usual, warnings)?;
    header.convert_lengths(&mut rows, own.length, unit, warnings);
    ensure!(
        rows.iter().all(|row| row.at.is_finite()),
        "a point is too far away for {}",
        unit.symbol()
    );
    Ok(rows.into_iter().map(|Charge { at, .. }| at).collect())
}

fn read(
    table: &Table,
    contents: Contents,
    warnings: &mut Vec<String>,
) -> Result<(Header, Rows, UnitNotes)> {
    let header = Header::new(table, Top::find(table, contents.needed())?, contents, warnings)?;
    let rows = rows::read(&margins::without_totals(table, &header, warnings), &header)?;
    margins::check_count(table, &header, rows.charges.len())?;
    let notes = margins::unit_notes(table, &header, &rows.comments);
    Ok((header, rows, notes))
}
