//! Dense linear algebra in fixed lanes, so that every CPU gives the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use rayon::prelude::*;

use crate::simd::{simd_level, vectorized};

/// The columns that are eliminated together.
const BLOCK: usize = 32;
/// The rows of the tile that the trailing update keeps in registers.
const TILE: usize = 6;
/// The fewest tiles' rows that are worth handing to another thread.
const MIN_TILES: usize = 12;
/// Entries that have no more digits than this lose nothing in f32.
const SINGLE_DIGITS: f64 = 6.8;

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(simd_level(), simd => dot_with(simd, a, b))
}

#[inline(always)]
fn dot_with<S: Simd, T: Copy + Into<f64>>(simd: S, a: &[T], b: &[f64]) -> f64 {
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks::<16>(), b[..a.len()].as_chunks::<16>());
    let [mut low, mut high] = [f64x8::splat(simd, 0.0); 2];
    for (narrow, b) in a.iter().zip(b) {
        let mut a = [0.0; 16];
        for k in 0..16 {
            a[k] = narrow[k].into();
        }
        low = f64x8::from_slice(simd, &a[..8]).mul_add(f64x8::from_slice(simd, &b[..8]), low);
        high = f64x8::from_slice(simd, &a[8..]).mul_add(f64x8::from_slice(simd, &b[8..]), high);
    }
    let rest: f64 = rest_of_a.iter().zip(rest_of_b).map(|(&a, b)| a.into() * b).sum();
    let [a, b, c, d, e, f, g, h] = (low + high).to_array();
    (((a + e) + (c + g)) + ((b + f) + (d + h))) + rest
}

/// Adds `factor × source` to `target`.
pub(super) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    dispatch!(simd_level(), _ => axpy(target, factor, source));
}

#[inline(always)]
fn axpy<T: Copy + Into<f64>>(target: &mut [f64], factor: f64, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += factor * source.into();
    }
}

/// Entries in no more precision than they are known to, since each iteration reads them all from memory.
pub(super) enum Entries {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Evaluates an expression for the entries in either precision.
macro_rules! in_either {
    ($entries:expr, $all:ident => $body:expr) => {
        match $entries {
            Entries::Single($all) => $body,
            Entries::Double($all) => $body,
        }
    };
}

impl Entries {
    pub fn new(entries: Vec<f64>, digits: f64) -> Self {
        if digits > SINGLE_DIGITS {
            return Self::Double(entries);
        }
        Self::Single(entries.iter().map(|&it| it as f32).collect())
    }

    pub fn with_capacity(count: usize, digits: f64) -> Self {
        match digits > SINGLE_DIGITS {
            true => Self::Double(Vec::with_capacity(count)),
            false => Self::Single(Vec::with_capacity(count)),
        }
    }

    pub fn extend(&mut self, more: &[f64]) {
        match self {
            Self::Single(all) => all.extend(more.iter().map(|&it| it as f32)),
            Self::Double(all) => all.extend_from_slice(more),
        }
    }

    pub fn bytes(&self) -> usize {
        in_either!(self, all => size_of_val(&all[..]))
    }

    /// With as many as `x` has, from `first` on.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, first: usize, x: &[f64]) -> f64 {
        in_either!(self, all => dot_with(simd, &all[first..][..x.len()], x))
    }

    /// Adds `factor` times those from `first` on to `target`.
    #[inline(always)]
    pub fn add_to(&self, target: &mut [f64], factor: f64, first: usize) {
        in_either!(self, all => axpy(target, factor, &all[first..]));
    }
}

/// The LU factors of a square matrix, with partial pivoting.
pub(super) struct Lu {
    /// By rows of `stride(size)`.
    factors: Entries,
    inverse_diagonal: Vec<f64>,
    /// The row of the matrix that each row of the factors came from.
    rows: Vec<usize>,
}

/// A matrix on its way to those.
struct Elimination {
    size: usize,
    factors: Vec<f64>,
    rows: Vec<usize>,
}

fn stride(size: usize) -> usize {
    size.next_multiple_of(8)
}

impl Lu {
    pub fn bytes(&self) -> usize {
        self.factors.bytes()
    }

    /// `write_row` fills each row of the matrix, which starts as zeros, to this many digits.
    pub fn new(size: usize, digits: f64, write_row: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let mut factors = vec![0.0; size * stride(size)];
        let each = factors.par_chunks_exact_mut(stride(size)).with_min_len(TILE * MIN_TILES);
        each.enumerate().for_each(|(index, row)| write_row(index, &mut row[..size]));
        let mut lu = Elimination { size, factors, rows: (0..size).collect() };
        for first in (0..size).step_by(BLOCK) {
            dispatch!(simd_level(), simd => lu.eliminate_block(simd, first));
        }
        let inverse_diagonal =
            lu.factors.iter().step_by(stride(size) + 1).map(|it| it.recip()).collect();
        Self { factors: Entries::new(lu.factors, digits), inverse_diagonal, rows: lu.rows }
    }

