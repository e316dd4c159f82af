//! The direct sums that cells are fitted to, on the CPU or in batches on a GPU.

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use super::kernel::LocalSample;
use super::tree::PatchTree;

/// The error of a sum that isn't strict, as a fraction of its terms, with room to spare.
const SUM_ERROR: f32 = 6e-5;
/// The cells whose samples go to a GPU together.
const BATCH: usize = 2048;

/// Replaces each point, whose last number is 1 if its sum must be strict, with its field and the
/// size of the terms. It returns false if the device has failed.
pub(crate) type DeviceSums<'a> = &'a (dyn Fn(&mut [[f32; 4]]) -> bool + Sync);

pub(crate) struct Fitter<'a> {
    pub tree: &'a PatchTree,
    /// The error allowed, as a fraction of the total field.
    pub tolerance: f32,
    /// A device gives none.
    pub with_potential: bool,
    /// The rest of the field at a point.
    pub others: &'a (dyn Fn(Vec3A) -> Vec3A + Sync),
    pub device: Option<DeviceSums<'a>>,
}

/// The points of one fit, and their sums.
pub(super) struct Sampled {
    pub places: Vec<Vec3A>,
    pub samples: Vec<LocalSample>,
}

impl Fitter<'_> {
    /// `prepare` gives the points of each fit that a task needs, and `finish` gets their sums.
    pub(super) fn fit_all<T: Send, P: Send, O: Send>(
        &self,
        tasks: Vec<T>,
        prepare: impl Fn(T) -> (P, Vec<Vec<Vec3A>>) + Sync,
        finish: impl Fn(P, Vec<Sampled>) -> O + Sync,
    ) -> Vec<O> {
        let on_cpu = |(own, fits): (P, Vec<Vec<Vec3A>>)| {
            finish(own, fits.into_iter().map(|places| self.on_cpu(places)).collect())
        };
        let Some(device) = self.device else {
            return tasks.into_par_iter().with_max_len(4).map(&prepare).map(on_cpu).collect();
        };
        let (mut tasks, mut outcomes) = (tasks.into_iter(), Vec::new());
        while tasks.len() > 0 {
            let batch: Vec<T> = tasks.by_ref().take(BATCH).collect();
            let prepared: Vec<_> = batch.into_par_iter().map(&prepare).collect();
            let fits: Vec<_> = prepared.iter().flat_map(|it| &it.1).collect();
            let Some(sums) = self.on_device(device, &fits) else {
                outcomes.par_extend(prepared.into_par_iter().map(on_cpu));
                continue;
            };
            let mut rest = &sums[..];
            let share = |(_, fits): &(P, Vec<Vec<Vec3A>>)| {
                rest.split_off(..fits.iter().map(Vec::len).sum())
            };
            let shares: Vec<_> = prepared.iter().filter_map(share).collect();
            outcomes.par_extend(prepared.into_par_iter().zip(shares).map(|((own, fits), sums)| {
                let sample =
                    |sum: &[f32; 4]| LocalSample { field: Vec3A::from_slice(sum), potential: 0.0 };
                let mut samples = sums.iter().map(sample);
                let sampled = |places: Vec<Vec3A>| Sampled {
                    samples: samples.by_ref().take(places.len()).collect(),
                    places,
                };
                finish(own, fits.into_iter().map(sampled).collect())
            }));
        }
        outcomes
    }

    /// All of a fit's sums are strict if its first needs to be.
    fn must_be_strict(&self, at: Vec3A, field: Vec3A, terms: f32) -> bool {
        terms * SUM_ERROR > self.tolerance * (field + (self.others)(at)).length()
    }

    fn on_cpu(&self, places: Vec<Vec3A>) -> Sampled {
        let sum =
            |at: &Vec3A, is_strict| self.tree.with_images(*at, self.with_potential, is_strict);
        let (first, terms) = sum(&places[0], false);
        let is_strict = self.must_be_strict(places[0], first.field, terms);
        let first = if is_strict { sum(&places[0], true).0 } else { first };
        let others = places[1..].iter().map(|at| sum(at, is_strict).0);
        Sampled { samples: [first].into_iter().chain(others).collect(), places }
    }

    fn on_device(&self, device: DeviceSums, fits: &[&Vec<Vec3A>]) -> Option<Vec<[f32; 4]>> {
        let mut firsts: Vec<_> =
            fits.iter().map(|places| places[0].extend(0.0).to_array()).collect();
        device(&mut firsts).then_some(())?;
        let judge = |(places, &first): (&&Vec<Vec3A>, _)| {
            let first = Vec4::from_array(first);
            f32::from(self.must_be_strict(places[0], Vec3A::from_vec4(first), first.w))
        };
        let strictness: Vec<f32> =
            fits.par_iter().zip(&firsts).with_min_len(64).map(judge).collect();
        let mut all = Vec::with_capacity(fits.iter().map(|places| places.len()).sum());
        for (places, strictness) in fits.iter().zip(strictness) {
            all.extend(places.iter().map(|at| at.extend(strictness).to_array()));
        }
        device(&mut all).then_some(all)
    }
}
