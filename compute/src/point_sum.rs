//! The field of a scene's point charges in f32 on the CPU, by direct sum or through the far field.
//!
//! The CPU tracer and the field's approximate sampling both use it, so it lies below them.

use std::ops::Range;

use fearless_simd::prelude::*;
use kernels::trace::Source;

use crate::device::Result;
use crate::far_field;
use crate::far_field::cpu::lookup::Lookup;
use crate::far_field::cpu::tree::{CancelCheck, Tree};
use crate::laws::direct_sum_f32::{FIELD_ONLY, FieldSum, direct};
use crate::local_charges::{LocalCharges, TreeCharges};
use crate::memory::buffer::{Buffer, HostAllocator, Sizing, padded_charges, scene_buffers};
use crate::simd::{Vectors, vectorized};
use crate::workload::{Costs, Method, Workload};

pub const COSTS: Costs = Costs {
    lines_to_fill_device: 0.0,
    max_direct_charges: u64::MAX,
    team_sum: |_| None,
    max_team_lines_among_bodies: None,
    tree_setup: 2e6,
    tree_insertion: 1500.0,
    tree_lookup: 240.0,
};

/// The charges, and their tree if the method has one. All threads share it.
pub struct PointSum {
    /// Followed by padding.
    pub sources: Vec<Source>,
    /// The scene's index of each source.
    pub ids: Vec<u32>,
    tree: Option<Tree>,
    /// The sources that are summed besides the tree.
    corrections: Range<usize>,
}

impl PointSum {
    pub fn buffers(workload: &Workload) -> Vec<Sizing> {
        let mut all = scene_buffers(workload, workload.method(&COSTS));
        if workload.method(&COSTS) == Method::FarField {
            all.extend(far_field::buffers(&far_field::capacity(workload)));
            all.push(Buffer::ChargeSort.array::<[u64; 2]>(padded_charges(workload)));
        }
        all.into_iter().map(Sizing::on_host).collect()
    }

    pub fn allocate(allocator: &mut HostAllocator) -> Result<Self> {
        let has_tree = allocator.sizing(Buffer::Children).is_some();
        Ok(Self {
            sources: allocator.zeroed(Buffer::Charges)?,
            ids: allocator.zeroed(Buffer::ChargeIds)?,
            tree: has_tree.then(|| Tree::allocate(allocator)).transpose()?,
            corrections: 0..0,
        })
    }

    /// Allocated and loaded, by the method that suits about so many evaluations.
    pub fn for_sampling(
        charges: &LocalCharges,
        points: usize,
        abandon: CancelCheck,
    ) -> Result<Self> {
        let workload = Workload::of_samples(charges.len() as u64, points, charges.is_two_d());
        let buffers = Self::buffers(&workload);
        let mut sum = Self::allocate(&mut HostAllocator { buffers: &buffers, bytes: 0 })?;
        sum.load(charges, &workload, abandon)?;
        Ok(sum)
    }

    pub fn load(
        &mut self,
        charges: &LocalCharges,
        workload: &Workload,
        abandon: CancelCheck,
    ) -> Result {
        let Some(tree) = &mut self.tree else {
            charges.write(&mut self.sources);
            charges.write_ids(&mut self.ids);
            return Ok(());
        };
        tree.sort(charges, &mut self.sources, &mut self.ids);
        tree.build(
            &self.sources[..charges.len()],
            charges.is_two_d(),
            &far_field::capacity(workload),
            abandon,
        )
    }

    pub fn has_tree(&self) -> bool {
        self.tree.is_some()
    }

    /// Follows a load of the same charges into a tree.
    pub fn correct(&mut self, tree: &TreeCharges) {
        self.corrections =
            tree.first_correction()..tree.first_correction() + tree.corrections.len();
        self.sources[self.corrections.clone()].copy_from_slice(&tree.corrections);
        self.ids[self.corrections.clone()].copy_from_slice(&tree.ids);
    }

    /// `charges` are those that were loaded.
    pub fn evaluator(&self, charges: &LocalCharges) -> Evaluator<'_> {
        let lookup = self
            .tree
            .as_ref()
            .map(|tree| Lookup::new(tree, &self.sources, self.corrections.clone(), charges));
        Evaluator { sources: &self.sources[..charges.len()], two_d: charges.is_two_d(), lookup }
    }
}

/// One thread's access to a [`PointSum`]. It caches each lane's leaf between calls.
pub struct Evaluator<'a> {
    sources: &'a [Source],
    two_d: bool,
    lookup: Option<Lookup<'a>>,
}

impl Evaluator<'_> {
    /// Kept out of line, so that each SIMD level has one copy of it.
    #[inline(never)]
    pub fn sum<S: Simd, const MODE: u8>(&mut self, at: &Vectors<S>) -> FieldSum<S> {
        vectorized!(at.x.simd, self.inlined_sum::<S, MODE>(*at))
    }

    /// The same for the field alone.
    #[inline(never)]
    pub fn field<S: Simd>(&mut self, at: &Vectors<S>) -> Vectors<S> {
        vectorized!(at.x.simd, self.inlined_sum::<S, FIELD_ONLY>(*at).field)
    }

    #[inline(always)]
    fn inlined_sum<S: Simd, const MODE: u8>(&mut self, at: Vectors<S>) -> FieldSum<S> {
        match &mut self.lookup {
            Some(lookup) => lookup.sum::<S, MODE>(at),
            None if self.two_d => direct::<S, MODE, true>(self.sources, at),
            None => direct::<S, MODE, false>(self.sources, at),
        }
    }

    /// The index among the sources of a slot in a lane's last sum.
    pub fn source_index(&self, lane: usize, slot: u32) -> usize {
        self.lookup.as_ref().map_or(slot, |lookup| lookup.source_index(lane, slot)) as usize
    }
}
