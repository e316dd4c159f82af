//! One pass's buffers and launches: trace, pack into whole lines, and download.

use bytemuck::Zeroable;
use kernels::layout::Ptr;
use kernels::pass::{Pass, Progress};
use kernels::ptx;
use kernels::trace::{
    BLOCK, BLOCKS_PER_SM, LOG_CHUNK_ROWS, LineSummary, MAX_SLICES, MIN_SLICE_SIZE, PACK_BLOCK,
};

use super::allocator::{Allocator, ptr_or_null};
use super::driver::{CudaDevice, DeviceMemory, Event, Kernel, LaunchConfig, Stream};
use super::model::{LogSlot, counters};
use super::resident::Resident;
use super::seeds::SeedBuffer;
use super::sort::Sorter;
use crate::backend::pass_queue::LaneUse;
use crate::device::Result;
use crate::job::Job;
use crate::memory::buffer::Buffer;
use crate::memory::plan::{Plan, Transfer};
use crate::memory::staging::StagingBuffer;
use crate::workload::Method;

/// Enough blocks for each multiprocessor to hide the packing kernel's scattered accesses.
const PACK_BLOCKS_PER_SM: u32 = 8;

/// The module of tracing kernels for point charges alone that suits a GPU.
pub(super) fn plain_module(gpu: &CudaDevice) -> &'static str {
    if gpu.capability.0 >= 8 { ptx::TRACE } else { ptx::TRACE_BEFORE_SM80 }
}

fn trace_module(gpu: &CudaDevice, job: &Job, method: Method) -> &'static str {
    match (job.field.grid_field(), job.field.response()) {
        (Some(_), _) => ptx::TRACE_GRID,
        (_, Some(_)) => ptx::TRACE_BODIES[method as usize],
        _ if job.workload.extended => ptx::TRACE_SHAPES[method as usize],
        _ => plain_module(gpu),
    }
}

/// The kernels for one job, with the arguments that all of its passes share.
pub(super) struct Kernels<'a> {
    gpu: &'a CudaDevice,
    pub job: &'a Job,
    plan: &'a Plan,
    shared: Pass,
    sorter: Option<Sorter>,
    init: Option<Kernel>,
    trace: Kernel,
    scan_knot_counts: Kernel,
    pack_knots: Kernel,
    report: Kernel,
}

impl<'a> Kernels<'a> {
    pub fn load(
        gpu: &'a CudaDevice,
        job: &'a Job,
        plan: &'a Plan,
        resident: &Resident,
        launch_cycles: u32,
    ) -> Result<Self> {
        let module = trace_module(gpu, job, plan.method);
        let (init, trace) = match plan.method {
            Method::Direct => (Some("init_direct"), "trace_direct"),
            Method::FarField => (Some("init_far_field"), "trace_far_field"),
            Method::Teams => (None, "trace_teams"),
        };
        let is_on_grid = job.field.grid_field().is_some();
        let shared = Pass {
            params: job.params,
            sources: resident.sources.ptr(),
            source_ids: resident.ids.ptr(),
            source_count: job.charges.len() as u32,
            far_field: resident
                .tree
                .as_ref()
                .map_or(Zeroable::zeroed(), |tree| tree.far_field(job.tree.corrections.len())),
            extended: ptr_or_null(&resident.shapes),
            // One buffer holds either.
            bodies: if is_on_grid { Ptr::NULL } else { ptr_or_null(&resident.bodies) },
            grid_field: if is_on_grid { ptr_or_null(&resident.bodies) } else { Ptr::NULL },
            packed_capacity: plan.capacity.knots() as u32,
            // Blocks that are not resident at once run in waves, each with its own clock.
            max_cycles: launch_cycles / plan.multiplicity.div_ceil(BLOCKS_PER_SM),
            ..Zeroable::zeroed()
        };
        Ok(Self {
            gpu,
            job,
            plan,
            shared,
            sorter: plan.sizing(Buffer::SeedSort).map(|_| Sorter::load(gpu)).transpose()?,
            init: init.map(|name| gpu.kernel(module, name)).transpose()?,
            trace: gpu.kernel(module, trace)?,
            scan_knot_counts: gpu.kernel(ptx::PACK, "scan_knot_counts")?,
            pack_knots: gpu.kernel(ptx::PACK, "pack_knots")?,
            report: gpu.kernel(ptx::PACK, "report_progress")?,
        })
    }

