//! Exact sums over many point charges in space, on the CPU's vectors.
//!
//! The lanes and the parts are fixed, so a sum has the same bits on any CPU and any number of threads.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::DVec3;
use rayon::prelude::*;

use crate::sample::Sample;
use crate::scene::Charge;

/// Fewer charges than this are summed as quickly one by one.
pub(crate) const SMALLEST: usize = 64;
const LANES: usize = 8;
/// The charges that a thread takes at a time.
const PART: usize = 1 << 14;

/// In the units of `point_law`.
pub(crate) fn sum(charges: &[Charge], at: DVec3) -> Sample {
    let parts =
        in_parts(charges, |_, part| dispatch!(Level::new(), simd => sum_part(simd, part, at)));
    parts.into_iter().fold(Sample::default(), |sum, part| sum + part)
}

/// The square of the distance to the nearest charge that is not zero, and its place.
pub(crate) fn nearest(charges: &[Charge], at: DVec3) -> Option<(f64, usize)> {
    let of_part = |first: usize, part: &[Charge]| {
        let (squared, index) = dispatch!(Level::new(), _ => nearest_in_part(part, at));
        (squared, first + index)
    };
    let found = in_parts(charges, of_part).into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    found.filter(|found| found.0.is_finite())
}

fn in_parts<T: Send>(charges: &[Charge], work: impl Fn(usize, &[Charge]) -> T + Sync) -> Vec<T> {
    if charges.len() <= PART {
        return vec![work(0, charges)];
    }
    charges.par_chunks(PART).enumerate().map(|(k, part)| work(k * PART, part)).collect()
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
fn sum_part<S: Simd>(simd: S, charges: &[Charge], at: DVec3) -> Sample {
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
            let strength = potential * inverse * inverse;
            sums[0] += x * strength;
            sums[1] += y * strength;
            sums[2] += z * strength;
            sums[3] += potential;
        },
    );
    let [x, y, z, potential] = sums.map(|lanes| lanes.as_slice().iter().sum());
    Sample { field: DVec3::new(x, y, z), potential }
}

#[inline(always)]
fn nearest_in_part(charges: &[Charge], at: DVec3) -> (f64, usize) {
    let (mut least, mut firsts, mut first) = ([f64::INFINITY; LANES], [0; LANES], 0);
    each_block(
        charges,
        at,
        #[inline(always)]
        |[x, y, z, q]| {
            for k in 0..LANES {
                let squared = x[k] * x[k] + y[k] * y[k] + z[k] * z[k];
                let is_nearer = (squared < least[k]) & (q[k] != 0.0);
                least[k] = if is_nearer { squared } else { least[k] };
                firsts[k] = if is_nearer { first } else { firsts[k] };
            }
            first += LANES;
        },
    );
    let lanes = (0..LANES).map(|k| (least[k], firsts[k] + k));
    lanes.fold((f64::INFINITY, 0), |best, lane| if lane < best { lane } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Model;
    use crate::laws::point_law;

    #[test]
    fn a_crowd_gives_what_its_charges_give_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || DVec3::from_array([(); 3].map(|()| random.f64()));
        let at = point();
        let mut charges: Vec<_> =
            (0..2 * PART + 3).map(|_| Charge { at: point(), q: point().x - 0.5 }).collect();
        let each = charges.iter().map(|own| point_law(Model::ThreeD, at - own.at) * own.q);
        let expected = each.fold(Sample::default(), |sum, own| sum + own);
        charges.extend([Charge { at, q: 0.0 }]);
        let found = sum(&charges, at);
        assert!(found.field.distance(expected.field) < 1e-11 * expected.field.length());
        assert!((found.potential / expected.potential - 1.0).abs() < 1e-11);

        charges[PART + 5].at = at + DVec3::X * 1e-6;
        assert_eq!(nearest(&charges, at).map(|found| found.1), Some(PART + 5));
        charges[7].at = at;
        assert_eq!(sum(&charges, at).finite(), None);
    }
}
