//! The physics of a scene, in f64 and in the input's own units.

mod body;
pub(crate) mod boundary;
mod bvh;
mod charge;
mod frame;
pub mod geometry;
mod magnitudes;
mod model;
mod molecule;
mod moves;
pub(crate) mod neighbours;
pub mod point;
mod potential;
mod provenance;
mod shape;
mod solvent;
mod source_id;
mod units;

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use geometry::PlacedSolid;

pub use body::{
    Bodies, BodyError, BoundaryCondition, Conductor, Corner, Dielectric, Geometry, MAX_BODIES,
    MAX_CORNERS, MAX_CUTS, MAX_PERMITTIVITY, Meridian, Mesh, Profile, Side, Solid, SpaceCharge,
    TOLERANCES,
};
pub use charge::Charge;
pub use frame::{Ball, Extent, Frame};
pub use magnitudes::MAGNITUDES;
pub use model::Model;
pub use moves::ChargeMover;
pub use potential::{Lattice, MAX_POTENTIAL_NODES, PotentialError, PotentialGrid, PotentialUnit};
pub use provenance::Provenance;
pub use shape::{Form, MAX_SHAPES, Shape};
pub use solvent::{AVOGADRO, Medium, Solvent, SolventError};
pub use source_id::SourceId;
pub use units::{ChargeUnit, EPSILON_0, LengthUnit, Units};

/// The most charges that [`Scene::moved_charges`] lists.
pub const MAX_MOVED_CHARGES: usize = 32;
/// The charges that one thread takes at a time.
const PART: usize = 1 << 14;

/// Everything that determines the field. Cloning is cheap, however many charges there are.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The law that the charges obey.
    pub model: Model,
    /// The units of every length and charge in the scene.
    pub units: Units,
    /// The point charges.
    pub charges: Arc<Vec<Charge>>,
    /// Rods, rings, discs and plates with a fixed, uniform charge.
    pub shapes: Vec<Shape>,
    /// Conductors, dielectrics and space charges.
    pub bodies: Bodies,
    /// A uniform field in V/m.
    pub background_field: DVec3,
    /// If the charges are atoms, the radius of each. Otherwise it is empty.
    pub radii: Arc<Vec<f64>>,
    /// What surrounds the atoms.
    pub solvent: Solvent,
    /// If it is given, it is the whole field, and any atoms only give the surface on which lines end.
    pub potential: Option<Arc<PotentialGrid>>,
    /// Makes it quick to compare the scenes of a drag. It has no effect on the field.
    pub provenance: Provenance,
}

/// Why a scene is invalid. Charges and shapes are counted from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The charge with this number has a position or size that is NaN or infinite.
    #[error("charge {0} has a position or size that is not a finite number")]
    ChargeNotFinite(usize),
    /// There are this many shapes, which is more than [`MAX_SHAPES`].
    #[error("the scene has {0} charged shapes, and the limit is {MAX_SHAPES}")]
    TooManyShapes(usize),
    /// The shape with this number has no size, no axis, or a number that is not finite.
    #[error("shape {0} needs finite numbers, sizes above zero and an axis that is not zero")]
    BadShape(usize),
    /// The background field is NaN or infinite.
    #[error("the background field is not a finite vector")]
    BackgroundNotFinite,
    /// The largest quantity of some kind is so large or small that the field would overflow or vanish.
    #[error("the largest {kind} is {size:e}, outside the limits of 1e-50 to 1e50; use other units")]
    OutOfRange {
        /// Such as "potential".
        kind: &'static str,
        /// Its absolute value, in the scene's unit.
        size: f64,
    },
    /// The bodies are invalid.
    #[error(transparent)]
    Body(#[from] BodyError),
    /// The radii or the solvent are invalid.
    #[error(transparent)]
    Solvent(#[from] SolventError),
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        self.is_alike_but_for_charges(other)
            && match self.dragged_since(other).or_else(|| other.dragged_since(self)) {
                Some(dragged) => dragged.iter().all(|&k| self.charges[k] == other.charges[k]),
                None => are_equal(&self.charges, &other.charges),
            }
    }
}

