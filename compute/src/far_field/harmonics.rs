//! The solid harmonics that expansions are written in.
//!
//! With ξ = x + iy, the regular harmonic is Rₙᵐ = ξᵐ gₙᵐ(z, r²), where gₘᵐ = 1/(2ᵐ m!) and
//! (n² − m²) gₙᵐ = (2n − 1) z gₙ₋₁ᵐ − r² gₙ₋₂ᵐ. In this scaling ∂gₙᵐ/∂z = gₙ₋₁ᵐ and
//! ∂gₙᵐ/∂x = −x gₙ₋₁ᵐ⁺¹, so (n − m) gₙᵐ = z gₙ₋₁ᵐ − |ξ|² gₙ₋₁ᵐ⁺¹, and a shift is a plain convolution.
//! An expansion is Re Σ cₙᵐ Rₙᵐ over m ≥ 0.
//! A charge q at v adds q (n − m)! (n + m)! conj Rₙᵐ(v/|v|²) / |v| to cₙᵐ, and twice that for m > 0.
//!
//! The potential −q ln|v − ξ| of a line charge has only the terms with n = m, which ignore z. It adds
//! q conj (v/|v|²)ᵐ / (m gₘᵐ) to cₘᵐ, and −q ln|v| to c₀⁰.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};
use kernels::far_field::{DEGREE, SHELL_DEGREE, SHELL_TERMS, TERMS, TERMS_OF_PARITY};

pub(crate) const ORDERS: usize = DEGREE + 1;

/// Where cₙᵐ's real part lies. For m > 0 its imaginary part follows. Lower degrees come first.
pub(crate) const fn term(n: usize, m: usize) -> usize {
    n * n + (2 * m).saturating_sub(1)
}

/// gₘᵐ.
pub(crate) const SECTORAL: [f32; ORDERS] = {
    let (mut table, mut m) = ([0.0; ORDERS], 0);
    while m < ORDERS {
        table[m] = recurrence(m, m)[0] as f32;
        m += 1;
    }
    table
};

/// The factors of z gₙ₋₁ᵐ and r² gₙ₋₂ᵐ in gₙᵐ. For n = m, the first is gₘᵐ.
const fn recurrence(n: usize, m: usize) -> [f64; 2] {
    if n <= m {
        return [1.0 / ((1 << m) as f64 * factorial(m)), 0.0];
    }
    let divisor = (n * n - m * m) as f64;
    [(2 * n - 1) as f64 / divisor, -1.0 / divisor]
}

/// Sums over charges take hₙᵐ, the multiple of gₙᵐ that leads with zⁿ⁻ᵐ, since it has a shorter
/// recurrence: hₙᵐ = z hₙ₋₁ᵐ + r² hₙ₋₂ᵐ times this.
pub(crate) const fn monic_factor(n: usize, m: usize) -> f32 {
    -(((n - 1) * (n - 1) - m * m) as f32) / ((2 * n - 1) * (2 * n - 3)) as f32
}

const fn factorial(n: usize) -> f64 {
    if n == 0 { 1.0 } else { n as f64 * factorial(n - 1) }
}

/// The build's operators, which depend on no scene.
///
/// A term's *parity* has a bit for each axis in which it is odd. The eight children are mirror images
/// of the first, so one L2L matrix serves them all: shift the terms of each parity apart, and add the
/// results with each child's signs.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Tables {
    /// Turns a sum of ξᵐ hₙᵐ into cₙᵐ, for point charges and for line charges.
    pub normalisation: [[f32; SHELL_TERMS]; 2],
    /// By parity, what each of a parent's terms adds to its first child's. Spare rows are zero.
    pub shifts: [[[f32; TERMS]; TERMS_OF_PARITY]; 8],
    /// The parent's term that each of those rows is for.
    pub shifted_terms: [[u32; TERMS_OF_PARITY]; 8],
    pub parities: [u32; SHELL_TERMS],
}

impl Tables {
    pub fn get() -> &'static Self {
        static TABLES: LazyLock<Box<Tables>> = LazyLock::new(Tables::compute);
        &TABLES
    }

    fn compute() -> Box<Self> {
        let mut tables: Box<Self> = bytemuck::zeroed_box();
        let mut rows = [0; 8];
        for (index, n, m, part) in terms() {
            let size = factorial(n - m) * factorial(n + m) * if m > 0 { 2.0 } else { 1.0 };
            let (leading, conjugate) = (leading_coefficient(n, m), part.x - part.y);
            let of_line = if n == m { (m.max(1) as f64 * leading).recip() } else { 0.0 };
            tables.normalisation[0][index] = (size * leading * conjugate) as f32;
            tables.normalisation[1][index] = (of_line * conjugate) as f32;
            let is_imaginary = usize::from(part.y != 0.0);
            let parity = (m + is_imaginary) % 2 + 2 * is_imaginary + 4 * ((n - m) % 2);
            tables.parities[index] = parity as u32;
            tables.shifts[parity][rows[parity]] = shifted(n, m, part, DVec3::splat(-0.25));
            tables.shifted_terms[parity][rows[parity]] = index as u32;
            rows[parity] += 1;
        }
        tables
    }
}

