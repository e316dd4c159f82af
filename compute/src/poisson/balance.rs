//! The outer loop of a solve, in f64.
//!
//! It measures the true residual, hands it to multigrid in f32 for a correction, and repeats. The
//! same loop brings the flux along dielectric surfaces up to date, and moves each isolated
//! conductor's potential until it holds its charge.

use std::sync::Arc;

use rayon::prelude::*;

use super::SolveError;
use super::cpu::add_scaled;
use super::dense::solve_dense;
use super::grid::strides;
use super::levels::Level;
use super::multigrid::{Descent, Outcome, Stages};
use super::setting::Setting;
use super::shear::Shear;
use super::system::{Link, System, Terminal};
use crate::scene::Held;

/// Multigrid cycles after which a solve is given up.
const MOST_CYCLES: usize = 400;
/// How far one correction in f32 is trusted to bring the residual down.
const DEEPEST_CORRECTION: f64 = 1e-5;
/// How far it is worth bringing it down before the flux along surfaces is updated.
const CORRECTION_BETWEEN_SHEARS: f64 = 0.1;
/// How many earlier values of that flux are combined to guess the next.
const MEMORY: usize = 6;
/// The tolerance of an isolated conductor's own field, which only speeds up the search.
const LOOSE: f64 = 1e-4;

/// The grid's potential and the conductors', all against the setting's datum.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub potential: Vec<f64>,
    pub volts: Vec<f64>,
    /// Whether the analytic sources and the clouds are switched on.
    pub with_sources: bool,
}

impl State {
    pub fn at(&self, end: Terminal) -> f64 {
        match end.matter.region() {
            Some(_) => self.potential[end.node],
            None => end.matter.conductor().map_or(0.0, |k| self.volts[k]),
        }
    }

    /// The whole flux along a link.
    pub fn flux(&self, link: &Link) -> f64 {
        let emf = if self.with_sources { link.emf } else { 0.0 };
        link.conductance * (self.at(link.ends[0]) - self.at(link.ends[1]) + emf)
    }

    /// For each link that ends on a conductor, the conductor and the flux out of it.
    pub fn outflows<'a>(&'a self, system: &'a System) -> impl Iterator<Item = (usize, f64)> + 'a {
        system.links.iter().flat_map(|link| {
            let out = |end: usize, sign: f64| {
                link.ends[end].matter.conductor().map(|k| (k, sign * self.flux(link)))
            };
            [out(0, 1.0), out(1, -1.0)].into_iter().flatten()
        })
    }

    /// The net flux out of each conductor.
    pub fn charges(&self, system: &System) -> Vec<f64> {
        let mut charges = vec![0.0; self.volts.len()];
        self.outflows(system).for_each(|(k, flux)| charges[k] += flux);
        charges
    }
}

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
    potential: Vec<f32>,
    charges: Vec<f64>,
}

