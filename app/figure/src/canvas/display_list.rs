//! The display list: everything in a picture, in canvas points, for the screen and every export.

use std::collections::BTreeMap;

use glam::Vec2;
use shaders::lit::Tube;

use super::colour::Colour;
use super::item::{Item, Stroke};
use super::path::Path;
use super::text::Text;

/// The named groups of a picture, from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// What the lit renderer draws, as an image.
    Solids,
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
    Annotations,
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
            Self::Solids => "solids",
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
            Self::Annotations => "annotations",
            Self::Labels => "labels",
            Self::Probes => "probes",
            Self::Legend => "legend",
            Self::Notes => "notes",
            Self::Caption => "caption",
        }
    }
}

/// A picture as items in layers, which the window and every writer paint alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DisplayList {
    layers: BTreeMap<Layer, Vec<Item>>,
    /// In a lit picture, the curves that solid things may hide.
    pub curves: Vec<Tube>,
    /// These are not painted until [`crate::layers::placement::arrange`] has put them in place.
    floats: Vec<Float>,
}

/// A label, a card or a legend, which the author may move and which otherwise finds a free place.
#[derive(Clone, Debug, PartialEq)]
pub struct Float {
    /// Its name in [`document::moved::Moved`].
    pub name: String,
    /// What it looks like, and then any smaller forms that it may fold to.
    pub forms: Vec<Form>,
    /// The point that a label belongs to.
    pub anchor: Vec2,
    pub placing: Placing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub content: DisplayList,
    bounds: [Vec2; 2],
}

/// Where a float may go by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placing {
    /// Only where it was drawn.
    Pinned,
    /// Where it was drawn, on a strip along the foot of the canvas at which lines end.
    Footer,
    /// Where it was drawn, or else against any edge of the canvas.
    Legend,
    /// Against an edge, in the largest form that there is room for.
    Card,
    /// Round a disc at its anchor, and if possible in this direction.
    Beside { radius: f32, towards: Vec2 },
    /// As near as it can be to its anchor, and in about this direction.
    Beyond(Vec2),
    /// Next to a line through its anchor, up to `reach` along it, and if possible on this side.
    Along { towards: Vec2, reach: f32 },
    /// Where it was drawn, or a little way off along this direction.
    Sliding(Vec2),
    /// Where it was drawn, or a little way off in any direction. Its anchor is a body's position.
    OnBody,
    /// A sign that slides this way into a gap between lines. The author cannot move it.
    BetweenLines(Vec2),
}

impl Placing {
    /// Whether it belongs to the canvas, and not to a point of the scene.
    pub fn is_panel(self) -> bool {
        matches!(self, Self::Footer | Self::Legend | Self::Card)
    }

    /// Those with the fewest places to choose from go first.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::Pinned | Self::BetweenLines(_) => 0,
            Self::Footer | Self::Legend => 1,
            Self::Card => 2,
            Self::Sliding(_) => 3,
            Self::Beyond(_) => 4,
            Self::Along { .. } | Self::OnBody => 5,
            Self::Beside { .. } => 6,
        }
    }
}

impl Form {
    pub fn new(content: DisplayList) -> Self {
        let boxes = content.fixed_items().filter_map(|(_, item)| item.bounds());
        let bounds = boxes.reduce(|[min, max], [low, high]| [min.min(low), max.max(high)]);
        Self { bounds: bounds.unwrap_or_default(), content }
    }

    pub fn middle(&self) -> Vec2 {
        self.bounds[0].midpoint(self.bounds[1])
    }

    pub fn half_size(&self) -> Vec2 {
        (self.bounds[1] - self.bounds[0]) / 2.0
    }
}

impl Float {
    pub fn new(name: String, content: DisplayList, anchor: Vec2, placing: Placing) -> Self {
        Self { name, forms: vec![Form::new(content)], anchor, placing }
    }

    /// A text that is anchored where it stands.
    pub fn label(name: String, text: Text, placing: Placing) -> Self {
        let (mut content, anchor) = (DisplayList::default(), text.at);
        content.push(Layer::Labels, text);
        Self::new(name, content, anchor, placing)
    }
}

/// Items that are painted one after another, under one name.
pub struct Group<'a> {
    pub layer: Layer,
    pub name: &'static str,
    pub items: Vec<&'a Item>,
}

