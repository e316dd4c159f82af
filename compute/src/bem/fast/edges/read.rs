//! Reads the cells round edges. `kernels/cuda/edges.cuh` is the CUDA version.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use glam::Vec3A;
use kernels::bodies::*;

use super::chart::{Charted, remoteness};
use super::polynomial::{Terms, evaluate};
use crate::simd::{LANES, Mask, Vectors, lanes_of, prefetch, splat, vectorized};

#[derive(Debug, Default)]
pub(crate) struct EdgeCells {
    pub edges: Vec<SharpEdge>,
    /// As the octree's. A split cell's index is four times its first half's, plus the axis.
    pub words: Vec<u32>,
    pub fits: Vec<Terms>,
}

/// For each of `lanes`, the nearest edge, with the coordinates in its chart and the distance from
/// its line. There is at least one edge.
#[inline(always)]
pub(super) fn in_charts<S: Simd>(
    edges: &[SharpEdge],
    at: Vectors<S>,
    mut lanes: u64,
) -> ([u32; LANES], Vectors<S>, [f32; LANES]) {
    let simd = at.x.simd;
    let (mut nearest, mut least) = (u32x16::splat(simd, 0), splat(simd, f32::INFINITY));
    for (index, edge) in edges.iter().enumerate() {
        let own = remoteness(edge, at);
        nearest = own.simd_lt(least).select(u32x16::splat(simd, index as u32), nearest);
        least = least.min(own);
    }
    let (mut charted, indices) = (Charted::new(&edges[0], at), nearest.to_array());
    while let Some(lane) = lanes_of(lanes).next() {
        let alike: Mask<S> = nearest.simd_eq(indices[lane]);
        charted = charted.select(alike, Charted::new(&edges[indices[lane] as usize], at));
        lanes &= !alike.to_bitmask();
    }
    let (coordinates, distances) = charted.coordinates();
    (indices, coordinates, distances.to_array())
}

/// The sector that holds a point, and the point in its coordinates, which run from −1 to 1.
#[inline(always)]
pub(super) fn in_sector(edge: &SharpEdge, at: Vec3A, distance: f32) -> Option<(usize, Vec3A)> {
    let angle = if at.y < edge.angles[0] { at.y + TAU } else { at.y };
    let sector = edge.angles[1..edge.sectors as usize].iter().filter(|&&it| it <= angle).count();
    let (after, before) = (angle - edge.angles[sector], edge.angles[sector + 1] - angle);
    (at.x.abs() < 1.0 && at.z.abs() < 1.0 && after.min(before) * distance > SECTOR_MARGIN)
        .then(|| (sector, at.with_y((after - before) / (after + before))))
}

/// Whether a point is in a cell's upper half, and the point in that half's coordinates.
#[inline(always)]
pub(super) fn in_half(at: Vec3A, axis: usize) -> (usize, Vec3A) {
    let is_upper = at.cmpge(Vec3A::ZERO);
    let doubled = at * 2.0 - Vec3A::select(is_upper, Vec3A::ONE, Vec3A::NEG_ONE);
    let is_split = Vec3A::AXES[axis].cmpgt(Vec3A::ZERO);
    (is_upper.bitmask() as usize >> axis & 1, Vec3A::select(is_split, doubled, at))
}

impl EdgeCells {
    /// Sets the field in those of `lanes` that have a cell, and returns them. There is at least one edge.
    #[inline(never)]
    pub fn read<S: Simd>(&self, at: &Vectors<S>, lanes: u64, field: &mut Vectors<S>) -> u64 {
        let (simd, Self { edges, words, fits }) = (at.x.simd, self);
        vectorized!(simd, {
            let (nearest, charted, distances) = in_charts(edges, *at, lanes);
            // All fits are found first, so that they load together.
            let (mut fitted, mut found) = (0, [(0, Vec3A::ZERO); LANES]);
            for lane in lanes_of(lanes) {
                let edge = &edges[nearest[lane] as usize];
                let Some((sector, mut within)) =
                    in_sector(edge, charted.lane(lane).into(), distances[lane])
                else {
                    continue;
                };
                let mut word = words[edge.first_cell as usize + sector];
                while word >> CELL_INDEX_BITS == CELL_SPLIT {
                    let half;
                    (half, within) = in_half(within, word as usize % 4);
                    word = words[(word & CELL_INDEX) as usize / 4 + half];
                }
                if word >> CELL_INDEX_BITS == CELL_FIT {
                    found[lane] = ((word & CELL_INDEX) as usize, within);
                    prefetch(&fits[found[lane].0]);
                    fitted |= 1 << lane;
                }
            }
            for lane in lanes_of(fitted) {
                let (fit, within) = found[lane];
                field.set_lane(lane, evaluate(simd, &fits[fit], within).into());
            }
            fitted
        })
    }
}
