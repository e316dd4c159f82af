//! Finds the clusters that stand for the charges in the upper levels, and makes their proxies.
//! `kernels/cuda/clusters.cuh` is the CUDA version.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use kernels::far_field::*;
use kernels::trace::Source;
use rayon::prelude::*;

use crate::far_field::build::Boundaries;
use crate::local_charges::PADDING;
use crate::simd::{Floats, LANES, simd_level, splat};

/// A charge's Morton code and its index.
pub(super) type Key = [u64; 2];

/// Each charge after the first, with the highest level at which it is not in the last one's cell.
fn boundaries(keys: &[Key]) -> impl Iterator<Item = (u32, u32)> {
    let unused_bits = u64::BITS - 3 * MAX_LEVEL;
    let level =
        move |pair: &[Key]| ((pair[0][0] ^ pair[1][0]).leading_zeros() - unused_bits) / 3 + 1;
    (1..).zip(keys.windows(2).map(level))
}

pub(super) fn count_boundaries(keys: &[Key]) -> Boundaries {
    let mut counts = Boundaries::default();
    for (_, level) in boundaries(keys).filter(|(_, level)| *level <= MAX_CLUSTER_LEVEL) {
        counts[level as usize] += 1;
    }
    counts
}

/// Fills `clusters` with those of a level and then the distant one, and `proxies` with theirs.
pub(super) fn make_proxies(
    keys: &[Key],
    sources: &[Source],
    (level, two_d): (u32, bool),
    clusters: &mut [Cluster],
    proxies: &mut [Source],
) {
    let starts = boundaries(keys).filter(|(_, own)| *own <= level).map(|(first, _)| first);
    let firsts: Vec<u32> = [0].into_iter().chain(starts).chain([keys.len() as u32]).collect();
    clusters[firsts.len() - 1] = Cluster { centre: PADDING.at, first: keys.len() as u32 };
    let (low, side) =
        (Vec3::new(ROOT_LOW_XY, ROOT_LOW_XY, ROOT_LOW_Z), ROOT_SIDE / (1 << level) as f32);
    let each = (firsts.par_windows(2), clusters, proxies.par_chunks_mut(PROXIES as usize));
    each.into_par_iter().for_each(|(ends, cluster, proxies)| {
        let charges = &sources[ends[0] as usize..ends[1] as usize];
        let middle = dispatch!(simd_level(), simd => interpolate(simd, charges, proxies));
        let centre = low + (((middle - low) / side).floor() + 0.5) * side;
        let centre = if two_d { centre.with_z(0.0) } else { centre };
        *cluster = Cluster { centre: centre.into(), first: ends[0] };
    });
}

/// Shares each charge among a grid of proxies in the charges' bounding box, by the Lagrange basis of that
/// grid. Returns the middle of the box.
#[inline(always)]
fn interpolate<S: Simd>(simd: S, charges: &[Source], proxies: &mut [Source]) -> Vec3 {
    const { assert!(PROXY_NODES * PROXY_NODES == LANES) };
    let points = charges.iter().map(|charge| Vec3::from(charge.at));
    let (low, high) =
        points.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let (middle, half) = (low.midpoint(high), (high - low) / 2.0);
    let scale = half.max(Vec3::splat(f32::EPSILON * f32::EPSILON)).recip();
    // A vector holds one layer of the grid.
    let along_x = LagrangeBasis::new(simd, |lane| lane % PROXY_NODES);
    let along_y = LagrangeBasis::new(simd, |lane| lane / PROXY_NODES);
    let mut totals = [splat(simd, 0.0); PROXY_NODES];
    // Summing in parts keeps small terms from being rounded against a large total.
    for part in charges.chunks(TASK_ENTRIES as usize) {
        let mut layers = [splat(simd, 0.0); PROXY_NODES];
        for charge in part {
            let at = (Vec3::from(charge.at) - middle) * scale;
            let (in_layer, along_z) =
                (along_x.at(at.x) * along_y.at(at.y) * charge.q, along_x.at(at.z));
            for (node, layer) in layers.iter_mut().enumerate() {
                *layer = in_layer.mul_add(along_z[node], *layer);
            }
        }
        for (total, layer) in totals.iter_mut().zip(layers) {
            *total += layer;
        }
    }
    for (index, proxy) in proxies.iter_mut().enumerate() {
        let node =
            [1, PROXY_NODES, LANES].map(|stride| NODE_POSITIONS[index / stride % PROXY_NODES]);
        let at = middle + Vec3::from(node) * half;
        *proxy = Source { at: at.into(), q: totals[index / LANES][index % LANES] };
    }
    middle
}

/// In each lane, the polynomial that is 1 at one node and 0 at the others.
struct LagrangeBasis<S: Simd> {
    weights: Floats<S>,
    roots: [Floats<S>; PROXY_NODES - 1],
}

impl<S: Simd> LagrangeBasis<S> {
    #[inline(always)]
    fn new(simd: S, node_of: impl Fn(usize) -> usize) -> Self {
        let of = |table: [f32; PROXY_NODES], by: usize| {
            Floats::from_fn(simd, |lane| table[(node_of(lane) + by) % PROXY_NODES])
        };
        Self { weights: of(NODE_WEIGHTS, 0), roots: [1, 2, 3].map(|by| of(NODE_POSITIONS, by)) }
    }

    #[inline(always)]
    fn at(&self, position: f32) -> Floats<S> {
        let ([a, b, c], position) = (self.roots, splat(self.weights.simd, position));
        (position - a) * (position - b) * ((position - c) * self.weights)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxies_keep_the_moments_of_their_charges() {
        let mut random = fastrand::Rng::with_seed(4);
        for size in [Vec3::ONE, Vec3::new(0.5, 0.01, 0.0), Vec3::ZERO] {
            let mut charge = |_| {
                let [x, y, z, q] = [(); 4].map(|()| random.f32() - 0.4);
                Source { at: (Vec3::new(x, y, z) * size + 0.25).into(), q }
            };
            let charges: Vec<_> = (0..1000).map(&mut charge).collect();
            let mut proxies = [PADDING; PROXIES as usize];
            dispatch!(simd_level(), simd => interpolate(simd, &charges, &mut proxies));
            for powers in [[0, 0, 0], [1, 0, 2], [0, 3, 1], [3, 3, 3]] {
                let term =
                    |Source { at, q }: &Source| (0..3).fold(*q, |it, k| it * at[k].powi(powers[k]));
                let [own, kept] =
                    [&charges[..], &proxies].map(|it| it.iter().map(term).sum::<f32>());
                assert!((kept / own - 1.0).abs() < 1e-4, "{size}, {powers:?}: {kept}, not {own}");
            }
        }
    }
}
