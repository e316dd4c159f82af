//! The display list: everything in a picture, in canvas points, for the screen and every export.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::colour::Colour;
use super::path::Path;
use super::text::Text;

/// The named groups of a picture, from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Map,
    Grid,
    Equipotentials,
    ArrowGrid,
    /// Dielectrics, space charges and whatever else lines are seen to pass through.
    Media,
    Separatrices,
    Lines,
    Highlights,
    Arrowheads,
    Bodies,
    Shapes,
    Charges,
    Nulls,
    GaussianSurfaces,
    Particles,
    Rulers,
    Labels,
    Probes,
    Legend,
    Notes,
    Caption,
}

impl Layer {
    /// The name of its group in an SVG or a PDF.
    pub fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Grid => "grid",
            Self::Equipotentials => "equipotentials",
            Self::ArrowGrid => "arrow-grid",
            Self::Media => "media",
            Self::Separatrices => "separatrices",
            Self::Lines => "field-lines",
            Self::Highlights => "highlights",
            Self::Arrowheads => "arrowheads",
            Self::Bodies => "bodies",
            Self::Shapes => "shapes",
            Self::Charges => "charges",
            Self::Nulls => "nulls",
            Self::GaussianSurfaces => "gaussian-surfaces",
            Self::Particles => "particles",
            Self::Rulers => "rulers",
            Self::Labels => "labels",
            Self::Probes => "probes",
            Self::Legend => "legend",
            Self::Notes => "notes",
            Self::Caption => "caption",
        }
    }

    /// Whether its items are solid things that hide one another in an orbit view.
    fn has_depth(self) -> bool {
        (Self::Lines..=Self::Charges).contains(&self)
    }
}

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
#[derive(Clone, Debug, PartialEq)]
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

/// A picture as items in layers, which the window and every writer paint alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DisplayList {
    /// Each item with its [`super::Projected::depth`].
    layers: BTreeMap<Layer, Vec<(f32, Item)>>,
}

/// Items that are painted one after another, under one name.
pub struct Group<'a> {
    /// The lowest layer in it.
    pub layer: Layer,
    pub name: &'static str,
    pub items: Vec<&'a Item>,
}

impl DisplayList {
    /// Adds an item in front of all else in its layer.
    pub fn push(&mut self, layer: Layer, item: impl Into<Item>) {
        self.push_at_depth(layer, f32::NEG_INFINITY, item);
    }

    pub(crate) fn stroke(&mut self, layer: Layer, path: Path, stroke: Stroke) {
        self.push(layer, Item::stroke(path, stroke));
    }

    pub(crate) fn fill(&mut self, layer: Layer, path: Path, colour: Colour) {
        self.push(layer, Item::fill(path, colour));
    }

    pub(crate) fn extend(&mut self, layer: Layer, items: impl IntoIterator<Item: Into<Item>>) {
        items.into_iter().for_each(|item| self.push(layer, item));
    }

    /// Adds an item that nearer ones hide in an orbit view.
    pub(crate) fn push_at_depth(&mut self, layer: Layer, depth: f32, item: impl Into<Item>) {
        let (item, items) = (item.into(), self.layers.entry(layer).or_default());
        if let Item::Text(text) = &item {
            items.extend(
                text.background.map(|colour| (depth, Item::fill(text.background_path(), colour))),
            );
        }
        items.push((depth, item));
    }

    pub fn append(&mut self, other: Self) {
        for (layer, mut items) in other.layers {
            self.layers.entry(layer).or_default().append(&mut items);
        }
    }

    pub fn items(&self, layer: Layer) -> impl Iterator<Item = &Item> {
        self.layers.get(&layer).into_iter().flatten().map(|(_, item)| item)
    }

    pub fn texts(&self, layer: Layer) -> impl Iterator<Item = &Text> {
        self.items(layer)
            .filter_map(|item| if let Item::Text(text) = item { Some(text) } else { None })
    }

    /// Everything in painting order. With `by_depth`, solid things form one group, farthest first.
    pub fn groups(&self, by_depth: bool) -> Vec<Group<'_>> {
        let mut groups: Vec<(Layer, Vec<&(f32, Item)>)> = Vec::new();
        for (&layer, items) in &self.layers {
            match groups.last_mut() {
                Some((below, all)) if by_depth && below.has_depth() && layer.has_depth() => {
                    all.extend(items);
                }
                _ => groups.push((layer, items.iter().collect())),
            }
        }
        let ordered = groups.into_iter().map(|(layer, mut items)| {
            let sorted = by_depth && layer.has_depth();
            if sorted {
                items.sort_by(|a, b| b.0.total_cmp(&a.0));
            }
            let name = if sorted { "scene-by-depth" } else { layer.name() };
            Group { layer, name, items: items.into_iter().map(|(_, item)| item).collect() }
        });
        ordered.collect()
    }
}
