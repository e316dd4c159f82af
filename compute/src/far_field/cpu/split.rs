//! Distributes a cell's near list among its eight children, with P2L and L2L.
//! `kernels/cuda/tree.cu` is the CUDA version.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use kernels::far_field::*;
use kernels::trace::Source;

use super::expansion::{WeightedPoints, accumulate};
use crate::far_field::harmonics::Tables;
use crate::local_charges::PADDING;
use crate::memory::buffer::take_front;
use crate::simd::{Floats, LANES, Mask, Vectors, ln, rsqrt_cubed, simd_level, splat};

const TASK_LEN: usize = TASK_ENTRIES as usize;
const TASK_ROWS: usize = TASK_LEN / LANES;

/// Sixteen charges side by side, with their indexes. Unused lanes hold padding.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Row {
    values: [[f32; LANES]; 4],
    indexes: [u32; LANES],
}

impl Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> (Vectors<S>, Floats<S>) {
        let [x, y, z, q] = &self.values;
        (Vectors::load(simd, [x, y, z]), Floats::load_array_ref(simd, q))
    }
}

/// One thread's room for a chunk of a near list.
pub(super) struct Scratch {
    rows: [Row; TASK_ROWS],
    far: [WeightedPoints; TASK_ROWS],
    near: [u32; TASK_LEN + LANES],
}

impl Scratch {
    pub fn new() -> Box<Self> {
        let (rows, far) = Default::default();
        Box::new(Self { rows, far, near: [0; TASK_LEN + LANES] })
    }

    /// Returns how many rows the charges take. Each is copied whole, and the rows then transposed.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, sources: &[Source], entries: &[u32]) -> usize {
        for (row, entries) in self.rows.iter_mut().zip(entries.chunks(LANES)) {
            let slots: &mut [Source; LANES] = bytemuck::cast_mut(&mut row.values);
            if entries.len() < LANES {
                slots.fill(PADDING);
            }
            for ((slot, own), &index) in slots.iter_mut().zip(&mut row.indexes).zip(entries) {
                (*slot, *own) = (sources[index as usize], index);
            }
        }
        let count = entries.len().div_ceil(LANES);
        for row in &mut self.rows[..count] {
            let (Vectors { x: a, y: b, z: c }, d) = row.load(simd);
            let ((low_xz, low_yq), (high_xz, high_yq)) = (a.deinterleave(b), c.deinterleave(d));
            let ((x, z), (y, q)) = (low_xz.deinterleave(high_xz), low_yq.deinterleave(high_yq));
            row.values = [x.to_array(), y.to_array(), z.to_array(), q.to_array()];
        }
        count
    }
}

/// A splitting cell's near list, and the children that it is distributed among.
pub(super) struct CellSplit<'a> {
    pub sources: &'a [Source],
    pub entries: &'a [u32],
    pub info: &'a [CellInfo],
    pub side: f32,
    pub near_radius: f32,
    pub two_d: bool,
}

