//! OpenDocument's `.ods`.

use std::io::{BufReader, Cursor};

use anyhow::{Context, Result};
use calamine::{Data, Ods, Reader};
use quick_xml::events::{BytesStart, Event};

use super::sheet::Sheet;
use crate::import::inflate::{DAMAGED_WORKBOOK, check_zip};
use crate::limits::{MAX_WORKBOOK_BYTES, WorkbookSize, check_sheet_count};

pub fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>> {
    check_zip(bytes, MAX_WORKBOOK_BYTES)?;
    check_repeats(bytes)?;
    let mut workbook = Ods::new(Cursor::new(bytes)).context(DAMAGED_WORKBOOK)?;
    let (mut sheets, mut size) = (Vec::new(), WorkbookSize::of_file(bytes));
    check_sheet_count(workbook.sheets_metadata().len())?;
    for listed in workbook.sheets_metadata().to_vec() {
        let mut sheet = Sheet::new(listed);
        let values = workbook.worksheet_range(&sheet.name)?;
        let formulas = workbook.worksheet_formula(&sheet.name)?;
        let [last_value, last_formula] =
            [values.end(), formulas.end()].map(Option::unwrap_or_default);
        for row in 0..=last_value.0.max(last_formula.0) {
            for at in (0..=last_value.1.max(last_formula.1)).map(|column| (row, column)) {
                // A result of "" is stored as none at all.
                let is_formula = formulas
                    .get_value(at)
                    .is_some_and(|formula| !formula.is_empty() && !formula.contains("\"\""));
                sheet.push(
                    at,
                    values.get_value(at).unwrap_or(&Data::Empty),
                    is_formula,
                    &mut size,
                )?;
            }
        }
        sheets.push(sheet);
    }
    Ok(sheets)
}

/// A few bytes can repeat a cell a billion times, and calamine would make every copy. This counts
/// them first: each sheet's rectangle from A1 to its last filled cell, and the text in it.
fn check_repeats(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let content = archive.by_name("content.xml").context(DAMAGED_WORKBOOK)?;
    let (mut reader, mut buffer) =
        (quick_xml::Reader::from_reader(BufReader::new(content)), vec![]);
    let mut size = WorkbookSize::of_file(bytes);
    // Within the sheet: where the reader is, and how much has been counted.
    let (mut row, mut column, mut width, mut counted) = (0, 0, 0, 0);
    let (mut row_repeats, mut copies) = (1, 0);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).context(DAMAGED_WORKBOOK)? {
            Event::Start(tag) | Event::Empty(tag) => match tag.name().as_ref() {
                "table:table" => (row, width, counted) = (0, 0, 0),
                "table:table-row" => {
                    row_repeats = count(&tag, "table:number-rows-repeated");
                    (row, column) = (row + row_repeats, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let repeats = count(&tag, "table:number-columns-repeated");
                    (column, copies) = (column + repeats, 0);
                    if [":value", "-value", ":formula"].iter().any(|name| tag.contains(name)) {
                        (width, copies) = (width.max(column), repeats * row_repeats);
                        let cells = row.saturating_mul(width);
                        size.add(cells - counted, copies.saturating_mul(tag.len() as u64))?;
                        counted = cells;
                    }
                }
                "text:s" => size.add(0, copies.saturating_mul(count(&tag, "text:c")))?,
                _ => size.add(0, copies)?,
            },
            Event::Text(text) => size.add(0, copies.saturating_mul(text.len() as u64))?,
            Event::GeneralRef(_) => size.add(0, copies)?,
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// An attribute that counts something, and is 1 if left out. One that cannot be read counts as huge.
fn count(tag: &BytesStart, name: &str) -> u64 {
    let count = match tag.try_get_attribute(name) {
        Ok(None) => Some(1),
        attribute => attribute.ok().flatten().and_then(|count| count.value.parse().ok()),
    };
    count.unwrap_or(u32::MAX).max(1).into()
}
