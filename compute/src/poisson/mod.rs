//! The response of conductors, dielectrics and space charge, from Poisson's equation on a grid.
//!
//! A field that has bodies holds a [`Response`], which gives each conductor's potential and charge
//! with an [`Estimate`] of the error. [`Jacobi`] and [`Multigrid`] run the same kernels on a plain
//! [`UniformGrid`].
//!
//! # Method
//!
//! Cut-cell finite volumes on a graded rectilinear grid, solved by multigrid-preconditioned
//! conjugate gradients. Dielectrics are linear, isotropic and piecewise uniform.
//!
//! Charges, shapes and the background stay analytic. In each region of one permittivity the
//! potential is theirs, divided by that permittivity, plus a smooth remainder, and only the
//! remainder is on the grid. A ground plane is not on the grid either: it is replaced by images.
//!
//! Every scene is solved twice, first on a grid half as fine. That solution is the initial guess
//! for the other, and the measure of its error.
//!
//! | Step | Source files |
//! |---|---|
//! | The whole solve | `problem`, `capacitance` |
//! | Frame, regions, and scenes with no solution | `domain`, `checks` |
//! | A grid that is fine at surfaces and reaches thousands of radii | `spacing`, `grid` |
//! | Discretisation | `system`, `tangential` |
//! | Iterative refinement in f64 | `refinement`, `residual`, `anderson` |
//! | Conjugate gradients and multigrid in f32 | `multigrid`, `hierarchy`, `dirichlet`, `cpu` |
//! | The field near the bodies and far from them | `response`, `table`, `fit`, `equivalent` |
//! | The flux through a Gaussian surface | `outflow`, `ground_plane` |
//! | The solvers of a uniform grid | `uniform`, `solvers` |

mod anderson;
mod capacitance;
mod checks;
mod context;
mod cpu;
mod dense;
mod device;
mod dirichlet;
mod domain;
mod equivalent;
mod error;
mod estimate;
mod fit;
mod footprint;
mod grid;
mod gridded;
mod ground_plane;
mod hierarchy;
mod huge_vec;
mod multigrid;
mod node_fields;
mod node_set;
mod outflow;
mod problem;
mod refinement;
mod residual;
mod response;
mod response_sample;
mod shielding;
mod size;
mod solution;
mod solvers;
mod spacing;
mod state;
mod system;
mod table;
mod tangential;
mod tracing;
mod uniform;

pub(crate) use capacitance::capacitance_matrix;
pub use capacitance::grounded;
pub(crate) use context::SolverContext;
pub(crate) use cpu::{CpuSweeper, add_scaled, cpu_stages};
pub(crate) use device::{SolverDevice, Sweeper};
pub(crate) use error::Result;
pub use error::SolveError;
pub use estimate::Estimate;
pub(crate) use ground_plane::GroundPlane;
pub(crate) use hierarchy::{Hierarchy, Level};
pub(crate) use huge_vec::HugeVec;
pub(crate) use multigrid::{RowWriter, Stages};
pub use problem::Quality;
pub(crate) use problem::{Problem, solve};
pub use refinement::Convergence;
pub use response::{ConductorReading, Response};
pub(crate) use size::Size;
pub use solvers::{Jacobi, Multigrid};
pub(crate) use tracing::distance_ahead;
pub use uniform::{MAX_NODES, Node, Real, UniformGrid};
