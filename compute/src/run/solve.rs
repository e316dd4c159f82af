//! Solves a scene's bodies a pass at a time, each within its memory.

use std::sync::Arc;

use super::context::RunContext;
use super::error::Result;
use super::pool::WorkerPool;
use super::solvent::GridSolve;
use crate::bem::{self, Estimate, Solver};
use crate::device::DeviceId;
use crate::field::Field;

use crate::scene::{Model, Scene};

/// The unknowns of all the passes that a preview waits for, in space and in `2d`. It has at least one.
const PREVIEW_UNKNOWNS: [usize; 2] = [700, 900];

/// A scene on its way to a field.
pub(super) enum Solve {
    Unfinished { bare: Field, solver: Box<Solver>, unknowns_so_far: usize },
    OnGrid(GridSolve),
    Finished(Arc<Field>),
}

impl Solve {
    pub fn new(scene: &Arc<Scene>, pool: &mut WorkerPool) -> Result<Self> {
        let mut bare = Field::without_bodies(Arc::clone(scene))?;
        pool.latest_field.take_if(|field| field.scene() != scene);
        if !bare.needs_grid_field() {
            pool.solvations = Default::default();
        }
        Ok(match &pool.latest_field {
            Some(field) => Self::Finished(Arc::clone(field)),
            None if bare.needs_grid_field() => Self::OnGrid(GridSolve::new(bare)),
            None if scene.bodies.is_empty() => Self::Finished(Arc::new(bare)),
            None => {
                Self::Unfinished { solver: Box::new(bare.solver(false)?), bare, unknowns_so_far: 0 }
            }
        })
    }

    /// Runs one pass, and gives the field if that was the last. A preview is the answer of the few
    /// passes that are quick enough to follow a drag, and the solve can go on from it.
    pub fn advance(
        &mut self,
        wants_preview: bool,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<Option<Arc<Field>>> {
        let (bare, solver, so_far) = match self {
            Self::Finished(field) => return Ok(Some(Arc::clone(field))),
            Self::OnGrid(solve) => {
                let field = solve.advance(wants_preview, pool, context)?;
                pool.latest_field =
                    field.clone().filter(|it| context.is_interactive && !it.is_preview());
                return Ok(field);
            }
            Self::Unfinished { bare, solver, unknowns_so_far } => (bare, solver, unknowns_so_far),
        };
        *so_far += solver.unknowns();
        step(solver, pool, context)?;
        let for_preview = PREVIEW_UNKNOWNS[usize::from(bare.scene().model == Model::TwoD)];
        if !(solver.is_done() || (wants_preview && *so_far + solver.unknowns() > for_preview)) {
            return Ok(None);
        }
        let field = Arc::new(bare.with_response(solver));
        if solver.is_done() {
            pool.latest_field = context.is_interactive.then(|| Arc::clone(&field));
            *self = Self::Finished(Arc::clone(&field));
        }
        Ok(Some(field))
    }
}

pub(super) fn field(
    scene: &Arc<Scene>,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Arc<Field>> {
    let mut solve = Solve::new(scene, pool)?;
    loop {
        if let Some(field) = solve.advance(false, pool, context)? {
            return Ok(field);
        }
    }
}

pub(super) fn capacitance(
    scene: &Scene,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Vec<Vec<Estimate>>> {
    scene.validate()?;
    scene.check_magnitudes(scene.extent())?;
    if scene.bodies.conductors.is_empty() {
        return Ok(Vec::new());
    }
    let mut solver = Field::without_bodies(Arc::new(bem::grounded(scene)))?.solver(true)?;
    while !solver.is_done() {
        step(&mut solver, pool, context)?;
    }
    Ok(solver.capacitance())
}

fn step(solver: &mut Solver, pool: &mut WorkerPool, context: &mut RunContext) -> Result {
    let position = pool.open(DeviceId::Cpu)?;
    let _lease = pool.lease_for_solve(position, solver.bytes(), solver.most_bytes(), context)?;
    Ok(solver.step(context.cancel)?)
}
