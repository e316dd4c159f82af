//! Text of several lines.

use document::markup::{self, Kind};
use glam::Vec2;
use unicode_segmentation::UnicodeSegmentation;

use super::line::Text;
use super::setting::layout;

/// The space between the boxes of two lines, in ems.
const LEADING: f32 = 0.08;

/// Lines, one under another, centred on a point as a block.
#[derive(Clone, Debug)]
pub struct Paragraph {
    pub lines: Vec<Text>,
    pub size: Vec2,
}

impl Paragraph {
    /// Sets `text` in the look of `model`, which also gives the centre.
    pub fn new(text: &str, model: &Text, max_width: f32) -> Self {
        let line = |text| Text { text, at: Vec2::ZERO, ..model.clone() };
        let mut lines: Vec<_> = wrap(text, model, max_width).into_iter().map(line).collect();
        let (mut size, gap) = (Vec2::ZERO, LEADING * model.size);
        for line in &mut lines {
            let [min, max] = line.extent();
            line.at.y = size.y - min.y;
            size = Vec2::new(size.x.max(max.x - min.x), line.at.y + max.y + gap);
        }
        size.y = (size.y - gap).max(0.0);
        let corner = model.at + size * Vec2::new(model.align.fraction() - 0.5, -0.5);
        Self { lines, size }.moved(corner)
    }

    /// As [`Self::new`], with lines of about equal length.
    pub fn balanced(text: &str, model: &Text, max_width: f32) -> Self {
        let count = |width: f32| wrap(text, model, width).len();
        let (fewest, mut narrower) = (count(max_width), (8..24u8).map(|k| f32::from(k) / 24.0));
        let fraction = narrower.find(|fraction| count(max_width * fraction) == fewest);
        Self::new(text, model, max_width * fraction.unwrap_or(1.0))
    }

    pub fn moved(mut self, by: Vec2) -> Self {
        self.lines.iter_mut().for_each(|line| line.at += by);
        self
    }
}

/// Breaks markup at its line breaks, and at spaces to fit `max_width` in the look of `model`. A
/// formula is never broken, and a word only if it is too long for any line.
pub fn wrap(text: &str, model: &Text, max_width: f32) -> Vec<String> {
    let width = |part: &str| layout(part, model.typeface).width * model.size;
    let mut lines = Vec::new();
    for words in words_by_line(text) {
        let (mut line, mut used) = (String::new(), 0.0);
        for atoms in words {
            let word = atoms.concat();
            let parts = if width(&word) > max_width { atoms } else { vec![word.as_str()] };
            for (index, part) in parts.into_iter().enumerate() {
                let space = if index == 0 && !line.is_empty() { " " } else { "" };
                used += width(space) + width(part);
                if used > max_width && !line.is_empty() {
                    lines.push(std::mem::take(&mut line));
                    used = width(part);
                } else {
                    line.push_str(space);
                }
                line.push_str(part);
            }
        }
        lines.push(line);
    }
    lines
}

/// Each word is a list of parts that can't be broken: formulas and graphemes.
fn words_by_line(text: &str) -> Vec<Vec<Vec<&str>>> {
    let (text, mut atoms) = (text.trim(), Vec::new());
    for span in markup::spans(text) {
        let mut rest = &text[span.bytes];
        while let Some(grapheme) = rest.graphemes(true).next() {
            let length = match span.kind {
                Kind::Plain if rest.starts_with(r"\$") => 2,
                Kind::Plain => grapheme.len(),
                _ => rest.len(),
            };
            atoms.push(&rest[..length]);
            rest = &rest[length..];
        }
    }
    let is_space = |atom: &&str| atom.chars().all(|it| it.is_ascii_whitespace());
    let lines = atoms.split(|atom| matches!(*atom, "\n" | "\r\n")).filter(|_| !text.is_empty());
    let words = lines.map(|line| line.split(is_space).filter(|word| !word.is_empty()));
    words.map(|words| words.map(<[_]>::to_vec).collect()).collect()
}
