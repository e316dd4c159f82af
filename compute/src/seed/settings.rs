//! What a scene says about its lines.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::scene::point;

/// The most lines that automatic seeding gives.
pub const MAX_LINES: usize = 100_000_000;

/// A scene file's `[lines]` table. What is left out follows from the scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Seeding {
    /// Lines for each unit of charge, in the scene's own unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_unit_charge: Option<f64>,
    /// About this many lines in all. It overrides `per_unit_charge`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// An editor fills this in once, with [`Seeding::settle`], so that no edit switches it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice_spacing: Option<SliceSpacing>,
    /// Points that each have a line of their own drawn through them.
    #[serde(with = "point::list", skip_serializing_if = "Vec::is_empty")]
    pub pinned: Vec<DVec3>,
}

/// How the `slice` model spreads lines round a charge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SliceSpacing {
    /// The textbook look.
    EqualAngles,
    /// True counts for charges in a row, with few lines near the row's axis.
    EqualFlux,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SeedingError {
    #[error("`per_unit_charge` must be a finite number and not negative, but it is {0}")]
    Density(f64),
    #[error("that would be {0:.3e} lines, and the limit is {MAX_LINES}; ask for fewer")]
    TooMany(f64),
}

impl Seeding {
    pub fn with_total(total: usize) -> Self {
        Self { total: Some(total), ..Self::default() }
    }

    pub fn with_density(per_unit_charge: f64) -> Self {
        Self { per_unit_charge: Some(per_unit_charge), ..Self::default() }
    }
}
