//! The text of labels, notes and captions: LaTeX maths between dollars, and `\$` for a dollar.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// `$…$`.
    Inline,
    /// `$$…$$`, with full-size fractions and integrals.
    Display,
    /// Opening dollars that nothing closes. What follows them is plain.
    Unclosed,
}

/// A stretch of a text, with any dollars round it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

impl Span {
    /// The bytes of its formula, if it is one.
    pub fn formula(&self) -> Option<Range<usize>> {
        let dollars = match self.kind {
            Kind::Inline => 1,
            Kind::Display => 2,
            Kind::Plain | Kind::Unclosed => return None,
        };
        Some(self.bytes.start + dollars..self.bytes.end - dollars)
    }
}

/// Divides all of `text` into plain stretches and formulas.
pub fn spans(text: &str) -> impl Iterator<Item = Span> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (kind, length) = first_span(Some(&text[start..]).filter(|rest| !rest.is_empty())?);
        start += length;
        Some(Span { kind, bytes: start - length..start })
    })
}

fn first_span(text: &str) -> (Kind, usize) {
    let mut dollars = text.match_indices('$').map(|(at, _)| at);
    let (kind, delimiter) = match dollars.find(|&at| !text[..at].ends_with('\\')) {
        Some(0) if text.starts_with("$$") => (Kind::Display, "$$"),
        Some(0) => (Kind::Inline, "$"),
        opening => return (Kind::Plain, opening.unwrap_or(text.len())),
    };
    let mut at = delimiter.len();
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with(delimiter.as_bytes()) {
            return (kind, at + delimiter.len());
        }
        at += if rest[0] == b'\\' { 2 } else { 1 };
    }
    (Kind::Unclosed, delimiter.len())
}

/// Whether all of it is plain.
pub fn is_plain(text: &str) -> bool {
    spans(text).all(|span| span.kind == Kind::Plain)
}

/// The markup that shows `plain` just as it is.
pub fn escape(plain: &str) -> String {
    plain.replace('$', r"\$")
}

/// The inverse of [`escape`].
pub fn unescape(text: &str) -> String {
    text.replace(r"\$", "$")
}

/// For where maths can't be set, such as a terminal: dollars are plain, and formulas stay LaTeX.
pub fn readable(text: &str) -> String {
    let part = |Span { kind, bytes }| match kind {
        Kind::Plain => unescape(&text[bytes]),
        _ => text[bytes].to_owned(),
    };
    spans(text).map(part).collect()
}

/// Cuts `text` short after so many characters outside formulas, and a few times as many in all.
pub fn truncated(text: &str, max_characters: usize) -> String {
    let mut left = max_characters;
    for Span { kind, bytes } in spans(text) {
        let part = &text[bytes.clone()];
        let end = match kind {
            Kind::Plain => part.char_indices().nth(left).map(|(at, _)| bytes.start + at),
            _ => (bytes.end > 8 * max_characters).then_some(bytes.start),
        };
        if let Some(end) = end {
            return format!("{}…", &text[..end]);
        }
        left -= if kind == Kind::Plain { part.chars().count() } else { 0 };
    }
    text.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Vec<(Kind, &str)> {
        spans(text).map(|span| (span.kind, &text[span.bytes])).collect()
    }

    #[test]
    fn dollars_open_and_close_formulas() {
        use Kind::*;
        assert_eq!(
            parts(r"a \$ $b\$\é$$c$ $$d$$ $é\"),
            [
                (Plain, r"a \$ "),
                (Inline, r"$b\$\é$"),
                (Inline, "$c$"),
                (Plain, " "),
                (Display, "$$d$$"),
                (Plain, " "),
                (Unclosed, "$"),
                (Plain, r"é\"),
            ]
        );
    }

    #[test]
    fn any_text_reads_the_same_once_it_is_escaped() {
        for code in 0..3usize.pow(6) {
            let text: String = (0..6).map(|k| ['$', '\\', 'é'][code / 3usize.pow(k) % 3]).collect();
            assert!(is_plain(&escape(&text)));
            assert_eq!(readable(&escape(&text)), text);
        }
    }

    #[test]
    fn a_formula_is_never_cut() {
        assert_eq!(truncated(r"ab$\frac12$cdé", 4), r"ab$\frac12$cd…");
        assert_eq!(truncated(&format!("a${}$", "x".repeat(99)), 4), "a…");
    }
}
