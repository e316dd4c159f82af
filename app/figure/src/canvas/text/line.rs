//! One line of text with its place on the canvas.

use std::sync::Arc;

use document::view::{Style, Typeface};
use glam::Vec2;

use super::layout::Layout;
use super::setting::layout;
use crate::canvas::colour::Colour;
use crate::canvas::path::Path;

/// Half the height of a line with no tall formula, in ems.
const HALF_LINE: f32 = 0.62;
/// The space round a line within its background, in ems.
const PADDING: f32 = 0.22;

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
    /// With maths between dollars. See [`document::markup`].
    pub text: String,
    pub at: Vec2,
    pub size: f32,
    pub typeface: Typeface,
    pub colour: Colour,
    pub align: Align,
    /// Radians clockwise about `at`.
    pub angle: f32,
    /// The colour of a box behind it, which keeps it legible over lines. The display list adds it
    /// as an item of its own.
    pub background: Option<Colour>,
}

impl Text {
    /// In the sans-serif face. Line breaks and other control characters become spaces.
    pub fn new(text: impl Into<String>, at: Vec2, size: f32, colour: Colour) -> Self {
        let (text, typeface) = (text.into().replace(char::is_control, " "), Typeface::Sans);
        Self {
            text,
            at,
            size,
            typeface,
            colour,
            align: Align::Centre,
            angle: 0.0,
            background: None,
        }
    }

    /// As [`Self::new`], in a style's typeface.
    pub fn styled(
        text: impl Into<String>,
        at: Vec2,
        size: f32,
        colour: Colour,
        style: &Style,
    ) -> Self {
        Self { typeface: style.typeface(), ..Self::new(text, at, size, colour) }
    }

    pub(crate) fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    pub(crate) fn with_background(self, background: Colour) -> Self {
        Self { background: Some(background), ..self }
    }

    pub fn layout(&self) -> Arc<Layout> {
        layout(&self.text, self.typeface)
    }

    pub fn width(&self) -> f32 {
        self.layout().width * self.size
    }

    /// Half the height of a digit, in ems.
    fn half_digit(&self) -> f32 {
        if self.typeface == Typeface::Sans { 0.364 } else { 0.3 }
    }

    /// The point that is `along` the baseline from the anchor.
    pub fn on_baseline(&self, along: f32) -> Vec2 {
        self.placed(Vec2::new(along, self.half_digit() * self.size))
    }

    /// Where the baseline begins.
    pub fn start(&self) -> Vec2 {
        self.on_baseline(-self.width() * self.align.fraction())
    }

    /// Maps a point of its layout to the canvas.
    pub fn canvas_from_layout(&self) -> impl Fn(Vec2) -> Vec2 + Copy + use<> {
        let (start, turn) = (self.start(), Vec2::from_angle(self.angle) * self.size);
        move |at| start + turn.rotate(at)
    }

    /// A colour of its layout, as it is painted.
    pub fn colour_of(&self, own: Option<Colour>) -> Colour {
        own.map_or(self.colour, |own| own.mul_alpha(self.colour.opacity()))
    }

    /// The glyphs and rules as shapes, to be filled by the non-zero rule.
    pub fn outlines(&self) -> Vec<(Path, Colour)> {
        let (layout, place) = (self.layout(), self.canvas_from_layout());
        let shapes = layout.shapes().map(|(outline, origin, scale, colour)| {
            (outline.path().clone().mapped(|at| place(origin + at * scale)), self.colour_of(colour))
        });
        shapes.collect()
    }

    /// The corners of the box round it, from its anchor and before it is turned.
    pub fn extent(&self) -> [Vec2; 2] {
        let (layout, middle) = (self.layout(), self.half_digit());
        let left = -layout.width * self.align.fraction();
        let above = HALF_LINE.max(layout.ascent - middle + 0.12);
        let below = HALF_LINE.max(layout.descent + middle + 0.12);
        [Vec2::new(left, -above), Vec2::new(left + layout.width, below)].map(|at| at * self.size)
    }

    pub(crate) fn background_path(&self) -> Path {
        let ([min, max], pad) = (self.extent(), PADDING * self.size);
        Path::rounded_rectangle(min - Vec2::X * pad, max + Vec2::X * pad, pad)
            .mapped(|at| self.placed(at))
    }

    /// The point at this offset from the anchor, turned with the text.
    pub(crate) fn placed(&self, offset: Vec2) -> Vec2 {
        self.at + Vec2::from_angle(self.angle).rotate(offset)
    }
}

/// Of a line in the sans-serif face.
pub fn width(text: &str, size: f32) -> f32 {
    layout(text, Typeface::Sans).width * size
}

/// What a reader sees of a line, for where maths can't be set: `$-q$` is "−q".
pub fn characters(text: &str) -> String {
    layout(text, Typeface::Sans).characters.clone()
}