    /// The tracing kernel's grid, and the blocks in a team.
    fn trace_grid(&self, lines: u32) -> (LaunchConfig, u32) {
        if self.plan.method != Method::Teams {
            let blocks = self.plan.multiplicity * self.gpu.multiprocessors();
            return (LaunchConfig::new(blocks.min(lines.div_ceil(BLOCK)), BLOCK), 1);
        }
        let teams = lines.min(self.plan.capacity.teams as u32);
        let slices = self.shared.source_count.div_ceil(MIN_SLICE_SIZE).clamp(1, MAX_SLICES);
        let blocks = BLOCKS_PER_SM * self.gpu.multiprocessors();
        let largest = if self.gpu.has_cooperative_launch { slices.div_ceil(BLOCK / 32) } else { 1 };
        let team_size = (blocks / teams).clamp(1, largest);
        (
            LaunchConfig { blocks: teams * team_size, threads: BLOCK, cooperative: team_size > 1 },
            team_size,
        )
    }

    fn packs_to_host(&self) -> bool {
        self.plan.capacity.transfer == Transfer::ZeroCopy
    }

    fn reports_to_host(&self) -> bool {
        self.plan.capacity.transfer != Transfer::Pageable && self.gpu.maps_host_memory()
    }

    fn pack_grid(&self, lines: u32) -> LaunchConfig {
        LaunchConfig::new((PACK_BLOCKS_PER_SM * self.gpu.multiprocessors()).min(lines), PACK_BLOCK)
    }
}

/// The GPU's buffers for one pass in flight.
pub(super) struct PassMemory {
    pub stream: Stream,
    seed_sort: Option<DeviceMemory>,
    initial_states: Option<DeviceMemory>,
    partial_sums: Option<DeviceMemory>,
    ends: DeviceMemory,
    counters: DeviceMemory,
    checkpoints: DeviceMemory,
    log: DeviceMemory,
    /// The summaries, and then the knots unless those go straight to the host.
    packed: DeviceMemory,
    arguments: Pass,
}

/// What a traced pass has to send.
pub(super) struct PassOutput {
    pub lines: usize,
    /// The fraction that was used of the step log or of the packed knots, whichever is fuller.
    pub fill: f32,
    pub lane_use: LaneUse,
}

impl PassMemory {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self> {
        Ok(Self {
            stream: allocator.gpu.stream()?,
            seed_sort: allocator.if_planned(Buffer::SeedSort)?,
            initial_states: allocator.if_planned(Buffer::InitialStates)?,
            partial_sums: allocator.if_planned(Buffer::PartialSums)?,
            ends: allocator.on_device(Buffer::Ends)?,
            counters: allocator.on_device(Buffer::Counters)?,
            checkpoints: allocator.on_device(Buffer::Checkpoints)?,
            log: allocator.on_device(Buffer::Log)?,
            packed: allocator.on_device(Buffer::Packed)?,
            arguments: Zeroable::zeroed(),
        })
    }

    fn arguments(&self, kernels: &Kernels, seeds: &SeedBuffer) -> Pass {
        let (on_device, lines) = seeds.on_device();
        let chunk = (LOG_CHUNK_ROWS * 32) as usize;
        let slots = self.log.capacity::<LogSlot>() / chunk * chunk;
        let plane = |words_before: usize| self.log.ptr::<u32>().offset(words_before * slots);
        let [progress, blocks, teams, _] =
            counters(&kernels.plan.capacity).map(|words| words as usize);
        Pass {
            seeds: on_device,
            initial_states: ptr_or_null(&self.initial_states),
            ends: self.ends.ptr(),
            summaries: self.packed.ptr(),
            log_xy: plane(0).cast(),
            log_z: plane(2).cast(),
            log_tangent: plane(3),
            log_owner: plane(4),
            log_capacity: slots as u32,
            packed: self
                .packed
                .ptr::<LineSummary>()
                .offset(kernels.plan.capacity.lines as usize)
                .cast(),
            progress: self.counters.ptr(),
            block_knots: self.counters.ptr().offset(progress),
            barriers: self.counters.ptr().offset(progress + blocks),
            suspended: self.counters.ptr().offset(progress + blocks + teams),
            checkpoints: self.checkpoints.ptr(),
            partial_sums: ptr_or_null(&self.partial_sums),
            lines,
            team_size: kernels.trace_grid(lines).1,
            ..kernels.shared
        }
    }

