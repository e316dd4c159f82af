//! Builds the far field's tree, a parent and its eight children to a task.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level as SimdLevel, dispatch, u32x16};
use glam::Vec3;
use kernels::far_field::{
    List, MAX_LEVEL, NEAR_SIDES, OUTSIDE, ROOT_SIDE, Site, TASK_ENTRIES, TERMS, Usage,
};
use kernels::trace::Source;
use rayon::prelude::*;

use super::expansion::accumulate;
use crate::simd::{Floats, LANES, Mask, Vectors, inverse_cube_of_root, splat};
use crate::memory::buffer::{Buffer, HostAllocator, take_front};
use crate::device::DeviceError;
use crate::local_charges::{LocalCharges, PADDING, PARALLEL_GRAIN};
use crate::far_field::build::{Builder, FIRST_LEVEL, Level, ROOT, Size, build};
use crate::far_field::harmonics::Tables;
use crate::morton::z_order;

const RUN: usize = TASK_ENTRIES as usize;
/// Parents whose output is carved up at a time, which bounds the list of their slices.
const WAVE: usize = 1024;

/// Says whether a build is no longer wanted. Once it has said so, the tree must not be read.
pub type Abandon<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Tree {
    pub children: Vec<u32>,
    pub lists: Vec<List>,
    pub expansions: Vec<[f32; TERMS]>,
    pub near: Vec<u32>,
    sites: Vec<Site>,
    /// The lists of the splitting cells of even and of odd levels.
    pending: [Vec<u32>; 2],
    keys: Vec<[u64; 2]>,
}

impl Tree {
    pub fn allocate(allocator: &mut HostAllocator) -> Result<Self, DeviceError> {
        Ok(Self {
            children: allocator.zeroed(Buffer::Children)?,
            lists: allocator.zeroed(Buffer::Lists)?,
            expansions: allocator.zeroed(Buffer::Expansions)?,
            near: allocator.zeroed(Buffer::Near)?,
            sites: allocator.zeroed(Buffer::Sites)?,
            pending: [allocator.zeroed(Buffer::Pending)?, allocator.zeroed(Buffer::Pending)?],
            keys: allocator.zeroed(Buffer::ChargeSort)?,
        })
    }

    /// Puts the charges in Morton order, so that those in one list lie close together in memory.
    pub fn sort(&mut self, charges: &LocalCharges, sources: &mut [Source], ids: &mut [u32]) {
        let keys = &mut self.keys[..charges.len()];
        let places = keys.par_iter_mut().with_min_len(PARALLEL_GRAIN).enumerate();
        places.for_each(|(index, key)| *key = [morton(charges.source(index).at), index as u64]);
        keys.par_sort_unstable();
        sources[keys.len()..].fill(PADDING);
        let places = (sources, ids, &*keys).into_par_iter().with_min_len(PARALLEL_GRAIN);
        places.for_each(|(source, id, &[_, index])| {
            (*source, *id) = (charges.source(index as usize), charges.id(index as usize));
        });
    }

    pub fn build(
        &mut self,
        sources: &[Source],
        size: &Size,
        abandon: Abandon,
    ) -> Result<(), DeviceError> {
        let everything = &mut self.pending[0][..sources.len()];
        everything.iter_mut().zip(0..).for_each(|(entry, index)| *entry = index);
        self.children[..2].copy_from_slice(&[FIRST_LEVEL.start, 0]);
        self.lists[..2].copy_from_slice(
            &[sources.len(), 0].map(|count| List { start: 0, count: count as u32 }),
        );
        self.expansions[0] = [0.0; TERMS];
        self.expansions[OUTSIDE as usize] = multipole(sources, everything);
        self.sites[0] = ROOT;
        self.found(0, FIRST_LEVEL.start as usize, ROOT_SIDE);
        build(&mut Splitter { tree: self, sources, abandon }, size)
    }

