//! The CPU backend: every core, with sixteen lines in the lanes of each.

mod extended;
mod heads;
mod step;
mod trace;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use kernels::trace::{END_UNFINISHED, Tail};
use rayon::prelude::*;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
pub(crate) use trace::{LineRecord, LoggedKnot};

use crate::simd::LANES;
use self::step::{Ending, Stepper};
use crate::point_sum::{Resident, Summer};
use self::trace::Share;
use super::Backend;
use crate::device::DeviceError;
use crate::device::{Device, DeviceId};
use crate::job::Job;
use crate::memory::buffer::{Buffer, HostAllocator, carve};
use crate::memory::plan::Plan;
use crate::memory::staging::{HostMemory, Ring};
use crate::run::{Cancel, Feed, Outcome};

/// Lanes idle while a share's last lines finish, which costs little at this many lines.
const MAX_SHARE_LINES: usize = 1024;

/// Its name is left generic, since reading the real one takes longer than a small job.
pub(crate) fn describe() -> Result<Device, DeviceError> {
    let system =
        system(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()))?;
    let (total, free) = (system.total_memory(), system.available_memory());
    // A container's or a scheduler's limit binds before the machine's. Its file cache is reclaimable.
    let (total, free) = system.cgroup_limits().map_or((total, free), |limits| {
        (limits.total_memory, free.min(limits.total_memory.saturating_sub(limits.rss)))
    });
    let level = format!("{:?}", Level::new());
    Ok(Device {
        id: DeviceId::Cpu,
        name: "CPU".into(),
        uuid: "cpu".into(),
        capability: level.split('(').next().unwrap_or_default().to_uppercase(),
        clock_mhz: 0,
        memory_clock_mhz: 0,
        multiprocessors: rayon::current_num_threads() as u32,
        total_bytes: total,
        free_bytes: free,
        copy_engines: 0,
        integrated: true,
        maps_host_memory: true,
    })
}

pub(crate) fn describe_fully() -> Result<Device, DeviceError> {
    let mut device = describe()?;
    let system =
        system(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_frequency()))?;
    if let Some(cpu) = system.cpus().first() {
        (device.name, device.clock_mhz) = (cpu.brand().trim().into(), cpu.frequency() as u32);
    }
    Ok(device)
}

fn system(wanted: RefreshKind) -> Result<System, DeviceError> {
    System::new_with_specifics(wanted)
        .map_err(|error| DeviceError::Failed(format!("the system can't be queried: {error}")))
}

struct Memory {
    resident: Resident,
    records: Vec<LineRecord>,
    log: Vec<LoggedKnot>,
    ring: Ring,
}

#[derive(Default)]
pub(crate) struct Cpu(Option<Memory>);

impl Backend for Cpu {
    fn describe(&self) -> Result<Device, DeviceError> {
        describe()
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64, DeviceError> {
        let mut allocator = HostAllocator { buffers: &plan.buffers, bytes: 0 };
        let staging = (0..plan.room.staging_depth)
            .map(|_| Ok(Box::new(allocator.zeroed::<u32>(Buffer::Staging)?) as HostMemory));
        self.0 = Some(Memory {
            ring: Ring::new(staging.collect::<Result<_, DeviceError>>()?, &plan.room),
            resident: Resident::allocate(&mut allocator)?,
            records: allocator.zeroed(Buffer::Ends)?,
            log: allocator.zeroed(Buffer::Log)?,
        });
        Ok(allocator.bytes)
    }

    fn release(&mut self) {
        self.0 = None;
    }

    fn trace(&mut self, job: &Job, _: &Plan, feed: &mut Feed) -> Result<(), DeviceError> {
        self.trace_passes(job, feed, usize::MAX)
    }
}

impl Cpu {
    pub(crate) fn trace_passes(
        &mut self,
        job: &Job,
        feed: &mut Feed,
        most: usize,
    ) -> Result<(), DeviceError> {
        let memory = self.0.as_mut().expect("a worker allocates before it traces");
        // Faster workers may take every line while the tree is still being built.
        let abandoned = Cancel::new();
        let abandon = || {
            if !feed.has_work() {
                abandoned.cancel();
            }
            abandoned.is_cancelled()
        };
        memory.resident.load(&job.charges, &job.workload.tree_size(), &abandon)?;
        if abandoned.is_cancelled() {
            return Ok(());
        }
        for _ in 0..most {
            let Some(seeds) = feed.next_pass() else { break };
            let Some(outcome) = memory.pass(job, seeds, feed)? else { break };
            feed.deliver(outcome);
        }
        Ok(())
    }
}

impl Memory {
    /// `None` if the run is cancelled.
    fn pass(
        &mut self,
        job: &Job,
        seeds: Range<usize>,
        feed: &Feed,
    ) -> Result<Option<Outcome>, DeviceError> {
        let (began, cancel) = (feed.now(), feed.cancel());
        let share_lines = seeds.len().div_ceil(2 * rayon::current_num_threads());
        let share_lines = share_lines.clamp(LANES, MAX_SHARE_LINES);
        let (log_room, mut log) = (self.log.len(), &mut self.log[..]);
        let share_of = |(records, first_seed): (_, usize)| {
            let records: &mut [LineRecord] = records;
            let log = carve(&mut log, log_room * records.len() / seeds.len());
            Share { first_seed, records, log, logged: 0 }
        };
        let records = self.records[..seeds.len()].chunks_mut(share_lines);
        let mut shares: Vec<_> =
            records.zip(seeds.clone().step_by(share_lines)).map(share_of).collect();
        let resident = &self.resident;
        shares.par_iter_mut().with_max_len(1).try_for_each(|share| {
            let summer = Summer::new(resident.charges(&job.charges));
            let endings = [Ending { end: END_UNFINISHED, beyond: None }; LANES];
            let mut stepper = Stepper { job, ids: &resident.ids, summer, endings };
            dispatch!(Level::new(), simd => share.trace(simd, &mut stepper, cancel))
        })?;
        let kernel = began..feed.now();
        let Some(mut staged) = self.ring.take(cancel) else { return Ok(None) };
        let copy_began = feed.now();
        let (knots, tails) = staged.parts_mut();
        let (lines, packed_fill) = pack(&shares, knots, tails);
        let fills = shares.iter().map(|share| share.logged as f32 / share.log.len() as f32);
        let fill = fills.fold(packed_fill, f32::max);
        Ok(Some(Outcome { lines, staged, fill, kernel, copy: copy_began..feed.now() }))
    }
}

/// Packs lines up to the first that is unfinished or finds no room. Returns how many those are, and
/// the share of the room that they took.
fn pack(
    shares: &[Share],
    mut knots: &mut [crate::lines::Knot],
    tails: &mut [Tail],
) -> (usize, f32) {
    let room = knots.len();
    let (mut lines, mut knots_so_far, mut parts) = (0, 0, Vec::new());
    for share in shares {
        let (first_line, first_knot) = (lines, knots_so_far);
        for record in share.records.iter() {
            if record.end == END_UNFINISHED || (knots_so_far + record.knots) as usize > room {
                break;
            }
            knots_so_far += record.knots;
            tails[lines] = Tail { knots_so_far, end: record.end };
            lines += 1;
        }
        parts.push((
            share,
            lines - first_line,
            carve(&mut knots, (knots_so_far - first_knot) as usize),
        ));
        if lines - first_line < share.records.len() {
            break;
        }
    }
    parts.into_par_iter().for_each(|(share, lines, knots)| share.pack(lines, knots));
    (lines, knots_so_far as f32 / room as f32)
}
