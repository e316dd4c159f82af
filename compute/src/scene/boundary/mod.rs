//! Every material interface of a scene, as smooth, untrimmed patches for boundary elements.
//!
//! A shape is a set of faces, each a plane or a line or arc revolved. A face is crossed by the
//! curves in which others meet it. Tests just off its two sides say what it separates beside each
//! curve, and each region with one answer is divided into patches in the face's own coordinates.

mod borders;
mod chart;
mod contacts;
mod curve;
mod error;
mod face;
mod facets;
mod intersect;
mod march;
mod materials;
mod part;
mod partition;
mod patch;
mod polygon;
mod region;
mod roots;
mod section;
mod surface;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;
mod trim;

use glam::DVec3;
use rayon::prelude::*;

use super::Scene;
use super::model::Model;
use super::source_id::SourceId;
use partition::{OUTSIDE, Partition};

pub use error::BoundaryError;
pub use materials::Materials;
pub use patch::{Material, Patch, Side};

/// The surfaces of a scene's bodies.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    /// Each piece of each interface, once. The ground plane has none, and a half-space has its
    /// whole plane, even where the two sides are alike.
    pub interfaces: Vec<Patch>,
    /// The closed, outward boundary of each space charge's share of each material but metal. That
    /// material is at the back, and the front means nothing.
    pub space_charges: Vec<Patch>,
    /// The pairs of conductors that touch or overlap, in order.
    pub contacts: Vec<[u32; 2]>,
}

/// Divides the surfaces of a valid scene into patches.
pub fn boundary(scene: &Scene) -> Result<Boundary, BoundaryError> {
    let materials = &Materials::new(scene);
    if let Some(thin) =
        materials.parts.iter().find(|it| it.part.thickness < 100.0 * materials.tolerance)
    {
        return Err(BoundaryError::TooThin(materials.bodies[thin.body].id));
    }
    let (interfaces, points) = patches(&Partition { materials, charge: None })?;
    let mut space_charges = Vec::new();
    for (index, body) in materials.bodies.iter().enumerate() {
        if let SourceId::SpaceCharge(_) = body.id {
            let (once, _) = patches(&Partition { materials, charge: Some(index) })?;
            let both_ways = once.into_iter().flat_map(|patch| [patch.reversed(), patch]);
            space_charges.extend(both_ways.filter(|patch| patch.back != OUTSIDE));
        }
    }
    Ok(Boundary { interfaces, space_charges, contacts: contacts::contacts(materials, &points) })
}

/// With points that include one of each contact between bodies.
fn patches(partition: &Partition) -> Result<(Vec<Patch>, Vec<DVec3>), BoundaryError> {
    if partition.materials.model == Model::TwoD {
        return section::section(partition);
    }
    let faces = partition.faces().into_par_iter().with_min_len(32);
    let (mut patches, mut points) = (Vec::new(), Vec::new());
    for trimmed in faces.map(|face| trim::trim(partition, face)).collect::<Vec<_>>() {
        let (own_patches, own_points) = trimmed?;
        patches.extend(own_patches);
        points.extend(own_points);
    }
    Ok((patches, points))
}
