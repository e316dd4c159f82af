//! Sampling many points at [`Accuracy::Approximate`](super::Accuracy::Approximate).

use std::sync::OnceLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use kernels::trace::SOFTENING;
use rayon::prelude::*;

use super::body_sampler::{self, Points};
use super::scene_field::Field;
use crate::bem::Cells;
use crate::cancel::Cancel;
use crate::far_field::cpu::tree::morton;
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
/// With the far field it takes up to this many, so that several fall in each leaf.
const SORTED_CHUNK: usize = 1 << 18;
/// The points that are sampled at a time on a grid. Those inside the molecule get their own far field.
const GRID_PART: usize = 1 << 22;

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
        Self::unless_cancelled(field, points, &Cancel::new())
    }

    /// If it is cancelled it gives up the far field, and would sum in f64.
    pub fn unless_cancelled(field: &'a Field, points: usize, cancel: &Cancel) -> Self {
        // In a solvent the atoms are summed only at points inside them, which each batch finds.
        Self::of_sources(field, if field.grid_field().is_some() { 0 } else { points }, cancel)
    }

    fn of_sources(field: &'a Field, points: usize, cancel: &Cancel) -> Self {
        let is_large = points * field.scene().charges.len() > MAX_EXACT_PAIRS;
        let f32_sum = is_large.then(|| F32Sum::new(field, points, cancel)).flatten();
        Self { field, f32_sum, points, cells: OnceLock::new() }
    }

    /// The fewest points that [`Self::sample`] takes at full speed.
    pub fn part_len(&self) -> usize {
        match &self.f32_sum {
            _ if self.field.grid_field().is_some() => GRID_PART,
            Some(sum) if !self.field.is_extended() => sum.max_chunk(),
            _ => CHUNK,
        }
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
        let coulomb = Self::of_sources(self.field, inside.len(), &Cancel::new())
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
        let len = count.div_ceil(rayon::current_num_threads()).clamp(CHUNK, sum.max_chunk());
        samples.par_chunks_mut(len).enumerate().for_each(|(chunk, samples)| {
            let points = sum.in_order(samples.len(), |k| at(chunk * len + k));
            dispatch!(simd_level(), simd => sum.sample_chunk(simd, &points, samples));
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
    fn new(field: &Field, points: usize, cancel: &Cancel) -> Option<Self> {
        let (charges, scale) = (field.local_charges(), field.frame().scale);
        let point_sum = PointSum::for_sampling(&charges, points, &|| cancel.is_cancelled()).ok()?;
        let net: f64 = point_sum.sources.iter().map(|source| f64::from(source.q)).sum();
        let potential_offset = if charges.is_two_d() { -net * scale.ln() } else { 0.0 };
        let potential_unit = charges.field_unit * scale * field.scene().units.length.metres();
        Some(Self { charges, point_sum, potential_unit, potential_offset })
    }

    fn max_chunk(&self) -> usize {
        if self.point_sum.has_tree() { SORTED_CHUNK } else { CHUNK }
    }

    /// A chunk's points in local coordinates, each with its index. For the far field they are in
    /// Morton order, since a lane that moves to another leaf pays for several evaluations.
    fn in_order(&self, count: usize, at: impl Fn(usize) -> DVec3) -> Vec<(Vec3, u32)> {
        let local = |k| (self.charges.frame.local_from_scene(at(k)), k as u32);
        let points: Vec<_> = (0..count).map(local).collect();
        if !self.point_sum.has_tree() {
            return points;
        }
        // The index takes the place of the code's finest levels.
        let index_mask = SORTED_CHUNK as u64 - 1;
        let key = |&(at, k): &(Vec3, u32)| morton(at.into()) & !index_mask | u64::from(k);
        let mut keys: Vec<u64> = points.iter().map(key).collect();
        keys.sort_unstable();
        keys.iter().map(|key| points[(key & index_mask) as usize]).collect()
    }

    /// Each lane takes a consecutive run of the points, and sets the samples that they index.
    #[inline(always)]
    fn sample_chunk<S: Simd>(
        &self,
        simd: S,
        points: &[(Vec3, u32)],
        samples: &mut [Option<Sample>],
    ) {
        let mut evaluator = self.point_sum.evaluator(&self.charges);
        let (mut at, run) = (Vectors::zero(simd), points.len().div_ceil(LANES));
        for step in 0..run {
            let lanes = || points[step..].iter().step_by(run).enumerate();
            for (lane, &(point, _)) in lanes() {
                at.set_lane(lane, point);
            }
            let sum = evaluator.sum::<S, WITH_POTENTIAL>(&at);
            for (lane, &(_, index)) in lanes() {
                samples[index as usize] = (sum.nearest_sq[lane] > SOFTENING).then(|| Sample {
                    field: sum.field.lane(lane).as_dvec3() * self.charges.field_unit,
                    potential: (f64::from(sum.potential[lane]) + self.potential_offset)
                        * self.potential_unit,
                });
            }
        }
    }
}
