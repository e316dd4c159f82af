//! Conductors, dielectrics and space charges.

mod landmarks;
mod meridian;
mod mesh;
mod profile;
mod side;
mod solid;

use std::ops::RangeInclusive;

use super::model::Model;
use super::source_id::SourceId;

pub use landmarks::Landmark;
pub use meridian::Meridian;
pub(crate) use mesh::SKEW;
pub use mesh::{MAX_TRIANGLES, Mesh, MeshError};
pub use profile::{Corner, MAX_CORNERS, Profile};
pub(crate) use profile::{sides, signed_area};
pub use side::Side;
pub use solid::{Geometry, MAX_CUTS, Solid};

/// The most bodies of all kinds that one scene may hold.
pub const MAX_BODIES: usize = 1000;
/// The range of [`Bodies::tolerance`].
pub const TOLERANCES: RangeInclusive<f64> = 1e-6..=1e-1;
/// The largest relative permittivity, and the inverse of the smallest.
pub const MAX_PERMITTIVITY: f64 = 1e6;

/// Which of a conductor's potential and charge is given. The solver finds the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoundaryCondition {
    /// A fixed potential in volts: a Dirichlet condition.
    Fixed(f64),
    /// An isolated conductor with this total charge, in the scene's unit.
    Floating(f64),
}

/// A perfect conductor, whose surface is an equipotential.
#[derive(Clone, Debug, PartialEq)]
pub struct Conductor {
    /// The space that it fills.
    pub solid: Solid,
    /// Its potential or its charge.
    pub boundary: BoundaryCondition,
}

/// A linear, isotropic, uniform dielectric.
#[derive(Clone, Debug, PartialEq)]
pub struct Dielectric {
    /// The space that it fills.
    pub solid: Solid,
    /// Relative to vacuum.
    pub permittivity: f64,
}

/// Charge spread evenly through a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct SpaceCharge {
    /// The space that it fills.
    pub solid: Solid,
    /// The total, in the scene's unit.
    pub charge: f64,
}

/// Everything in a scene that needs Poisson's equation solved.
///
/// Where bodies overlap, a conductor displaces everything else, and of two dielectrics the smaller
/// displaces the larger.
#[derive(Clone, Debug, PartialEq)]
pub struct Bodies {
    /// The relative permittivity of the space between the bodies.
    pub medium: f64,
    /// The relative accuracy that is asked of the solve.
    pub tolerance: f64,
    /// At most one of them is a ground plane.
    pub conductors: Vec<Conductor>,
    /// Regions whose permittivity differs from the medium's. At most one is a half-space.
    pub dielectrics: Vec<Dielectric>,
    /// Regions of uniform charge density.
    pub space_charges: Vec<SpaceCharge>,
}

