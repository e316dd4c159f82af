//! Rakes: rows of seeds that the user places, each traced both ways.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::fan::GOLDEN_TURN;
use crate::laws::on_circle;
use crate::scene::{Form, Model, Shape, point};

/// The most lines on one rake.
pub const MAX_RAKE_LINES: usize = 500;

/// How a rake's seeds are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RakeKind {
    /// In a row along its axis.
    #[default]
    Segment,
    /// On a circle about its axis.
    Ring,
    /// On and within that circle.
    Disc,
}

/// A scene file's `[[lines.rake]]` table. Its lines are evenly spaced, so they don't have equal flux.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rake {
    /// Its form.
    pub kind: RakeKind,
    /// Its middle.
    #[serde(with = "point")]
    pub at: DVec3,
    /// Its length does not matter.
    #[serde(with = "point")]
    pub axis: DVec3,
    /// From its middle to its ends or its rim.
    pub radius: f64,
    /// How many seeds it has.
    pub lines: usize,
}

impl Default for Rake {
    fn default() -> Self {
        Self { kind: RakeKind::Segment, at: DVec3::ZERO, axis: DVec3::Y, radius: 0.5, lines: 12 }
    }
}

impl Rake {
    /// Whether its numbers are finite, it has a size and an axis, and its lines are within the limit.
    pub fn is_valid(&self) -> bool {
        let has_size = self.radius.is_normal() && self.radius > 0.0;
        let is_placed = self.at.is_finite() && self.axis.try_normalize().is_some();
        has_size && is_placed && (1..=MAX_RAKE_LINES).contains(&self.lines)
    }

    /// The uncharged shape that it looks like.
    pub fn shape(&self) -> Shape {
        let Self { at, axis, radius, .. } = *self;
        let form = match self.kind {
            RakeKind::Segment => Form::Rod { length: 2.0 * radius },
            RakeKind::Ring => Form::Ring { radius },
            RakeKind::Disc => Form::Disc { radius },
        };
        Shape { form, q: 0.0, at, axis }
    }

    /// How many of its first seeds lie on its rim, in order, and so bound a flux tube.
    pub fn on_rim(&self) -> usize {
        match self.kind {
            RakeKind::Segment => 0,
            RakeKind::Ring => self.lines,
            RakeKind::Disc => ((3.0 * (self.lines as f64).sqrt()) as usize).min(self.lines),
        }
    }

    /// Its seeds, in scene coordinates.
    pub fn points(&self, model: Model) -> Vec<DVec3> {
        let (shape, rim) = (self.shape().in_model(model), self.on_rim());
        let own = |k: usize| match self.kind {
            RakeKind::Segment if self.lines == 1 => DVec3::ZERO,
            RakeKind::Segment => DVec3::Z * (2.0 * k as f64 / (self.lines - 1) as f64 - 1.0),
            _ if k < rim => on_circle(k as f64 / rim as f64),
            _ => {
                let area = (k - rim) as f64 / (self.lines - rim / 2) as f64;
                on_circle(k as f64 * GOLDEN_TURN) * area.sqrt()
            }
        };
        let lines = 0..self.lines.min(MAX_RAKE_LINES);
        lines.map(|k| shape.at + shape.basis() * own(k) * self.radius).collect()
    }
}
