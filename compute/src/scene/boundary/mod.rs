//! Every material interface of a scene, as smooth, untrimmed patches for boundary elements.
//!
//! A shape is a set of faces, each a plane or a line or arc revolved. A face is crossed by the
//! curves in which others meet it. Tests just off its two sides say what it separates beside each
//! curve, and each region with one answer is divided into patches in the face's own coordinates.

mod borders;
mod chart;
mod closure;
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
mod trim;

use std::collections::HashMap;

use rayon::prelude::*;

use super::Scene;
use super::model::Model;
use super::source_id::SourceId;
use closure::{Shell, is_closed, shells};
use materials::COINCIDENCES;
use partition::{Division, OUTSIDE, Partition};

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
    // Surfaces about one tolerance apart coincide in some tests and not in others. Under another
    // tolerance they are clearly one or the other.
    let mut attempts = COINCIDENCES.into_iter().map(|it| divide(&Materials::within(scene, it)));
    let first = attempts.next().expect("there is a tolerance");
    first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
}

fn divide(materials: &Materials) -> Result<Boundary, BoundaryError> {
    if let Some(thin) =
        materials.parts.iter().find(|it| it.part.thickness < 100.0 * materials.tolerance)
    {
        return Err(BoundaryError::TooThin(materials.bodies[thin.body].id));
    }
    let Division { patches: interfaces, points, is_trimmed } =
        patches(&Partition { materials, charge: None })?;
    let contacts = contacts::contacts(materials, &points);
    if is_trimmed {
        let mut shells = shells(&interfaces, &contacts);
        shells.retain(|body, _| Some(*body) != materials.half_space());
        let is_open = |(_, shell): &(_, Shell)| {
            !is_closed(shell, materials.ground().map(|it| it.1), materials.model)
        };
        if let Some((body, _)) = shells.into_iter().find(is_open) {
            return Err(BoundaryError::Open(body));
        }
    }
    let mut space_charges = Vec::new();
    for (index, body) in materials.bodies.iter().enumerate() {
        if let SourceId::SpaceCharge(_) = body.id {
            let (once, first) =
                (patches(&Partition { materials, charge: Some(index) })?, space_charges.len());
            let both_ways = once.patches.into_iter().flat_map(|patch| [patch.reversed(), patch]);
            space_charges.extend(both_ways.filter(|patch| patch.back != OUTSIDE));
            let mut shells = HashMap::<_, Shell>::new();
            for patch in &space_charges[first..] {
                shells.entry(patch.back).or_default().push((patch, 1.0));
            }
            if once.is_trimmed
                && !shells.values().all(|shell| is_closed(shell, None, materials.model))
            {
                return Err(BoundaryError::Open(body.id));
            }
        }
    }
    Ok(Boundary { interfaces, space_charges, contacts })
}

fn patches(partition: &Partition) -> Result<Division, BoundaryError> {
    if partition.materials.model == Model::TwoD {
        return section::section(partition);
    }
    let (faces, mut all) =
        (partition.faces().into_par_iter().with_min_len(32), Division::default());
    for of_face in faces.map(|face| trim::trim(partition, face)).collect::<Vec<_>>() {
        let Division { patches, points, is_trimmed } = of_face?;
        all.patches.extend(patches);
        all.points.extend(points);
        all.is_trimmed |= is_trimmed;
    }
    Ok(all)
}
