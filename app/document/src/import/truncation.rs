//! Notices a text file that stops in the middle of a number.

use anyhow::{Result, bail};

use super::text::quoted;

/// How far above the last line the format of its columns is looked for.
const SAMPLE_BYTES: usize = 1 << 13;
const MIN_SAMPLE_LINES: usize = 3;

/// Refuses a last line that has no line end, and whose last number is shorter than the fixed number
/// of decimals to which a program padded that column.
pub fn check_last_number(text: &str) -> Result<()> {
    if text.ends_with(char::is_whitespace) {
        return Ok(());
    }
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(SAMPLE_BYTES))..];
    let mut lines = tail.rsplit('\n').map(fields);
    let last = lines.next().unwrap_or_default();
    let [.., before, number] = last[..] else { return Ok(()) };
    let (column, Some(own), Some(1..)) = (last.len() - 1, fraction(number), decimals(before))
    else {
        return Ok(());
    };
    let same_format = |line: Vec<_>| {
        let pair: &[&str] = line.get(column - 1..=column)?;
        fraction(pair[1]).filter(|_| decimals(pair[0]) == decimals(before))
    };
    let above: Vec<_> = lines.map_while(same_format).collect();
    // A program that writes the shortest form of each number never ends one in zero.
    let is_padded = |fraction: &&str| {
        let digits = fraction.split(['e', 'E']).next().unwrap_or_default();
        digits.len() >= 2 && digits.ends_with('0')
    };
    if above.len() >= MIN_SAMPLE_LINES
        && above.iter().all(|fraction| fraction.len() == above[0].len())
        && above.iter().any(is_padded)
        && own.len() < above[0].len()
    {
        bail!(
            "line {}: the file is cut short, for it ends in {} where the lines above have more \
             digits; if it is whole, end it with a line break",
            text.lines().count(),
            quoted(number)
        );
    }
    Ok(())
}

fn fields(line: &str) -> Vec<&str> {
    let has_decimal_commas = line.contains([';', '\t']);
    let separates = |c| " \t;|".contains(c) || (c == ',' && !has_decimal_commas);
    line.split(separates).filter(|field| !field.is_empty()).collect()
}

/// What follows the decimal mark, if `field` is a number.
fn fraction(field: &str) -> Option<&str> {
    field.replace(',', ".").parse::<f64>().ok()?;
    Some(field.split_once(['.', ',']).map_or("", |(_, fraction)| fraction))
}

fn decimals(field: &str) -> Option<usize> {
    fraction(field).map(str::len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_padded_column_shows_a_cut_at_any_digit() {
        for (row, number) in [
            ("0.500 1.250 ", "-0.8340"),
            ("0,5;1,2;", "12,50"),
            ("5.0000e-01,1.2500e+00,", "2.5000e-09"),
        ] {
            let whole = format!("x y q\n{}{row}{number}", format!("{row}{number}\n").repeat(3));
            assert!(check_last_number(&whole).is_ok());
            for kept in (1..number.len()).filter(|&kept| fraction(&number[..kept]).is_some()) {
                let cut = &whole[..whole.len() - number.len() + kept];
                assert!(check_last_number(cut).unwrap_err().to_string().starts_with("line 5"));
            }
        }
    }

    #[test]
    fn numbers_in_their_shortest_form_need_no_last_line_end() {
        for text in
            ["0.5,0.25\n1.5,0.75\n2.5,1.25\n3.5,0.5", "0,0.50\n1,0.25\n2,0.10\n3,1", "1", ""]
        {
            assert!(check_last_number(text).is_ok(), "{text}");
        }
    }
}
