//! One step of sixteen lines. `kernels/cuda/step.cuh` is the CUDA version.
//!
//! Adaptive Dormand-Prince 5(4) on the field's unit direction, so the parameter is arc length. The
//! last stage is the next step's first (FSAL). Step-size control bounds both the embedded error
//! estimate and the drawn cubic's distance from the dense output. The method assumes a smooth
//! field, so `detect_events` keeps each step short of charges and surfaces.
//!
//! Round a charge, lines spread in proportion to the distance r from it, which would keep a step about
//! as short as r. So where one charge dominates, r is an integrating factor: the method
//! follows u = (x − charge)/r, whose *rate* (direction − u)/r is zero on a radial line. Here r counts on
//! with the arc length, in units of its first value. Elsewhere the factor is 1, and a rate is a direction.

use std::ops::Range;

use fearless_simd::prelude::*;
use kernels::bodies::MAX_BODY_NOISE;
use kernels::trace::*;

use super::bodies::Hops;
use super::state::LineStates;
use super::stepper::{Stepper, Termination};
use crate::field::line_rules::{FieldChange, Stage};
use crate::laws::direct_sum_f32::{FieldSum, NO_SLOT, WITH_NEAREST};
use crate::lines::Knot;
use crate::simd::{Floats, Mask, Vectors, lanes_of, splat};

pub const INNER_STAGES: Range<usize> = 1..6;

/// A step that is under way.
pub struct Attempt<S: Simd> {
    live: u64,
    hops: Hops<S>,
    rates: [Vectors<S>; 7],
    /// The cosine between the directions at the first stage and the last inner one.
    turn: Floats<S>,
    /// The next stage's weighted sum of the rates, its mean slope, its point, that point's rounding
    /// error, and the field there.
    sum: Vectors<S>,
    chord: Vectors<S>,
    at: Vectors<S>,
    residual: Vectors<S>,
    field: Vectors<S>,
    /// The magnitude of the weakest stage's field, and the third stage's direction and magnitude.
    weakest: Floats<S>,
    within: (Vectors<S>, Floats<S>),
}

impl<S: Simd> Attempt<S> {
    #[inline(always)]
    pub fn idle(simd: S) -> Self {
        let (rates, hops) = ([Vectors::zero(simd); 7], Hops::none(simd));
        let ([sum, chord, at, residual, field, ..], [turn, weakest, within]) =
            (rates, [splat(simd, 0.0); 3]);
        Self {
            live: 0,
            hops,
            rates,
            turn,
            sum,
            chord,
            at,
            residual,
            field,
            weakest,
            within: (field, within),
        }
    }

    /// Takes the rate of one of its `INNER_STAGES` from the field there, and places the next stage.
    #[inline(always)]
    pub fn add_stage(&mut self, state: &LineStates<S>, stage: usize) {
        let magnitude = self.field.length();
        self.weakest = self.weakest.min(magnitude);
        let direction = self.field * (state.sign / magnitude);
        let slope = state.correct_direction(direction, self.residual, STAGE_TIMES[stage]);
        self.rates[stage] = state.rate(slope, self.sum, STAGE_TIMES[stage]);
        if stage == 2 {
            self.within = (slope, magnitude);
        } else if stage + 1 == INNER_STAGES.end {
            self.turn = state.direction.dot(slope);
        }
        self.place_stage(state, stage + 1);
    }

    #[inline(always)]
    fn place_stage(&mut self, state: &LineStates<S>, stage: usize) {
        self.sum = weighted_sum(&STAGE_WEIGHTS[6 * (stage - 1)..][..stage], &self.rates);
        self.chord = state.chord(self.sum, STAGE_TIMES[stage.min(5)]);
        if stage == INNER_STAGES.end && self.hops.lanes != 0 {
            let hops = Mask::from_bitmask(state.sign.simd, self.hops.lanes);
            self.chord = Vectors::select(hops, self.hops.aims, self.chord);
        }
        (self.at, self.residual) = state.advance(self.chord);
    }
}

/// The outcome of one attempted step, as a bit for each lane.
pub struct StepResults {
    pub accepted: u64,
    /// The lanes whose new knot replaces their previous one.
    pub merged: u64,
    pub ended: u64,
}

/// The field and the nearest charge at the end of a step.
struct Evaluation<S: Simd> {
    state: LineStates<S>,
    sum: FieldSum<S>,
}

