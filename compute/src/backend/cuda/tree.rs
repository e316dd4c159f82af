//! Launches the kernels of `kernels/cuda/tree.cu`, which build the far field's octree.

use std::mem::offset_of;

use bytemuck::Zeroable;
use kernels::far_field::*;
use kernels::layout::Ptr;
use kernels::ptx;
use kernels::trace::Source;

use super::allocator::Allocator;
use super::driver::{DeviceMemory, Kernel, LaunchConfig, Stream};
use super::sort::Sorter;
use super::upload::Uploader;
use crate::device::Result;
use crate::far_field::{self, Boundaries, Builder, Entries, Level, Tables};
use crate::job::Job;
use crate::local_charges::PADDING;
use crate::memory::buffer::Buffer;

pub(super) struct Tree {
    children: DeviceMemory,
    lists: DeviceMemory,
    expansions: DeviceMemory,
    near: DeviceMemory,
    cell_info: DeviceMemory,
    first_tasks: DeviceMemory,
    /// For even and for odd levels.
    pending: [DeviceMemory; 2],
    tasks: [DeviceMemory; 2],
    counts: DeviceMemory,
    partials: DeviceMemory,
    shells: DeviceMemory,
    tables: DeviceMemory,
    usage: DeviceMemory,
    boundaries: DeviceMemory,
    clusters: DeviceMemory,
    proxies: DeviceMemory,
    sort: DeviceMemory,
    sorter: Sorter,
    gather_sources: Kernel,
    count_boundaries: Kernel,
    list_clusters: Kernel,
    make_proxies: Kernel,
    init_root: Kernel,
    p2m: Kernel,
    reduce_multipole: Kernel,
    count_near: Kernel,
    allocate_cells: Kernel,
    p2l: Kernel,
    l2l: Kernel,
}

impl Tree {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self> {
        let gpu = allocator.gpu;
        let kernel = |name| gpu.kernel(ptx::TREE, name);
        let tree = Self {
            children: allocator.on_device(Buffer::Children)?,
            lists: allocator.on_device(Buffer::Lists)?,
            expansions: allocator.on_device(Buffer::Expansions)?,
            near: allocator.on_device(Buffer::Near)?,
            cell_info: allocator.on_device(Buffer::CellInfo)?,
            first_tasks: allocator.on_device(Buffer::FirstTasks)?,
            pending: [allocator.on_device(Buffer::Pending)?, allocator.on_device(Buffer::Pending)?],
            tasks: [allocator.on_device(Buffer::Tasks)?, allocator.on_device(Buffer::Tasks)?],
            counts: allocator.on_device(Buffer::Counts)?,
            partials: allocator.on_device(Buffer::Partials)?,
            shells: allocator.on_device(Buffer::Shells)?,
            tables: allocator.on_device(Buffer::Tables)?,
            usage: allocator.on_device(Buffer::Usage)?,
            boundaries: allocator.on_device(Buffer::Boundaries)?,
            clusters: allocator.on_device(Buffer::Clusters)?,
            proxies: allocator.on_device(Buffer::Proxies)?,
            sort: allocator.on_device(Buffer::ChargeSort)?,
            sorter: Sorter::load(gpu)?,
            gather_sources: kernel("gather_sources")?,
            count_boundaries: kernel("count_boundaries")?,
            list_clusters: kernel("list_clusters")?,
            make_proxies: kernel("make_proxies")?,
            init_root: kernel("init_root")?,
            p2m: kernel("p2m")?,
            reduce_multipole: kernel("reduce_multipole")?,
            count_near: kernel("count_near")?,
            allocate_cells: kernel("allocate_cells")?,
            p2l: kernel("p2l")?,
            l2l: kernel("l2l")?,
        };
        gpu.stream()?.upload(tree.tables.ptr(), std::slice::from_ref(Tables::get()))?;
        Ok(tree)
    }

    pub fn far_field(&self, corrections: usize) -> FarField {
        FarField {
            children: self.children.ptr(),
            lists: self.lists.ptr(),
            expansions: self.expansions.ptr(),
            near: self.near.ptr(),
            corrections: corrections as u64,
        }
    }

    /// Sorts the job's charges into `sources` and `ids`, builds their tree, and waits for it.
    pub fn build(
        &self,
        stream: &Stream,
        job: &Job,
        uploader: &mut Uploader,
        sources: Ptr<Source>,
        ids: Ptr<u32>,
    ) -> Result {
        let count = job.charges.len();
        // The unsorted charges borrow the near lists' buffer, which is not in use yet.
        let mut gather = GatherArgs { sources, ids, count: count as u64, ..Zeroable::zeroed() };
        gather.unsorted = self.near.ptr();
        uploader.upload(stream, gather.unsorted, count, |k| job.tree.charges.source(k))?;
        if let Some(merged) = job.charges.merged_ids() {
            gather.unsorted_ids = gather.unsorted.offset(count).cast();
            stream.upload(gather.unsorted_ids, &merged)?;
        }
        let count = count as u32;
        let sorted = self.sorter.morton_order(stream, gather.unsorted.cast(), count, &self.sort)?;
        gather.order = sorted.values;
        let grid = LaunchConfig::covering(count + 1, BUILD_BLOCK);
        // SAFETY: the kernel takes a `GatherArgs`, which points to device memory alone.
        unsafe { stream.launch(&self.gather_sources, grid, gather) }?;

        let charges = ClusterArgs {
            codes: sorted.keys,
            sources,
            boundaries: self.boundaries.ptr(),
            clusters: self.clusters.ptr(),
            proxies: self.proxies.ptr(),
            source_count: count,
            two_d: job.params.two_d,
            ..Zeroable::zeroed()
        };
        let mut builder = CudaBuilder { tree: self, stream, charges, proxy_count: 0 };
        far_field::build(&mut builder, &far_field::capacity(&job.workload))?;
        stream.synchronize()
    }
}

