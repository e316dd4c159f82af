//! Reads the rows under a table's header, on every core.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use compute::platform::LIMIT_NOTE;
use compute::scene::Charge;
use glam::DVec3;
use rayon::prelude::*;

use super::cells::{Delimiter, csv_reader};
use super::header::Header;
use super::names::Role;
use super::source::{Table, UNCALCULATED};
use crate::import::number::{self, DecimalMark};
use crate::import::text::quoted;
use crate::limits::MAX_CHARGES;

const BYTES_PER_TASK: usize = 1 << 20;
/// How far past the header's width a row is searched for stray cells.
const SPARE_CELLS: usize = 64;
/// How many comments among the rows are searched for units.
const MAX_COMMENTS: usize = 100;

#[derive(Default)]
pub struct Rows {
    /// With zero for a column that the table lacks.
    pub charges: Vec<Charge>,
    pub labels: Vec<(usize, String)>,
    /// The bytes at which the first comments begin.
    pub comments: Vec<usize>,
    /// The first cell with each [`DecimalMark`], and the byte at which its row starts.
    marks: [Option<(usize, String)>; 5],
}

pub fn read(table: &Table, header: &Header) -> Result<Rows> {
    let text = table.text;
    // The shortest row, "0,0,0", takes six bytes, so a smaller file needs no counting.
    let is_too_long = text.len() > 6 * MAX_CHARGES && text.lines().count() > MAX_CHARGES + 1;
    ensure!(!is_too_long, "the table has more than the limit of {MAX_CHARGES} rows{LIMIT_NOTE}");
    let parts: Vec<_> = (chunks(text, header.body_start).into_par_iter())
        .map(|chunk| Rows::of_chunk(text, chunk, header))
        .collect();
    let mut rows = Rows::default();
    rows.charges.reserve_exact(parts.iter().flatten().map(|part| part.charges.len()).sum());
    for part in parts {
        match part {
            Ok(part) => rows.append(part),
            Err((start, error)) => return Err(error.context(table.place(start))),
        }
    }
    rows.check_marks(table, header.delimiter)?;
    Ok(rows)
}

/// Cuts the body at line ends. One that follows an odd number of quotes lies inside a cell.
fn chunks(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let (bytes, mut chunks) = (text.as_bytes(), Vec::new());
    while start < bytes.len() {
        let target = bytes.len().min(start + BYTES_PER_TASK);
        let line_end = bytes[target..].iter().position(|&byte| byte == b'\n');
        let end = line_end.map_or(bytes.len(), |at| target + at + 1);
        let in_quotes = text[start..end].matches('"').count() % 2 == 1;
        let end = if in_quotes { bytes.len() } else { end };
        chunks.push(std::mem::replace(&mut start, end)..end);
    }
    chunks
}

/// Whether `record`, which ends the text, ends inside the quotes of its last cell.
fn has_open_quote(record: &str, last_cell: &str) -> bool {
    let before = record.strip_suffix(&last_cell.replace('"', "\"\""));
    record.matches('"').count() % 2 == 1 && before.is_some_and(|before| before.ends_with('"'))
}

impl Rows {
    fn of_chunk(
        text: &str,
        chunk: Range<usize>,
        header: &Header,
    ) -> Result<Self, (usize, anyhow::Error)> {
        let (mut rows, mut start, chunk) = (Self::default(), chunk.start, &text[chunk]);
        match header.delimiter {
            Delimiter::Byte(delimiter) if chunk.contains('"') => {
                let (mut reader, mut record) = (csv_reader(chunk, delimiter), Default::default());
                while reader.read_record(&mut record).map_err(|error| (start, error.into()))? {
                    let offset = record.position().map_or(0, |at| at.byte() as usize);
                    let start = start + offset;
                    let cells: Vec<_> = record.iter().take(header.width + SPARE_CELLS).collect();
                    if reader.position().byte() as usize == chunk.len()
                        && has_open_quote(&chunk[offset..], cells.last().unwrap_or(&""))
                    {
                        return Err((start, anyhow!("a quote opens here and is never closed")));
                    }
                    rows.push(&cells, start, header).map_err(|error| (start, error))?;
                }
            }
            delimiter => {
                let (mut cells, max_cells) = (Vec::new(), header.width + SPARE_CELLS);
                for line in chunk.split('\n') {
                    cells.clear();
                    match delimiter {
                        Delimiter::Byte(byte) => {
                            cells.extend(line.split(char::from(byte)).take(max_cells))
                        }
                        Delimiter::Whitespace => {
                            cells.extend(line.split_whitespace().take(max_cells))
                        }
                    }
                    rows.push(&cells, start, header).map_err(|error| (start, error))?;
                    start += line.len() + 1;
                }
            }
        }
        Ok(rows)
    }