impl DisplayList {
    /// Adds an item in front of all else in its layer.
    pub fn push(&mut self, layer: Layer, item: impl Into<Item>) {
        let (item, items) = (item.into(), self.layers.entry(layer).or_default());
        if let Item::Text(text) = &item {
            items.extend(text.background.map(|colour| Item::fill(text.background_path(), colour)));
        }
        items.push(item);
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

    /// Adds a float, unless it is empty.
    pub fn float(&mut self, float: Float) {
        self.floats.extend((!float.forms[0].content.layers.is_empty()).then_some(float));
    }

    pub(crate) fn take_layer(&mut self, layer: Layer) -> Self {
        let items = self.layers.remove_entry(&layer).filter(|(_, items)| !items.is_empty());
        Self { layers: items.into_iter().collect(), ..Self::default() }
    }

    /// Makes all that is in a layer one legend.
    pub(crate) fn float_layer(&mut self, layer: Layer, name: &str) {
        let content = self.take_layer(layer);
        self.float(Float::new(name.into(), content, Vec2::ZERO, Placing::Legend));
    }

    /// Makes each text among the labels a float that is named by its words. It may slide along its
    /// baseline, which keeps a contour's value on its contour.
    pub(crate) fn float_labels(&mut self) {
        let mut counts = BTreeMap::<String, usize>::new();
        let Some(items) = self.layers.get_mut(&Layer::Labels) else { return };
        for item in std::mem::take(items) {
            let items = self.layers.entry(Layer::Labels).or_default();
            let Item::Text(text) = item else {
                items.push(item);
                continue;
            };
            items.pop_if(|_| text.background.is_some());
            let count =
                counts.entry(text.text.clone()).and_modify(|count| *count += 1).or_insert(1);
            let repeat = if *count > 1 { format!(" ({count})") } else { String::new() };
            let (name, along) =
                (format!("label: {}{repeat}", text.text), Vec2::from_angle(text.angle));
            self.float(Float::label(name, text, Placing::Sliding(along)));
        }
    }

    pub(crate) fn floats(&self) -> &[Float] {
        &self.floats
    }

    pub(crate) fn take_floats(&mut self) -> Vec<Float> {
        std::mem::take(&mut self.floats)
    }

    pub(crate) fn moved(mut self, by: Vec2) -> Self {
        self.layers.values_mut().flatten().for_each(|item| item.shift(by));
        self
    }

    /// Changes one colour of fill.
    pub(crate) fn refill(&mut self, layer: Layer, old: Colour, new: Colour) {
        for item in self.layers.get_mut(&layer).into_iter().flatten() {
            if let Item::Path { fill: Some(fill), .. } = item
                && *fill == old
            {
                *fill = new;
            }
        }
    }

    pub(crate) fn retain(&mut self, layer: Layer, keep: impl Fn(&Item) -> bool) {
        self.layers.entry(layer).and_modify(|items| items.retain(keep));
    }

    /// All but the floats.
    pub(crate) fn fixed_items(&self) -> impl Iterator<Item = (Layer, &Item)> {
        self.layers.iter().flat_map(|(&layer, items)| items.iter().map(move |item| (layer, item)))
    }

    pub fn append(&mut self, other: Self) {
        self.floats.extend(other.floats);
        self.curves.extend(other.curves);
        for (layer, mut items) in other.layers {
            self.layers.entry(layer).or_default().append(&mut items);
        }
    }

    /// With those of any floats, where they were drawn.
    pub fn items(&self, layer: Layer) -> impl Iterator<Item = &Item> {
        let lists =
            [self].into_iter().chain(self.floats.iter().map(|float| &float.forms[0].content));
        lists.flat_map(move |list| list.layers.get(&layer)).flatten()
    }

    pub fn texts(&self, layer: Layer) -> impl Iterator<Item = &Text> {
        self.items(layer)
            .filter_map(|item| if let Item::Text(text) = item { Some(text) } else { None })
    }

    /// Everything in painting order.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let filled = self.layers.iter().filter(|(_, items)| !items.is_empty());
        filled
            .map(|(&layer, items)| Group {
                layer,
                name: layer.name(),
                items: items.iter().collect(),
            })
            .collect()
    }
}
