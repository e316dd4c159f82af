//! What surrounds a table's rows: a count and notes on units above them, and totals below.

use anyhow::{Result, ensure};

use super::cells::{MAX_HEADER_BYTES, split};
use super::header::Header;
use super::names::{Role, heading};
use super::source::Table;
use crate::import::text::quoted;
use crate::import::unit_notes::UnitNotes;

const TOTALS: [&str; 9] =
    ["total", "totals", "grand total", "total charge", "net charge", "sum", "Σ", "mean", "average"];
const MAX_TOTAL_ROWS: usize = 5;

/// Takes a lone whole number on the first line that is no comment as the number of rows.
pub fn check_count(table: &Table, header: &Header, rows: usize) -> Result<()> {
    let lines = table.line_spans().take_while(|span| span.start < header.body_start);
    let mut lines = lines.map(|span| (span.start, table.text[span].trim()));
    let first = lines.find(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let Some((start, Ok(count))) = first.map(|(start, line)| (start, line.parse::<usize>())) else {
        return Ok(());
    };
    ensure!(
        header.is_named() || header.columns[..Role::NUMBERS.len()].contains(&None),
        "{}: after a count, four columns could be q, x, y, z or x, y, z, q; name the file .pc if \
         it is ORCA's (q first, in e and Å), or else add a header",
        table.place(start)
    );
    ensure!(
        rows >= count || table.is_sheet,
        "the file is cut short: it has {rows} of the {count} rows that {} states; if that is no \
         count, put # before it",
        table.place(start)
    );
    Ok(())
}

/// What the titles say of units, and the comments that begin at the bytes `comments`.
pub fn unit_notes(table: &Table, header: &Header, comments: &[usize]) -> UnitNotes {
    let mut notes = UnitNotes::default();
    let titles = table.line_spans().map(|span| span.start).take_while(|&at| at < header.body_start);
    let titles = titles.filter(|&start| table.line_from(start) != "\n");
    for start in titles.chain(comments.iter().copied()) {
        let (line, place) = (table.text[start..].trim_start_matches('\n'), || table.place(start));
        let line = line.lines().next().unwrap_or_default();
        if Some(start) != header.line_start || (line.starts_with('#') && line.contains(" in ")) {
            notes.read(line, place);
        } else {
            // The unit of a column that is not used is not the table's.
            let is_note =
                |cell: &&String| heading(cell).is_none() && cell.to_lowercase().contains("unit");
            header.cells.iter().filter(is_note).for_each(|cell| notes.read(cell, place));
        }
    }
    notes
}

/// The table without any last rows that sum it up, which would pass for charges with a label.
pub fn without_totals<'a>(
    table: &Table<'a>,
    header: &Header,
    warnings: &mut Vec<String>,
) -> Table<'a> {
    let mut text = table.text;
    for _ in 0..MAX_TOTAL_ROWS {
        let rows = text.trim_end_matches(|c: char| c.is_whitespace() || ",;|".contains(c));
        let start = rows.rfind('\n').map_or(0, |end| end + 1);
        if start <= header.body_start || rows.len() - start > MAX_HEADER_BYTES {
            break;
        }
        let cells = split(&rows[start..], header.delimiter);
        let is_total = |cell: &&String| {
            TOTALS.iter().any(|word| word.eq_ignore_ascii_case(cell.trim_end_matches(':')))
        };
        let Some(word) = cells.iter().find(is_total) else { break };
        warnings.push(format!(
            "{} is skipped, since it is marked {}",
            table.place(start),
            quoted(word)
        ));
        text = &text[..start];
    }
    Table { text, ..*table }
}
