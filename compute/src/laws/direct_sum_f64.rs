//! Direct summation over many point charges, in f64 with SIMD.
//!
//! The lanes and the chunks are fixed, so a sum has the same bits on any CPU and any number of
//! threads.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use glam::DVec3;
use rayon::prelude::*;

use crate::sample::Sample;
use crate::scene::Charge;
use crate::simd::simd_level;

/// Fewer charges than this are summed as quickly one by one.
pub(crate) const MIN_CHARGES: usize = 64;
const LANES: usize = 8;
/// The charges that a thread takes at a time.
const CHUNK: usize = 1 << 14;

/// In the units of `point_law`.
pub(crate) fn sum(charges: &[Charge], at: DVec3) -> Sample {
    let chunks =
        in_chunks(charges, |_, chunk| dispatch!(simd_level(), simd => sum_chunk(simd, chunk, at)));
    chunks.into_iter().fold(Sample::default(), |sum, chunk| sum + chunk)
}

/// The field alone of line charges along z, likewise.
pub(crate) fn field_in_2d(charges: &[Charge], at: DVec3) -> DVec3 {
    in_chunks(charges, |_, chunk| dispatch!(simd_level(), simd => chunk_in_2d(simd, chunk, at)))
        .iter()
        .sum()
}

/// The index of the nearest charge that is not zero.
pub(crate) fn nearest(charges: &[Charge], at: DVec3, is_two_d: bool) -> Option<usize> {
    let of_chunk = |first: usize, chunk: &[Charge]| {
        let (squared, index) = dispatch!(simd_level(), _ => nearest_in_chunk(chunk, at, is_two_d));
        (squared, first + index)
    };
    let found = in_chunks(charges, of_chunk).into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    found.filter(|(squared, _)| squared.is_finite()).map(|(_, index)| index)
}

fn in_chunks<T: Send>(charges: &[Charge], work: impl Fn(usize, &[Charge]) -> T + Sync) -> Vec<T> {
    if charges.len() <= CHUNK {
        return vec![work(0, charges)];
    }
    charges.par_chunks(CHUNK).enumerate().map(|(k, chunk)| work(k * CHUNK, chunk)).collect()
}

/// Visits each charge as its offset to a point and its size, a block at a time. The last block is
/// filled up with charges of zero.
#[inline(always)]
fn each_block(charges: &[Charge], at: DVec3, mut visit: impl FnMut([[f64; LANES]; 4])) {
    let (blocks, rest) = charges.as_chunks::<LANES>();
    let mut last = [Charge { at, q: 0.0 }; LANES];
    last[..rest.len()].copy_from_slice(rest);
    for blocks in [blocks, &[last]] {
        for block in blocks {
            let mut rows = [[0.0; LANES]; 4];
            for (k, Charge { at: from, q }) in block.iter().enumerate() {
                [rows[0][k], rows[1][k], rows[2][k]] = (at - from).to_array();
                rows[3][k] = *q;
            }
            visit(rows);
        }
    }
}

#[inline(always)]
fn sum_chunk<S: Simd>(simd: S, charges: &[Charge], at: DVec3) -> Sample {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let mut sums = [zero; 4];
    each_block(
        charges,
        at,
        #[inline(always)]
        |[x, y, z, q]| {
            let (x, y) = (f64x8::from_slice(simd, &x), f64x8::from_slice(simd, &y));
            let (z, q) = (f64x8::from_slice(simd, &z), f64x8::from_slice(simd, &q));
            let inverse = one / q.simd_eq(zero).select(one, x * x + y * y + z * z).sqrt();
            let potential = q * inverse;
            let weight = potential * inverse * inverse;
            sums[0] += x * weight;
            sums[1] += y * weight;
            sums[2] += z * weight;
            sums[3] += potential;
        },
    );
    let [x, y, z, potential] = sums.map(|lanes| lanes.as_slice().iter().sum());
    Sample { field: DVec3::new(x, y, z), potential }
}

#[inline(always)]
fn chunk_in_2d<S: Simd>(simd: S, charges: &[Charge], at: DVec3) -> DVec3 {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let mut sums = [zero; 2];
    each_block(
        charges,
        at,
        #[inline(always)]
        |[x, y, _, q]| {
            let (x, y) = (f64x8::from_slice(simd, &x), f64x8::from_slice(simd, &y));
            let q = f64x8::from_slice(simd, &q);
            let weight = q / q.simd_eq(zero).select(one, x * x + y * y);
            sums[0] += x * weight;
            sums[1] += y * weight;
        },
    );
    let [x, y] = sums.map(|lanes| lanes.as_slice().iter().sum());
    DVec3::new(x, y, 0.0)
}

#[inline(always)]
fn nearest_in_chunk(charges: &[Charge], at: DVec3, is_two_d: bool) -> (f64, usize) {
    let depth = f64::from(!is_two_d);
    let (mut min, mut firsts, mut first) = ([f64::INFINITY; LANES], [0; LANES], 0);
    each_block(
        charges,
        at,
        #[inline(always)]
        |[x, y, z, q]| {
            for k in 0..LANES {
                let squared = x[k] * x[k] + y[k] * y[k] + z[k] * z[k] * depth;
                let is_nearer = (squared < min[k]) & (q[k] != 0.0);
                min[k] = if is_nearer { squared } else { min[k] };
                firsts[k] = if is_nearer { first } else { firsts[k] };
            }
            first += LANES;
        },
    );
    let lanes = (0..LANES).map(|k| (min[k], firsts[k] + k));
    lanes.fold((f64::INFINITY, 0), |best, lane| if lane < best { lane } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::laws::point_law;
    use crate::scene::Model;

    #[test]
    fn the_simd_sum_matches_the_scalar_sum() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || DVec3::from_array([(); 3].map(|()| random.f64()));
        let at = point();
        let mut charges: Vec<_> =
            (0..2 * CHUNK + 3).map(|_| Charge { at: point(), q: point().x - 0.5 }).collect();
        let each = charges.iter().map(|own| point_law(Model::ThreeD, at - own.at) * own.q);
        let expected = each.fold(Sample::default(), |sum, own| sum + own);
        charges.extend([Charge { at, q: 0.0 }]);
        let found = sum(&charges, at);
        assert!(found.field.distance(expected.field) < 1e-11 * expected.field.length());
        assert!((found.potential / expected.potential - 1.0).abs() < 1e-11);

        let flat = charges[..charges.len() - 1]
            .iter()
            .map(|own| point_law(Model::TwoD, (at - own.at).with_z(0.0)).field * own.q);
        let expected: DVec3 = flat.sum();
        assert!(field_in_2d(&charges, at).distance(expected) < 1e-11 * expected.length());

        charges[CHUNK + 5].at = at + DVec3::X * 1e-6;
        assert_eq!(nearest(&charges, at, false), Some(CHUNK + 5));
        charges[9].at = at + DVec3::Z;
        assert_eq!(nearest(&charges, at, true), Some(9));
        charges[7].at = at;
        assert_eq!(sum(&charges, at).finite(), None);
    }
}
