//! The state of sixteen lines between steps. `LineState` in `kernels/cuda/step.cuh` is the CUDA
//! version.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use kernels::trace::{FLAG_AGAINST, LocalSeed, SCENE_RADIUS, TANGENT_SCALE, TRANSMITTANCE_SHIFT};

use crate::lines::Knot;
use crate::simd::{Floats, LANES, Vectors, ln, splat};

#[derive(Clone, Copy)]
pub struct LineStates<S: Simd> {
    pub at: Vectors<S>,
    /// The direction of tracing: the field's times `sign`.
    pub direction: Vectors<S>,
    pub sign: Floats<S>,
    pub step: Floats<S>,
    /// The distance to the nearest charge or surface.
    pub clearance: Floats<S>,
    /// The error that rounding alone puts into the direction here.
    pub noise: Floats<S>,
    /// The field's magnitude.
    pub magnitude: Floats<S>,
    /// The order of the null that the last step led near, or zero.
    pub null_order: Floats<S>,
    /// Where a charge dominates, the direction of its field, and the reciprocal of its distance, which
    /// is negative for a sink. Both are zero elsewhere.
    pub radial: Vectors<S>,
    pub inv_radius: Floats<S>,
    /// The compensation term (Kahan) of `at`. Just outside a charge, rounding alone would turn a line
    /// by more than its tolerance.
    pub residual: Vectors<S>,
    /// The previous knot and its direction, or this knot's position if it may not be merged away.
    pub anchor: [Vectors<S>; 2],
    /// The optical depth of space charge that the line may still cross, and the attenuation
    /// coefficient here.
    pub optical_depth: Floats<S>,
    pub attenuation: Floats<S>,
}

impl<S: Simd> LineStates<S> {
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
            magnitude: splat(simd, 0.0),
            null_order: splat(simd, 0.0),
            anchor: [at; 2],
            residual: Vectors::zero(simd),
            radial: Vectors::zero(simd),
            inv_radius: splat(simd, 0.0),
            optical_depth: one,
            attenuation: splat(simd, 0.0),
        }
    }

    /// Puts the first lanes at these seeds.
    #[inline(always)]
    pub fn set_seeds(&mut self, seeds: &[LocalSeed]) {
        let mut transmittance = splat(self.sign.simd, 0.0);
        for (lane, seed) in seeds.iter().enumerate() {
            self.at.set_lane(lane, seed.at.into());
            self.sign[lane] = if seed.flags & FLAG_AGAINST != 0 { -1.0 } else { 1.0 };
            transmittance[lane] = (seed.flags >> TRANSMITTANCE_SHIFT) as f32;
        }
        self.optical_depth = -ln((transmittance + 0.5) / (1 << (32 - TRANSMITTANCE_SHIFT)) as f32);
        (self.anchor[0], self.step) = (self.at, splat(self.sign.simd, f32::MAX));
    }

    #[inline(always)]
    pub fn copy_lane(&mut self, to: usize, other: &Self, from: usize) {
        self.at.set_lane(to, other.at.lane(from));
        self.anchor[0].set_lane(to, other.at.lane(from));
        self.residual.set_lane(to, other.residual.lane(from));
        self.radial.set_lane(to, other.radial.lane(from));
        self.inv_radius[to] = other.inv_radius[from];
        (self.optical_depth[to], self.attenuation[to]) = (other.optical_depth[from], 0.0);
        self.direction.set_lane(to, other.direction.lane(from));
        (self.sign[to], self.step[to]) = (other.sign[from], other.step[from]);
        (self.clearance[to], self.noise[to]) = (other.clearance[from], other.noise[from]);
        (self.magnitude[to], self.null_order[to]) = (other.magnitude[from], 0.0);
    }

    /// The f32 point that a step along `slope` reaches, and its rounding error.
    #[inline(always)]
    pub fn advance(&self, slope: Vectors<S>) -> (Vectors<S>, Vectors<S>) {
        let delta = slope.mul_add(self.step, self.residual);
        let at = self.at + delta;
        (at, self.at - at + delta)
    }

    /// The integrating factor, a fraction `t` into the step.
    #[inline(always)]
    pub fn factor(&self, t: f32) -> Floats<S> {
        (self.step * self.inv_radius).mul_add(t, 1.0)
    }

    /// The mean slope up to there, from the weighted sum of the rates.
    #[inline(always)]
    pub fn chord(&self, sum: Vectors<S>, t: f32) -> Vectors<S> {
        sum.mul_add(self.factor(t), self.radial * splat(self.step.simd, t))
    }

    /// Corrects a direction from the rounded point to the exact one, by the dominant charge's field.
    #[inline(always)]
    pub fn correct_direction(&self, slope: Vectors<S>, residual: Vectors<S>, t: f32) -> Vectors<S> {
        residual.mul_add(self.inv_radius * self.factor(t).recip(), slope)
    }

    /// The rate that is integrated in place of the direction at a stage.
    #[inline(always)]
    pub fn rate(&self, slope: Vectors<S>, sum: Vectors<S>, t: f32) -> Vectors<S> {
        sum.mul_add(-(self.step * self.inv_radius), slope - self.radial) * self.factor(t).recip()
    }

    /// The error per unit length of one Hermite cubic from the anchor to `end`, without this knot.
    /// The error varies as 16 t²(1 − t)², so the deviation at this knot gives its maximum. NaN if
    /// this knot may not be merged away.
    #[inline(always)]
    pub fn merge_error(&self, end: Vectors<S>, end_direction: Vectors<S>) -> Floats<S> {
        let [anchor, anchor_direction] = self.anchor;
        let (before, span) = (self.at - anchor, end - anchor);
        let t = before.length() / (before.length() + (end - self.at).length());
        let (s, chord) = (-t + 1.0, span.length());
        let tangent_term = (anchor_direction * s - end_direction * t) * (chord * t * s);
        let deviation = span.mul_add(t * t * t.mul_add(-2.0, 3.0), tangent_term) - before;
        let sideways = self.direction.mul_add(-deviation.dot(self.direction), deviation);
        sideways.length() / (chord * (t * s) * (t * s) * 16.0)
    }

    /// `Knot::new` for all lanes at once. A NaN direction, as at a null, becomes the x axis.
    #[inline(always)]
    pub fn knots(&self) -> [Knot; LANES] {
        let (d, simd) = (self.direction, self.sign.simd);
        let t = d * (self.sign / (d.x.abs() + d.y.abs() + d.z.abs()));
        let (one, below) = (splat(simd, 1.0), t.y.simd_lt(0.0));
        let u = below.select((one - t.z.abs()).copysign(t.x), t.x) * TANGENT_SCALE;
        let v = below.select((one - t.x.abs()).copysign(t.z), t.z) * TANGENT_SCALE;
        let (u, v): (i32x16<S>, i32x16<S>) =
            (u.round_ties_even().to_int(), v.round_ties_even().to_int());
        let x_axis = i32x16::splat(simd, TANGENT_SCALE as i32);
        let tangents = (t.x + t.y + t.z).is_finite().select(u & 0xffff | v << 16, x_axis);
        let (low_xz, high_xz) = self.at.x.interleave(self.at.z);
        let (low_yt, high_yt) = self.at.y.interleave(Floats::from_bits(tangents.cast_unsigned()));
        let ((a, b), (c, d)) = (low_xz.interleave(low_yt), high_xz.interleave(high_yt));
        bytemuck::cast([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
    }
}
