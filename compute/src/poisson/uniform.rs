//! Poisson's equation as a textbook has it, on a uniform grid, with its two solvers.

use std::ops::{Add, Mul};
use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::SolveError;
use super::grid::{Axis, Grid};
use super::levels::{Leak, Level, levels};
use super::multigrid::{Descent, Outcome, Stages};
use crate::backend::{self, Backend};
use crate::device::DeviceId;

/// The most nodes that a uniform grid may have.
pub const MOST_NODES: usize = 1 << 30;

/// `f32` or `f64`.
pub trait Real:
    bytemuck::Pod + From<f32> + Into<f64> + Add<Output = Self> + Mul<Output = Self> + Send + Sync
{
}

impl Real for f32 {}
impl Real for f64 {}

/// At every free node, the node times its number of neighbours is their sum plus its source.
#[derive(Clone, Debug)]
pub struct Uniform<T> {
    size: [usize; 3],
    potential: Vec<T>,
    /// NaN at a held node.
    source: Vec<T>,
}

/// What is known of one node of a [`Uniform`] grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node<T> {
    /// Its potential is fixed.
    Held(T),
    /// Its charge density times the square of the spacing, over the permittivity.
    Free(T),
}

impl<T: Real> Uniform<T> {
    /// A size of 1 along z makes it flat. Free nodes start at zero, and any on the edge are held there.
    ///
    /// # Panics
    /// If a side has under three nodes, or there are more than [`MOST_NODES`].
    pub fn new(size: [usize; 3], node: impl Fn([usize; 3]) -> Node<T> + Sync) -> Self {
        let count = size.iter().try_fold(1, |count: usize, side| count.checked_mul(*side));
        assert!(
            size[0] >= 3 && size[1] >= 3 && size[2] != 0 && size[2] != 2,
            "a grid needs three nodes a side"
        );
        let count =
            count.filter(|count| *count <= MOST_NODES).expect("the grid has too many nodes");
        let (zero, held) = (T::from(0.0), T::from(f32::NAN));
        let fill = |k: usize| {
            let place = super::grid::place(size, k);
            let is_inner =
                (0..3).all(|axis| size[axis] == 1 || (1..size[axis] - 1).contains(&place[axis]));
            match node(place) {
                Node::Held(potential) => (potential, held),
                Node::Free(source) => (zero, if is_inner { source } else { held }),
            }
        };
        let (potential, source) =
            (0..count).into_par_iter().with_min_len(1 << 14).map(fill).unzip();
        Self { size, potential, source }
    }

    fn is_free(&self, node: usize) -> bool {
        !self.source[node].into().is_nan()
    }

    fn strides(&self) -> impl Iterator<Item = usize> {
        super::grid::strides(self.size).into_iter().take(if self.size[2] == 1 { 2 } else { 3 })
    }

    fn unbalanced<U: Real>(&self, potential: &[U], node: usize) -> f64 {
        let pull = |stride: usize| {
            potential[node - stride].into() + potential[node + stride].into()
                - 2.0 * potential[node].into()
        };
        if self.is_free(node) {
            self.source[node].into() + self.strides().map(pull).sum::<f64>()
        } else {
            0.0
        }
    }

    /// The norm of what a potential leaves unbalanced, summed in f64.
    pub fn residual<U: Real>(&self, potential: &[U]) -> f64 {
        let of_part = |first: usize| {
            (first..potential.len().min(first + (1 << 14)))
                .map(|node| self.unbalanced(potential, node).powi(2))
                .sum()
        };
        let parts: Vec<f64> =
            (0..potential.len()).into_par_iter().step_by(1 << 14).map(of_part).collect();
        parts.iter().sum::<f64>().sqrt()
    }

    /// The potential before any solver has touched it.
    pub fn start(&self) -> &[T] {
        &self.potential
    }
}

/// Jacobi sweeps of a flat grid that stays where it is between them.
pub(crate) trait Sweeper {
    fn sweep(&mut self, count: u32) -> Outcome;
    fn read(&mut self, out: &mut [u8]) -> Outcome;
}

/// Jacobi relaxation: every sweep sets each free node to the mean of its four neighbours and its
/// source. A card does several sweeps for each pass over its memory, and gives the CPU's very bits.
pub struct Jacobi<T> {
    sweeper: Box<dyn Sweeper>,
    potential: Vec<T>,
}

impl<T: Real> Jacobi<T> {
    /// # Panics
    /// If the grid is not flat.
    pub fn new(grid: &Uniform<T>, device: DeviceId) -> Result<Self, SolveError> {
        assert_eq!(grid.size[2], 1, "Jacobi relaxes flat grids");
        let sweeper: Box<dyn Sweeper> = match device {
            DeviceId::Cpu => {
                Box::new(CpuSweeper { grid: grid.clone(), spare: grid.potential.clone() })
            }
            DeviceId::Cuda(ordinal) => {
                backend::cuda::sweeper(ordinal, grid.size[0], &grid.potential, &grid.source)?
            }
        };
        Ok(Self { sweeper, potential: grid.potential.clone() })
    }

