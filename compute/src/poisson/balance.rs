//! The outer loop of a solve, in f64.
//!
//! It measures the true residual, hands it to multigrid in f32 for a correction, and repeats. The
//! same loop brings the flux along dielectric surfaces up to date, and moves each isolated
//! conductor's potential until it holds its charge.

use rayon::prelude::*;

use super::SolveError;
use super::cpu::add_scaled;
use super::dense::solve_dense;
use super::mixer::Mixer;
use super::multigrid::{Descent, Outcome, Stages};
use super::pages::Pages;
use super::residual::Residual;
use super::setting::Setting;
use super::shear::Shear;
use super::state::State;
use super::system::System;
use crate::scene::BoundaryCondition;

/// Multigrid cycles after which a solve is given up.
const MAX_CYCLES: usize = 400;
/// How far one correction in f32 is trusted to bring the residual down.
const DEEPEST_CORRECTION: f64 = 1e-5;
/// How far it is worth bringing it down before the flux along surfaces is updated.
const CORRECTION_BETWEEN_SHEARS: f64 = 0.1;
/// The tolerance of an isolated conductor's own field, which only speeds up the search.
const LOOSE: f64 = 1e-4;

/// What a solve took, and what it left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Convergence {
    pub cycles: usize,
    /// The preconditioned residual's norm over the right-hand side's.
    pub residual: f64,
}

/// An isolated conductor, with the field that it makes at one volt while the others are at zero.
struct Isolated {
    conductor: usize,
    flux: f64,
    potential: Pages<f32>,
    /// What that field brings to each isolated conductor.
    charges: Vec<f64>,
}

pub(crate) struct Balancer<'a> {
    pub system: &'a System,
    pub setting: &'a Setting,
    pub shears: &'a [Shear],
    pub residual: Residual<'a>,
    pub stages: Box<dyn Stages>,
    pub is_cancelled: &'a dyn Fn() -> bool,
    pub cycles: usize,
    pub peak_bytes: usize,
}

impl Balancer<'_> {
    /// The field of one conductor at one volt, with the others at zero and no sources.
    pub fn unit_state(&mut self, conductor: usize, tolerance: f64) -> Outcome<State> {
        let volts = (0..self.setting.conductors.len()).map(|k| f64::from(k == conductor)).collect();
        let mut state =
            State { potential: Pages::zeros(self.system.grid.len()), volts, with_sources: false };
        self.converge(&mut state, &[], tolerance)?;
        Ok(state)
    }

    /// Solves from `state` as a first guess. Charges in `held` are given as fluxes.
    pub fn settle(
        &mut self,
        state: &mut State,
        held: &[BoundaryCondition],
        tolerance: f64,
    ) -> Outcome<Convergence> {
        let mut isolated = Vec::new();
        for (conductor, held) in held.iter().enumerate() {
            match *held {
                BoundaryCondition::Fixed(volts) => state.volts[conductor] = volts,
                BoundaryCondition::Floating(flux) => {
                    let unit = self.unit_state(conductor, LOOSE)?;
                    let potential = unit.rounded();
                    isolated.push(Isolated { conductor, flux, potential, charges: Vec::new() });
                    // The matrix is symmetric, which gives the earlier ones their new entry.
                    let charges = self.settled_charges(&unit, &isolated);
                    for (body, charge) in isolated.iter_mut().zip(&charges) {
                        body.charges.push(*charge);
                    }
                    isolated
                        .last_mut()
                        .into_iter()
                        .for_each(|own| own.charges.clone_from(&charges));
                }
            }
        }
        let residual = self.converge(state, &isolated, tolerance)?;
        Ok(Convergence { cycles: self.cycles, residual })
    }

    fn converge(
        &mut self,
        state: &mut State,
        isolated: &[Isolated],
        tolerance: f64,
    ) -> Outcome<f64> {
        let limit = self.cycles + MAX_CYCLES;
        let fields: usize = isolated.iter().map(|body| size_of_val(&*body.potential)).sum();
        self.peak_bytes =
            self.stages.bytes() + self.system.bytes() + fields + size_of_val(&*state.potential);
        let mut mixer = Mixer::default();
        let mut depth =
            if self.shears.is_empty() { DEEPEST_CORRECTION } else { CORRECTION_BETWEEN_SHEARS };
        let (mut last_residual, mut least_residual) = (f64::INFINITY, 1f64);
        loop {
            self.restore_charges(state, isolated);
            let size = self.residual.size_of_drive(state);
            if size == 0.0 {
                state.potential.fill(0.0);
                return Ok(0.0);
            }
            let along = self.along_surfaces(state);
            self.stages.begin(&self.residual.filler(state, &mixer.next(along), size))?;
            let mut descent = Descent::new(&mut *self.stages)?;
            let residual = descent.energy.abs().sqrt();
            self.cycles += 1;
            if residual <= tolerance {
                return Ok(residual);
            }
            least_residual = least_residual.min(residual);
            // Rough corrections are enough unless their own error is what holds the loop back.
            if residual > 0.7 * std::mem::replace(&mut last_residual, residual) {
                depth = (0.3 * depth).max(DEEPEST_CORRECTION);
            }
            let goal = (residual * depth).max(0.5 * tolerance).powi(2);
            while descent.energy > goal || descent.energy.is_nan() {
                if (self.is_cancelled)() {
                    return Err(SolveError::Cancelled);
                }
                if self.cycles >= limit || !descent.energy.is_finite() {
                    return Err(SolveError::NotConverged {
                        cycles: self.cycles,
                        residual: least_residual,
                        tolerance,
                    });
                }
                descent.step(&mut *self.stages)?;
                self.cycles += 1;
            }
            self.stages.add_solution(&mut state.potential, size)?;
        }
    }

    fn along_surfaces(&self, state: &State) -> Vec<f64> {
        let flux = |shear: &Shear| shear.flux(&state.potential, state.with_sources);
        self.shears.par_iter().map(flux).collect()
    }

    /// The charge that each isolated conductor will have once the residual is gone: by reciprocity, it
    /// takes each node's excess in proportion to its own field there. Without this, the rough
    /// corrections among dielectrics would mislead the search for its potential.
    fn settled_charges(&self, state: &State, isolated: &[Isolated]) -> Vec<f64> {
        let (charges, size) = (state.charges(self.system), self.residual.size_of_drive(state));
        let mut settled: Vec<f64> = isolated.iter().map(|body| charges[body.conductor]).collect();
        if self.shears.is_empty() || size == 0.0 {
            return settled;
        }
        let (mut excess, along) = (Pages::zeros(state.potential.len()), self.along_surfaces(state));
        self.system.grid.size().for_runs(&mut excess, self.residual.filler(state, &along, size));
        settled.par_iter_mut().zip(isolated).for_each(|(charge, body)| {
            let taken = excess.iter().zip(&*body.potential).map(|(a, b)| f64::from(a * b));
            *charge -= size * taken.sum::<f64>();
        });
        settled
    }

    fn restore_charges(&self, state: &mut State, isolated: &[Isolated]) {
        if isolated.is_empty() {
            return;
        }
        let charges = self.settled_charges(state, isolated);
        let row =
            |(own, charge): (&Isolated, f64)| [&own.charges[..], &[own.flux - charge]].concat();
        let changes = solve_dense(isolated.iter().zip(charges).map(row).collect());
        for (body, change) in isolated.iter().zip(changes) {
            state.volts[body.conductor] += change;
            add_scaled(&mut state.potential, &body.potential, change);
        }
    }
}
