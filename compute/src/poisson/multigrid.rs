//! Conjugate gradients with a multigrid cycle as the preconditioner. The policy is here, once, and
//! each backend supplies the [`Stages`].

use super::SolveError;

/// The damping of the two Jacobi sweeps on each side of a coarser level: the inverse roots of the
/// Chebyshev polynomial that is smallest on the rough part of the spectrum, from 1/3 to 2.
const DAMPING: [f32; 2] = [0.5695, 1.7319];

pub(crate) type Outcome<T = ()> = Result<T, SolveError>;

/// The steps of a solve. Each level has a right-hand side and an estimate with a spare buffer. The
/// finest level's are the residual and the preconditioned residual, and it also has a search
/// direction and the solution.
pub(crate) trait Stages {
    fn levels(&self) -> usize;
    /// What the matrices and vectors take.
    fn bytes(&self) -> usize;
    /// Sets the residual, and clears the solution.
    fn begin(&mut self, residual: &[f32]) -> Outcome;
    /// A Jacobi sweep from an estimate of zero.
    fn first_sweep(&mut self, level: usize, damping: f32) -> Outcome;
    fn sweep(&mut self, level: usize, damping: f32) -> Outcome;
    /// Sums what the estimate leaves unbalanced into the next level's right-hand side.
    fn restrict(&mut self, level: usize) -> Outcome;
    /// Adds the next level's estimate to this one's.
    fn prolong(&mut self, level: usize) -> Outcome;
    /// The residual times the preconditioned residual: about the energy of the error.
    fn energy(&mut self) -> Outcome<f64>;
    /// Sets the direction to the preconditioned residual plus `keep` times itself, and returns
    /// direction × matrix × direction.
    fn turn(&mut self, keep: f32) -> Outcome<f64>;
    /// Moves the solution along the direction, and updates the residual.
    fn advance(&mut self, step: f32) -> Outcome;
    /// It is summed in f64: in f32 its rounding alone would leave a residual above a millionth.
    fn solution(&mut self, out: &mut [f64]) -> Outcome;
}

fn cycle(stages: &mut dyn Stages) -> Outcome<f64> {
    let coarsest = stages.levels() - 1;
    for level in 0..coarsest {
        stages.first_sweep(level, DAMPING[0])?;
        stages.sweep(level, DAMPING[1])?;
        stages.restrict(level)?;
    }
    stages.first_sweep(coarsest, 1.0)?;
    for level in (0..coarsest).rev() {
        stages.prolong(level)?;
        stages.sweep(level, DAMPING[1])?;
        stages.sweep(level, DAMPING[0])?;
    }
    stages.energy()
}

/// A solve in progress.
pub(crate) struct Descent {
    /// The energy of the error now.
    pub energy: f64,
    keep: f64,
}

impl Descent {
    pub fn begin(stages: &mut dyn Stages, residual: &[f32]) -> Outcome<Self> {
        stages.begin(residual)?;
        Ok(Self { energy: cycle(stages)?, keep: 0.0 })
    }

    pub fn step(&mut self, stages: &mut dyn Stages) -> Outcome {
        let curvature = stages.turn(self.keep as f32)?;
        stages.advance((self.energy / curvature) as f32)?;
        let energy = cycle(stages)?;
        (self.keep, self.energy) = (energy / self.energy, energy);
        Ok(())
    }
}
