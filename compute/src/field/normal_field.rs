//! The normal component of the field next to a body's surface.

use glam::DVec3;

use super::scene_field::Field;
use crate::sample::Accuracy;
use crate::scene::geometry::{Facet, PlacedSolid};

pub(crate) struct NormalField {
    /// Where it was sampled.
    pub at: DVec3,
    /// The field along the facet's normal, in V/m.
    pub outward: f64,
}

/// Samples just outside each facet, or with a `side` of −1 just inside.
pub(crate) fn normal_field(
    field: &Field,
    solid: &PlacedSolid,
    facets: &[Facet],
    side: f64,
) -> Vec<NormalField> {
    let max_gap = if solid.is_plane() { f64::MAX } else { solid.extent().radius() / 100.0 };
    let gap = field.frame().min_gap().min(max_gap);
    // A flat facet cuts through a curved surface: at its middle or else at its corners.
    let moved = |facet: &Facet| {
        let nearest = [facet.centre(), facet.corners[0]].map(|at| solid.nearest(at));
        let depths = nearest.map(|it| -side * it.distance / it.normal.dot(facet.normal).max(0.5));
        facet.centre() + facet.normal * side * (gap + depths[0].max(depths[1]).max(0.0))
    };
    let points: Vec<DVec3> = facets.iter().map(moved).collect();
    let samples = field.sampler(Accuracy::Approximate).at_many(&points);
    let outward = |k: usize| samples[k].map_or(0.0, |it| it.field.dot(facets[k].normal));
    (0..points.len()).map(|k| NormalField { at: points[k], outward: outward(k) }).collect()
}
