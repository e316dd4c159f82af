//! Accumulates (P2L, P2M) and evaluates (L2P) expansions in solid harmonics. `far_field::harmonics`
//! gives the mathematics, and `kernels/cuda/expansion.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use kernels::far_field::{SHELL_TERMS, TERMS};

use crate::far_field::harmonics::{ORDERS, SECTORAL, monic_factor, term};
use crate::simd::{Floats, LANES, Vectors, vectorized};

/// Unrolls a block over the orders, so that the loops inside it have constant bounds.
macro_rules! for_each_order {
    ($m:ident in [$($order:literal),+] $body:block) => {
        $({ let $m: usize = $order; $body })+
    };
}

/// One hardware vector. Work that holds many values at once takes one at a time, so that they stay
/// in registers.
type Native<S> = <S as Simd>::f32s;

/// A complex number in each lane.
#[derive(Clone, Copy)]
struct Complex<S: Simd>(Native<S>, Native<S>);

impl<S: Simd> Complex<S> {
    /// `self × by + base`.
    #[inline(always)]
    fn mul_add(self, by: Self, base: Self) -> Self {
        let real = self.0.mul_add(by.0, (-self.1).mul_add(by.1, base.0));
        Self(real, self.0.mul_add(by.1, self.1.mul_add(by.0, base.1)))
    }

    /// `self × by`, plus `base` unless this is the first term of a sum.
    #[inline(always)]
    fn scale_add(self, by: Native<S>, base: Self, is_first: bool) -> Self {
        match is_first {
            true => Self(self.0 * by, self.1 * by),
            false => Self(self.0.mul_add(by, base.0), self.1.mul_add(by, base.1)),
        }
    }
}

