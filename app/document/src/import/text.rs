//! Text decoding, line numbers and quotations for messages.

use std::borrow::Cow;

use anyhow::{Result, ensure};

/// UTF-8, or what a byte-order mark names, with every kind of line end as `\n`.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        // Validating first is several times faster than the lossy conversion alone.
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map_or_else(|_| String::from_utf8_lossy(rest), Cow::Borrowed)
        }
    };
    ensure!(!text.contains('\0'), "this is not a text file; save it as UTF-8 text");
    let has_returns = text.contains('\r');
    Ok(if has_returns { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'static, str> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let units = pairs.iter().copied().map(unit).chain(odd_byte.iter().map(|_| 0xfffd));
    String::from_utf16_lossy(&units.collect::<Vec<_>>()).into()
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
    fn a_byte_order_mark_names_the_encoding_and_bad_bytes_are_replaced() {
        for (bytes, text) in [
            (&b"\xef\xbb\xbf\xc2\xb5"[..], "µ"),
            (b"\xff\xfe\xb5\x00", "µ"),
            (b"\xfe\xff\x00\xb5", "µ"),
            (b"\xfe\xff\x00\xb5\x00", "µ\u{fffd}"),
            (b"\xb5C", "\u{fffd}C"),
        ] {
            assert_eq!(decode(bytes).unwrap(), text);
        }
    }
}
