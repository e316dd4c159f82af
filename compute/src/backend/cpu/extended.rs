//! What shapes and bodies add to a step, lane by lane. The CUDA versions are under `EXTENDED` in
//! `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};

use super::state::LineStates;
use super::stepper::{Stepper, Termination};
use crate::field::line_rules::{Head, Landing, LineRules, OpticalDepth, SurfaceAhead};
use crate::laws::direct_sum_f32::FIELD_ONLY;
use crate::lines::{End, Knot};
use crate::scene::SourceId;
use crate::simd::{Vectors, lanes_of};

impl<'a> Stepper<'a> {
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

    /// Keeps a lane's next step short of a dielectric's surface, or lets it cross. Returns the
    /// surface's distance.
    #[inline(always)]
    pub(super) fn detect_interface<S: Simd>(&self, state: &mut LineStates<S>, lane: usize) -> f32 {
        let Some(ahead) = self.rules().interface(self.head(state, lane)) else {
            return f32::INFINITY;
        };
        if ahead.is_reached {
            state.noise[lane] = 1.0;
        }
        self.keep_short_of(ahead, state, lane)
    }

    /// Ends a lane on the nearest surface or keeps its next step short of it. Returns whether it
    /// ended, and the surface's distance.
    #[inline(always)]
    pub(super) fn detect_surface<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
    ) -> (bool, f32) {
        let Some((ahead, landing)) = self.rules().surface(self.head(state, lane)) else {
            return (false, f32::INFINITY);
        };
        if let Some(landing) = landing {
            self.terminations[lane] = self.land(landing, state.sign[lane]);
        }
        (landing.is_some(), self.keep_short_of(ahead, state, lane))
    }

    /// Moves an end inside metal to its surface, and gives one at a null to any space charge that
    /// is absorbing the line.
    #[inline(always)]
    pub(super) fn amend_end<S: Simd>(&mut self, state: &mut LineStates<S>, lane: usize) {
        let (at, rules) = (self.head(state, lane).at, self.rules());
        match self.job.numbering.decode(self.terminations[lane].end) {
            End::Source(source) => {
                if let Some(head) = rules.out_of_metal(source, at) {
                    state.at.set_lane(lane, self.job.charges.frame.local_from_scene(head.at));
                    state.direction.set_lane(lane, head.direction.as_vec3());
                }
            }
            End::Null => {
                if let Some(body) = rules.absorber_at(at, state.sign[lane].into()) {
                    self.terminations[lane] = self.end_on(body, None);
                }
            }
            _ => {}
        }
    }

    /// Ends a stalled lane on a conductor, if one is close enough.
    #[inline(always)]
    pub(super) fn snap_to_conductor<S: Simd>(
        &self,
        state: &LineStates<S>,
        lane: usize,
    ) -> Option<Termination> {
        Some(self.land(self.rules().snap_to_conductor(self.head(state, lane))?, state.sign[lane]))
    }

    /// Subtracts the last step's optical depth, and returns whether that ends the lane.
    #[inline(always)]
    pub(super) fn attenuate<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
        magnitude: f32,
        step: f32,
    ) -> bool {
        let (rules, at, sign) = (self.rules(), self.head(state, lane).at, state.sign[lane].into());
        let mut depth = OpticalDepth {
            left: state.optical_depth[lane].into(),
            attenuation: f64::from(state.attenuation[lane]) / rules.scale,
        };
        let magnitude = f64::from(magnitude) * self.job.charges.field_unit;
        let absorber =
            rules.attenuate(&mut depth, at, sign, magnitude, f64::from(step) * rules.scale);
        state.optical_depth[lane] = depth.left as f32;
        state.attenuation[lane] = (depth.attenuation * rules.scale) as f32;
        let Some(absorber) = absorber else { return false };
        state.step[lane] = state.step[lane].min(self.local_length(absorber.max_step));
        self.terminations[lane] = self.end_on(absorber.body, None);
        absorber.ends_line
    }

    /// Returns the surface's distance.
    #[inline(always)]
    fn keep_short_of<S: Simd>(
        &self,
        surface: SurfaceAhead,
        state: &mut LineStates<S>,
        lane: usize,
    ) -> f32 {
        state.step[lane] = state.step[lane].min(self.local_length(surface.max_step));
        state.clearance[lane] = state.clearance[lane].min(self.local_length(surface.clearance));
        self.local_length(surface.distance)
    }

    #[inline(always)]
    fn head<S: Simd>(&self, state: &LineStates<S>, lane: usize) -> Head {
        let direction = state.direction.lane(lane).as_dvec3();
        Head { at: self.in_scene(state.at.lane(lane)), direction }
    }

    fn land(&self, landing: Landing, sign: f32) -> Termination {
        let knot = |Head { at, direction }| {
            Knot::new(self.job.charges.frame.local_from_scene(at), direction.as_vec3() * sign)
        };
        self.end_on(landing.source, landing.last.map(knot))
    }

    fn end_on(&self, source: SourceId, final_knot: Option<Knot>) -> Termination {
        Termination { end: self.job.numbering.encode(End::Source(source)), final_knot }
    }

    fn shape_field(&self, at: Vec3) -> Vec3 {
        let sample = self.job.field.sources().sample_shapes(self.in_scene(at), None);
        (sample.field / self.job.charges.field_unit).as_vec3()
    }

    /// The total field at a point, from the sources' field and the response of any bodies.
    fn among_bodies(&self, at: Vec3, source_field: Vec3) -> Vec3 {
        self.job.field.response().map_or(source_field, |response| {
            let (domain, at) = (&response.domain, self.in_scene(at));
            let is_under = domain.half_space.is_some_and(|plane| plane.height(at) < 0.0);
            let uniform = domain.field_of_half_space() * f64::from(is_under);
            source_field
                + ((response.tracer_field(at) + uniform) / self.job.charges.field_unit).as_vec3()
        })
    }

    fn in_scene(&self, at: Vec3) -> DVec3 {
        self.job.charges.frame.scene_from_local(at)
    }

    fn local_length(&self, length: f64) -> f32 {
        (length / self.job.charges.frame.scale) as f32
    }

    fn rules(&self) -> LineRules<'a> {
        LineRules { field: &self.job.field, scale: self.job.charges.frame.scale }
    }
}
