//! Colours and weights.

use serde::{Deserialize, Serialize};

/// sRGB with straight alpha.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Colour(pub [u8; 4]);

impl Colour {
    pub const CLEAR: Self = Self([0; 4]);
    pub const WHITE: Self = Self::hex(0xffffff);

    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    pub fn opacity(self) -> f32 {
        f32::from(self.0[3]) / 255.0
    }

    /// With its opacity multiplied by `share`.
    pub fn thinned(self, share: f32) -> Self {
        let [r, g, b, a] = self.0;
        Self([r, g, b, (f32::from(a) * share).round() as u8])
    }

    /// A share `t` of the way to `other`.
    pub fn mix(self, other: Self, t: f32) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f32::from(self.0[channel]), f32::from(other.0[channel]));
            (from + (to - from) * t + 0.5) as u8
        }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    #[default]
    Light,
    Dark,
    /// Black on white, with heavier lines and larger text.
    Projector,
}

/// How many lines are made into a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Look {
    /// Strokes for few lines, and density for many.
    #[default]
    Auto,
    /// Lit, opaque lines with halos.
    Solid,
    /// Faint lines that add up.
    Density,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    pub theme: Theme,
    pub look: Look,
    /// In points, before the theme's emphasis and any thinning of crowded lines.
    #[serde(deserialize_with = "super::saved::weight")]
    pub line_width: f32,
    /// A factor on the size of charges.
    #[serde(deserialize_with = "super::saved::weight")]
    pub charge_size: f32,
}

impl Default for Style {
    fn default() -> Self {
        Self { theme: Theme::Light, look: Look::Auto, line_width: 1.6, charge_size: 1.0 }
    }
}

impl Style {
    pub fn palette(&self) -> &'static Palette {
        match self.theme {
            Theme::Light => &LIGHT,
            Theme::Dark => &DARK,
            Theme::Projector => &PROJECTOR,
        }
    }

    /// The theme's factor on every weight and size.
    pub fn emphasis(&self) -> f32 {
        if self.theme == Theme::Projector { 1.4 } else { 1.0 }
    }

    /// The width in points of each of `lines` field lines: the more there are, the finer.
    pub fn stroke_width(&self, lines: usize) -> f32 {
        let thinning = (64.0 / lines.max(64) as f32).powf(0.3).max(0.4);
        self.line_width * self.emphasis() * thinning
    }

    pub fn text_size(&self) -> f32 {
        13.0 * self.emphasis()
    }
}

/// Flat colours. Positive is much lighter than negative, so that they differ in grey too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Palette {
    pub background: Colour,
    /// Text and outlines.
    pub ink: Colour,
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

const LIGHT: Palette = Palette {
    background: Colour::WHITE,
    ink: Colour::hex(0x1b2230),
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
    ink: Colour::hex(0xeef1f6),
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
    ink: Colour::hex(0),
    muted: Colour::hex(0x3a3f48),
    grid: Colour::hex(0xcfd4dc),
    line: Colour::hex(0),
    positive: Colour::hex(0xee3a24),
    negative: Colour::hex(0x0a389c),
    equipotential: Colour::hex(0x00755f),
    ..LIGHT
};
