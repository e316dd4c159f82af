//! Preconditioned conjugate gradients, with one multigrid V(2, 2) cycle as the preconditioner.
//!
//! It assumes a symmetric positive definite matrix. The smoother is damped Jacobi with Chebyshev
//! weights, taken in reverse order after the coarse correction, so the preconditioner is symmetric
//! too. The algorithm is here, once, and each device supplies the [`Stages`].

use super::error::Result;

/// The damping of the two Jacobi sweeps on each side of a coarser level: the inverse roots of the
/// Chebyshev polynomial that is smallest on the rough part of the spectrum, from 1/3 to 2.
const DAMPING: [f32; 2] = [0.5695, 1.7319];
/// One plain sweep solves a single cell.
const UNDAMPED: [f32; 2] = [1.0, 0.0];

/// Writes a vector's values for some whole rows of the finest level, given the first one's node.
pub(crate) type RowWriter<'a> = &'a (dyn Fn(usize, &mut [f32]) + Sync);

/// Takes a run of a vector's values, given the first one's node.
pub(crate) type PieceReader<'a> = &'a mut dyn FnMut(usize, &[f64]);

/// The steps of a solve. Each level has a right-hand side and an estimate with a scratch buffer.
/// The finest level's are the residual and the preconditioned residual, and it also has a search
/// direction and the solution.
pub(crate) trait Stages {
    fn levels(&self) -> usize;

    /// Sets the residual, and clears the solution.
    fn begin(&mut self, residual: RowWriter<'_>) -> Result;
    /// Two Jacobi sweeps from zero. Their residual is summed into the right-hand side of
    /// the next level, if there is one.
    fn smooth_and_restrict(&mut self, level: usize, damping: [f32; 2]) -> Result;
    /// Adds the next level's estimate to this one's, and does two Jacobi sweeps.
    fn prolong_and_smooth(&mut self, level: usize, damping: [f32; 2]) -> Result;
    /// The residual times the preconditioned residual: about the energy of the error.
    fn energy(&mut self) -> Result<f64>;
    /// Sets the direction to the preconditioned residual plus `beta` times itself, and returns
    /// direction × matrix × direction.
    fn update_direction(&mut self, beta: f32) -> Result<f64>;
    /// Moves the solution by `alpha` times the direction, and updates the residual.
    fn advance(&mut self, alpha: f32) -> Result;
    /// Passes on the solution, unless it is zero. It is kept in f64, since in f32 its rounding alone
    /// would leave a residual above a millionth.
    fn read_solution(&mut self, take: PieceReader<'_>) -> Result;
}

/// Applies the preconditioner, and returns [`Stages::energy`].
fn v_cycle(stages: &mut dyn Stages) -> Result<f64> {
    let (coarsest, [first, second]) = (stages.levels() - 1, DAMPING);
    (0..coarsest).try_for_each(|level| stages.smooth_and_restrict(level, [first, second]))?;
    stages.smooth_and_restrict(coarsest, UNDAMPED)?;
    (0..coarsest).rev().try_for_each(|level| stages.prolong_and_smooth(level, [second, first]))?;
    stages.energy()
}

/// The scalars of the iteration. Its vectors are in the [`Stages`].
pub(crate) struct ConjugateGradients {
    /// The energy of the error now.
    pub energy: f64,
    /// The weight of the last search direction in the next.
    beta: f64,
}

impl ConjugateGradients {
    /// After [`Stages::begin`].
    pub fn new(stages: &mut dyn Stages) -> Result<Self> {
        Ok(Self { energy: v_cycle(stages)?, beta: 0.0 })
    }

    pub fn step(&mut self, stages: &mut dyn Stages) -> Result {
        let curvature = stages.update_direction(self.beta as f32)?;
        stages.advance((self.energy / curvature) as f32)?;
        let energy = v_cycle(stages)?;
        (self.beta, self.energy) = (energy / self.energy, energy);
        Ok(())
    }
}
