//! Jacobi against multigrid on one picture of a scene, for watching.

use super::grid::{Grid, Plane};
use crate::poisson::{Jacobi, Multigrid, Node, Real, Uniform};
use crate::device::DeviceId;
use crate::field::Field;

/// The relative residual at which a contestant has finished: about as low as f32 goes.
const DONE: f64 = 2e-6;
/// Past this, Jacobi in f32 has stopped changing on any grid that is worth watching.
const MAX_STEPS: u32 = 30_000;
const ON_THE_CPU: &str = "the CPU's solvers cannot fail";

/// One solver's progress.
pub struct Contestant {
    /// In rows, scaled so that nearly all of it lies between −1 and 1.
    pub potential: Vec<f32>,
    /// The steps taken so far, and the residual then over the first, at widening intervals.
    pub history: Vec<(u32, f64)>,
    /// Whether rounding has left it nothing more to gain.
    is_spent: bool,
}

impl Contestant {
    pub fn steps(&self) -> u32 {
        self.history.last().map_or(0, |last| last.0)
    }

    pub fn residual(&self) -> f64 {
        self.history.last().map_or(1.0, |last| last.1)
    }

    pub fn is_done(&self) -> bool {
        self.is_spent || self.residual() <= DONE || self.steps() >= MAX_STEPS
    }

    fn record<T: Real>(&mut self, steps: u32, potential: &[T], grid: &Uniform<f32>) {
        let residual = grid.residual(potential) / grid.residual(grid.start());
        let now = (self.steps() + steps, if residual.is_nan() { 0.0 } else { residual });
        if matches!(self.history[..], [.., before, last] if 50 * (last.0 - before.0) < before.0) {
            self.history.pop();
        }
        self.history.push(now);
        self.potential = potential.iter().map(|&volts| volts.into() as f32).collect();
    }
}

/// A plane of a solved scene, to be found again from zero. Its edge and its metal are held, and its
/// sources are whatever the scene's potential implies, so any scene in any model will do.
pub struct Race {
    pub jacobi: Contestant,
    pub multigrid: Contestant,
    pub is_metal: Vec<bool>,
    grid: Uniform<f32>,
    solvers: (Jacobi<f32>, Multigrid),
}

impl Race {
    /// # Panics
    /// If the plane has fewer than three nodes a side.
    pub fn new(field: &Field, plane: Plane) -> Self {
        let (columns, rows, mut truth) =
            (plane.columns, plane.rows, Grid::sample(field, plane).potential);
        let mut sizes: Vec<f32> =
            truth.iter().map(|volts| volts.abs()).filter(|volts| volts.is_finite()).collect();
        sizes.sort_by(f32::total_cmp);
        let full = sizes
            .get(sizes.len() * 199 / 200)
            .copied()
            .filter(|full| full.is_normal())
            .unwrap_or(1.0);
        truth.iter_mut().for_each(|volts| {
            *volts = if volts.is_finite() { (*volts / full).clamp(-4.0, 4.0) } else { 0.0 }
        });
        // A node within half a step of metal stands for it, so that a thin plate is not missed.
        let is_metal = |node: usize| {
            let way = field
                .response()
                .and_then(|response| response.metal_ahead(plane.node(node), glam::DVec3::ZERO));
            way.is_some_and(|(way, _)| way.length() <= 0.501 * plane.step_u.length())
        };
        let is_metal: Vec<bool> = (0..truth.len()).map(is_metal).collect();
        let grid = Uniform::new([columns, rows, 1], |[x, y, _]| {
            let node = x + columns * y;
            if is_metal[node] || x == 0 || y == 0 || x + 1 == columns || y + 1 == rows {
                return Node::Held(truth[node]);
            }
            Node::Free(
                [node - 1, node + 1, node - columns, node + columns]
                    .iter()
                    .map(|&other| truth[node] - truth[other])
                    .sum(),
            )
        });
        let fresh = || Contestant {
            potential: grid.start().to_vec(),
            history: vec![(0, 1.0)],
            is_spent: false,
        };
        let solvers = (
            Jacobi::new(&grid, DeviceId::Cpu).expect(ON_THE_CPU),
            Multigrid::new(&grid, DeviceId::Cpu).expect(ON_THE_CPU),
        );
        Self { jacobi: fresh(), multigrid: fresh(), is_metal, solvers, grid }
    }

    pub fn sweep(&mut self, count: u32) {
        if !self.jacobi.is_done() {
            let solver = &mut self.solvers.0;
            self.jacobi.record(
                count,
                &solver.sweep(count).and_then(|()| solver.potential()).expect(ON_THE_CPU),
                &self.grid,
            );
        }
    }

    pub fn cycle(&mut self) {
        if !self.multigrid.is_done() {
            let solver = &mut self.solvers.1;
            let is_spent = solver.cycle().expect(ON_THE_CPU) < 0.1 * DONE;
            self.multigrid.record(1, &solver.potential(&self.grid).expect(ON_THE_CPU), &self.grid);
            self.multigrid.is_spent = is_spent;
        }
    }
}
