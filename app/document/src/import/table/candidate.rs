//! One of a table's first lines, split by one delimiter: a possible header or first row.

use std::ops::Range;

use super::cells::{Delimiter, split};
use super::names::{Role, heading};
use crate::import::lookalikes::names_other_quantity;
use crate::import::number;

const COMMENT_MARKS: [char; 4] = ['#', '%', '!', '/'];
/// Words that make a line a sentence about the columns, rather than a list of them.
const SENTENCE_WORDS: [&str; 7] = ["in", "and", "at", "are", "of", "the", "with"];

#[derive(Clone)]
pub struct Candidate {
    pub span: Range<usize>,
    pub delimiter: Delimiter,
    pub cells: Vec<String>,
    pub is_comment: bool,
    /// How many cells are numbers.
    pub numbers: usize,
    /// The columns of the cells that are not empty.
    pub filled: Vec<usize>,
    /// Each with its column.
    roles: Vec<(Role, usize)>,
}

impl Candidate {
    pub fn new(text: &str, span: Range<usize>, delimiter: Delimiter) -> Self {
        let line = &text[span.clone()];
        let comment = line.trim_start_matches(' ').strip_prefix(COMMENT_MARKS);
        let comment = comment.filter(|rest| !starts_with_spreadsheet_error(rest));
        let line = comment.map_or(line, |rest| rest.trim_start_matches(COMMENT_MARKS));
        Self::of_cells(span, delimiter, split(without_lead_in(line), delimiter), comment.is_some())
    }

    fn of_cells(
        span: Range<usize>,
        delimiter: Delimiter,
        cells: Vec<String>,
        is_comment: bool,
    ) -> Self {
        let numbers = cells.iter().filter(|cell| number::cell(cell).is_ok()).count();
        let filled = (0..cells.len()).filter(|&column| !cells[column].is_empty()).collect();
        let roles = cells.iter().zip(0..).filter_map(|(cell, at)| Some((heading(cell)?.0, at)));
        Self { span, delimiter, is_comment, numbers, filled, roles: roles.collect(), cells }
    }

    /// This line with the names that stand `above` its empty cells, as merged cells leave them.
    pub fn merged_with(&self, above: &Self) -> Self {
        let mut cells = self.cells.clone();
        for &(role, column) in &above.roles {
            cells.resize(cells.len().max(column + 1), String::new());
            if cells[column].is_empty() && self.missing(&[role]).is_some() {
                cells[column].clone_from(&above.cells[column]);
            }
        }
        Self::of_cells(self.span.clone(), self.delimiter, cells, self.is_comment)
    }

    pub fn is_numeric(&self) -> bool {
        self.numbers >= 2 && self.numbers == self.filled.len() && !self.is_comment
    }

    /// Whether it is a row like `row` with a faulty cell, which it would be wrong to skip as a title.
    pub fn is_faulty_row_like(&self, row: &Self) -> bool {
        let starts_as_number = |cell: &str| {
            cell.starts_with(|c: char| c.is_ascii_digit() || "+-−.#".contains(c))
                || cell.parse::<f64>().is_ok()
        };
        // Not the title "Run 3 2024".
        let is_as_wide = self.filled.len() == row.filled.len();
        let is_row = self.numbers >= row.numbers
            || (is_as_wide && self.numbers >= 3)
            || (is_as_wide && starts_as_number(&self.cells[self.filled[0]]));
        (self.delimiter, self.is_comment) == (row.delimiter, false) && self.numbers >= 2 && is_row
    }

    pub fn role_count(&self) -> usize {
        self.roles.len()
    }

    pub fn missing(&self, needed: &[Role]) -> Option<Role> {
        needed.iter().copied().find(|&role| self.roles.iter().all(|own| own.0 != role))
    }

    pub fn is_sentence(&self) -> bool {
        let is_prose = self.delimiter == Delimiter::Whitespace || self.is_comment;
        let mut words = self.cells.iter().flat_map(|cell| cell.split_whitespace());
        is_prose && words.any(|word| SENTENCE_WORDS.contains(&word))
    }

    /// Lower is more like a header. A title may mention x, y and q too, but among other words.
    pub fn header_rank(&self) -> (bool, bool, usize) {
        (self.is_sentence(), self.is_comment, self.filled.len() - self.roles.len())
    }

    /// Whether it names the columns of `row`, even if not the needed ones.
    pub fn names_columns_of(&self, row: Option<&Self>, needed: &[Role]) -> bool {
        let is_prose = self.delimiter == Delimiter::Whitespace || self.is_comment;
        let is_as_wide = row.is_some_and(|row| row.filled.len() == self.filled.len());
        // In "x and y in m", m is no mass.
        let mut names = self.cells.iter().take_while(|cell| *cell != "in");
        let names_other = names.any(|cell| names_other_quantity(cell));
        (self.roles.len() >= 2 && (names_other || !self.is_sentence()))
            || (names_other && is_as_wide && !self.is_sentence())
            || (self.filled.len() >= needed.len() && !is_prose)
    }

    /// This header's cells over the columns of `row`, if the two belong together. A header that was
    /// typed, as a comment often is, may have another delimiter than its rows.
    pub fn cells_over(&self, row: &Self) -> Option<Vec<String>> {
        let is_prose = self.delimiter == Delimiter::Whitespace || self.is_comment;
        let reaches =
            |&(role, column): &(Role, usize)| role == Role::Label || column < row.cells.len();
        if self.delimiter == row.delimiter && (!is_prose || self.roles.iter().all(reaches)) {
            return Some(self.cells.clone());
        }
        let is_row = row.is_numeric() || (self.is_comment && row.numbers + 1 == row.filled.len());
        (is_row && self.filled.len() == row.filled.len()).then(|| {
            let mut cells = vec![String::new(); row.cells.len()];
            for (&own, &column) in self.filled.iter().zip(&row.filled) {
                cells[column].clone_from(&self.cells[own]);
            }
            cells
        })
    }
}

/// As `DIV/0!`, `NAME?` and `N/A` do, after their `#`.
fn starts_with_spreadsheet_error(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_uppercase() || "/0".contains(c));
    text.starts_with("N/A") || (rest.len() < text.len() && rest.starts_with(['!', '?']))
}

/// The list in "columns: x y q" or "the columns are x y q".
fn without_lead_in(line: &str) -> &str {
    let is_lead_in = |(lead, _): &(&str, &str)| {
        let is_word = |word: &str| word.chars().all(char::is_alphabetic) && heading(word).is_none();
        lead.split(' ').all(is_word)
    };
    let marks = [": ", ":\t", " = ", " are "];
    marks
        .iter()
        .find_map(|mark| line.split_once(mark).filter(is_lead_in))
        .map_or(line, |parts| parts.1)
}
