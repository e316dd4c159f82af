//! One step of sixteen lines. `kernels/cuda/step.cuh` is its twin, and the constants are shared.

use fearless_simd::prelude::*;
use kernels::trace::*;

use super::heads::Heads;
use crate::simd::{Floats, LANES, Mask, Vectors, lanes_of, splat};
use crate::laws::direct_sum_f32::{FIELD_ALONE, NO_SLOT, Sum, WITH_NEAREST};
use crate::point_sum::Evaluator;
use crate::job::Job;
use crate::lines::Knot;

/// How a line ended.
#[derive(Clone, Copy)]
pub struct Ending {
    pub end: i32,
    /// The last knot, if it lies beyond the line's head.
    pub beyond: Option<Knot>,
}

/// What a step did, as a bit for each lane.
pub struct Moves {
    pub advanced: u64,
    /// The lanes whose new knot takes the place of their last.
    pub merged: u64,
    pub ended: u64,
}

pub struct Stepper<'a> {
    pub job: &'a Job,
    pub ids: &'a [u32],
    pub evaluator: Evaluator<'a>,
    /// Valid for the lanes that the last call ended.
    pub endings: [Ending; LANES],
}

/// What lies round the points that lines have just reached.
struct Arrival<S: Simd> {
    heads: Heads<S>,
    sum: Sum<S>,
    strength: Floats<S>,
}