    /// Queues the tracing of these seeds, between the two events that it returns.
    ///
    /// # Safety
    /// `seeds` is left alone until the stream has passed those events, or been waited for.
    pub unsafe fn start_trace(
        &mut self,
        kernels: &Kernels,
        seeds: &mut SeedBuffer,
    ) -> Result<[Event; 2]> {
        let (stream, mut pass) = (&self.stream, self.arguments(kernels, seeds));
        let (lines, progress) = (pass.lines, seeds.progress());
        pass.report =
            if kernels.reports_to_host() { kernels.gpu.mapped(progress)? } else { pass.progress };
        stream.zero(&self.counters)?;
        let began = stream.record_event()?;
        // Neighbouring seeds read the same leaves, and among bodies take the same branches.
        if let (Some(sorter), Some(scratch)) = (&kernels.sorter, &self.seed_sort) {
            pass.order = sorter.morton_order(stream, pass.seeds.cast(), lines, scratch)?.values;
        }
        if let Some(init) = &kernels.init {
            // SAFETY: the kernel takes a `Pass`, and touches no host memory.
            unsafe { stream.launch(init, LaunchConfig::covering(lines, BLOCK), pass) }?;
        }
        self.arguments = pass;
        // SAFETY: the caller keeps `seeds`.
        Ok([began, unsafe { self.launch(kernels) }?])
    }

    /// Reads the progress of a launch that has ended. If its time ran out, this queues the next, and
    /// returns the event at which that will have ended.
    ///
    /// # Safety
    /// As for [`Self::start_trace`], with the same `seeds`.
    pub unsafe fn resume(
        &mut self,
        kernels: &Kernels,
        seeds: &mut SeedBuffer,
    ) -> Result<Option<Event>> {
        if !kernels.reports_to_host() {
            self.stream.download(seeds.progress(), self.arguments.progress)?;
        }
        if seeds.progress()[0].next_launch <= self.arguments.launch {
            return Ok(None);
        }
        self.arguments.launch += 1;
        // SAFETY: the caller keeps `seeds`.
        unsafe { self.launch(kernels) }.map(Some)
    }

    /// Queues one launch of the tracer, and the packing that follows if that finishes the pass.
    ///
    /// # Safety
    /// The host memory that the pass reports to is left alone until the returned event.
    unsafe fn launch(&self, kernels: &Kernels) -> Result<Event> {
        let (stream, pass) = (&self.stream, self.arguments);
        let scan_grid = LaunchConfig::covering(pass.lines, PACK_BLOCK);
        // SAFETY: each of these kernels takes a `Pass`, whose only host memory the caller keeps.
        unsafe {
            stream.launch(&kernels.trace, kernels.trace_grid(pass.lines).0, pass)?;
            stream.launch(&kernels.scan_knot_counts, scan_grid, pass)?;
            if !kernels.packs_to_host() {
                stream.launch(&kernels.pack_knots, kernels.pack_grid(pass.lines), pass)?;
            }
            stream.launch(&kernels.report, LaunchConfig::new(1, 1), pass)?;
        }
        stream.record_event()
    }

    /// Queues the download of a traced pass's whole lines, between the two events that it returns.
    ///
    /// # Safety
    /// [`Self::resume`] has found the pass traced, and `staging` is left alone until `stream` has passed those events.
    pub unsafe fn start_download(
        &mut self,
        kernels: &Kernels,
        stream: &Stream,
        seeds: &mut SeedBuffer,
        staging: &mut StagingBuffer,
    ) -> Result<(PassOutput, [Event; 2])> {
        let pass = self.arguments;
        let Progress { log_used, lines_left, knots, warp_steps, lane_steps, .. } =
            seeds.progress()[0];
        let (lines, began) = ((pass.lines - lines_left) as usize, stream.record_event()?);
        // SAFETY: the caller keeps `staging`, and the kernel writes within `packed_capacity` of it.
        unsafe {
            let copied = if kernels.packs_to_host() { 0 } else { knots as usize };
            stream.start_download(staging.prefix_mut(copied), self.packed.ptr())?;
            if kernels.packs_to_host() {
                let mapped = Pass { packed: kernels.gpu.mapped(staging.parts_mut().0)?, ..pass };
                stream.launch(&kernels.pack_knots, kernels.pack_grid(pass.lines), mapped)?;
            }
        }
        let log_fill = log_used as f32 / pass.log_capacity as f32;
        let fill = log_fill.max(knots as f32 / pass.packed_capacity as f32);
        let lane_use = LaneUse { width: 32, steps: warp_steps.into(), active: lane_steps.into() };
        Ok((PassOutput { lines, fill, lane_use }, [began, stream.record_event()?]))
    }
}
