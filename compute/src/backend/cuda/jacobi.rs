//! Launches the tiled Jacobi kernel, and relaxes a uniform grid with it. The grid stays on the GPU
//! from the first sweep to the last.

use std::marker::PhantomData;

use bytemuck::Zeroable;
use kernels::poisson::{
    LevelArrays, SWEEPS_2D, SWEEPS_3D, Sweeps, TILE_HEIGHT_3D, TILE_WIDTH_2D, TILE_WIDTH_3D,
};
use kernels::ptx::POISSON;

use super::driver::{CudaDevice, DeviceMemory, Kernel, LaunchConfig, Stream};
use crate::poisson::{Real, Result, Size, Sweeper, UniformGrid};

/// The threads that one multiprocessor runs at once, given the kernel's registers.
const RESIDENT_THREADS: u32 = 1024;

/// One variant of the kernel.
pub(super) struct JacobiKernel {
    kernel: Kernel,
    dimensions: usize,
    halo: u32,
    multiprocessors: u32,
}

impl JacobiKernel {
    pub fn new(gpu: &CudaDevice, dimensions: usize, variant: &str, halo: u32) -> Result<Self> {
        let kernel = gpu.kernel(POISSON, &format!("jacobi_{dimensions}d_{variant}"))?;
        Ok(Self { kernel, dimensions, halo, multiprocessors: gpu.multiprocessors() })
    }

    /// It chooses the tiles' depth itself.
    pub fn launch(&self, stream: &Stream, sweeps: Sweeps) -> Result {
        let LevelArrays { columns, rows, layers, .. } = sweeps.level;
        let covering = |nodes: u32, side: u32| nodes.div_ceil(side - 2 * self.halo);
        let (threads, tiles, slices) = if self.dimensions == 2 {
            (TILE_WIDTH_2D, covering(columns, TILE_WIDTH_2D), rows)
        } else {
            let tiles = covering(columns, TILE_WIDTH_3D) * covering(rows, TILE_HEIGHT_3D);
            (TILE_WIDTH_3D * TILE_HEIGHT_3D, tiles, layers)
        };
        // Long tiles waste less on the halo at their ends, and short ones fill the GPU.
        let at_once = self.multiprocessors * RESIDENT_THREADS / threads;
        let depth = slices.div_ceil((at_once / tiles).max(1)).clamp(2, 16 * self.halo);
        let config = LaunchConfig::new(tiles * slices.div_ceil(depth), threads);
        // SAFETY: every variant takes `Sweeps`, which points to no host memory.
        Ok(unsafe { stream.launch(&self.kernel, config, Sweeps { depth, ..sweeps }) }?)
    }
}

/// A level with no arrays.
pub(super) fn level_of(size: Size) -> LevelArrays {
    let [columns, rows, layers] = size.0.map(|side| side as u32);
    LevelArrays { columns, rows, layers, nodes: size.len() as u32, ..Zeroable::zeroed() }
}

pub(crate) fn sweeper<T: Real>(ordinal: u32, grid: &UniformGrid<T>) -> Result<Box<dyn Sweeper<T>>> {
    let gpu = CudaDevice::open(ordinal)?;
    let stream = gpu.stream()?;
    let uploaded = |array: &[T]| {
        let memory = gpu.allocate(size_of_val(array))?;
        stream.upload(memory.ptr(), array).map(|()| memory)
    };
    let (dimensions, potential) = (grid.size.dimensions(), grid.initial_potential());
    let at_once = if dimensions == 2 { SWEEPS_2D } else { SWEEPS_3D };
    Ok(Box::new(CudaSweeper {
        kernel: JacobiKernel::new(&gpu, dimensions, std::any::type_name::<T>(), at_once)?,
        buffers: [uploaded(potential)?, gpu.allocate(size_of_val(potential))?],
        sources: uploaded(&grid.sources)?,
        size: grid.size,
        stream,
        precision: PhantomData,
    }))
}

struct CudaSweeper<T> {
    stream: Stream,
    kernel: JacobiKernel,
    /// The first holds the potential.
    buffers: [DeviceMemory; 2],
    sources: DeviceMemory,
    size: Size,
    precision: PhantomData<T>,
}

impl<T: Real> Sweeper<T> for CudaSweeper<T> {
    fn sweep(&mut self, count: u32, damping: f32) -> Result {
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

    fn read(&mut self) -> Result<Vec<T>> {
        let mut potential = bytemuck::zeroed_vec(self.size.len());
        self.stream.download(&mut potential, self.buffers[0].ptr())?;
        Ok(potential)
    }
}
