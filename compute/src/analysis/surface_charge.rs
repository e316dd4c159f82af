//! The charge on a body's surface.

use glam::DVec3;

use super::sample_many;
use crate::field::Field;
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{BodyId, EPSILON_0};

/// How far from a surface its field is read, as a share of the frame's scale.
const GAP: f64 = 1.0 / 8192.0;

/// The density in C/m² on each of a body's facets: a conductor's free charge, or a dielectric's bound
/// charge.
pub fn surface_charge(field: &Field, body: BodyId, facets: &[Facet]) -> Vec<f64> {
    let bodies = &field.scene().bodies;
    let solid = bodies.solids().find(|(id, _)| *id == body);
    let (Some((_, solid)), Some(response)) = (solid, field.response()) else {
        return vec![0.0; facets.len()];
    };
    let hull = PlacedSolid::new(solid, field.scene().model);
    let outside = beside(field, &hull, facets, 1.0);
    if let BodyId::Conductor(_) = body {
        let free = |(at, outwards): (DVec3, f64)| {
            EPSILON_0 * bodies.medium * response.permittivity_at(at) * outwards
        };
        return outside.into_iter().map(free).collect();
    }
    // Where it lies against metal, its bound charge is hidden by the metal's own.
    let bound = |((at, outside), (_, inside))| {
        if response.metal_at(at).is_some() { 0.0 } else { EPSILON_0 * (outside - inside) }
    };
    outside.into_iter().zip(beside(field, &hull, facets, -1.0)).map(bound).collect()
}

/// For each facet, a point just outside it, or with a `side` of −1 just inside, and the field along
/// its normal there.
pub(crate) fn beside(field: &Field, hull: &PlacedSolid, facets: &[Facet], side: f64) -> Vec<(DVec3, f64)> {
    let gap = (GAP * field.frame().scale).min(if hull.is_plane() {
        f64::MAX
    } else {
        hull.extent().radius() / 100.0
    });
    // A flat facet cuts through a curved surface: at its middle or else at its corners.
    let moved = |facet: &Facet| {
        let short_by = |at: DVec3| {
            let nearest = hull.nearest(at);
            -side * nearest.distance / nearest.normal.dot(facet.normal).max(0.5)
        };
        facet.centre()
            + facet.normal
                * side
                * (gap + short_by(facet.centre()).max(short_by(facet.corners[0])).max(0.0))
    };
    let points: Vec<DVec3> = facets.iter().map(moved).collect();
    let outwards = sample_many(field, &points)
        .into_iter()
        .zip(facets)
        .map(|(sample, facet)| sample.map_or(0.0, |sample| sample.field.dot(facet.normal)));
    points.iter().copied().zip(outwards).collect()
}
