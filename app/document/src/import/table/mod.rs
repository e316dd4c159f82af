//! Tables of charges or points, as spreadsheets save them and people type them.

mod candidate;
mod cells;
mod header;
mod names;

mod rows;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use compute::scene::{Charge, LengthUnit, Model, Scene, Units};
use glam::DVec3;

use self::header::{Contents, Header};
use super::opened::{Opened, scene_of};

/// Reads columns x, y and q, and optionally z and a label.
pub fn charges(text: &str) -> Result<Opened> {
    let mut warnings = Vec::new();
    let header = Header::find(text, Contents::Charges, &mut warnings)?;
    let mut rows = rows::read(text, &header)?;
    let length = header.unify_lengths(&mut rows.charges, None, &mut warnings);
    let (charge, per_metre) = header.charge_unit.unwrap_or_default();
    if rows.labels.iter().any(|(_, label)| label.contains(char::REPLACEMENT_CHARACTER)) {
        warnings.push("some letters in the labels are lost; save the table as UTF-8".into());
    }
    let mut scene = Scene { units: Units { length, charge }, ..scene_of(rows.charges) };
    if per_metre {
        scene.model = Model::TwoD;
    }
    let mut opened = Opened::charges(scene, warnings)?;
    opened.document.labels = rows.labels.into_iter().collect();
    Ok(opened)
}

/// Reads columns x and y, and optionally z, into `unit`.
pub fn points(text: &str, unit: LengthUnit) -> Result<Vec<DVec3>> {
    let header = Header::find(text, Contents::Points, &mut Vec::new())?;
    let mut rows = rows::read(text, &header)?.charges;
    ensure!(!rows.is_empty(), "the file holds no points");
    header.unify_lengths(&mut rows, Some(unit), &mut Vec::new());
    Ok(rows.into_iter().map(|Charge { at, .. }| at).collect())
}
