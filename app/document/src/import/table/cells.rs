//! Splits the lines of a table into cells.

use super::names::Role;

/// What separates cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    Whitespace,
}

pub fn csv_reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

/// The trimmed cells of one line.
pub fn split(line: &str, delimiter: Delimiter) -> Vec<String> {
    let Delimiter::Byte(byte) = delimiter else {
        let mut cells: Vec<String> = Vec::new();
        for word in line.split_whitespace() {
            match cells.last_mut() {
                Some(name) if word.starts_with(['(', '[']) && Role::named(name).is_some() => {
                    name.push_str(word);
                }
                _ => cells.push(word.to_owned()),
            }
        }
        // NumPy writes its header as a comment.
        cells.drain(..usize::from(cells.first().is_some_and(|first| first == "#")));
        return cells;
    };
    if !line.contains('"') {
        return line.split(char::from(byte)).map(|cell| cell.trim().to_owned()).collect();
    }
    let record = csv_reader(line, byte).into_records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| cell.trim().to_owned()).collect()
}
