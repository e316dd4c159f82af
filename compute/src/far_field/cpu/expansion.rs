//! Sums into an expansion and evaluates one. `far_field::harmonics` gives the mathematics.

use fearless_simd::prelude::*;
use kernels::far_field::{DEGREE, TERMS};

use crate::simd::{Floats, LANES, Vectors, splat, vectorized};
use crate::far_field::harmonics::{RECURRENCE, term};

const ORDERS: usize = DEGREE + 1;

/// Writes a block out once for each order, so that the loops inside it have constant bounds.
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
pub fn evaluate<S: Simd>(
    terms: &[[f32; LANES]; TERMS],
    at: &Vectors<S>,
) -> (Floats<S>, Vectors<S>) {
    vectorized!(at.x.simd, {
        let (simd, r2, xi) = (at.x.simd, at.dot(*at), Complex(at.x, at.y));
        let zero = Complex(splat(simd, 0.0), splat(simd, 0.0));
        // The value, and its slopes with ξ, with z and with the distance from the z axis.
        let [mut value, mut along_xi, mut along_z, mut inward] = [zero; 4];
        // The columns of this order and of the one above.
        let mut columns = [[zero.0; ORDERS]; 2];
        for_each_order!(m in [7, 6, 5, 4, 3, 2, 1, 0] {
            columns = [column(m, at.z, r2), columns[0]];
            along_xi = along_xi.mul_add(xi, value);
            let [mut own, mut lower, mut sideways] = [zero; 3];
            for n in m..ORDERS {
                let real = Floats::load_array_ref(simd, &terms[term(n, m)]);
                let imaginary = if m == 0 { zero.1 } else { Floats::load_array_ref(simd, &terms[term(n, m) + 1]) };
                let c = Complex(real, imaginary);
                own = c.scale_add(columns[0][n], own);
                if n > m {
                    lower = c.scale_add(columns[0][n - 1], lower);
                }
                if n > m + 1 {
                    sideways = c.scale_add(columns[1][n - 1], sideways);
                }
            }
            value = value.mul_add(xi, own);
            along_z = along_z.mul_add(xi, lower);
            inward = inward.mul_add(xi, sideways);
        });
        let (x, y) = (along_xi.0 - at.x * inward.0, -along_xi.1 - at.y * inward.0);
        (value.0, Vectors { x, y, z: along_z.0 })
    })
}
