//! One far field for all the steps that make a map, its contours, or surfaces.

use glam::DVec3;
use rayon::prelude::*;

use crate::field::batch_sampler::BatchSampler;
use crate::field::{Field, Sample};

/// The points that a thread takes at a time.
const GRAIN: usize = 256;

/// Samples a field at [`Accuracy::Approximate`](crate::field::Accuracy::Approximate), in several batches.
/// Among bodies, it is quickest where its first batch lay.
pub struct MapSampler<'a> {
    /// What it samples.
    pub field: &'a Field,
    /// Whether the potential outside a molecule is continued under its surface, in place of the atoms'.
    pub(super) skips_atoms: bool,
    whole: BatchSampler<'a>,
}

impl<'a> MapSampler<'a> {
    /// `points` is about how many will be asked for in all.
    pub fn new(field: &'a Field, points: usize) -> Self {
        Self { field, skips_atoms: false, whole: BatchSampler::new(field, points) }
    }

    pub(super) fn sample(
        &self,
        count: usize,
        at: &(dyn Fn(usize) -> DVec3 + Sync),
    ) -> Vec<Option<Sample>> {
        match self.field.grid_field().filter(|grid| self.skips_atoms && !grid.is_bounded()) {
            Some(grid) => (0..count)
                .into_par_iter()
                .with_min_len(GRAIN)
                .map(|k| Some(grid.at(at(k))))
                .collect(),
            None => self.whole.sample(count, at),
        }
    }
}
