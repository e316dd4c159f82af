//! Quadrature along one parameter of a patch, with the charge density taken into the weights.
//!
//! A Gauss rule in a graded parameter spends most of its degree on the grading and the density. The
//! Gauss rule of the charge itself, in the plain parameter, keeps it all for the kernel. Its nodes suit
//! the patch's mean row, and product integration gives each row weights of its own.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use kernels::bodies::{GRADING_TERMS, MAX_GAUSS_NODES, MAX_PATCH_TERMS};

use crate::bem::legendre;

/// The charge is sampled by the largest rule on each of this many parts of the parameter.
const PARTS: usize = 3;
const SAMPLES: usize = PARTS * MAX_GAUSS_NODES as usize;
/// This much even charge is added in choosing the nodes, so that they cover all of the patch.
const EVEN_SHARE: f64 = 0.02;
/// The halvings that find a node as closely as f32 holds it.
const BISECTIONS: usize = 28;

/// A number for each power of the graded parameter.
pub(super) type Powers = [f64; MAX_PATCH_TERMS];

pub(super) struct ProductNode {
    /// In the plain parameter.
    pub at: f32,
    /// Its weight for a density that is each power of the graded parameter.
    pub weights: Powers,
}

fn plain(grading: &[f32; GRADING_TERMS], graded: f64) -> f64 {
    grading.iter().rfold(0.0, |sum, &term| sum * graded + f64::from(term))
}

/// `factor` times each power of `x`.
pub(super) fn powers(x: f64, mut factor: f64) -> Powers {
    std::array::from_fn(|_| {
        let next = factor * x;
        std::mem::replace(&mut factor, next)
    })
}

/// The Gauss–Legendre rule in the graded parameter.
pub(super) fn gauss_legendre(grading: &[f32; GRADING_TERMS], count: usize) -> Vec<ProductNode> {
    let node = |&[at, weight]: &legendre::Node| ProductNode {
        at: plain(grading, at) as f32,
        weights: powers(at, weight),
    };
    legendre::gauss(count).iter().map(node).collect()
}

/// The polynomials in the plain parameter that are orthonormal under a charge.
pub(super) struct OrthogonalPolynomials(Vec<Degree>);

/// x pₖ = `behind` pₖ₋₁ + `centre` pₖ + the next `behind` times pₖ₊₁.
struct Degree {
    centre: f64,
    behind: f64,
    /// The integral of pₖ times each power of the graded parameter.
    moments: Powers,
}

impl OrthogonalPolynomials {
    /// The first `count` of them, by the Stieltjes procedure. The charge is the root of the sum of the
    /// squares of `rows`, each a polynomial in the graded parameter.
    #[inline(always)]
    pub fn new(grading: &[f32; GRADING_TERMS], rows: &[Powers], count: usize) -> Self {
        let rule = legendre::gauss(SAMPLES / PARTS);
        let ([mut at, mut charges, mut even], mut samples) = ([[0.0; SAMPLES]; 3], Vec::new());
        for k in 0..SAMPLES {
            let [within, weight] = rule[k / PARTS];
            let graded = (within + (2 * (k % PARTS) + 1) as f64) / PARTS as f64 - 1.0;
            let own = powers(graded, weight / PARTS as f64);
            let square =
                |row: &Powers| (0..own.len()).map(|p| row[p] * own[p]).sum::<f64>().powi(2);
            (at[k], even[k]) = (plain(grading, graded), own[0] / 2.0);
            charges[k] = rows.iter().map(square).sum::<f64>().sqrt() + 1e-100 * own[0];
            samples.push(own);
        }
        let whole: f64 = charges.iter().sum();
        for (charge, even) in charges.iter_mut().zip(even) {
            *charge = (1.0 - EVEN_SHARE) * *charge / whole + EVEN_SHARE * even;
        }
        let (mut before, mut values, mut behind) = ([0.0; SAMPLES], [1.0; SAMPLES], 0.0);
        let mut degrees = Vec::with_capacity(count);
        for _ in 0..count {
            let (mut moments, mut centre, mut norm) = (Powers::default(), 0.0, 0.0);
            for k in 0..SAMPLES {
                centre += charges[k] * at[k] * values[k] * values[k];
                (0..moments.len()).for_each(|p| moments[p] += values[k] * samples[k][p]);
            }
            degrees.push(Degree { centre, behind, moments });
            for k in 0..SAMPLES {
                before[k] = (at[k] - centre) * values[k] - behind * before[k];
                norm += charges[k] * before[k] * before[k];
            }
            behind = norm.sqrt();
            (before, values) = (values, before.map(|it| it * behind.recip()));
        }
        Self(degrees)
    }

