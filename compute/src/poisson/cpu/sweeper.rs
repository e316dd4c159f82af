//! Jacobi relaxation of a uniform grid.

use kernels::poisson::{SWEEPS_2D, SWEEPS_3D};

use super::jacobi::{Equations, NodeResidual, Pass, Stencil};
use crate::poisson::device::Sweeper;
use crate::poisson::error::Result;
use crate::poisson::huge_vec::HugeVec;
use crate::poisson::size::Size;
use crate::poisson::uniform::{Real, UniformGrid};

pub(crate) struct CpuSweeper<T> {
    size: Size,
    /// The first holds the potential.
    buffers: [HugeVec<T>; 2],
    sources: Sources<T>,
}

/// NaN at a fixed node.
struct Sources<T>(HugeVec<T>);

impl<T: Real, const D: usize> Equations<T, D> for Sources<T> {
    #[inline(always)]
    fn apply(
        &self,
        first: usize,
        stencil: Stencil<'_, T, D>,
        out: &mut [T],
        result: impl Fn(NodeResidual<T>) -> T,
    ) {
        let (stencil, sources) = (stencil.of_len(out.len()), &self.0[first..][..out.len()]);
        let diagonal = T::from(2.0 * D as f32);
        let inverse = T::from(1.0) / diagonal;
        for i in 0..out.len() {
            let (value, mut sum) = (stencil.centre[i], sources[i]);
            for axis in 0..D {
                sum = sum + (stencil.prev[axis][i] + stencil.next[axis][i]);
            }
            let residual = if sources[i].is_nan() { T::from(0.0) } else { sum - diagonal * value };
            out[i] = result(NodeResidual { value, residual, correction: inverse * residual });
        }
    }
}

impl<T: Real> CpuSweeper<T> {
    pub fn new(grid: &UniformGrid<T>) -> Self {
        let buffers = [HugeVec::copy_of(grid.initial_potential()), HugeVec::zeros(grid.size.len())];
        Self { size: grid.size, buffers, sources: Sources(HugeVec::copy_of(&grid.sources)) }
    }

    fn passes<const D: usize>(&mut self, count: u32, damping: f32, at_once: u32) {
        for done in (0..count).step_by(at_once as usize) {
            let [from, to] = &mut self.buffers;
            let start =
                |first: usize, out: &mut [T]| out.copy_from_slice(&from[first..][..out.len()]);
            let damping = &vec![T::from(damping); at_once.min(count - done) as usize];
            Pass::<_, _, _, D> { size: self.size, equations: &self.sources, start, damping }
                .run(to, None);
            self.buffers.swap(0, 1);
        }
    }
}

impl<T: Real> Sweeper<T> for CpuSweeper<T> {
    fn sweep(&mut self, count: u32, damping: f32) -> Result {
        match self.size.dimensions() {
            2 => self.passes::<2>(count, damping, SWEEPS_2D),
            _ => self.passes::<3>(count, damping, SWEEPS_3D),
        }
        Ok(())
    }

    fn read(&mut self) -> Result<Vec<T>> {
        Ok(self.buffers[0].to_vec())
    }
}
