//! Launches the far field's build.

use bytemuck::Zeroable;
use kernels::far_field::{BUILD_BLOCK, FarField, Gather, Split, TASK_ENTRIES, TERMS, Task, Usage};
use kernels::layout::Ptr;
use kernels::ptx;
use kernels::trace::Source;

use super::allocator::Allocator;
use super::driver::{DeviceMemory, LaunchConfig, Kernel, Stream};
use super::sort::Sorter;
use crate::device::DeviceError;
use crate::far_field::{self, Builder, FIRST_LEVEL, Level, Tables};
use crate::job::Job;
use crate::memory::buffer::Buffer;

pub(super) struct Tree {
    children: DeviceMemory,
    lists: DeviceMemory,
    expansions: DeviceMemory,
    near: DeviceMemory,
    sites: DeviceMemory,
    first_tasks: DeviceMemory,
    /// For even and for odd levels.
    pending: [DeviceMemory; 2],
    tasks: [DeviceMemory; 2],
    counts: DeviceMemory,
    spare_sums: DeviceMemory,
    tables: DeviceMemory,
    usage: DeviceMemory,
    sort: DeviceMemory,
    sorter: Sorter,
    kernels: Kernels,
}

struct Kernels {
    gather_sources: Kernel,
    plant_root: Kernel,
    sum_moments: Kernel,
    finish_multipole: Kernel,
    count_near: Kernel,
    tally: Kernel,
    expand: Kernel,
    inherit: Kernel,
}

impl Tree {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self, DeviceError> {
        let gpu = allocator.gpu;
        let kernel = |name| gpu.kernel(ptx::TREE, name);
        let tree = Self {
            children: allocator.on_device(Buffer::Children)?,
            lists: allocator.on_device(Buffer::Lists)?,
            expansions: allocator.on_device(Buffer::Expansions)?,
            near: allocator.on_device(Buffer::Near)?,
            sites: allocator.on_device(Buffer::Sites)?,
            first_tasks: allocator.on_device(Buffer::FirstTasks)?,
            pending: [allocator.on_device(Buffer::Pending)?, allocator.on_device(Buffer::Pending)?],
            tasks: [allocator.on_device(Buffer::Tasks)?, allocator.on_device(Buffer::Tasks)?],
            counts: allocator.on_device(Buffer::Counts)?,
            spare_sums: allocator.on_device(Buffer::SpareSums)?,
            tables: allocator.on_device(Buffer::Tables)?,
            usage: allocator.on_device(Buffer::Usage)?,
            sort: allocator.on_device(Buffer::ChargeSort)?,
            sorter: Sorter::load(gpu)?,
            kernels: Kernels {
                gather_sources: kernel("gather_sources")?,
                plant_root: kernel("plant_root")?,
                sum_moments: kernel("sum_moments")?,
                finish_multipole: kernel("finish_multipole")?,
                count_near: kernel("count_near")?,
                tally: kernel("tally")?,
                expand: kernel("expand")?,
                inherit: kernel("inherit")?,
            },
        };
        gpu.stream()?.upload(tree.tables.ptr(), std::slice::from_ref(Tables::get()))?;
        Ok(tree)
    }

    pub fn far_field(&self) -> FarField {
        FarField {
            children: self.children.ptr(),
            lists: self.lists.ptr(),
            expansions: self.expansions.ptr(),
            near: self.near.ptr(),
        }
    }

