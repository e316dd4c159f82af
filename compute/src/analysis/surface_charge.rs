//! The charge on a body's surface.

use glam::DVec3;
use rayon::prelude::*;

use crate::bem::{Location, Response, SurfacePoint};
use crate::field::{Accuracy, Field};
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{EPSILON_0, SourceId};

/// A point of a solid with no solved surface within this fraction of its radius is buried in metal.
const BURIED: f64 = 2e-4;

/// Densities of surface charge in C/m².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfaceCharge {
    /// On metal.
    pub free: f64,
    /// On a dielectric. Against the medium, it is the net charge of the two.
    pub bound: f64,
}

impl SurfaceCharge {
    /// The part that belongs to a body, where it touches another.
    pub fn of(self, body: SourceId) -> f64 {
        if let SourceId::Conductor(_) = body { self.free } else { self.bound }
    }

    /// On the face of `body` that looks to this side of a solved point: 0 for its front.
    pub(super) fn on_face(point: &SurfacePoint, body: SourceId, outer: usize) -> Self {
        let (inner, is_metal) = (1 - outer, matches!(point.body, SourceId::Conductor(_)));
        match body {
            SourceId::Conductor(_) if point.body == body => {
                Self { free: point.displacement[outer], bound: point.bound[outer] }
            }
            _ if point.sides[inner] != Some(body) => Self::default(),
            _ if is_metal => Self { free: point.displacement[inner], bound: point.bound[inner] },
            _ => {
                let of_medium = if point.sides[outer].is_none() { point.bound[outer] } else { 0.0 };
                Self { free: 0.0, bound: point.bound[inner] + of_medium }
            }
        }
    }
}

/// The density in C/m² on each of a body's facets: a conductor's free charge, or a dielectric's bound
/// charge.
pub fn surface_charge(field: &Field, body: SourceId, facets: &[Facet]) -> Vec<f64> {
    let scene = field.scene();
    let Some((_, solid)) = scene.bodies.solids().find(|(id, _)| *id == body) else {
        return vec![0.0; facets.len()];
    };
    let charges = facet_charges(field, body, &PlacedSolid::new(solid, scene.model), facets);
    charges.into_iter().map(|charge| charge.of(body)).collect()
}

/// The facets lie on `surface`, which is the body's own or that of something embedded in it.
pub(super) fn facet_charges(
    field: &Field,
    body: SourceId,
    surface: &PlacedSolid,
    facets: &[Facet],
) -> Vec<SurfaceCharge> {
    let Some(response) = field.response() else {
        return vec![SurfaceCharge::default(); facets.len()];
    };
    let reach = if surface.is_plane() { 0.0 } else { BURIED * surface.extent().radius() };
    let charge = |facet: &Facet| {
        // A flat facet cuts through a curved surface.
        let nearest = surface.nearest(facet.centre());
        let at = facet.centre() - nearest.normal * nearest.distance;
        let point = (reach > 0.0).then(|| response.surface_near(at, Some(body))).flatten();
        match point.filter(|point| point.at.distance(at) <= reach) {
            Some(point) => SurfaceCharge::on_face(
                &point,
                body,
                usize::from(point.normal.dot(facet.normal) < 0.0),
            ),
            None => on_plane(field, response, body, at, facet.normal).unwrap_or_default(),
        }
    };
    facets.par_iter().with_min_len(64).map(charge).collect()
}

/// An endless plane has no panels to ask, so its charge is found from the field on each side.
fn on_plane(
    field: &Field,
    response: &Response,
    body: SourceId,
    at: DVec3,
    normal: DVec3,
) -> Option<SurfaceCharge> {
    let (bodies, gap) = (&field.scene().bodies, 1e-6 * field.frame().scale);
    let material = |at: DVec3| match response.location(at) {
        Location::Outside => Ok(bodies.medium * response.permittivity_at(at)),
        Location::On(k) | Location::Inside(k) => Err(k),
    };
    // The displacement that leaves to one side, and the bound charge there.
    let side = |out: DVec3, permittivity: f64| {
        let leaving =
            EPSILON_0 * field.sampler(Accuracy::Interpolated).at(at + out * gap)?.field.dot(out);
        Some(SurfaceCharge { free: leaving * permittivity, bound: leaving * (1.0 - permittivity) })
    };
    let is_ground = |k: usize| bodies.plane() == Some(k);
    match (body, material(at + normal * gap), material(at - normal * gap)) {
        (SourceId::Conductor(k), Ok(outer), _) if is_ground(k as usize) => side(normal, outer),
        (SourceId::Dielectric(_), Err(k), Ok(inner)) if is_ground(k) => side(-normal, inner),
        (SourceId::Dielectric(k), outer, Ok(inner)) if bodies.half_space() == Some(k as usize) => {
            let own = side(-normal, inner)?;
            let Ok(outer) = outer else { return Some(own) };
            let of_medium = if outer == bodies.medium { side(normal, outer)?.bound } else { 0.0 };
            Some(SurfaceCharge { free: 0.0, bound: own.bound + of_medium })
        }
        _ => None,
    }
}
