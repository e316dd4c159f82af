//! What the planner knows of a CUDA device. It needs no driver, so a job can be planned for a GPU
//! that is not there.

use kernels::far_field::{SHELL_TERMS, TERMS, Task, Usage};
use kernels::pass::{CHECKPOINT_WORDS, Progress};
use kernels::trace::*;

use super::bodies;
use crate::device::Device;
use crate::far_field::{self, Boundaries, Tables};
use crate::job::Job;
use crate::memory::buffer::{Buffer, MemorySpace, Sizing, padded_charges, scene_buffers};
use crate::memory::model::{BackendModel, PassCapacity, Transfer};
use crate::workload::{Costs, Method, Workload};

/// The step log's planes: xy, z, tangent and owner.
pub(super) type LogSlot = [u8; 8 + 4 + 4 + 4];
/// A merge sort's two sets of a key and a value.
type SortItem = [u8; 2 * (8 + 4)];
/// A warp's row has holes where a step was rejected or a lane had no line.
const LOG_SLOTS_PER_KNOT: u64 = 2;
/// More passes than this in flight overlap no better.
const MAX_PASSES_IN_FLIGHT: u64 = 4;
/// Among bodies a pass's slowest line takes many times as long as the rest, so more are needed.
const MAX_PASSES_AMONG_BODIES: u64 = 8;
/// Charges are uploaded in parts, since page-locking memory for all of them would take longer.
const MAX_CHARGES_IN_TRANSIT: u64 = 1 << 18;
/// The most of a solver's vector that is on its way to or from the device.
pub(super) const SOLVER_STAGING_BYTES: usize = 8 << 20;

pub(crate) const MODEL: BackendModel = BackendModel {
    costs: Costs {
        lines_to_fill_device: 65_536.0,
        // A launch can stop only between steps, and a block takes about 0.25 s for one among so many.
        max_direct_charges: 1 << 22,
        // A team's charges come from global memory and not from a shared tile, and each sum ends at
        // a barrier.
        team_sum: |charges| {
            (charges >= MIN_SLICE_SIZE.into()).then_some(charges as f64 * 3.5 + 1e4)
        },
        max_team_lines_among_bodies: Some(2048),
        tree_setup: 1e9,
        tree_insertion: 4600.0,
        tree_lookup: 110.0,
    },
    pairs_per_second: 12e9,
    block_size: BLOCK as u64,
    multiplicity: BLOCKS_PER_SM as u64,
    max_grids: 1,
    max_step_seconds: 0.25,
    max_preview_lines: 1 << 15,
    transfer,
    resident_buffers,
    pass_buffers,
};

pub(crate) fn with_upload_sizes(job: &Job) -> Workload {
    let body_bytes =
        bodies::planned_bytes(job) + job.field.grid_field().map_or(0, |it| it.tracer_bytes());
    Workload { body_bytes, shape_bytes: size_of_val(&*job.shapes) as u64, ..job.workload }
}

/// The `u32` counters that a pass clears: its progress, the packing blocks' knots, the teams'
/// barriers, and the words that tell which warps or teams ran out of time.
pub(super) fn counters(capacity: &PassCapacity) -> [u64; 4] {
    let PassCapacity { lines, teams, .. } = *capacity;
    let progress = size_of::<Progress>() as u64 / 4;
    [progress, lines.div_ceil(PACK_BLOCK.into()), teams, teams.max(lines.div_ceil(32))]
}

fn transfer(device: &Device, wanted: Option<Transfer>) -> Transfer {
    match wanted {
        Some(Transfer::ZeroCopy) if !device.maps_host_memory => Transfer::Pinned,
        Some(wanted) => wanted,
        None if device.integrated && device.maps_host_memory => Transfer::ZeroCopy,
        None => Transfer::Pinned,
    }
}

