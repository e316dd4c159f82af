//! Multigrid on a GPU, which builds every level's matrix itself.

use bytemuck::{Pod, Zeroable};
use kernels::layout::Ptr;
use kernels::poisson::{
    Assembly, Descent, Gathering, Level, MAX_PARTS, MULTIGRID_BLOCK, Patch, Patching,
    SMOOTHER_HALO, Sweeps, WHOLE_CELL,
};
use kernels::ptx::POISSON;

use super::driver::{CudaDevice, DeviceMemory, LaunchConfig, Kernel, Stream};
use super::jacobi::{JacobiKernel, level_of};
use crate::device::DeviceError;
use crate::poisson::{
    Filler, Ladder, Outcome, Pages, Rung, STAGING_BYTES, Size, SolveError, Stages, add_scaled,
};

impl From<DeviceError> for SolveError {
    fn from(fault: DeviceError) -> Self {
        Self::Device(fault.to_string())
    }
}

/// A kernel that has a thread for each item, with the struct that it takes.
struct Typed<A>(Kernel, std::marker::PhantomData<A>);

struct Kernels {
    down: JacobiKernel,
    up: JacobiKernel,
    assemble: Typed<Assembly>,
    patch: Typed<Patching>,
    gather: Typed<Gathering>,
    energy: Typed<Descent>,
    turn: Typed<Descent>,
    curvature: Typed<Descent>,
    advance: Typed<Descent>,
}

