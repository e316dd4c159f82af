//! Workbooks. Each sheet becomes the text of a table, so headers and units work as in any other.

pub mod ods;
mod sheet;
#[cfg(test)]
mod tests;
pub mod xlsx;

use anyhow::{Result, bail};

use self::sheet::Sheet;
use super::table::{self, Contents};
use super::text::quoted;

/// How many sheets a message names.
const MAX_NAMED: usize = 5;

/// The first of the sheets that best suit `contents`, with hidden ones last.
pub fn choose<'a>(
    sheets: &'a [Sheet],
    contents: Contents,
    warnings: &mut Vec<String>,
) -> Result<&'a Sheet> {
    let (mut tables, mut causes) = (Vec::new(), Vec::new());
    for sheet in sheets.iter().filter(|sheet| !sheet.is_empty()) {
        match table::fit(&sheet.table(), contents) {
            Ok(fit) => tables.push((sheet, fit)),
            Err(cause) => causes.push(format!("{}: {cause:#}", sheet.place())),
        }
    }
    tables.sort_by_key(|&(sheet, fit)| (fit == table::Fit::NoRows, sheet.is_hidden, fit));
    let Some((&(chosen, fit), others)) = tables.split_first() else {
        causes.truncate(MAX_NAMED);
        bail!(if causes.is_empty() { "the workbook is empty".into() } else { causes.join("; ") });
    };
    let rivals =
        others.iter().filter(|(sheet, fit)| *fit != table::Fit::NoRows && !sheet.is_hidden);
    let rivals: Vec<_> = rivals.take(MAX_NAMED).map(|(sheet, _)| quoted(&sheet.name)).collect();
    if !rivals.is_empty() {
        warnings.push(format!(
            "only {} is read, and not {}; to read another, hide this one",
            chosen.place(),
            rivals.join(", ")
        ));
    } else if !causes.is_empty() && (chosen.is_hidden || fit != table::Fit::Named) {
        // The sheet that was meant may be the one with a mistake in its header.
        warnings.push(format!("{} is read, and not {}", chosen.place(), causes[0]));
    }
    if chosen.has_only_zero_formulas() {
        warnings.push(format!(
            "every formula in {} has the result 0; if a script wrote it, recalculate and save it \
             in a spreadsheet",
            chosen.place()
        ));
    }
    Ok(chosen)
}
