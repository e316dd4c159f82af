//! Scenes that have no solution, found before any work is done.

use glam::DVec3;
use rayon::prelude::*;

use super::domain::{Domain, placed_bodies};
use super::error::{Result, SolveError};
use super::system::System;
use crate::scene::geometry::{PlacedSolid, Primitive};
use crate::scene::{BoundaryCondition, Scene, SourceId};

/// Surfaces nearer than this, in local units, touch.
const CONTACT: f64 = 1e-8;

/// The smallest body, in local units, that f32 can still trace lines to.
const MIN_RADIUS: f64 = 1e-5;

pub(crate) fn check_supported(scene: &Scene) -> Result {
    use crate::scene::Geometry::*;
    let unsupported = scene.bodies.solids().enumerate().find(|(k, (id, solid))| {
        *k >= 64
            || !solid.cuts.is_empty()
            || match &solid.geometry {
                Revolved { .. } | Torus { .. } | Cone { .. } | Mesh { .. } => true,
                Polygon { corners, .. } => corners.corners.iter().any(|corner| corner.arc != 0.0),
                geometry => *geometry == Plane && !matches!(id, SourceId::Conductor(_)),
            }
    });
    unsupported.map_or(Ok(()), |(_, (id, _))| Err(SolveError::Unsupported(id)))
}

pub(crate) fn check(scene: &Scene, domain: &Domain) -> Result {
    let bodies = || placed_bodies(scene, &domain.pose);
    if domain.has_plane() {
        let background =
            domain.pose.scene_from_local.transpose_mul_vec3(scene.place(scene.background_field));
        if background.with_y(0.0).length() > 1e-6 * background.length() {
            return Err(SolveError::FieldAlongPlane);
        }
        let is_under = |solid: &PlacedSolid| !solid.is_plane() && solid.extent().max.y <= 0.0;
        if let Some((id, _)) = bodies().find(|(_, solid)| is_under(solid)) {
            return Err(SolveError::UnderPlane(id));
        }
    }
    if let Some((id, _)) = bodies().find(|(_, solid)| solid.extent().radius() < MIN_RADIUS) {
        return Err(SolveError::Unresolved(id));
    }
    for (first, second) in contacts(domain) {
        match [first, second].map(|k| scene.bodies.conductors[k].boundary) {
            [BoundaryCondition::Fixed(a), BoundaryCondition::Fixed(b)] if a == b => {}
            [BoundaryCondition::Fixed(a), BoundaryCondition::Fixed(b)] => {
                return Err(SolveError::Shorted { conductors: [first, second], volts: [a, b] });
            }
            _ => return Err(SolveError::NotIsolated { conductors: [first, second] }),
        }
    }
    check_charges(scene, domain)?;
    check_shapes(scene, domain)
}

fn check_charges(scene: &Scene, domain: &Domain) -> Result {
    let fault = |(charge, source): (usize, &crate::scene::Charge)| {
        let at = Some(domain.local(source.at)).filter(|_| source.q != 0.0)?;
        let buries = |solid: &PlacedSolid| solid.nearest(at).distance <= CONTACT;
        if let Some(conductor) = domain.conductors.iter().position(buries) {
            return Some(SolveError::BuriedCharge { charge, conductor });
        }
        let is_on_surface =
            domain.dielectrics.iter().any(|(solid, _)| solid.nearest(at).distance.abs() <= CONTACT);
        is_on_surface.then_some(SolveError::ChargeOnSurface { charge })
    };
    let charges = scene.charges.par_iter().enumerate().with_min_len(1 << 12);
    charges.find_map_first(fault).map_or(Ok(()), Err)
}

fn check_shapes(scene: &Scene, domain: &Domain) -> Result {
    for (index, shape) in scene.shapes.iter().enumerate().filter(|(_, shape)| shape.q != 0.0) {
        let shape = shape.in_model(scene.model);
        let rim: Vec<DVec3> = shape.outline().into_iter().map(|at| domain.local(at)).collect();
        let sides = rim.iter().copied().zip(rim.iter().copied().cycle().skip(1));
        let hub = Some(domain.local(shape.at)).filter(|_| shape.form.is_filled());
        let spokes = sides.clone().filter_map(|(a, b)| Some((hub?, a, b)));
        let spokes = spokes
            .flat_map(|(hub, a, b)| (0..8).map(move |k| (hub, a.lerp(b, f64::from(k) / 8.0))));
        let pieces = sides.chain(spokes);
        let meets = |solid: &PlacedSolid| pieces.clone().any(|(from, to)| crosses(solid, from, to));
        if let Some(conductor) = domain.conductors.iter().position(meets) {
            return Err(SolveError::BuriedShape { shape: index, conductor });
        }
    }
    Ok(())
}

/// Every pair of conductors that touch or overlap.
pub(crate) fn contacts(domain: &Domain) -> impl Iterator<Item = (usize, usize)> {
    let solids = &domain.conductors;
    let pairs = (0..solids.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.filter(|&(first, second)| touch(&solids[first], &solids[second], domain.is_two_d))
}

fn touch(a: &PlacedSolid, b: &PlacedSolid, is_two_d: bool) -> bool {
    let (one, other) = (a.extent(), b.extent());
    match (a.is_plane(), b.is_plane()) {
        (true, _) => return other.min.y <= CONTACT,
        (_, true) => return one.min.y <= CONTACT,
        _ if (one.min - other.max).max(other.min - one.max).max_element() > CONTACT => {
            return false;
        }
        _ => {}
    }
    [(a, b), (b, a)].into_iter().any(|(a, b)| match (&a.outer, &a.inner) {
        (Primitive::Sphere { radius }, None) => b.nearest(a.centre).distance <= radius + CONTACT,
        _ => {
            let rows = if is_two_d {
                a.outline_facets(512, a.centre, 1.0, 1.0)
            } else {
                a.faces(32, a.centre, 1.0, 1.0).concat()
            };
            let mut quads = rows.iter().flatten().map(|facet| facet.corners);
            quads.any(|quad| (0..4).any(|k| crosses(b, quad[k], quad[(k + 1) % 4])))
        }
    })
}

fn crosses(solid: &PlacedSolid, from: DVec3, to: DVec3) -> bool {
    let mut does = false;
    solid.crossings(from, to - from, |enters, leaves| does |= enters <= 1.0 && leaves >= 0.0);
    does
}

/// A body that no edge or node of the grid has found.
pub(crate) fn unresolved_body(scene: &Scene, system: &System) -> Option<SourceId> {
    let domain = &*system.domain;
    let mut is_seen = vec![false; domain.conductors.len()];
    let ends = system.links.iter().flat_map(|link| link.ends);
    ends.filter_map(|end| end.material.conductor()).for_each(|k| is_seen[k] = true);
    // One that is wholly inside another, at the same potential, has nothing to show.
    contacts(domain).for_each(|(first, second)| (is_seen[first], is_seen[second]) = (true, true));
    let lost = placed_bodies(scene, &domain.pose).find(|(id, solid)| match *id {
        SourceId::Conductor(k) => !is_seen[k as usize],
        _ => solid.extent().radius() < system.grid.spacing_at(solid.centre),
    });
    lost.map(|(id, _)| id)
}