    /// Sorts the job's charges into `sources` and `ids`, builds their tree, and waits for it.
    pub fn build(
        &self,
        stream: &Stream,
        job: &Job,
        unsorted: &[Source],
        sources: Ptr<Source>,
        ids: Ptr<u32>,
    ) -> Result<(), DeviceError> {
        let count = job.charges.len();
        // The unsorted charges borrow the room of the near lists, which aren't made yet.
        let mut gather = Gather {
            unsorted: self.near.ptr(),
            sources,
            ids,
            count: count as u64,
            ..Zeroable::zeroed()
        };
        stream.upload(gather.unsorted, &unsorted[..count])?;
        if let Some(merged) = job.charges.merged_ids() {
            gather.unsorted_ids = gather.unsorted.offset(count).cast();
            stream.upload(gather.unsorted_ids, &merged)?;
        }
        let count = count as u32;
        gather.order =
            self.sorter.morton_order(stream, gather.unsorted.cast(), count, &self.sort)?;
        // SAFETY: the kernel takes a `Gather`, which points to device memory alone.
        unsafe {
            stream.launch(
                &self.kernels.gather_sources,
                LaunchConfig::covering(count + 1, BUILD_BLOCK),
                gather,
            )
        }?;

        let mut splitter = Splitter { tree: self, stream, sources, count };
        let root = Split {
            first_cell: FIRST_LEVEL.start,
            ..splitter.arguments(1, count.div_ceil(TASK_ENTRIES))
        };
        splitter.launch(&self.kernels.plant_root, count, root)?;
        splitter.launch(&self.kernels.sum_moments, root.task_count * 32, root)?;
        splitter.launch(&self.kernels.finish_multipole, 1, root)?;
        far_field::build(&mut splitter, &far_field::size(&job.workload))?;
        stream.synchronize()
    }
}

struct Splitter<'a> {
    tree: &'a Tree,
    stream: &'a Stream,
    sources: Ptr<Source>,
    count: u32,
}

impl Splitter<'_> {
    fn arguments(&self, level: u32, task_count: u32) -> Split {
        let (tree, own) = (self.tree, level as usize % 2);
        Split {
            tree: tree.far_field(),
            sources: self.sources,
            sites: tree.sites.ptr(),
            first_tasks: tree.first_tasks.ptr(),
            pending: tree.pending[1 - own].ptr(),
            next_pending: tree.pending[own].ptr(),
            tasks: tree.tasks[1 - own].ptr(),
            next_tasks: tree.tasks[own].ptr(),
            counts: tree.counts.ptr(),
            spare_sums: tree.spare_sums.ptr(),
            tables: tree.tables.ptr(),
            usage: tree.usage.ptr(),
            task_capacity: tree.tasks[own].capacity::<Task>() as u32,
            source_count: self.count,
            task_count,
            ..Zeroable::zeroed()
        }
    }

    fn arguments_for(&self, level: &Level) -> Split {
        Split {
            first_cell: level.cells.start,
            cell_count: level.cells.len() as u32,
            side: level.side,
            per_side: level.side.recip(),
            ..self.arguments(level.number, level.before.tasks)
        }
    }

    fn launch(&self, kernel: &Kernel, threads: u32, split: Split) -> Result<(), DeviceError> {
        // SAFETY: every kernel that comes here takes a `Split`, which points to device memory alone.
        unsafe { self.stream.launch(kernel, LaunchConfig::covering(threads, BUILD_BLOCK), split) }
    }
}

impl Builder for Splitter<'_> {
    fn count(&mut self, level: &Level) -> Result<(), DeviceError> {
        self.launch(
            &self.tree.kernels.count_near,
            level.before.tasks * 32,
            self.arguments_for(level),
        )
    }

    fn tally(&mut self, level: &Level, usage: Usage, leaf_size: u32) -> Result<Usage, DeviceError> {
        let (split, mut usage) = (Split { leaf_size, ..self.arguments_for(level) }, [usage]);
        self.stream.upload(split.usage, &usage)?;
        self.launch(&self.tree.kernels.tally, split.cell_count, split)?;
        self.stream.download(&mut usage, split.usage)?;
        Ok(usage[0])
    }

    fn expand(&mut self, level: &Level) -> Result<(), DeviceError> {
        let split = self.arguments_for(level);
        self.launch(&self.tree.kernels.expand, split.task_count * 32, split)?;
        let blocks = split.cell_count.div_ceil(BUILD_BLOCK / TERMS as u32);
        // SAFETY: as in `launch`, whose count of threads could overflow here.
        unsafe {
            self.stream.launch(&self.tree.kernels.inherit, LaunchConfig::new(blocks, BUILD_BLOCK), split)
        }
    }
}
