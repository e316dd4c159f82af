//! The theme, and the sizes of lines, charges and text.

use serde::{Deserialize, Deserializer, Serialize, de};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    #[default]
    Light,
    Dark,
    /// Black on white, with heavier lines and larger text.
    Projector,
    /// Pure black on white, with hatched metal and a serif face.
    Print,
}

/// How field lines are rendered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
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

/// The letters of a picture's plain text. Maths is always in Computer Modern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Typeface {
    Sans,
    Serif,
}

/// A scene file's `[style]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    pub theme: Theme,
    pub look: Look,
    /// Left out, it follows the theme.
    pub typeface: Option<Typeface>,
    /// In points, before [`Self::emphasis`] and the thinning of [`Self::stroke_width`].
    #[serde(deserialize_with = "size_factor")]
    pub line_width: f32,
    /// A factor on the size of charges.
    #[serde(deserialize_with = "size_factor")]
    pub charge_size: f32,
    /// A factor on how quickly things pale with distance in a lit orbit view.
    #[serde(deserialize_with = "size_factor")]
    pub depth_fade: f32,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            theme: Theme::Light,
            look: Look::Auto,
            typeface: None,
            line_width: 1.6,
            charge_size: 1.0,
            depth_fade: 1.0,
        }
    }
}

impl Style {
    /// The theme's factor on every weight and size.
    pub fn emphasis(&self) -> f32 {
        if self.theme == Theme::Projector { 1.4 } else { 1.0 }
    }

    /// The width in points of each of `lines` field lines: the more there are, the finer.
    pub fn stroke_width(&self, lines: usize) -> f32 {
        let thinning = (64.0 / lines.max(64) as f32).powf(0.3).max(0.4);
        self.line_width * self.emphasis() * thinning
    }

    pub fn typeface(&self) -> Typeface {
        let of_theme = if self.theme == Theme::Print { Typeface::Serif } else { Typeface::Sans };
        self.typeface.unwrap_or(of_theme)
    }

    /// In points.
    pub fn text_size(&self) -> f32 {
        13.0 * self.emphasis()
    }
}

pub(super) fn size_factor<'de, D: Deserializer<'de>>(from: D) -> Result<f32, D::Error> {
    let factor = Some(f32::deserialize(from)?).filter(|factor| (0.05..=20.0).contains(factor));
    factor.ok_or_else(|| de::Error::custom("expected a number from 0.05 to 20"))
}