    /// Their Gauss rule, with a node for each of the first `count`.
    #[inline(always)]
    pub fn rule<S: Simd>(&self, simd: S, count: usize) -> Vec<ProductNode> {
        let (degrees, mut nodes) = (&self.0[..count], Vec::with_capacity(count));
        for first in (0..count).step_by(8) {
            for at in roots(simd, degrees, first).into_iter().take(count - first) {
                // By the Christoffel–Darboux formula, a node's Lagrange polynomial is Σ pₖ(node) pₖ / Σ pₖ(node)².
                let (mut weights, mut squares) = (Powers::default(), 0.0);
                let (mut before, mut scaled) = (0.0, 1.0);
                for (k, Degree { centre, behind, moments }) in degrees.iter().enumerate() {
                    let value = if k == 0 { scaled } else { scaled * behind.recip() };
                    (0..weights.len()).for_each(|p| weights[p] += value * moments[p]);
                    squares += value * value;
                    (before, scaled) = (value, (at - centre) * value - behind * before);
                }
                nodes.push(ProductNode { at: at as f32, weights: weights.map(|it| it / squares) });
            }
        }
        nodes
    }
}

/// Eight roots of the polynomial that follows these, from the `first` highest down. As many roots lie
/// above a point as the polynomials change sign there (Sturm's theorem).
#[inline(always)]
fn roots<S: Simd>(simd: S, degrees: &[Degree], first: usize) -> [f64; 8] {
    let (zero, ranks) = (f64x8::splat(simd, 0.0), f64x8::from_fn(simd, |k| (first + k) as f64));
    let (mut at, mut step) = (zero, 0.5);
    for _ in 0..BISECTIONS {
        let (mut before, mut value, mut changes) = (zero, zero + 1.0, zero);
        for degree in degrees {
            let next = (at - degree.centre) * value - before * (degree.behind * degree.behind);
            let has_changed = next.simd_lt(0.0) ^ value.simd_lt(0.0);
            (before, value, changes) = (value, next, has_changed.select(changes + 1.0, changes));
        }
        (at, step) = (changes.simd_gt(ranks).select(at + step, at - step), step / 2.0);
    }
    at.to_array()
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd::simd_level;

    #[test]
    fn a_rule_integrates_any_density_times_a_polynomial_of_the_plain_parameter() {
        let (cubic, mut row) = ([-0.75, 0.75, 0.75, 0.25, 0.0, 0.0], Powers::default());
        row[..3].copy_from_slice(&[0.2, 1.0, -0.5]);
        let exact = gauss_legendre(&cubic, 64);
        for count in [2, 4, 8, 16, 32] {
            let polynomials = OrthogonalPolynomials::new(&cubic, &[row], count);
            let rule = dispatch!(simd_level(), simd => polynomials.rule(simd, count));
            for (degree, power) in (0..count as i32).zip((0..MAX_PATCH_TERMS).rev().cycle()) {
                let term =
                    |node: &ProductNode| f64::from(node.at).powi(degree) * node.weights[power];
                let [found, exact] = [&rule, &exact].map(|it| it.iter().map(term).sum::<f64>());
                assert!((found - exact).abs() < 1e-6, "{count} nodes, degree {degree}");
            }
        }
    }
}
