//! Builds the far field's octree with P2L and L2L, one parent and its eight children per task.
//! `kernels/cuda/tree.cu` is the CUDA version.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level as SimdLevel, dispatch, u32x16};
use glam::Vec3;
use kernels::far_field::*;
use kernels::trace::Source;
use rayon::prelude::*;

use super::expansion::accumulate;
use crate::device::Result;
use crate::far_field::build::{Builder, Capacity, FIRST_LEVEL, Level, ROOT, build};
use crate::far_field::harmonics::Tables;
use crate::local_charges::{LocalCharges, PADDING, PARALLEL_GRAIN};
use crate::memory::buffer::{Buffer, HostAllocator, take_front};
use crate::morton::morton_code;
use crate::simd::{Floats, LANES, Mask, Vectors, rsqrt_cubed, splat};

const TASK_LEN: usize = TASK_ENTRIES as usize;
/// Parents whose output is split into slices at a time, which bounds the list of those slices.
const BATCH: usize = 1024;

/// Whether a build is cancelled. Once it has returned true, the tree must not be read.
pub type CancelCheck<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Tree {
    pub children: Vec<u32>,
    pub lists: Vec<NearList>,
    pub expansions: Vec<[f32; TERMS]>,
    pub near: Vec<u32>,
    info: Vec<CellInfo>,
    /// The lists of the splitting cells of even and of odd levels.
    pending: [Vec<u32>; 2],
    keys: Vec<[u64; 2]>,
}

impl Tree {
    pub fn allocate(allocator: &mut HostAllocator) -> Result<Self> {
        Ok(Self {
            children: allocator.zeroed(Buffer::Children)?,
            lists: allocator.zeroed(Buffer::Lists)?,
            expansions: allocator.zeroed(Buffer::Expansions)?,
            near: allocator.zeroed(Buffer::Near)?,
            info: allocator.zeroed(Buffer::CellInfo)?,
            pending: [allocator.zeroed(Buffer::Pending)?, allocator.zeroed(Buffer::Pending)?],
            keys: allocator.zeroed(Buffer::ChargeSort)?,
        })
    }

    /// Puts the charges in Morton order, so that those in one list lie close together in memory.
    pub fn sort(&mut self, charges: &LocalCharges, sources: &mut [Source], ids: &mut [u32]) {
        let keys = &mut self.keys[..charges.len()];
        let items = keys.par_iter_mut().with_min_len(PARALLEL_GRAIN).enumerate();
        items.for_each(|(index, key)| *key = [morton(charges.source(index).at), index as u64]);
        keys.par_sort_unstable();
        sources[keys.len()..].fill(PADDING);
        let items = (sources, ids, &*keys).into_par_iter().with_min_len(PARALLEL_GRAIN);
        items.for_each(|(source, id, &[_, index])| {
            (*source, *id) = (charges.source(index as usize), charges.id(index as usize));
        });
    }

    pub fn build(
        &mut self,
        sources: &[Source],
        capacity: &Capacity,
        cancelled: CancelCheck,
    ) -> Result {
        let all_charges = &mut self.pending[0][..sources.len()];
        all_charges.iter_mut().zip(0..).for_each(|(entry, index)| *entry = index);
        self.children[..2].copy_from_slice(&[FIRST_LEVEL.start, 0]);
        self.lists[0] = NearList { start: 0, count: sources.len() as u32 };
        self.lists[MULTIPOLE_CELL as usize] = NearList { start: 0, count: 0 };
        self.expansions[0] = [0.0; TERMS];
        self.expansions[MULTIPOLE_CELL as usize] = p2m(sources, all_charges);
        self.info[0] = ROOT;
        self.place_children(0, FIRST_LEVEL.start as usize, ROOT_SIDE);
        build(&mut CpuBuilder { tree: self, sources, cancelled }, capacity)
    }

    /// Sets the centres of the eight children of a cell with this side.
    fn place_children(&mut self, parent: usize, first_child: usize, side: f32) {
        let centre = Vec3::from(self.info[parent].centre);
        for (octant, child) in self.info[first_child..][..8].iter_mut().enumerate() {
            let corner = Vec3::from([0, 1, 2].map(|axis| (octant >> axis & 1) as f32 - 0.5));
            *child =
                CellInfo { centre: (centre + corner * (side / 2.0)).into(), parent: parent as u32 };
        }
    }
}

fn morton(at: [f32; 3]) -> u64 {
    let unit = (Vec3::from(at) - Vec3::from(ROOT.centre)) / ROOT_SIDE + 0.5;
    morton_code((unit * (1 << MAX_LEVEL) as f32).as_uvec3())
}

struct CpuBuilder<'a> {
    tree: &'a mut Tree,
    sources: &'a [Source],
    cancelled: CancelCheck<'a>,
}

