//! Dense linear algebra in fixed lanes, so that every CPU gives the same bits.

use crate::simd::simd_level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

/// The columns that are eliminated together.
const BLOCK: usize = 32;
/// The rows of the tile that the trailing update keeps in registers.
const TILE: usize = 6;

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(simd_level(), simd => dot_with(simd, a, b))
}

#[inline(always)]
fn dot_with<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks::<16>(), b[..a.len()].as_chunks::<16>());
    let [mut low, mut high] = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a.iter().zip(b) {
        low = f64x8::from_slice(simd, &a[..8]).mul_add(f64x8::from_slice(simd, &b[..8]), low);
        high = f64x8::from_slice(simd, &a[8..]).mul_add(f64x8::from_slice(simd, &b[8..]), high);
    }
    let rest: f64 = rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b).sum();
    (low + high).as_slice().iter().sum::<f64>() + rest
}

/// Adds `factor × source` to `target`.
pub(super) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    dispatch!(simd_level(), _ => axpy(target, factor, source));
}

#[inline(always)]
fn axpy(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// The LU factors of a square matrix, with partial pivoting.
pub(super) struct Lu {
    size: usize,
    /// By rows of `stride(size)`.
    factors: Vec<f64>,
    /// The row of the matrix that each row of the factors came from.
    rows: Vec<usize>,
}

fn stride(size: usize) -> usize {
    size.next_multiple_of(8)
}

impl Lu {
    pub fn bytes(size: usize) -> usize {
        8 * size * stride(size)
    }

    /// `write_row` fills each row of the matrix.
    pub fn new(size: usize, mut write_row: impl FnMut(usize, &mut [f64])) -> Self {
        let mut factors = vec![0.0; size * stride(size)];
        for (index, row) in factors.chunks_exact_mut(stride(size)).enumerate() {
            let row = &mut row[..size];
            write_row(index, row);
        }
        let mut lu = Self { size, factors, rows: (0..size).collect() };
        for first in (0..size).step_by(BLOCK) {
            dispatch!(simd_level(), simd => lu.eliminate_block(simd, first));
        }
        lu
    }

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
        for rows in trailing.chunks_mut(TILE * width) {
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
        }
    }

    /// The unknowns from `first` on, for the right-hand side that `given` reads. Those before it are
    /// not worked out.
    pub fn solve_from(&self, first: usize, given: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut x: Vec<f64> = self.rows.iter().map(|&row| given(row)).collect();
        let rows = self.factors.chunks_exact(stride(self.size)).enumerate();
        for (k, row) in rows.clone() {
            x[k] -= dot(&row[..k], &x);
        }
        for (k, row) in rows.skip(first).rev() {
            x[k] = (x[k] - dot(&x[k + 1..], &row[k + 1..])) / row[k];
        }
        x.split_off(first)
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
            let lu = Lu::new(size, |k, row| row.copy_from_slice(&matrix[k]));
            let found = lu.solve_from(size / 3, |k| dot(&matrix[k], &x));
            assert!(found.iter().zip(&x[size / 3..]).all(|(a, b)| (a - b).abs() < 1e-9), "{size}");
        }
    }
}
