//! The field at points that may lie on or in metal.

use glam::DVec3;
use rayon::prelude::*;

use crate::bem::Location;
use crate::field::{Accuracy, Field, Sample};
use crate::scene::SourceId;

/// A face is read this far from it, as a fraction of the scene's size.
const GAP: f64 = 1e-8;

/// What a probe reads at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// None on a charge. On a conductor it has the field just outside.
    pub sample: Option<Sample>,
    /// Whether the point is on or in a conductor.
    pub location: Location,
}

/// Samples each point. On a sheet, which has a field on either face, it takes the face that looks
/// towards `side`, or with a `side` of zero the one where the field is stronger.
pub fn probe(field: &Field, points: &[DVec3], accuracy: Accuracy, side: DVec3) -> Vec<Probe> {
    let (scene, sampler, gap) = (field.scene(), field.sampler(accuracy), GAP * field.frame().scale);
    let ground = scene.bodies.plane().map(|k| (k, &scene.bodies.conductors[k].solid));
    let read = |(&at, sample): (&DVec3, Option<Sample>)| {
        let at = scene.place(at);
        let location = field.response().map_or(Location::Outside, |it| it.location(at));
        let (Location::On(k), Some(sample), Some(response)) = (location, sample, field.response())
        else {
            return Probe { sample, location };
        };
        // The field on metal is normal to it, and any other part is the solver's error.
        let mut faces = Vec::new();
        if let Some((_, plane)) = ground.filter(|plane| plane.0 == k) {
            faces.push((plane.scene_from_body().y_axis, sample.field));
        } else if let Some(point) = response.surface_near(at, Some(SourceId::Conductor(k as u32))) {
            let is_sheet = !point.sides.iter().any(|it| matches!(it, Some(SourceId::Conductor(_))));
            let beside = |out: DVec3| Some((out, sampler.at(point.at + out * gap)?.field));
            match is_sheet {
                true => faces.extend([point.normal, -point.normal].into_iter().filter_map(beside)),
                false => faces.push((point.normal, sample.field)),
            }
        }
        let rank = |&(out, field): &(DVec3, DVec3)| match side {
            DVec3::ZERO => field.dot(out).abs(),
            _ => out.dot(side),
        };
        let face = faces.into_iter().max_by(|a, b| rank(a).total_cmp(&rank(b)));
        let field = face.map_or(sample.field, |(out, field)| out * field.dot(out) + 0.0);
        Probe { sample: Some(Sample { field, ..sample }), location }
    };
    points.par_iter().zip(sampler.at_many(points)).with_min_len(64).map(read).collect()
}
