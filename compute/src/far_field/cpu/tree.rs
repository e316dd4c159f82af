//! Builds the far field's octree level by level, one parent and its eight children per task.
//! `kernels/cuda/tree.cu` is the CUDA version.

use std::ops::Range;

use fearless_simd::dispatch;
use glam::Vec3;
use kernels::far_field::*;
use kernels::trace::Source;
use rayon::prelude::*;

use super::clusters::{Key, count_boundaries, make_proxies};
use super::split::{CellSplit, Scratch, p2m};
use crate::device::Result;
use crate::far_field::build::{
    Boundaries, Builder, Capacity, Entries, FIRST_LEVEL, Level, ROOT, build,
};
use crate::local_charges::{LocalCharges, PADDING, PARALLEL_GRAIN};
use crate::memory::buffer::{Buffer, HostAllocator, take_front};
use crate::morton::morton_code;
use crate::simd::simd_level;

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
    keys: Vec<Key>,
    clusters: Vec<Cluster>,
    proxies: Vec<Source>,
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
            clusters: allocator.zeroed(Buffer::Clusters)?,
            proxies: allocator.zeroed(Buffer::Proxies)?,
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
        two_d: bool,
        capacity: &Capacity,
        cancelled: CancelCheck,
    ) -> Result {
        let rules = Rules { sources, near_radius: capacity.near_radius, two_d };
        build(&mut CpuBuilder { tree: self, rules, cancelled }, capacity)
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

/// A point's place in the order of the leaves. Points outside the root have no useful order.
pub fn morton(at: [f32; 3]) -> u64 {
    let unit = (Vec3::from(at) - Vec3::from(ROOT.centre)) / ROOT_SIDE + 0.5;
    morton_code((unit * (1 << MAX_LEVEL) as f32).as_uvec3())
}

struct CpuBuilder<'a> {
    tree: &'a mut Tree,
    rules: Rules<'a>,
    cancelled: CancelCheck<'a>,
}

/// What every split of a build shares.
#[derive(Clone, Copy)]
struct Rules<'a> {
    sources: &'a [Source],
    near_radius: f32,
    two_d: bool,
}

impl<'a> Rules<'a> {
    /// A split for this level, which has no cell yet.
    fn split(self, level: &Level, clusters: &'a [Cluster], proxies: &'a [Source]) -> CellSplit<'a> {
        let (sources, clusters) = match level.entries {
            Entries::Charges => (self.sources, &[][..]),
            Entries::Proxies | Entries::LastProxies => (proxies, clusters),
        };
        let (opens_clusters, side) = (level.entries == Entries::LastProxies, level.side);
        let Self { near_radius, two_d, .. } = self;
        CellSplit {
            sources,
            clusters,
            opens_clusters,
            entries: &[],
            centre: ROOT.centre,
            side,
            near_radius,
            two_d,
        }
    }
}

fn span(list: NearList) -> Range<usize> {
    list.start as usize..(list.start + list.count) as usize
}