fn span(list: NearList) -> Range<usize> {
    list.start as usize..(list.start + list.count) as usize
}

impl Builder for CpuBuilder<'_> {
    fn count_near(&mut self, level: &Level) -> Result {
        let cells = level.cells.start as usize..level.cells.end as usize;
        let (parents, lists) = self.tree.lists[..cells.end].split_at_mut(cells.start);
        let pending = &self.tree.pending[(level.number as usize + 1) % 2];
        let splits = lists.par_chunks_mut(8).zip(self.tree.info[cells].par_chunks(8));
        splits.for_each(|(lists, info)| {
            let entries = &pending[span(parents[info[0].parent as usize])];
            let split = CellSplit { sources: self.sources, entries, info, side: level.side };
            dispatch!(SimdLevel::new(), simd => split.count_near(simd, lists));
        });
        Ok(())
    }

    fn allocate_cells(&mut self, level: &Level, mut usage: Usage, leaf_size: u32) -> Result<Usage> {
        let (tree, wanted) = (&mut *self.tree, !(self.cancelled)());
        for cell in level.cells.start as usize..level.cells.end as usize {
            let list = &mut tree.lists[cell];
            let splits = list.count > leaf_size && wanted;
            let used = if splits { &mut usage.pending } else { &mut usage.near };
            list.start = std::mem::replace(used, *used + list.count);
            tree.children[cell] = if splits { usage.cells } else { 0 };
            usage.cells += if splits { 8 } else { 0 };
            if splits && usage.cells as usize <= tree.info.len() {
                tree.place_children(cell, usage.cells as usize - 8, level.side);
            }
        }
        Ok(usage)
    }

    fn expand(&mut self, level: &Level) -> Result {
        let Tree { children, lists, expansions, near, info, pending: [even, odd], .. } = self.tree;
        let (pending, next) = if level.number % 2 == 1 { (&*even, odd) } else { (&*odd, even) };
        let (mut near, mut next) = (&mut near[level.before.near as usize..], &mut next[..]);
        let cells = level.cells.start as usize..level.cells.end as usize;
        let (parents, locals) = expansions[..cells.end].split_at_mut(cells.start);
        for (locals, first) in locals.chunks_mut(8 * BATCH).zip(cells.step_by(8 * BATCH)) {
            let output_of = |cell: usize| {
                let output = if children[cell] == 0 { &mut near } else { &mut next };
                take_front(output, lists[cell].count as usize)
            };
            let mut outputs: Vec<_> = (first..first + locals.len()).map(output_of).collect();
            let splits =
                (locals.par_chunks_mut(8), outputs.par_chunks_mut(8), info[first..].par_chunks(8));
            splits.into_par_iter().with_max_len(8).for_each(|(locals, outputs, info)| {
                let parent = info[0].parent as usize;
                let entries = if (self.cancelled)() { &[] } else { &pending[span(lists[parent])] };
                let split = CellSplit { sources: self.sources, entries, info, side: level.side };
                let parent = &parents[parent];
                dispatch!(SimdLevel::new(), simd => split.p2l_l2l(simd, parent, locals, outputs));
            });
        }
        Ok(())
    }
}

/// Sixteen charges side by side, with their indexes. Unused lanes hold padding.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Row {
    values: [[f32; LANES]; 4],
    indexes: [u32; LANES],
}

impl Row {
    const EMPTY: Self = Self { values: [[0.0; LANES]; 4], indexes: [0; LANES] };

    #[inline(never)]
    fn gather(rows: &mut Vec<Self>, sources: &[Source], entries: &[u32]) {
        rows.resize(entries.len().div_ceil(LANES), Self::EMPTY);
        for (row, entries) in rows.iter_mut().zip(entries.chunks(LANES)) {
            row.indexes[..entries.len()].copy_from_slice(entries);
            let [xs, ys, zs, qs] = &mut row.values;
            for lane in 0..LANES {
                let source = entries.get(lane).map_or(PADDING, |&index| sources[index as usize]);
                ([xs[lane], ys[lane], zs[lane]], qs[lane]) = (source.at, source.q);
            }
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> (Vectors<S>, Floats<S>) {
        let [x, y, z, q] = &self.values;
        (Vectors::load(simd, [x, y, z]), Floats::load_array_ref(simd, q))
    }
}

/// A splitting cell's near list, and the children that it is distributed among.
struct CellSplit<'a> {
    sources: &'a [Source],
    entries: &'a [u32],
    info: &'a [CellInfo],
    side: f32,
}

impl CellSplit<'_> {
    /// The charges' offsets from a child's centre in units of its side, their q, and which are
    /// near.
    #[inline(always)]
    fn offsets_from<S: Simd>(
        &self,
        simd: S,
        child: usize,
        row: &Row,
    ) -> (Vectors<S>, Floats<S>, Mask<S>) {
        let (at, q) = row.load(simd);
        let offset =
            (at - Vectors::splat(simd, self.info[child].centre)) * splat(simd, self.side.recip());
        (offset, q, offset.dot(offset).simd_lt(NEAR_RADIUS * NEAR_RADIUS))
    }

