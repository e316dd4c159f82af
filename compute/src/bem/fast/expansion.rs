//! Multipole and local expansions in two dimensions or three, sixteen at a time.
//!
//! In 3D they are the far field's. In 2D the potential is Re Σ cₖ (x + iy)ᵏ, and a multipole holds
//! its net charge in place of c₀.

use fearless_simd::prelude::*;
use kernels::bodies::PLANAR_TERMS;
use kernels::far_field::TERMS;

use super::kernel::{Sums, sum_of};
use super::near::complex_mul_add;
use crate::far_field::Tables;
use crate::far_field::cpu::expansion::{WeightedPoints, accumulate, l2p};
use crate::simd::{Floats, LANES, Vectors, ln, splat, vectorized};

/// An expansion for each lane.
pub(super) type Expansions = [[f32; LANES]; TERMS];

/// The value and the gradient of each lane's expansion.
#[inline(always)]
pub(super) fn evaluate<S: Simd>(
    is_two_d: bool,
    terms: &Expansions,
    at: &Vectors<S>,
) -> (Floats<S>, Vectors<S>) {
    if !is_two_d {
        return l2p(terms, at);
    }
    let (simd, zero) = (at.x.simd, splat(at.x.simd, 0.0));
    let (mut value, mut slope) = ([zero; 2], [zero; 2]);
    for [real, imaginary] in terms.as_chunks().0[..PLANAR_TERMS].iter().rev() {
        let term = [Floats::load_array_ref(simd, real), Floats::load_array_ref(simd, imaginary)];
        slope = complex_mul_add(slope, [at.x, at.y], value);
        value = complex_mul_add(value, [at.x, at.y], term);
    }
    (value[0], Vectors { x: slope[0], y: -slope[1], z: zero })
}

/// What each lane's multipole gives at `away` from its centre. By the Kelvin transform, it evaluates
/// as a local expansion.
#[inline(always)]
pub(super) fn multipoles<S: Simd>(
    is_two_d: bool,
    terms: &Expansions,
    radius: Floats<S>,
    away: Vectors<S>,
) -> Sums<S> {
    let inversion = away.dot(away).recip();
    let inverted = away * (radius * inversion);
    let (value, gradient) = evaluate(is_two_d, terms, &inverted);
    let (radial, falloff, potential) = if is_two_d {
        let charge = Floats::load_array_ref(radius.simd, &terms[0]);
        (charge, inversion, ln(inversion).mul_add(charge * 0.5, value - charge))
    } else {
        (value, inversion * inversion.sqrt(), value * inversion.sqrt())
    };
    let field = away.mul_add(inverted.dot(gradient).mul_add(2.0, radial), gradient * -radius);
    Sums { field: field * falloff, potential }
}

/// A multipole that is being summed.
pub(super) struct Moments<S: Simd> {
    is_two_d: bool,
    /// Of surface charge, and of space charge.
    sums: [[Floats<S>; TERMS]; 2],
    /// In space, the points are summed at the end.
    points: [Vec<WeightedPoints>; 2],
}

impl<S: Simd> Moments<S> {
    #[inline(always)]
    pub fn new(simd: S, is_two_d: bool) -> Self {
        Self { is_two_d, sums: [[splat(simd, 0.0); TERMS]; 2], points: Default::default() }
    }

    /// `at` is in units of the cluster's radius. For space charge, a weight is the density times the
    /// outward area dotted with the position.
    #[inline(never)]
    pub fn add(&mut self, is_volume: bool, at: &Vectors<S>, weight: &Floats<S>) {
        let (sums, is_two_d) = (&mut self.sums[usize::from(is_volume)], self.is_two_d);
        vectorized!(weight.simd, {
            if !is_two_d {
                let mut points = WeightedPoints::default();
                points.set(*at, at.dot(*at), *weight);
                return self.points[usize::from(is_volume)].push(points);
            }
            let zero = splat(weight.simd, 0.0);
            let mut power = [*weight, zero];
            for [real, imaginary] in &mut sums.as_chunks_mut().0[..PLANAR_TERMS] {
                (*real, *imaginary) = (*real + power[0], *imaginary + power[1]);
                power = complex_mul_add(power, [at.x, -at.y], [zero; 2]);
            }
        });
    }

    /// A harmonic of degree n integrates over a volume to 1/(n + dimensions) of those weights' sum.
    #[inline(always)]
    pub fn finish(mut self) -> [f32; TERMS] {
        for (sums, points) in
            self.sums.iter_mut().zip(&mut self.points).filter(|it| !it.1.is_empty())
        {
            accumulate(sums[0].simd, points, sums);
        }
        let mut terms = [0.0; TERMS];
        for (index, degree) in degrees(self.is_two_d) {
            let (factor, dimensions) = match self.is_two_d {
                true => (1.0 / degree.max(1) as f32, 2),
                false => (Tables::get().normalisation[0][index], 3),
            };
            let of_volume = sum_of(self.sums[1][index]) / (degree + dimensions) as f32;
            terms[index] = (sum_of(self.sums[0][index]) + of_volume) * factor;
        }
        terms
    }
}

/// Each term's index and degree, by rising degree. In 2D a constant has no imaginary part.
pub(super) fn degrees(is_two_d: bool) -> impl Iterator<Item = (usize, usize)> {
    let indices =
        (0..if is_two_d { 2 * PLANAR_TERMS } else { TERMS }).filter(move |&k| !is_two_d || k != 1);
    indices.map(move |index| (index, if is_two_d { index / 2 } else { index.isqrt() }))
}
