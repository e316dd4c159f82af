//! The field and the potential of a scene's point charges at many points, for maps and probes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::DVec3;
use kernels::trace::SOFTENING;
use rayon::prelude::*;

use crate::simd::{LANES, Vectors};
use crate::laws::direct_sum_f32::WITH_POTENTIAL;
use crate::point_sum::PointSum;
use crate::local_charges::LocalCharges;
use crate::field::{Field, Sample};
use crate::device::DeviceError;

/// Points that a thread takes at a time.
const SHARE: usize = 1024;

/// Sums a scene's point charges in f32 on every core, through the far field where that repays
/// building it. A direct sum is good to about 10⁻⁶ of its largest term, and the far field to about
/// 10⁻⁴. The background, shapes and bodies are left out.
pub(super) struct PointSampler<'a> {
    field: &'a Field,
    charges: LocalCharges<'a>,
    resident: PointSum,
    /// In `2d`, what measuring distances in scene units adds to the local potential.
    potential_offset: f64,
}

impl<'a> PointSampler<'a> {
    /// `points` is about how many will be asked for in all.
    pub fn new(field: &'a Field, points: usize) -> Result<Self, DeviceError> {
        let charges = LocalCharges::new(field);
        let resident = PointSum::for_sampling(&charges, points)?;
        let net: f64 = resident.sources.iter().map(|source| f64::from(source.q)).sum();
        let potential_offset =
            if charges.is_two_d() { -net * charges.frame.scale.ln() } else { 0.0 };
        Ok(Self { field, charges, resident, potential_offset })
    }

    /// Sets `samples[k]` from the point `at(k)`, in V/m and volts, or to `None` on a charge.
    pub fn sample(&self, at: &(dyn Fn(usize) -> DVec3 + Sync), samples: &mut [Option<Sample>]) {
        samples.par_chunks_mut(SHARE).enumerate().for_each(|(share, samples)| {
            dispatch!(Level::new(), simd => self.sample_share(simd, share * SHARE, at, samples));
        });
    }

    #[inline(always)]
    fn sample_share<S: Simd>(
        &self,
        simd: S,
        first: usize,
        at: &dyn Fn(usize) -> DVec3,
        samples: &mut [Option<Sample>],
    ) {
        let (frame, field_unit) = (self.charges.frame, self.charges.field_unit);
        let potential_unit = field_unit * frame.scale * self.field.scene().units.length.metres();
        let mut evaluator = self.resident.evaluator(&self.charges);
        let mut points = Vectors::zero(simd);
        for (samples, first) in samples.chunks_mut(LANES).zip((first..).step_by(LANES)) {
            for lane in 0..samples.len() {
                points.set_lane(lane, frame.local_from_scene(at(first + lane)));
            }
            let sum = evaluator.sum::<S, WITH_POTENTIAL>(&points);
            for (lane, sample) in samples.iter_mut().enumerate() {
                *sample = (sum.nearest[lane] > SOFTENING).then(|| Sample {
                    field: sum.field.lane(lane).as_dvec3() * field_unit,
                    potential: (f64::from(sum.potential[lane]) + self.potential_offset)
                        * potential_unit,
                });
            }
        }
    }
}
