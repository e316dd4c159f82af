//! Solves a molecule in its solvent a problem at a time, on the right device and within its memory.

use std::cell::RefCell;
use std::sync::Arc;

use super::context::RunContext;
use super::delegate::Solution;
use super::error::Result;
use super::event::Event;
use super::pool::{WorkerPool, select_devices};

use crate::device::DeviceId;
use crate::field::Field;
use crate::poisson::{Hierarchy, SolverContext, SolverDevice};
use crate::solvent::{Cavity, GridField, Problem};

/// Multigrid on so much memory takes the CPU about as long as it takes to start a GPU.
const BYTES_WORTH_A_GPU: u64 = 600 << 20;
/// Up to this, the second problem alone is quick enough to need no preview.
const BYTES_WITHOUT_PREVIEW: u64 = 300 << 20;

/// A scene on its way to a field on a grid.
pub(super) struct GridSolve {
    /// The field of its atoms alone.
    pub bare: Field,
    /// The answer to the first problem, until the second takes it.
    cavity: Option<Arc<Cavity>>,
}

impl GridSolve {
    pub fn new(bare: Field) -> Self {
        Self { bare, cavity: None }
    }

    /// Solves one of the two problems, and gives the grid after the second. A preview has a coarse grid.
    pub fn advance(
        &mut self,
        wants_preview: bool,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<Option<Arc<GridField>>> {
        let (bare, scene) = (&self.bare, self.bare.scene());
        if let Some(given) = &scene.potential {
            return Ok(Some(Arc::new(GridField::given(scene, given, context.cancel)?)));
        }
        if pool.delegate.is_some() {
            let Some(Solution::Grid(mut grid)) = pool.delegated(scene, wants_preview, context)?
            else {
                return Ok(None);
            };
            // A grid that was serialised has left its scene behind.
            Arc::get_mut(&mut grid).into_iter().for_each(|grid| grid.scene = Arc::clone(scene));
            return Ok(Some(grid));
        }
        // A change of the solvent alone leaves the surface and the field in the cavity as they were.
        let known = |problem: &Problem, pool: &WorkerPool| {
            pool.solvations.iter().flatten().find_map(|earlier| problem.cavity_of(earlier))
        };
        let full = Problem::new(scene, false)?;
        let is_quick =
            full.multigrid_bytes() <= BYTES_WITHOUT_PREVIEW && known(&full, pool).is_some();
        let is_preview = wants_preview && !is_quick;
        let problem = Problem::new(scene, is_preview)?;
        let is_worth_a_gpu =
            problem.multigrid_bytes() > BYTES_WORTH_A_GPU || pool.has_warm_gpu(context);
        let id = select_devices(context, is_worth_a_gpu)[0];
        let position = match context.resources.requested_devices() {
            [] => pool.open(id).or_else(|_| pool.open(DeviceId::Cpu))?,
            _ => context.retry_while_gpu_is_full(|_| pool.open(id))?,
        };
        let id = pool.idle[position].backend.describe()?.id;
        let bytes = |it: &Problem| {
            it.multigrid_bytes() + if id == DeviceId::Cpu { it.host_bytes() } else { 0 }
        };
        let _lease = pool.lease_for_solve(position, bytes(&problem), bytes(&full), context)?;

        let (cancel, is_interactive) = (context.cancel, context.is_interactive);
        let context = RefCell::new(context);
        // Leases are advisory, so a GPU may turn out to be full.
        let load = |hierarchy: &Hierarchy<'_>| {
            id.multigrid(hierarchy).or_else(|error| {
                context
                    .borrow_mut()
                    .emit(Event::Notice(format!("Solving on the CPU, since {error}.")));
                DeviceId::Cpu.multigrid(hierarchy)
            })
        };
        let on = SolverContext { load: &load, cancel };
        let Some(cavity) = self.cavity.take().or_else(|| known(&problem, pool)) else {
            pool.solvations[usize::from(is_preview)] = None;
            self.cavity = Some(bare.cavity(&problem, on)?);
            return Ok(None);
        };
        let grid = Arc::new(problem.solve(cavity, on)?);
        pool.solvations[usize::from(is_preview)] = is_interactive.then(|| Arc::clone(&grid));
        Ok(Some(grid))
    }
}
