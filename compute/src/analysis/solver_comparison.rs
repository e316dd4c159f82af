//! Jacobi iteration against multigrid on one plane of a scene, a step at a time, for teaching.

use super::grid::{Grid, Plane};
use crate::device::DeviceId;
use crate::field::Field;
use crate::poisson::{Jacobi, Multigrid, Node, Real, UniformGrid};

/// The relative residual at which a solver has converged: about as low as f32 goes.
const TOLERANCE: f64 = 2e-6;
/// Past this, Jacobi in f32 has stopped changing on any grid that is worth watching.
const MAX_STEPS: u32 = 30_000;
const ON_THE_CPU: &str = "the CPU's solvers cannot fail";

/// One point of a solver's convergence history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResidualRecord {
    /// The sweeps or cycles taken so far.
    pub steps: u32,
    /// The residual then, relative to the first.
    pub residual: f64,
}

/// One solver's progress.
pub struct SolverProgress {
    /// In rows, scaled so that nearly all of it lies between −1 and 1.
    pub potential: Vec<f32>,
    /// The convergence so far, at widening intervals.
    pub history: Vec<ResidualRecord>,
    /// Whether rounding prevents further progress.
    has_stalled: bool,
}

impl SolverProgress {
    /// The sweeps or cycles taken so far.
    pub fn steps(&self) -> u32 {
        self.history.last().map_or(0, |last| last.steps)
    }

    /// The latest residual, relative to the first.
    pub fn residual(&self) -> f64 {
        self.history.last().map_or(1.0, |last| last.residual)
    }

    /// Whether it has converged, stalled or run out of steps.
    pub fn is_done(&self) -> bool {
        self.has_stalled || self.residual() <= TOLERANCE || self.steps() >= MAX_STEPS
    }

    fn record<T: Real>(&mut self, steps: u32, potential: &[T], grid: &UniformGrid<f32>) {
        let residual = grid.residual(potential) / grid.residual(grid.initial_potential());
        let residual = if residual.is_nan() { 0.0 } else { residual };
        let now = ResidualRecord { steps: self.steps() + steps, residual };
        if matches!(self.history[..], [.., a, b] if 50 * (b.steps - a.steps) < a.steps) {
            self.history.pop();
        }
        self.history.push(now);
        self.potential = potential.iter().map(|&volts| volts.into() as f32).collect();
    }
}

/// A plane of a solved scene, to be solved again from zero.
///
/// Its edge and its conductors are Dirichlet nodes, and its source term is the discrete Laplacian
/// of the scene's potential, so any scene in any model will do.
pub struct SolverComparison {
    /// The progress of Jacobi iteration.
    pub jacobi: SolverProgress,
    /// The progress of multigrid.
    pub multigrid: SolverProgress,
    /// For each node, row by row, whether a conductor fixes its potential.
    pub is_conductor: Vec<bool>,
    grid: UniformGrid<f32>,
    solvers: (Jacobi<f32>, Multigrid),
}

impl SolverComparison {
    /// Sets up both solvers on the CPU, with no step taken.
    ///
    /// # Panics
    ///
    /// If the plane has fewer than three nodes a side.
    pub fn new(field: &Field, plane: Plane) -> Self {
        let Plane { columns, rows, .. } = plane;
        let mut target = Grid::sample(field, plane).potential;
        let mut sizes: Vec<f32> =
            target.iter().map(|volts| volts.abs()).filter(|volts| volts.is_finite()).collect();
        sizes.sort_by(f32::total_cmp);
        let full = sizes.get(sizes.len() * 199 / 200).filter(|full| full.is_normal());
        let full = full.copied().unwrap_or(1.0);
        target.iter_mut().for_each(|volts| {
            *volts = if volts.is_finite() { (*volts / full).clamp(-4.0, 4.0) } else { 0.0 }
        });
        // A node within half a step of metal stands for it, so that a thin plate is not missed.
        let is_conductor = |node: usize| {
            let near = field.nearest_conductor(plane.node(node));
            near.is_some_and(|near| near.offset.length() <= 0.501 * plane.step_u.length())
        };
        let is_conductor: Vec<bool> = (0..target.len()).map(is_conductor).collect();
        let grid = UniformGrid::new([columns, rows, 1], |[x, y, _]| {
            let node = x + columns * y;
            if is_conductor[node] || x == 0 || y == 0 || x + 1 == columns || y + 1 == rows {
                return Node::Fixed(target[node]);
            }
            let neighbours = [node - 1, node + 1, node - columns, node + columns];
            Node::Free(neighbours.iter().map(|&other| target[node] - target[other]).sum())
        });
        let fresh = || SolverProgress {
            potential: grid.initial_potential().to_vec(),
            history: vec![ResidualRecord { steps: 0, residual: 1.0 }],
            has_stalled: false,
        };
        let jacobi = Jacobi::new(&grid, DeviceId::Cpu).expect(ON_THE_CPU);
        let solvers = (jacobi, Multigrid::new(&grid, DeviceId::Cpu).expect(ON_THE_CPU));
        Self { jacobi: fresh(), multigrid: fresh(), is_conductor, solvers, grid }
    }

    /// Takes `count` Jacobi sweeps, unless that solver is done.
    pub fn sweep(&mut self, count: u32) {
        if !self.jacobi.is_done() {
            let solver = &mut self.solvers.0;
            let potential = solver.sweep(count).and_then(|()| solver.potential());
            self.jacobi.record(count, &potential.expect(ON_THE_CPU), &self.grid);
        }
    }

    /// Takes one multigrid cycle, unless that solver is done.
    pub fn cycle(&mut self) {
        if !self.multigrid.is_done() {
            let solver = &mut self.solvers.1;
            let has_stalled = solver.cycle().expect(ON_THE_CPU) < 0.1 * TOLERANCE;
            self.multigrid.record(1, &solver.potential(&self.grid).expect(ON_THE_CPU), &self.grid);
            self.multigrid.has_stalled = has_stalled;
        }
    }
}
