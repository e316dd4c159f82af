//! Every buffer that a backend allocates, and its size.

use kernels::far_field::{List, Site, TERMS, Task, Usage};
use kernels::trace::{
    LOG_RUN, Launch, MAX_STEPS, PACK_BLOCK, PackedKnot, Progress, Share, Source, Start,
    TEAM_SLICES, TILE, Tail,
};
use bytemuck::Zeroable;
use serde::Serialize;
use crate::device::DeviceError;

use super::plan::Transfer;
use crate::backend::cpu::{LineRecord, LoggedKnot};
use crate::far_field::Tables;
use crate::workload::{Method, Workload};

/// Device allocations are aligned to this, and so are sizes on the CPU, for one rule.
const ALIGNMENT: u64 = 256;
/// The step log's planes: xy, z, tangent and owner.
pub(crate) const LOG_SLOT_BYTES: u64 = 8 + 4 + 4 + 4;
/// A warp's row has holes where a step was rejected or a lane had no line.
const LOG_SLOTS_PER_KNOT: u64 = 2;
/// More passes than this in flight on a card overlap no better.
const MAX_PASSES_IN_FLIGHT: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Buffer {
    Charges,
    ChargeIds,
    ChargeUpload,
    Extended,
    Solver,
    Bodies,
    ChargeSort,
    Children,
    Lists,
    Expansions,
    Near,
    Sites,
    FirstTasks,
    Pending,
    Tasks,
    Counts,
    SpareSums,
    Tables,
    Usage,
    SeedUpload,
    Starts,
    SeedSort,
    Launches,
    Ends,
    Counters,
    Shares,
    Log,
    Packed,
    Staging,
}

/// Whose memory a buffer takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Device,
    /// Host memory that a card can reach directly.
    Pinned,
    Host,
}

impl Buffer {
    /// What users see it under. Buffers with one purpose share a name.
    pub fn name(self) -> &'static str {
        use Buffer::*;
        match self {
            Charges | ChargeIds => "charges",
            ChargeUpload => "charge upload",
            Extended | Bodies => "shapes and bodies",
            Solver => "Poisson solver",
            ChargeSort | SeedSort => "sort scratch",
            Children | Lists | Expansions => "tree cells",
            Near => "near lists",
            Sites | FirstTasks | Pending | Tasks | Counts | SpareSums | Tables | Usage => {
                "tree scratch"
            }
            SeedUpload => "seed upload",
            Starts | Launches | Ends | Counters | Shares => "line state",
            Log => "step log",
            Packed => "packed lines",
            Staging => "staging buffers",
        }
    }
}

/// `copies` buffers of `bytes` each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sizing {
    pub buffer: Buffer,
    pub place: Place,
    pub bytes: u64,
    pub copies: u64,
}

impl Sizing {
    pub fn total(&self) -> u64 {
        self.bytes.saturating_mul(self.copies)
    }
}

/// Sizes saturate, so that an absurd job is refused as too large and never wraps round.
fn array<T>(buffer: Buffer, count: u64) -> Sizing {
    let bytes = count.saturating_mul(size_of::<T>() as u64);
    let bytes = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(u64::MAX);
    Sizing { buffer, place: Place::Device, bytes, copies: 1 }
}

fn on_host(sizing: Sizing) -> Sizing {
    Sizing { place: Place::Host, ..sizing }
}

/// What stays for the whole job.
pub(crate) fn resident(workload: &Workload, cuda: bool) -> Vec<Sizing> {
    // One spare place holds the charge that pads near lists.
    let padded = workload.charges.saturating_add(TILE.into()) / u64::from(TILE) * u64::from(TILE);
    let mut all =
        vec![array::<Source>(Buffer::Charges, padded), array::<u32>(Buffer::ChargeIds, padded)];
    if workload.solver_bytes > 0 {
        all.push(on_host(array::<u8>(Buffer::Solver, workload.solver_bytes)));
    }
    if workload.method(cuda) == Method::FarField {
        all.extend(tree(workload, padded, cuda));
    }
    if !cuda {
        return all.into_iter().map(on_host).collect();
    }
    all.push(on_host(array::<Source>(Buffer::ChargeUpload, padded)));
    if workload.table_bytes > 0 {
        all.push(array::<u8>(Buffer::Bodies, workload.table_bytes));
    }
    if workload.extended_bytes > 0 {
        all.push(array::<u8>(Buffer::Extended, workload.extended_bytes));
    }
    all
}

fn tree(workload: &Workload, padded: u64, cuda: bool) -> Vec<Sizing> {
    let size = workload.tree_size();
    let twice = |sizing| Sizing { copies: 2, ..sizing };
    let mut all = vec![
        array::<u32>(Buffer::Children, size.cells),
        array::<List>(Buffer::Lists, size.cells),
        array::<[f32; TERMS]>(Buffer::Expansions, size.cells),
        array::<u32>(Buffer::Near, size.near),
        array::<Site>(Buffer::Sites, size.cells),
        twice(array::<u32>(Buffer::Pending, size.pending)),
    ];
    if cuda {
        all.extend([
            array::<[u32; 6]>(Buffer::ChargeSort, padded),
            array::<u32>(Buffer::FirstTasks, size.cells),
            twice(array::<Task>(Buffer::Tasks, size.tasks())),
            array::<[u32; 16]>(Buffer::Counts, size.tasks()),
            array::<[f32; 8 * TERMS]>(Buffer::SpareSums, size.spare_sums()),
            array::<Tables>(Buffer::Tables, 1),
            array::<Usage>(Buffer::Usage, 1),
        ]);
    } else {
        all.push(array::<[u64; 2]>(Buffer::ChargeSort, padded));
    }
    all
}

