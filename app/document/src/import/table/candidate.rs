//! Delimiter sniffing: a table's first lines, split by each delimiter in turn.

use std::ops::Range;

use anyhow::{Result, bail};

use super::cells::{Delimiter, split};
use super::names::{Role, heading};
use crate::import::number;
use crate::import::text::quoted;

/// One line split by one delimiter: a possible header or first row.
pub struct Candidate {
    pub line: usize,
    pub span: Range<usize>,
    pub delimiter: Delimiter,
    pub cells: Vec<String>,
    /// How many cells are numbers.
    pub numbers: usize,
    filled: usize,
    roles: Vec<Role>,
}

impl Candidate {
    pub fn new(text: &str, span: Range<usize>, line: usize, delimiter: Delimiter) -> Self {
        let cells = split(&text[span.clone()], delimiter);
        let numbers = cells.iter().filter(|cell| number::cell(cell).is_ok()).count();
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let roles = cells.iter().filter_map(|cell| Some(heading(cell)?.0)).collect();
        Self { line, span, delimiter, cells, numbers, filled, roles }
    }

    fn is_comment(&self, text: &str) -> bool {
        text[self.span.clone()].trim_start().starts_with('#')
    }

    pub fn is_numeric(&self, text: &str) -> bool {
        self.filled >= 2 && self.numbers == self.filled && !self.is_comment(text)
    }

    /// Whether it names columns, even if not the `needed` ones.
    pub fn could_be_header(&self, text: &str, needed: &[Role]) -> bool {
        let is_prose = self.delimiter == Delimiter::Whitespace || self.is_comment(text);
        self.roles.len() >= 2 || (self.filled >= needed.len() && !is_prose)
    }

    fn missing(&self, needed: &[Role]) -> Option<Role> {
        needed.iter().copied().find(|role| !self.roles.contains(role))
    }

    /// A title may mention x, y and q too, but among more words that name no column.
    pub fn best_header<'a>(candidates: &'a [Self], needed: &[Role]) -> Option<&'a Self> {
        let complete = candidates.iter().filter(|candidate| candidate.missing(needed).is_none());
        complete.min_by_key(|candidate| candidate.filled - candidate.roles.len())
    }

    /// Under a header with other names, the columns must not be taken by their position.
    pub fn reject_partial_header(candidates: &[Self], text: &str, needed: &[Role]) -> Result<()> {
        let nearest = candidates.iter().max_by_key(|candidate| candidate.roles.len());
        if let Some((candidate, role)) =
            nearest.and_then(|near| Some((near, near.missing(needed)?)))
        {
            let (line, header) = (candidate.line, quoted(text[candidate.span.clone()].trim()));
            bail!("line {line}: the header {header} has no column {}", role.name());
        }
        Ok(())
    }
}

pub fn line_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').map(move |line| {
        end += line.len();
        end - line.len()..end
    })
}
