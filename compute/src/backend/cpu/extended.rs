//! What shapes and bodies add to a step. The CUDA versions are under `EXTENDED` in
//! `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use kernels::shapes::SHAPE_NOISE;
use kernels::trace::*;

use super::state::LineStates;
use super::stepper::{Stepper, Termination};
use crate::bem::Arrival;
use crate::field::line_rules::{Head, LineRules, OpticalDepth};
use crate::laws::shapes_f32::{self, ShapeAhead};
use crate::lines::{End, Knot};
use crate::simd::{Floats, Vectors, lanes_of, splat};

impl<'a> Stepper<'a> {
    /// Adds the background, and any shapes and bodies. Those also give the noise in their part.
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
        let (of_shapes, terms) = shapes_f32::field(&self.job.shapes, at);
        let (mut field, mut noise) = (field + of_shapes, terms * SHAPE_NOISE);
        if let Some(bodies) = &mut self.bodies {
            noise += bodies.add_field(&mut field, at, live);
        }
        (field, Some(noise))
    }

    /// The field of the sources' images in a ground plane. It comes before the sum at the points
    /// themselves, whose nearest charges the evaluator remembers.
    #[inline(always)]
    pub(super) fn image_sum<S: Simd>(&mut self, at: &Vectors<S>) -> Option<Vectors<S>> {
        let mirror = Some(self.bodies.as_ref()?.tree.mirror).filter(|mirror| mirror.end != 0)?;
        let normal = Vectors::splat(at.x.simd, mirror.normal);
        let mirrored = normal.mul_add((at.dot(normal) - mirror.height) * -2.0, *at);
        let field =
            self.evaluator.field(&mirrored) + shapes_f32::field(&self.job.shapes, &mirrored).0;
        Some(normal * (field.dot(normal) * 2.0) - field)
    }

    /// Ends `lanes` on shapes and bodies, or keeps their next moves short of them. Returns those that
    /// ended, and the distance to the nearest surface.
    #[inline(always)]
    pub(super) fn detect_surfaces<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lanes: u64,
    ) -> (u64, Floats<S>) {
        let (mut ended, mut distance) = (0, splat(state.step.simd, FAR_AWAY));
        if !self.job.shapes.is_empty() && self.job.field.grid_field().is_none() {
            (ended, distance) = self.detect_shapes(state, lanes);
        }
        if self.bodies.is_some() || self.job.may_absorb {
            for lane in lanes_of(lanes & !ended) {
                let (has_ended, to_surface) = self.detect_surface(state, lane);
                ended |= u64::from(has_ended) << lane;
                distance[lane] = distance[lane].min(to_surface);
            }
        }
        (ended, distance)
    }

    /// `LineRules::surface` for all lanes at once.
    #[inline(always)]
    fn detect_shapes<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        lanes: u64,
    ) -> (u64, Floats<S>) {
        let ShapeAhead { offset, end } =
            shapes_f32::shape_ahead(&self.job.shapes, &state.at, &state.direction);
        let distance = offset.length();
        let cosine = distance
            .simd_gt(0.0)
            .select(offset.dot(state.direction) / distance, splat(distance.simd, 1.0));
        let (ahead, clearance) =
            (distance / cosine.max(GRAZING_COSINE), distance.max(SURFACE_TOLERANCE));
        let max_step = (ahead * MAX_APPROACH).min(ahead.max(1.0) * MAX_FAR_APPROACH);
        state.step = state.step.min(max_step.max(SURFACE_TOLERANCE / 2.0));
        state.clearance = state.clearance.min(clearance);
        state.noise += (state.at.length() + SCENE_RADIUS) * POSITION_NOISE / clearance;
        let landed =
            (distance.simd_le(SURFACE_TOLERANCE) & cosine.simd_gt(0.0)).to_bitmask() & lanes;
        for lane in lanes_of(landed) {
            let direction = state.direction.lane(lane);
            let rest = if cosine[lane] > GRAZING_COSINE {
                direction * ahead[lane]
            } else {
                offset.lane(lane)
            };
            let last = Knot::new(state.at.lane(lane) + rest, direction * state.sign[lane]);
            self.terminations[lane] =
                Termination { end: end[lane], final_knot: (distance[lane] > 0.0).then_some(last) };
        }
        (landed, distance)
    }

    /// The same for one lane and every other kind of surface.
    #[inline(always)]
    fn detect_surface<S: Simd>(&mut self, state: &mut LineStates<S>, lane: usize) -> (bool, f32) {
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
        let (mut has_ended, mut distance) = (false, self.detect_interface(state, lane));
        if let Some(bodies) = &mut self.bodies {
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
        state.step[lane] = state.step[lane].min(self.local_length(ahead.max_step));
        state.clearance[lane] = state.clearance[lane].min(self.local_length(ahead.clearance));
        self.local_length(ahead.distance)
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

    #[inline(always)]
    fn head<S: Simd>(&self, state: &LineStates<S>, lane: usize) -> Head {
        let direction = state.direction.lane(lane).as_dvec3();
        Head { at: self.in_scene(state.at.lane(lane)), direction }
    }

    fn end_on(&self, end: End, final_knot: Option<Knot>) -> Termination {
        Termination { end: self.job.numbering.encode(end), final_knot }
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
