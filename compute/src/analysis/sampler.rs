//! The field at many points at once.

use glam::DVec3;
use rayon::prelude::*;

use crate::PointSampler;
use crate::field::{Field, Sample};
use crate::poisson::Care;

/// Up to this many pairs of point and charge, the exact sum takes no time worth saving.
const MOST_EXACT_PAIRS: usize = 20_000;
const GRAIN: usize = 256;

/// The field and potential at each point, or `None` where it is on a charge. In a large job the
/// point charges are summed as [`PointSampler`] does, and no longer exactly.
pub fn sample_many(field: &Field, points: &[DVec3]) -> Vec<Option<Sample>> {
    Sampler::new(field, points.len()).sample(points.len(), &|k| points[k])
}

pub(super) struct Sampler<'a> {
    pub field: &'a Field,
    quick: Option<PointSampler<'a>>,
}

impl<'a> Sampler<'a> {
    /// `points` is about how many will be asked for in all.
    pub fn new(field: &'a Field, points: usize) -> Self {
        let is_large = points * field.scene().charges.len() > MOST_EXACT_PAIRS;
        // With no memory for the far field, the exact sum is slow but right.
        Self { field, quick: is_large.then(|| PointSampler::new(field, points).ok()).flatten() }
    }

    pub fn sample(
        &self,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        let field = self.field;
        let Some(quick) = &self.quick else {
            return (0..count)
                .into_par_iter()
                .with_min_len(GRAIN)
                .map(|k| field.sample_quickly(at(k)))
                .collect();
        };
        let mut samples = self.of_sources(quick, count, at);
        if let Some(response) = field.response() {
            let mirrored = |(point, up): (DVec3, DVec3)| {
                self.of_sources(quick, count, &|k| point + (at(k) - point).reflect(up))
            };
            let images = response.mirror().map(mirrored).unwrap_or_default();
            samples.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(k, sample)| {
                *sample = response.total(at(k), Care::Quick, |point| {
                    if point == at(k) { *sample } else { images[k] }
                });
            });
        }
        samples
    }

    fn of_sources(
        &self,
        quick: &PointSampler<'_>,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        let (field, mut samples) = (self.field, vec![None; count]);
        quick.sample(at, &mut samples);
        if field.is_extended() || field.scene().background_field != DVec3::ZERO {
            samples.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(k, sample)| {
                let rest = field.of_shapes(at(k), None) + field.of_background(at(k));
                *sample = sample.and_then(|of_points| (of_points + rest).finite());
            });
        }
        samples
    }
}
