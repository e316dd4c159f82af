//! Launches the tiled Jacobi kernel, and relaxes a uniform grid with it. The grid stays on the GPU
//! from the first sweep to the last.

use std::marker::PhantomData;

use bytemuck::Zeroable;
use kernels::poisson::{
    DEEP_SWEEPS, DEEP_TILE_HEIGHT, DEEP_TILE_WIDTH, FLAT_SWEEPS, FLAT_TILE, Level, Sweeps,
};
use kernels::ptx::POISSON;

use super::driver::{CudaDevice, DeviceMemory, LaunchConfig, Kernel, Stream};
use crate::device::DeviceError;
use crate::poisson::{Outcome, Real, Size, Sweeper, Uniform};

/// The threads that one multiprocessor runs at once, given the kernel's registers.
const RESIDENT: u32 = 1024;

/// One form of the kernel.
pub(super) struct JacobiKernel {
    kernel: Kernel,
    dimensions: usize,
    halo: u32,
    multiprocessors: u32,
}

impl JacobiKernel {
    pub fn new(gpu: &CudaDevice, dimensions: usize, form: &str, halo: u32) -> Result<Self, DeviceError> {
        let kernel = gpu.kernel(POISSON, &format!("jacobi_{dimensions}d_{form}"))?;
        Ok(Self { kernel, dimensions, halo, multiprocessors: gpu.multiprocessors() })
    }

    /// It chooses the tiles' depth itself.
    pub fn launch(&self, stream: &Stream, sweeps: Sweeps) -> Result<(), DeviceError> {
        let Level { columns, rows, layers, .. } = sweeps.level;
        let covering = |nodes: u32, side: u32| nodes.div_ceil(side - 2 * self.halo);
        let (threads, tiles, slices) = if self.dimensions == 2 {
            (FLAT_TILE, covering(columns, FLAT_TILE), rows)
        } else {
            let tiles = covering(columns, DEEP_TILE_WIDTH) * covering(rows, DEEP_TILE_HEIGHT);
            (DEEP_TILE_WIDTH * DEEP_TILE_HEIGHT, tiles, layers)
        };
        // Deep tiles waste less on the halo at their ends, and shallow ones fill the GPU.
        let at_once = self.multiprocessors * RESIDENT / threads;
        let depth = slices.div_ceil((at_once / tiles).max(1)).clamp(2, 16 * self.halo);
        let grid = LaunchConfig::new(tiles * slices.div_ceil(depth), threads);
        // SAFETY: every form takes `Sweeps`, which points to no host memory.
        unsafe { stream.launch(&self.kernel, grid, Sweeps { depth, ..sweeps }) }
    }
}

/// A level with no arrays.
pub(super) fn level_of(size: Size) -> Level {
    let [columns, rows, layers] = size.0.map(|side| side as u32);
    Level { columns, rows, layers, nodes: size.len() as u32, ..Zeroable::zeroed() }
}

pub(crate) fn sweeper<T: Real>(ordinal: u32, grid: &Uniform<T>) -> Outcome<Box<dyn Sweeper<T>>> {
    let gpu = CudaDevice::open(ordinal)?;
    let stream = gpu.stream()?;
    let uploaded = |array: &[T]| {
        let memory = gpu.allocate(size_of_val(array))?;
        stream.upload(memory.ptr(), array).map(|()| memory)
    };
    let dimensions = grid.size.dimensions();
    let at_once = if dimensions == 2 { FLAT_SWEEPS } else { DEEP_SWEEPS };
    Ok(Box::new(CardSweeper {
        kernel: JacobiKernel::new(&gpu, dimensions, std::any::type_name::<T>(), at_once)?,
        buffers: [uploaded(grid.start())?, gpu.allocate(size_of_val(grid.start()))?],
        sources: uploaded(&grid.sources)?,
        size: grid.size,
        stream,
        precision: PhantomData,
    }))
}

struct CardSweeper<T> {
    stream: Stream,
    kernel: JacobiKernel,
    /// The first holds the potential.
    buffers: [DeviceMemory; 2],
    sources: DeviceMemory,
    size: Size,
    precision: PhantomData<T>,
}

impl<T: Real> Sweeper<T> for CardSweeper<T> {
    fn sweep(&mut self, count: u32, damping: f32) -> Outcome {
        for done in (0..count).step_by(self.kernel.halo as usize) {
            let sweeps = Sweeps {
                from: self.buffers[0].ptr(),
                to: self.buffers[1].ptr(),
                source: self.sources.ptr(),
                level: level_of(self.size),
                damping: [damping; 2],
                count: count - done,
                ..Zeroable::zeroed()
            };
            self.kernel.launch(&self.stream, sweeps)?;
            self.buffers.swap(0, 1);
        }
        Ok(self.stream.synchronize()?)
    }

    fn read(&mut self) -> Outcome<Vec<T>> {
        let mut potential = bytemuck::zeroed_vec(self.size.len());
        self.stream.download(&mut potential, self.buffers[0].ptr())?;
        Ok(potential)
    }
}
