//! Sampling many points at [`Accuracy::Approximate`](super::Accuracy::Approximate).

use std::sync::OnceLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use kernels::trace::SOFTENING;
use rayon::prelude::*;

use super::body_sampler::{self, Points};
use super::scene_field::Field;
use crate::bem::Cells;
use crate::laws::direct_sum_f32::WITH_POTENTIAL;
use crate::local_charges::LocalCharges;
use crate::point_sum::PointSum;
use crate::sample::Sample;
use crate::simd::{LANES, Vectors, simd_level};
use crate::solvent::GridField;

/// Up to this many point-charge pairs, the f64 sum takes no time worth saving.
const MAX_EXACT_PAIRS: usize = 20_000;
/// The points that a thread takes at a time in the f64 sum, and in the f32 sum.
const GRAIN: usize = 256;
const CHUNK: usize = 1024;

/// What [`Sampler::at_many`](super::Sampler::at_many) builds for one batch. Keeping it spreads the
/// cost of the far field over several.
pub(crate) struct BatchSampler<'a> {
    pub field: &'a Field,
    f32_sum: Option<F32Sum>,
    points: usize,
    /// For the bodies' part. The first batch chooses them.
    cells: OnceLock<Cells>,
}

impl<'a> BatchSampler<'a> {
    /// `points` is about how many will be asked for in all.
    pub fn new(field: &'a Field, points: usize) -> Self {
        // In a solvent the atoms are summed only at points inside them, which each batch finds.
        Self::of_sources(field, if field.grid_field().is_some() { 0 } else { points })
    }

    fn of_sources(field: &'a Field, points: usize) -> Self {
        let is_large = points * field.scene().charges.len() > MAX_EXACT_PAIRS;
        let f32_sum = is_large.then(|| F32Sum::new(field, points)).flatten();
        Self { field, f32_sum, points, cells: OnceLock::new() }
    }

    /// The total field and potential at each point, or `None` on a charge.
    pub fn sample(&self, count: usize, at: Points) -> Vec<Option<Sample>> {
        if let Some(grid) = self.field.grid_field() {
            return self.sample_grid(grid, count, at);
        }
        let Some(response) = self.field.response() else { return self.sample_sources(count, at) };
        let mut samples = self.with_images(count, at);
        let cells = || body_sampler::cells(self.field, response, count, at, self.points);
        body_sampler::add_bodies(response, self.cells.get_or_init(cells), at, &mut samples);
        samples
    }

    fn sample_grid(&self, grid: &GridField, count: usize, at: Points) -> Vec<Option<Sample>> {
        let all = || (0..count).into_par_iter().with_min_len(GRAIN);
        let inside: Vec<usize> = all().filter(|&k| grid.needs_coulomb(at(k))).collect();
        let coulomb = Self::of_sources(self.field, inside.len())
            .sample_sources(inside.len(), &|k| at(inside[k]));
        all()
            .map(|k| grid.total(at(k), false, || coulomb[inside.binary_search(&k).ok()?]))
            .collect()
    }

    /// That of the charges, the shapes and the background, with their images in a ground plane.
    fn with_images(&self, count: usize, at: Points) -> Vec<Option<Sample>> {
        let own = self.sample_sources(count, at);
        let Some(response) = self.field.response() else { return own };
        let images = response
            .ground_plane()
            .map(|plane| self.sample_sources(count, &|k| plane.mirrored(at(k))));
        let image = |k: usize| images.as_ref()?[k];
        (0..count).map(|k| response.domain.incident(at(k), own[k]?, |_| image(k))).collect()
    }

    /// The same without the images.
    pub fn sample_sources(&self, count: usize, at: Points) -> Vec<Option<Sample>> {
        let field = self.field.sources();
        let Some(sum) = &self.f32_sum else {
            let exact = |k| field.sample_sources(at(k), None).finite();
            return (0..count).into_par_iter().with_min_len(GRAIN).map(exact).collect();
        };
        let mut samples = vec![None; count];
        samples.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, samples)| {
            dispatch!(simd_level(), simd => sum.sample_chunk(simd, chunk * CHUNK, at, samples));
        });
        if field.is_extended() || field.scene().background_field != DVec3::ZERO {
            samples.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(k, sample)| {
                let rest = field.sample_shapes(at(k), None) + field.sample_background(at(k));
                *sample = sample.and_then(|of_points| (of_points + rest).finite());
            });
        }
        samples
    }
}

/// Sums the point charges alone in f32, through the far field where that repays building it.
struct F32Sum {
    charges: LocalCharges,
    point_sum: PointSum,
    /// The volts in a local potential of 1.
    potential_unit: f64,
    /// In `2d`, what measuring distances in scene units adds to the local potential.
    potential_offset: f64,
}

impl F32Sum {
    /// `None` if there is no memory for the far field. The f64 sum is then slow but right.
    fn new(field: &Field, points: usize) -> Option<Self> {
        let (charges, scale) = (field.local_charges(), field.frame().scale);
        let point_sum = PointSum::for_sampling(&charges, points).ok()?;
        let net: f64 = point_sum.sources.iter().map(|source| f64::from(source.q)).sum();
        let potential_offset = if charges.is_two_d() { -net * scale.ln() } else { 0.0 };
        let potential_unit = charges.field_unit * scale * field.scene().units.length.metres();
        Some(Self { charges, point_sum, potential_unit, potential_offset })
    }

    /// Sets `samples[k]` from the point `at(first + k)`.
    #[inline(always)]
    fn sample_chunk<S: Simd>(
        &self,
        simd: S,
        first: usize,
        at: Points,
        samples: &mut [Option<Sample>],
    ) {
        let (frame, field_unit) = (self.charges.frame, self.charges.field_unit);

        let mut evaluator = self.point_sum.evaluator(&self.charges);
        let mut points = Vectors::zero(simd);
        for (samples, first) in samples.chunks_mut(LANES).zip((first..).step_by(LANES)) {
            for lane in 0..samples.len() {
                points.set_lane(lane, frame.local_from_scene(at(first + lane)));
            }
            let sum = evaluator.sum::<S, WITH_POTENTIAL>(&points);
            for (lane, sample) in samples.iter_mut().enumerate() {
                *sample = (sum.nearest_sq[lane] > SOFTENING).then(|| Sample {
                    field: sum.field.lane(lane).as_dvec3() * field_unit,
                    potential: (f64::from(sum.potential[lane]) + self.potential_offset)
                        * self.potential_unit,
                });
            }
        }
    }
}