    /// Sites the eight children of a cell with this side.
    fn found(&mut self, parent: usize, first_child: usize, side: f32) {
        let centre = Vec3::from(self.sites[parent].centre);
        for (octant, site) in self.sites[first_child..][..8].iter_mut().enumerate() {
            let corner = Vec3::from([0, 1, 2].map(|axis| (octant >> axis & 1) as f32 - 0.5));
            *site = Site { centre: (centre + corner * (side / 2.0)).into(), parent: parent as u32 };
        }
    }
}

fn morton(at: [f32; 3]) -> u64 {
    let share = (Vec3::from(at) - Vec3::from(ROOT.centre)) / ROOT_SIDE + 0.5;
    z_order((share * (1 << MAX_LEVEL) as f32).as_uvec3())
}

struct Splitter<'a> {
    tree: &'a mut Tree,
    sources: &'a [Source],
    abandon: Abandon<'a>,
}

fn span(list: List) -> Range<usize> {
    list.start as usize..(list.start + list.count) as usize
}

impl Builder for Splitter<'_> {
    fn count(&mut self, level: &Level) -> Result<(), DeviceError> {
        let cells = level.cells.start as usize..level.cells.end as usize;
        let (above, lists) = self.tree.lists[..cells.end].split_at_mut(cells.start);
        let pending = &self.tree.pending[(level.number as usize + 1) % 2];
        let families = lists.par_chunks_mut(8).zip(self.tree.sites[cells].par_chunks(8));
        families.for_each(|(lists, sites)| {
            let entries = &pending[span(above[sites[0].parent as usize])];
            let family = Family { sources: self.sources, entries, sites, side: level.side };
            dispatch!(SimdLevel::new(), simd => family.count(simd, lists));
        });
        Ok(())
    }

    fn tally(&mut self, level: &Level, mut usage: Usage, leaf_size: u32) -> Result<Usage, DeviceError> {
        let (tree, wanted) = (&mut *self.tree, !(self.abandon)());
        for cell in level.cells.start as usize..level.cells.end as usize {
            let list = &mut tree.lists[cell];
            let splits = list.count > leaf_size && wanted;
            let used = if splits { &mut usage.pending } else { &mut usage.near };
            list.start = std::mem::replace(used, *used + list.count);
            tree.children[cell] = if splits { usage.cells } else { 0 };
            usage.cells += if splits { 8 } else { 0 };
            if splits && usage.cells as usize <= tree.sites.len() {
                tree.found(cell, usage.cells as usize - 8, level.side);
            }
        }
        Ok(usage)
    }

    fn expand(&mut self, level: &Level) -> Result<(), DeviceError> {
        let Tree { children, lists, expansions, near, sites, pending: [even, odd], .. } = self.tree;
        let (pending, next) = if level.number % 2 == 1 { (&*even, odd) } else { (&*odd, even) };
        let (mut near, mut next) = (&mut near[level.before.near as usize..], &mut next[..]);
        let cells = level.cells.start as usize..level.cells.end as usize;
        let (above, own) = expansions[..cells.end].split_at_mut(cells.start);
        for (own, first) in own.chunks_mut(8 * WAVE).zip(cells.step_by(8 * WAVE)) {
            let room_of = |cell: usize| {
                let room = if children[cell] == 0 { &mut near } else { &mut next };
                take_front(room, lists[cell].count as usize)
            };
            let mut rooms: Vec<_> = (first..first + own.len()).map(room_of).collect();
            let families =
                (own.par_chunks_mut(8), rooms.par_chunks_mut(8), sites[first..].par_chunks(8));
            families.into_par_iter().with_max_len(8).for_each(|(own, rooms, sites)| {
                let parent = sites[0].parent as usize;
                let entries = if (self.abandon)() { &[] } else { &pending[span(lists[parent])] };
                let family = Family { sources: self.sources, entries, sites, side: level.side };
                dispatch!(SimdLevel::new(), simd => family.expand(simd, &above[parent], own, rooms));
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

/// A splitting cell's list, and the children that it is shared out among.
struct Family<'a> {
    sources: &'a [Source],
    entries: &'a [u32],
    sites: &'a [Site],
    side: f32,
}

impl Family<'_> {
    /// Where the charges lie from a child's centre in its sides, their sizes, and which are near.
    #[inline(always)]
    fn seen_from<S: Simd>(
        &self,
        simd: S,
        child: usize,
        row: &Row,
    ) -> (Vectors<S>, Floats<S>, Mask<S>) {
        let (at, q) = row.load(simd);
        let offset =
            (at - Vectors::splat(simd, self.sites[child].centre)) * splat(simd, self.side.recip());
        (offset, q, offset.dot(offset).simd_lt(NEAR_SIDES * NEAR_SIDES))
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, lists: &mut [List]) {
        lists.fill(List { start: 0, count: 0 });
        let mut rows = Vec::new();
        for entries in self.entries.chunks(RUN) {
            Row::gather(&mut rows, self.sources, entries);
            for (child, list) in lists.iter_mut().enumerate() {
                for row in &rows {
                    list.count += self.seen_from(simd, child, row).2.to_bitmask().count_ones();
                }
            }
        }
    }

    #[inline(always)]
    fn expand<S: Simd>(
        &self,
        simd: S,
        parent: &[f32; TERMS],
        own: &mut [[f32; TERMS]],
        rooms: &mut [&mut [u32]],
    ) {
        let (tables, mut rows) = (Tables::get(), Vec::new());
        own.fill([0.0; TERMS]);
        for entries in self.entries.chunks(RUN) {
            Row::gather(&mut rows, self.sources, entries);
            for (child, (own, room)) in own.iter_mut().zip(&mut *rooms).enumerate() {
                let mut sums = [splat(simd, 0.0); TERMS];
                let (mut listed, mut count) = ([0; RUN + LANES], 0);
                for row in &rows {
                    let (offset, q, near) = self.seen_from(simd, child, row);
                    let kept = u32x16::load_array_ref(simd, &row.indexes).compress(near);
                    kept.store_slice(&mut listed[count..][..LANES]);
                    count += near.to_bitmask().count_ones() as usize;
                    if !near.all_true() {
                        // The clamp keeps a near lane finite, and keeps padding from going subnormal.
                        let squared = offset.dot(offset).clamp(1.0, 1e20);
                        let per_distance = squared * inverse_cube_of_root(squared);
                        let far = !near & q.simd_ne(0.0);
                        let per_distance = far.select(per_distance, splat(simd, 0.0));
                        accumulate(
                            &mut sums,
                            offset * (per_distance * per_distance),
                            q * per_distance,
                        );
                    }
                }
                take_front(room, count).copy_from_slice(&listed[..count]);
                add_lanes(own, &sums);
            }
        }
        for (own, shift) in own.iter_mut().zip(&tables.shifts) {
            let mut terms = scaled(*own);
            for (weights, from) in shift.iter().zip(parent) {
                for (term, weight) in terms.iter_mut().zip(weights) {
                    *term += weight * from;
                }
            }
            *own = terms;
        }
    }
}

/// Adds up each sum's lanes. Pairs of vectors fold into one, which takes an eighth of the shuffles
/// that reducing each on its own would.
#[inline(always)]
fn add_lanes<S: Simd>(totals: &mut [f32; TERMS], sums: &[Floats<S>; TERMS]) {
    for (totals, sums) in
        totals.as_chunks_mut::<LANES>().0.iter_mut().zip(sums.as_chunks::<LANES>().0)
    {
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
fn scaled(mut sums: [f32; TERMS]) -> [f32; TERMS] {
    for (sum, factor) in sums.iter_mut().zip(&Tables::get().from_sums) {
        *sum *= factor;
    }
    sums
}

fn multipole(sources: &[Source], everything: &[u32]) -> [f32; TERMS] {
    let (mut totals, mut rows) = ([0.0; TERMS], Vec::new());
    dispatch!(SimdLevel::new(), simd => {
        for entries in everything.chunks(RUN) {
            Row::gather(&mut rows, sources, entries);
            let mut sums = [splat(simd, 0.0); TERMS];
            for row in &rows {
                let (at, q) = row.load(simd);
                accumulate(&mut sums, Vectors::select(q.simd_eq(0.0), Vectors::zero(simd), at), q);
            }
            add_lanes(&mut totals, &sums);
        }
    });
    scaled(totals)
}