/// The room that a pass has, and how many passes there is room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Room {
    pub lines: u64,
    pub knots_per_line: u64,
    pub staging_depth: u64,
    /// Passes whose seeds a card holds at once.
    pub seed_depth: u64,
    /// Teams that sum at once.
    pub teams: u64,
    pub transfer: Transfer,
}

impl Room {
    /// Any one line fits, so a pass that is cut short often enough gets through.
    pub(crate) fn knots(&self) -> u64 {
        self.lines.saturating_mul(self.knots_per_line).max(u64::from(MAX_STEPS) + 2)
    }

    /// The `u32` counters that a pass clears: its progress, the packing blocks and the teams' barriers.
    pub(crate) fn counters(&self) -> [u64; 3] {
        [size_of::<Progress>() as u64 / 4, self.lines.div_ceil(PACK_BLOCK.into()), self.teams]
    }

    /// What passes work in.
    pub(crate) fn buffers(&self, method: Method, cuda: bool) -> Vec<Sizing> {
        let staging =
            Sizing { copies: self.staging_depth, ..self.batch(Buffer::Staging, self.knots()) };
        if !cuda {
            let log = array::<LoggedKnot>(Buffer::Log, self.knots());
            return [array::<LineRecord>(Buffer::Ends, self.lines), log, staging]
                .map(on_host)
                .into();
        }
        let host = if self.transfer == Transfer::Pageable { Place::Host } else { Place::Pinned };
        let copies = self.staging_depth.min(MAX_PASSES_IN_FLIGHT);
        let in_flight = self.card_pass(method).into_iter().map(|one| Sizing { copies, ..one });
        // Seeds go up many passes ahead. One spare place brings a pass's progress back.
        let seeds =
            |buffer, lines| Sizing { copies: self.seed_depth, ..array::<Start>(buffer, lines) };
        let pinned = [seeds(Buffer::SeedUpload, self.lines + 1), staging];
        let pinned = pinned.map(|sizing| Sizing { place: host, ..sizing });
        in_flight.chain([seeds(Buffer::Starts, self.lines)]).chain(pinned).collect()
    }

    fn card_pass(&self, method: Method) -> Vec<Sizing> {
        let longest_line = u64::from((MAX_STEPS + LOG_RUN) * 32);
        let slots = self.knots().saturating_mul(LOG_SLOTS_PER_KNOT).max(longest_line);
        let mut all = vec![
            array::<[PackedKnot; 2]>(Buffer::Ends, self.lines),
            array::<u32>(Buffer::Counters, self.counters().iter().sum()),
            array::<[u8; LOG_SLOT_BYTES as usize]>(Buffer::Log, slots),
        ];
        all.push(match method {
            Method::Teams => array::<[Share; 2 * TEAM_SLICES as usize]>(Buffer::Shares, self.teams),
            Method::Direct | Method::FarField => array::<Launch>(Buffer::Launches, self.lines),
        });
        if method == Method::FarField {
            all.push(array::<[u32; 6]>(Buffer::SeedSort, self.lines));
        }
        let is_packed_here = self.transfer != Transfer::ZeroCopy;
        all.push(self.batch(Buffer::Packed, if is_packed_here { self.knots() } else { 0 }));
        all
    }

    /// Tails and then knots, side by side so that one copy takes both.
    fn batch(&self, buffer: Buffer, knots: u64) -> Sizing {
        let tails = self.lines.saturating_mul(size_of::<Tail>() as u64);
        array::<u8>(
            buffer,
            knots.saturating_mul(size_of::<PackedKnot>() as u64).saturating_add(tails),
        )
    }
}

/// Allocates buffers at their planned sizes, and counts what it has handed out.
pub(crate) struct HostAllocator<'a> {
    pub buffers: &'a [Sizing],
    pub bytes: u64,
}

impl HostAllocator<'_> {
    pub fn plans(&self, buffer: Buffer) -> Option<&Sizing> {
        self.buffers.iter().find(|sizing| sizing.buffer == buffer)
    }

    pub fn zeroed<T: Zeroable>(&mut self, buffer: Buffer) -> Result<Vec<T>, DeviceError> {
        let bytes = self.plans(buffer).map_or(0, |sizing| sizing.bytes as usize);
        let memory: Vec<T> =
            bytemuck::try_zeroed_vec(bytes / size_of::<T>()).map_err(|()| DeviceError::OutOfMemory)?;
        self.bytes += (memory.capacity() * size_of::<T>()) as u64;
        Ok(memory)
    }
}

/// Takes the first `count` items off a slice.
pub(crate) fn carve<'a, T>(room: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    room.split_off_mut(..count).expect("the room was counted first")
}
