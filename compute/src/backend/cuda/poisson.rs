//! Multigrid on a GPU, which builds every level's matrix itself.

use bytemuck::{Pod, Zeroable};
use kernels::layout::Ptr;
use kernels::poisson::{
    Assembly, CgStep, LevelArrays, MAX_PARTIAL_SUMS, MULTIGRID_BLOCK, Patch, Patching, Restriction,
    SMOOTHER_HALO, Sweeps, WHOLE_CELL,
};
use kernels::ptx::POISSON;

use super::driver::{CudaDevice, DeviceMemory, Kernel, LaunchConfig, Stream};
use super::jacobi::{JacobiKernel, level_of};
use super::model::SOLVER_STAGING_BYTES;
use crate::poisson::{Hierarchy, HugeVec, Level, PieceReader, Result, RowWriter, Size, Stages};

pub(crate) fn multigrid(ordinal: u32, hierarchy: &Hierarchy<'_>) -> Result<Box<dyn Stages>> {
    Ok(Box::new(CudaStages::new(&*CudaDevice::open(ordinal)?, hierarchy)?))
}

/// A kernel that has a thread for each item, with the struct that it takes.
struct Typed<A>(Kernel, std::marker::PhantomData<A>);

struct Kernels {
    presmooth: JacobiKernel,
    postsmooth: JacobiKernel,
    assemble: Typed<Assembly>,
    patch: Typed<Patching>,
    restrict: Typed<Restriction>,
    energy: Typed<CgStep>,
    update_direction: Typed<CgStep>,
    curvature: Typed<CgStep>,
    advance: Typed<CgStep>,
}

impl Kernels {
    fn new(gpu: &CudaDevice, dimensions: usize) -> Result<Self> {
        fn typed<A>(gpu: &CudaDevice, name: &str) -> Result<Typed<A>> {
            Ok(Typed(gpu.kernel(POISSON, name)?, std::marker::PhantomData))
        }
        Ok(Self {
            presmooth: JacobiKernel::new(gpu, dimensions, "presmooth", SMOOTHER_HALO)?,
            postsmooth: JacobiKernel::new(gpu, dimensions, "postsmooth", SMOOTHER_HALO)?,
            assemble: typed(gpu, "assemble")?,
            patch: typed(gpu, "patch")?,
            restrict: typed(gpu, "restrict_level")?,
            energy: typed(gpu, "energy")?,
            update_direction: typed(gpu, "update_direction")?,
            curvature: typed(gpu, "curvature")?,
            advance: typed(gpu, "advance")?,
        })
    }
}

/// Where everything lies in one allocation: the short lists first, and then arrays of zeros.
struct Layout {
    lists: Vec<u32>,
    base: Ptr<u32>,
    words: usize,
    levels: Vec<LevelArrays>,
    step_ratios: Vec<[Ptr<f32>; 3]>,
    assembly: Assembly,
    cg: CgStep,
}

impl Layout {
    fn new(hierarchy: &Hierarchy<'_>, base: Ptr<u32>) -> Self {
        let mut layout = Self {
            lists: Vec::new(),
            base,
            words: 0,
            levels: Vec::new(),
            step_ratios: Vec::new(),
            assembly: Zeroable::zeroed(),
            cg: Zeroable::zeroed(),
        };
        layout.assembly = Assembly {
            permittivities: layout.list(&hierarchy.permittivities),
            widths: layout.list(&hierarchy.widths.concat()),
            inverse_steps: layout.list(&hierarchy.inverse_steps.concat()),
            regions: hierarchy.permittivities.len() as u32,
            ..layout.assembly
        };
        for Level { size, parents, children, step_ratios, .. } in &hierarchy.levels {
            let (parents, children) =
                (layout.list(&parents.concat()), layout.list(&children.concat()));
            let step_ratios = step_ratios.each_ref().map(|factors| layout.list(factors));
            layout.levels.push(LevelArrays { parents, children, ..level_of(*size) });
            layout.step_ratios.push(step_ratios);
        }
        layout.words = layout.lists.len();
        let dimensions = hierarchy.dimensions();
        for (k, host) in hierarchy.levels.iter().enumerate() {
            let mut level = layout.levels[k];
            let mut array = || layout.padded(host.size, dimensions);
            level.along_z = if dimensions == 3 { array() } else { Ptr::NULL };
            [level.along_x, level.along_y, level.dirichlet] = [array(), array(), array()];
            [level.rhs, level.estimate, level.scratch] = [array(), array(), array()];
            layout.levels[k] = level;
        }
        layout.cg.direction = layout.padded(hierarchy.levels[0].size, dimensions);
        layout.cg.partial_sums = layout.zeros(MAX_PARTIAL_SUMS as usize);
        layout
    }

