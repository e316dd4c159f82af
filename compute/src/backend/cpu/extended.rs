//! What shapes and bodies add to a step, lane by lane. The CUDA versions are under `EXTENDED` in
//! `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use kernels::trace::*;

use super::state::LineStates;
use super::stepper::{Stepper, Termination};
use crate::laws::direct_sum_f32::FIELD_ONLY;
use crate::lines::{End, Knot};
use crate::scene::SourceId;
use crate::simd::{Vectors, lanes_of};

impl Stepper<'_> {
    /// Adds the background, and any shapes and bodies.
    #[inline(always)]
    pub(super) fn total_field<S: Simd>(
        &self,
        point_field: Vectors<S>,
        images: Option<Vectors<S>>,
        at: &Vectors<S>,
        live: u64,
    ) -> Vectors<S> {
        let mut field = point_field + Vectors::splat(at.x.simd, self.job.params.background);
        if self.job.workload.extended {
            for lane in lanes_of(live) {
                let (at, image) = (at.lane(lane), images.map_or(Vec3::ZERO, |all| all.lane(lane)));
                let source_field = field.lane(lane) + image + self.shape_field(at);
                field.set_lane(lane, self.among_bodies(at, source_field));
            }
        }
        field
    }

    /// The field of the sources' images in a ground plane. It comes before the sum at the points
    /// themselves, whose nearest charges the evaluator remembers.
    #[inline(always)]
    pub(super) fn image_sum<S: Simd>(&mut self, at: &Vectors<S>, live: u64) -> Option<Vectors<S>> {
        let (plane, frame) = (self.job.field.response()?.ground_plane()?, self.job.charges.frame);
        let (height, up) = ((plane.point - frame.centre).dot(plane.normal), plane.normal.as_vec3());
        let (height, normal) =
            ((height / frame.scale) as f32, Vectors::splat(at.x.simd, up.into()));
        let mirrored = normal.mul_add((at.dot(normal) - height) * -2.0, *at);
        let mut field = self.evaluator.sum::<S, FIELD_ONLY>(&mirrored).field;
        for lane in lanes_of(live) {
            let total = field.lane(lane) + self.shape_field(mirrored.lane(lane));
            field.set_lane(lane, -total.reflect(up));
        }
        Some(field)
    }

    /// Limits steps up to a dielectric's surface, and then lets one short step cross it whatever
    /// the error, since the line has a true corner there. Returns the surface's distance.
    #[inline(always)]
    pub(super) fn detect_interface<S: Simd>(&self, state: &mut LineStates<S>, lane: usize) -> f32 {
        let (at, direction) = (self.in_scene(state.at.lane(lane)), state.direction.lane(lane));
        let response = self.job.field.response();
        let Some(offset) = response.and_then(|it| it.interface_ahead(at, direction.as_dvec3()))
        else {
            return f32::INFINITY;
        };
        let offset = self.local_offset(offset);
        let distance = offset.length();
        let ahead =
            distance / offset.normalize_or_zero().dot(direction).max(INTERFACE_GRAZING_COSINE);
        if distance <= SURFACE_TOLERANCE {
            state.noise[lane] = 1.0;
        }
        state.step[lane] = state.step[lane].min(max_step_towards(ahead).max(SURFACE_TOLERANCE));
        state.clearance[lane] = state.clearance[lane].min(distance.max(SURFACE_TOLERANCE));
        distance
    }

    /// Ends a lane on the nearest surface or keeps its next step short of it. Returns whether it
    /// ended, and the surface's distance.
    #[inline(always)]
    pub(super) fn detect_surface<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
    ) -> (bool, f32) {
        let (at, direction, sign) =
            (state.at.lane(lane), state.direction.lane(lane), state.sign[lane]);
        let nearest = self.job.field.nearest_surface(self.in_scene(at), direction.as_dvec3());
        let Some(nearest) = nearest else { return (false, f32::INFINITY) };
        let offset = self.local_offset(nearest.offset);
        let distance = offset.length();
        let cosine = if distance > 0.0 { offset.dot(direction) / distance } else { 1.0 };
        let ahead = distance / cosine.max(GRAZING_COSINE);
        let reached = distance <= SURFACE_TOLERANCE && cosine > 0.0;
        if reached {
            let rest = if cosine > GRAZING_COSINE { direction * ahead } else { offset };
            let final_knot = (distance > 0.0).then(|| Knot::new(at + rest, direction * sign));
            self.terminations[lane] = self.end_on(nearest.source, final_knot);
        }
        state.step[lane] =
            state.step[lane].min(max_step_towards(ahead).max(SURFACE_TOLERANCE / 2.0));
        state.clearance[lane] = state.clearance[lane].min(distance.max(SURFACE_TOLERANCE));
        (reached, distance)
    }

    /// Ends a stalled lane on a conductor, if one is close enough.
    #[inline(always)]
    pub(super) fn snap_to_conductor<S: Simd>(
        &self,
        state: &LineStates<S>,
        lane: usize,
    ) -> Option<Termination> {
        let (at, direction) = (state.at.lane(lane), state.direction.lane(lane).as_dvec3());
        let nearest = self.job.field.nearest_surface(self.in_scene(at), direction)?;
        let offset = self.local_offset(nearest.offset);
        let final_knot = Knot::new(at + offset, offset.normalize_or(Vec3::X) * state.sign[lane]);
        (nearest.source.is_body() && offset.length() < SNAP_DISTANCE)
            .then(|| self.end_on(nearest.source, Some(final_knot)))
    }

    /// Subtracts the last step's optical depth, by the trapezoidal rule, and returns whether none
    /// is left. So lines end throughout space charge, in proportion to its density.
    #[inline(always)]
    pub(super) fn attenuate<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
        magnitude: f32,
        step: f32,
    ) -> bool {
        let (at, charges) = (self.in_scene(state.at.lane(lane)), &self.job.charges);
        let absorbed =
            self.job.field.response().and_then(|it| it.absorption(at, state.sign[lane].into()));
        let sink =
            absorbed.as_ref().map_or(0.0, |it| it.sink * charges.frame.scale / charges.field_unit);
        let attenuation = sink as f32 / magnitude;
        state.optical_depth[lane] -= (state.attenuation[lane] + attenuation) * (step / 2.0);
        state.attenuation[lane] = attenuation;
        let Some(absorbed) = absorbed else { return false };
        let depth_limit = state.optical_depth[lane].min(MAX_DEPTH_STEP) / attenuation;
        let across = (absorbed.size / charges.frame.scale) as f32 * SPACE_CHARGE_STEP;
        state.step[lane] = state.step[lane].min(depth_limit.min(across).max(SURFACE_TOLERANCE));
        self.terminations[lane] = self.end_on(absorbed.body, None);
        state.optical_depth[lane] <= MIN_OPTICAL_DEPTH
    }

    fn end_on(&self, source: SourceId, final_knot: Option<Knot>) -> Termination {
        Termination { end: self.job.numbering.encode(End::Source(source)), final_knot }
    }

    fn shape_field(&self, at: Vec3) -> Vec3 {
        let sample = self.job.field.sample_shapes(self.in_scene(at), None);
        (sample.field / self.job.charges.field_unit).as_vec3()
    }

    /// The total field at a point, from the sources' field and the response of any bodies.
    fn among_bodies(&self, at: Vec3, source_field: Vec3) -> Vec3 {
        self.job.field.response().map_or(source_field, |response| {
            let total = response.tracer_field(self.in_scene(at));
            source_field * total.weight as f32
                + (total.field / self.job.charges.field_unit).as_vec3()
        })
    }

    fn in_scene(&self, at: Vec3) -> DVec3 {
        self.job.charges.frame.scene_from_local(at)
    }

    fn local_offset(&self, offset: DVec3) -> Vec3 {
        (offset / self.job.charges.frame.scale).as_vec3()
    }
}

/// The longest step towards a surface that is this far ahead.
fn max_step_towards(ahead: f32) -> f32 {
    (ahead * MAX_APPROACH).min(MAX_FAR_APPROACH * ahead.max(1.0))
}
