//! Complete elliptic integrals, by Bulirsch's `cel` algorithm (an arithmetic-geometric mean).

use std::f64::consts::FRAC_PI_2;

/// Where the arithmetic-geometric mean stops. The integral's error is about the square of this.
const AGM_TOLERANCE: f64 = 1e-8;
/// Enough for a modulus as small as f64 holds. It also ends the loop on a rim, where that is zero.
const MAX_AGM_ITERATIONS: u32 = 16;

/// Bulirsch's general form, the integral over a quarter turn of
/// (a cos² + b sin²) / ((cos² + p sin²) √(cos² + kc² sin²)), given `root_p` = √p.
pub(super) fn complete(kc: f64, root_p: f64, a: f64, b: f64) -> f64 {
    let (mut cos_weight, mut sin_weight, mut pole) = (a, b / root_p, root_p);
    // Both means double each round, which saves halving everything else.
    let (mut arithmetic, mut geometric) = (1.0, kc);
    for _ in 0..MAX_AGM_ITERATIONS {
        let product = arithmetic * geometric;
        let ratio = product / pole;
        (cos_weight, sin_weight) =
            (cos_weight + sin_weight / pole, 2.0 * (sin_weight + cos_weight * ratio));
        pole += ratio;
        let converged = (arithmetic - geometric).abs() <= arithmetic * AGM_TOLERANCE;
        arithmetic += geometric;
        if converged {
            return FRAC_PI_2 * (sin_weight + cos_weight * arithmetic)
                / (arithmetic * (arithmetic + pole));
        }
        geometric = 2.0 * product.sqrt();
    }
    f64::INFINITY
}
