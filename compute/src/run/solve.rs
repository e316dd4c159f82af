//! Solves a scene's bodies a pass at a time, each within its memory.

use std::sync::Arc;

use super::context::RunContext;
use super::delegate::{Solution, SolveRequest, Solved};
use super::error::Result;
use super::pool::WorkerPool;
use super::solvent::GridSolve;
use crate::bem::{self, Estimate, PassSolution, Solver};
use crate::device::DeviceId;
use crate::field::Field;

use crate::scene::{Model, Scene};

/// The unknowns of all the passes that a preview waits for, in space and in `2d`. It has at least one.
const PREVIEW_UNKNOWNS: [usize; 2] = [700, 900];
/// A first pass that is larger than this goes to the delegate, though there is then no preview.
const MAX_UNDELEGATED_UNKNOWNS: usize = 1500;

/// A scene on its way to a field.
pub(super) enum Solve {
    Unfinished {
        bare: Field,
        solver: Box<Solver>,
        unknowns_so_far: usize,
        /// The delegate's solution of each pass, once it has answered.
        delegated: Option<Vec<PassSolution>>,
    },
    OnGrid(GridSolve),
    Finished(Arc<Field>),
}

impl Solve {
    pub fn new(scene: &Arc<Scene>, pool: &mut WorkerPool) -> Result<Self> {
        let mut bare = Field::without_bodies(Arc::clone(scene))?;
        pool.is_delegating = false;
        pool.latest_field.take_if(|field| field.scene() != scene);
        if !bare.needs_grid_field() {
            pool.solvations = Default::default();
        }
        Ok(match &pool.latest_field {
            Some(field) => Self::Finished(Arc::clone(field)),
            None if bare.needs_grid_field() => Self::OnGrid(GridSolve::new(bare)),
            None if scene.bodies.is_empty() => Self::Finished(Arc::new(bare)),
            None => {
                let solver = Box::new(bare.solver(false)?);
                Self::Unfinished { solver, bare, unknowns_so_far: 0, delegated: None }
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
        let (bare, solver, so_far, delegated) = match self {
            Self::Finished(field) => return Ok(Some(Arc::clone(field))),
            Self::OnGrid(solve) => {
                let grid = solve.advance(wants_preview, pool, context)?;
                let field = grid.map(|grid| Arc::new(solve.bare.with_grid_field(grid)));
                pool.latest_field =
                    field.clone().filter(|it| context.is_interactive && !it.is_preview());
                return Ok(field);
            }
            Self::Unfinished { bare, solver, unknowns_so_far, delegated } => {
                (bare, solver, unknowns_so_far, delegated)
            }
        };
        let for_preview = PREVIEW_UNKNOWNS[usize::from(bare.scene().model == Model::TwoD)];
        let quick = if *so_far == 0 { MAX_UNDELEGATED_UNKNOWNS } else { for_preview };
        if pool.delegate.is_some() && delegated.is_none() && *so_far + solver.unknowns() > quick {
            match pool.delegated(bare.scene(), false, context)? {
                Some(Solution::Passes(passes)) => *delegated = Some(passes),
                _ => return Ok(None),
            }
        }
        *so_far += solver.unknowns();
        match delegated {
            Some(passes) => solver.step_from(passes, context.cancel)?,
            None => step(solver, pool, context)?,
        }
        let wants_preview = wants_preview && delegated.is_none();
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

/// Does a solve for a runner that has delegated it.
pub(super) fn for_delegate(
    request: &SolveRequest,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Solved> {
    let mut bare = Field::without_bodies(Arc::clone(&request.scene))?;
    if bare.needs_grid_field() {
        let mut solve = GridSolve::new(bare);
        loop {
            if let Some(grid) = solve.advance(request.wants_preview, pool, context)? {
                let field = Arc::new(solve.bare.with_grid_field(Arc::clone(&grid)));
                pool.latest_field = Some(field).filter(|it| !it.is_preview());
                return Ok(Solved(Solution::Grid(grid)));
            }
        }
    }
    let (mut solver, mut passes) = (bare.solver(false)?, Vec::new());
    while !solver.is_done() {
        step(&mut solver, pool, context)?;
        passes.extend(solver.latest_solution());
    }
    pool.latest_field = Some(Arc::new(bare.with_response(&solver)));
    Ok(Solved(Solution::Passes(passes)))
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