/// Why a scene's bodies are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BodyError {
    /// There are this many, which is more than [`MAX_BODIES`].
    #[error("the scene has {0} bodies, and the limit is {MAX_BODIES}")]
    TooMany(usize),
    /// The medium's permittivity is out of range: see [`MAX_PERMITTIVITY`].
    #[error("the medium's permittivity must lie between 1e-6 and 1e6")]
    Medium,
    /// The tolerance is out of range: see [`TOLERANCES`].
    #[error("the tolerance must lie between 1e-6 and 0.1")]
    Tolerance,
    /// A body's cut with this index is invalid. The text continues a sentence.
    #[error("cut {number} of {0} {2}", number = .1 + 1)]
    InvalidCut(SourceId, usize, &'static str),
    /// One body is invalid. The text continues a sentence that begins with its name.
    #[error("{0} {1}")]
    Invalid(SourceId, &'static str),
}

impl Default for Bodies {
    fn default() -> Self {
        Self {
            medium: 1.0,
            tolerance: 1e-3,
            conductors: vec![],
            dielectrics: vec![],
            space_charges: vec![],
        }
    }
}

impl Bodies {
    /// The number of bodies of all kinds.
    pub fn len(&self) -> usize {
        self.conductors.len() + self.dielectrics.len() + self.space_charges.len()
    }

    /// Whether there are no bodies, and so nothing to solve.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every body's id and solid: conductors, then space charges, then dielectrics.
    pub fn solids(&self) -> impl Iterator<Item = (SourceId, &Solid)> {
        let conductors = self.conductors.iter().map(|body| &body.solid);
        let space_charges = self.space_charges.iter().map(|body| &body.solid);
        let dielectrics = self.dielectrics.iter().map(|body| &body.solid);
        ((0..).map(SourceId::Conductor).zip(conductors))
            .chain((0..).map(SourceId::SpaceCharge).zip(space_charges))
            .chain((0..).map(SourceId::Dielectric).zip(dielectrics))
    }

    /// Every solid, in the order of [`Bodies::solids`].
    pub fn solids_mut(&mut self) -> impl Iterator<Item = &mut Solid> {
        (self.conductors.iter_mut().map(|body| &mut body.solid))
            .chain(self.space_charges.iter_mut().map(|body| &mut body.solid))
            .chain(self.dielectrics.iter_mut().map(|body| &mut body.solid))
    }

    /// The ground plane's index among the conductors.
    pub fn plane(&self) -> Option<usize> {
        self.conductors.iter().position(|body| body.solid.geometry == Geometry::Plane)
    }

    /// The half-space's index among the dielectrics.
    pub fn half_space(&self) -> Option<usize> {
        self.dielectrics.iter().position(|body| body.solid.geometry == Geometry::Plane)
    }

    pub(super) fn validate(&self, model: Model) -> Result<(), BodyError> {
        if self.len() > MAX_BODIES {
            return Err(BodyError::TooMany(self.len()));
        }
        if !is_permittivity(self.medium) {
            return Err(BodyError::Medium);
        }
        if !TOLERANCES.contains(&self.tolerance) {
            return Err(BodyError::Tolerance);
        }
        self.solids().try_for_each(|(id, solid)| {
            let mut cuts = solid.cuts.iter().enumerate();
            if let Some((cut, problem)) = cuts.find_map(|(k, cut)| Some((k, cut.problem_as_cut()?)))
            {
                return Err(BodyError::InvalidCut(id, cut, problem));
            }
            let problem = solid.problem(model).or_else(|| self.material_problem(id, solid));
            problem.map_or(Ok(()), |problem| Err(BodyError::Invalid(id, problem)))
        })
    }

    fn material_problem(&self, id: SourceId, solid: &Solid) -> Option<&'static str> {
        use BoundaryCondition::{Fixed, Floating};
        let is_plane = solid.geometry == Geometry::Plane;
        match id {
            SourceId::Conductor(k) => match self.conductors[k as usize].boundary {
                Fixed(value) | Floating(value) if !value.is_finite() => {
                    Some("has a potential or charge that is not a finite number")
                }
                Floating(_) if is_plane => {
                    Some("is an endless plane, which takes a potential and not a charge")
                }
                _ if is_plane && self.plane() != Some(k as usize) => {
                    Some("is a second ground plane; a scene can have one, so use a large plate")
                }
                _ => None,
            },
            SourceId::SpaceCharge(_) if is_plane => {
                Some("is an endless plane, which cannot hold a total charge; use a large box")
            }
            SourceId::Dielectric(k) if is_plane && self.half_space() != Some(k as usize) => {
                Some("is a second half-space; a scene can have one, so use a large box")
            }
            _ if solid.is_sheet() => Some("has no thickness, which only a conductor can lack"),
            SourceId::Dielectric(k) => {
                (!is_permittivity(self.dielectrics[k as usize].permittivity))
                    .then_some("needs a permittivity between 1e-6 and 1e6")
            }
            SourceId::SpaceCharge(k) => (!self.space_charges[k as usize].charge.is_finite())
                .then_some("has a charge that is not a finite number"),
            SourceId::Charge(_) | SourceId::Shape(_) => None,
        }
    }
}

fn is_permittivity(value: f64) -> bool {
    (MAX_PERMITTIVITY.recip()..=MAX_PERMITTIVITY).contains(&value)
}
