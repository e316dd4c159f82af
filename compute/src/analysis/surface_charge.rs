//! The charge on a body's surface.

use crate::field::Field;
use crate::field::normal_field::{NormalField, normal_field};
use crate::scene::geometry::{Facet, PlacedSolid};
use crate::scene::{EPSILON_0, SourceId};

/// Densities of surface charge in C/m².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfaceCharge {
    /// On metal.
    pub free: f64,
    /// On a dielectric.
    pub bound: f64,
}

/// The density in C/m² on each of a body's facets: a conductor's free charge, or a dielectric's bound
/// charge.
pub fn surface_charge(field: &Field, body: SourceId, facets: &[Facet]) -> Vec<f64> {
    facet_charges(field, body, facets).into_iter().map(|charge| charge.of(body)).collect()
}

impl SurfaceCharge {
    /// The part that belongs to a body, where it touches another.
    pub fn of(self, body: SourceId) -> f64 {
        if let SourceId::Conductor(_) = body { self.free } else { self.bound }
    }
}

pub(super) fn facet_charges(field: &Field, body: SourceId, facets: &[Facet]) -> Vec<SurfaceCharge> {
    let bodies = &field.scene().bodies;
    let solid = bodies.solids().find(|(id, _)| *id == body);
    let (Some((_, solid)), Some(response)) = (solid, field.response()) else {
        return vec![SurfaceCharge::default(); facets.len()];
    };
    let solid = PlacedSolid::new(solid, field.scene().model);
    let outside = normal_field(field, &solid, facets, 1.0).into_iter();
    if let SourceId::Conductor(_) = body {
        let permittivity = |at| EPSILON_0 * bodies.medium * response.permittivity_at(at);
        return outside
            .map(|NormalField { at, outward }| SurfaceCharge {
                free: permittivity(at) * outward,
                bound: 0.0,
            })
            .collect();
    }
    // Where a dielectric lies against a conductor, the free charge hides the bound.
    let bound = |(NormalField { at, outward }, inside): (_, NormalField)| {
        if response.metal_at(at).is_some() { 0.0 } else { EPSILON_0 * (outward - inside.outward) }
    };
    outside
        .zip(normal_field(field, &solid, facets, -1.0))
        .map(bound)
        .map(|bound| SurfaceCharge { free: 0.0, bound })
        .collect()
}
