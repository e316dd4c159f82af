//! Jacobi relaxation with temporal blocking: several sweeps for one read and one write of memory.
//! The twin is kernels/cuda/jacobi.cuh.
//!
//! A task marches a tile through the grid a slice at a time: row by row in 2D, and layer by layer
//! in 3D. Each sweep runs one slice behind the last, and keeps its three latest slices, with their
//! halos, in a ring buffer that stays in the cache. It assumes a nearest-neighbour stencil that
//! gives no weight to anything outside the grid.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::poisson::size::{MIN_TASK, Size};
use crate::poisson::uniform::Real;
use crate::simd::simd_level;

/// About the nodes in one slice of a 3D grid's tile.
const TILE: usize = 4096;
/// Padding for the neighbour of a tile's first or last node, which leaves the rest aligned.
const MARGIN: usize = 16;

/// The values at a run of nodes, and at their neighbours along each axis.
pub(super) struct Stencil<'a, T, const D: usize> {
    pub centre: &'a [T],
    pub prev: [&'a [T]; D],
    pub next: [&'a [T]; D],
}

/// One node's equation, evaluated on its stencil.
pub(super) struct NodeResidual<T> {
    pub value: T,
    pub residual: T,
    /// The residual over the diagonal, or zero where there is no unknown.
    pub correction: T,
}

pub(super) trait Equations<T, const D: usize>: Sync {
    /// Sets `out` to the `result` at each of a run of nodes, from `first` on.
    fn apply(
        &self,
        first: usize,
        stencil: Stencil<'_, T, D>,
        out: &mut [T],
        result: impl Fn(NodeResidual<T>) -> T,
    );
}

/// One pass over a grid of `D` dimensions.
pub(super) struct Pass<'a, T, E, S, const D: usize> {
    pub size: Size,
    pub equations: &'a E,
    /// Writes the values before the first sweep, for some whole rows, given the first one's node.
    pub start: S,
    /// One for each sweep.
    pub damping: &'a [T],
}

/// Where a task's results go, from its first slice on.
struct Results<'a, T> {
    values: &'a mut [T],
    residual: Option<&'a mut [T]>,
}

impl<T: Real, E: Equations<T, D>, S: Fn(usize, &mut [T]) + Sync, const D: usize>
    Pass<'_, T, E, S, D>
{
    /// Leaves the swept values in `values`, and their residual in `residual`.
    pub fn run(&self, values: &mut [T], residual: Option<&mut [T]>) {
        let [columns, rows, slices] = self.size.sliced(D);
        let stages = self.damping.len() + usize::from(residual.is_some());
        // Each task sweeps the slices at its ends again, so it should have many.
        let min_depth = (8 * stages).max(MIN_TASK / (columns * rows));
        let tasks = (slices / min_depth).clamp(1, 2 * rayon::current_num_threads());
        let depth = slices.div_ceil(tasks);
        let mut residuals = residual.map(|all| all.chunks_mut(depth * columns * rows));
        let output =
            |values| Results { values, residual: residuals.as_mut().and_then(Iterator::next) };
        let outputs: Vec<_> = values.chunks_mut(depth * columns * rows).map(output).collect();
        let height = rows.div_ceil((columns * rows).div_ceil(TILE)).max(4 * stages).min(rows);
        let simd = simd_level();
        outputs.into_par_iter().enumerate().for_each(|(task, mut results)| {
            let mut rings = Rings::new(columns, height, if D == 2 { 0 } else { stages }, stages);
            for first in (0..rows).step_by(height) {
                let tile =
                    [first..rows.min(first + height), task * depth..slices.min((task + 1) * depth)];
                dispatch!(simd, _ => self.march(tile, &mut rings, &mut results));
            }
        });
    }

    #[inline(always)]
    fn march(
        &self,
        [band, own]: [Range<usize>; 2],
        rings: &mut Rings<T>,
        results: &mut Results<'_, T>,
    ) {
        let ([columns, rows, slices], stages) = (self.size.sliced(D), rings.stages);
        let widened = |range: &Range<usize>, by: usize, limit: usize| {
            range.start.saturating_sub(by)..limit.min(range.end + by)
        };
        for front in own.start.saturating_sub(stages)..own.end + stages {
            // Stage 0 fills the first ring, and each later one reads the ring of the one before.
            for stage in 0..=stages.min(front) {
                let (slice, halo) = (front - stage, stages - stage);
                if !widened(&own, halo, slices).contains(&slice) {
                    continue;
                }
                let lines = widened(&band, halo, rows);
                let (first, count) =
                    ((slice * rows + lines.start) * columns, lines.len() * columns);
                let at = MARGIN + (rings.halo + lines.start - band.start) * columns;
                let (earlier, ring) = rings.values.split_at_mut(stage * 3 * rings.slot);
                if stage == 0 {
                    (self.start)(first, &mut ring[slice % 3 * rings.slot + at..][..count]);
                    continue;
                }
                let earlier = &earlier[(stage - 1) * 3 * rings.slot..];
                let stencil =
                    Stencil::<T, D>::in_ring(earlier, rings.slot, slice, at..at + count, columns);
                let out = if stage < stages {
                    &mut ring[slice % 3 * rings.slot + at..][..count]
                } else {
                    let at = first - own.start * rows * columns;
                    let values = &mut results.values[at..][..count];
                    if let Some(residual) = &mut results.residual {
                        values.copy_from_slice(stencil.centre);
                        let out = &mut residual[at..][..count];
                        self.equations.apply(first, stencil, out, |at| at.residual);
                        continue;
                    }
                    values
                };
                let damping = self.damping[stage - 1];
                self.equations.apply(first, stencil, out, |at| at.value + damping * at.correction);
            }
        }
    }
}

