//! Poisson's equation on a grid: [`Jacobi`] relaxation, and conjugate gradients preconditioned by
//! [`Multigrid`], on the CPU or a GPU. Both run the same tiled Jacobi kernel.
//!
//! | Step | Source files |
//! |---|---|
//! | The grid and its equations | `uniform`, `size`, `dirichlet` |
//! | Conjugate gradients and multigrid in f32 | `multigrid`, `hierarchy`, `cpu` |
//! | The public solvers, and what they need of a device | `solvers`, `device`, `context` |

mod context;
mod cpu;
mod device;
mod dirichlet;
mod hierarchy;
mod huge_vec;
mod multigrid;
mod size;
mod solvers;
mod uniform;

use crate::solve_error as error;
pub(crate) use context::SolverContext;
pub(crate) use cpu::{CpuSweeper, cpu_stages};
pub(crate) use device::{SolverDevice, Sweeper};
pub(crate) use error::Result;
pub use error::SolveError;
pub(crate) use hierarchy::{Hierarchy, Level};
pub(crate) use huge_vec::HugeVec;
pub(crate) use multigrid::{PieceReader, RowWriter, Stages};
pub(crate) use size::Size;
pub use solvers::{Jacobi, Multigrid};
pub use uniform::{MAX_NODES, Node, Real, UniformGrid};