    /// The unknowns from `first` on, for the right-hand side that `given` reads. Those before it are
    /// not worked out.
    pub fn solve_from(&self, first: usize, given: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut x: Vec<f64> = self.rows.iter().map(|&row| given(row)).collect();
        let (size, width) = (x.len(), stride(x.len()));
        dispatch!(simd_level(), simd => {
            for k in 0..size {
                x[k] -= self.factors.dot(simd, k * width, &x[..k]);
            }
            for k in (first..size).rev() {
                let later = self.factors.dot(simd, k * width + k + 1, &x[k + 1..]);
                x[k] = (x[k] - later) * self.inverse_diagonal[k];
            }
        });
        x.split_off(first)
    }
}

impl Elimination {
    #[inline(always)]
    fn eliminate_block<S: Simd>(&mut self, simd: S, first: usize) {
        let (width, end) = (stride(self.size), (first + BLOCK).min(self.size));
        let entries = &mut self.factors[..];
        for k in first..end {
            let size = |row: &usize| entries[row * width + k].abs().to_bits();
            let pivot = (k..self.size).max_by_key(size).unwrap_or(k);
            let (above, below) = entries.split_at_mut((k + 1) * width);
            let row = &mut above[k * width..];
            if pivot > k {
                row.swap_with_slice(&mut below[(pivot - k - 1) * width..][..width]);
                self.rows.swap(k, pivot);
            }
            // Whole vectors are quicker than a ragged loop, so the finished columns get zeros.
            let mut ahead = [0.0; BLOCK];
            ahead[k + 1 - first..end - first].copy_from_slice(&row[k + 1..end]);
            let (inverse, span) = (row[k].recip(), BLOCK.min(width - first));
            for other in below.chunks_exact_mut(width) {
                let factor = other[k] * inverse;
                match other[first..].first_chunk_mut::<BLOCK>() {
                    Some(whole) => axpy(whole, -factor, &ahead),
                    None => axpy(&mut other[first..first + span], -factor, &ahead),
                }
                other[k] = factor;
            }
        }
        if end == self.size {
            return;
        }
        let (upper, trailing) = entries[first * width..].split_at_mut(BLOCK * width);
        for k in 1..BLOCK {
            let (done, row) = upper[..(k + 1) * width].split_at_mut(k * width);
            for (j, earlier) in done.chunks_exact(width).enumerate() {
                let factor = row[first + j];
                axpy(&mut row[end..], -factor, &earlier[end..]);
            }
        }
        let strip = |column: usize| -> [[f64; 8]; BLOCK] {
            std::array::from_fn(|k| std::array::from_fn(|lane| -upper[k * width + column + lane]))
        };
        let strips: Vec<_> = (end..width).step_by(8).map(strip).collect();
        trailing.par_chunks_mut(TILE * width).with_min_len(MIN_TILES).for_each(|rows| {
            vectorized!(simd, {
                let mut lower = [[0.0; TILE]; BLOCK];
                for (i, row) in rows.chunks_exact(width).enumerate() {
                    (0..BLOCK).for_each(|k| lower[k][i] = row[first + k]);
                }
                for (strip, column) in strips.iter().zip((end..).step_by(8)) {
                    let mut sums = [f64x8::splat(simd, 0.0); TILE];
                    for (upper, lower) in strip.iter().zip(&lower) {
                        let upper = f64x8::from_slice(simd, upper);
                        for i in 0..TILE {
                            sums[i] = upper.mul_add(lower[i], sums[i]);
                        }
                    }
                    for (row, sum) in rows.chunks_exact_mut(width).zip(sums) {
                        let out = &mut row[column..column + 8];
                        out.copy_from_slice((f64x8::from_slice(simd, out) + sum).as_slice());
                    }
                }
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lu_solves_random_systems_of_awkward_sizes() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1, 7, 32, 33, 64, 101] {
            let mut vector = || (0..size).map(|_| random.f64() - 0.5).collect::<Vec<_>>();
            let (matrix, x): (Vec<_>, _) = ((0..size).map(|_| vector()).collect(), vector());
            let lu = Lu::new(size, 16.0, |k, row| row.copy_from_slice(&matrix[k]));
            let found = lu.solve_from(size / 3, |k| dot(&matrix[k], &x));
            assert!(found.iter().zip(&x[size / 3..]).all(|(a, b)| (a - b).abs() < 1e-9), "{size}");
        }
    }
}