fn resident_buffers(workload: &Workload) -> Vec<Sizing> {
    let (mut all, padded) =
        (scene_buffers(workload, workload.method(&MODEL.costs)), padded_charges(workload));
    if workload.method(&MODEL.costs) == Method::FarField {
        let tree = far_field::capacity(workload);
        all.extend(far_field::buffers(&tree));
        all.extend([
            Buffer::ChargeSort.array::<SortItem>(padded),
            Buffer::FirstTasks.array::<u32>(tree.cells),
            Buffer::Tasks.array::<Task>(tree.tasks()).times(2),
            Buffer::Counts.array::<[u32; 16]>(tree.tasks()),
            Buffer::Partials.array::<[f32; 8 * TERMS]>(tree.partials()),
            Buffer::Shells.array::<[f32; SHELL_TERMS]>(tree.tasks()),
            Buffer::Tables.array::<Tables>(1),
            Buffer::Usage.array::<Usage>(1),
            Buffer::Boundaries.array::<Boundaries>(1),
        ]);
    }
    let bodies = Buffer::Bodies.array::<u8>(workload.body_bytes);
    let extended = [bodies, Buffer::Shapes.array::<u8>(workload.shape_bytes)];
    all.extend(extended.into_iter().filter(|sizing| sizing.bytes > 0));
    all
}

fn pass_buffers(capacity: &PassCapacity, workload: &Workload) -> Vec<Sizing> {
    let in_flight = match workload.has_bodies {
        true => capacity.seed_depth.min(MAX_PASSES_AMONG_BODIES),
        false => capacity.staging_depth.min(MAX_PASSES_IN_FLIGHT),
    };
    let on_device = one_pass(capacity, workload).into_iter().map(|sizing| sizing.times(in_flight));
    // Seeds go up many passes ahead. Spare slots bring a pass's progress back.
    let progress_slots = size_of::<Progress>().div_ceil(size_of::<LocalSeed>()) as u64;
    let seeds = |buffer: Buffer, lines| buffer.array::<LocalSeed>(lines).times(capacity.seed_depth);
    let is_pageable = capacity.transfer == Transfer::Pageable;
    let space = if is_pageable { MemorySpace::Host } else { MemorySpace::Pinned };
    let on_host = [
        Buffer::ChargeUpload.array::<Source>(padded_charges(workload).min(MAX_CHARGES_IN_TRANSIT)),
        seeds(Buffer::SeedUpload, capacity.lines + progress_slots),
        capacity.staging(),
    ];
    let on_host = on_host.map(|sizing| Sizing { space, ..sizing });
    on_device.chain([seeds(Buffer::Seeds, capacity.lines)]).chain(on_host).collect()
}

fn one_pass(capacity: &PassCapacity, workload: &Workload) -> Vec<Sizing> {
    let method = workload.method(&MODEL.costs);
    let longest_line = u64::from((MAX_STEPS + LOG_CHUNK_ROWS) * 32);
    let slots = capacity.knots().saturating_mul(LOG_SLOTS_PER_KNOT).max(longest_line);
    let mut all = vec![
        Buffer::Ends.array::<[PackedKnot; 2]>(capacity.lines),
        Buffer::Counters.array::<u32>(counters(capacity).iter().sum()),
        Buffer::Checkpoints.array::<[u32; CHECKPOINT_WORDS]>(capacity.lines),
        Buffer::Log.array::<LogSlot>(slots),
    ];
    all.push(match method {
        Method::Teams => {
            Buffer::PartialSums.array::<[PartialSum; 2 * MAX_SLICES as usize]>(capacity.teams)
        }
        Method::Direct | Method::FarField => {
            Buffer::InitialStates.array::<InitialState>(capacity.lines)
        }
    });
    if method == Method::FarField || method == Method::Direct && workload.has_bodies {
        all.push(Buffer::SeedSort.array::<SortItem>(capacity.lines));
    }
    let knots = if capacity.transfer == Transfer::ZeroCopy { 0 } else { capacity.knots() };
    all.push(capacity.batch(Buffer::Packed, knots));
    all
}