/// gₙᵐ for one m, indexed by n, from those of the order above. It is zero below m.
#[inline(always)]
fn column<S: Simd>(
    simd: S,
    m: usize,
    [z, rho2]: [Native<S>; 2],
    above: &[Native<S>; ORDERS],
) -> [Native<S>; ORDERS] {
    let mut g = [Native::<S>::splat(simd, 0.0); ORDERS];
    g[m] = Native::<S>::splat(simd, SECTORAL[m]);
    for n in m + 1..ORDERS {
        // These two products are the same for every order.
        let (z, rho2) = (z * (1.0 / (n - m) as f32), rho2 * (-1.0 / (n - m) as f32));
        g[n] = z * g[n - 1];
        if n > m + 1 {
            g[n] = rho2.mul_add(above[n - 1], g[n]);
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

/// Each lane's sum of weight × ξᵐ hₙᵐ. It uses up the weights. It takes one order at a time.
#[inline(never)]
pub fn accumulate<S: Simd, const COUNT: usize>(
    simd: S,
    points: &mut [WeightedPoints],
    sums: &mut [Floats<S>; COUNT],
) {
    const MAX_ORDERS: usize = 12;
    const { assert!(MAX_ORDERS * MAX_ORDERS == SHELL_TERMS) };
    vectorized!(simd, {
        let orders = const { COUNT.isqrt() };
        let (width, zero) = (Native::<S>::LEN, Native::<S>::splat(simd, 0.0));
        for first in (0..LANES).step_by(width) {
            for_each_order!(m in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] {
                if m == orders {
                    continue;
                }
                let mut totals = [[zero; 2]; MAX_ORDERS];
                for WeightedPoints { at, power } in points.iter_mut() {
                    let x = Native::<S>::from_slice(simd, &at[0][first..][..width]);
                    let y = Native::<S>::from_slice(simd, &at[1][first..][..width]);
                    let z = Native::<S>::from_slice(simd, &at[2][first..][..width]);
                    let r2 = Native::<S>::from_slice(simd, &at[3][first..][..width]);
                    let mut real = Native::<S>::from_slice(simd, &power[0][first..][..width]);
                    let mut imaginary = Native::<S>::from_slice(simd, &power[1][first..][..width]);
                    if m == 1 {
                        (real, imaginary) = (real * x, real * y);
                    } else if m > 1 {
                        (real, imaginary) = (real.mul_sub(x, imaginary * y), real.mul_add(y, imaginary * x));
                    }
                    if m > 0 {
                        real.store_slice(&mut power[0][first..][..width]);
                        imaginary.store_slice(&mut power[1][first..][..width]);
                    }
                    let mut h = [Native::<S>::splat(simd, 1.0); MAX_ORDERS];
                    for_each_order!(n in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] {
                        if n == m {
                            totals[n] = [totals[n][0] + real, totals[n][1] + imaginary];
                        } else if n > m && n < orders {
                            h[n] = z * h[n - 1];
                            if n > m + 1 {
                                h[n] = (r2 * h[n - 2]).mul_add(monic_factor(n, m), h[n]);
                            }
                            totals[n] = [real.mul_add(h[n], totals[n][0]), imaginary.mul_add(h[n], totals[n][1])];
                        }
                    });
                }
                for_each_order!(n in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] {
                    if (m..orders).contains(&n) {
                        totals[n][0].store_slice(&mut sums[term(n, m)].as_mut_slice()[first..][..width]);
                    }
                    if (m..orders).contains(&n) && m > 0 {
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
    const { assert!(ORDERS == 8) };
    vectorized!(at.x.simd, {
        let (simd, width) = (at.x.simd, Native::<S>::LEN);
        let (mut potential, mut gradient) = (at.x, *at);
        for first in (0..LANES).step_by(width) {
            let x = Native::<S>::from_slice(simd, &at.x.as_slice()[first..][..width]);
            let y = Native::<S>::from_slice(simd, &at.y.as_slice()[first..][..width]);
            let z = Native::<S>::from_slice(simd, &at.z.as_slice()[first..][..width]);
            let (rho2, xi) = (y.mul_add(y, x * x), Complex::<S>(x, y));
            let zero = Complex(Native::<S>::splat(simd, 0.0), Native::<S>::splat(simd, 0.0));
            // The value, and its derivatives by ξ, by z and by the distance from the z axis.
            let [mut value, mut d_xi, mut d_z, mut d_radial] = [zero; 4];
            // The columns of this order and of the one above.
            let mut columns = [[zero.0; ORDERS]; 2];
            for_each_order!(m in [7, 6, 5, 4, 3, 2, 1, 0] {
                columns = [column(simd, m, [z, rho2], &columns[0]), columns[0]];
                let [mut order_sum, mut z_sum, mut radial_sum] = [zero; 3];
                for n in m..ORDERS {
                    let real = Native::<S>::from_slice(simd, &terms[term(n, m)][first..][..width]);
                    let imaginary = match m {
                        0 => zero.1,
                        _ => Native::<S>::from_slice(simd, &terms[term(n, m) + 1][first..][..width]),
                    };
                    let c = Complex(real, imaginary);
                    order_sum = c.scale_add(columns[0][n], order_sum, n == m);
                    if n > m {
                        z_sum = c.scale_add(columns[0][n - 1], z_sum, n == m + 1);
                    }
                    if n > m + 1 {
                        radial_sum = c.scale_add(columns[1][n - 1], radial_sum, n == m + 2);
                    }
                }
                d_xi = if m + 2 < ORDERS { d_xi.mul_add(xi, value) } else { value };
                value = if m + 1 < ORDERS { value.mul_add(xi, order_sum) } else { order_sum };
                d_z = if m + 2 < ORDERS { d_z.mul_add(xi, z_sum) } else { z_sum };
                d_radial = if m + 3 < ORDERS { d_radial.mul_add(xi, radial_sum) } else { radial_sum };
            });
            value.0.store_slice(&mut potential.as_mut_slice()[first..][..width]);
            (d_xi.0 - x * d_radial.0).store_slice(&mut gradient.x.as_mut_slice()[first..][..width]);
            (-d_xi.1 - y * d_radial.0)
                .store_slice(&mut gradient.y.as_mut_slice()[first..][..width]);
            d_z.0.store_slice(&mut gradient.z.as_mut_slice()[first..][..width]);
        }
        (potential, gradient)
    })
}
