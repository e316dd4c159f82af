//! The text of a table, and how messages point into it.

use std::ops::Range;

/// Stands in a sheet's text for a formula that has no stored result.
pub const UNCALCULATED: &str = "=?";

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub text: &'a str,
    /// Whether it is a workbook's sheet, in which no cell can have slipped into another column.
    pub is_sheet: bool,
    /// Whether the point in a number such as 1.234 is known to be a decimal mark.
    pub points_are_decimal: bool,
}

impl<'a> Table<'a> {
    pub fn of_text(text: &'a str) -> Self {
        Self { text, is_sheet: false, points_are_decimal: false }
    }

    pub(super) fn line_spans(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.text.split_inclusive('\n').map(move |line| {
            end += line.len();
            end - line.len()..end
        })
    }

    /// The line that begins at byte `start`, with its line end.
    pub(super) fn line_from(&self, start: usize) -> &'a str {
        self.text[start..].split_inclusive('\n').next().unwrap_or_default()
    }

    /// Names the first line from byte `start` on that is not blank.
    pub(super) fn place(&self, start: usize) -> String {
        let (before, after) = self.text.as_bytes().split_at(start);
        let blank = after.iter().take_while(|&&byte| byte == b'\n').count();
        let number = 1 + before.iter().filter(|&&byte| byte == b'\n').count() + blank;
        format!("{} {number}", if self.is_sheet { "row" } else { "line" })
    }
}
