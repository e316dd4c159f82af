//! The physics of a scene, in f64 and in the input's own units.

mod body;
mod frame;
pub mod geometry;
pub(crate) mod neighbours;
pub mod point;
mod shape;
mod units;

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::scene::geometry::PlacedSolid;
use crate::poisson::SolveError;

pub use body::{
    Bodies, BodyError, BodyId, SpaceCharge, Conductor, Dielectric, Geometry, BoundaryCondition, MAX_BODIES,
    MAX_CORNERS, MAX_PERMITTIVITY, Solid,
};
pub(crate) use body::{sides, signed_area};
pub use frame::{Extent, Frame};
pub use shape::{Form, MAX_SHAPES, Shape};
pub use units::{ChargeUnit, EPSILON_0, LengthUnit, Units};

/// The law that charges obey, and the space in which their lines are seeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Model {
    /// Point charges, with lines in all directions.
    #[serde(rename = "3d")]
    ThreeD,
    /// Point charges, with lines seeded in the plane z = 0.
    #[default]
    #[serde(rename = "slice")]
    Slice,
    /// Infinite line charges along z, whose field falls as 1/r. Their z is ignored.
    #[serde(rename = "2d")]
    TwoD,
}

impl Model {
    /// The model with the same law that leaves no flux out.
    pub(crate) fn whole(self) -> Self {
        if self == Self::Slice { Self::ThreeD } else { self }
    }
}

/// A point charge, or in the `2d` model a line charge with `q` on each metre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charge {
    pub at: DVec3,
    pub q: f64,
}

/// Everything that determines the field. Cloning is cheap, however many charges there are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub model: Model,
    pub units: Units,
    pub charges: Arc<Vec<Charge>>,
    /// Lines name shape `k` as `End::Charge(charges.len() + k)`.
    pub shapes: Vec<Shape>,
    pub bodies: Bodies,
    /// A uniform field in V/m.
    pub background_field: DVec3,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SceneError {
    #[error("charge {number} has a position or size that is not a finite number")]
    ChargeNotFinite { number: usize },
    #[error("the scene has {0} charged shapes, and the limit is {MAX_SHAPES}")]
    TooManyShapes(usize),
    #[error("shape {number} needs finite numbers, sizes above zero and an axis that is not zero")]
    BadShape { number: usize },
    #[error("the background field is not a finite vector")]
    BackgroundNotFinite,
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error(transparent)]
    Solve(#[from] SolveError),
}

impl Scene {
    /// A scene of charges alone, in metres and nanocoulombs.
    pub fn new(model: Model, charges: Vec<Charge>) -> Self {
        Self { model, charges: Arc::new(charges), ..Self::default() }
    }

    pub fn validate(&self) -> Result<(), SceneError> {
        let broken = |charge: &Charge| !(charge.at.is_finite() && charge.q.is_finite());
        if let Some(index) = self.charges.par_iter().with_min_len(1 << 15).position_first(broken) {
            return Err(SceneError::ChargeNotFinite { number: index + 1 });
        }
        if self.shapes.len() > MAX_SHAPES {
            return Err(SceneError::TooManyShapes(self.shapes.len()));
        }
        if let Some(index) = self.shapes.iter().position(|shape| !shape.is_valid()) {
            return Err(SceneError::BadShape { number: index + 1 });
        }
        if !self.background_field.is_finite() {
            return Err(SceneError::BackgroundNotFinite);
        }
        Ok(self.bodies.validate(self.model)?)
    }

    /// Where the model takes a point to be: `2d` has no depth.
    pub fn place(&self, at: DVec3) -> DVec3 {
        if self.model == Model::TwoD { at.with_z(0.0) } else { at }
    }

    /// The point charges and then each shape's centre and charge, in the order of `End::Charge`.
    pub fn sources(&self) -> impl Iterator<Item = Charge> + Clone {
        let shapes = self.shapes.iter().map(|shape| Charge { at: shape.at, q: shape.q });
        let all = self.charges.iter().copied().chain(shapes);
        all.map(|charge| Charge { at: self.place(charge.at), ..charge })
    }

    /// Whether it is its own mirror image in the plane z = 0, so that lines in that plane stay there.
    pub fn is_mirrored(&self) -> bool {
        let is_square = |turn: glam::DMat3| turn.row(2).abs().max_element() > 1.0 - 1e-12;
        let solid_is = |(_, solid): (BodyId, &Solid)| match solid.geometry {
            Geometry::Plane => solid.scene_from_body().y_axis.z == 0.0,
            Geometry::Sphere { .. } => solid.at.z == 0.0,
            _ => solid.at.z == 0.0 && is_square(solid.scene_from_body()),
        };
        self.background_field.z == 0.0
            && self.bodies.solids().all(solid_is)
            && self.shapes.iter().all(|shape| shape.at.z == 0.0 && is_square(shape.basis()))
            && self.charges.par_iter().with_min_len(1 << 15).all(|charge| charge.at.z == 0.0)
    }

    /// The box round every source of the field.
    pub fn extent(&self) -> Extent {
        let parts = self.charges.par_chunks(1 << 15);
        let of_charges = parts
            .map(|part| Extent::of(part.iter().map(|charge| self.place(charge.at))))
            .reduce(|| Extent::EMPTY, Extent::union);
        let of_shapes = self.shapes.iter().map(|shape| shape.in_model(self.model).extent());
        let hulls = self.bodies.solids().map(|(_, solid)| PlacedSolid::new(solid, self.model));
        let (planes, finite): (Vec<_>, Vec<_>) = hulls.partition(PlacedSolid::is_plane);
        let extent =
            of_shapes.chain(finite.iter().map(PlacedSolid::extent)).fold(of_charges, Extent::union);
        // A plane has no middle of its own, so it counts for the point under everything else.
        let foot = |plane: &PlacedSolid| {
            let nearest = plane.nearest(extent.centre());
            if extent.is_empty() {
                plane.centre
            } else {
                extent.centre() - nearest.normal * nearest.distance
            }
        };
        extent.union(Extent::of(planes.iter().map(foot)))
    }

    /// The flux that leaves a unit charge, in V·m, or in `2d` in V.
    pub fn unit_flux(&self) -> f64 {
        let (turn, length) = (std::f64::consts::TAU, self.units.length.metres());
        self.unit_field()
            * turn
            * length
            * if self.model == Model::TwoD { 1.0 } else { 2.0 * length }
    }

    /// The field in V/m of a unit charge at unit distance, in this scene's units, model and medium.
    pub fn unit_field(&self) -> f64 {
        let (q, r) = (self.units.charge.coulombs(), self.units.length.metres());
        let (q, turn) = (q / self.bodies.medium, std::f64::consts::TAU);
        match self.model {
            Model::TwoD => q / (turn * EPSILON_0 * r),
            Model::ThreeD | Model::Slice => q / (2.0 * turn * EPSILON_0 * r * r),
        }
    }
}
