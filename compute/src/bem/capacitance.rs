//! The Maxwell capacitance matrix.

use super::estimate::Estimate;
use super::solver::{Pass, Solver};
use crate::scene::{Bodies, BoundaryCondition, Conductor, Scene};

/// The least error that is stated, for each unit of tolerance.
const MIN_ERROR: f64 = 0.05;
/// An entry below this fraction of its conductors' own capacitances is no more exact for being small.
const MIN_COUPLING: f64 = 0.01;

/// The scene's conductors and dielectrics, with nothing to make a field: all that capacitance
/// depends on.
pub fn grounded(scene: &Scene) -> Scene {
    let grounded =
        |body: &Conductor| Conductor { boundary: BoundaryCondition::Fixed(0.0), ..body.clone() };
    let conductors = scene.bodies.conductors.iter().map(grounded).collect();
    let bodies = Bodies { conductors, space_charges: Vec::new(), ..scene.bodies.clone() };
    Scene { model: scene.model, units: scene.units, bodies, ..Scene::default() }
}

impl Solver {
    /// The matrix in farads, from a finished solve for capacitance.
    pub fn capacitance(&self) -> Vec<Vec<Estimate>> {
        let domain = &*self.problem.domain;
        let [fine, coarse] = [&self.latest, &self.coarser].map(|pass| self.matrix(pass.as_deref()));
        let farads = domain.scene.units.charge.coulombs() / domain.volts;
        let entry = |i: usize, j: usize| {
            let value = fine[i][j].midpoint(fine[j][i]);
            let change = (value - coarse[i][j].midpoint(coarse[j][i])).abs();
            // The exact matrix is symmetric, so its asymmetry is a second measure of the error.
            let error = change.max((fine[i][j] - fine[j][i]).abs());
            let size = value.abs().max(MIN_COUPLING * (fine[i][i] * fine[j][j]).abs().sqrt());
            let least = MIN_ERROR * domain.scene.bodies.tolerance * size;
            Estimate { value, error: error.max(least) }.scaled(farads)
        };
        (0..fine.len()).map(|i| (0..fine.len()).map(|j| entry(i, j)).collect()).collect()
    }

    /// The charges for a unit of potential on each conductor.
    fn matrix(&self, pass: Option<&Pass>) -> Vec<Vec<f64>> {
        let solutions = pass.iter().flat_map(|pass| &pass.solutions);
        let mut matrix: Vec<Vec<f64>> =
            solutions.map(|solution| solution.charges.clone()).collect();
        if let Some(reference) = self.problem.domain.reference() {
            for row in &mut matrix {
                row[reference] -= row.iter().sum::<f64>();
            }
            let rest = |j: usize| 0.0 - matrix.iter().map(|row| row[j]).sum::<f64>();
            matrix.insert(reference, (0..=matrix.len()).map(rest).collect());
        }
        matrix
    }
}
