//! The field at points that may lie on or in metal.

use glam::DVec3;
use rayon::prelude::*;

use crate::field::{Accuracy, Field, Sample};
use crate::scene::geometry::PlacedSolid;

/// A point within this fraction of a conductor's radius is on its surface.
const ON_SURFACE: f64 = 1e-6;

/// How a point meets the conductor with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contact {
    /// On its surface, where a probe gives the field just outside.
    Surface(usize),
    /// In the metal, where there is no field.
    Inside(usize),
}

/// What a probe reads at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// None on a charge.
    pub sample: Option<Sample>,
    /// None away from metal.
    pub contact: Option<Contact>,
}

/// Samples each point. On a sheet, which has a field on either face, it takes the face that looks
/// towards `side`, or with a `side` of zero the one where the field is stronger.
pub fn probe(field: &Field, points: &[DVec3], accuracy: Accuracy, side: DVec3) -> Vec<Probe> {
    let (scene, sampler) = (field.scene(), field.sampler(accuracy));
    let conductors = field.response().map(|it| it.conductors()).unwrap_or_default();
    let solids = scene.bodies.conductors.iter();
    let solids: Vec<_> = solids.map(|it| PlacedSolid::new(&it.solid, scene.model)).collect();
    let margin = |solid: &PlacedSolid| {
        ON_SURFACE * if solid.is_plane() { field.extent() } else { solid.extent() }.radius()
    };
    let margins: Vec<f64> = solids.iter().map(margin).collect();
    let is_open = |at: DVec3| !solids.iter().any(|solid| solid.contains(at));
    let read = |(&at, sample): (&DVec3, Option<Sample>)| {
        let at = scene.place(at);
        let nearest = solids.iter().map(|solid| solid.nearest(at)).enumerate();
        let touched = nearest.filter(|(k, it)| it.distance <= margins[*k]);
        let Some((k, nearest)) = touched.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))
        else {
            return Probe { sample, contact: None };
        };
        let faces = [nearest.normal, -nearest.normal].into_iter();
        let faces = faces.filter(|&normal| is_open(at + normal * 3.0 * margins[k]));
        let gap = field.frame().min_gap();
        let outside = faces.filter_map(|normal| {
            Some((normal, normal * sampler.at(at + normal * gap)?.field.dot(normal)))
        });
        let rank = |&(normal, field): &(DVec3, DVec3)| {
            if side == DVec3::ZERO { field.length() } else { normal.dot(side) }
        };
        let face = outside.max_by(|a, b| rank(a).total_cmp(&rank(b)));
        let (field, contact) =
            face.map_or((DVec3::ZERO, Contact::Inside(k)), |face| (face.1, Contact::Surface(k)));
        let sample = Sample { field, potential: conductors[k].potential.value };
        Probe { sample: Some(sample), contact: Some(contact) }
    };
    points.par_iter().zip(sampler.at_many(points)).with_min_len(256).map(read).collect()
}
