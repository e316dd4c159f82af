//! Runs the Poisson solvers on the device that a [`DeviceId`] names.

#[cfg(feature = "cuda")]
use super::cuda;
use crate::device::DeviceId;
use crate::poisson::{
    CpuSweeper, Hierarchy, Real, Result, SolverDevice, Stages, Sweeper, UniformGrid, cpu_stages,
};

impl SolverDevice for DeviceId {
    fn sweeper<T: Real>(&self, grid: &UniformGrid<T>) -> Result<Box<dyn Sweeper<T>>> {
        match *self {
            Self::Cpu => Ok(Box::new(CpuSweeper::new(grid))),
            #[cfg(feature = "cuda")]
            Self::Cuda(ordinal) => cuda::jacobi::sweeper(ordinal, grid),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda(_) => without_cuda(),
        }
    }

    fn multigrid(&self, hierarchy: &Hierarchy<'_>) -> Result<Box<dyn Stages>> {
        match *self {
            Self::Cpu => Ok(cpu_stages(hierarchy)),
            #[cfg(feature = "cuda")]
            Self::Cuda(ordinal) => {
                Ok(Box::new(cuda::poisson::CudaStages::new(ordinal, hierarchy)?))
            }
            #[cfg(not(feature = "cuda"))]
            Self::Cuda(_) => without_cuda(),
        }
    }

    fn staging_bytes(&self) -> u64 {
        match self {
            #[cfg(feature = "cuda")]
            Self::Cuda(_) => cuda::poisson::STAGING_BYTES as u64,
            _ => 0,
        }
    }
}

#[cfg(not(feature = "cuda"))]
fn without_cuda<T>() -> Result<T> {
    Err(crate::poisson::SolveError::Device("this build has no `cuda` feature".into()))
}
