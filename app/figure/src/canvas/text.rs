//! Lines of text, measured and outlined in the built-in font.

use std::sync::LazyLock;

use document::notation;
use glam::Vec2;
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use super::colour::Colour;
use super::path::{Path, Segment};

pub static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(assets::FONT, 0).expect("the built-in font is sound"));

/// Half the height of a digit, in ems.
const HALF_DIGIT: f32 = 0.364;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

impl Align {
    /// The fraction of a text's width that lies before its anchor.
    pub fn fraction(self) -> f32 {
        match self {
            Self::Left => 0.0,
            Self::Centre => 0.5,
            Self::Right => 1.0,
        }
    }
}

/// One line of text. `at` is level with the middle of its digits.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub text: String,
    pub at: Vec2,
    pub size: f32,
    pub colour: Colour,
    pub align: Align,
    /// Radians clockwise about `at`.
    pub angle: f32,
    /// The colour of a box behind it, which keeps it legible over lines. The display list adds it
    /// as an item of its own.
    pub background: Option<Colour>,
}

impl Text {
    /// Line breaks and other control characters become spaces.
    pub fn new(text: impl Into<String>, at: Vec2, size: f32, colour: Colour) -> Self {
        let text = text.into().replace(char::is_control, " ");
        Self { text, at, size, colour, align: Align::Centre, angle: 0.0, background: None }
    }

    pub(crate) fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    pub(crate) fn with_background(self, background: Colour) -> Self {
        Self { background: Some(background), ..self }
    }

    pub fn width(&self) -> f32 {
        width(&self.text, self.size)
    }

    /// The point that is `along` the baseline from the anchor.
    pub fn on_baseline(&self, along: f32) -> Vec2 {
        self.placed(Vec2::new(along, HALF_DIGIT * self.size))
    }

    /// Where the baseline begins.
    pub fn start(&self) -> Vec2 {
        self.on_baseline(-self.width() * self.align.fraction())
    }

    /// The glyphs as shapes, to be filled by the non-zero rule.
    pub fn outline(&self) -> Path {
        let mut outliner = Outliner { path: Path::default(), origin: Vec2::ZERO, last: Vec2::ZERO };
        for glyph in self.text.chars().map(glyph) {
            FACE.outline_glyph(glyph, &mut outliner);
            outliner.origin.x += advance(glyph);
        }
        let (start, turn) = (self.start(), Vec2::from_angle(self.angle));
        outliner.path.mapped(|at| start + turn.rotate(Vec2::new(at.x, -at.y) * self.size))
    }

    pub(super) fn background_path(&self) -> Path {
        let (width, pad) = (self.width(), Vec2::new(0.22, 0.62) * self.size);
        let left = -width * self.align.fraction();
        let (min, max) = (Vec2::X * left - pad, Vec2::X * (left + width) + pad);
        Path::rounded_rectangle(min, max, 0.22 * self.size).mapped(|at| self.placed(at))
    }

    fn placed(&self, offset: Vec2) -> Vec2 {
        self.at + Vec2::from_angle(self.angle).rotate(offset)
    }
}

/// A character's glyph. Those that the font lacks get glyph 0, a box.
pub fn glyph(character: char) -> GlyphId {
    FACE.glyph_index(character).unwrap_or_default()
}

/// In ems.
pub fn advance(glyph: GlyphId) -> f32 {
    f32::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)) / f32::from(FACE.units_per_em())
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().map(glyph).map(advance).sum::<f32>() * size
}

/// Breaks `text` at spaces into lines that fit in `max_width`.
pub fn wrap(text: &str, size: f32, max_width: f32) -> Vec<String> {
    notation::wrap(text, max_width, |part| width(part, size))
}

/// Collects outlines in ems, with y up.
struct Outliner {
    path: Path,
    origin: Vec2,
    last: Vec2,
}

impl Outliner {
    fn point(&mut self, x: f32, y: f32) -> Vec2 {
        self.last = self.origin + Vec2::new(x, y) / f32::from(FACE.units_per_em());
        self.last
    }
}

impl OutlineBuilder for Outliner {
    fn move_to(&mut self, x: f32, y: f32) {
        let segment = Segment::Move(self.point(x, y));
        self.path.0.push(segment);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let segment = Segment::Line(self.point(x, y));
        self.path.0.push(segment);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let (from, control, to) = (self.last, self.point(x1, y1), self.point(x, y));
        let [a, b] = [from, to].map(|end| control.lerp(end, 1.0 / 3.0));
        self.path.0.push(Segment::Cubic(a, b, to));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let segment = Segment::Cubic(self.point(x1, y1), self.point(x2, y2), self.point(x, y));
        self.path.0.push(segment);
    }

    fn close(&mut self) {
        self.path.0.push(Segment::Close);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_font_has_the_signs_of_the_subject() {
        let missing: String = "−×µμÅεΦπλσ₀⁻⁰¹²³⁴⁵⁶⁷⁸⁹→←↑↓…·°±∞≈"
            .chars()
            .filter(|&character| glyph(character).0 == 0)
            .collect();
        assert_eq!(missing, "");
    }

    #[test]
    fn wrapped_lines_fit_and_lose_no_word() {
        let text = "Field lines leave positive charges and end on negative ones";
        let lines = wrap(text, 13.0, 120.0);
        assert!(lines.len() > 2 && lines.iter().all(|line| width(line, 13.0) <= 120.0));
        assert_eq!(lines.join(" "), text);
    }
}
