//! Colours, and the palette of each theme.

use document::view::Theme;

/// sRGB with straight alpha.
#[repr(C)]
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Colour(pub [u8; 4]);

impl Colour {
    pub const TRANSPARENT: Self = Self([0; 4]);
    pub const BLACK: Self = Self::hex(0);
    pub const WHITE: Self = Self::hex(0xffffff);

    /// An opaque colour from `0xRRGGBB`.
    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    pub fn opacity(self) -> f32 {
        f32::from(self.0[3]) / 255.0
    }

    /// With its opacity multiplied by `factor`.
    pub fn mul_alpha(self, factor: f32) -> Self {
        let [r, g, b, a] = self.0;
        Self([r, g, b, (f32::from(a) * factor).round() as u8])
    }

    /// A fraction `t` of the way to `other`.
    pub fn mix(self, other: Self, t: f32) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f32::from(self.0[channel]), f32::from(other.0[channel]));
            (from + (to - from) * t + 0.5) as u8
        }))
    }
}

/// Flat colours. Positive is much lighter than negative, so that they differ in grey too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Palette {
    pub background: Colour,
    /// Text and outlines.
    pub foreground: Colour,
    /// Notes, axes and other things that should stand back.
    pub muted: Colour,
    pub grid: Colour,
    pub line: Colour,
    pub positive: Colour,
    pub negative: Colour,
    pub neutral: Colour,
    pub equipotential: Colour,
    /// Nulls and their separatrices.
    pub null: Colour,
    /// Selections, probes, rulers and other tools.
    pub accent: Colour,
}

impl Palette {
    pub fn of(theme: Theme) -> &'static Self {
        match theme {
            Theme::Light => &LIGHT,
            Theme::Dark => &DARK,
            Theme::Projector => &PROJECTOR,
            Theme::Print => &PRINT,
        }
    }
}

const LIGHT: Palette = Palette {
    background: Colour::WHITE,
    foreground: Colour::hex(0x1b2230),
    muted: Colour::hex(0x66707f),
    grid: Colour::hex(0xe4e8ee),
    line: Colour::hex(0x2b3445),
    positive: Colour::hex(0xee5340),
    negative: Colour::hex(0x1c4fa8),
    neutral: Colour::hex(0x8b93a1),
    equipotential: Colour::hex(0x0b8573),
    null: Colour::hex(0x9440b8),
    accent: Colour::hex(0xc96f00),
};

const DARK: Palette = Palette {
    background: Colour::hex(0x12161e),
    foreground: Colour::hex(0xeef1f6),
    muted: Colour::hex(0x98a2b3),
    grid: Colour::hex(0x242b38),
    line: Colour::hex(0xccd5e3),
    positive: Colour::hex(0xf7634f),
    negative: Colour::hex(0x2a66d0),
    neutral: Colour::hex(0x737d8e),
    equipotential: Colour::hex(0x45cdb3),
    null: Colour::hex(0xd090f0),
    accent: Colour::hex(0xffb43c),
};

const PROJECTOR: Palette = Palette {
    foreground: Colour::hex(0),
    muted: Colour::hex(0x3a3f48),
    grid: Colour::hex(0xcfd4dc),
    line: Colour::hex(0),
    positive: Colour::hex(0xee3a24),
    negative: Colour::hex(0x0a389c),
    equipotential: Colour::hex(0x00755f),
    ..LIGHT
};

/// What colour would tell apart is told by fills, dashes and hatching.
const PRINT: Palette = Palette {
    background: Colour::WHITE,
    foreground: Colour::BLACK,
    muted: Colour::BLACK,
    grid: Colour::hex(0xcccccc),
    line: Colour::BLACK,
    positive: Colour::BLACK,
    negative: Colour::BLACK,
    neutral: Colour::BLACK,
    equipotential: Colour::BLACK,
    null: Colour::BLACK,
    accent: Colour::BLACK,
};