    fn list<T: Pod>(&mut self, words: &[T]) -> Ptr<T> {
        let start = self.base.offset(self.lists.len());
        self.lists.extend(bytemuck::cast_slice(words));
        start.cast()
    }

    fn zeros(&mut self, words: usize) -> Ptr<f32> {
        let start = self.words.next_multiple_of(32);
        self.words = start + words;
        self.base.offset(start).cast()
    }

    fn padded(&mut self, size: Size, dimensions: usize) -> Ptr<f32> {
        self.zeros(size.padded_len(dimensions)).offset(size.padding(dimensions))
    }
}

struct CudaStages {
    stream: Stream,
    kernels: Kernels,
    levels: Vec<LevelArrays>,
    cg: CgStep,
    /// The solution is apart from the rest, so that it can be cleared alone.
    solution: DeviceMemory,
    _rest: DeviceMemory,
    size: Size,
    /// Vectors pass through this a piece at a time, so the host holds no copy of them.
    staging: HugeVec<f64>,
}

impl CudaStages {
    fn new(gpu: &CudaDevice, hierarchy: &Hierarchy<'_>) -> Result<Self> {
        let (stream, size) = (gpu.stream()?, hierarchy.levels[0].size);
        let rest = gpu.allocate(size_of::<u32>() * Layout::new(hierarchy, Ptr::NULL).words)?;
        let solution = gpu.allocate(size_of::<f64>() * size.len())?;
        let layout = Layout::new(hierarchy, rest.ptr());
        stream.zero(&rest)?;
        stream.upload(rest.ptr(), &layout.lists)?;
        let stages = Self {
            kernels: Kernels::new(gpu, hierarchy.dimensions())?,
            levels: layout.levels.clone(),
            cg: CgStep { solution: solution.ptr(), ..layout.cg },
            staging: HugeVec::zeros(
                (SOLVER_STAGING_BYTES / size_of::<f64>()).clamp(size.0[0], size.len()),
            ),
            stream,
            solution,
            _rest: rest,
            size,
        };
        stages.build_matrices(hierarchy, &layout)?;
        Ok(stages)
    }

    /// Their inputs are uploaded into the solution's buffer, which is not yet in use.
    fn build_matrices(&self, hierarchy: &Hierarchy<'_>, layout: &Layout) -> Result {
        let along = |level: LevelArrays| [level.along_x, level.along_y, level.along_z];
        let (finest, material) = (self.levels[0], self.solution.ptr());
        self.stream.upload(material, hierarchy.material)?;
        let assembly = Assembly { level: finest, material, ..layout.assembly };
        self.launch(&self.kernels.assemble, finest.nodes, assembly)?;
        for (couplings, cuts) in along(finest).into_iter().zip(&hierarchy.cuts) {
            self.patch(couplings, cuts)?;
        }
        if let Some(diagonal) = hierarchy.diagonal {
            self.stream.upload(finest.dirichlet, diagonal)?;
            for &[level, coarser] in self.levels.array_windows() {
                self.sum_cells(level, level.dirichlet, coarser, coarser.dirichlet)?;
            }
        }
        for (level, host) in self.levels.iter().zip(&hierarchy.levels) {
            self.patch(level.dirichlet, &host.dirichlet)?;
        }
        for (&[level, coarser], ratios) in self.levels.array_windows().zip(&layout.step_ratios) {
            for (axis, &step_ratios) in ratios[..hierarchy.dimensions()].iter().enumerate() {
                let (from, to, axis) = (along(level)[axis], along(coarser)[axis], axis as u32);
                let faces = Restriction { from, to, step_ratios, level, coarser, axis, padding: 0 };
                self.launch(&self.kernels.restrict, coarser.nodes, faces)?;
            }
        }
        Ok(())
    }

    /// Sums an array of one level over each cell of the next.
    fn sum_cells(
        &self,
        level: LevelArrays,
        from: Ptr<f32>,
        coarser: LevelArrays,
        to: Ptr<f32>,
    ) -> Result {
        let cells =
            Restriction { from, to, level, coarser, axis: WHOLE_CELL, ..Zeroable::zeroed() };
        self.launch(&self.kernels.restrict, coarser.nodes, cells)
    }