    fn push(&mut self, cells: &[&str], start: usize, header: &Header) -> Result<()> {
        let cell = |role: Role| {
            let column = header.columns[role as usize]?;
            Some(cells.get(column).map_or("", |cell| cell.trim()))
        };
        if is_comment(cells, header) {
            if self.comments.len() < MAX_COMMENTS {
                self.comments.push(start);
            }
            return Ok(());
        }
        for &gap in &header.gaps {
            let is_empty = cells.get(gap).is_none_or(|cell| cell.trim().is_empty());
            ensure!(is_empty, "column {} has a value here, and none in the first row", gap + 1);
        }
        let mut numbers = [0.0; 4];
        for role in Role::NUMBERS {
            let Some(text) = cell(role) else { continue };
            match number::cell(text) {
                Ok((value, mark)) => {
                    numbers[role as usize] = value;
                    self.marks[mark as usize].get_or_insert_with(|| (start, text.to_owned()));
                }
                Err(_) if is_filler(cells, header) => return Ok(()),
                Err(_) if text.is_empty() => bail!("there is no value for {}", role.name()),
                Err(_) if text == UNCALCULATED => bail!(
                    "the formula for {} has no stored result; open the workbook in a spreadsheet \
                     and save it",
                    role.name()
                ),
                Err(error)
                    if text.ends_with(char::is_alphabetic)
                        && text.contains(|c: char| c.is_ascii_digit()) =>
                {
                    bail!(
                        "column {}: {error}; a unit belongs in the header, as in x (cm)",
                        role.name()
                    )
                }
                Err(error) => return Err(error).context(format!("column {}", role.name())),
            }
        }
        let mut surplus = cells.iter().skip(header.width).map(|cell| cell.trim());
        let is_stray = |cell: &str| !cell.starts_with('#') && cell != ";" && !header.has_margin;
        if surplus.find(|cell| !cell.is_empty()).is_some_and(is_stray) {
            bail!(
                "the row has more cells than the table's {} columns; if its numbers have decimal \
                 commas, separate the cells with semicolons",
                header.width
            );
        }
        if let Some(label) = cell(Role::Label).filter(|label| !label.is_empty()) {
            self.labels.push((self.charges.len(), label.to_owned()));
        }
        let [x, y, z, q] = numbers;
        self.charges.push(Charge { at: DVec3::new(x, y, z), q });
        Ok(())
    }

    fn append(&mut self, later: Self) {
        let count = self.charges.len();
        self.labels.extend(later.labels.into_iter().map(|(row, label)| (count + row, label)));
        self.charges.extend(later.charges);
        self.comments.extend(later.comments.iter().take(MAX_COMMENTS - self.comments.len()));
        for (first, later) in self.marks.iter_mut().zip(later.marks) {
            *first = first.take().or(later);
        }
    }

    /// Refuses a number such as 1,234 unless the rest of the table shows that its mark is decimal.
    fn check_marks(&self, table: &Table, delimiter: Delimiter) -> Result<()> {
        let seen = |mark: DecimalMark| self.marks[mark as usize].is_some();
        let has_points = seen(DecimalMark::Point) || seen(DecimalMark::AmbiguousPoint);
        let has_commas = seen(DecimalMark::Comma) || seen(DecimalMark::AmbiguousComma);
        // Spreadsheets use semicolons where the comma is the decimal mark.
        let semicolons = delimiter == Delimiter::Byte(b';');
        let points_may_group = has_commas || (semicolons && !seen(DecimalMark::Point));
        let checks = [
            (DecimalMark::AmbiguousComma, has_points || !(seen(DecimalMark::Comma) || semicolons)),
            (DecimalMark::AmbiguousPoint, points_may_group && !table.points_are_decimal),
        ];
        let mut ambiguous = checks.into_iter().filter(|&(_, is_ambiguous)| is_ambiguous);
        if let Some((start, cell)) =
            ambiguous.find_map(|(mark, _)| self.marks[mark as usize].as_ref())
        {
            bail!(
                "{}: {} could have a decimal mark or a thousands separator; write {} or {cell}0",
                table.place(*start),
                quoted(cell),
                cell.replace(['.', ','], "")
            );
        }
        Ok(())
    }
}

/// A `#` also starts a name such as "#1" and a spreadsheet's error such as "#DIV/0!", and to skip
/// those rows would lose a charge.
fn is_comment(cells: &[&str], header: &Header) -> bool {
    let Some(rest) = cells.first().and_then(|first| first.trim().strip_prefix('#')) else {
        return false;
    };
    let should_be_number = header.columns[..Role::NUMBERS.len()].contains(&Some(0));
    let is_disabled_row = rest.contains(char::is_lowercase) || number::cell(rest).is_ok();
    let is_prose = cells.len() == 1 || rest.is_empty() || rest.starts_with(' ');
    is_prose || (should_be_number && is_disabled_row)
}

/// A row that is blank but for a note, the header once more where two tables were joined, or the
/// fence under a table that was copied from Markdown.
fn is_filler(cells: &[&str], header: &Header) -> bool {
    let trimmed = || cells.iter().map(|cell| cell.trim());
    let is_note = |column| {
        !header.columns.contains(&Some(column)) && (column < header.width || header.has_margin)
    };
    let is_aligned = header.has_margin
        || (header.delimiter != Delimiter::Whitespace && cells.len() >= header.width);
    trimmed().zip(0..).all(|(cell, column)| cell.is_empty() || (is_aligned && is_note(column)))
        || trimmed().eq(&header.cells)
        || trimmed().eq(["```"])
}
