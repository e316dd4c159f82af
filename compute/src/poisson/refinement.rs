//! Mixed-precision iterative refinement: the outer loop of a solve.
//!
//! It measures the true residual in f64, has multigrid find a correction in f32, and repeats. That
//! assumes a condition number at which a correction in f32 still gains digits. The same loop
//! updates the tangential flux on dielectric surfaces, and adjusts each floating conductor's
//! potential until it has its given charge.

use rayon::prelude::*;

use super::anderson::Anderson;
use super::context::SolverContext;
use super::cpu::add_scaled;
use super::dense::solve_dense;

use super::error::{Result, SolveError};
use super::huge_vec::HugeVec;
use super::multigrid::{ConjugateGradients, Stages};
use super::residual::Residual;
use super::state::State;
use super::system::System;
use super::tangential::TangentialFlux;
use crate::scene::BoundaryCondition;

/// Multigrid cycles after which a solve is given up.
const MAX_CYCLES: usize = 400;
/// How far one correction in f32 is trusted to bring the residual down.
const MAX_REDUCTION: f64 = 1e-5;
/// How far it is worth bringing it down before the flux along surfaces is updated.
const TANGENTIAL_REDUCTION: f64 = 0.1;
/// The tolerance of a floating conductor's own field, which only speeds up the search.
const UNIT_TOLERANCE: f64 = 1e-4;

/// How far a solve converged, and at what cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The multigrid cycles on the finest grid, those for floating conductors included.
    pub cycles: usize,
    /// The preconditioned residual's norm over the right-hand side's.
    pub residual: f64,
}

/// A floating conductor, with the field that it makes at one volt while the others are at zero.
struct Floating {
    conductor: usize,
    flux: f64,
    potential: HugeVec<f32>,
    /// What that field brings to each floating conductor.
    charges: Vec<f64>,
}

pub(crate) struct IterativeRefinement<'a> {
    pub system: &'a System,

    pub tangential: &'a [TangentialFlux],
    pub residual: Residual<'a>,
    pub stages: Box<dyn Stages>,
    pub context: SolverContext<'a>,
    pub cycles: usize,
    pub peak_bytes: usize,
}

impl IterativeRefinement<'_> {
    /// The field of one conductor at one volt, with the others at zero and no sources.
    pub fn unit_state(&mut self, conductor: usize, tolerance: f64) -> Result<State> {
        let System { domain, grid, .. } = self.system;
        let volts = (0..domain.conductors.len()).map(|k| f64::from(k == conductor)).collect();
        let mut state = State { potential: HugeVec::zeros(grid.len()), volts, with_sources: false };
        self.converge(&mut state, &[], tolerance)?;
        Ok(state)
    }

    /// Solves from `state` as a first guess. Charges in `conditions` are given as fluxes.
    pub fn solve(
        &mut self,
        state: &mut State,
        conditions: &[BoundaryCondition],
        tolerance: f64,
    ) -> Result<Convergence> {
        let mut floating = Vec::new();
        for (conductor, condition) in conditions.iter().enumerate() {
            match *condition {
                BoundaryCondition::Fixed(volts) => state.volts[conductor] = volts,
                BoundaryCondition::Floating(flux) => {
                    let unit = self.unit_state(conductor, UNIT_TOLERANCE)?;
                    let potential = unit.rounded();
                    floating.push(Floating { conductor, flux, potential, charges: Vec::new() });
                    // The matrix is symmetric, which gives the earlier ones their new entry.
                    let charges = self.converged_charges(&unit, &floating);
                    for (body, charge) in floating.iter_mut().zip(&charges) {
                        body.charges.push(*charge);
                    }
                    let own = floating.len() - 1;
                    floating[own].charges = charges;
                }
            }
        }
        let residual = self.converge(state, &floating, tolerance)?;
        Ok(Convergence { cycles: self.cycles, residual })
    }

    fn converge(
        &mut self,
        state: &mut State,
        floating: &[Floating],
        tolerance: f64,
    ) -> Result<f64> {
        let limit = self.cycles + MAX_CYCLES;
        let fields: usize = floating.iter().map(|body| size_of_val(&*body.potential)).sum();
        self.peak_bytes =
            self.stages.bytes() + self.system.bytes() + fields + size_of_val(&*state.potential);
        let mut anderson = Anderson::default();
        let mut reduction =
            if self.tangential.is_empty() { MAX_REDUCTION } else { TANGENTIAL_REDUCTION };
        let (mut last_residual, mut min_residual) = (f64::INFINITY, 1f64);
        loop {
            self.restore_charges(state, floating);
            let norm = self.residual.rhs_norm(state);
            if norm == 0.0 {
                state.potential.fill(0.0);
                return Ok(0.0);
            }
            let along = self.along_surfaces(state);
            self.stages.begin(&self.residual.row_writer(state, &anderson.next(along), norm))?;
            let mut cg = ConjugateGradients::new(&mut *self.stages)?;
            let residual = cg.energy.abs().sqrt();
            self.cycles += 1;
            if residual <= tolerance {
                return Ok(residual);
            }
            min_residual = min_residual.min(residual);
            // Rough corrections are enough unless their own error is what holds the loop back.
            if residual > 0.7 * std::mem::replace(&mut last_residual, residual) {
                reduction = (0.3 * reduction).max(MAX_REDUCTION);
            }
            let goal = (residual * reduction).max(0.5 * tolerance).powi(2);
            while cg.energy > goal || cg.energy.is_nan() {
                self.context.check_cancelled()?;
                if self.cycles >= limit || !cg.energy.is_finite() {
                    let (cycles, residual) = (self.cycles, min_residual);
                    return Err(SolveError::NotConverged { cycles, residual, tolerance });
                }
                cg.step(&mut *self.stages)?;
                self.cycles += 1;
            }
            self.stages.add_solution(&mut state.potential, norm)?;
        }
    }

    fn along_surfaces(&self, state: &State) -> Vec<f64> {
        let flux = |face: &TangentialFlux| face.flux(&state.potential, state.with_sources);
        self.tangential.par_iter().map(flux).collect()
    }

    /// The charge that each floating conductor will have once the residual is gone: by reciprocity,
    /// it takes each node's residual in proportion to its own field there. Without this, the rough
    /// corrections among dielectrics would mislead the search for its potential.
    fn converged_charges(&self, state: &State, floating: &[Floating]) -> Vec<f64> {
        let (charges, norm) = (state.charges(self.system), self.residual.rhs_norm(state));
        let mut converged: Vec<f64> = floating.iter().map(|body| charges[body.conductor]).collect();
        if self.tangential.is_empty() || norm == 0.0 {
            return converged;
        }
        let (size, along) = (self.system.grid.size(), self.along_surfaces(state));
        let mut residuals = HugeVec::zeros(size.len());
        size.for_runs(&mut residuals, self.residual.row_writer(state, &along, norm));
        converged.par_iter_mut().zip(floating).for_each(|(charge, body)| {
            let taken = residuals.iter().zip(&*body.potential).map(|(a, b)| f64::from(a * b));
            *charge -= norm * taken.sum::<f64>();
        });
        converged
    }

    fn restore_charges(&self, state: &mut State, floating: &[Floating]) {
        if floating.is_empty() {
            return;
        }
        let charges = self.converged_charges(state, floating);
        let row =
            |(own, charge): (&Floating, f64)| [&own.charges[..], &[own.flux - charge]].concat();
        let changes = solve_dense(floating.iter().zip(charges).map(row).collect());
        for (body, change) in floating.iter().zip(changes) {
            state.volts[body.conductor] += change;
            add_scaled(&mut state.potential, &body.potential, change);
        }
    }
}
