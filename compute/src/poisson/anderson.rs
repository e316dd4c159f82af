//! Anderson acceleration of a fixed-point iteration: the tangential flux depends on the potential
//! that it helps to make. It assumes that the map is nearly affine over the iterates that it keeps.

use rayon::prelude::*;

use super::dense::solve_dense;

/// How many earlier values of the flux are combined to guess the next.
const MEMORY: usize = 24;

#[derive(Default)]
pub(crate) struct Anderson {
    last_guess: Vec<f64>,
    /// What the latest guesses led to, each with its difference from the guess.
    history: std::collections::VecDeque<(Vec<f64>, Vec<f64>)>,
}

impl Anderson {
    /// Takes the flux that the last guess led to, and returns the next guess.
    pub fn next(&mut self, value: Vec<f64>) -> Vec<f64> {
        let mut guess = value.clone();
        if !self.last_guess.is_empty() {
            let minus = |a: &[f64], b: &[f64]| -> Vec<f64> {
                a.iter().zip(b).map(|(a, b)| a - b).collect()
            };
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let residual = minus(&value, &self.last_guess);
            let changes: Vec<_> =
                self.history.par_iter().map(|(_, earlier)| minus(&residual, earlier)).collect();
            let row = |own: &Vec<f64>| {
                changes.iter().chain([&residual]).map(|other| dot(own, other)).collect()
            };
            let weights = solve_dense(changes.par_iter().map(row).collect());
            for ((earlier, _), weight) in self.history.iter().zip(weights) {
                let changes = guess.iter_mut().zip(value.iter().zip(earlier));
                changes.for_each(|(guess, (now, then))| *guess -= weight * (now - then));
            }
            self.history.truncate(MEMORY - 1);
            self.history.push_front((value, residual));
        }
        self.last_guess.clone_from(&guess);
        guess
    }
}
