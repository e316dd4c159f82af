//! The directions in which lines leave a point charge.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, Quat};

use super::order::hash;
use crate::laws::on_circle;
use crate::lines::{End, Heading, Seed};
use crate::scene::SourceId;
use crate::scene::neighbours::Site;

/// The golden angle, in turns.
pub(super) const GOLDEN_TURN: f64 = 0.381_966_011_250_105_1;

/// It is small, since a scene may have millions.
pub(super) struct Fan {
    centre: DVec3,
    charge: u32,
    radius: f64,
    pattern: Pattern,
}

impl Fan {
    pub fn new(site: &Site, radius: f64, pattern: Pattern) -> Self {
        Self { centre: site.at, charge: site.index, radius, pattern }
    }

    #[inline(always)]
    pub fn seed(&self, k: usize, count: usize, heading: Heading, spread: u32) -> Seed {
        let at = self.centre + self.pattern.direction(k, count) * self.radius;
        Seed { at, origin: End::Source(SourceId::Charge(self.charge)), heading, spread }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pattern {
    /// Equal angles in the plane, the first being `first` turns from the x axis.
    Angles { first: f64 },
    /// Equal steps of cos θ on each side of an axis in the plane, `axis` turns from the x axis.
    Flux { axis: f64 },
    /// Equal solid angles, on Fibonacci spirals about the x axis. Half a turn about any axis leaves
    /// an even count unchanged, so that a figure is symmetric when seen along any of them.
    Spirals,
    /// One such spiral, shifted at random, so that even a single line has no preferred direction.
    Scattered { shift: f32, twist: f32 },
    /// Equal solid angles, in rings about the x axis of a frame that a quaternion turns. The first of
    /// the meridians passes through its y axis.
    Meridians { turn: [f32; 4], meridians: u8 },
    /// 6, 24, 30 or 48 directions that keep the mirrors of a turned cube.
    Cubic { turn: [f32; 4] },
}

impl Pattern {
    pub fn scattered(in_space: bool, index: u32) -> Self {
        let bits = hash(index.into());
        let [shift, twist] =
            [bits >> 40, bits & 0xff_ffff].map(|part| part as f32 / (1 << 24) as f32);
        let first = shift.into();
        if in_space { Self::Scattered { shift, twist } } else { Self::Angles { first } }
    }

    /// The direction in the plane at which a flat pattern has gone `turns` of the way round its
    /// lines, counted so that the two agree along and across its axis.
    #[inline]
    pub fn warp(self, turns: f64) -> DVec3 {
        let Self::Flux { axis } = self else { return on_circle(turns) };
        let round = (turns - axis).rem_euclid(1.0);
        let cos = 1.0 - 4.0 * round.min(1.0 - round);
        let sin = (1.0 - cos * cos).max(0.0).sqrt().copysign(0.5 - round);
        let along = on_circle(axis);
        along * cos + DVec3::Z.cross(along) * sin
    }

    /// The steps between lines from `turns` to the first of a flat pattern's `count`.
    pub fn steps_from(self, turns: f64, count: usize) -> f64 {
        match self {
            Self::Angles { first } => (first - turns) * count as f64,
            Self::Flux { axis } => (axis - turns) * count as f64 + 0.5,
            Self::Spirals
            | Self::Scattered { .. }
            | Self::Meridians { .. }
            | Self::Cubic { .. } => 0.0,
        }
    }

    /// The direction of line `k` of `count`.
    #[inline(always)]
    pub fn direction(self, k: usize, count: usize) -> DVec3 {
        let (index, lines) = (f64::from(k as u32), f64::from(count as u32));
        match self {
            Self::Angles { first } => on_circle(first + index / lines),
            Self::Flux { axis } => self.warp(axis + (index + 0.5) / lines),
            Self::Spirals if count.is_multiple_of(2) => {
                let (pair, pairs) = ((k / 2) as f64 + 0.5, lines / 2.0);
                let turns = ((pair - pairs / 2.0) * GOLDEN_TURN + (k % 2) as f64) / 2.0;
                on_sphere(pair / pairs, turns)
            }
            Self::Spirals => {
                on_sphere((index + 0.5) / lines, (index + 0.5 - lines / 2.0) * GOLDEN_TURN)
            }
            Self::Scattered { shift, twist } => {
                on_sphere((index + shift as f64) / lines, index * GOLDEN_TURN + twist as f64)
            }
            Self::Meridians { turn, meridians } => {
                let [fraction, turns] = in_rings(k, count, meridians.into());
                Quat::from_array(turn).as_dquat() * on_sphere(fraction, turns)
            }
            Self::Cubic { turn } => Quat::from_array(turn).as_dquat() * on_cube(k, count),
        }
    }
}

/// The fraction of the flux before line `k` of `count`, and the turns to its meridian. Lines that
/// can't form whole rings form a helix.
pub(super) fn in_rings(k: usize, count: usize, meridians: usize) -> [f64; 2] {
    let each = if count.is_multiple_of(meridians) { meridians } else { 1 };
    [((k / each) as f64 + 0.5) / (count / each) as f64, (k % meridians) as f64 / meridians as f64]
}

/// The middle of a cube's face, or of a quarter, a fifth or an eighth of it.
fn on_cube(k: usize, count: usize) -> DVec3 {
    let (face, part) = (k % 6, k / 6);
    let across = match count {
        6 => DVec3::ZERO,
        24 => on_circle(part as f64 / 4.0) * 0.6,
        30 if part == 4 => DVec3::ZERO,
        30 => on_circle(part as f64 / 4.0) * 0.62,
        _ => on_circle((part as f64 + 0.5) / 8.0) * 0.65,
    };
    let mut direction = [if face < 3 { 1.0 } else { -1.0 }, across.x, across.y];
    direction.rotate_right(face % 3);
    DVec3::from(direction).normalize()
}

/// The direction with `fraction` of the sphere's area on its +x side.
#[inline(always)]
fn on_sphere(fraction: f64, turns: f64) -> DVec3 {
    let x = 1.0 - 2.0 * fraction;
    let [sin, cos] = sin_cos(turns).map(|it| it * (1.0 - x * x).sqrt());
    DVec3::new(x, cos, sin)
}

/// As exact as the tracer's own coordinates. Unlike the library's it has no branch, which the
/// scattered order of seeds would mispredict.
#[inline(always)]
fn sin_cos(turns: f64) -> [f64; 2] {
    // Adding this rounds to a whole number.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let half_angle = PI * (turns - (turns + SHIFT - SHIFT));
    // Taylor's series for sin x / x and for cos x.
    let mut sums = DVec2::ONE;
    for n in [12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        let ratios = DVec2::new(n * (n + 1.0), n * (n - 1.0)).recip();
        sums = 1.0 - sums * (ratios * (half_angle * half_angle));
    }
    let (sin, cos) = (sums.x * half_angle, sums.y);
    [2.0 * sin * cos, (cos - sin) * (cos + sin)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_and_cosines_are_right_after_any_number_of_turns() {
        for turns in (-500..500).map(|k| f64::from(k * k * k) * GOLDEN_TURN) {
            let [sin, cos] = sin_cos(turns);
            assert!(DVec3::new(cos, sin, 0.0).distance(on_circle(turns.fract())) < 3e-8, "{turns}");
        }
    }
}
