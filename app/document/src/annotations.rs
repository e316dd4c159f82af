//! What an author adds to explain a picture. None of it affects the field.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::moved::Moved;
pub use crate::point::Point;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub notes: Vec<Note>,
    pub dimensions: Vec<Dimension>,
    pub axes: Vec<Axes>,
    pub line_styles: Vec<LineStyle>,
    pub moved: Moved,
}

/// Text in the scene, with or without an arrow. With no text it is an arrow alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    /// The middle of the text.
    #[serde(with = "crate::point")]
    pub at: DVec3,
    pub arrow_to: Option<Point>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tip: Tip,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dashed: bool,
}

/// How a note's arrow ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tip {
    #[default]
    Arrow,
    Dot,
    None,
}

/// The length between two points, or the angle that they make at a vertex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dimension {
    #[serde(with = "crate::point")]
    pub from: DVec3,
    #[serde(with = "crate::point")]
    pub to: DVec3,
    pub vertex: Option<Point>,
    /// How far a length's line lies to the left of its points, or the radius of an angle's arc.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: f64,
    /// If it is empty, the measured value is shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrows: Arrows,
    /// Whether a length's line, or an angle's two arms, are dashed. Arms are drawn only if so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dashed: bool,
}

/// The ends of a dimension that have arrowheads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arrows {
    #[default]
    Both,
    End,
    None,
}

/// Coordinate axes through a point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Axes {
    #[serde(with = "crate::point")]
    pub at: DVec3,
    /// How far each runs from that point. One of no length is left out.
    #[serde(with = "crate::point")]
    pub lengths: DVec3,
    /// Those that are left out are x, y and z.
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    /// Whether they run as far in the negative direction.
    pub both_ways: bool,
    pub ticks: bool,
}

impl Default for Axes {
    fn default() -> Self {
        let (at, lengths) = (DVec3::ZERO, DVec3::new(1.0, 1.0, 0.0));
        Self { at, lengths, labels: Vec::new(), both_ways: false, ticks: false }
    }
}

/// A look for the one field line that passes nearest to a point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LineStyle {
    #[serde(with = "crate::point")]
    pub near: DVec3,
    pub look: LineLook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineLook {
    Emphasised,
    Dashed,
    Hidden,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Annotations {
    /// Every label and note.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        (self.notes.iter().map(|note| &note.text))
            .chain(self.dimensions.iter().map(|dimension| &dimension.label))
            .chain(self.axes.iter().flat_map(|axes| &axes.labels))
    }

    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        (self.notes.iter_mut().map(|note| &mut note.text))
            .chain(self.dimensions.iter_mut().map(|dimension| &mut dimension.label))
            .chain(self.axes.iter_mut().flat_map(|axes| &mut axes.labels))
    }
}

impl Axes {
    pub fn label(&self, axis: usize) -> &str {
        self.labels.get(axis).map_or(["$x$", "$y$", "$z$"][axis], String::as_str)
    }
}

impl Dimension {
    /// The unit vector in which a length's line is offset. It lies in the xy plane.
    pub fn side(&self) -> DVec3 {
        DVec3::Z.cross(self.to - self.from).normalize_or(DVec3::X)
    }

    /// In radians, or as a length.
    pub fn measure(&self) -> f64 {
        match self.vertex {
            Some(Point(vertex)) => {
                let (from, to) = (self.from - vertex, self.to - vertex);
                from.cross(to).length().atan2(from.dot(to))
            }
            None => self.from.distance(self.to),
        }
    }

    /// The point a fraction `t` of the way along its line or arc.
    pub fn at(&self, t: f64) -> DVec3 {
        let Some(Point(vertex)) = self.vertex else {
            return self.from.lerp(self.to, t) + self.side() * self.offset;
        };
        let (first, last) = ((self.from - vertex).normalize_or(DVec3::X), self.to - vertex);
        let across = last.reject_from_normalized(first).normalize_or(DVec3::Z.cross(first));
        let shorter_arm = vertex.distance(self.from).min(last.length());
        let radius = if self.offset > 0.0 { self.offset } else { shorter_arm / 3.0 };
        let (sin, cos) = (self.measure() * t).sin_cos();
        vertex + (first * cos + across * sin) * radius
    }

    /// Its line or arc.
    pub fn curve(&self) -> Vec<DVec3> {
        let steps = if self.vertex.is_some() { 32 } else { 2 };
        (0..=steps).map(|step| self.at(f64::from(step) / f64::from(steps))).collect()
    }
}
