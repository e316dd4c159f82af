//! Conditions on total charge, each of which replaces the mean of a set of equations.
//!
//! An isolated conductor's potential is only known to be uniform, and its charge is given instead. In
//! `2d` the same holds for all conductors together. For a dielectric, the mean of its equations is
//! Gauss's law, but with an error that grows as its permittivity, so the exact law takes its place.

use std::ops::Range;

use super::dense::dot;

/// A linear function of the unknowns.
#[derive(Clone, Debug, Default)]
pub(super) struct Functional {
    /// The first of some consecutive unknowns, with their coefficients, in rising order.
    pub runs: Vec<(usize, Vec<f64>)>,
}

impl Functional {
    pub fn of(&self, unknowns: &[f64]) -> f64 {
        self.runs.iter().map(|(first, factors)| dot(factors, &unknowns[*first..])).sum()
    }

    pub fn push(&mut self, first: usize, factor: f64, coefficients: &[f64]) {
        self.runs.push((first, coefficients.iter().map(|it| it * factor).collect()));
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.runs.iter_mut().flat_map(|run| &mut run.1).for_each(|it| *it *= factor);
        self
    }

    /// Adds the coefficients of one run, if it has that run.
    pub fn add_terms(&self, run: Range<usize>, out: &mut [f64]) {
        if let Ok(index) = self.runs.binary_search_by_key(&run.start, |run| run.0) {
            out.iter_mut().zip(&self.runs[index].1).for_each(|(entry, term)| *entry += term);
        }
    }
}

pub(super) struct Constraint {
    /// The equations, each with its share of the mean.
    pub rows: Vec<(usize, f64)>,
    /// The charge, scaled to be about as large as the mean that it replaces.
    pub charge: Functional,
    /// What that must equal.
    pub value: f64,
    /// Whether the equations alone may be nearly singular, as those of a strong dielectric are.
    pub removes_null_space: bool,
}

impl Constraint {
    pub fn mean(&self, values: &[f64]) -> f64 {
        self.rows.iter().map(|&(row, share)| values[row] * share).sum()
    }

    /// Puts `charge` in place of the mean of one side of the equations.
    pub fn replace_mean(&self, values: &mut [f64], charge: f64) {
        let change = charge - self.mean(values);
        self.rows.iter().for_each(|&(row, _)| values[row] += change);
    }
}
