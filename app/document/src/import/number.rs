//! Numbers as programs write them and as people type them.

use anyhow::{Context, Result, ensure};
use compute::scene::Charge;
use glam::DVec3;

use super::text::quoted;

/// Separators of thousands that can never be a decimal mark.
const THOUSANDS_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

/// A finite number with a decimal point. Typographic minus signs, Fortran's `1D-3` and
/// Mathematica's `1*^-3` are read too.
#[inline]
pub fn parse_number(text: &str) -> Result<f64> {
    let respelt =
        || text.replace(['−', '–', '‑'], "-").replace(['D', 'd'], "e").replace("*^", "e").parse();
    let value: f64 = (text.parse().or_else(|_| respelt()).ok())
        .with_context(|| format!("{} is not a number", quoted(text)))?;
    ensure!(value.is_finite(), "{} is not a finite number", quoted(text));
    Ok(value)
}

/// A charge from the texts of x, y, z and q.
pub fn charge([x, y, z, q]: [&str; 4]) -> Result<Charge> {
    let at = DVec3::new(parse_number(x)?, parse_number(y)?, parse_number(z)?);
    Ok(Charge { at, q: parse_number(q)? })
}

/// What a cell shows about the decimal mark of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    None,
    Point,
    Comma,
    /// As in 1.234, where the point could also separate thousands.
    AmbiguousPoint,
    /// As in 1,234.
    AmbiguousComma,
}

/// A spreadsheet's cell in any locale. A lone point or comma is taken as the decimal mark.
#[inline]
pub fn cell(text: &str) -> Result<(f64, DecimalMark)> {
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((value, lone_mark(text, b'.'))),
        _ => {
            // A row's last cell may carry a comment, or the semicolon with which MATLAB ends a row.
            let bare = text.split(" #").next().unwrap_or(text).trim_end_matches([';', ' ']);
            localised(bare).map_or_else(|| Ok((parse_number(text)?, DecimalMark::None)), Ok)
        }
    }
}

fn localised(text: &str) -> Option<(f64, DecimalMark)> {
    let once = |at: &usize| text.bytes().filter(|&b| b == text.as_bytes()[*at]).count() == 1;
    let decimal = text.rfind(['.', ',']).filter(once);
    let (whole, fraction) = text.split_at(decimal.unwrap_or(text.len()));
    let mut groups = whole.split(|c| c == '.' || c == ',' || THOUSANDS_SEPARATORS.contains(&c));
    let mut digits = groups.next()?.to_owned();
    let leading = digits.bytes().filter(u8::is_ascii_digit).count();
    for group in groups {
        let is_thousands = (1..=3).contains(&leading) && group.len() == 3;
        digits += Some(group).filter(|_| is_thousands)?;
    }
    let mark = fraction.bytes().next().map_or(DecimalMark::None, |mark| lone_mark(text, mark));
    Some((parse_number(&(digits + &fraction.replace(',', "."))).ok()?, mark))
}

#[inline]
fn lone_mark(text: &str, mark: u8) -> DecimalMark {
    let digits = text.trim_start_matches(['+', '-', '−', '–', '‑']).as_bytes();
    let Some(at) = digits.iter().position(|&byte| byte == mark) else { return DecimalMark::None };
    let could_be_thousands = (1..=3).contains(&at)
        && digits.len() == at + 4
        && digits[0] != b'0'
        && digits[at + 1..].iter().all(u8::is_ascii_digit);
    match (mark, could_be_thousands) {
        (b'.', false) => DecimalMark::Point,
        (b'.', true) => DecimalMark::AmbiguousPoint,
        (_, false) => DecimalMark::Comma,
        (_, true) => DecimalMark::AmbiguousComma,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_of_any_locale() {
        for (text, value, mark) in [
            ("12", 12.0, DecimalMark::None),
            ("−1,5", -1.5, DecimalMark::Comma),
            ("+2.5E-03", 0.0025, DecimalMark::Point),
            ("1,5e3", 1500.0, DecimalMark::Comma),
            ("1.5D+1", 15.0, DecimalMark::Point),
            ("0,125", 0.125, DecimalMark::Comma),
            ("1,234", 1.234, DecimalMark::AmbiguousComma),
            ("-1.234", -1.234, DecimalMark::AmbiguousPoint),
            ("1,234.5", 1234.5, DecimalMark::Point),
            ("1.234,567", 1234.567, DecimalMark::Comma),
            ("1\u{202f}234,5", 1234.5, DecimalMark::Comma),
            ("1'234'567", 1_234_567.0, DecimalMark::None),
        ] {
            assert_eq!(cell(text).unwrap(), (value, mark), "{text}");
        }
    }

    #[test]
    fn what_is_no_finite_number_is_refused() {
        for text in ["", "nan", "inf", "1e999", "1,2,3", "1 2", "1.2.3", "5 cm", "(1)", "-", "1/2"]
        {
            assert!(cell(text).is_err(), "{text}");
        }
    }
}
