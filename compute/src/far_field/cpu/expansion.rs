//! Accumulates (P2L, P2M) and evaluates (L2P) expansions in solid harmonics. `far_field::harmonics`
//! gives the mathematics, and `kernels/cuda/expansion.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use kernels::far_field::TERMS;

use crate::far_field::harmonics::{ORDERS, RECURRENCE, term};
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

/// Adds `weight` × Rₙᵐ(`at`) to each lane's sums.
#[inline(always)]
pub fn accumulate<S: Simd>(sums: &mut [Floats<S>; TERMS], at: Vectors<S>, weight: Floats<S>) {
    let (r2, zero) = (at.dot(at), splat(weight.simd, 0.0));
    let mut power = Complex(weight, zero);
    for_each_order!(m in [0, 1, 2, 3, 4, 5, 6, 7] {
        if m > 0 {
            let Complex(real, imaginary) = power;
            power = Complex(real.mul_sub(at.x, imaginary * at.y), real.mul_add(at.y, imaginary * at.x));
        }
        let g = column(m, at.z, r2);
        for_each_order!(n in [0, 1, 2, 3, 4, 5, 6, 7] {
            if n >= m {
                sums[term(n, m)] = power.0.mul_add(g[n], sums[term(n, m)]);
            }
            if n >= m && m > 0 {
                sums[term(n, m) + 1] = power.1.mul_add(g[n], sums[term(n, m) + 1]);
            }
        });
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
