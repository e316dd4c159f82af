//! One linear solve by multigrid, and the errors of a molecule's solve.

use crate::poisson::{Hierarchy, HugeVec, Multigrid, RowWriter, SolveError, SolverContext};

/// Several times what any molecule has needed.
const MAX_CYCLES: usize = 200;

pub(super) type Result<T> = std::result::Result<T, SolvationError>;

/// Why a molecule's field in its solvent could not be found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolvationError {
    /// The box round the atoms has these sides in ångströms, and is too large for the grid.
    #[error(
        "the atoms fill a box of {:.3e} by {:.3e} by {:.3e} Å, which is too large for a molecular surface; check their unit of length, or use a vacuum",
        .0[0], .0[1], .0[2]
    )]
    TooLarge([f64; 3]),
    /// An iteration did not reach its tolerance.
    #[error("the Poisson–Boltzmann equation did not converge; check the atoms' charges")]
    NotConverged,
    /// The solve was cancelled, or its device failed.
    #[error(transparent)]
    Solver(#[from] SolveError),
}

/// The solution for a right-hand side, with its error's energy norm cut to `tolerance`.
pub(super) fn solve(
    hierarchy: &Hierarchy<'_>,
    rhs: RowWriter<'_>,
    tolerance: f64,
    on: SolverContext,
) -> Result<HugeVec<f32>> {
    let size = hierarchy.levels[0].size;
    let mut multigrid = Multigrid::begin((on.load)(hierarchy)?, size, rhs)?;
    for _ in 0..MAX_CYCLES {
        on.check_cancelled()?;
        if multigrid.cycle()? <= tolerance {
            let mut solution = HugeVec::zeros(size.len());
            multigrid.write_solution(&mut solution, |value| value as f32)?;
            return Ok(solution);
        }
    }
    Err(SolvationError::NotConverged)
}
