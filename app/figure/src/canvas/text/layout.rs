//! A line that has been set: what painters are given.

use std::ops::Range;

use glam::Vec2;

use super::font::Font;
use super::outline::Outline;
use crate::canvas::colour::Colour;

/// Glyphs and rules in ems, from the start of the baseline, with y down.
#[derive(Default)]
pub struct Layout {
    pub runs: Vec<Run>,
    /// Fraction bars, arrows and other shapes that are in no font. They lie under the glyphs.
    pub rules: Vec<(Outline, Option<Colour>)>,
    pub width: f32,
    /// How far its formulas reach above and below the baseline.
    pub ascent: f32,
    pub descent: f32,
    /// The characters that a reader sees, for searching and copying.
    pub characters: String,
    pub has_right_to_left: bool,
    pub errors: Vec<MathsError>,
    /// A character that no font has.
    pub missing: Option<char>,
}

/// Glyphs of one font, size and colour. With no colour of their own they take the text's.
pub struct Run {
    pub font: &'static Font,
    pub size: f32,
    pub colour: Option<Colour>,
    pub glyphs: Vec<Glyph>,
}

pub struct Glyph {
    pub id: u16,
    pub at: Vec2,
    pub outline: Outline,
    /// The bytes of [`Layout::characters`] that it shows. In a cluster, the first glyph has all.
    pub bytes: Range<usize>,
}

/// What is wrong with a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MathsError {
    /// The bytes of the markup that are at fault.
    pub bytes: Range<usize>,
    pub message: String,
}

/// An outline with its origin, its scale and any colour of its own.
pub type Shape<'a> = (&'a Outline, Vec2, f32, Option<Colour>);

impl Layout {
    /// Everything that is seen, in painting order.
    pub fn shapes(&self) -> impl Iterator<Item = Shape<'_>> {
        let rules = self.rules.iter().map(|(outline, colour)| (outline, Vec2::ZERO, 1.0, *colour));
        let glyphs = self.runs.iter().flat_map(|run| {
            run.glyphs.iter().map(|glyph| (&glyph.outline, glyph.at, run.size, run.colour))
        });
        rules.chain(glyphs).filter(|(outline, ..)| !outline.path().is_empty())
    }

    pub(super) fn push(
        &mut self,
        (font, size, colour): (&'static Font, f32, Option<Colour>),
        id: u16,
        at: Vec2,
        bytes: Range<usize>,
    ) {
        if id == 0 && self.missing.is_none() {
            self.missing = self.characters[bytes.clone()].chars().next();
        }
        let glyph = Glyph { id, at, outline: font.outline(id), bytes };
        match self.runs.last_mut() {
            Some(run) if (run.font, run.size, run.colour) == (font, size, colour) => {
                run.glyphs.push(glyph)
            }
            _ => self.runs.push(Run { font, size, colour, glyphs: vec![glyph] }),
        }
    }
}
