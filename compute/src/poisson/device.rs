//! What the solvers need from a device. `backend` implements it, so nothing here names one.

use super::error::Result;
use super::hierarchy::Hierarchy;
use super::multigrid::Stages;
use super::uniform::{Real, UniformGrid};

pub(crate) trait SolverDevice {
    /// Copies a grid to the device, for Jacobi relaxation.
    fn sweeper<T: Real>(&self, grid: &UniformGrid<T>) -> Result<Box<dyn Sweeper<T>>>;
    /// Builds a hierarchy's matrices on the device.
    fn multigrid(&self, hierarchy: &Hierarchy<'_>) -> Result<Box<dyn Stages>>;
}

/// Jacobi sweeps of a grid that stays on its device between them.
pub(crate) trait Sweeper<T> {
    fn sweep(&mut self, count: u32, damping: f32) -> Result;
    fn read(&mut self) -> Result<Vec<T>>;
}
