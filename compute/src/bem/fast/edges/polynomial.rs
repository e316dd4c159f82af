//! A vector polynomial on [−1, 1]³, fitted by least squares at fixed points.

use std::sync::LazyLock;

use fearless_simd::f32x4;
use fearless_simd::prelude::*;
use glam::Vec3A;
use kernels::bodies::{EDGE_DEGREE, EDGE_TERMS};

use crate::bem::dense::{add_scaled, dot};

/// The samples in a fit. Those beyond one for each term show its error.
pub(super) const SAMPLES: usize = EDGE_TERMS + EDGE_TERMS / 3;
/// They are chosen from a Chebyshev grid with this many points along each side.
const GRID: usize = EDGE_DEGREE + 1;

pub(crate) type Terms = [[f32; 3]; EDGE_TERMS];

pub(super) struct Design {
    pub points: Vec<Vec3A>,
    /// Each point's value of every monomial, and its column of the pseudo-inverse.
    monomials: Vec<Vec<f32>>,
    weights: Vec<Vec<f32>>,
}

/// Each next point is the one at which the fit is least certain, by recursive least squares.
pub(super) static DESIGN: LazyLock<Design> = LazyLock::new(|| {
    let node = |k: usize| (std::f64::consts::PI * ((k % GRID) as f64 + 0.5) / GRID as f64).cos();
    let grid: Vec<_> = (0..GRID.pow(3)).map(|k| [k, k / GRID, k / GRID / GRID].map(node)).collect();
    let monomial =
        |at: &[f64; 3], powers: [i32; 3]| (0..3).map(|k| at[k].powi(powers[k])).product();
    let rows: Vec<Vec<f64>> =
        grid.iter().map(|at| powers().map(|it| monomial(at, it)).collect()).collect();
    let prior = 1e9;
    let diagonal = |row| (0..EDGE_TERMS).map(|k| if k == row { prior } else { 0.0 }).collect();
    let mut covariance: Vec<Vec<f64>> = (0..EDGE_TERMS).map(diagonal).collect();
    let mut variances: Vec<f64> = rows.iter().map(|row| prior * dot(row, row)).collect();
    let times = |matrix: &[Vec<f64>], row| Vec::from_iter(matrix.iter().map(|it| dot(it, row)));
    let mut chosen = Vec::new();
    for _ in 0..SAMPLES {
        let best = (0..rows.len())
            .fold(0, |best, k| if variances[k] > variances[best] { k } else { best });
        let gain = times(&covariance, &rows[best]);
        let scale = (1.0 + dot(&gain, &rows[best])).recip();
        variances
            .iter_mut()
            .zip(&rows)
            .for_each(|(it, row)| *it -= dot(row, &gain).powi(2) * scale);
        covariance.iter_mut().zip(&gain).for_each(|(row, by)| add_scaled(row, -by * scale, &gain));
        variances[best] = -1.0;
        chosen.push(best);
    }
    let narrowed = |row: &[f64]| row.iter().map(|&it| it as f32).collect();
    Design {
        points: chosen.iter().map(|&k| glam::DVec3::from(grid[k]).as_vec3a()).collect(),
        monomials: chosen.iter().map(|&k| narrowed(&rows[k])).collect(),
        weights: chosen.iter().map(|&k| narrowed(&times(&covariance, &rows[k]))).collect(),
    }
});

/// Those of x, y and z in each term, in the order of Horner's rule.
fn powers() -> impl Iterator<Item = [i32; 3]> {
    let down = |most: i32| (0..=most).rev();
    let most = EDGE_DEGREE as i32;
    down(most).flat_map(move |x| {
        down(most - x).flat_map(move |y| down(most - x - y).map(move |z| [x, y, z]))
    })
}

impl Design {
    /// The terms for these values at its points, and how far they miss each.
    pub fn fit(&self, values: &[Vec3A]) -> (Terms, Vec<f32>) {
        let mut terms = [Vec3A::ZERO; EDGE_TERMS];
        for (value, weights) in values.iter().zip(&self.weights) {
            terms.iter_mut().zip(weights).for_each(|(term, weight)| *term += *value * *weight);
        }
        let miss = |(value, monomials): (&Vec3A, &Vec<f32>)| {
            terms.iter().zip(monomials).fold(*value, |rest, (term, by)| rest - *term * *by).length()
        };
        (terms.map(Into::into), values.iter().zip(&self.monomials).map(miss).collect())
    }
}

/// The size of the Chebyshev terms of the highest degree, if each side were halved so many times.
pub(super) fn tail(terms: &Terms, halvings: [i32; 3]) -> f32 {
    let highest = powers().zip(terms).filter(|it| it.0.iter().sum::<i32>() == EDGE_DEGREE as i32);
    let size = |(powers, term): ([i32; 3], &[f32; 3])| {
        let halvings: i32 = (0..3).map(|k| (powers[k] - 1).max(0) + powers[k] * halvings[k]).sum();
        Vec3A::from(*term).length() * 0.5f32.powi(halvings)
    };
    highest.map(size).sum()
}

/// By Horner's rule, with the three components in one vector.
#[inline(always)]
pub(super) fn evaluate<S: Simd>(simd: S, terms: &Terms, at: Vec3A) -> Vec3A {
    let (all, zero) = (terms.as_flattened(), f32x4::splat(simd, 0.0));
    let (mut sum, mut next) = (zero, 0);
    // Unrolled, so that each term has a fixed place.
    macro_rules! for_each_power {
        ($($left:literal)+) => {$(
            let mut of_x = zero;
            for left in 0..$left + 1 {
                let mut of_y = zero;
                for _ in 0..left + 1 {
                    let term = match all.get(next..next + 4) {
                        Some(four) => f32x4::from_slice(simd, four),
                        None => f32x4::from_slice(simd, &[all[next], all[next + 1], all[next + 2], 0.0]),
                    };
                    (of_y, next) = (of_y.mul_add(at.z, term), next + 3);
                }
                of_x = of_x.mul_add(at.y, of_y);
            }
            sum = sum.mul_add(at.x, of_x);
        )+};
    }
    const { assert!(EDGE_DEGREE == 6) };
    for_each_power!(0 1 2 3 4 5 6);
    Vec3A::from_slice(sum.as_slice())
}
