//! Solving a molecule's solvent, with the far field for its atoms' Coulomb sums.

use std::sync::Arc;

use glam::DVec3;

use super::batch_sampler::BatchSampler;
use super::scene_field::Field;
use crate::cancel::Cancel;
use crate::poisson::{Hierarchy, SolverContext, cpu_stages};
use crate::solvent::{Cavity, Problem, Solvation, SolvationError};

impl Field {
    /// From the field of the atoms alone, and the problem's cavity if that is already known.
    pub(crate) fn solvate(
        &self,
        problem: Problem,
        cavity: Option<Arc<Cavity>>,
        on: SolverContext,
    ) -> Result<Arc<Solvation>, SolvationError> {
        let cavity = match cavity {
            Some(cavity) => cavity,
            None => {
                let sampler = BatchSampler::new(self, problem.coulomb_points());
                problem.cavity(&|at: &[DVec3]| sampler.sample_sources(at.len(), &|k| at[k]), on)?
            }
        };
        Ok(Arc::new(problem.solve(cavity, on)?))
    }

    pub(super) fn solvated_on_cpu(&self) -> Result<Self, SolvationError> {
        let load = |hierarchy: &Hierarchy<'_>| Ok(cpu_stages(hierarchy));
        let on = SolverContext { load: &load, cancel: &Cancel::new() };
        Ok(self.with_solvation(self.solvate(Problem::new(self.scene(), false)?, None, on)?))
    }
}