impl Builder for CpuBuilder<'_> {
    fn count_boundaries(&mut self) -> Result<Boundaries> {
        Ok(count_boundaries(&self.tree.keys[..self.rules.sources.len()]))
    }

    fn make_proxies(&mut self, level: u32, _: u32) -> Result {
        let (Tree { keys, clusters, proxies, .. }, Rules { sources, two_d, .. }) =
            (&mut *self.tree, self.rules);
        make_proxies(&keys[..sources.len()], sources, (level, two_d), clusters, proxies);
        Ok(())
    }

    fn init_root(&mut self, level: &Level, count: u32) -> Result {
        let tree = &mut *self.tree;
        let split = self.rules.split(level, &tree.clusters, &tree.proxies);
        let entries = &mut tree.pending[0][..count as usize];
        entries.iter_mut().zip(0..).for_each(|(entry, index)| *entry = index);
        tree.children[..2].copy_from_slice(&[FIRST_LEVEL.start, 0]);
        tree.lists[0] = NearList { start: 0, count };
        tree.lists[MULTIPOLE_CELL as usize] = NearList { start: 0, count: 0 };
        tree.expansions[0] = [0.0; TERMS];
        tree.expansions[MULTIPOLE_CELL as usize] = p2m(split.sources, entries, split.two_d);
        tree.info[0] = ROOT;
        tree.place_children(0, FIRST_LEVEL.start as usize, ROOT_SIDE);
        Ok(())
    }

    fn count_near(&mut self, level: &Level) -> Result {
        let cells = level.cells.start as usize..level.cells.end as usize;
        let (parents, lists) = self.tree.lists[..cells.end].split_at_mut(cells.start);
        let pending = &self.tree.pending[(level.number as usize + 1) % 2];
        let (info, cancelled) = (&self.tree.info[..], self.cancelled);
        let splits = lists.par_chunks_mut(8).zip(info[cells].par_chunks(8));
        let split = self.rules.split(level, &self.tree.clusters, &self.tree.proxies);
        splits.for_each_init(Scratch::new, |scratch, (lists, children)| {
            let parent = children[0].parent as usize;
            // After a cancel, the level above may have left an earlier build's entries there.
            let entries = if cancelled() { &[] } else { &pending[span(parents[parent])] };
            let centre = info[parent].centre;
            let split = CellSplit { entries, centre, ..split };
            dispatch!(simd_level(), simd => split.count_near(simd, scratch, lists));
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
        let Tree {
            children,
            lists,
            expansions,
            near,
            info,
            pending: [even, odd],
            clusters,
            proxies,
            ..
        } = self.tree;
        let split = self.rules.split(level, clusters, proxies);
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
            let splits = splits.into_par_iter().with_max_len(16);
            splits.for_each_init(Scratch::new, |scratch, (locals, outputs, children)| {
                let parent = children[0].parent as usize;
                let entries = if (self.cancelled)() { &[] } else { &pending[span(lists[parent])] };
                let (centre, parent) = (info[parent].centre, &parents[parent]);
                let split = CellSplit { entries, centre, ..split };
                dispatch!(simd_level(), simd => split.p2l_l2l(simd, scratch, parent, locals, outputs));
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use glam::DVec3;

    use crate::field::Field;
    use crate::laws::direct_sum_f32::FIELD_ONLY;
    use crate::point_sum::PointSum;
    use crate::scene::{Charge, Model, Scene};
    use crate::simd::{Vectors, simd_level};
    use crate::workload::Workload;

    #[test]
    fn a_cancelled_build_leaves_a_tree_that_can_be_built_again() {
        let mut random = fastrand::Rng::with_seed(8);
        let charge = |_| Charge { at: DVec3::new(random.f64(), random.f64(), 0.0), q: 1.0 };
        let scene = Scene::new(Model::TwoD, (0..20_000).map(charge).collect());
        let charges = Field::new(scene.into()).unwrap().local_charges();
        let mut sum = PointSum::for_sampling(&charges, 100_000, &|| false).unwrap();
        let field = |sum: &PointSum| {
            let mut evaluator = sum.evaluator(&charges);
            fearless_simd::dispatch!(simd_level(), simd => {
                evaluator.sum::<_, FIELD_ONLY>(&Vectors::splat(simd, [0.1, 0.2, 0.0])).field.lane(0)
            })
        };
        let (whole, workload) = (field(&sum), Workload::of_samples(20_000, 100_000, true));
        for limit in [0, 2, 8, 20, 50, 200] {
            let checks = AtomicU32::new(0);
            sum.load(&charges, &workload, &|| checks.fetch_add(1, Ordering::Relaxed) >= limit)
                .unwrap();
            sum.load(&charges, &workload, &|| false).unwrap();
            assert_eq!(field(&sum), whole);
        }
    }
}
