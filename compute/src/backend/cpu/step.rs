//! One step of sixteen lines. `kernels/cuda/step.cuh` is its twin, and the constants are shared.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use glam::Vec3;
use kernels::trace::*;

use super::simd::{Floats, LANES, Mask, Vectors, lanes_of, splat};
use super::sum::{FIELD_ALONE, NO_SLOT, Sum, Summer, WITH_NEAREST};
use crate::job::Job;
use crate::lines::Knot;

/// Where sixteen lines stand between steps.
#[derive(Clone, Copy)]
pub struct Heads<S: Simd> {
    pub at: Vectors<S>,
    /// The way that the line is traced: the field's direction times `sign`.
    pub direction: Vectors<S>,
    pub sign: Floats<S>,
    pub step: Floats<S>,
    /// The distance to the nearest charge or surface.
    pub clearance: Floats<S>,
    /// The error that rounding alone puts into the direction here.
    pub noise: Floats<S>,
    /// What rounding has taken off `at`, and the distance from a charge that the line is leaving.
    /// Just outside a charge, rounding alone would turn a line by more than its tolerance.
    pub residual: Vectors<S>,
    pub from_source: Floats<S>,
    /// The knot before this one and its direction, or this one's place if this one must stay.
    pub anchor: [Vectors<S>; 2],
}

impl<S: Simd> Heads<S> {
    #[inline(always)]
    pub fn idle(simd: S) -> Self {
        let (at, one) = (Vectors::splat(simd, [SCENE_RADIUS; 3]), splat(simd, 1.0));
        Self {
            at,
            direction: at,
            sign: one,
            step: one,
            clearance: one,
            noise: one,
            anchor: [at; 2],
            residual: Vectors::zero(simd),
            from_source: one,
        }
    }

    #[inline(always)]
    pub fn copy_lane(&mut self, to: usize, other: &Self, from: usize) {
        self.at.set_lane(to, other.at.lane(from));
        self.anchor[0].set_lane(to, other.at.lane(from));
        self.residual.set_lane(to, other.residual.lane(from));
        self.from_source[to] = other.from_source[from];
        self.direction.set_lane(to, other.direction.lane(from));
        (self.sign[to], self.step[to]) = (other.sign[from], other.step[from]);
        (self.clearance[to], self.noise[to]) = (other.clearance[from], other.noise[from]);
    }

    /// The f32 point that a step along `slope` reaches, and what rounding took off it.
    #[inline(always)]
    fn reach(&self, slope: Vectors<S>) -> (Vectors<S>, Vectors<S>) {
        let way = slope.mul_add(self.step, self.residual);
        let at = self.at + way;
        (at, self.at - at + way)
    }

    /// The direction at the exact point, from that at the rounded one, `time` into the step.
    #[inline(always)]
    fn unrounded(&self, direction: Vectors<S>, residual: Vectors<S>, time: f32) -> Vectors<S> {
        residual.mul_add(self.step.mul_add(time, self.from_source).recip(), direction)
    }

    /// Where one cubic from the anchor to `next` can do without this knot. A cubic's error peaks in
    /// its middle and falls off as 16 t²(1 − t)², so the miss at this knot tells the worst.
    #[inline(always)]
    fn is_spare(&self, next: &Self, tolerance: f32) -> Mask<S> {
        let [anchor, anchor_direction] = self.anchor;
        let (before, whole) = (self.at - anchor, next.at - anchor);
        let t = before.length() / (before.length() + (next.at - self.at).length());
        let (s, chord) = (-t + 1.0, whole.length());
        let bow = (anchor_direction * s - next.direction * t) * (chord * t * s);
        let miss = whole.mul_add(t * t * t.mul_add(-2.0, 3.0), bow) - before;
        let sideways = self.direction.mul_add(-miss.dot(self.direction), miss);
        sideways.length().simd_lt(chord * (t * s) * (t * s) * (16.0 * tolerance))
    }

    /// What `Knot::new` gives, for all lanes at once. A direction that is no number, as at a null,
    /// becomes the x axis.
    #[inline(always)]
    pub fn knots(&self) -> Knots<S> {
        let (d, simd) = (self.direction, self.sign.simd);
        let t = d * (self.sign / (d.x.abs() + d.y.abs() + d.z.abs()));
        let (one, below) = (splat(simd, 1.0), t.y.simd_lt(0.0));
        let u = below.select((one - t.z.abs()).copysign(t.x), t.x) * TANGENT_SCALE;
        let v = below.select((one - t.x.abs()).copysign(t.z), t.z) * TANGENT_SCALE;
        let (u, v): (i32x16<S>, i32x16<S>) =
            (u.round_ties_even().to_int(), v.round_ties_even().to_int());
        let x_axis = i32x16::splat(simd, TANGENT_SCALE as i32);
        Knots {
            at: self.at,
            tangents: (t.x + t.y + t.z).is_finite().select(u & 0xffff | v << 16, x_axis),
        }
    }
}

