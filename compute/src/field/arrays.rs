//! Sampling into a caller's arrays, in parts between which it can be cancelled.

use glam::DVec3;

use crate::cancel::Cancel;
use crate::sample::Sample;

/// Why [`Sampler::fill`](super::Sampler::fill) stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SampleError {
    /// The point with this index has a coordinate that is NaN or infinite. It is the first that has.
    #[error("the point at index {0} is not finite")]
    NotFinite(usize),
    /// The caller cancelled it.
    #[error("cancelled")]
    Cancelled,
}

/// Points, and where their samples go. An output is as long as `points`, or empty if it is not wanted.
#[derive(Debug)]
pub struct SampleArrays<'a> {
    /// In scene coordinates.
    pub points: &'a [DVec3],
    /// In V/m, and NaN on a charge.
    pub fields: &'a mut [DVec3],
    /// In volts, and NaN on a charge.
    pub potentials: &'a mut [f64],
}

impl SampleArrays<'_> {
    /// Stores a sample for each point.
    pub fn set(self, samples: impl IntoIterator<Item = Option<Sample>>) {
        for (index, sample) in samples.into_iter().enumerate() {
            let Sample { field, potential } = sample.unwrap_or(Sample::UNDEFINED);
            self.fields.get_mut(index).into_iter().for_each(|it| *it = field);
            self.potentials.get_mut(index).into_iter().for_each(|it| *it = potential);
        }
    }

    /// Calls `fill` on parts of at most `grain` points, on every core. One part stays on this thread.
    pub(super) fn in_parts(
        self,
        grain: usize,
        cancel: &Cancel,
        fill: &(dyn Fn(SampleArrays) + Sync),
    ) -> Result<(), SampleError> {
        if cancel.is_cancelled() {
            return Err(SampleError::Cancelled);
        }
        if self.points.len() <= grain {
            check_finite(self.points)?;
            fill(self);
            return Ok(());
        }
        let middle = (self.points.len() / 2).next_multiple_of(grain);
        let (first, second) = self.split_at(middle);
        let (first, second) = rayon::join(
            || first.in_parts(grain, cancel, fill),
            || second.in_parts(grain, cancel, fill),
        );
        first.and(second.map_err(|error| match error {
            SampleError::NotFinite(index) => SampleError::NotFinite(middle + index),
            other => other,
        }))
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let Self { points, fields, potentials } = self;
        let points = points.split_at(index);
        let fields = fields.split_at_mut(index.min(fields.len()));
        let potentials = potentials.split_at_mut(index.min(potentials.len()));
        (
            Self { points: points.0, fields: fields.0, potentials: potentials.0 },
            Self { points: points.1, fields: fields.1, potentials: potentials.1 },
        )
    }
}

fn check_finite(points: &[DVec3]) -> Result<(), SampleError> {
    // With no early exit, the usual case is vectorised.
    let coordinates: &[f64] = bytemuck::cast_slice(points);
    if coordinates.iter().fold(true, |all, it| all & it.is_finite()) {
        return Ok(());
    }
    Err(SampleError::NotFinite(points.iter().take_while(|it| it.is_finite()).count()))
}
