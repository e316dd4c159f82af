//! What a scene says about its lines.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::rake::{MAX_RAKE_LINES, Rake};
use crate::lines::LineField;
use crate::platform::{BROWSER_LINES, LIMIT_NOTE, limit};
use crate::scene::{Model, Scene, point};

/// The most lines that automatic seeding gives.
pub const MAX_LINES: usize = limit(50_000_000, BROWSER_LINES);

/// A scene file's `[lines]` table. What is left out follows from the scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Seeding {
    /// Lines for each unit of charge, in the scene's own unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_unit_charge: Option<f64>,
    /// About this many lines in all. It overrides `per_unit_charge`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// An editor fills this in once, with [`Seeding::resolve_spacing`], so that no edit switches it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice_spacing: Option<SliceSpacing>,
    /// Whose lines are drawn, if there is a dielectric.
    #[serde(skip_serializing_if = "is_default")]
    pub field: LineField,
    /// Points that each have a line of their own drawn through them.
    #[serde(with = "point::list", skip_serializing_if = "Vec::is_empty")]
    pub pinned: Vec<DVec3>,
    /// Atoms by their index, such as those of a binding site. If there are any, only their lines are drawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub site: Vec<usize>,
    /// Rows and rings of such points.
    #[serde(rename = "rake", skip_serializing_if = "Vec::is_empty")]
    pub rakes: Vec<Rake>,
}

fn is_default(field: &LineField) -> bool {
    *field == LineField::default()
}

/// How the `slice` model spreads lines round a charge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SliceSpacing {
    /// Equal angles between lines, as in textbooks.
    EqualAngles,
    /// True counts for charges in a row, with few lines near the row's axis.
    EqualFlux,
}

/// Why a [`Seeding`] can't be used with a scene.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SeedingError {
    /// This `per_unit_charge` is negative or not finite.
    #[error("`per_unit_charge` must be a finite number and not negative, but it is {0}")]
    Density(f64),
    /// It would give this many lines, which is more than [`MAX_LINES`].
    #[error("that would be {0:.3e} lines, and the limit is {MAX_LINES}{LIMIT_NOTE}; ask for fewer")]
    TooMany(f64),
    /// The rake with this number, counted from 1, is not [valid](Rake::is_valid).
    #[error(
        "rake {0} needs a finite place, an axis, a radius above zero, and 1 to {MAX_RAKE_LINES} lines"
    )]
    Rake(usize),
}

impl Seeding {
    /// About `total` lines in all.
    pub fn with_total(total: usize) -> Self {
        Self { total: Some(total), ..Self::default() }
    }

    /// This many lines for each of the scene's units of charge.
    pub fn with_density(per_unit_charge: f64) -> Self {
        Self { per_unit_charge: Some(per_unit_charge), ..Self::default() }
    }

    /// The pinned points, and then those of the rakes.
    pub fn given_points(&self, model: Model) -> Vec<DVec3> {
        let of_rakes = self.rakes.iter().flat_map(|rake| rake.points(model));
        self.pinned.iter().copied().chain(of_rakes).collect()
    }

    /// Checks that every rake is valid.
    pub fn validate_rakes(&self) -> Result<(), SeedingError> {
        let bad = self.rakes.iter().position(|rake| !rake.is_valid());
        bad.map_or(Ok(()), |index| Err(SeedingError::Rake(index + 1)))
    }

    /// Checks that the density is valid, and that it gives the scene at most [`MAX_LINES`].
    pub fn validate(&self, scene: &Scene) -> Result<(), SeedingError> {
        self.validate_rakes()?;
        if let Some(density) = self.per_unit_charge.filter(|it| !(*it >= 0.0 && it.is_finite())) {
            return Err(SeedingError::Density(density));
        }
        let lines = self.lines_asked_for(scene);
        if lines > MAX_LINES as f64 { Err(SeedingError::TooMany(lines)) } else { Ok(()) }
    }

    /// About how many lines its total or its density gives, or zero if it has neither.
    pub fn lines_asked_for(&self, scene: &Scene) -> f64 {
        let side = |sign: f64| scene.sources().map(|c| (sign * c.q).max(0.0)).sum::<f64>();
        let by_density = || self.per_unit_charge.map(|density| density * side(1.0).max(side(-1.0)));
        self.total.map(|total| total as f64).or_else(by_density).unwrap_or(0.0)
    }
}
