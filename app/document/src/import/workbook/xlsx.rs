//! Excel's `.xlsx`.

use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Reader, SheetType, Xlsx};

use super::sheet::Sheet;
use crate::import::inflate::{DAMAGED_WORKBOOK, check_zip};
use crate::limits::{MAX_WORKBOOK_BYTES, WorkbookSize, check_sheet_count};

pub fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>> {
    check_zip(bytes, MAX_WORKBOOK_BYTES)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(DAMAGED_WORKBOOK)?;
    let (mut sheets, mut size) = (Vec::new(), WorkbookSize::of_file(bytes));
    let listed = workbook.sheets_metadata().to_vec();
    check_sheet_count(listed.len())?;
    for listed in listed.into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let mut sheet = Sheet::new(listed);
        // Cell by cell, since a whole range takes memory for every blank between its corners.
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).context(DAMAGED_WORKBOOK)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().context(DAMAGED_WORKBOOK)? {
            sheet.push(cell.pos, &cell.value.into(), cell.formula.is_some(), &mut size)?;
        }
        sheets.push(sheet);
    }
    Ok(sheets)
}
