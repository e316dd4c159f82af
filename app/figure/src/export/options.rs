//! How large a figure is.

use anyhow::{Result, ensure};
use document::Document;
use document::page::{Page, SCREEN_DPI};
pub use document::page::{Size, Unit};
use document::view::Style;
use glam::{DVec2, UVec2, Vec2};

/// The longest side of a PNG, in pixels.
const MAX_SIDE: u32 = 32_768;
const PRINT_DPI: f64 = 300.0;
/// The shorter side of a canvas, which is from about 4 to 600 lines of text.
const SHORT_SIDES: std::ops::RangeInclusive<f32> = 50.0..=8000.0;

/// A figure's size, resolution and background.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Options {
    pub size: Size,
    /// Left out, 96 for a size in pixels and 300 for any other.
    pub dpi: Option<f64>,
    pub transparent: bool,
    /// The shorter side of the canvas in points, which sets how large glyphs and text look. The
    /// window gives its own; left out, it follows from the size.
    pub short_side: Option<f32>,
    /// Of every field line on paper, in points. Left out, it follows from the style.
    pub line_width: Option<f64>,
    /// Whether only the scene is drawn, and nothing that follows from its field.
    pub hides_answer: bool,
}

impl Options {
    pub fn new(size: Size) -> Self {
        let (dpi, transparent, short_side, line_width, hides_answer) = Default::default();
        Self { size, dpi, transparent, short_side, line_width, hides_answer }
    }

    /// What a document's page asks for, at `size` unless it has its own.
    pub fn of(document: &Document, size: Size) -> Self {
        let Page { dpi, transparent, line_width, text_size, .. } = document.export;
        let options = Self {
            dpi,
            transparent,
            line_width,
            ..Self::new(document.export.size.unwrap_or(size))
        };
        text_size.map_or(options, |points| options.with_text_size(&document.style, points))
    }

    /// With the canvas at the scale that makes the style's text so many points on paper.
    pub(super) fn with_text_size(self, style: &Style, points: f64) -> Self {
        let short_side = (72.0 * self.inches().min_element() / points) as f32 * style.text_size();
        Self { short_side: Some(short_side), ..self }
    }

    /// The same figure, with so many pixels along its longer side.
    pub fn resampled(self, pixels: f64) -> Self {
        let [width, height] = self.inches().into();
        Self {
            size: Size { width, height, unit: Unit::Inch },
            dpi: Some(pixels.round() / width.max(height)),
            short_side: Some(self.canvas().min_element()),
            ..self
        }
    }

    /// The points on paper in one point of the canvas.
    pub fn points_per_unit(&self) -> f64 {
        72.0 * self.inches().x / f64::from(self.canvas().x)
    }

    /// `style`, with the width that each of so many lines is to have.
    pub(super) fn styled(&self, mut style: Style, lines: usize) -> Style {
        if let Some(points) = self.line_width {
            style.line_width *=
                (points / self.points_per_unit()) as f32 / style.stroke_width(lines);
        }
        style
    }

    /// What the window shows on a canvas of this size, with `scale` pixels to each point.
    pub fn of_canvas(canvas: Vec2, scale: f32) -> Self {
        let pixels = (canvas * scale).round().as_uvec2();
        Self {
            dpi: Some(SCREEN_DPI * f64::from(scale)),
            short_side: Some(canvas.min_element()),
            ..Self::new(Size::pixels(pixels.x, pixels.y))
        }
    }

    /// Rejects a size or a resolution that is past the limits.
    pub fn validate(&self) -> Result<()> {
        let page = Page { dpi: self.dpi, line_width: self.line_width, ..Page::default() };
        page.validation_error().map_or(Ok(()), |message| Err(anyhow::anyhow!(message)))?;
        let short_side = self.canvas().min_element();
        ensure!(
            short_side >= *SHORT_SIDES.start(),
            "the text is too large for a figure of this size"
        );
        ensure!(
            short_side <= *SHORT_SIDES.end(),
            "the text is too small for a figure of this size"
        );
        let UVec2 { x, y } = self.pixels();
        ensure!(x.min(y) > 0, "a figure of {x}×{y} pixels is empty; ask for a larger size");
        ensure!(
            x.max(y) <= MAX_SIDE,
            "a figure of {x}×{y} pixels is too large: the limit is {MAX_SIDE} on each side"
        );
        ensure!(
            x.max(y) <= 100 * x.min(y),
            "a figure of {x}×{y} pixels is too thin: the limit is 100 to 1"
        );
        Ok(())
    }

    pub fn dpi(&self) -> f64 {
        self.dpi.unwrap_or(if self.size.unit == Unit::Pixel { SCREEN_DPI } else { PRINT_DPI })
    }

    pub fn inches(&self) -> DVec2 {
        let unit = self.size.unit;
        self.size.sides() / if unit == Unit::Pixel { self.dpi() } else { unit.per_inch() }
    }

    pub fn pixels(&self) -> UVec2 {
        (self.inches() * self.dpi()).round().as_uvec2()
    }

    /// A large figure is an enlargement of a small one, and a small one keeps its text legible.
    pub fn canvas(&self) -> Vec2 {
        let sides = self.size.sides();
        let on_screen = sides.min_element() * SCREEN_DPI / self.size.unit.per_inch();
        let short = self.short_side.map_or((on_screen * 1.25).clamp(320.0, 600.0), f64::from);
        (sides * short / sides.min_element()).as_vec2()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_past_the_limits_are_refused() {
        let check = |text: &str| Options::new(text.parse().unwrap()).validate().is_ok();
        let printed = Options::new("101.6x76.2mm".parse().unwrap());
        assert_eq!(printed.pixels(), UVec2::new(1200, 900));
        assert!(check("20000x15000") && check("1x1"));
        assert!(
            !check("40000x30000") && !check("1e30x1e30") && !check("0.1x0.1") && !check("9000x2")
        );
    }
}
