//! The field of a scene's point charges in f32 on the CPU, for the tracer and for maps.

use fearless_simd::prelude::*;
use kernels::trace::Source;

use crate::device::DeviceError;
use crate::far_field::cpu::lookup::Lookup;
use crate::far_field::cpu::tree::{Abandon, Tree};
use crate::far_field;
use crate::laws::direct_sum_f32::{Sum, direct};
use crate::local_charges::LocalCharges;
use crate::memory::buffer::{Buffer, HostAllocator};
use crate::simd::{Vectors, vectorized};

/// The charges, and their tree if the method has one.
pub struct Resident {
    pub sources: Vec<Source>,
    pub ids: Vec<u32>,
    tree: Option<Tree>,
}

impl Resident {
    /// Loaded by the method that suits about so many evaluations.
    pub fn for_sampling(charges: &LocalCharges, points: usize) -> Result<Self, DeviceError> {
        let workload = crate::workload::Workload::of_samples(charges.len() as u64, points, charges.is_two_d());
        let buffers = crate::memory::plan::resident_buffers(&workload, false);
        let mut resident = Self::allocate(&mut HostAllocator { buffers: &buffers, bytes: 0 })?;
        resident.load(charges, &workload.tree_size(), &|| false)?;
        Ok(resident)
    }

    pub fn allocate(allocator: &mut HostAllocator) -> Result<Self, DeviceError> {
        let has_tree = allocator.plans(Buffer::Children).is_some();
        Ok(Self {
            sources: allocator.zeroed(Buffer::Charges)?,
            ids: allocator.zeroed(Buffer::ChargeIds)?,
            tree: has_tree.then(|| Tree::allocate(allocator)).transpose()?,
        })
    }

    pub fn load(
        &mut self,
        charges: &LocalCharges,
        size: &far_field::Size,
        abandon: Abandon,
    ) -> Result<(), DeviceError> {
        let Some(tree) = &mut self.tree else {
            charges.write(&mut self.sources);
            charges.write_ids(&mut self.ids);
            return Ok(());
        };
        tree.sort(charges, &mut self.sources, &mut self.ids);
        tree.build(&self.sources[..charges.len()], size, abandon)
    }

    pub fn charges(&self, of: &LocalCharges) -> Charges<'_> {
        let (sources, tree) = (&self.sources, self.tree.as_ref());
        Charges { sources, count: of.len(), tree, two_d: of.is_two_d(), flat: of.is_flat() }
    }
}

/// The charges as every thread shares them.
#[derive(Clone, Copy)]
pub struct Charges<'a> {
    /// Followed by padding.
    pub sources: &'a [Source],
    pub count: usize,
    pub tree: Option<&'a Tree>,
    pub two_d: bool,
    pub flat: bool,
}

/// One thread's way of summing, with what it remembers between calls.
pub struct Summer<'a> {
    charges: Charges<'a>,
    lookup: Option<Lookup<'a>>,
}

impl<'a> Summer<'a> {
    pub fn new(charges: Charges<'a>) -> Self {
        let lookup = charges.tree.map(|tree| Lookup::new(tree, charges.sources, charges.flat));
        Self { charges, lookup }
    }

    /// Kept out of line, so that each SIMD level has one copy of it.
    #[inline(never)]
    pub fn sum<S: Simd, const MODE: u8>(&mut self, at: &Vectors<S>) -> Sum<S> {
        let sources = &self.charges.sources[..self.charges.count];
        vectorized!(
            at.x.simd,
            match &mut self.lookup {
                Some(lookup) => lookup.sum::<S, MODE>(*at),
                None if self.charges.two_d => direct::<S, MODE, true>(sources, *at),
                None => direct::<S, MODE, false>(sources, *at),
            }
        )
    }

    /// The index among the sources of a slot in a lane's last sum.
    pub fn source_index(&self, lane: usize, slot: u32) -> usize {
        self.lookup.as_ref().map_or(slot, |lookup| lookup.source_index(lane, slot)) as usize
    }
}