/// gₙᵐ over hₙᵐ.
fn leading_coefficient(n: usize, m: usize) -> f64 {
    (m..=n).map(|degree| recurrence(degree, m)[0]).product()
}

/// Each term's index, degree and order, and 1 or i for the part of cₙᵐ that it is.
fn terms() -> impl Iterator<Item = (usize, usize, usize, DVec2)> {
    let pairs = (0..=SHELL_DEGREE).flat_map(|n| (0..=n).map(move |m| (n, m)));
    pairs.flat_map(|(n, m)| {
        let parts = [(term(n, m), n, m, DVec2::X), (term(n, m) + 1, n, m, DVec2::Y)];
        parts.into_iter().take(if m == 0 { 1 } else { 2 })
    })
}

/// The terms of Re(c Rₙᵐ) about a child at `offset`, in the child's half-size units.
fn shifted(n: usize, m: usize, c: DVec2, offset: DVec3) -> [f32; TERMS] {
    let mut child = [0.0; TERMS];
    for j in 0..=n.min(DEGREE) {
        for k in -(j as i32)..=j as i32 {
            // The potential's unit halves with the side, and so does each power of the position.
            let scale = 0.5f64.powi(j as i32 + 1);
            let part = mirrored(c.rotate(regular(n - j, m as i32 - k, offset)), k) * scale;
            let index = term(j, k.unsigned_abs() as usize);
            child[index] += part.x;
            if k != 0 {
                child[index + 1] += part.y;
            }
        }
    }
    child.map(|value| value as f32)
}

/// Rₙ⁻ᵐ = (−1)ᵐ conj Rₙᵐ.
fn mirrored(value: DVec2, m: i32) -> DVec2 {
    if m >= 0 { value } else { value * DVec2::new(1.0, -1.0) * (-1f64).powi(m) }
}

/// Rₙᵐ as a complex number.
fn regular(n: usize, signed_m: i32, at: DVec3) -> DVec2 {
    let m = signed_m.unsigned_abs() as usize;
    if m > n {
        return DVec2::ZERO;
    }
    let (g, _) = (m + 1..=n).fold((recurrence(m, m)[0], 0.0), |(last, before), n| {
        let [of_z, of_r2] = recurrence(n, m);
        (of_z * at.z * last + of_r2 * at.length_squared() * before, last)
    });
    mirrored((0..m).fold(DVec2::X, |power, _| power.rotate(at.truncate())) * g, signed_m)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(expansion: &[f64], at: DVec3) -> f64 {
        let of_term = |((_, n, m, part), c): ((usize, usize, usize, DVec2), &f64)| {
            c * part.rotate(regular(n, m as i32, at)).x
        };
        terms().zip(expansion).map(of_term).sum()
    }

    #[test]
    fn a_charge_expands_and_shifts_to_its_own_potential() {
        let (tables, charge) = (Tables::get(), DVec3::new(1.0, -1.2, 0.9));
        let mut parent = [0.0; SHELL_TERMS];
        for (index, n, m, part) in terms() {
            let sum = regular(n, m as i32, charge / charge.length_squared()) / charge.length();
            parent[index] = sum.dot(part) / leading_coefficient(n, m)
                * f64::from(tables.normalisation[0][index]);
        }
        let at = DVec3::new(0.3, -0.1, 0.2);
        assert!((value(&parent, at) * at.distance(charge) - 1.0).abs() < 1e-6);

        let sign =
            |term: usize| f64::from(-1).powi((tables.parities[term] & 0b101).count_ones() as i32);
        let rows = || tables.shifts.as_flattened().iter().zip(tables.shifted_terms.as_flattened());
        let child: [f64; TERMS] = std::array::from_fn(|to| {
            let part = |(row, &from): (&[f32; TERMS], &u32)| {
                parent[from as usize] * sign(from as usize) * f64::from(row[to])
            };
            rows().map(part).sum::<f64>() * sign(to)
        });
        let in_child = (at - DVec3::new(0.25, -0.25, 0.25)) * 2.0;
        assert!((2.0 * value(&child, in_child) / value(&parent, at) - 1.0).abs() < 1e-6);
    }
}
