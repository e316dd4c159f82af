//! One sheet as tab-separated text, with a line for each of its rows.

use std::fmt::Write;
use std::iter::repeat_n;

use anyhow::{Result, ensure};
use calamine::{Data, SheetVisible};

use crate::import::inflate::DAMAGED_WORKBOOK;
use crate::import::number::{self, DecimalMark};
use crate::import::table::{Table, UNCALCULATED};
use crate::import::text::quoted;
use crate::limits::WorkbookSize;

#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    text: String,
    /// The row and column at which the text ends.
    end: (u32, u32),
    /// Whether text such as "1.234" was typed, as against stored as a number.
    has_ambiguous_text: bool,
    formulas: usize,
    zero_formulas: usize,
}

impl Sheet {
    pub fn new(sheet: calamine::Sheet) -> Self {
        let is_hidden = sheet.visible != SheetVisible::Visible;
        Self { name: sheet.name, is_hidden, ..Self::default() }
    }

    /// Adds the next cell in reading order, and counts it towards the workbook's `size`.
    pub fn push(
        &mut self,
        (row, column): (u32, u32),
        value: &Data,
        is_formula: bool,
        size: &mut WorkbookSize,
    ) -> Result<()> {
        if *value == Data::Empty && !is_formula {
            return Ok(());
        }
        ensure!((row, column) > self.end || self.is_empty(), DAMAGED_WORKBOOK);
        let (rows, start) = (row - self.end.0, self.text.len());
        let columns = if rows == 0 { column - self.end.1 } else { column };
        size.add(u64::from(rows) + u64::from(columns), 0)?;
        self.text.extend(repeat_n('\n', rows as usize).chain(repeat_n('\t', columns as usize)));
        self.end = (row, column);
        self.formulas += usize::from(is_formula);
        self.zero_formulas += usize::from(is_formula && *value == Data::Float(0.0));
        match value {
            Data::Empty => self.text += UNCALCULATED,
            Data::Float(number) if *number != 0.0 && !(1e-6..1e15).contains(&number.abs()) => {
                write!(self.text, "{number:e}")?;
            }
            Data::Float(number) => write!(self.text, "{number}")?,
            // Its serial number must not pass for a coordinate or a charge.
            Data::DateTime(time) => {
                let (year, month, day, ..) = time.to_ymd_hms_milli();
                write!(self.text, "{year}-{month:02}-{day:02}")?;
            }
            other => self.push_text(&other.to_string()),
        }
        size.add(0, (self.text.len() - start) as u64)
    }

    fn push_text(&mut self, text: &str) {
        let text = text.replace(char::is_control, " ");
        self.has_ambiguous_text |=
            matches!(number::cell(text.trim()), Ok((_, DecimalMark::AmbiguousPoint)));
        if text.contains('"') {
            self.text += &format!("\"{}\"", text.replace('"', "\"\""));
        } else {
            self.text += &text;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Libraries that cannot calculate a formula store zero as its result.
    pub fn has_only_zero_formulas(&self) -> bool {
        self.formulas > 0 && self.zero_formulas == self.formulas
    }

    pub fn table(&self) -> Table<'_> {
        Table { text: &self.text, is_sheet: true, points_are_decimal: !self.has_ambiguous_text }
    }

    /// Names it for a message.
    pub fn place(&self) -> String {
        format!("sheet {}", quoted(&self.name))
    }
}
