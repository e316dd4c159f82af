//! Finding a field on a grid, with the far field for a molecule's Coulomb sums.

use std::sync::Arc;

use glam::DVec3;

use super::batch_sampler::BatchSampler;
use super::scene_field::Field;
use crate::cancel::Cancel;
use crate::poisson::{Hierarchy, SolverContext, cpu_stages};
use crate::solvent::{Cavity, GridField, Problem, SolvationError};

/// Each is called on the field of the atoms alone.
impl Field {
    pub(crate) fn cavity(
        &self,
        problem: &Problem,
        on: SolverContext,
    ) -> Result<Arc<Cavity>, SolvationError> {
        let sampler = BatchSampler::new(self, problem.coulomb_points());
        problem.cavity(&|at: &[DVec3]| sampler.sample_sources(at.len(), &|k| at[k]), on)
    }

    pub(super) fn with_grid_field_on_cpu(&self) -> Result<Self, SolvationError> {
        let load = |hierarchy: &Hierarchy<'_>| Ok(cpu_stages(hierarchy));
        let (scene, on) = (self.scene(), SolverContext { load: &load, cancel: &Cancel::new() });
        let grid = match &scene.potential {
            Some(given) => GridField::given(scene, given, on.cancel)?,
            None => {
                let problem = Problem::new(scene, false)?;
                let cavity = self.cavity(&problem, on)?;
                problem.solve(cavity, on)?
            }
        };
        Ok(self.with_grid_field(Arc::new(grid)))
    }
}
