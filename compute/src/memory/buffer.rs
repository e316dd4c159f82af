//! The buffers that a plan lists, and the allocator that takes host memory by that list.

use bytemuck::Zeroable;
use kernels::trace::{Source, TILE};
use serde::Serialize;

use crate::device::{DeviceError, Result};
use crate::scene::MAX_MOVED_CHARGES;
use crate::workload::{Method, Workload};

/// Device allocations are aligned to this. The CPU rounds its sizes alike, so that one rule serves.
const ALIGNMENT: u64 = 256;

/// One array that some backend allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Buffer {
    Charges,
    ChargeIds,
    ChargeUpload,
    ChargeSort,
    Shapes,
    Bodies,
    Solver,
    Children,
    Lists,
    Expansions,
    Near,
    CellInfo,
    Clusters,
    Proxies,
    Boundaries,
    FirstTasks,
    Pending,
    Tasks,
    Counts,
    Partials,
    Shells,
    Tables,
    Usage,
    SeedUpload,
    Seeds,
    SeedSort,
    InitialStates,
    Ends,
    Counters,
    Checkpoints,
    PartialSums,
    Log,
    Packed,
    Staging,
}

impl Buffer {
    /// The name that users see. Buffers with one purpose share one.
    pub fn name(self) -> &'static str {
        use Buffer::*;
        match self {
            Charges | ChargeIds => "charges",
            ChargeUpload => "charge upload",
            Shapes | Bodies => "shapes and bodies",
            Solver => "Poisson solver",
            ChargeSort | SeedSort => "sort scratch",
            Children | Lists | Expansions => "tree cells",
            Near => "near lists",
            CellInfo | FirstTasks | Pending | Tasks | Counts | Partials | Shells | Tables
            | Usage | Clusters | Proxies | Boundaries => "tree scratch",
            SeedUpload => "seed upload",
            Seeds | InitialStates | Ends | Counters | Checkpoints | PartialSums => "line state",
            Log => "step log",
            Packed => "packed lines",
            Staging => "staging buffers",
        }
    }

    /// One array of `count` values in device memory. Sizes saturate, so that an absurd job is
    /// refused as too large and never overflows.
    pub fn array<T>(self, count: u64) -> Sizing {
        let bytes = count.saturating_mul(size_of::<T>() as u64);
        let bytes = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(u64::MAX);
        Sizing { buffer: self, space: MemorySpace::Device, bytes, copies: 1 }
    }
}

/// Which memory a buffer lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MemorySpace {
    /// A GPU's own memory.
    Device,
    /// Page-locked host memory, which a GPU can reach directly.
    Pinned,
    /// Ordinary, pageable host memory.
    Host,
}

/// `copies` buffers of `bytes` each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sizing {
    pub buffer: Buffer,
    pub space: MemorySpace,
    pub bytes: u64,
    pub copies: u64,
}

impl Sizing {
    pub fn total(&self) -> u64 {
        self.bytes.saturating_mul(self.copies)
    }

    pub fn times(self, copies: u64) -> Self {
        Self { copies, ..self }
    }

    pub fn on_host(self) -> Self {
        Self { space: MemorySpace::Host, ..self }
    }
}

/// Whole tiles, with at least one spare slot for the charge that pads near lists.
pub(crate) fn padded_charges(workload: &Workload) -> u64 {
    workload.charges.saturating_add(TILE.into()) / u64::from(TILE) * u64::from(TILE)
}

/// What every backend holds of the scene. Beside a far field there is room for its corrections.
pub(crate) fn scene_buffers(workload: &Workload, method: Method) -> Vec<Sizing> {
    let corrections = if method == Method::FarField { 2 * MAX_MOVED_CHARGES as u64 } else { 0 };
    let padded = padded_charges(workload).saturating_add(corrections);
    let charges = [Buffer::Charges.array::<Source>(padded), Buffer::ChargeIds.array::<u32>(padded)];
    let solver = Buffer::Solver.array::<u8>(workload.solver_bytes).on_host();
    charges.into_iter().chain((solver.bytes > 0).then_some(solver)).collect()
}

/// Allocates host buffers at their planned sizes, and counts their bytes.
pub(crate) struct HostAllocator<'a> {
    pub buffers: &'a [Sizing],
    pub bytes: u64,
}

impl HostAllocator<'_> {
    pub fn sizing(&self, buffer: Buffer) -> Option<&Sizing> {
        self.buffers.iter().find(|sizing| sizing.buffer == buffer)
    }

    pub fn zeroed<T: Zeroable>(&mut self, buffer: Buffer) -> Result<Vec<T>> {
        let count = self.sizing(buffer).map_or(0, |sizing| sizing.bytes as usize) / size_of::<T>();
        let memory: Vec<T> =
            bytemuck::try_zeroed_vec(count).map_err(|()| DeviceError::OutOfMemory)?;
        self.bytes += (memory.capacity() * size_of::<T>()) as u64;
        Ok(memory)
    }
}

/// Splits the first `count` items off a slice.
pub(crate) fn take_front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    slice.split_off_mut(..count).expect("the space was counted first")
}
