//! Finds a table's header and first row among any titles, and the delimiter of its cells.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::candidate::Candidate;
use super::cells::{Delimiter, MAX_HEADER_BYTES};
use super::names::Role;
use super::source::Table;
use crate::import::number;
use crate::import::text::quoted;

/// Semicolons and tabs come first, since their tables may hold decimal commas.
const DELIMITERS: [Delimiter; 5] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b','),
    Delimiter::Byte(b'|'),
    Delimiter::Whitespace,
];
const MAX_TITLE_LINES: usize = 1000;

/// How a table begins.
pub struct Top {
    pub delimiter: Delimiter,
    /// The header's line, if there is one.
    pub header: Option<Range<usize>>,
    /// The header's cells, or else those of the first row.
    pub cells: Vec<String>,
    /// The byte at which the rows begin.
    pub body_start: usize,
}

impl Top {
    pub fn find(table: &Table, needed: &[Role]) -> Result<Self> {
        // Lines that name every needed column, and the others that may matter.
        let (mut headers, mut others) = (Vec::<Candidate>::new(), Vec::new());
        let mut previous: Option<[Candidate; 5]> = None;
        for span in table.line_spans().take(MAX_TITLE_LINES) {
            ensure!(
                span.len() <= MAX_HEADER_BYTES,
                "{} is too long for a table",
                table.place(span.start)
            );
            let line =
                DELIMITERS.map(|delimiter| Candidate::new(table.text, span.clone(), delimiter));
            let rows = line.iter().filter(|row| row.numbers >= 2 && !row.is_comment);
            let pairs = rows.flat_map(|row| {
                headers
                    .iter()
                    .rev()
                    .filter_map(move |header| Some((header, row, header.cells_over(row)?)))
            });
            if let Some((header, row, cells)) =
                pairs.min_by_key(|(header, ..)| header.header_rank())
            {
                return Ok(Self { delimiter: row.delimiter, cells, ..Self::under(header) });
            }
            if let Some(row) = line.iter().find(|row| row.is_numeric()) {
                let names = headers.iter().filter(|header| !header.is_sentence());
                if let Some(header) = names.min_by_key(|header| header.header_rank()) {
                    return Ok(Self::under(header));
                }
                return Self::unnamed(table, row, &others, needed);
            }
            for (index, candidate) in line.iter().enumerate() {
                let is_partial = candidate.role_count() >= 2 && candidate.missing(needed).is_some();
                let candidate = match &previous {
                    Some(above) if is_partial && candidate.delimiter != Delimiter::Whitespace => {
                        candidate.merged_with(&above[index])
                    }
                    _ => candidate.clone(),
                };
                if candidate.missing(needed).is_none() {
                    headers.push(candidate);
                } else if candidate.filled.len() >= 2 {
                    others.push(candidate);
                }
            }
            previous = Some(line);
        }
        let Some(header) = headers.iter().min_by_key(|header| header.header_rank()) else {
            reject_partial_header(table, &others, None, needed)?;
            let names: Vec<_> = needed.iter().map(|role| role.name()).collect();
            bail!("no header names the columns {}", names.join(", "));
        };
        Ok(Self::under(header))
    }

    fn under(header: &Candidate) -> Self {
        let Candidate { span, delimiter, cells, .. } = header.clone();
        Self { delimiter, body_start: span.end, header: Some(span), cells }
    }

    fn unnamed(
        table: &Table,
        row: &Candidate,
        above: &[Candidate],
        needed: &[Role],
    ) -> Result<Self> {
        let first = above.iter().find(|line| line.is_faulty_row_like(row)).unwrap_or(row);
        let titles = above.partition_point(|line| line.span.start < first.span.start);
        reject_partial_header(table, &above[..titles], Some(row), needed)?;
        let (delimiter, cells, body_start) = (row.delimiter, row.cells.clone(), first.span.start);
        Ok(Self { delimiter, header: None, cells, body_start })
    }
}

/// Under a header with other names, the columns must not be taken by their position.
fn reject_partial_header(
    table: &Table,
    lines: &[Candidate],
    row: Option<&Candidate>,
    needed: &[Role],
) -> Result<()> {
    let headers = lines.iter().filter(|line| line.names_columns_of(row, needed));
    if let Some(header) = headers.max_by_key(|header| header.role_count())
        && let Some(role) = header.missing(needed)
    {
        let (place, text) =
            (table.place(header.span.start), table.text[header.span.clone()].trim());
        let mut filled = header.filled.iter().map(|&column| &header.cells[column]);
        if header.numbers >= 2
            && let Some(cell) = filled.find(|cell| number::cell(cell).is_err())
        {
            bail!("{place}: {} is not a number, and no header names the columns", quoted(cell));
        }
        bail!("{place}: the header {} has no column {}", quoted(text), role.name());
    }
    Ok(())
}
