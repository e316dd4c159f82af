//! One font file: its characters, measures and outlines.

use std::collections::HashMap;
use std::sync::Mutex;

use glam::Vec2;
use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::{GlyphMetrics, Metrics};
use skrifa::outline::OutlinePen;
use skrifa::string::StringId;
use skrifa::{FontRef, GlyphId, MetadataProvider};

use super::outline::Outline;
use crate::canvas::path::{Path, Segment};

/// A font lasts as long as the program, so two are the same if their addresses are.
pub struct Font {
    pub data: &'static [u8],
    /// Which font of a collection it is.
    pub index: u32,
    /// Its PostScript name.
    pub name: String,
    pub(crate) tables: FontRef<'static>,
    /// In the font's own units.
    pub(crate) metrics: Metrics,
    pub(super) shaper: harfrust::Font,
    charmap: Charmap<'static>,
    advances: GlyphMetrics<'static>,
    outlines: Mutex<HashMap<u16, Outline>>,
}

impl Font {
    pub(super) fn new(data: &'static [u8], index: u32) -> Option<Self> {
        let tables = FontRef::from_index(data, index).ok()?;
        let name = tables.localized_strings(StringId::POSTSCRIPT_NAME).english_or_first();
        let is_allowed = |letter: &char| letter.is_ascii_alphanumeric() || "-_".contains(*letter);
        let metrics = tables.metrics(Size::unscaled(), LocationRef::default());
        (metrics.units_per_em > 0).then_some(Self {
            data,
            index,
            name: name.iter().flat_map(|name| name.chars()).filter(is_allowed).collect(),
            metrics,
            shaper: harfrust::Font::new(harfrust::font::Blob::from(data), index)?,
            charmap: tables.charmap(),
            advances: tables.glyph_metrics(Size::unscaled(), LocationRef::default()),
            outlines: Mutex::default(),
            tables,
        })
    }

    /// A character's glyph, unless that is a bitmap or has its shape only in colour layers.
    pub(super) fn glyph(&self, character: char) -> Option<u16> {
        let glyph = u16::try_from(self.charmap.map(character)?.to_u32()).ok()?;
        let is_drawn = character.is_whitespace() || !self.outline(glyph).path().is_empty();
        (glyph != 0 && is_drawn).then_some(glyph)
    }

    pub(crate) fn ems(&self, units: f32) -> f32 {
        units / f32::from(self.metrics.units_per_em)
    }

    /// In ems.
    pub(crate) fn advance(&self, glyph: u16) -> f32 {
        self.ems(self.advances.advance_width(GlyphId::from(glyph)).unwrap_or(0.0))
    }

    pub(super) fn outline(&self, glyph: u16) -> Outline {
        let draw = || {
            let (mut pen, glyphs) = (Pen(Path::default()), self.tables.outline_glyphs());
            let drawn = glyphs.get(glyph.into()).map(|it| it.draw(Size::unscaled(), &mut pen));
            let path = if drawn.is_some_and(|it| it.is_ok()) { pen.0 } else { Path::default() };
            Outline::new(path.mapped(|at| Vec2::new(at.x, -at.y) * self.ems(1.0)))
        };
        self.outlines.lock().unwrap().entry(glyph).or_insert_with(draw).clone()
    }
}

impl PartialEq for Font {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Collects an outline as a path, which has no quadratic curves.
pub(super) struct Pen(pub Path);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.0.push(Segment::Move(Vec2::new(x, y)));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.0.push(Segment::Line(Vec2::new(x, y)));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let (control, to) = (Vec2::new(x1, y1), Vec2::new(x, y));
        let from = match self.0.0.last() {
            Some(&(Segment::Move(at) | Segment::Line(at) | Segment::Cubic(.., at))) => at,
            Some(Segment::Close) | None => control,
        };
        let [a, b] = [from, to].map(|end| control.lerp(end, 1.0 / 3.0));
        self.0.0.push(Segment::Cubic(a, b, to));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.0.push(Segment::Cubic(Vec2::new(x1, y1), Vec2::new(x2, y2), Vec2::new(x, y)));
    }

    fn close(&mut self) {
        self.0.0.push(Segment::Close);
    }
}