pub struct Knots<S: Simd> {
    at: Vectors<S>,
    tangents: i32x16<S>,
}

impl<S: Simd> Knots<S> {
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Knot {
        Knot { position: self.at.lane(lane), packed_tangent: self.tangents[lane] as u32 }
    }
}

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
    pub job: &'a Job<'a>,
    pub ids: &'a [u32],
    pub summer: Summer<'a>,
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
    /// Readies the `live` lanes, which hold a position and a sign, and returns those that end at once.
    #[inline(always)]
    pub fn launch<S: Simd>(&mut self, heads: &mut Heads<S>, live: u64) -> u64 {
        heads.step = splat(heads.sign.simd, f32::MAX);
        let mut arrival = self.arrive(*heads, live);
        let ended = self.settle(&mut arrival, live);
        *heads = arrival.heads;
        ended
    }

    /// Tries a Dormand-Prince step in the `live` lanes.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, heads: &mut Heads<S>, live: u64) -> Moves {
        let (simd, step) = (heads.sign.simd, heads.step);
        let mut slopes = [heads.direction; 7];
        for stage in 1..6 {
            let slope = weighted(&STAGE_WEIGHTS[6 * (stage - 1)..][..stage], &slopes);
            let (at, residual) = heads.reach(slope);
            let images = self.images(&at, live);
            let field = self.summer.sum::<S, FIELD_ALONE>(&at).field;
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
            (splat(simd, STEP_SAFETY) / error.sqrt().sqrt()).clamp(LEAST_GROWTH, MOST_GROWTH);
        let wanted = step * sound.select(growth, splat(simd, LEAST_GROWTH));
        // Closing in on a charge, the field's features shrink with the distance.
        arrival.heads.step = wanted * (arrival.heads.clearance / heads.clearance).min(1.0);

        let advanced = accepted.to_bitmask() & live;
        let mut ended = self.settle(&mut arrival, advanced);
        let next = arrival.heads;
        let merged = accepted & heads.is_spare(&next, accuracy.merge_tolerance);
        let anchor = Vectors::select(merged, next.at, heads.at);
        *heads = Heads {
            anchor: [
                Vectors::select(accepted, anchor, heads.anchor[0]),
                Vectors::select(accepted, heads.direction, heads.anchor[1]),
            ],
            at: Vectors::select(accepted, next.at, heads.at),
            direction: Vectors::select(accepted, next.direction, heads.direction),
            sign: heads.sign,
            residual: Vectors::select(accepted, residual, heads.residual),
            from_source: accepted.select(next.from_source, heads.from_source),
            step: accepted.select(next.step, wanted),
            clearance: accepted.select(next.clearance, heads.clearance),
            noise: accepted.select(next.noise, heads.noise),
        };
        let stalled = heads.step.simd_lt(heads.clearance * STALLED_STEP).to_bitmask();
        let stuck = heads.step.simd_lt(heads.at.length() * SHORTEST_STEP).to_bitmask();
        for lane in lanes_of((stalled | stuck) & live & !ended) {
            let end = if stalled >> lane & 1 == 1 { END_NULL } else { END_GAVE_UP };
            self.endings[lane] = Ending { end, beyond: None };
            ended |= 1 << lane;
        }
        Moves { advanced, merged: merged.to_bitmask(), ended }
    }

    /// Adds the background, and any shapes and bodies.
    #[inline(always)]
    fn whole_field<S: Simd>(
        &self,
        of_points: Vectors<S>,
        images: Option<Vectors<S>>,
        at: &Vectors<S>,
        live: u64,
    ) -> Vectors<S> {
        let mut field = of_points + Vectors::splat(at.x.simd, self.job.rules.background);
        if self.job.workload.extended {
            for lane in lanes_of(live) {
                let (at, image) = (at.lane(lane), images.map_or(Vec3::ZERO, |all| all.lane(lane)));
                let of_sources = field.lane(lane) + image + self.job.extended_field(at);
                let among_bodies = |response| self.job.among_bodies(response, at, of_sources);
                field.set_lane(lane, self.job.field.response().map_or(of_sources, among_bodies));
            }
        }
        field
    }

    /// The field of the sources' images in a ground plane. It comes before the sum at the points
    /// themselves, whose nearest charges the summer remembers.
    #[inline(always)]
    fn images<S: Simd>(&mut self, at: &Vectors<S>, live: u64) -> Option<Vectors<S>> {
        if !self.job.workload.extended {
            return None;
        }
        let (simd, (up, height)) = (at.x.simd, self.job.mirror()?);
        let normal = Vectors::splat(simd, up.into());
        let mirrored = normal.mul_add((at.dot(normal) - height) * -2.0, *at);
        let mut field = self.summer.sum::<S, FIELD_ALONE>(&mirrored).field;
        for lane in lanes_of(live) {
            let whole = field.lane(lane) + self.job.extended_field(mirrored.lane(lane));
            field.set_lane(lane, -whole.reflect(up));
        }
        Some(field)
    }

    #[inline(always)]
    fn arrive<S: Simd>(&mut self, mut heads: Heads<S>, live: u64) -> Arrival<S> {
        let images = self.images(&heads.at, live);
        let sum = self.summer.sum::<S, WITH_NEAREST>(&heads.at);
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
        for lane in lanes_of(landing) {
            let beyond = Some(self.land(heads, sum, lane));
            self.endings[lane] = Ending { end: self.charge_id(sum, lane), beyond };
        }
        stopped | landing | on_surface
    }

    #[inline(always)]
    fn charge_id<S: Simd>(&self, sum: &Sum<S>, lane: usize) -> i32 {
        debug_assert_ne!(sum.slot[lane], NO_SLOT);
        self.ids[self.summer.source_index(lane, sum.slot[lane])] as i32
    }

    /// The knot on a sink's capture sphere. Close to a charge a line leaves the straight way by the
    /// cube of the distance (the square in 2D), so the chord and the tangent give its last direction.
    #[inline(always)]
    fn land<S: Simd>(&self, heads: &Heads<S>, sum: &Sum<S>, lane: usize) -> Knot {
        let (away, rules) = (sum.away.lane(lane), &self.job.rules);
        let power = if rules.two_d != 0 { 2.0 } else { 3.0 };
        let last =
            (away * (-power / sum.nearest[lane].sqrt()) - heads.direction.lane(lane)).normalize();
        Knot::new(heads.at.lane(lane) - away - last * rules.capture_radius, last * heads.sign[lane])
    }

    /// Brings a lane up to a dielectric's surface, and then lets one short step cross it whatever the
    /// error, since the line has a true corner there. Returns the surface's distance.
    #[inline(always)]
    fn meet_interface<S: Simd>(&self, heads: &mut Heads<S>, lane: usize) -> f32 {
        let direction = heads.direction.lane(lane);
        let Some(offset) = self.job.nearest_interface(heads.at.lane(lane), direction) else {
            return f32::INFINITY;
        };
        let distance = offset.length();
        let ahead = distance / offset.normalize_or_zero().dot(direction).max(GRAZING_AN_INTERFACE);
        if distance <= SURFACE_SKIN {
            heads.noise[lane] = 1.0;
        }
        heads.step[lane] = heads.step[lane].min(approach(ahead).max(SURFACE_SKIN));
        heads.clearance[lane] = heads.clearance[lane].min(distance.max(SURFACE_SKIN));
        distance
    }

    /// Ends a lane on the nearest surface or keeps its next step short of it. Returns whether it
    /// ended, and the surface's distance.
    #[inline(always)]
    fn meet_surface<S: Simd>(&mut self, heads: &mut Heads<S>, lane: usize) -> (bool, f32) {
        let (at, direction, sign) =
            (heads.at.lane(lane), heads.direction.lane(lane), heads.sign[lane]);
        let Some((offset, end)) = self.job.nearest_surface(at, direction) else {
            return (false, f32::INFINITY);
        };
        let distance = offset.length();
        let toward = if distance > 0.0 { offset.dot(direction) / distance } else { 1.0 };
        let ahead = distance / toward.max(GRAZING);
        let reached = distance <= SURFACE_SKIN && toward > 0.0;
        if reached {
            let rest = if toward > GRAZING { direction * ahead } else { offset };
            let beyond = (distance > 0.0).then(|| Knot::new(at + rest, direction * sign));
            self.endings[lane] = Ending { end, beyond };
        }
        heads.step[lane] = heads.step[lane].min(approach(ahead).max(SURFACE_SKIN / 2.0));
        heads.clearance[lane] = heads.clearance[lane].min(distance.max(SURFACE_SKIN));
        (reached, distance)
    }
}

/// The longest step towards a surface that is so far ahead.
fn approach(ahead: f32) -> f32 {
    (ahead * APPROACH).min(FAR_APPROACH * ahead.max(1.0))
}

#[inline(always)]
fn weighted<S: Simd>(weights: &[f32], slopes: &[Vectors<S>; 7]) -> Vectors<S> {
    let mut sum = Vectors::zero(slopes[0].x.simd);
    for (&weight, slope) in weights.iter().zip(slopes) {
        sum = slope.mul_add(weight, sum);
    }
    sum
}