impl Stepper<'_> {
    /// Readies the `live` lanes, which are at their seeds, and returns those that end at once.
    #[inline(always)]
    pub fn launch<S: Simd>(&mut self, heads: &mut Heads<S>, live: u64) -> u64 {
        let mut arrival = self.arrive(*heads, live);
        let ended = self.settle(&mut arrival, live);
        *heads = arrival.heads;
        ended
    }

    /// Tries a Dormand-Prince step in the `live` lanes. Those in `last` may have no more.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, heads: &mut Heads<S>, live: u64, last: u64) -> Moves {
        let (simd, step) = (heads.sign.simd, heads.step);
        let mut slopes = [heads.direction; 7];
        for stage in 1..6 {
            let slope = weighted(&STAGE_WEIGHTS[6 * (stage - 1)..][..stage], &slopes);
            let (at, residual) = heads.reach(slope);
            let images = self.images(&at, live);
            let field = self.evaluator.sum::<S, FIELD_ALONE>(&at).field;
            let field = self.whole_field(field, images, &at, live);
            let direction = field * (heads.sign / field.length());
            slopes[stage] = heads.unrounded(direction, residual, STAGE_TIMES[stage]);
        }
        let chord = weighted(&STAGE_WEIGHTS[30..], &slopes);
        let (at, residual) = heads.reach(chord);
        let mut arrival = self.arrive(Heads { at, residual, ..*heads }, live);
        arrival.heads.direction = heads.unrounded(arrival.heads.direction, residual, 1.0);
        slopes[6] = arrival.heads.direction;

        // How far the middle of the drawn cubic lies to the side of the line's own middle.
        let bulge = (slopes[0] - slopes[6]) * (chord.length() * 0.125);
        let sag = weighted(&SAG_WEIGHTS, &slopes) + bulge;
        let sag = chord.mul_add(-sag.dot(chord) / chord.dot(chord), sag).length();
        let drift = weighted(&ERROR_WEIGHTS, &slopes).length();
        let (noise, accuracy) = (heads.noise.max(arrival.heads.noise), self.job.rules.accuracy);
        let error = (drift / (noise + accuracy.step_tolerance))
            .max(sag / (noise + accuracy.curve_tolerance));
        let error = error * step / step.max(heads.clearance * SHORTEST_ALLOWANCE);
        // A late stage that turns back has overshot a null.
        let sound = slopes[0].dot(slopes[5]).min(slopes[0].dot(slopes[6])).simd_gt(0.0)
            & drift.simd_ge(0.0);
        let accepted = sound & error.simd_le(1.0);
        let growth =
            (splat(simd, STEP_SAFETY) / error.sqrt().sqrt()).clamp(MIN_GROWTH, MAX_GROWTH);
        let wanted = step * sound.select(growth, splat(simd, MIN_GROWTH));
        // Closing in on a charge, the field's features shrink with the distance.
        arrival.heads.step = wanted * (arrival.heads.clearance / heads.clearance).min(1.0);

        let advanced = accepted.to_bitmask() & live;
        let merge_error = heads.error_without(arrival.heads.at, arrival.heads.direction);
        let merged = accepted & merge_error.simd_lt(accuracy.merge_tolerance);
        let moves_anchor = accepted & !merge_error.simd_lt(accuracy.merge_tolerance * MERGE_AGAIN);
        let anchor = Vectors::select(merged, arrival.heads.at, heads.at);
        arrival.heads.anchor = [
            Vectors::select(moves_anchor, anchor, heads.anchor[0]),
            Vectors::select(moves_anchor, heads.direction, heads.anchor[1]),
        ];
        let mut ended = self.settle(&mut arrival, advanced);
        if !self.job.field.scene().bodies.space_charges.is_empty() {
            for lane in lanes_of(advanced & !ended) {
                let (strength, step) = (arrival.strength[lane], step[lane]);
                ended |=
                    u64::from(self.meet_cloud(&mut arrival.heads, lane, strength, step)) << lane;
            }
        }
        let next = arrival.heads;
        *heads = Heads {
            at: Vectors::select(accepted, next.at, heads.at),
            direction: Vectors::select(accepted, next.direction, heads.direction),
            residual: Vectors::select(accepted, residual, heads.residual),
            from_source: accepted.select(next.from_source, heads.from_source),
            step: accepted.select(next.step, wanted),
            clearance: accepted.select(next.clearance, heads.clearance),
            noise: accepted.select(next.noise, heads.noise),
            ..next
        };
        let stalled = heads.step.simd_lt(heads.clearance * STALLED_STEP).to_bitmask();
        let stuck = heads.step.simd_lt(heads.at.length() * SHORTEST_STEP).to_bitmask();
        for lane in lanes_of((stalled | stuck | last) & live & !ended) {
            let end = if stalled >> lane & 1 == 1 { END_NULL } else { END_GAVE_UP };
            self.endings[lane] = self.on_edge(heads, lane).unwrap_or(Ending { end, beyond: None });
            ended |= 1 << lane;
        }
        Moves { advanced, merged: merged.to_bitmask(), ended }
    }

    #[inline(always)]
    fn arrive<S: Simd>(&mut self, mut heads: Heads<S>, live: u64) -> Arrival<S> {
        let images = self.images(&heads.at, live);
        let sum = self.evaluator.sum::<S, WITH_NEAREST>(&heads.at);
        let field = self.whole_field(sum.field, images, &heads.at, live);
        let strength = field.length();
        heads.direction = field * (heads.sign / strength);
        heads.clearance = sum.nearest.sqrt();
        let from_position = heads.at.length() * POSITION_NOISE / heads.clearance;
        heads.noise = (self.own_field(&sum) / strength).mul_add(SUM_NOISE, from_position);
        Arrival { heads, sum, strength }
    }

    /// The strength of the nearest charge's field.
    #[inline(always)]
    fn own_field<S: Simd>(&self, sum: &Sum<S>) -> Floats<S> {
        sum.q.abs() / if self.job.rules.two_d != 0 { sum.nearest.sqrt() } else { sum.nearest }
    }

    /// Limits the next step, and ends those of `lanes` that have reached something.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, arrival: &mut Arrival<S>, lanes: u64) -> u64 {
        let (Arrival { heads, sum, strength }, rules) = (arrival, &self.job.rules);
        let (simd, distance, second) = (strength.simd, heads.clearance, sum.second.sqrt());
        let toward = -sum.away.dot(heads.direction) / distance;
        let own_share = self.own_field(sum) / *strength;

        let from_centre = heads.at - Vectors::splat(simd, rules.bounds_centre);
        let room =
            splat(simd, rules.bounds_radius * rules.bounds_radius) - from_centre.dot(from_centre);
        let outward = from_centre.dot(heads.direction);
        let to_bounds =
            outward.mul_add(outward, room).sqrt() - outward + rules.bounds_radius * 1e-3;
        let radius = heads.at.length();
        let leaving_scene =
            radius.simd_gt(SCENE_RADIUS) & heads.at.dot(heads.direction).simd_gt(radius * HEAD_ON);
        let leaving_charge = toward.simd_lt(-HEAD_ON);
        let limit = leaving_charge.select(
            (distance * rules.accuracy.retreat).min(second * APPROACH),
            distance * APPROACH,
        );
        heads.from_source = leaving_charge.select(distance, splat(simd, FAR_AWAY));
        let last_step = heads.step;
        heads.step = last_step
            .min(leaving_scene.select(radius * rules.accuracy.retreat, limit))
            .min(to_bounds);

        let absorbs = (sum.q * heads.sign).simd_lt(0.0);
        let head_on = toward.simd_gt(HEAD_ON) & sum.q.simd_ne(0.0);
        let captured = distance.simd_le(rules.capture_radius) & (absorbs | head_on);
        let alone = (own_share - 1.0).abs().simd_lt(LANDING_SHARE)
            & second.simd_gt(distance * rules.accuracy.landing_room);
        let mut landing =
            (absorbs & alone & toward.simd_gt(rules.accuracy.landing_cosine)).to_bitmask() & lanes;
        let lost: Mask<S> = !own_share.simd_lt(LOST_FIELD.recip());
        let slow = last_step.simd_lt(distance * SLOW_STEP) & own_share.simd_gt(WEAK_FIELD.recip());
        let escaped = !room.simd_gt(0.0);
        let stopped = (escaped | captured | lost | slow).to_bitmask() & lanes;

        let mut on_surface = 0;
        if self.job.workload.extended {
            for lane in lanes_of(lanes & !stopped) {
                let to_interface = self.meet_interface(heads, lane);
                let (reached, clearance) = self.meet_surface(heads, lane);
                let clearance = clearance.min(to_interface);
                on_surface |= u64::from(reached) << lane;
                landing &=
                    !(u64::from(clearance < distance[lane] * rules.accuracy.landing_room) << lane);
            }
        }
        landing &= !stopped & !on_surface;
        for lane in lanes_of(stopped) {
            let end = match () {
                () if escaped.test(lane) => END_INFINITY,
                () if captured.test(lane) => self.charge_id(sum, lane),
                () if lost.test(lane) && radius[lane] > 4.0 * SCENE_RADIUS => END_GAVE_UP,
                () => END_NULL,
            };
            self.endings[lane] = Ending { end, beyond: None };
        }
        if landing != 0 {
            self.land(heads, sum, landing);
        }
        stopped | landing | on_surface
    }

    #[inline(always)]
    fn charge_id<S: Simd>(&self, sum: &Sum<S>, lane: usize) -> i32 {
        debug_assert_ne!(sum.slot[lane], NO_SLOT);
        self.ids[self.evaluator.source_index(lane, sum.slot[lane])] as i32
    }

    /// Runs `lanes` to their sinks' capture spheres. Close to a charge a line leaves the straight way by
    /// the cube of the distance (the square in 2D), so the chord and the tangent give its last direction.
    #[inline(always)]
    fn land<S: Simd>(&mut self, heads: &mut Heads<S>, sum: &Sum<S>, lanes: u64) {
        let (simd, rules) = (heads.sign.simd, &self.job.rules);
        let power = splat(simd, if rules.two_d != 0 { -2.0 } else { -3.0 });
        let last = sum.away * (power / sum.nearest.sqrt()) - heads.direction;
        let last = last * last.length().recip();
        let end = last.mul_add(-rules.capture_radius, heads.at - sum.away);
        let is_spare = heads.error_without(end, last).simd_lt(rules.accuracy.merge_tolerance);
        for lane in lanes_of(lanes) {
            let (end, last) = (end.lane(lane), last.lane(lane));
            let beyond = if is_spare.test(lane) {
                heads.at.set_lane(lane, end);
                heads.direction.set_lane(lane, last);
                None
            } else {
                Some(Knot::new(end, last * heads.sign[lane]))
            };
            self.endings[lane] = Ending { end: self.charge_id(sum, lane), beyond };
        }
    }
}

#[inline(always)]
fn weighted<S: Simd>(weights: &[f32], slopes: &[Vectors<S>; 7]) -> Vectors<S> {
    let mut sum = Vectors::zero(slopes[0].x.simd);
    for (&weight, slope) in weights.iter().zip(slopes) {
        sum = slope.mul_add(weight, sum);
    }
    sum
}
