//! Accumulates (P2L, P2M) and evaluates (L2P) expansions in solid harmonics. `far_field::harmonics`
//! gives the mathematics, and `kernels/cuda/expansion.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use kernels::far_field::TERMS;

use crate::far_field::harmonics::{ORDERS, RECURRENCE, monic_factor, term};
use crate::simd::{Floats, LANES, Vectors, splat, vectorized};

/// Unrolls a block over the orders, so that the loops inside it have constant bounds.
macro_rules! for_each_order {
    ($m:ident in [$($order:literal),+] $body:block) => {
        const { assert!([$($order),+].len() == ORDERS) };
        $({ let $m: usize = $order; $body })+
    };
}

/// A complex number in each lane.
#[derive(Clone, Copy)]
struct Complex<S: Simd>(Floats<S>, Floats<S>);

impl<S: Simd> Complex<S> {
    /// `self × by + base`.
    #[inline(always)]
    fn mul_add(self, by: Self, base: Self) -> Self {
        let real = self.0.mul_add(by.0, (-self.1).mul_add(by.1, base.0));
        Self(real, self.0.mul_add(by.1, self.1.mul_add(by.0, base.1)))
    }

    #[inline(always)]
    fn scale_add(self, by: Floats<S>, base: Self) -> Self {
        Self(self.0.mul_add(by, base.0), self.1.mul_add(by, base.1))
    }
}

/// gₙᵐ for one m, indexed by n. It is zero below m.
#[inline(always)]
fn column<S: Simd>(m: usize, z: Floats<S>, r2: Floats<S>) -> [Floats<S>; ORDERS] {
    let mut g = [splat(z.simd, 0.0); ORDERS];
    g[m] = splat(z.simd, RECURRENCE[m][m][0]);
    for n in m + 1..ORDERS {
        let [of_z, of_r2] = RECURRENCE[m][n];
        g[n] = z * (g[n - 1] * of_z);
        if n > m + 1 {
            g[n] = r2.mul_add(g[n - 2] * of_r2, g[n]);
        }
    }
    g
}

/// Sixteen charges that an expansion is to take in.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct WeightedPoints {
    /// x, y, z and r².
    at: [[f32; LANES]; 4],
    /// The weight times the power of ξ that has been reached.
    power: [[f32; LANES]; 2],
}

impl WeightedPoints {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, at: Vectors<S>, r2: Floats<S>, weight: Floats<S>) {
        self.at = [at.x.to_array(), at.y.to_array(), at.z.to_array(), r2.to_array()];
        self.power[0] = weight.to_array();
    }
}

/// Each lane's sum of weight × ξᵐ hₙᵐ. It uses up the weights.
///
/// It takes one order and one hardware vector at a time, so that the sums stay in registers.
#[inline(never)]
pub fn accumulate<S: Simd>(simd: S, points: &mut [WeightedPoints], sums: &mut [Floats<S>; TERMS]) {
    vectorized!(simd, {
        let (width, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
        for first in (0..LANES).step_by(width) {
            for_each_order!(m in [0, 1, 2, 3, 4, 5, 6, 7] {
                let mut totals = [[zero; 2]; ORDERS];
                for WeightedPoints { at, power } in points.iter_mut() {
                    let x = S::f32s::from_slice(simd, &at[0][first..][..width]);
                    let y = S::f32s::from_slice(simd, &at[1][first..][..width]);
                    let z = S::f32s::from_slice(simd, &at[2][first..][..width]);
                    let r2 = S::f32s::from_slice(simd, &at[3][first..][..width]);
                    let mut real = S::f32s::from_slice(simd, &power[0][first..][..width]);
                    let mut imaginary = S::f32s::from_slice(simd, &power[1][first..][..width]);
                    if m == 1 {
                        (real, imaginary) = (real * x, real * y);
                    } else if m > 1 {
                        (real, imaginary) = (real.mul_sub(x, imaginary * y), real.mul_add(y, imaginary * x));
                    }
                    if m > 0 {
                        real.store_slice(&mut power[0][first..][..width]);
                        imaginary.store_slice(&mut power[1][first..][..width]);
                    }
                    let mut h = [S::f32s::splat(simd, 1.0); ORDERS];
                    for_each_order!(n in [0, 1, 2, 3, 4, 5, 6, 7] {
                        if n == m {
                            totals[n] = [totals[n][0] + real, totals[n][1] + imaginary];
                        } else if n > m {
                            h[n] = z * h[n - 1];
                            if n > m + 1 {
                                h[n] = (r2 * h[n - 2]).mul_add(monic_factor(n, m), h[n]);
                            }
                            totals[n] = [real.mul_add(h[n], totals[n][0]), imaginary.mul_add(h[n], totals[n][1])];
                        }
                    });
                }
                for_each_order!(n in [0, 1, 2, 3, 4, 5, 6, 7] {
                    if n >= m {
                        totals[n][0].store_slice(&mut sums[term(n, m)].as_mut_slice()[first..][..width]);
                    }
                    if n >= m && m > 0 {
                        totals[n][1].store_slice(&mut sums[term(n, m) + 1].as_mut_slice()[first..][..width]);
                    }
                });
            });
        }
    });
}

/// The value and the gradient of each lane's own expansion, by Horner's rule in ξ.
#[inline(never)]
pub fn l2p<S: Simd>(terms: &[[f32; LANES]; TERMS], at: &Vectors<S>) -> (Floats<S>, Vectors<S>) {
    vectorized!(at.x.simd, {
        let (simd, r2, xi) = (at.x.simd, at.dot(*at), Complex(at.x, at.y));
        let zero = Complex(splat(simd, 0.0), splat(simd, 0.0));
        // The value, and its derivatives by ξ, by z and by the distance from the z axis.
        let [mut value, mut d_xi, mut d_z, mut d_radial] = [zero; 4];
        // The columns of this order and of the one above.
        let mut columns = [[zero.0; ORDERS]; 2];
        for_each_order!(m in [7, 6, 5, 4, 3, 2, 1, 0] {
            columns = [column(m, at.z, r2), columns[0]];
            d_xi = d_xi.mul_add(xi, value);
            let [mut order_sum, mut z_sum, mut radial_sum] = [zero; 3];
            for n in m..ORDERS {
                let real = Floats::load_array_ref(simd, &terms[term(n, m)]);
                let imaginary = if m == 0 { zero.1 } else { Floats::load_array_ref(simd, &terms[term(n, m) + 1]) };
                let c = Complex(real, imaginary);
                order_sum = c.scale_add(columns[0][n], order_sum);
                if n > m {
                    z_sum = c.scale_add(columns[0][n - 1], z_sum);
                }
                if n > m + 1 {
                    radial_sum = c.scale_add(columns[1][n - 1], radial_sum);
                }
            }
            value = value.mul_add(xi, order_sum);
            d_z = d_z.mul_add(xi, z_sum);
            d_radial = d_radial.mul_add(xi, radial_sum);
        });
        let (x, y) = (d_xi.0 - at.x * d_radial.0, -d_xi.1 - at.y * d_radial.0);
        (value.0, Vectors { x, y, z: d_z.0 })
    })
}