pub(crate) struct Balancer<'a> {
    pub system: &'a System,
    pub setting: &'a Setting,
    pub shears: &'a [Shear],
    pub levels: Arc<[Level]>,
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
            State { potential: vec![0.0; self.system.grid.len()], volts, with_sources: false };
        self.converge(&mut state, &[], tolerance)?;
        Ok(state)
    }

    /// Solves from `state` as a first guess. Charges in `held` are given as fluxes.
    pub fn settle(
        &mut self,
        state: &mut State,
        held: &[Held],
        tolerance: f64,
    ) -> Outcome<Convergence> {
        let mut isolated = Vec::new();
        for (conductor, held) in held.iter().enumerate() {
            match *held {
                Held::Potential(volts) => state.volts[conductor] = volts,
                Held::Charge(flux) => {
                    let unit = self.unit_state(conductor, LOOSE)?;
                    let potential = unit.potential.iter().map(|volts| *volts as f32).collect();
                    isolated.push(Isolated {
                        conductor,
                        flux,
                        potential,
                        charges: unit.charges(self.system),
                    });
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
        let limit = self.cycles + MOST_CYCLES;
        let (mut exact, mut rounded) =
            (vec![0f64; state.potential.len()], vec![0f32; state.potential.len()]);
        let system = self.system;
        let network = size_of_val(&*system.matter)
            + system.cuts.len()
            + size_of_val(&*system.links)
            + size_of_val(&*system.loads);
        let fields: usize = isolated.iter().map(|body| size_of_val(&*body.potential)).sum();
        self.peak_bytes = self.stages.bytes()
            + network
            + fields
            + 2 * size_of_val(&*exact)
            + size_of_val(&*rounded);
        let mut mixer = Mixer::default();
        let mut depth =
            if self.shears.is_empty() { DEEPEST_CORRECTION } else { CORRECTION_BETWEEN_SHEARS };
        let mut last_residual = f64::INFINITY;
        loop {
            self.restore_charges(state, isolated);
            let size = self.size_of_drive(state);
            if size == 0.0 {
                state.potential.fill(0.0);
                return Ok(0.0);
            }
            let along: Vec<f64> = self
                .shears
                .par_iter()
                .map(|shear| shear.flux(&state.potential, state.with_sources))
                .collect();
            self.residual(state, &mixer.next(along), &mut exact);
            rounded
                .par_iter_mut()
                .zip(&exact)
                .with_min_len(1 << 14)
                .for_each(|(out, exact)| *out = (exact / size) as f32);
            let mut descent = Descent::begin(&mut *self.stages, &rounded)?;
            let residual = descent.energy.abs().sqrt();
            self.cycles += 1;
            if residual <= tolerance {
                return Ok(residual);
            }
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
                        residual,
                        tolerance,
                    });
                }
                descent.step(&mut *self.stages)?;
                self.cycles += 1;
            }
            self.stages.solution(&mut exact)?;
            add_scaled(&mut state.potential, &exact, size);
        }
    }

    fn restore_charges(&self, state: &mut State, isolated: &[Isolated]) {
        if isolated.is_empty() {
            return;
        }
        let charges = state.charges(self.system);
        let row = |own: &Isolated| {
            let rates = isolated.iter().map(|other| other.charges[own.conductor]);
            rates.chain([own.flux - charges[own.conductor]]).collect()
        };
        for (body, change) in isolated.iter().zip(solve_dense(isolated.iter().map(row).collect())) {
            state.volts[body.conductor] += change;
            add_scaled(&mut state.potential, &body.potential, change);
        }
    }

    /// Gives each node's share of what drives the grid: the flux into it if the grid were at zero.
    fn drive(&self, state: &State, mut add: impl FnMut(usize, f64)) {
        let driven = f64::from(state.with_sources);
        for link in &self.system.links {
            let held =
                |end: Terminal| if end.matter.region().is_some() { 0.0 } else { state.at(end) };
            let flux =
                link.conductance * (held(link.ends[0]) - held(link.ends[1]) + driven * link.emf);
            for (end, inwards) in link.ends.into_iter().zip([-1.0, 1.0]) {
                if let Some(region) = end.matter.region() {
                    let analytic = self.setting.weight(region) * self.setting.permittivity(region);
                    add(end.node, inwards * (flux - driven * analytic * link.source_flux));
                }
            }
        }
        self.system.all_loads().for_each(|(node, flux)| add(node, driven * flux));
    }

    /// The norm of the right-hand side, with each node weighed by its diagonal.
    fn size_of_drive(&self, state: &State) -> f64 {
        let (level, mut sum) = (&self.levels[0], 0.0);
        let strides = strides(level.size);
        self.drive(state, |node, flux| {
            let at = level.padding() + node;
            let arms =
                level.couplings.iter().zip(strides).filter(|(couplings, _)| !couplings.is_empty());
            let diagonal =
                level.leaks[at] + arms.map(|(g, stride)| g[at] + g[at - stride]).sum::<f32>();
            sum += flux * flux / f64::from(diagonal.max(f32::MIN_POSITIVE));
        });
        sum.sqrt()
    }

    /// The flux that is left unbalanced at each node.
    pub fn residual(&self, state: &State, along_surfaces: &[f64], out: &mut [f64]) {
        let (level, potential) = (&self.levels[0], &state.potential);
        let (columns, strides) = (level.size[0], strides(level.size));
        out.par_chunks_mut(columns).enumerate().with_min_len(64).for_each(|(row, out)| {
            let (start, grid) = (row * columns, &self.system.grid);
            out.fill(0.0);
            let [_, y, z] = grid.place(start);
            for axis in (0..grid.dimensions()).filter(|_| grid.is_inner([1, y, z])) {
                let (stride, couplings) =
                    (strides[axis], &level.couplings[axis][level.padding()..]);
                for (edge, other) in [(start - stride, start - stride), (start, start + stride)] {
                    let pairs =
                        potential[start..].iter().zip(&potential[other..]).zip(&couplings[edge..]);
                    out.iter_mut()
                        .zip(pairs)
                        .for_each(|(out, ((own, other), g))| *out += f64::from(*g) * (other - own));
                }
            }
        });
        self.drive(state, |node, flux| out[node] += flux);
        for link in &self.system.links {
            if let [Some(node), None] | [None, Some(node)] =
                link.ends.map(|end| end.matter.region().map(|_| end.node))
            {
                out[node] -= link.conductance * potential[node];
            }
        }
        for (shear, flux) in self.shears.iter().zip(along_surfaces) {
            shear.outlets.iter().for_each(|&(node, share)| out[node] += share * flux);
        }
    }
}

/// Anderson's acceleration of the flux along surfaces, which feeds back on itself.
#[derive(Default)]
struct Mixer {
    last_guess: Vec<f64>,
    /// What the latest guesses led to, each with its difference from the guess.
    history: std::collections::VecDeque<(Vec<f64>, Vec<f64>)>,
}

impl Mixer {
    /// Takes the flux that the last guess led to, and returns the next guess.
    fn next(&mut self, outcome: Vec<f64>) -> Vec<f64> {
        let mut guess = outcome.clone();
        if !self.last_guess.is_empty() {
            let minus = |a: &[f64], b: &[f64]| -> Vec<f64> {
                a.iter().zip(b).map(|(a, b)| a - b).collect()
            };
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let miss = minus(&outcome, &self.last_guess);
            let changes: Vec<_> =
                self.history.iter().map(|(_, earlier)| minus(&miss, earlier)).collect();
            let row = |own: &Vec<f64>| {
                changes.iter().chain([&miss]).map(|other| dot(own, other)).collect()
            };
            for ((earlier, _), share) in
                self.history.iter().zip(solve_dense(changes.iter().map(row).collect()))
            {
                guess
                    .iter_mut()
                    .zip(outcome.iter().zip(earlier))
                    .for_each(|(guess, (now, then))| *guess -= share * (now - then));
            }
            self.history.truncate(MEMORY - 1);
            self.history.push_front((outcome, miss));
        }
        self.last_guess.clone_from(&guess);
        guess
    }
}