impl Stepper<'_> {
    /// Evaluates the field at the seeds of the `live` lanes, and returns those that end at once.
    #[inline(always)]
    pub fn init_lines<S: Simd>(&mut self, state: &mut LineStates<S>, live: u64) -> u64 {
        if let Some(bodies) = &mut self.bodies {
            bodies.waiting = std::mem::take(&mut bodies.passages);
        }
        let mut eval = self.evaluate(*state, live);
        let ended = self.detect_events(&mut eval, live);
        *state = eval.state;
        if let Some(bodies) = &mut self.bodies {
            std::mem::swap(&mut bodies.waiting, &mut bodies.passages);
        }
        ended
    }

    /// Begins a Dormand-Prince step in the `live` lanes.
    #[inline(always)]
    pub fn begin_step<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        step: &mut Attempt<S>,
        live: u64,
    ) {
        if let Some(bodies) = &mut self.bodies {
            step.hops = bodies.start_hops(state, live);
        }
        (step.live, step.rates[0], step.weakest) =
            (live, state.direction - state.radial, state.magnitude);
        step.place_stage(state, 1);
    }

    /// Finds the field at the next of its `INNER_STAGES`.
    #[inline(always)]
    pub fn evaluate_stage<S: Simd>(&mut self, step: &mut Attempt<S>) {
        let images = self.image_sum(&step.at);
        let field = self.evaluator.field(&step.at);
        step.field = self.total_field(field, images, &step.at, step.live & !step.hops.lanes).0;
    }

    /// Evaluates its end, and accepts or rejects it. The lanes in `last` have reached `MAX_STEPS`.
    #[inline(always)]
    pub fn finish_step<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        attempt: &mut Attempt<S>,
        last: u64,
    ) -> StepResults {
        let Attempt {
            live,
            ref hops,
            ref mut rates,
            turn,
            sum,
            chord,
            at,
            residual,
            weakest,
            within,
            ..
        } = *attempt;
        let (simd, step, stepping) = (state.sign.simd, state.step, live & !hops.lanes);
        let mut eval = self.evaluate(LineStates { at, residual, ..*state }, live);
        eval.state.direction = state.correct_direction(eval.state.direction, residual, 1.0);
        rates[6] = state.rate(eval.state.direction, sum, 1.0);

        // The distance of the drawn cubic's midpoint from the dense output's, across the chord.
        let bulge = weighted_sum(&MIDPOINT_WEIGHTS, rates) * state.factor(0.5);
        let bulge = sum.mul_add(step * state.inv_radius * 0.25, bulge);
        let gap = (state.direction - eval.state.direction).mul_add(chord.length() * 0.125, bulge);
        let curve_error = chord.mul_add(-gap.dot(chord) / chord.dot(chord), gap).length();
        let step_error = weighted_sum(&ERROR_WEIGHTS, rates).length() * state.factor(1.0);
        let (noise, accuracy) = (state.noise.max(eval.state.noise), self.job.params.accuracy);
        let error = (step_error / (noise + accuracy.step_tolerance))
            .max(curve_error / (noise + accuracy.curve_tolerance));
        let error = error * step / step.max(state.clearance * MIN_ERROR_LENGTH);
        // A step that turns back, or across which the field all but vanishes, has overshot a null.
        let spread = (state.factor(1.0) * MAX_NULL_SPREAD.recip()).max(1.0);
        let falls = (weakest * spread * spread).simd_lt(state.magnitude * MAX_FALL);
        let dips = (falls | weakest.simd_lt(state.magnitude.min(eval.state.magnitude) * MAX_DIP))
            & step.simd_gt(state.clearance * MIN_ERROR_LENGTH)
            & state.noise.simd_lt(1.0);
        let valid = turn.min(state.direction.dot(eval.state.direction)).simd_gt(0.0)
            & step_error.simd_ge(0.0)
            & !dips;
        let mut accept = valid & error.simd_le(1.0);
        let growth = (splat(simd, STEP_SAFETY) / error.sqrt().sqrt()).clamp(MIN_GROWTH, MAX_GROWTH);
        let mut next_step = step * valid.select(growth, splat(simd, MIN_GROWTH));
        if let Some(bodies) = &mut self.bodies {
            let mut accepted = accept.to_bitmask();
            bodies.review([state, &eval.state], live, &mut accepted, &mut next_step);
            accept = Mask::from_bitmask(simd, accepted);
        }
        // Near a charge, the field's length scale shrinks with the distance.
        eval.state.step = next_step * (eval.state.clearance / state.clearance).min(1.0);

        let accepted = accept.to_bitmask() & live;
        let merge_error = state.merge_error(eval.state.at, eval.state.direction);
        let mut merged = accept & merge_error.simd_lt(accuracy.merge_tolerance);
        let reanchor = accept & !merge_error.simd_lt(accuracy.merge_tolerance * REMERGE_FRACTION);
        let anchor = Vectors::select(merged, eval.state.at, state.at);
        eval.state.anchor = [
            Vectors::select(reanchor, anchor, state.anchor[0]),
            Vectors::select(reanchor, state.direction, state.anchor[1]),
        ];
        if hops.crossing != 0 {
            // The knots on the two sides of a face both stay.
            let crosses = Mask::from_bitmask(simd, hops.crossing);
            eval.state.anchor[0] = Vectors::select(crosses, eval.state.at, eval.state.anchor[0]);
            merged &= !crosses;
        }
        let mut ended = self.detect_events(&mut eval, accepted);
        ended |= self.detect_nulls(state, within, &mut eval.state, accepted & stepping & !ended);
        if self.job.may_absorb {
            for lane in lanes_of(accepted) {
                let (magnitude, has_ended) = (eval.state.magnitude[lane], ended >> lane & 1 == 1);
                if has_ended {
                    self.amend_end(&eval.state, lane);
                } else {
                    let absorbed = self.attenuate(&mut eval.state, lane, magnitude, step[lane]);
                    ended |= u64::from(absorbed) << lane;
                }
            }
        }
        let next = eval.state;
        *state = LineStates {
            at: Vectors::select(accept, next.at, state.at),
            direction: Vectors::select(accept, next.direction, state.direction),
            residual: Vectors::select(accept, residual, state.residual),
            radial: Vectors::select(accept, next.radial, state.radial),
            inv_radius: accept.select(next.inv_radius, state.inv_radius),
            step: accept.select(next.step, next_step),
            clearance: accept.select(next.clearance, state.clearance),
            noise: accept.select(next.noise, state.noise),
            magnitude: accept.select(next.magnitude, state.magnitude),
            null_order: accept.select(next.null_order, state.null_order),
            ..next
        };
        let stalled = state.step.simd_lt(state.clearance * STALLED_STEP).to_bitmask();
        let stuck = state.step.simd_lt(state.at.length() * MIN_STEP).to_bitmask();
        for lane in lanes_of((stalled | stuck | last) & live & !ended) {
            let end = if stalled >> lane & 1 == 1 { END_NULL } else { END_GAVE_UP };
            let is_at_null = end == END_NULL && state.null_order[lane] > 0.0;
            let snapped = if is_at_null { None } else { self.snap_to_conductor(state, lane) };
            self.terminations[lane] = snapped.unwrap_or(Termination { end, final_knot: None });
            ended |= 1 << lane;
        }
        StepResults { accepted, merged: merged.to_bitmask() & live, ended }
    }

    #[inline(always)]
    fn evaluate<S: Simd>(&mut self, mut state: LineStates<S>, live: u64) -> Evaluation<S> {
        let images = self.image_sum(&state.at);
        let sum = self.evaluator.sum::<S, WITH_NEAREST>(&state.at);
        let (field, noise) = self.total_field(sum.field, images, &state.at, live);
        let magnitude = field.length();
        (state.direction, state.magnitude) = (field * (state.sign / magnitude), magnitude);
        state.clearance = sum.nearest_sq.sqrt();
        let from_position = state.at.length() * POSITION_NOISE / state.clearance;
        state.noise = (self.nearest_field(&sum) / magnitude).mul_add(SUM_NOISE, from_position);
        if let Some(noise) = noise {
            state.noise += (noise / magnitude).min(MAX_BODY_NOISE);
        }
        Evaluation { state, sum }
    }

    /// The magnitude of the nearest charge's field.
    #[inline(always)]
    fn nearest_field<S: Simd>(&self, sum: &FieldSum<S>) -> Floats<S> {
        sum.q.abs()
            / if self.job.params.two_d != 0 { sum.nearest_sq.sqrt() } else { sum.nearest_sq }
    }

    /// Limits the next step, and returns those of `lanes` that end at the bounds, a charge, a null
    /// or a surface.
    #[inline(always)]
    fn detect_events<S: Simd>(&mut self, eval: &mut Evaluation<S>, lanes: u64) -> u64 {
        let (Evaluation { state, sum }, params) = (eval, &self.job.params);
        let (simd, distance, second) = (state.sign.simd, state.clearance, sum.second_sq.sqrt());
        let cosine = -sum.offset.dot(state.direction) / distance;
        let dominance = self.nearest_field(sum) / state.magnitude;

        let from_centre = state.at - Vectors::splat(simd, params.bounds_centre);
        let bounds_margin =
            splat(simd, params.bounds_radius * params.bounds_radius) - from_centre.dot(from_centre);
        let outward = from_centre.dot(state.direction);
        let to_bounds =
            outward.mul_add(outward, bounds_margin).sqrt() - outward + params.bounds_radius * 1e-3;
        let radius = state.at.length();
        let leaving_scene = radius.simd_gt(SCENE_RADIUS)
            & state.at.dot(state.direction).simd_gt(radius * RADIAL_COSINE);
        let inv_radius = distance.recip().copysign(sum.q * state.sign);
        let radial = (sum.offset + state.residual) * inv_radius;
        let stray = radial.mul_add(-dominance, state.direction).length();
        let is_dominated = stray.simd_lt(MAX_STRAY_FIELD);
        state.radial = Vectors::select(is_dominated, radial, Vectors::zero(simd));
        state.inv_radius = is_dominated.select(inv_radius, splat(simd, 0.0));
        let growth = is_dominated.select(
            (splat(simd, DOMINATED_STEP) / stray.sqrt()).min(params.accuracy.max_dominated_step),
            splat(simd, params.accuracy.max_outward_step),
        );
        let limit = cosine
            .simd_lt(-RADIAL_COSINE)
            .select((distance * growth).min(second * MAX_APPROACH), distance * MAX_APPROACH);
        let last_step = state.step;
        state.step = last_step
            .min(leaving_scene.select(radius * params.accuracy.max_outward_step, limit))
            .min(to_bounds);

        let absorbs = (sum.q * state.sign).simd_lt(0.0);
        let radial_approach = cosine.simd_gt(RADIAL_COSINE) & sum.q.simd_ne(0.0);
        let captured = distance.simd_le(params.capture_radius) & (absorbs | radial_approach);
        let isolated = (dominance - 1.0).abs().simd_lt(SINK_FIELD_TOLERANCE)
            & second.simd_gt(distance * params.accuracy.sink_isolation);
        let mut to_sink =
            (absorbs & isolated & cosine.simd_gt(params.accuracy.sink_cosine)).to_bitmask() & lanes;
        let below_noise: Mask<S> = !dominance.simd_lt(NOISE_FLOOR.recip());
        let slow = last_step.simd_lt(distance * SLOW_STEP) & dominance.simd_gt(WEAK_FIELD.recip());
        let escaped = !bounds_margin.simd_gt(0.0);
        let mut slow = slow.to_bitmask() & lanes;
        if let Some(bodies) = &self.bodies {
            let is_by_surface =
                |&lane: &usize| last_step[lane] >= bodies.passages[lane].clearance * SLOW_STEP;
            slow =
                lanes_of(slow).filter(is_by_surface).fold(slow, |slow, lane| slow & !(1 << lane));
        }
        let stopped = (escaped | captured | below_noise).to_bitmask() & lanes | slow;

        let mut on_surface = 0;
        if self.job.workload.extended {
            let clearance;
            (on_surface, clearance) = self.detect_surfaces(state, lanes & !stopped);
            to_sink &= !clearance.simd_lt(distance * params.accuracy.sink_isolation).to_bitmask();
        }
        to_sink &= !stopped & !on_surface;
        for lane in lanes_of(stopped) {
            let end = match () {
                () if escaped.test(lane) => END_INFINITY,
                () if captured.test(lane) => self.charge_id(sum, lane),
                () if below_noise.test(lane) && radius[lane] > 4.0 * SCENE_RADIUS => END_GAVE_UP,
                () => END_NULL,
            };
            self.terminations[lane] = Termination { end, final_knot: None };
        }
        if to_sink != 0 {
            self.extrapolate_to_sink(state, sum, to_sink);
        }
        stopped | to_sink | on_surface
    }

    /// Returns those of `lanes` that end at a null after the step from `from`, and moves them to it.
    /// The others' next steps stop short of it. `within` is the field at the step's third stage.
    #[inline(always)]
    fn detect_nulls<S: Simd>(
        &mut self,
        from: &LineStates<S>,
        within: (Vectors<S>, Floats<S>),
        state: &mut LineStates<S>,
        lanes: u64,
    ) -> u64 {
        // The first test of `FieldChange::null_ahead`, for all lanes at once.
        let fall = from.direction * (from.magnitude / state.magnitude) - state.direction;
        let (step, reach) = (from.step, from.clearance.min(state.clearance) * NEAR_NULL);
        let near = fall.dot(state.direction).simd_gt(0.0)
            & (step * step).simd_lt(reach * reach * fall.dot(fall))
            & from.noise.simd_lt(1.0)
            & from.factor(1.0).simd_lt(MAX_NULL_SPREAD);
        state.null_order = splat(step.simd, 0.0);

        let mut ended = 0;
        for lane in lanes_of(near.to_bitmask() & lanes) {
            if self.bodies.as_ref().is_some_and(|it| it.passages[lane].has_just_crossed()) {
                continue;
            }
            let stage = |direction: &Vectors<S>, magnitude: &Floats<S>| Stage {
                direction: direction.lane(lane).as_dvec3(),
                magnitude: magnitude[lane].into(),
            };
            let change = FieldChange {
                stages: [
                    stage(&from.direction, &from.magnitude),
                    stage(&within.0, &within.1),
                    stage(&state.direction, &state.magnitude),
                ],
                step: step[lane].into(),
                clearances: [from.clearance[lane].into(), state.clearance[lane].into()],
                is_two_d: self.job.params.two_d != 0,
            };
            let Some(null) = change.null_ahead(from.null_order[lane].into()) else { continue };
            state.null_order[lane] = null.order as f32;
            state.step[lane] = state.step[lane].min(null.max_step as f32);
            if let Some(offset) = null.offset {
                state.at.set_lane(lane, state.at.lane(lane) + offset.as_vec3());
                state.direction.set_lane(lane, from.direction.lane(lane));
                self.terminations[lane] = Termination { end: END_NULL, final_knot: None };
                ended |= 1 << lane;
            }
        }
        ended
    }

    #[inline(always)]
    fn charge_id<S: Simd>(&self, sum: &FieldSum<S>, lane: usize) -> i32 {
        debug_assert_ne!(sum.slot[lane], NO_SLOT);
        self.ids[self.evaluator.source_index(lane, sum.slot[lane])] as i32
    }

    /// Extends `lanes` to their sinks' capture spheres. Near a charge a line deviates from a radius
    /// as the cube of the distance (the square in 2D), so the chord and the tangent give its last
    /// direction.
    #[inline(always)]
    fn extrapolate_to_sink<S: Simd>(
        &mut self,
        state: &mut LineStates<S>,
        sum: &FieldSum<S>,
        lanes: u64,
    ) {
        let (simd, params) = (state.sign.simd, &self.job.params);
        let power = splat(simd, if params.two_d != 0 { -2.0 } else { -3.0 });
        let last = sum.offset * (power / sum.nearest_sq.sqrt()) - state.direction;
        let last = last * last.length().recip();
        let end = last.mul_add(-params.capture_radius, state.at - sum.offset);
        let mergeable = state.merge_error(end, last).simd_lt(params.accuracy.merge_tolerance);
        for lane in lanes_of(lanes) {
            let (end, last) = (end.lane(lane), last.lane(lane));
            let final_knot = if mergeable.test(lane) {
                state.at.set_lane(lane, end);
                state.direction.set_lane(lane, last);
                None
            } else {
                Some(Knot::new(end, last * state.sign[lane]))
            };
            self.terminations[lane] = Termination { end: self.charge_id(sum, lane), final_knot };
        }
    }
}

#[inline(always)]
fn weighted_sum<S: Simd>(weights: &[f32], rates: &[Vectors<S>; 7]) -> Vectors<S> {
    let mut sum = Vectors::zero(rates[0].x.simd);
    for (&weight, rate) in weights.iter().zip(rates) {
        sum = rate.mul_add(weight, sum);
    }
    sum
}
