//! The things that a display list holds.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::colour::Colour;
use super::path::Path;
use super::text::Text;

/// A line's pen. Joins and solid lines' ends are round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f32,
    /// The lengths of a dash and of a gap.
    pub dash: Option<[f32; 2]>,
}

impl Stroke {
    pub fn new(colour: Colour, width: f32) -> Self {
        Self { colour, width, dash: None }
    }

    pub(crate) fn dashed(self, dash: f32, gap: f32) -> Self {
        Self { dash: Some([dash, gap]), ..self }
    }
}

/// Pixels in rows from the top.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bitmap {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<Colour>,
}

impl Bitmap {
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.width, self.height)
    }
}

/// One thing to paint.
///
/// An `Arrowhead` is notched, centred on `at`, and points along a unit vector. An `Image` is
/// stretched over its rectangle with bilinear filtering.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Path { path: Path, fill: Option<Colour>, stroke: Option<Stroke> },
    Disc { centre: Vec2, radius: f32, fill: Option<Colour>, stroke: Option<Stroke> },
    Arrowhead { at: Vec2, direction: Vec2, length: f32, colour: Colour },
    Text(Text),
    Image { bitmap: Arc<Bitmap>, min: Vec2, max: Vec2 },
}

impl Item {
    pub fn stroke(path: Path, stroke: Stroke) -> Self {
        Self::Path { path, fill: None, stroke: Some(stroke) }
    }

    pub fn fill(path: Path, colour: Colour) -> Self {
        Self::Path { path, fill: Some(colour), stroke: None }
    }

    /// A path that is both filled and stroked.
    pub(crate) fn outlined(path: Path, fill: Colour, stroke: Stroke) -> Self {
        Self::Path { path, fill: Some(fill), stroke: Some(stroke) }
    }

    /// A disc that is both filled and stroked.
    pub(crate) fn disc(centre: Vec2, radius: f32, fill: Colour, stroke: Stroke) -> Self {
        Self::Disc { centre, radius, fill: Some(fill), stroke: Some(stroke) }
    }

    /// The corners of a box round it, less the width of any stroke.
    pub fn bounds(&self) -> Option<[Vec2; 2]> {
        match *self {
            Self::Path { ref path, .. } => path.bounds(),
            Self::Disc { centre, radius, .. } => Some([centre - radius, centre + radius]),
            Self::Arrowhead { at, length, .. } => Some([at - length * 0.4, at + length * 0.4]),
            Self::Text(ref text) => {
                let [min, max] = text.extent();
                Path::rectangle(min, max).mapped(|at| text.placed(at)).bounds()
            }
            Self::Image { min, max, .. } => Some([min, max]),
        }
    }

    pub(super) fn shift(&mut self, by: Vec2) {
        match self {
            Self::Path { path, .. } => *path = std::mem::take(path).mapped(|at| at + by),
            Self::Disc { centre: at, .. }
            | Self::Arrowhead { at, .. }
            | Self::Text(Text { at, .. }) => *at += by,
            Self::Image { min, max, .. } => (*min, *max) = (*min + by, *max + by),
        }
    }

    /// A disc with no outline.
    pub fn dot(centre: Vec2, radius: f32, colour: Colour) -> Self {
        Self::Disc { centre, radius, fill: Some(colour), stroke: None }
    }
}

impl From<Text> for Item {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

/// The corners of an [`Item::Arrowhead`]: tip, barb, notch, barb.
pub fn arrowhead_corners(at: Vec2, direction: Vec2, length: f32) -> [Vec2; 4] {
    [(0.55, 0.0), (-0.45, 0.35), (-0.22, 0.0), (-0.45, -0.35)]
        .map(|(x, y)| at + direction.rotate(Vec2::new(x, y)) * length)
}