/// Three slices of a tile for each stage. What lies outside the grid is left as it was: any number
/// will do there, since no equation gives it weight.
struct Rings<T> {
    values: Vec<T>,
    /// The length of one slice, with its padding.
    slot: usize,
    /// The rows on each side of the tile's own.
    halo: usize,
    stages: usize,
}

impl<T: Real> Rings<T> {
    fn new(columns: usize, height: usize, halo: usize, stages: usize) -> Self {
        let slot = (height + 2 * halo) * columns + 2 * MARGIN;
        Self { values: bytemuck::zeroed_vec(3 * stages * slot), slot, halo, stages }
    }
}

impl<'a, T, const D: usize> Stencil<'a, T, D> {
    #[inline(always)]
    fn in_ring(
        ring: &'a [T],
        slot: usize,
        slice: usize,
        run: Range<usize>,
        columns: usize,
    ) -> Self {
        let from = |slice: usize, first: usize| &ring[slice % 3 * slot + first..][..run.len()];
        let stride = |axis: usize| if axis == 0 { 1 } else { columns };
        let (mut prev, mut next) =
            ([from(slice + 2, run.start); D], [from(slice + 1, run.start); D]);
        // Along the last axis the neighbours are in other slices, and along the rest in this one.
        for axis in 0..D - 1 {
            prev[axis] = from(slice, run.start - stride(axis));
            next[axis] = from(slice, run.start + stride(axis));
        }
        Self { centre: from(slice, run.start), prev, next }
    }

    /// In an array that has padding before and after the run.
    #[inline(always)]
    pub fn in_array(values: &'a [T], size: Size, first: usize, count: usize) -> Self {
        let (from, strides) = (|first: usize| &values[first..][..count], size.strides());
        Self {
            centre: from(first),
            prev: std::array::from_fn(|axis| from(first - strides[axis])),
            next: std::array::from_fn(|axis| from(first + strides[axis])),
        }
    }

    /// The same with every length known to the compiler, so that loops over it need no checks.
    #[inline(always)]
    pub fn of_len(mut self, count: usize) -> Self {
        self.centre = &self.centre[..count];
        for axis in 0..D {
            (self.prev[axis], self.next[axis]) =
                (&self.prev[axis][..count], &self.next[axis][..count]);
        }
        self
    }
}