    fn patch(&self, to: Ptr<f32>, values: &[Patch]) -> Result {
        let (patches, count) = (self.solution.ptr(), values.len() as u32);
        if count > 0 {
            self.stream.upload(patches, values)?;
            self.launch(&self.kernels.patch, count, Patching { to, patches, count, padding: 0 })?;
        }
        Ok(())
    }

    fn launch<A: Pod>(&self, kernel: &Typed<A>, threads: u32, arguments: A) -> Result {
        let config = LaunchConfig::covering(threads, MULTIGRID_BLOCK);
        // SAFETY: `Kernels` names the struct that each takes, and none points to host memory.
        Ok(unsafe { self.stream.launch(&kernel.0, config, arguments) }?)
    }

    fn over_finest(&self, kernel: &Typed<CgStep>, factor: f32) -> Result {
        let level = self.levels[0];
        self.launch(kernel, level.nodes, CgStep { level, factor, ..self.cg })
    }

    fn sum(&self, kernel: &Typed<CgStep>) -> Result<f64> {
        let level = self.levels[0];
        let blocks = level.nodes.div_ceil(MULTIGRID_BLOCK).min(MAX_PARTIAL_SUMS);
        self.launch(kernel, blocks * MULTIGRID_BLOCK, CgStep { level, ..self.cg })?;
        let mut partial_sums = vec![0f32; blocks as usize];
        self.stream.download(&mut partial_sums, self.cg.partial_sums)?;
        Ok(partial_sums.into_iter().map(f64::from).sum())
    }

    fn smoothing(&self, level: usize, damping: [f32; 2]) -> Sweeps {
        let coarser = self.levels.get(level + 1).copied().unwrap_or(Zeroable::zeroed());
        let level = self.levels[level];
        let (from, to, source) = (level.estimate.cast(), level.scratch.cast(), level.rhs.cast());
        Sweeps { from, to, source, level, coarser, damping, count: 2, depth: 0 }
    }
}

impl Stages for CudaStages {
    fn levels(&self) -> usize {
        self.levels.len()
    }

    fn begin(&mut self, residual: RowWriter<'_>) -> Result {
        self.stream.zero(&self.solution)?;
        let (size, staging) = (self.size, bytemuck::cast_slice_mut::<_, f32>(&mut self.staging));
        let (stream, rhs) = (&self.stream, self.levels[0].rhs);
        let at_once = staging.len() / 2 / size.0[0] * size.0[0];
        // One half is sent while the other is filled.
        let (mut filling, mut filled) = staging.split_at_mut(at_once);
        let mut ready = 0..0;
        while ready.start < size.len() {
            let next = ready.end..size.len().min(ready.end + at_once);
            let send = || stream.upload(rhs.offset(ready.start), &filled[..ready.len()]);
            let fill = |first: usize, rows: &mut [f32]| residual(next.start + first, rows);
            rayon::join(send, || size.for_runs(&mut filling[..next.len()], fill)).0?;
            (filling, filled, ready) = (filled, filling, next);
        }
        Ok(())
    }

    fn smooth_and_restrict(&mut self, level: usize, damping: [f32; 2]) -> Result {
        let sweeps @ Sweeps { level, coarser, .. } = self.smoothing(level, damping);
        let sweeps = Sweeps { to: level.estimate.cast(), ..sweeps };
        self.kernels.presmooth.launch(&self.stream, sweeps)?;
        if coarser.nodes > 0 {
            self.sum_cells(level, level.scratch, coarser, coarser.rhs)?;
        }
        Ok(())
    }

    fn prolong_and_smooth(&mut self, level: usize, damping: [f32; 2]) -> Result {
        self.kernels.postsmooth.launch(&self.stream, self.smoothing(level, damping))?;
        let LevelArrays { estimate, scratch, .. } = &mut self.levels[level];
        std::mem::swap(estimate, scratch);
        Ok(())
    }

    fn energy(&mut self) -> Result<f64> {
        self.sum(&self.kernels.energy)
    }

    fn update_direction(&mut self, beta: f32) -> Result<f64> {
        self.over_finest(&self.kernels.update_direction, beta)?;
        self.sum(&self.kernels.curvature)
    }

    fn advance(&mut self, alpha: f32) -> Result {
        self.over_finest(&self.kernels.advance, alpha)
    }

    fn read_solution(&mut self, take: PieceReader<'_>) -> Result {
        let (nodes, at_once) = (self.size.len(), self.staging.len());
        for first in (0..nodes).step_by(at_once) {
            let piece = &mut self.staging[..at_once.min(nodes - first)];
            self.stream.download(piece, self.cg.solution.offset(first))?;
            take(first, piece);
        }
        Ok(())
    }
}