impl CellSplit<'_> {
    /// What a child's distances are measured from. In `2d`, one that is off the plane is never read.
    #[inline(always)]
    fn centre(&self, child: usize) -> Option<[f32; 3]> {
        let [x, y, z] = self.info[child].centre;
        if self.two_d {
            (z.abs() < self.side / 2.0).then_some([x, y, 0.0])
        } else {
            Some([x, y, z])
        }
    }

    /// The charges' offsets from a child's centre in units of its side, their q, and which are
    /// near.
    #[inline(always)]
    fn offsets<S: Simd>(&self, centre: Vectors<S>, row: &Row) -> (Vectors<S>, Floats<S>, Mask<S>) {
        let (at, q) = row.load(centre.x.simd);
        let offset = (at - centre) * splat(q.simd, self.side.recip());
        (offset, q, offset.dot(offset).simd_lt(self.near_radius * self.near_radius))
    }

    #[inline(always)]
    pub fn count_near<S: Simd>(&self, simd: S, scratch: &mut Scratch, lists: &mut [NearList]) {
        lists.fill(NearList { start: 0, count: 0 });
        for entries in self.entries.chunks(TASK_LEN) {
            let rows = scratch.gather(simd, self.sources, entries);
            for (child, list) in lists.iter_mut().enumerate() {
                let Some(centre) = self.centre(child) else { continue };
                let mut count = 0;
                for row in &scratch.rows[..rows] {
                    count +=
                        self.offsets(Vectors::splat(simd, centre), row).2.to_bitmask().count_ones();
                }
                list.count += count;
            }
        }
    }

    /// Compacts each child's near charges into its list and adds the rest to its expansion (P2L).
    /// Then adds the parent's expansion, translated (L2L).
    #[inline(always)]
    pub fn p2l_l2l<S: Simd>(
        &self,
        simd: S,
        scratch: &mut Scratch,
        parent: &[f32; TERMS],
        locals: &mut [[f32; TERMS]],
        outputs: &mut [&mut [u32]],
    ) {
        let mut sums = [splat(simd, 0.0); TERMS];
        locals.fill([0.0; TERMS]);
        for entries in self.entries.chunks(TASK_LEN) {
            let rows = scratch.gather(simd, self.sources, entries);
            for (child, (local, output)) in locals.iter_mut().zip(&mut *outputs).enumerate() {
                let Some(centre) = self.centre(child) else { continue };
                let (near, far, logarithms) =
                    self.divide(Vectors::splat(simd, centre), scratch, rows);
                take_front(output, near).copy_from_slice(&scratch.near[..near]);
                if far > 0 {
                    accumulate(simd, &mut scratch.far[..far], &mut sums);
                    sums[0] = if self.two_d { logarithms } else { sums[0] };
                    reduce_lanes(local, &sums);
                }
            }
        }
        for (local, shift) in locals.iter_mut().zip(&Tables::get().l2l) {
            let normalised = normalised(*local, self.two_d);
            let mut terms = [splat(simd, 0.0); TERMS / LANES];
            for (term, own) in terms.iter_mut().zip(normalised.as_chunks().0) {
                *term = Floats::load_array_ref(simd, own);
            }
            for (weights, &from) in shift.iter().zip(parent) {
                for (term, weights) in terms.iter_mut().zip(weights.as_chunks().0) {
                    *term = Floats::load_array_ref(simd, weights).mul_add(from, *term);
                }
            }
            for (term, own) in terms.iter().zip(local.as_chunks_mut().0) {
                term.store_array(own);
            }
        }
    }

    /// Lists the near charges of some rows, and inverts the others in the child's unit sphere. Returns
    /// how many are near, how many rows are far, and in `2d` their potential at the centre.
    #[inline(always)]
    fn divide<S: Simd>(
        &self,
        centre: Vectors<S>,
        scratch: &mut Scratch,
        rows: usize,
    ) -> (usize, usize, Floats<S>) {
        let (simd, zero) = (centre.x.simd, splat(centre.x.simd, 0.0));
        let (mut listed, mut far_rows, mut logarithms) = (0, 0, zero);
        for row in &scratch.rows[..rows] {
            let (offset, q, near) = self.offsets(centre, row);
            let kept = u32x16::load_array_ref(simd, &row.indexes).compress(near);
            kept.store_slice(&mut scratch.near[listed..][..LANES]);
            listed += near.to_bitmask().count_ones() as usize;
            // The clamp keeps a near lane finite, and keeps padding from going subnormal.
            let squared = offset.dot(offset).clamp(1.0, 1e20);
            let far = !near & q.simd_ne(0.0);
            let inv_distance = far.select(squared * rsqrt_cubed(squared), zero);
            let inversion = inv_distance * inv_distance;
            // An expansion is of the potential times the side.
            let weight =
                if self.two_d { far.select(q * self.side, zero) } else { q * inv_distance };
            if self.two_d {
                logarithms -= weight * ln(squared * (self.side * self.side)) * 0.5;
            }
            scratch.far[far_rows].set(offset * inversion, inversion, weight);
            far_rows += usize::from(!near.all_true());
        }
        (listed, far_rows, logarithms)
    }
}

/// Adds up each sum's lanes. Pairs of vectors fold into one, which takes an eighth of the shuffles
/// that reducing each on its own would.
#[inline(always)]
fn reduce_lanes<S: Simd>(totals: &mut [f32; TERMS], sums: &[Floats<S>; TERMS]) {
    let (totals, sums) = (totals.as_chunks_mut::<LANES>().0, sums.as_chunks::<LANES>().0);
    for (totals, sums) in totals.iter_mut().zip(sums) {
        let sum = fold(fold_eight(sums, 0), fold_eight(sums, 8));
        (Floats::load_array_ref(sum.simd, totals) + sum).store_array(totals);
    }
}

#[inline(always)]
fn fold_eight<S: Simd>(sums: &[Floats<S>; LANES], first: usize) -> Floats<S> {
    let s = &sums[first..][..8];
    fold(fold(fold(s[0], s[1]), fold(s[2], s[3])), fold(fold(s[4], s[5]), fold(s[6], s[7])))
}

#[inline(always)]
fn fold<S: Simd>(low: Floats<S>, high: Floats<S>) -> Floats<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

#[inline(always)]
fn normalised(mut sums: [f32; TERMS], two_d: bool) -> [f32; TERMS] {
    for (sum, factor) in sums.iter_mut().zip(&Tables::get().normalisation[usize::from(two_d)]) {
        *sum *= factor;
    }
    sums
}

/// The multipole expansion of all charges about the local origin. Its first term is their sum.
pub(super) fn p2m(sources: &[Source], all_charges: &[u32], two_d: bool) -> [f32; TERMS] {
    let (mut totals, mut scratch) = ([0.0; TERMS], Scratch::new());
    dispatch!(simd_level(), simd => {
        let mut sums = [splat(simd, 0.0); TERMS];
        for entries in all_charges.chunks(TASK_LEN) {
            let rows = scratch.gather(simd, sources, entries);
            for (row, points) in scratch.rows[..rows].iter().zip(&mut scratch.far) {
                let (at, q) = row.load(simd);
                let at = Vectors::select(q.simd_eq(0.0), Vectors::zero(simd), at);
                points.set(at, at.dot(at), q);
            }
            accumulate(simd, &mut scratch.far[..rows], &mut sums);
            reduce_lanes(&mut totals, &sums);
        }
    });
    normalised(totals, two_d)
}
