//! How large a figure is.

use std::str::FromStr;

use anyhow::{Result, ensure};
use glam::{DVec2, UVec2, Vec2};

/// The longest side of a PNG, in pixels.
const MAX_SIDE: u32 = 32_768;
/// The resolution at which a length in pixels is a length on paper, as in CSS.
const SCREEN_DPI: f64 = 96.0;
const PRINT_DPI: f64 = 300.0;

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
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: f64,
    pub height: f64,
    pub unit: Unit,
}

impl Size {
    pub fn pixels(width: u32, height: u32) -> Self {
        Self { width: width.into(), height: height.into(), unit: Unit::Pixel }
    }

    fn sides(self) -> DVec2 {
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

/// A figure's size, resolution and background.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    pub size: Size,
    /// Left out, 96 for a size in pixels and 300 for any other.
    pub dpi: Option<f64>,
    pub transparent: bool,
    /// The shorter side of the canvas in points, which sets how large glyphs and text look. The
    /// window gives its own; left out, it follows from the size.
    pub short_side: Option<f32>,
}

impl Options {
    pub fn new(size: Size) -> Self {
        Self { size, dpi: None, transparent: false, short_side: None }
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
        ensure!(
            (1.0..=100_000.0).contains(&self.dpi()),
            "the resolution must be from 1 to 100000 dpi"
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
    fn sizes_are_read_as_people_type_them() {
        for text in ["800x600", "800X600", " 800 × 600 px", "800px x 600px"] {
            assert_eq!(text.parse(), Ok(Size::pixels(800, 600)), "{text}");
        }
        for text in ["800", "0x5", "-3x4", "nanx4", "infx1", "3x4km", "3mmx4in", "1x2x3", ""] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
        let printed = Options::new("101.6x76.2mm".parse().unwrap());
        assert_eq!(printed.pixels(), UVec2::new(1200, 900));
    }

    #[test]
    fn sizes_past_the_limits_are_refused() {
        let check = |text: &str| Options::new(text.parse().unwrap()).validate().is_ok();
        assert!(check("20000x15000") && check("1x1"));
        assert!(
            !check("40000x30000") && !check("1e30x1e30") && !check("0.1x0.1") && !check("9000x2")
        );
    }
}
