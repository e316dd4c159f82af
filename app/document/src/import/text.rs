//! Text decoding, line numbers and quotations for messages.

use std::borrow::Cow;

use anyhow::{Result, anyhow, ensure};

const NOT_TEXT: &str = "this is not a text file; save it as UTF-8 text";

/// UTF-8, or the UTF-16 that a byte-order mark names, with every kind of line end as `\n`.
/// `advice` follows the refusal of anything else.
pub fn decode<'a>(bytes: &'a [u8], advice: &str) -> Result<Cow<'a, str>> {
    let refuse = |before: &str, encoding| {
        let line = 1 + with_plain_line_ends(before.into()).matches('\n').count();
        anyhow!("line {line} is not {encoding}; {advice}")
    };
    let text = match Encoded::of(bytes) {
        Encoded::Utf8(bytes) => Cow::Borrowed(str::from_utf8(bytes).map_err(|error| {
            refuse(str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default(), "UTF-8")
        })?),
        Encoded::Utf16(units) => Cow::Owned(String::from_utf16(&units).map_err(|_| {
            let before = char::decode_utf16(units.iter().copied()).map_while(Result::ok);
            refuse(&before.collect::<String>(), "UTF-16")
        })?),
    };
    ensure!(!text.contains('\0'), NOT_TEXT);
    Ok(with_plain_line_ends(text))
}

/// As [`decode`], for a format of which only numbers are kept. A stray byte becomes U+FFFD, which
/// does nothing to a remark and makes a number unreadable.
pub fn decode_numbers(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = with_plain_line_ends(match Encoded::of(bytes) {
        // Validating first is several times faster than the lossy conversion alone.
        Encoded::Utf8(bytes) => {
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
        }
        Encoded::Utf16(units) => String::from_utf16_lossy(&units).into(),
    });
    // A NUL here is no stray byte: records may lie behind it.
    let hides_record = |line: &str| line.bytes().take(2).any(|byte| byte == 0);
    ensure!(!(text.contains('\0') && text.lines().any(hides_record)), NOT_TEXT);
    Ok(text)
}

/// A file's contents after any byte-order mark.
enum Encoded<'a> {
    Utf8(&'a [u8]),
    Utf16(Vec<u16>),
}

impl<'a> Encoded<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        const UNPAIRED_SURROGATE: u16 = 0xd800;
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let (pairs, odd_byte) = bytes.as_chunks();
            let half_unit = odd_byte.iter().map(|_| UNPAIRED_SURROGATE);
            Self::Utf16(pairs.iter().copied().map(unit).chain(half_unit).collect())
        };
        match bytes {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => Self::Utf8(rest),
        }
    }
}

fn with_plain_line_ends(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// The lines of `text`, trimmed, each with its number.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim))
}

/// The user's text in quotes, cut short enough for a message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARACTERS: usize = 40;
    let shown = text.chars().take(MAX_CHARACTERS).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(MAX_CHARACTERS).is_some() { "…" } else { "" };
    format!("\"{}{more}\"", shown.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        for bytes in [&b"\xef\xbb\xbf\xc2\xb5"[..], b"\xff\xfe\xb5\x00", b"\xfe\xff\x00\xb5"] {
            assert_eq!(decode(bytes, "").unwrap(), "µ");
            assert_eq!(decode_numbers(bytes).unwrap(), "µ");
        }
    }

    #[test]
    fn a_bad_byte_is_refused_by_its_line() {
        for (bytes, message) in [
            (&b"\xb5C"[..], "line 1 is not UTF-8; mend it"),
            (b"a\r\nb\rc\n\xc2", "line 4 is not UTF-8; mend it"),
            (b"\xfe\xff\x00\n\x00", "line 2 is not UTF-16; mend it"),
            (b"\xff\xfe\n\x00\n\x00\x00\xdca\x00", "line 3 is not UTF-16; mend it"),
        ] {
            assert_eq!(decode(bytes, "mend it").unwrap_err().to_string(), message);
        }
    }
}
