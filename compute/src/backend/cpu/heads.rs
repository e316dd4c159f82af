//! Where sixteen lines stand between steps. `Head` in `kernels/cuda/step.cuh` is its twin.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use kernels::trace::{FLAG_AGAINST, FLUX_LEFT_SHIFT, SCENE_RADIUS, Start, TANGENT_SCALE};

use crate::simd::{Floats, Vectors, ln, splat};
use crate::lines::Knot;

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
    /// How much more the logarithm of its flux may fall in clouds, and how fast it falls here.
    pub stamina: Floats<S>,
    pub drain: Floats<S>,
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
            stamina: one,
            drain: splat(simd, 0.0),
        }
    }

    /// Puts the first lanes at these seeds.
    #[inline(always)]
    pub fn start(&mut self, starts: &[Start]) {
        let mut flux_left = splat(self.sign.simd, 0.0);
        for (lane, start) in starts.iter().enumerate() {
            self.at.set_lane(lane, start.at.into());
            self.sign[lane] = if start.flags & FLAG_AGAINST != 0 { -1.0 } else { 1.0 };
            flux_left[lane] = (start.flags >> FLUX_LEFT_SHIFT) as f32;
        }
        self.stamina = -ln((flux_left + 0.5) / (1 << (32 - FLUX_LEFT_SHIFT)) as f32);
        (self.anchor[0], self.step) = (self.at, splat(self.sign.simd, f32::MAX));
    }

    #[inline(always)]
    pub fn copy_lane(&mut self, to: usize, other: &Self, from: usize) {
        self.at.set_lane(to, other.at.lane(from));
        self.anchor[0].set_lane(to, other.at.lane(from));
        self.residual.set_lane(to, other.residual.lane(from));
        self.from_source[to] = other.from_source[from];
        (self.stamina[to], self.drain[to]) = (other.stamina[from], 0.0);
        self.direction.set_lane(to, other.direction.lane(from));
        (self.sign[to], self.step[to]) = (other.sign[from], other.step[from]);
        (self.clearance[to], self.noise[to]) = (other.clearance[from], other.noise[from]);
    }

    /// The f32 point that a step along `slope` reaches, and what rounding took off it.
    #[inline(always)]
    pub fn reach(&self, slope: Vectors<S>) -> (Vectors<S>, Vectors<S>) {
        let way = slope.mul_add(self.step, self.residual);
        let at = self.at + way;
        (at, self.at - at + way)
    }

    /// The direction at the exact point, from that at the rounded one, `time` into the step.
    #[inline(always)]
    pub fn unrounded(&self, direction: Vectors<S>, residual: Vectors<S>, time: f32) -> Vectors<S> {
        residual.mul_add(self.step.mul_add(time, self.from_source).recip(), direction)
    }

    /// The error for each unit of its length of one cubic from the anchor to `end`, without this knot.
    /// A cubic's error peaks in its middle and falls off as 16 t²(1 − t)², so the miss at this knot
    /// tells the worst. It is no number if this knot must stay.
    #[inline(always)]
    pub fn error_without(&self, end: Vectors<S>, end_direction: Vectors<S>) -> Floats<S> {
        let [anchor, anchor_direction] = self.anchor;
        let (before, whole) = (self.at - anchor, end - anchor);
        let t = before.length() / (before.length() + (end - self.at).length());
        let (s, chord) = (-t + 1.0, whole.length());
        let bow = (anchor_direction * s - end_direction * t) * (chord * t * s);
        let miss = whole.mul_add(t * t * t.mul_add(-2.0, 3.0), bow) - before;
        let sideways = self.direction.mul_add(-miss.dot(self.direction), miss);
        sideways.length() / (chord * (t * s) * (t * s) * 16.0)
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
