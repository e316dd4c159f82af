//! Splits the lines of a table into cells.

/// The longest line that is searched for a header.
pub const MAX_HEADER_BYTES: usize = 1 << 16;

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
        let words = line.split_whitespace().filter(|&word| word != ";");
        for word in words {
            match cells.last_mut() {
                Some(last)
                    if word.starts_with('#') && (word == "#" || last.parse::<f64>().is_ok()) =>
                {
                    break;
                }
                Some(name)
                    if word.starts_with(['(', '[']) && name.starts_with(char::is_alphabetic) =>
                {
                    name.push_str(word);
                }
                _ => cells.push(word.to_owned()),
            }
        }
        return cells;
    };
    if !line.contains('"') {
        return line.split(char::from(byte)).map(|cell| cell.trim().to_owned()).collect();
    }
    let record = csv_reader(line, byte).into_records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| cell.trim().to_owned()).collect()
}
