//! The response of conductors, dielectrics and space charge, from Poisson's equation on a grid.
//!
//! Charges, shapes and the background stay analytic. In each region of one permittivity the potential
//! is theirs, divided by that permittivity, plus a smooth remainder, and only the remainder is on
//! the grid. A ground plane is not on the grid either: it is replaced by images.
//!
//! | Step | Module |
//! |---|---|
//! | Frame, regions, and scenes with no solution | `setting`, `checks` |
//! | A grid that is fine at surfaces and reaches thousands of radii | `spacing`, `grid` |
//! | Conductances, cut where surfaces cross them | `system`, `shear` |
//! | The residual in f64, and corrections in f32 | `balance`, `residual`, `multigrid`, `ladder`, `cpu` |
//! | The field near the bodies and far from them | `gridded`, `table`, `equivalent`, `fit`, `response` |
//! | The same solvers on a textbook's grid, and their race | `uniform`, `solvers`, `race` |
//! | The flux through a Gaussian surface | `outflow`, `floor` |
//!
//! Every answer is found twice, the first time on a grid half as fine. That one is the first guess
//! for the other, and the measure of its error.

mod balance;
mod capacitance;
mod checks;
mod cpu;
mod dense;
mod equivalent;
mod error;
mod estimate;
mod fit;
mod floor;
mod footprint;
mod grid;
mod gridded;
mod guess;
mod ladder;
mod leaks;
mod mixer;
mod multigrid;
mod node_readings;
mod node_set;
mod outflow;
mod pages;
mod problem;
mod residual;
mod response;
mod setting;
mod shear;
mod shielding;
mod size;
mod solvers;
mod spacing;
mod state;
mod system;
mod table;
mod tracing;
mod uniform;
mod workshop;

use std::sync::Arc;

pub use balance::Convergence;
pub(crate) use capacitance::capacitance;
pub use capacitance::earthed;
pub(crate) use cpu::add_scaled;
pub use error::SolveError;
pub use estimate::Estimate;
pub(crate) use footprint::{Footprint, STAGING_BYTES};
pub(crate) use ladder::{Ladder, Rung};
pub(crate) use multigrid::{Filler, Outcome, Stages};
pub(crate) use pages::Pages;
pub(crate) use problem::Problem;
pub use problem::Quality;
pub(crate) use response::Care;
use response::Share;
pub use response::{ConductorReading, Response};
pub(crate) use size::Size;
pub(crate) use solvers::Sweeper;
pub use solvers::{Jacobi, Multigrid};
pub(crate) use tracing::run_to;
pub use uniform::{MAX_NODES, Node, Real, Uniform};
pub(crate) use workshop::Workshop;

use crate::scene::Scene;

/// Solves coarsely and then finely, on the CPU.
pub(crate) fn solve(
    scene: &Scene,
    bare: problem::Bare<'_>,
    quality: Quality,
) -> Result<Response, SolveError> {
    let problem = Problem::new(scene, bare)?;
    let coarse = problem.solve(quality.coarser(), None, Workshop::CPU)?;
    problem.refine(quality, Arc::new(coarse), Workshop::CPU)
}