struct CudaBuilder<'a> {
    tree: &'a Tree,
    stream: &'a Stream,
    charges: ClusterArgs,
    proxy_count: u32,
}

impl CudaBuilder<'_> {
    fn arguments(&self, level: &Level) -> SplitArgs {
        let (tree, own) = (self.tree, level.number as usize % 2);
        let table = |offset| tree.tables.ptr::<u8>().offset(offset);
        let (sources, clusters, source_count) = match level.entries {
            Entries::Charges => (self.charges.sources, Ptr::NULL, self.charges.source_count),
            _ => (self.charges.proxies, self.charges.clusters, self.proxy_count),
        };
        SplitArgs {
            tree: tree.far_field(0),
            sources,
            clusters,
            cell_info: tree.cell_info.ptr(),
            first_tasks: tree.first_tasks.ptr(),
            pending: tree.pending[1 - own].ptr(),
            next_pending: tree.pending[own].ptr(),
            tasks: tree.tasks[1 - own].ptr(),
            next_tasks: tree.tasks[own].ptr(),
            counts: tree.counts.ptr(),
            partials: tree.partials.ptr(),
            shells: tree.shells.ptr(),
            normalisation: table(offset_of!(Tables, normalisation)).cast(),
            shifts: table(offset_of!(Tables, shifts)).cast(),
            shifted_terms: table(offset_of!(Tables, shifted_terms)).cast(),
            parities: table(offset_of!(Tables, parities)).cast(),
            usage: tree.usage.ptr(),
            task_capacity: tree.tasks[own].capacity::<Task>() as u32,
            source_count,
            task_count: level.before.tasks,
            first_cell: level.cells.start,
            cell_count: level.cells.len() as u32,
            side: level.side,
            inv_side: level.side.recip(),
            leaf_size: 0,
            two_d: self.charges.two_d,
            opens_clusters: (level.entries == Entries::LastProxies).into(),
        }
    }

    fn launch(&self, kernel: &Kernel, threads: u32, split: SplitArgs) -> Result {
        // SAFETY: every kernel that comes here takes a `SplitArgs`, which points to device memory alone.
        unsafe { self.stream.launch(kernel, LaunchConfig::covering(threads, BUILD_BLOCK), split) }
    }
}

impl Builder for CudaBuilder<'_> {
    fn count_boundaries(&mut self) -> Result<Boundaries> {
        let (charges, mut counts) = (self.charges, Boundaries::default());
        self.stream.upload(charges.boundaries, &counts)?;
        let of_charges = LaunchConfig::covering(charges.source_count, 4 * BUILD_BLOCK);
        // SAFETY: the kernel takes a `ClusterArgs`, which points to device memory alone.
        unsafe { self.stream.launch(&self.tree.count_boundaries, of_charges, charges) }?;
        self.stream.download(&mut counts, charges.boundaries)?;
        Ok(counts)
    }

    fn make_proxies(&mut self, level: u32, count: u32) -> Result {
        let (charges, stream) = (ClusterArgs { level, ..self.charges }, self.stream);
        let of_charges = LaunchConfig::covering(charges.source_count, BUILD_BLOCK);
        // SAFETY: as in `count_boundaries`.
        unsafe { stream.launch(&self.tree.list_clusters, of_charges, charges) }?;
        let distant = Cluster { centre: PADDING.at, first: charges.source_count };
        let mut clusters = vec![distant; count as usize + 1];
        stream.download(&mut clusters[..count as usize], charges.clusters)?;
        clusters.sort_unstable_by_key(|cluster| cluster.first);
        stream.upload(charges.clusters, &clusters)?;
        self.proxy_count = count * PROXIES;
        stream.upload(charges.proxies.offset(self.proxy_count as usize), &[PADDING])?;
        // SAFETY: as in `count_boundaries`.
        unsafe { stream.launch(&self.tree.make_proxies, LaunchConfig::new(count, 32), charges) }
    }

    fn init_root(&mut self, level: &Level, count: u32) -> Result {
        let root = self.arguments(level);
        self.launch(&self.tree.init_root, count, root)?;
        self.launch(&self.tree.p2m, root.task_count * 32, root)?;
        self.launch(&self.tree.reduce_multipole, 1, root)
    }

    fn count_near(&mut self, level: &Level) -> Result {
        let split = self.arguments(level);
        self.launch(&self.tree.count_near, split.task_count * 32, split)
    }

    fn allocate_cells(&mut self, level: &Level, usage: Usage, leaf_size: u32) -> Result<Usage> {
        let (split, mut usage) = (SplitArgs { leaf_size, ..self.arguments(level) }, [usage]);
        self.stream.upload(split.usage, &usage)?;
        self.launch(&self.tree.allocate_cells, split.cell_count, split)?;
        self.stream.download(&mut usage, split.usage)?;
        Ok(usage[0])
    }

    fn expand(&mut self, level: &Level) -> Result {
        let split = self.arguments(level);
        let of_cells = LaunchConfig::new(split.cell_count / 8, 8 * TERMS as u32);
        // SAFETY: as in `launch`.
        unsafe {
            self.stream.launch(&self.tree.p2l, LaunchConfig::new(split.task_count, 32), split)?;
            self.stream.launch(&self.tree.l2l, of_cells, split)
        }
    }
}
