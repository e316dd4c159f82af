//! Polynomials in two parameters on [−1, 1]².

use std::f64::consts::PI;
use std::ops::{Add, Mul};
use std::sync::LazyLock;

use glam::{DVec2, DVec3};

/// The Chebyshev nodes in each parameter, and so the most terms.
pub(crate) const MAX_TERMS: usize = 12;

type Table = [[f64; MAX_TERMS]; MAX_TERMS];

/// A polynomial's value: a number or a vector.
pub(crate) trait Value:
    Copy + Default + Add<Output = Self> + Mul<f64, Output = Self> + Send + Sync
{
    fn size(self) -> f64;
}

impl Value for f64 {
    fn size(self) -> f64 {
        self.abs()
    }
}

impl Value for DVec3 {
    fn size(self) -> f64 {
        self.length()
    }
}

/// Σ `coefficients[i + j × terms[0]]` sⁱ tʲ. On a curve, `terms[1]` is 1.
#[derive(Clone, Debug)]
pub(crate) struct Polynomial<T> {
    pub terms: [usize; 2],
    pub coefficients: Vec<T>,
}

/// An interpolant in the Chebyshev basis, whose small terms can be dropped.
pub(crate) struct Chebyshev<T> {
    /// By the degree in t, then in s.
    rows: Vec<[T; MAX_TERMS]>,
}

struct Tables {
    nodes: [f64; MAX_TERMS],
    chebyshev_from_values: Table,
    powers_from_chebyshev: Table,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let count = MAX_TERMS as f64;
    let angle = |node: usize| PI * (node as f64 + 0.5) / count;
    let weight = |degree: usize| if degree == 0 { 1.0 / count } else { 2.0 / count };
    let mut powers = Table::default();
    (powers[0][0], powers[1][1]) = (1.0, 1.0);
    for degree in 2..MAX_TERMS {
        for power in 0..=degree {
            let raised = power.checked_sub(1).map_or(0.0, |lower| powers[lower][degree - 1]);
            powers[power][degree] = 2.0 * raised - powers[power][degree - 2];
        }
    }
    Tables {
        nodes: std::array::from_fn(|node| angle(node).cos()),
        chebyshev_from_values: std::array::from_fn(|degree| {
            std::array::from_fn(|node| weight(degree) * (degree as f64 * angle(node)).cos())
        }),
        powers_from_chebyshev: powers,
    }
});

/// Applies a table along both parameters of the leading `terms`.
fn transform<T: Value>(
    table: &Table,
    rows: &[[T; MAX_TERMS]],
    terms: [usize; 2],
) -> Vec<[T; MAX_TERMS]> {
    let along_s = |row: &[T; MAX_TERMS]| {
        let mut out = [T::default(); MAX_TERMS];
        for (out, weights) in out.iter_mut().zip(table).take(terms[0]) {
            *out = (0..terms[0]).fold(T::default(), |sum, k| sum + row[k] * weights[k]);
        }
        out
    };
    let rows: Vec<_> = rows[..terms[1]].iter().map(along_s).collect();
    if terms[1] == 1 {
        return rows;
    }
    let along_t = |weights: &[f64; MAX_TERMS]| {
        let mut out = [T::default(); MAX_TERMS];
        for (row, &weight) in rows.iter().zip(weights) {
            (0..terms[0]).for_each(|k| out[k] = out[k] + row[k] * weight);
        }
        out
    };
    table[..terms[1]].iter().map(along_t).collect()
}

impl<T: Value> Chebyshev<T> {
    pub fn interpolating(is_curve: bool, function: impl Fn(DVec2) -> T) -> Self {
        let across: &[f64] = if is_curve { &[0.0] } else { &TABLES.nodes };
        let row = |&t: &f64| TABLES.nodes.map(|s| function(DVec2::new(s, t)));
        let values: Vec<_> = across.iter().map(row).collect();
        Self { rows: transform(&TABLES.chebyshev_from_values, &values, [MAX_TERMS, values.len()]) }
    }

