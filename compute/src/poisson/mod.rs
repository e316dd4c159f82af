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
//! | The residual in f64, and corrections in f32 | `balance`, `multigrid`, `levels`, `cpu` |
//! | The field near the bodies and far from them | `table`, `equivalent`, `response` |
//!
//! Every answer is found twice, the first time on a grid half as fine. That one is the first guess
//! for the other, and the measure of its error.

mod balance;
mod capacitance;
mod card;
mod checks;
mod cpu;
mod dense;
mod equivalent;
mod error;
mod estimate;
mod fit;
mod grid;
mod guess;
mod levels;
mod multigrid;
mod problem;
mod race;
mod response;
mod setting;
mod shear;
mod spacing;
mod system;
mod table;
mod tracing;
mod uniform;

use std::sync::Arc;

pub use balance::Convergence;
pub(crate) use capacitance::capacitance;
pub use capacitance::earthed;
pub(crate) use card::Upload;
pub use error::SolveError;
pub use estimate::Estimate;
pub(crate) use levels::Level;
pub(crate) use multigrid::{Outcome, Stages};
pub use problem::Quality;
pub(crate) use problem::{Footprint, Problem, Workshop};
pub use race::{Contestant, Race};
pub(crate) use response::Care;
use response::Share;
pub use response::{ConductorReading, Response};
pub(crate) use tracing::run_to;
pub(crate) use uniform::Sweeper;
pub use uniform::{Jacobi, MOST_NODES, Multigrid, Node, Real, Uniform};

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
