//! The field at many points at once.

use glam::DVec3;
use rayon::prelude::*;

use super::point_sampler::PointSampler;
use crate::field::{Field, Sample};
use crate::poisson::{Care, Response};

/// Up to this many pairs of point and charge, the exact sum takes no time worth saving.
const MAX_EXACT_PAIRS: usize = 20_000;
const GRAIN: usize = 256;

/// The field and potential at each point, or `None` where it is on a charge. In a large job the
/// point charges are summed as [`PointSampler`] does, and no longer exactly.
pub fn sample_many(field: &Field, points: &[DVec3]) -> Vec<Option<Sample>> {
    Sampler::new(field, points.len()).sample(points.len(), &|k| points[k])
}

pub(crate) struct Sampler<'a> {
    pub field: &'a Field,
    quick: Option<PointSampler<'a>>,
}

impl<'a> Sampler<'a> {
    /// `points` is about how many will be asked for in all.
    pub fn new(field: &'a Field, points: usize) -> Self {
        let is_large = points * field.scene().charges.len() > MAX_EXACT_PAIRS;
        // With no memory for the far field, the exact sum is slow but right.
        Self { field, quick: is_large.then(|| PointSampler::new(field, points).ok()).flatten() }
    }

    pub fn sample(
        &self,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        let Some(response) = self.field.response() else { return self.of_sources(count, at) };
        let mut samples = self.with_images(count, at);
        samples.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(k, sample)| {
            *sample = response.total_of(at(k), Care::Quick, || *sample);
        });
        samples
    }

    /// What the charges, the shapes and the background give, with their images in a ground plane.
    pub fn with_images(
        &self,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        let (own, response) = (self.of_sources(count, at), self.field.response());
        let Some((response, (point, up))) = response.zip(response.and_then(Response::mirror))
        else {
            return own;
        };
        let images = self.of_sources(count, &|k| point + (at(k) - point).reflect(up));
        (0..count).map(|k| response.with_images(at(k), own[k], images[k])).collect()
    }

    /// The same without the images.
    pub fn of_sources(
        &self,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        let field = self.field;
        let Some(quick) = &self.quick else {
            let exact = |k| field.of_sources(at(k), None).finite();
            return (0..count).into_par_iter().with_min_len(GRAIN).map(exact).collect();
        };
        let mut samples = vec![None; count];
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
