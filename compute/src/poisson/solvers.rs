//! Jacobi relaxation and multigrid on a [`UniformGrid`]. Both run the same tiled Jacobi kernel.

#![allow(private_bounds, reason = "only `DeviceId` is meant to implement `SolverDevice`")]

use super::cpu::update;
use super::device::{SolverDevice, Sweeper};
use super::error::SolveError;
use super::multigrid::{ConjugateGradients, RowWriter, Stages};
use super::size::Size;
use super::uniform::{Real, UniformGrid};

/// Jacobi relaxation: every sweep solves each free node's equation with its neighbours' old values.
///
/// The grid stays on the device, and one pass over its memory does several sweeps.
///
/// ```
/// use fluxline_compute::device::DeviceId;
/// use fluxline_compute::poisson::{Jacobi, Node, UniformGrid};
///
/// // A square with one side at a volt and the others at zero.
/// let node = |[x, _, _]: [usize; 3]| if x == 0 { Node::Fixed(1.0f64) } else { Node::Free(0.0) };
/// let mut jacobi = Jacobi::new(&UniformGrid::new([9, 9, 1], node), DeviceId::Cpu)?;
/// jacobi.sweep(500)?;
/// assert!((jacobi.potential()?[4 + 9 * 4] - 0.25).abs() < 1e-6);
/// # Ok::<(), fluxline_compute::poisson::SolveError>(())
/// ```
pub struct Jacobi<T> {
    sweeper: Box<dyn Sweeper<T>>,
    damping: f32,
}

impl<T: Real> Jacobi<T> {
    /// Copies the grid to a device.
    ///
    /// `device` is a [`DeviceId`](crate::device::DeviceId).
    ///
    /// # Errors
    /// [`SolveError::Device`] if the GPU can't be used or has too little memory. The CPU never fails.
    pub fn new(grid: &UniformGrid<T>, device: impl SolverDevice) -> Result<Self, SolveError> {
        Ok(Self { sweeper: device.sweeper(grid)?, damping: 1.0 })
    }

    /// Makes each sweep move a node only this fraction of the way to its new value.
    pub fn damped(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    /// Runs `count` sweeps, and waits for them.
    pub fn sweep(&mut self, count: u32) -> Result<(), SolveError> {
        self.sweeper.sweep(count, self.damping)
    }

    /// The potential at every node now, with x running fastest.
    pub fn potential(&mut self) -> Result<Vec<T>, SolveError> {
        self.sweeper.read()
    }
}

/// Conjugate gradients preconditioned by a multigrid V-cycle, as molecules are solved.
pub struct Multigrid {
    stages: Box<dyn Stages>,
    size: Size,
    /// With the energy that it began at.
    cg: Option<(ConjugateGradients, f64)>,
}

impl Multigrid {
    /// Builds every level of the hierarchy on a device.
    ///
    /// `device` is a [`DeviceId`](crate::device::DeviceId).
    ///
    /// # Errors
    /// [`SolveError::Device`] if the GPU can't be used or has too little memory. The CPU never fails.
    pub fn new(grid: &UniformGrid<f32>, device: impl SolverDevice) -> Result<Self, SolveError> {
        let stages = grid.with_hierarchy(|hierarchy| device.multigrid(hierarchy))?;
        Self::begin(stages, grid.size, &|first, out| {
            grid.map_residuals(grid.initial_potential(), first, out, |flux| flux as f32)
        })
    }

    /// Starts from zero, on a hierarchy that a device has built for a grid of this size.
    pub(crate) fn begin(
        mut stages: Box<dyn Stages>,
        size: Size,
        rhs: RowWriter<'_>,
    ) -> Result<Self, SolveError> {
        stages.begin(rhs)?;
        Ok(Self { stages, size, cg: None })
    }

    /// Writes the unknowns' present values into an array of every node, which holds zeros.
    pub(crate) fn write_solution<T: Send>(
        &mut self,
        to: &mut [T],
        convert: impl Fn(f64) -> T + Sync,
    ) -> Result<(), SolveError> {
        self.stages.read_solution(&mut |first, piece| {
            update(&mut to[first..][..piece.len()], piece, |to, value| *to = convert(value));
        })
    }

    /// Takes one step, and returns the norm of the preconditioned residual over its initial norm.
    pub fn cycle(&mut self) -> Result<f64, SolveError> {
        let (cg, first) = match &mut self.cg {
            Some(begun) => begun,
            none => {
                let cg = ConjugateGradients::new(&mut *self.stages)?;
                let first = cg.energy;
                none.insert((cg, first))
            }
        };
        if cg.energy > f64::from(f32::MIN_POSITIVE.sqrt()) * *first {
            cg.step(&mut *self.stages)?;
        }
        Ok((cg.energy / first.max(f64::MIN_POSITIVE)).abs().sqrt())
    }

    /// The potential at every node now, with x running fastest. `grid` must be the one given to
    /// [`Self::new`].
    ///
    /// # Panics
    /// If `grid` has other sides than that one.
    pub fn potential(&mut self, grid: &UniformGrid<f32>) -> Result<Vec<f64>, SolveError> {
        assert_eq!(grid.size.0, self.size.0, "this is not the grid that is being solved");
        let mut potential = vec![0.0; grid.size.len()];
        self.write_solution(&mut potential, |value| value)?;
        let nodes = potential.iter_mut().zip(grid.initial_potential()).zip(&*grid.sources);
        let fixed = nodes.filter(|(_, source)| source.is_nan());
        fixed.for_each(|((potential, given), _)| *potential = f64::from(*given));
        Ok(potential)
    }
}