    /// Returns when the sweeps are done.
    pub fn sweep(&mut self, count: u32) -> Result<(), SolveError> {
        self.sweeper.sweep(count)
    }

    pub fn potential(&mut self) -> Result<&[T], SolveError> {
        self.sweeper.read(bytemuck::cast_slice_mut(&mut self.potential))?;
        Ok(&self.potential)
    }
}

struct CpuSweeper<T> {
    grid: Uniform<T>,
    spare: Vec<T>,
}

impl<T: Real> Sweeper for CpuSweeper<T> {
    fn sweep(&mut self, count: u32) -> Outcome {
        let (columns, simd) = (self.grid.size[0], fearless_simd::Level::new());
        for _ in 0..count {
            let Uniform { potential, source, .. } = &mut self.grid;
            let inner = columns..potential.len() - columns;
            self.spare[inner].par_chunks_mut(1 << 15).enumerate().for_each(|(k, out)| {
                dispatch!(simd, _ => relax(potential, source, columns, columns + (k << 15), out));
            });
            std::mem::swap(potential, &mut self.spare);
        }
        Ok(())
    }

    fn read(&mut self, out: &mut [u8]) -> Outcome {
        out.copy_from_slice(bytemuck::cast_slice(&self.grid.potential));
        Ok(())
    }
}

#[inline(always)]
fn relax<T: Real>(potential: &[T], source: &[T], columns: usize, start: usize, out: &mut [T]) {
    let count = out.len();
    let from = |first: usize| &potential[first..][..count];
    let (left, here, right) = (from(start - 1), from(start), from(start + 1));
    let (below, above, source) =
        (from(start - columns), from(start + columns), &source[start..][..count]);
    for i in 0..count {
        let (mean, held) =
            (T::from(0.25) * ((left[i] + right[i]) + (below[i] + above[i]) + source[i]), here[i]);
        out[i] = if source[i].into().is_nan() { held } else { mean };
    }
}

/// Conjugate gradients with a multigrid cycle in each step, as scenes are solved, in two or three
/// dimensions.
pub struct Multigrid {
    stages: Box<dyn Stages>,
    /// With the energy that it began at.
    descent: Option<(Descent, f64)>,
    right: Vec<f32>,
    start: Uniform<f32>,
    _backend: Box<dyn Backend>,
}

impl Multigrid {
    pub fn new(grid: &Uniform<f32>, device: DeviceId) -> Result<Self, SolveError> {
        let backend = backend::open(device)?;
        let stages = backend.multigrid(ladder(grid))?;
        let right: Vec<f32> = (0..grid.source.len())
            .into_par_iter()
            .map(|node| grid.unbalanced(&grid.potential, node) as f32)
            .collect();
        Ok(Self { stages, descent: None, right, start: grid.clone(), _backend: backend })
    }

    /// Takes one step, and returns the preconditioned residual's norm over the first one's.
    pub fn cycle(&mut self) -> Result<f64, SolveError> {
        let (descent, first) = match &mut self.descent {
            Some(begun) => begun,
            none => {
                let descent = Descent::begin(&mut *self.stages, &self.right)?;
                let first = descent.energy;
                none.insert((descent, first))
            }
        };
        if descent.energy > f64::from(f32::MIN_POSITIVE.sqrt()) * *first {
            descent.step(&mut *self.stages)?;
        }
        Ok((descent.energy / first.max(f64::MIN_POSITIVE)).abs().sqrt())
    }

    pub fn potential(&mut self) -> Result<Vec<f64>, SolveError> {
        let (start, mut potential) = (&self.start, vec![0.0; self.right.len()]);
        if self.descent.is_some() {
            self.stages.solution(&mut potential)?;
        }
        let held = potential.iter_mut().enumerate().filter(|(node, _)| !start.is_free(*node));
        held.for_each(|(node, potential)| *potential = start.potential[node].into());
        Ok(potential)
    }
}

fn ladder(uniform: &Uniform<f32>) -> Arc<[Level]> {
    let axis = |count: usize| {
        if count == 1 {
            Axis::single()
        } else {
            Axis::through((0..count).map(|k| k as f64).collect())
        }
    };
    let (mut finest, mut leaks) = (Level::empty(uniform.size), Vec::new());
    for (axis, stride) in uniform.strides().enumerate() {
        for (node, coupling) in finest
            .couplings_mut(axis)
            .iter_mut()
            .enumerate()
            .filter(|(node, _)| uniform.is_free(*node))
        {
            *coupling = f32::from(uniform.is_free(node + stride));
            let held =
                [node - stride, node + stride].into_iter().filter(|other| !uniform.is_free(*other));
            leaks.extend(held.map(|_| Leak { node, axis, conductance: 1.0, reach: f64::INFINITY }));
        }
    }
    levels(&Grid { axes: uniform.size.map(axis) }, finest, leaks).into()
}