/// An editor compares scenes at every change, and their lists may have millions of items.
fn are_equal<T: PartialEq + Sync>(a: &Arc<Vec<T>>, b: &Arc<Vec<T>>) -> bool {
    let parts = || a.par_chunks(PART).zip(b.par_chunks(PART));
    Arc::ptr_eq(a, b) || a.len() == b.len() && parts().all(|(a, b)| a == b)
}

impl Scene {
    /// A scene of charges alone, in metres and nanocoulombs.
    pub fn new(model: Model, charges: Vec<Charge>) -> Self {
        Self { model, charges: Arc::new(charges), ..Self::default() }
    }

    /// Checks that every number is finite, every size is positive and no limit is passed.
    pub fn validate(&self) -> Result<(), SceneError> {
        let is_finite = |charge: &Charge| charge.at.is_finite() && charge.q.is_finite();
        let all_finite = self.charges.par_chunks(PART).all(|part| part.iter().all(is_finite));
        if !all_finite && let Some(index) = self.charges.iter().position(|it| !is_finite(it)) {
            return Err(SceneError::ChargeNotFinite(index + 1));
        }
        if self.shapes.len() > MAX_SHAPES {
            return Err(SceneError::TooManyShapes(self.shapes.len()));
        }
        if let Some(index) = self.shapes.iter().position(|shape| !shape.is_valid()) {
            return Err(SceneError::BadShape(index + 1));
        }
        if !self.background_field.is_finite() {
            return Err(SceneError::BackgroundNotFinite);
        }
        self.validate_molecule()?;
        Ok(self.bodies.validate(self.model)?)
    }

    /// A point or a vector as the model sees it: `2d` drops its z.
    #[inline]
    pub fn place(&self, at: DVec3) -> DVec3 {
        if self.model == Model::TwoD { at.with_z(0.0) } else { at }
    }

    /// The point charges, and then each shape as its centre and its total charge.
    pub fn sources(&self) -> impl Iterator<Item = Charge> + Clone {
        let shapes = self.shapes.iter().map(|shape| Charge { at: shape.at, q: shape.q });
        let all = self.charges.iter().copied().chain(shapes);
        all.map(|charge| Charge { at: self.place(charge.at), ..charge })
    }

