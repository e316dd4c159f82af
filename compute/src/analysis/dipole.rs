//! The dipole moment of a scene.

use glam::DVec3;

use crate::bem::Response;
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{Geometry, Model, Scene, Solid, SourceId};

/// The moment about the origin, in the scene's unit of charge times its unit of length.
///
/// It is the moment that gives the far field in the scene's medium, so it includes the charge induced
/// on conductors and the polarisation of dielectrics. That of an endless plane is left out.
/// `response` is that of the scene's bodies, if it has any.
pub fn dipole_moment(scene: &Scene, response: Option<&Response>) -> DVec3 {
    let volumes =
        scene.bodies.space_charges.iter().map(|it| (centroid(scene, &it.solid), it.charge));
    let screening = |at| response.map_or(1.0, |response| response.permittivity_at(at));
    let fixed = scene.sources().map(|source| (source.at, source.q)).chain(volumes);
    let fixed = fixed.map(|(at, q)| at * (q / screening(at)));

    let planes = scene.bodies.solids().filter(|(_, solid)| solid.geometry == Geometry::Plane);
    let planes: Vec<SourceId> = planes.map(|(id, _)| id).collect();
    let unit = scene.bodies.medium / scene.units.charge.coulombs();
    let points = response.map(|response| response.surface_points()).unwrap_or_default();
    let induced =
        points.iter().filter(|(point, _)| !planes.contains(&point.body)).map(|(point, area)| {
            point.at * (point.displacement.iter().chain(&point.bound).sum::<f64>() * area * unit)
        });
    let add = |(sum, gross): (DVec3, f64), term: DVec3| (sum + term, gross + term.length());
    let (sum, gross) = fixed.chain(induced).fold((DVec3::ZERO, 0.0), add);
    // Moments that balance leave only rounding, or among bodies the solver's error.
    let noise = gross * if points.is_empty() { 1e-13 } else { 0.01 * scene.bodies.tolerance };
    DVec3::select(sum.abs().cmpgt(DVec3::splat(noise)), sum, DVec3::ZERO)
}

/// By the divergence theorem, over the facets of its surface or its outline.
fn centroid(scene: &Scene, solid: &Solid) -> DVec3 {
    let (placed, origin) = (PlacedSolid::new(solid, scene.model), solid.origin(scene.model));
    let (facets, dimensions) = match scene.model {
        Model::TwoD => (placed.outline_facets(256, origin, 1.0, 1.0).concat(), 2.0),
        _ => (placed.faces(96, origin, 1.0, 1.0).concat().concat(), 3.0),
    };
    let cone = |facet: &Facet| (facet.centre() - origin).dot(facet.normal) * facet.size();
    let moment: DVec3 = facets.iter().map(|facet| (facet.centre() - origin) * cone(facet)).sum();
    origin + moment / facets.iter().map(cone).sum::<f64>() * dimensions / (dimensions + 1.0)
}
