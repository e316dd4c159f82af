//! The page that a scene is exported on: its size, its crop, and its text and lines in points.

use std::ops::RangeInclusive;
use std::str::FromStr;

use glam::{DVec2, DVec3, Vec2};
use serde::{Deserialize, Serialize};

use crate::view::{Camera, Theme};

/// The resolution at which a length in pixels is a length on paper, as in CSS.
pub const SCREEN_DPI: f64 = 96.0;

/// A scene file's `[export]` table. What is left out follows from the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    pub size: Option<Size>,
    pub dpi: Option<f64>,
    /// Of labels, in points. Arrowheads, charges and outlines keep in proportion to it.
    pub text_size: Option<f64>,
    /// Of field lines, in points.
    pub line_width: Option<f64>,
    /// Left out, the one on screen.
    pub theme: Option<Theme>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub transparent: bool,
    /// An animation's frames in a second.
    pub fps: Option<u16>,
    /// The size of a handout's pages.
    pub paper: Option<Size>,
    /// Left out, the page shows what the camera does.
    pub crop: Option<Crop>,
}

/// The part of the scene that a page shows, in the terms of a [`Camera`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crop {
    #[serde(with = "crate::point")]
    pub target: DVec3,
    pub half_span: f64,
}

/// A usual size, with text and lines to suit it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    /// One column of a journal.
    Column,
    /// The width of a page's text.
    Page,
    Slide,
}

impl Preset {
    pub const ALL: [Self; 3] = [Self::Column, Self::Page, Self::Slide];

    pub fn name(self) -> &'static str {
        match self {
            Self::Column => "column",
            Self::Page => "page",
            Self::Slide => "slide",
        }
    }

    pub fn applied_to(self, page: Page) -> Page {
        let (size, dpi, text_size, line_width) = match self {
            Self::Column => (Size::millimetres(80.0, 60.0), 600.0, 8.0, 0.6),
            Self::Page => (Size::millimetres(160.0, 110.0), 600.0, 10.0, 0.8),
            // A slide is 7.5 inches high.
            Self::Slide => (Size::pixels(1920, 1080), 144.0, 18.0, 2.0),
        };
        let [dpi, text_size, line_width] = [dpi, text_size, line_width].map(Some);
        Page { size: Some(size), dpi, text_size, line_width, ..page }
    }
}

impl Page {
    pub const DPI: RangeInclusive<f64> = 1.0..=100_000.0;
    pub const TEXT_SIZES: RangeInclusive<f64> = 1.0..=1000.0;
    pub const LINE_WIDTHS: RangeInclusive<f64> = 0.05..=100.0;

    /// What is wrong with its numbers, if anything.
    pub fn validation_error(&self) -> Option<&'static str> {
        let checks = [
            (self.dpi, Self::DPI, "the resolution must be from 1 to 100000 dpi"),
            (self.text_size, Self::TEXT_SIZES, "the text size must be from 1 to 1000 pt"),
            (self.line_width, Self::LINE_WIDTHS, "the line width must be from 0.05 to 100 pt"),
            (self.fps.map(f64::from), 1.0..=240.0, "there must be from 1 to 240 frames a second"),
            (
                self.crop.map(|crop| crop.half_span),
                Camera::HALF_SPANS,
                "the crop's `half_span` must be from 1e-100 to 1e100",
            ),
        ];
        let failed =
            checks.into_iter().find(|(it, range, _)| it.is_some_and(|it| !range.contains(&it)));
        failed.map(|(.., message)| message)
    }
}

/// The unit of a [`Size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Pixel,
    Millimetre,
    Centimetre,
    Inch,
    Point,
}

impl Unit {
    pub const ALL: [Self; 5] =
        [Self::Pixel, Self::Millimetre, Self::Centimetre, Self::Inch, Self::Point];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Pixel => "px",
            Self::Millimetre => "mm",
            Self::Centimetre => "cm",
            Self::Inch => "in",
            Self::Point => "pt",
        }
    }

    pub fn per_inch(self) -> f64 {
        match self {
            Self::Pixel => SCREEN_DPI,
            Self::Millimetre => 25.4,
            Self::Centimetre => 2.54,
            Self::Inch => 1.0,
            Self::Point => 72.0,
        }
    }
}

/// Written as `1600x1200` or `120x90mm`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    pub width: f64,
    pub height: f64,
    pub unit: Unit,
}

impl Size {
    pub const A4: Self = Self::millimetres(297.0, 210.0);
    pub const LETTER: Self = Self { width: 11.0, height: 8.5, unit: Unit::Inch };
    /// Of a figure, unless its scene has another.
    pub const FIGURE: Self = Self::pixels(1600, 1200);

    pub const fn pixels(width: u32, height: u32) -> Self {
        Self { width: width as f64, height: height as f64, unit: Unit::Pixel }
    }

    const fn millimetres(width: f64, height: f64) -> Self {
        Self { width, height, unit: Unit::Millimetre }
    }

    /// With no fractions of a pixel.
    pub fn whole(self) -> Self {
        let [width, height] = self.sides().round().max(DVec2::ONE).into();
        if self.unit == Unit::Pixel { Self { width, height, ..self } } else { self }
    }

    /// The same shape, with a shorter side of 1000.
    pub fn shape(self) -> Vec2 {
        (self.sides() / self.sides().min_element() * 1000.0).as_vec2()
    }

    pub fn sides(self) -> DVec2 {
        DVec2::new(self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a width and a height above zero, such as 1600x1200 or 120x90mm \
                                (units: px, mm, cm, in, pt)";
        let text = text.trim().to_lowercase();
        let unit =
            Unit::ALL.into_iter().find(|unit| text.ends_with(unit.symbol())).unwrap_or(Unit::Pixel);
        let bare = text.replace(unit.symbol(), "");
        let (width, height) = bare.split_once(['x', '×']).ok_or(EXPECTED)?;
        let is_valid = |side: &f64| side.is_finite() && *side > 0.0;
        let side = |text: &str| text.trim().parse().ok().filter(is_valid).ok_or(EXPECTED);
        Ok(Self { width: side(width)?, height: side(height)?, unit })
    }
}

impl TryFrom<String> for Size {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Size> for String {
    fn from(Size { width, height, unit }: Size) -> Self {
        format!("{width}x{height}{}", unit.symbol())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for text in ["800x600", "800X600", " 800 × 600 px", "800px x 600px"] {
            assert_eq!(text.parse(), Ok(Size::pixels(800, 600)), "{text}");
        }
        for text in ["800", "0x5", "-3x4", "nanx4", "infx1", "3x4km", "3mmx4in", "1x2x3", ""] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
        assert_eq!(String::from(Size::LETTER).parse(), Ok(Size::LETTER));
    }
}
