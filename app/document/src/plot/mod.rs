//! Plots as data: what is measured along a ruler, round a body or over a sweep, with its names and units.

mod outline;
mod ruler;
mod sweep;
mod table;

use anyhow::Result;
use compute::field::Field;
use compute::scene::SourceId;

use crate::document::Document;
use crate::instruments::Ruler;

pub use ruler::along_ruler;
pub use sweep::{SweepInputs, of_sweep};
pub use table::{Column, Graph, Plot, heading};

/// The steps along a ruler in a plot of its own.
const RULER_STEPS: usize = 1000;

/// What a plot is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// The potential and the field along a segment.
    Ruler(Ruler),
    /// The surface charge round a conductor or a dielectric.
    Outline(SourceId),
}

impl Subject {
    /// The first ruler, or else the first conductor or dielectric.
    pub fn first_in(document: &Document) -> Option<Self> {
        let mut bodies = document.scene.bodies.solids().map(|(id, _)| id);
        let body = bodies.find(|id| id.has_surface_charge());
        document.instruments.rulers.first().copied().map(Self::Ruler).or(body.map(Self::Outline))
    }

    pub fn measure(self, field: &Field) -> Result<Plot> {
        match self {
            Self::Ruler(ruler) => Ok(along_ruler(field, &ruler, RULER_STEPS)),
            Self::Outline(body) => outline::round_body(field, body),
        }
    }
}
