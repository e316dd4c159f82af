//! The linear system on one set of pieces, and its solution for given potentials and sources.

use glam::DVec3;
use rayon::prelude::*;

use super::cluster::Cluster;
use super::collocation::Collocation;
use super::constraint::{Constraint, Functional};
use super::dense::add_scaled;
use super::element::NodeCache;
use super::gmres;
use super::matrix::Matrix;
use super::panel::Panel;
use super::problem::{Load, Problem};
use super::schwarz::Schwarz;
use crate::cancel::Cancel;
use crate::scene::BoundaryCondition;
use crate::scene::boundary::{Material, Side};
use crate::solve_error::{Result, SolveError};

/// The right-hand sides that share each pass over the matrix.
pub(super) const BATCH: usize = 8;
/// What rounding leaves of a right-hand side that is all mean, relative to that.
const ROUNDING: f64 = 1e-12;

/// The answer for one load, in the solver's units.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Solution {
    pub coefficients: Vec<f64>,
    /// Each conductor's free charge, and its potential above the datum. A ground plane has neither.
    pub charges: Vec<f64>,
    pub potentials: Vec<f64>,
    /// The potential that must be added to that of all charges, which is zero unless the scene is
    /// neutral.
    pub offset: f64,
    /// The most that the panels had to give at any node on metal.
    pub largest_potential: f64,
}

/// How the linear solves on one set of pieces went.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Convergence {
    /// The curved panels into which the surfaces were cut.
    pub panels: usize,
    /// The size of the linear system.
    pub unknowns: usize,
    /// Of GMRES.
    pub iterations: usize,
    /// The preconditioned residual, relative to the right-hand side.
    pub residual: f64,
    /// What the matrix and its preconditioner took.
    pub(crate) bytes: u64,
}

pub(super) struct System<'a> {
    problem: &'a Problem,
    collocation: &'a Collocation<'a>,
    /// Each conductor's free charge, and the part of it that the incident field gives.
    free_charges: Vec<(Functional, f64)>,
    constraints: Vec<Constraint>,
    /// Which of those gives each isolated conductor's potential, and which that at infinity.
    of_conductors: Vec<Option<usize>>,
    of_neutrality: Option<usize>,
    /// The incident potential at each node on metal, and elsewhere the incident field's term.
    incident: Vec<f64>,
}

impl<'a> System<'a> {
    pub fn new(problem: &'a Problem, collocation: &'a Collocation<'a>) -> Self {
        let conductors = problem.domain.conductors.len();
        let mut system = Self {
            problem,
            collocation,
            free_charges: vec![Default::default(); conductors],
            constraints: Vec::new(),
            of_conductors: vec![None; conductors],
            of_neutrality: None,
            incident: Vec::new(),
        };
        let basis_charges: Vec<_> =
            collocation.pieces.par_iter().with_min_len(64).map(|it| it.basis_charges()).collect();
        system.add_incident_field();
        system.add_free_charges(&basis_charges);
        system.add_conductor_constraints(&basis_charges);
        system.add_dielectric_constraints(&basis_charges);
        system
    }

