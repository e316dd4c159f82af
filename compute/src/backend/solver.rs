//! Runs the Poisson solvers on the device that a [`DeviceId`] names.

use super::cuda;
use crate::device::DeviceId;
use crate::poisson::{
    CpuSweeper, Hierarchy, Real, Result, SolverDevice, Stages, Sweeper, UniformGrid, cpu_stages,
};

impl SolverDevice for DeviceId {
    fn sweeper<T: Real>(&self, grid: &UniformGrid<T>) -> Result<Box<dyn Sweeper<T>>> {
        match *self {
            Self::Cpu => Ok(Box::new(CpuSweeper::new(grid))),
            Self::Cuda(ordinal) => cuda::sweeper(ordinal, grid),
        }
    }

    fn multigrid(&self, hierarchy: &Hierarchy<'_>) -> Result<Box<dyn Stages>> {
        match *self {
            Self::Cpu => Ok(cpu_stages(hierarchy)),
            Self::Cuda(ordinal) => cuda::multigrid(ordinal, hierarchy),
        }
    }
}