impl Kernels {
    fn new(gpu: &CudaDevice, dimensions: usize) -> Result<Self, DeviceError> {
        fn typed<A>(gpu: &CudaDevice, name: &str) -> Result<Typed<A>, DeviceError> {
            Ok(Typed(gpu.kernel(POISSON, name)?, std::marker::PhantomData))
        }
        Ok(Self {
            down: JacobiKernel::new(gpu, dimensions, "down", SMOOTHER_HALO)?,
            up: JacobiKernel::new(gpu, dimensions, "up", SMOOTHER_HALO)?,
            assemble: typed(gpu, "assemble")?,
            patch: typed(gpu, "patch")?,
            gather: typed(gpu, "gather")?,
            energy: typed(gpu, "energy")?,
            turn: typed(gpu, "turn")?,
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
    levels: Vec<Level>,
    shortening: Vec<[Ptr<f32>; 3]>,
    assembly: Assembly,
    descent: Descent,
}

impl Layout {
    fn new(ladder: &Ladder<'_>, base: Ptr<u32>) -> Self {
        let mut layout = Self {
            lists: Vec::new(),
            base,
            words: 0,
            levels: Vec::new(),
            shortening: Vec::new(),
            assembly: Zeroable::zeroed(),
            descent: Zeroable::zeroed(),
        };
        layout.assembly = Assembly {
            permittivities: layout.list(&ladder.permittivities),
            widths: layout.list(&ladder.widths.concat()),
            closeness: layout.list(&ladder.closeness.concat()),
            regions: ladder.permittivities.len() as u32,
            ..layout.assembly
        };
        for Rung { size, parents, children, shortening, .. } in &ladder.rungs {
            let (parents, children) =
                (layout.list(&parents.concat()), layout.list(&children.concat()));
            let shortening = shortening.each_ref().map(|factors| layout.list(factors));
            layout.levels.push(Level { parents, children, ..level_of(*size) });
            layout.shortening.push(shortening);
        }
        layout.words = layout.lists.len();
        let dimensions = ladder.dimensions();
        for (k, rung) in ladder.rungs.iter().enumerate() {
            let mut array = || layout.padded(rung.size, dimensions);
            let along_z = if dimensions == 3 { array() } else { Ptr::NULL };
            let [along_x, along_y, leaks, right, estimate, spare] = [(); 6].map(|()| array());
            layout.levels[k] = Level {
                along_x,
                along_y,
                along_z,
                leaks,
                right,
                estimate,
                spare,
                ..layout.levels[k]
            };
        }
        layout.descent.direction = layout.padded(ladder.rungs[0].size, dimensions);
        layout.descent.parts = layout.zeros(MAX_PARTS as usize);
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

pub(super) struct CardStages {
    stream: Stream,
    kernels: Kernels,
    levels: Vec<Level>,
    descent: Descent,
    /// The solution is apart from the rest, so that it can be cleared alone.
    solution: DeviceMemory,
    rest: DeviceMemory,
    size: Size,
    /// Vectors pass through this a piece at a time, so the host holds no copy of them.
    staging: Pages<f64>,
}

impl CardStages {
    pub fn new(gpu: &CudaDevice, ladder: &Ladder<'_>) -> Result<Self, DeviceError> {
        let (stream, size) = (gpu.stream()?, ladder.rungs[0].size);
        let rest = gpu.allocate(size_of::<u32>() * Layout::new(ladder, Ptr::NULL).words)?;
        let solution = gpu.allocate(size_of::<f64>() * size.len())?;
        let layout = Layout::new(ladder, rest.ptr());
        stream.zero(&rest)?;
        stream.upload(rest.ptr(), &layout.lists)?;
        let stages = Self {
            kernels: Kernels::new(gpu, ladder.dimensions())?,
            levels: layout.levels.clone(),
            descent: Descent { solution: solution.ptr(), ..layout.descent },
            staging: Pages::zeros((STAGING_BYTES / size_of::<f64>()).clamp(size.0[0], size.len())),
            stream,
            solution,
            rest,
            size,
        };
        stages.build_matrices(ladder, &layout)?;
        Ok(stages)
    }

    /// What they are built from is sent by way of the solution's room, which is not yet in use.
    fn build_matrices(&self, ladder: &Ladder<'_>, layout: &Layout) -> Result<(), DeviceError> {
        let along = |level: Level| [level.along_x, level.along_y, level.along_z];
        let (finest, matter) = (self.levels[0], self.solution.ptr());
        self.stream.upload(matter, bytemuck::cast_slice(ladder.matter))?;
        let assembly = Assembly { level: finest, matter, ..layout.assembly };
        self.launch(&self.kernels.assemble, finest.nodes, assembly)?;
        for (couplings, cuts) in along(finest).into_iter().zip(&ladder.cuts) {
            self.patch(couplings, cuts)?;
        }
        for (level, rung) in self.levels.iter().zip(&ladder.rungs) {
            self.patch(level.leaks, &rung.leaks)?;
        }
        for (&[level, coarser], shortening) in self.levels.array_windows().zip(&layout.shortening) {
            for axis in 0..ladder.dimensions() {
                let (from, to, shortening) =
                    (along(level)[axis], along(coarser)[axis], shortening[axis]);
                let faces = Gathering {
                    from,
                    to,
                    shortening,
                    level,
                    coarser,
                    axis: axis as u32,
                    padding: 0,
                };
                self.launch(&self.kernels.gather, coarser.nodes, faces)?;
            }
        }
        Ok(())
    }

    fn patch(&self, to: Ptr<f32>, values: &[Patch]) -> Result<(), DeviceError> {
        let (patches, count) = (self.solution.ptr(), values.len() as u32);
        if count > 0 {
            self.stream.upload(patches, values)?;
            self.launch(&self.kernels.patch, count, Patching { to, patches, count, padding: 0 })?;
        }
        Ok(())
    }

    fn launch<A: Pod>(&self, kernel: &Typed<A>, threads: u32, arguments: A) -> Result<(), DeviceError> {
        // SAFETY: `Kernels` names the struct that each takes, and none points to host memory.
        unsafe {
            self.stream.launch(&kernel.0, LaunchConfig::covering(threads, MULTIGRID_BLOCK), arguments)
        }
    }

    fn over_finest(&self, kernel: &Typed<Descent>, factor: f32) -> Outcome {
        let level = self.levels[0];
        Ok(self.launch(kernel, level.nodes, Descent { level, factor, ..self.descent })?)
    }

    fn sum(&self, kernel: &Typed<Descent>) -> Outcome<f64> {
        let level = self.levels[0];
        let blocks = level.nodes.div_ceil(MULTIGRID_BLOCK).min(MAX_PARTS);
        self.launch(kernel, blocks * MULTIGRID_BLOCK, Descent { level, ..self.descent })?;
        let mut parts = vec![0f32; blocks as usize];
        self.stream.download(&mut parts, self.descent.parts)?;
        Ok(parts.into_iter().map(f64::from).sum())
    }

    fn smoothing(&self, level: usize, damping: [f32; 2]) -> Sweeps {
        let coarser = self.levels.get(level + 1).copied().unwrap_or(Zeroable::zeroed());
        let level = self.levels[level];
        let (from, to, source) = (level.estimate.cast(), level.spare.cast(), level.right.cast());
        Sweeps { from, to, source, level, coarser, damping, count: 2, depth: 0 }
    }
}

impl Stages for CardStages {
    fn levels(&self) -> usize {
        self.levels.len()
    }

    fn bytes(&self) -> usize {
        self.rest.capacity::<u8>() + self.solution.capacity::<u8>() + size_of_val(&*self.staging)
    }

    fn begin(&mut self, residual: Filler<'_>) -> Outcome {
        self.stream.zero(&self.solution)?;
        let (size, staging) = (self.size, bytemuck::cast_slice_mut::<_, f32>(&mut self.staging));
        let (stream, right) = (&self.stream, self.levels[0].right);
        let at_once = staging.len() / 2 / size.0[0] * size.0[0];
        // One half is sent while the other is filled.
        let (mut filling, mut filled) = staging.split_at_mut(at_once);
        let mut ready = 0..0;
        while ready.start < size.len() {
            let next = ready.end..size.len().min(ready.end + at_once);
            let send = || stream.upload(right.offset(ready.start), &filled[..ready.len()]);
            let fill = |first: usize, rows: &mut [f32]| residual(next.start + first, rows);
            rayon::join(send, || size.for_runs(&mut filling[..next.len()], fill)).0?;
            (filling, filled, ready) = (filled, filling, next);
        }
        Ok(())
    }

    fn go_down(&mut self, level: usize, damping: [f32; 2]) -> Outcome {
        let sweeps @ Sweeps { level, coarser, .. } = self.smoothing(level, damping);
        self.kernels.down.launch(&self.stream, Sweeps { to: level.estimate.cast(), ..sweeps })?;
        if coarser.nodes > 0 {
            let (from, to) = (level.spare, coarser.right);
            let cells =
                Gathering { from, to, level, coarser, axis: WHOLE_CELL, ..Zeroable::zeroed() };
            self.launch(&self.kernels.gather, coarser.nodes, cells)?;
        }
        Ok(())
    }

    fn go_up(&mut self, level: usize, damping: [f32; 2]) -> Outcome {
        self.kernels.up.launch(&self.stream, self.smoothing(level, damping))?;
        let Level { estimate, spare, .. } = &mut self.levels[level];
        std::mem::swap(estimate, spare);
        Ok(())
    }

    fn energy(&mut self) -> Outcome<f64> {
        self.sum(&self.kernels.energy)
    }

    fn turn(&mut self, keep: f32) -> Outcome<f64> {
        self.over_finest(&self.kernels.turn, keep)?;
        self.sum(&self.kernels.curvature)
    }

    fn advance(&mut self, step: f32) -> Outcome {
        self.over_finest(&self.kernels.advance, step)
    }

    fn add_solution(&mut self, to: &mut [f64], scale: f64) -> Outcome {
        let at_once = self.staging.len();
        for (k, to) in to.chunks_mut(at_once).enumerate() {
            let piece = &mut self.staging[..to.len()];
            self.stream.download(piece, self.descent.solution.offset(k * at_once))?;
            add_scaled(to, piece, scale);
        }
        Ok(())
    }
}
