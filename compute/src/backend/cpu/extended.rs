//! What shapes and bodies add to a step, lane by lane. The CUDA versions are under `EXTENDED` in
//! `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use kernels::trace::END_NULL;

use super::state::LineStates;
use super::stepper::{Stepper, Termination};
use crate::bem::Arrival;
use crate::field::line_rules::{Head, Landing, LineRules, OpticalDepth, SurfaceAhead};
use crate::laws::direct_sum_f32::FIELD_ONLY;
use crate::lines::{End, Knot};

use crate::simd::{Floats, Vectors, lanes_of};

impl<'a> Stepper<'a> {
    /// Adds the background, and any shapes and bodies. Bodies also give the noise in their part.
    #[inline(always)]
    pub(super) fn total_field<S: Simd>(
        &mut self,
        point_field: Vectors<S>,
        images: Option<Vectors<S>>,
        at: &Vectors<S>,
        live: u64,
    ) -> (Vectors<S>, Option<Floats<S>>) {
        let mut field = point_field + Vectors::splat(at.x.simd, self.job.params.background);
        if !self.job.workload.extended {
            return (field, None);
        }
        if let Some(grid) = self.job.field.grid_field() {
            let charges = &self.job.charges;
            return (grid.fields(at, live, charges.frame, charges.field_unit), None);
        }
        if let Some(images) = images {
            field = field + images;
        }
        self.add_shapes(&mut field, at, live);
        let noise = self.bodies.as_mut().map(|bodies| bodies.add_field(&mut field, at, live));
        (field, noise)
    }

    /// The field of the sources' images in a ground plane. It comes before the sum at the points
    /// themselves, whose nearest charges the evaluator remembers.
    #[inline(always)]
    pub(super) fn image_sum<S: Simd>(&mut self, at: &Vectors<S>, live: u64) -> Option<Vectors<S>> {
        let mirror = Some(self.bodies.as_ref()?.tree.mirror).filter(|mirror| mirror.end != 0)?;
        let normal = Vectors::splat(at.x.simd, mirror.normal);
        let mirrored = normal.mul_add((at.dot(normal) - mirror.height) * -2.0, *at);
        let mut field = self.evaluator.sum::<S, FIELD_ONLY>(&mirrored).field;
        self.add_shapes(&mut field, &mirrored, live);
        Some(normal * (field.dot(normal) * 2.0) - field)
    }

    /// Ends a lane on a shape or a body, or keeps its next move short of them. Returns whether it
    /// ended, and the distance to the nearest surface.
    #[inline(always)]
    pub(super) fn detect_surfaces<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lane: usize,
    ) -> (bool, f32) {
        if let Some(grid) = self.job.field.grid_field() {
            let Head { at, direction } = self.head(state, lane);
            let ahead = grid.approach(at, direction);
            state.step[lane] = state.step[lane].min(self.local_length(ahead.max_step));
            state.clearance[lane] = state.clearance[lane].min(self.local_length(ahead.clearance));
            if let Some((end, last)) = ahead.landing {
                state.at.set_lane(lane, self.job.charges.frame.local_from_scene(last));
                self.terminations[lane] = self.end_on(end, None);
            }
            return (ahead.landing.is_some(), state.clearance[lane]);
        }
        let (mut has_ended, mut distance) = (false, f32::INFINITY);
        if !self.job.field.shapes().is_empty() {
            let to_interface = self.detect_interface(state, lane);
            (has_ended, distance) = self.detect_shape(state, lane);
            distance = distance.min(to_interface);
        }
        if let Some(bodies) = self.bodies.as_mut().filter(|_| !has_ended) {
            let arrival = bodies.look_ahead(state, lane);
            (has_ended, distance) =
                (arrival.is_some(), distance.min(bodies.passages[lane].clearance));
            if let Some(arrival) = arrival {
                self.terminations[lane] = arrive(arrival, state, lane);
            }
        }
        (has_ended, distance)
    }

    /// Keeps a lane's next step short of a charged volume's surface, or lets it cross. Returns the
    /// surface's distance.
    #[inline(always)]
    fn detect_interface<S: Simd>(&self, state: &mut LineStates<S>, lane: usize) -> f32 {
        let Some(ahead) = self.rules().interface(self.head(state, lane)) else {
            return f32::INFINITY;
        };
        if ahead.is_reached {
            state.noise[lane] = 1.0;
        }
        self.keep_short_of(ahead, state, lane)
    }

    /// Ends a lane on the nearest shape or keeps its next step short of it. Returns whether it
    /// ended, and the surface's distance.
    #[inline(always)]
    fn detect_shape<S: Simd>(&mut self, state: &mut LineStates<S>, lane: usize) -> (bool, f32) {
        let Some((ahead, landing)) = self.rules().surface(self.head(state, lane)) else {
            return (false, f32::INFINITY);
        };
        if let Some(landing) = landing {
            self.terminations[lane] = self.land(landing, state.sign[lane]);
        }
        (landing.is_some(), self.keep_short_of(ahead, state, lane))
    }

    /// Gives an end at a null to any space charge that is absorbing the line.
    #[inline(always)]
    pub(super) fn amend_end<S: Simd>(&mut self, state: &LineStates<S>, lane: usize) {
        if self.terminations[lane].end == END_NULL
            && let Some(body) =
                self.rules().absorber_at(self.head(state, lane).at, state.sign[lane].into())
        {
            self.terminations[lane] = self.end_on(body, None);
        }
    }

    /// Ends a stalled lane on a conductor, if one is close enough.
    #[inline(always)]
    pub(super) fn snap_to_conductor<S: Simd>(
        &self,
        state: &LineStates<S>,
        lane: usize,
    ) -> Option<Termination> {
        Some(arrive(
            self.bodies.as_ref()?.tree.stalled_on(state.at.lane(lane).into())?,
            state,
            lane,
        ))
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
        self.terminations[lane] = self.end_on(absorber.end, None);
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
        self.end_on(End::Source(landing.source), landing.last.map(knot))
    }

    fn end_on(&self, end: End, final_knot: Option<Knot>) -> Termination {
        Termination { end: self.job.numbering.encode(end), final_knot }
    }

    #[inline(always)]
    fn add_shapes<S: Simd>(&self, field: &mut Vectors<S>, at: &Vectors<S>, live: u64) {
        for lane in lanes_of(if self.job.field.shapes().is_empty() { 0 } else { live }) {
            field.set_lane(lane, field.lane(lane) + self.shape_field(at.lane(lane)));
        }
    }

    fn shape_field(&self, at: Vec3) -> Vec3 {
        let sample = self.job.field.sources().sample_shapes(self.in_scene(at), None);
        (sample.field / self.job.charges.field_unit).as_vec3()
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

#[inline(always)]
fn arrive<S: Simd>(arrival: Arrival, state: &LineStates<S>, lane: usize) -> Termination {
    let (offset, direction) = (Vec3::from(arrival.offset), Vec3::from(arrival.direction));
    let last = Knot::new(state.at.lane(lane) + offset, direction * state.sign[lane]);
    Termination { end: arrival.end, final_knot: (offset != Vec3::ZERO).then_some(last) }
}
