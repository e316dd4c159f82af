//! Counts with their nouns, and numbers as people type them.

/// A count with its noun, such as "1 line" or "16,090 charges".
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A whole number with commas between its thousands.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Reads a typed number, which may have a decimal comma, a typographic minus sign or a printed power
/// of ten, or be a fraction. Anything that is not a finite number gives `None`.
pub fn parse(text: &str) -> Option<f64> {
    const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
    let respelt = |character| match character {
        '−' | '–' | '⁻' => '-',
        ',' => '.',
        'x' | '*' | '·' => '×',
        _ => (RAISED.chars().zip('0'..).find(|(raised, _)| *raised == character))
            .map_or(character, |(_, digit)| digit),
    };
    let is_raised = |character| character == '⁻' || RAISED.contains(character);
    let mut plain: String = text.split_whitespace().collect();
    plain.find(is_raised).into_iter().for_each(|power| plain.insert(power, '^'));
    let plain = plain.chars().map(respelt).collect::<String>().replace("×10^", "e");
    let (above, below) = plain.split_once('/').unwrap_or((&plain, "1"));
    let value = above.parse::<f64>().ok()? / below.parse::<f64>().ok()?;
    value.is_finite().then_some(value)
}

#[cfg(test)]
mod tests {
    use document::notation::short;

    use super::*;

    #[test]
    fn numbers_are_short_at_every_scale() {
        let cases = [
            (0.1 + 0.2, "0.3"),
            (-0.0, "0"),
            (-1.23456, "−1.235"),
            (1.5e-10, "1.5e−10"),
            (1_000_001.0, "1000001"),
            (2.5e12, "2.5e12"),
        ];
        for (value, text) in cases {
            assert_eq!(short(value, 4), text);
        }
        assert_eq!(count(1_016_090, "charge"), "1,016,090 charges");
        assert_eq!(count(1, "line"), "1 line");
    }

    #[test]
    fn typed_numbers_are_read_as_meant() {
        for (text, value) in [(" −1,5 ", -1.5), ("+2", 2.0), ("1e−9", 1e-9), ("-1 / 4", -0.25)]
        {
            assert_eq!(parse(text), Some(value), "{text}");
        }
        assert_eq!([parse("1.5×10⁻³"), parse("2 x 10^3")], [Some(1.5e-3), Some(2e3)]);
        for text in ["2²", "2×10", "", "nan", "inf", "1e999", "1/0", "two", "1,000.5"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