    /// The largest term of one degree in one parameter.
    pub fn largest(&self, axis: usize, degree: usize) -> f64 {
        let sizes = |terms: &mut dyn Iterator<Item = T>| terms.map(T::size).fold(0.0, f64::max);
        match axis {
            0 => sizes(&mut self.rows.iter().map(|row| row[degree])),
            _ => sizes(&mut self.rows.get(degree).into_iter().flatten().copied()),
        }
    }

    /// Without the highest degrees, as far as their terms are smaller than `negligible`.
    pub fn truncated(&self, negligible: f64) -> Polynomial<T> {
        let terms = [0, 1].map(|axis| {
            1 + (1..MAX_TERMS).rfind(|&degree| self.largest(axis, degree) > negligible).unwrap_or(0)
        });
        let rows = transform(&TABLES.powers_from_chebyshev, &self.rows, terms);
        let coefficients = rows.iter().flat_map(|row| &row[..terms[0]]).copied().collect();
        Polynomial { terms, coefficients }
    }
}

impl<T: Value> Polynomial<T> {
    /// Interpolates a function, to this fraction of its size.
    pub fn fit(is_curve: bool, accuracy: f64, function: impl Fn(DVec2) -> T) -> Self {
        let series = Chebyshev::interpolating(is_curve, function);
        let size = series.rows.iter().flatten().map(|term| term.size()).fold(0.0, f64::max);
        series.truncated(accuracy * size)
    }

    /// The coefficients of the powers of s, for each power of t.
    #[inline(always)]
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.coefficients.chunks_exact(self.terms[0])
    }

    pub fn at(&self, uv: DVec2) -> T {
        let of_row = |row: &[T]| row.iter().rfold(T::default(), |sum, &term| sum * uv.x + term);
        self.rows().rfold(T::default(), |sum, row| sum * uv.y + of_row(row))
    }

    /// The value, and its derivatives by s and by t.
    pub fn with_slopes(&self, uv: DVec2) -> [T; 3] {
        let [mut value, mut by_s, mut by_t] = [T::default(); 3];
        for row in self.rows().rev() {
            let (mut of_row, mut slope) = (T::default(), T::default());
            for &term in row.iter().rev() {
                (slope, of_row) = (slope * uv.x + of_row, of_row * uv.x + term);
            }
            (by_t, value, by_s) = (by_t * uv.y + value, value * uv.y + of_row, by_s * uv.y + slope);
        }
        [value, by_s, by_t]
    }

    /// The Taylor coefficients of degrees 1 to 3 along one parameter.
    pub fn taylor(&self, uv: DVec2, axis: usize) -> [T; 3] {
        let (stride, other) = ([1, self.terms[0]], 1 - axis);
        let mut series = [T::default(); 4];
        for along in (0..self.terms[axis]).rev() {
            let term = |k: usize| self.coefficients[along * stride[axis] + k * stride[other]];
            let mut carry =
                (0..self.terms[other]).rfold(T::default(), |sum, k| sum * uv[other] + term(k));
            for derivative in &mut series {
                carry = std::mem::replace(derivative, *derivative * uv[axis] + carry);
            }
        }
        [series[1], series[2], series[3]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_finds_a_polynomial_and_its_derivatives() {
        let fit = Polynomial::fit(false, 1e-12, |uv| 2.0 + uv.x.powi(3) * uv.y - uv.y * uv.y);
        assert_eq!(fit.terms, [4, 3]);
        let uv = DVec2::new(0.5, -2.0);
        let found = [fit.with_slopes(uv), fit.taylor(uv, 0), fit.taylor(uv, 1)];
        let expected = [[-2.25, -1.5, 4.125], [-1.5, -3.0, -2.0], [4.125, -1.0, 0.0]];
        for (found, expected) in found.as_flattened().iter().zip(expected.as_flattened()) {
            assert!((found - expected).abs() < 1e-12, "{found} {expected}");
        }
    }
}