    /// The ids of [`Scene::sources`], in the same order.
    pub fn source_ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        let charges = (0..self.charges.len() as u32).map(SourceId::Charge);
        charges.chain((0..self.shapes.len() as u32).map(SourceId::Shape))
    }

    /// One of [`Scene::sources`]. It is `None` for a body, and for an id that is out of range.
    pub fn source(&self, id: SourceId) -> Option<Charge> {
        let (at, q) = match id {
            SourceId::Charge(k) => self.charges.get(k as usize).map(|it| (it.at, it.q))?,
            SourceId::Shape(k) => self.shapes.get(k as usize).map(|it| (it.at, it.q))?,
            _ => return None,
        };
        Some(Charge { at: self.place(at), q })
    }

    /// The only charges in which it can differ from `earlier`, if it came from that by a drag.
    fn dragged_since(&self, earlier: &Self) -> Option<&[usize]> {
        let drag = self.provenance.drag_of(&self.charges)?;
        let is_related = drag.began_with(&earlier.charges)
            || earlier.provenance.drag_of(&earlier.charges).is_some_and(|it| Arc::ptr_eq(it, drag));
        is_related.then_some(&drag.moving)
    }

    /// Whether all but the point charges are equal.
    pub(crate) fn is_alike_but_for_charges(&self, other: &Self) -> bool {
        let Self {
            model,
            units,
            charges: _,
            shapes,
            bodies,
            background_field,
            radii,
            solvent,
            potential,
            provenance: _,
        } = other;
        (&self.model, &self.units, &self.shapes, &self.bodies) == (model, units, shapes, bodies)
            && (&self.background_field, &self.solvent, &self.potential)
                == (background_field, solvent, potential)
            && are_equal(&self.radii, radii)
    }

    /// The charges that lie elsewhere than in `earlier`, if they are few and nothing else about the
    /// charges has changed.
    pub fn moved_charges(&self, earlier: &Self) -> Option<Vec<usize>> {
        let (now, before) = (&self.charges, &earlier.charges);
        if now.len() != before.len() || self.model != earlier.model {
            return None;
        }
        let parts = now.par_chunks(PART).zip(before.par_chunks(PART)).enumerate();
        let changed = parts.flat_map_iter(|(part, (now, before))| {
            let pairs = now.iter().zip(before).zip(part * PART..);
            pairs
                .filter(|((now, before), _)| now != before)
                .map(|it| it.1)
                .take(MAX_MOVED_CHARGES + 1)
        });
        let changed: Vec<usize> = match self.dragged_since(earlier) {
            Some(dragged) => dragged.iter().copied().filter(|&k| now[k] != before[k]).collect(),
            None => changed.collect(),
        };
        let has_moved = |&k: &usize| now[k].q == before[k].q && now[k].at.is_finite();
        (changed.len() <= MAX_MOVED_CHARGES && changed.iter().all(has_moved)).then_some(changed)
    }

    /// Whether it is its own mirror image in the plane z = 0, so that lines in that plane stay there.
    pub fn is_mirrored(&self) -> bool {
        let is_aligned = |matrix: glam::DMat3| matrix.row(2).abs().max_element() > 1.0 - 1e-12;
        self.background_field.z == 0.0
            && self.potential.is_none()
            && self.bodies.solids().all(|(_, solid)| solid.is_mirrored())
            && self.shapes.iter().all(|shape| shape.at.z == 0.0 && is_aligned(shape.basis()))
            && self.charges.par_iter().with_min_len(1 << 15).all(|charge| charge.at.z == 0.0)
    }

    /// The bounding box of every source, or of a given potential that has no atoms.
    pub fn extent(&self) -> Extent {
        if let Some(potential) = self.potential.as_ref().filter(|_| self.charges.is_empty()) {
            return potential.lattice().extent();
        }
        let parts = self.charges.par_chunks(PART);
        let of_charges = parts
            .map(|part| Extent::of(part.iter().map(|charge| self.place(charge.at))))
            .reduce(|| Extent::EMPTY, Extent::union);
        let of_shapes = self.shapes.iter().map(|shape| shape.in_model(self.model).extent());
        let solids = self.bodies.solids().map(|(_, solid)| PlacedSolid::new(solid, self.model));
        let (planes, finite): (Vec<_>, Vec<_>) = solids.partition(PlacedSolid::is_plane);
        let extent =
            of_shapes.chain(finite.iter().map(PlacedSolid::extent)).fold(of_charges, Extent::union);
        // A ground plane is unbounded, so it counts as the point on it nearest to everything else.
        let foot = |plane: &PlacedSolid| {
            let (centre, nearest) = (extent.centre(), plane.nearest(extent.centre()));
            if extent.is_empty() {
                plane.centre
            } else {
                centre - nearest.normal * nearest.distance
            }
        };
        extent.union(Extent::of(planes.iter().map(foot)))
    }

    /// The greatest magnitude of any point charge.
    pub fn largest_charge(&self) -> f64 {
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        let of_part = |part: &[Charge]| part.iter().map(|it| it.q.abs()).fold(0.0, larger);
        self.charges.par_chunks(PART).map(of_part).reduce(|| 0.0, larger)
    }

    /// The flux that leaves a unit charge, in V·m, or in `2d` in V.
    pub fn unit_flux(&self) -> f64 {
        let length = self.units.length.metres();
        let depth = if self.model == Model::TwoD { 1.0 } else { 2.0 * length };
        self.unit_field() * TAU * length * depth
    }

    /// The field in V/m of a unit charge at unit distance, in this scene's units, model and medium.
    pub fn unit_field(&self) -> f64 {
        let (q, r) =
            (self.units.charge.coulombs() / self.bodies.medium, self.units.length.metres());
        let denominator = self.model.solid_angle() * EPSILON_0 * r;
        q / if self.model == Model::TwoD { denominator } else { denominator * r }
    }
}
