//! Bytes as text, and places in that text for messages.

use std::borrow::Cow;

use anyhow::{Result, ensure};

/// UTF-8, or what a byte-order mark names, with every kind of line end as `\n`.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!text.contains('\0'), "this is not a text file; save it as UTF-8 text");
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

/// The lines of `text`, trimmed, each with its number.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim))
}

/// The user's text in quotes, cut short enough for a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("\"{}{more}\"", shown.collect::<String>())
}
