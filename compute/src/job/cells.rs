//! Chooses the cells in which a job's lines read the bodies' field, by tracing a few of them first.

use glam::{DVec3, Vec3A};
use kernels::trace::STAGE_TIMES;
use rayon::prelude::*;

use super::prepared::Job;
use crate::bem::{Cells, Demand, DeviceSums};
use crate::field::ScalarTracer;

/// One line in this many is traced first, within these limits.
const LINES_PER_PILOT: usize = 64;
const MIN_PILOTS: usize = 32;
const MAX_PILOTS: usize = 768;
/// A pilot stands for the lines round it, so each of its evaluations becomes this many points, up to
/// this fraction of its step to either side.
const POINTS_PER_STAGE: usize = 2;
const SCATTER: f32 = 1.0;
/// A pilot's knots leave out the steps that were refused.
const TRIES_PER_STEP: f32 = 1.3;
/// This many charges take as long to sum in f64 as the bodies do.
const CHARGES_PER_SUM: usize = 4000;
/// The most cells are those that would pay for themselves on this many evaluations for each line.
const EVALUATIONS_PER_LINE: f64 = 12.0;
const MAX_CELLS: f64 = 65_536.0;
/// A fit's largest error, over that of a step. Its usual error is a tenth of that.
const TOLERANCE: f32 = 16.0;
/// A span shorter than this, in local units, is a hop across a face.
const MAX_HOP: f32 = 1e-4;

impl Job {
    /// The most cells for a backend on which a fit takes as long as this many direct sums.
    pub fn cell_capacity(&self, sums_per_fit: f64) -> usize {
        let lines = self.workload.job_lines as f64;
        let cells = (lines * EVALUATIONS_PER_LINE / self.cost_of_fit(sums_per_fit)).min(MAX_CELLS);
        let has_patches =
            self.field.response().is_some_and(|it| !it.local().tree.patches.is_empty());
        if has_patches && cells >= 200.0 && self.pilots() >= MIN_PILOTS {
            cells as usize
        } else {
            0
        }
    }

    /// They follow from the whole job, whatever part of it is traced here.
    pub fn cells(
        &self,
        sums_per_fit: f64,
        device: Option<DeviceSums>,
        abandon: &(dyn Fn() -> bool + Sync),
    ) -> Cells {
        let capacity = self.cell_capacity(sums_per_fit);
        let Some(response) = self.field.response().filter(|_| capacity > 0) else {
            return Cells::default();
        };
        let (lines, pilots, frame) =
            (self.workload.job_lines as usize, self.pilots(), self.charges.frame);
        let tracer = ScalarTracer::coarse(&self.field, self.field.bounds_radius())
            .with_field(self.line_field);
        let bodies = response.local();
        let evaluations = |pilot: usize| {
            // Seeds often repeat a pattern, so each pilot is at random in its share of them.
            let mut random = fastrand::Rng::with_seed(pilot as u64);
            let within = random.usize(..lines / pilots);
            let seed = self.seeds.get(pilot * (lines / pilots) + within);
            let knots = if abandon() || !seed.at.is_finite() {
                vec![]
            } else {
                tracer.trace_seed(seed).knots
            };
            let knots: Vec<Vec3A> =
                knots.iter().map(|it| frame.local_from_scene(it.value[0]).into()).collect();
            let mut points = Vec::from_iter(knots.first().copied());
            for span in knots.windows(2) {
                let (chord, length) = (span[1] - span[0]).normalize_and_length();
                let times = &STAGE_TIMES[if length < MAX_HOP { 5 } else { 1 }..];
                let scatter = bodies.tree.axes() * (SCATTER * length);
                for &time in times.iter().cycle().take(POINTS_PER_STAGE * times.len()) {
                    let offset = Vec3A::from([(); 3].map(|()| 2.0 * random.f32() - 1.0));
                    points.push(
                        span[0].lerp(span[1], time)
                            + (offset * scatter).reject_from_normalized(chord),
                    );
                }
            }
            points
        };
        let others = |at: Vec3A| {
            let incident = self.field.incident_field(frame.scene_from_local(at.into()));
            bodies.in_own_unit(incident.unwrap_or(DVec3::ZERO))
        };
        let demand = Demand {
            points: (0..pilots).into_par_iter().flat_map_iter(evaluations).collect(),
            worth: TRIES_PER_STEP
                * (lines as f64
                    / (pilots * POINTS_PER_STAGE) as f64
                    / self.cost_of_fit(sums_per_fit)) as f32,
            capacity,
            tolerance: TOLERANCE * self.params.accuracy.step_tolerance,
            is_for_lines: true,
            centre: Some(frame.local_from_scene(self.field.extent().centre()).into()),
            is_mirrored: self.is_mirrored(),
            edges: &response.sharp_edges(),
            others: &others,
            device,
        };
        Cells::new(&bodies.tree, demand, abandon)
    }

    fn pilots(&self) -> usize {
        let lines = self.workload.job_lines as usize;
        let pilots = (lines / LINES_PER_PILOT).clamp(2 * MIN_PILOTS, MAX_PILOTS).min(lines);
        pilots / (1 + self.field.scene().charges.len() / CHARGES_PER_SUM)
    }

    /// A fit in 2D has a third of the samples.
    fn cost_of_fit(&self, sums_per_fit: f64) -> f64 {
        sums_per_fit / if self.workload.two_d { 3.0 } else { 1.0 }
    }
}
