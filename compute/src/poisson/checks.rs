//! Scenes that have no solution, found before any work is done.

use glam::DVec3;
use rayon::prelude::*;

use super::SolveError;
use super::setting::{Setting, Surroundings};
use crate::scene::geometry::{PlacedSolid, Primitive};
use crate::scene::{BodyId, BoundaryCondition, Scene};

/// Surfaces nearer than this, in local units, touch.
const CONTACT: f64 = 1e-8;

/// The smallest body, in local units, that f32 can still trace lines to.
const SMALLEST: f64 = 1e-5;

pub(crate) fn check(scene: &Scene, setting: &Setting) -> Result<(), SolveError> {
    if let Surroundings::Plane(_) = setting.surroundings {
        let background =
            setting.pose.scene_from_local.transpose_mul_vec3(scene.place(scene.background_field));
        if background.with_y(0.0).length() > 1e-6 * background.length() {
            return Err(SolveError::FieldAlongPlane);
        }
        let top = |solid| PlacedSolid::in_pose(solid, scene.model, &setting.pose);
        let mut hulls = scene.bodies.solids().map(|(id, solid)| (id, top(solid)));
        if let Some((id, _)) =
            hulls.find(|(_, hull)| !hull.is_plane() && hull.extent().max.y <= 0.0)
        {
            return Err(SolveError::UnderPlane(id));
        }
    }
    let is_speck =
        |solid| PlacedSolid::in_pose(solid, scene.model, &setting.pose).extent().radius() < SMALLEST;
    if let Some((id, _)) = scene.bodies.solids().find(|(_, solid)| is_speck(solid)) {
        return Err(SolveError::Unresolved(id));
    }
    for (first, second) in contacts(setting) {
        match [first, second].map(|k| scene.bodies.conductors[k].held) {
            [BoundaryCondition::Fixed(a), BoundaryCondition::Fixed(b)] if a == b => {}
            [BoundaryCondition::Fixed(a), BoundaryCondition::Fixed(b)] => {
                return Err(SolveError::Shorted { conductors: [first, second], volts: [a, b] });
            }
            _ => return Err(SolveError::NotIsolated { conductors: [first, second] }),
        }
    }
    check_charges(scene, setting)?;
    check_shapes(scene, setting)
}

fn check_charges(scene: &Scene, setting: &Setting) -> Result<(), SolveError> {
    let fault = |(charge, source): (usize, &crate::scene::Charge)| {
        let at = Some(setting.local(source.at)).filter(|_| source.q != 0.0)?;
        if let Some(conductor) =
            setting.conductors.iter().position(|hull| hull.nearest(at).distance <= CONTACT)
        {
            return Some(SolveError::BuriedCharge { charge, conductor });
        }
        let is_on_surface =
            setting.dielectrics.iter().any(|(hull, _)| hull.nearest(at).distance.abs() <= CONTACT);
        is_on_surface.then_some(SolveError::ChargeOnSurface { charge })
    };
    scene
        .charges
        .par_iter()
        .enumerate()
        .with_min_len(1 << 12)
        .find_map_first(fault)
        .map_or(Ok(()), Err)
}

fn check_shapes(scene: &Scene, setting: &Setting) -> Result<(), SolveError> {
    for (index, shape) in scene.shapes.iter().enumerate().filter(|(_, shape)| shape.q != 0.0) {
        let shape = shape.in_model(scene.model);
        let rim: Vec<DVec3> = shape.outline().into_iter().map(|at| setting.local(at)).collect();
        let round = rim.iter().copied().zip(rim.iter().copied().cycle().skip(1));
        let hub = Some(setting.local(shape.at)).filter(|_| shape.form.is_filled());
        let spokes = round.clone().filter_map(|(a, b)| Some((hub?, a, b)));
        let spokes = spokes
            .flat_map(|(hub, a, b)| (0..8).map(move |k| (hub, a.lerp(b, f64::from(k) / 8.0))));
        let pieces = round.chain(spokes);
        let meets = |hull: &PlacedSolid| pieces.clone().any(|(from, to)| crosses(hull, from, to));
        if let Some(conductor) = setting.conductors.iter().position(meets) {
            return Err(SolveError::BuriedShape { shape: index, conductor });
        }
    }
    Ok(())
}

/// Every pair of conductors that touch or overlap.
pub(crate) fn contacts(setting: &Setting) -> impl Iterator<Item = (usize, usize)> {
    let hulls = &setting.conductors;
    let pairs = (0..hulls.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.filter(|&(first, second)| touch(&hulls[first], &hulls[second], setting.is_flat))
}

fn touch(a: &PlacedSolid, b: &PlacedSolid, is_flat: bool) -> bool {
    let (one, other) = (a.extent(), b.extent());
    match (a.is_plane(), b.is_plane()) {
        (true, _) => return other.min.y <= CONTACT,
        (_, true) => return one.min.y <= CONTACT,
        _ if (one.min - other.max).max(other.min - one.max).max_element() > CONTACT => {
            return false;
        }
        _ => {}
    }
    [(a, b), (b, a)].into_iter().any(|(a, b)| match (&a.outer, &a.hollow) {
        (Primitive::Ball { radius }, None) => b.nearest(a.centre).distance <= radius + CONTACT,
        _ => {
            let rows = if is_flat {
                a.rims(512, a.centre, 1.0, 1.0)
            } else {
                a.faces(32, a.centre, 1.0, 1.0).concat()
            };
            let mut sides = rows
                .iter()
                .flatten()
                .flat_map(|facet| (0..4).map(|k| (facet.corners[k], facet.corners[(k + 1) % 4])));
            sides.any(|(from, to)| crosses(b, from, to))
        }
    })
}

fn crosses(hull: &PlacedSolid, from: DVec3, to: DVec3) -> bool {
    let mut does = false;
    hull.crossings(from, to - from, |enters, leaves| does |= enters <= 1.0 && leaves >= 0.0);
    does
}

/// A body that no edge or node of the grid has found.
pub(crate) fn unseen(
    scene: &Scene,
    setting: &Setting,
    system: &super::system::System,
) -> Option<BodyId> {
    let mut is_seen = vec![false; setting.conductors.len()];
    let ends = system.links.iter().flat_map(|link| link.ends);
    ends.filter_map(|end| end.matter.conductor()).for_each(|k| is_seen[k] = true);
    // One that is wholly inside another, at the same potential, has nothing to show.
    contacts(setting).for_each(|(first, second)| (is_seen[first], is_seen[second]) = (true, true));
    let coarsest = |hull: &PlacedSolid| system.grid.spacing_at(hull.centre);
    let is_lost = |solid| {
        let hull = PlacedSolid::in_pose(solid, scene.model, &setting.pose);
        hull.extent().radius() < coarsest(&hull)
    };
    let lost = scene.bodies.solids().find(|(id, solid)| match *id {
        BodyId::Conductor(k) => !is_seen[k],
        BodyId::Dielectric(_) | BodyId::SpaceCharge(_) => is_lost(solid),
    });
    lost.map(|(id, _)| id)
}