    /// Each piece's number and panel.
    fn panels(&self) -> impl Iterator<Item = (usize, &'a Panel)> + use<'a> {
        self.collocation.pieces.iter().map(|piece| &**piece.panel()).enumerate()
    }

    fn add_incident_field(&mut self) {
        let (problem, collocation) = (self.problem, self.collocation);
        let solid_angle = problem.domain.solid_angle();
        // Each node's term, and on metal the free charge there that is not on the panels.
        let of_node = |(node, piece): &(super::panel::SurfaceNode, usize)| {
            let panel = collocation.pieces[*piece].panel();
            let (sample, uniform) = problem.incident_on(panel, node);
            let (across, area) = (sample.field.dot(node.normal), node.jacobian * node.weight);
            let [front, back] = collocation.permittivities(panel);
            match collocation.contrast(panel) {
                Some(contrast) => (contrast * across + solid_angle / 2.0 * uniform, 0.0),
                None if panel.is_sheet() => {
                    let density =
                        (front + back) / 2.0 * uniform + (front - back) * across / solid_angle;
                    (sample.potential, density * area)
                }
                None => (sample.potential, front * uniform * area),
            }
        };
        let terms: Vec<_> = collocation.nodes.par_iter().with_min_len(32).map(of_node).collect();
        for ((_, piece), (term, charge)) in collocation.nodes.iter().zip(terms) {
            self.incident.push(term);
            if let Some(conductor) = collocation.pieces[*piece].panel().conductor() {
                self.free_charges[conductor].1 += charge;
            }
        }
    }

    /// The free charge is the flux of D. On a sheet between two dielectrics that needs the field of
    /// all other charge.
    fn add_free_charges(&mut self, basis_charges: &[Vec<f64>]) {
        let collocation = self.collocation;
        let mut on_interfaces = vec![Vec::<(usize, DVec3)>::new(); self.free_charges.len()];
        for (piece, panel) in self.panels() {
            let Some(conductor) = panel.conductor() else { continue };
            let (rows, [front, back]) =
                (collocation.unknowns_of(piece..piece + 1), collocation.permittivities(panel));
            let factor = if panel.is_sheet() { (front + back) / 2.0 } else { front };
            self.free_charges[conductor].0.push(rows.start, factor, &basis_charges[piece]);
            if panel.is_sheet() && front != back {
                let factor = (front - back) / self.problem.domain.solid_angle();
                let area = |row: usize| {
                    let node = &collocation.nodes[row].0;
                    (row, node.normal * (factor * node.jacobian * node.weight))
                };
                on_interfaces[conductor].extend(rows.map(area));
            }
        }
        let each = self.free_charges.iter_mut().zip(on_interfaces);
        for ((functional, _), nodes) in each.filter(|(_, nodes)| !nodes.is_empty()) {
            let flux_from = |piece: usize| {
                let columns = collocation.unknowns_of(piece..piece + 1);
                let (mut sum, mut term) = (vec![0.0; columns.len()], vec![0.0; columns.len()]);
                let mut cache = NodeCache::default();
                for &(row, area) in &nodes {
                    collocation.write_kernel(row, Some(area), piece, &mut cache, &mut term);
                    add_scaled(&mut sum, 1.0, &term);
                }
                functional.add_terms(columns.clone(), &mut sum);
                (columns.start, sum)
            };
            functional.runs =
                (0..collocation.pieces.len()).into_par_iter().map(flux_from).collect();
        }
    }

    /// Adds one on the equations of these pieces, if there are any, and gives its number.
    fn constrain(
        &mut self,
        pieces: &[usize],
        charge: Functional,
        value: f64,
        scale: f64,
    ) -> Option<usize> {
        let collocation = self.collocation;
        let rows = pieces.iter().flat_map(|&piece| collocation.unknowns_of(piece..piece + 1));
        let area = |row: usize| collocation.nodes[row].0.jacobian * collocation.nodes[row].0.weight;
        let whole: f64 = rows.clone().map(area).sum();
        self.constraints.push(Constraint {
            removes_null_space: collocation.pieces[*pieces.first()?].panel().conductor().is_none(),
            rows: rows.map(|row| (row, area(row) / whole)).collect(),
            charge: charge.scaled(scale),
            value: value * scale,
        });
        Some(self.constraints.len() - 1)
    }

    fn add_conductor_constraints(&mut self, basis_charges: &[Vec<f64>]) {
        let domain = &*self.problem.domain;
        let (mut own, mut fixed) = (vec![Vec::new(); domain.conductors.len()], Vec::new());
        for (piece, conductor) in
            self.panels().filter_map(|(k, panel)| Some((k, panel.conductor()?)))
        {
            let is_fixed = domain.fixed_potential(conductor).is_some();
            if is_fixed { &mut fixed } else { &mut own[conductor] }.push(piece);
        }
        for (index, body) in domain.scene.bodies.conductors.iter().enumerate() {
            let (BoundaryCondition::Floating(charge), Some(&first)) =
                (body.boundary, own[index].first())
            else {
                continue;
            };
            let radius = domain.conductors[index].1.radius() / domain.frame.scale;
            let permittivity = domain.permittivity(self.collocation.pieces[first].panel().front);
            let capacitance = permittivity * if domain.is_two_d() { 0.3 } else { radius };
            let (functional, incident) = self.free_charges[index].clone();
            self.of_conductors[index] =
                self.constrain(&own[index], functional, charge - incident, capacitance.recip());
        }
        if domain.is_neutral() {
            let mut total = Functional::default();
            for (piece, charges) in basis_charges.iter().enumerate() {
                total.push(self.collocation.unknowns_of(piece..piece + 1).start, 1.0, charges);
            }
            let others: f64 =
                self.problem.charge_in.iter().sum::<f64>() + self.problem.charge_in_medium;
            self.of_neutrality = self.constrain(&fixed, total, -others, 3.0);
        }
    }

    /// The field on a dielectric's own side of each of its panels is a multiple of the charge there,
    /// so Gauss's law for its inside is a condition on those charges.
    fn add_dielectric_constraints(&mut self, basis_charges: &[Vec<f64>]) {
        let (collocation, domain) = (self.collocation, &*self.problem.domain);
        let count = domain.scene.bodies.dielectrics.len();
        let (mut fluxes, mut rows) = (vec![Functional::default(); count], vec![Vec::new(); count]);
        let (mut is_closed, mut sizes) = (self.problem.is_enclosed.clone(), vec![0.0; count]);
        for (piece, panel) in self.panels() {
            let meets_ground = domain.ground.is_some()
                && collocation.pieces[piece].sides().contains(&Side::Junction);
            let first = collocation.unknowns_of(piece..piece + 1).start;
            for (own, other) in [(panel.front, panel.back), (panel.back, panel.front)] {
                let Material::Dielectric(index) = own else { continue };
                let (index, [inside, outside]) =
                    (index as usize, [own, other].map(|it| domain.permittivity(it)));
                is_closed[index] &= !meets_ground && (own == other || !panel.is_sheet());
                let factor = match panel.conductor() {
                    Some(_) if own == other => -0.5,
                    Some(_) => -1.0,
                    None => outside / (inside - outside),
                };
                fluxes[index].push(first, factor, &basis_charges[piece]);
                if panel.conductor().is_none() && inside > outside {
                    rows[index].push(piece);
                    sizes[index] += factor * basis_charges[piece][0];
                }
            }
        }
        for (index, flux) in fluxes.into_iter().enumerate().filter(|(index, _)| is_closed[*index]) {
            let scale = domain.solid_angle() / 2.0 / sizes[index];
            self.constrain(&rows[index], flux, self.problem.charge_in[index], scale);
        }
    }

    /// What the charge on the panels must give at each node, before any constraint.
    fn demanded(&self, load: &Load) -> Vec<f64> {
        let of_node = |((_, piece), incident): (&(_, usize), &f64)| {
            let conductor = self.collocation.pieces[*piece].panel().conductor();
            conductor.map_or(0.0, |index| load.potentials[index]) - incident
        };
        self.collocation.nodes.iter().zip(&self.incident).map(of_node).collect()
    }

    /// Solves for each of the problem's loads, to a relative residual of `tolerance`. `guess` may give
    /// the coefficients to start from, by the load's index.
    pub fn solve(
        &self,
        tree: &Cluster,
        guess: &dyn Fn(usize) -> Option<Vec<f64>>,
        tolerance: f64,
        cancel: &Cancel,
    ) -> Result<(Vec<Solution>, Convergence)> {
        let (pieces, unknowns) = (self.collocation.pieces.len(), self.collocation.nodes.len());
        if pieces == 0 {
            let of_load = |Load { potentials }: &Load| Solution {
                coefficients: Vec::new(),
                charges: vec![0.0; potentials.len()],
                potentials: potentials.clone(),
                offset: 0.0,
                largest_potential: 0.0,
            };
            return Ok((self.problem.loads.iter().map(of_load).collect(), Convergence::default()));
        }
        let matrix = Matrix::new(self.collocation, tree, cancel)?;
        let schwarz = Schwarz::new(self.collocation, tree, &matrix, &self.constraints);
        let bytes = (matrix.bytes() + schwarz.bytes()) as u64;
        let mut convergence = Convergence { panels: pieces, unknowns, bytes, ..Default::default() };
        // GMRES works on each coefficient times its piece's size, which is about the potential that it
        // makes. The great density on a thin wire would otherwise hide the error on everything else.
        let size = |unknown| {
            self.collocation.pieces[self.collocation.piece_of(unknown)].panel().radius.min(1.0)
        };
        let sizes: Vec<f64> = (0..unknowns).map(size).collect();
        let unweighted =
            |x: &[f64]| -> Vec<f64> { x.iter().zip(&sizes).map(|(x, size)| x / size).collect() };
        let precondition = |residuals: &[Vec<f64>]| {
            let mut vectors = schwarz.apply(residuals);
            vectors
                .iter_mut()
                .flat_map(|x| x.iter_mut().zip(&sizes))
                .for_each(|(x, size)| *x *= size);
            vectors
        };
        let apply = |vectors: &[&[f64]]| {
            if cancel.is_cancelled() {
                return Err(SolveError::Cancelled);
            }
            let vectors: Vec<Vec<f64>> = vectors.iter().map(|it| unweighted(it)).collect();
            let mut products = matrix.apply(&vectors);
            for (product, x) in products.iter_mut().zip(&vectors) {
                self.constraints.iter().for_each(|it| it.replace_mean(product, it.charge.of(x)));
            }
            Ok(precondition(&products))
        };
        let mut solutions = Vec::new();
        for loads in self.problem.loads.chunks(BATCH) {
            let demanded: Vec<Vec<f64>> = loads.iter().map(|load| self.demanded(load)).collect();
            let mut given = demanded.clone();
            for values in &mut given {
                let noise = ROUNDING * values.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
                self.constraints.iter().for_each(|it| it.replace_mean(values, it.value));
                // One potential on all metal of a neutral scene makes no field.
                if values.iter().all(|value| value.abs() <= noise) {
                    values.fill(0.0);
                }
            }
            let weighted = |x: Vec<f64>| x.iter().zip(&sizes).map(|(x, size)| x * size).collect();
            let guesses = (0..loads.len()).map(|k| guess(solutions.len() + k).map(weighted));
            let solved = gmres::solve(&apply, &precondition(&given), guesses.collect(), tolerance)?;
            convergence.iterations = convergence.iterations.max(solved.iterations);
            convergence.residual = convergence.residual.max(solved.residual);
            if solved.residual > 100.0 * tolerance || solved.residual.is_nan() {
                let (iterations, residual) = (solved.iterations, solved.residual);
                return Err(SolveError::NotConverged { iterations, residual });
            }
            let solved: Vec<Vec<f64>> = solved.solutions.iter().map(|it| unweighted(it)).collect();
            let reached = matrix.apply(&solved);
            for (k, coefficients) in solved.into_iter().enumerate() {
                let excess = |index: usize| {
                    self.constraints[index].mean(&reached[k])
                        - self.constraints[index].mean(&demanded[k])
                };
                let offset = self.of_neutrality.map_or(0.0, |index| -excess(index));
                let potential = |(floating, given): (&Option<usize>, &f64)| {
                    floating.map_or(*given, |index| excess(index) + offset)
                };
                let is_metal = |row: usize| {
                    self.collocation.pieces[self.collocation.piece_of(row)]
                        .panel()
                        .conductor()
                        .is_some()
                };
                let on_metal = reached[k].iter().zip(0..).filter(|it| is_metal(it.1));
                solutions.push(Solution {
                    potentials: self
                        .of_conductors
                        .iter()
                        .zip(&loads[k].potentials)
                        .map(potential)
                        .collect(),
                    charges: self
                        .free_charges
                        .iter()
                        .map(|it| it.0.of(&coefficients) + it.1)
                        .collect(),
                    coefficients,
                    offset,
                    largest_potential: on_metal
                        .map(|(it, _)| it.abs())
                        .fold(f64::MIN_POSITIVE, f64::max),
                });
            }
        }
        Ok((solutions, convergence))
    }
}