    #[inline(always)]
    fn count_near<S: Simd>(&self, simd: S, lists: &mut [NearList]) {
        lists.fill(NearList { start: 0, count: 0 });
        let mut rows = Vec::new();
        for entries in self.entries.chunks(TASK_LEN) {
            Row::gather(&mut rows, self.sources, entries);
            for (child, list) in lists.iter_mut().enumerate() {
                for row in &rows {
                    list.count += self.offsets_from(simd, child, row).2.to_bitmask().count_ones();
                }
            }
        }
    }

    /// Compacts each child's near charges into its list and adds the rest to its expansion (P2L).
    /// Then adds the parent's expansion, translated (L2L).
    #[inline(always)]
    fn p2l_l2l<S: Simd>(
        &self,
        simd: S,
        parent: &[f32; TERMS],
        locals: &mut [[f32; TERMS]],
        outputs: &mut [&mut [u32]],
    ) {
        let (tables, mut rows) = (Tables::get(), Vec::new());
        locals.fill([0.0; TERMS]);
        for entries in self.entries.chunks(TASK_LEN) {
            Row::gather(&mut rows, self.sources, entries);
            for (child, (local, output)) in locals.iter_mut().zip(&mut *outputs).enumerate() {
                let mut sums = [splat(simd, 0.0); TERMS];
                let (mut compacted, mut count) = ([0; TASK_LEN + LANES], 0);
                for row in &rows {
                    let (offset, q, near) = self.offsets_from(simd, child, row);
                    let kept = u32x16::load_array_ref(simd, &row.indexes).compress(near);
                    kept.store_slice(&mut compacted[count..][..LANES]);
                    count += near.to_bitmask().count_ones() as usize;
                    if !near.all_true() {
                        // The clamp keeps a near lane finite, and keeps padding from going subnormal.
                        let squared = offset.dot(offset).clamp(1.0, 1e20);
                        let inv_distance = squared * rsqrt_cubed(squared);
                        let far = !near & q.simd_ne(0.0);
                        let inv_distance = far.select(inv_distance, splat(simd, 0.0));
                        let inverted = offset * (inv_distance * inv_distance);
                        accumulate(&mut sums, inverted, q * inv_distance);
                    }
                }
                take_front(output, count).copy_from_slice(&compacted[..count]);
                reduce_lanes(local, &sums);
            }
        }
        for (local, shift) in locals.iter_mut().zip(&tables.l2l) {
            let mut terms = normalised(*local);
            for (weights, from) in shift.iter().zip(parent) {
                for (term, weight) in terms.iter_mut().zip(weights) {
                    *term += weight * from;
                }
            }
            *local = terms;
        }
    }
}

/// Adds up each sum's lanes. Pairs of vectors fold into one, which takes an eighth of the shuffles
/// that reducing each on its own would.
#[inline(always)]
fn reduce_lanes<S: Simd>(totals: &mut [f32; TERMS], sums: &[Floats<S>; TERMS]) {
    let (totals, sums) = (totals.as_chunks_mut::<LANES>().0, sums.as_chunks::<LANES>().0);
    for (totals, sums) in totals.iter_mut().zip(sums) {
        let mut folded = *sums;
        for width in [8, 4, 2, 1] {
            for index in 0..width {
                let (even, odd) = folded[2 * index].deinterleave(folded[2 * index + 1]);
                folded[index] = even + odd;
            }
        }
        (Floats::load_array_ref(folded[0].simd, totals) + folded[0]).store_array(totals);
    }
}

#[inline(always)]
fn normalised(mut sums: [f32; TERMS]) -> [f32; TERMS] {
    for (sum, factor) in sums.iter_mut().zip(&Tables::get().normalisation) {
        *sum *= factor;
    }
    sums
}

/// The multipole expansion of all charges about the local origin.
fn p2m(sources: &[Source], all_charges: &[u32]) -> [f32; TERMS] {
    let (mut totals, mut rows) = ([0.0; TERMS], Vec::new());
    dispatch!(SimdLevel::new(), simd => {
        for entries in all_charges.chunks(TASK_LEN) {
            Row::gather(&mut rows, sources, entries);
            let mut sums = [splat(simd, 0.0); TERMS];
            for row in &rows {
                let (at, q) = row.load(simd);
                accumulate(&mut sums, Vectors::select(q.simd_eq(0.0), Vectors::zero(simd), at), q);
            }
            reduce_lanes(&mut totals, &sums);
        }
    });
    normalised(totals)
}
