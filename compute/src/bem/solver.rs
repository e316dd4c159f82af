//! The adaptive solve, a pass at a time.
//!
//! Each pass solves on the present pieces and refines those that need it. When none does, one more
//! pass raises every order by one. That is the answer, and the pass before measures its error.

use std::sync::Arc;

use super::cluster::Cluster;
use super::collocation::Collocation;
use super::domain::{Domain, Sources};
use super::piece::Piece;
use super::problem::{MANY_PANELS, Problem};
use super::refinement::{self, Change};
use super::system::{BATCH, Convergence, Solution, System};
use super::{gmres, schwarz, shielding};
use crate::cancel::Cancel;
use crate::solve_error::{Result, SolveError};

/// The largest linear system.
pub const MAX_UNKNOWNS: usize = 130_000;
/// The last coefficients that are allowed on a piece, for each unit of tolerance.
const THRESHOLD: f64 = 3.5;
const MAX_PASSES: usize = 24;
const MAX_PASSES_PAST_USUAL: usize = 3;
/// How often the threshold is lowered because the conductors' charges have not settled.
const MAX_RETRIES: usize = 2;

/// The solutions on one set of pieces.
#[derive(Debug)]
pub(super) struct Pass {
    pub pieces: Vec<Piece>,
    pub tree: Cluster,
    pub solutions: Vec<Solution>,
    pub convergence: Convergence,
}

impl Pass {
    /// The coefficients of one of its solutions, on pieces that were refined from its own.
    fn prolonged(&self, load: usize, pieces: &[Piece]) -> Vec<f64> {
        let mut rest = &self.solutions[load].coefficients[..];
        let own = |piece: &Piece| rest.split_off(..piece.unknowns()).unwrap_or_default();
        let given: Vec<&[f64]> = self.pieces.iter().map(own).collect();
        let of_piece = |it: &Piece| it.prolonged(&self.pieces[it.parent], given[it.parent]);
        pieces.iter().flat_map(of_piece).collect()
    }
}

/// What the slow part of a pass gives, for another solver of the same scene to take over.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct PassSolution {
    /// The centre and the orders of each piece that it is for.
    layout: Vec<(glam::DVec3, [usize; 2])>,
    solutions: Vec<Solution>,
    convergence: Convergence,
}

fn layout(pieces: &[Piece]) -> Vec<(glam::DVec3, [usize; 2])> {
    pieces.iter().map(|piece| (piece.panel().centre, piece.order)).collect()
}

pub(crate) struct Solver {
    pub(super) problem: Arc<Problem>,
    /// The pieces of the next pass, and whether it is the one that raises every order.
    next: Vec<Piece>,
    is_raised: bool,
    /// The pass that they were refined from.
    parents: Option<Arc<Pass>>,
    pub(super) latest: Option<Arc<Pass>>,
    /// Once the solve is done, the pass before the last.
    pub(super) coarser: Option<Arc<Pass>>,
    threshold: f64,
    /// Past this many unknowns the threshold rises as their fourth power, which bounds the work. Well short
    /// of it, accuracy is cheap and the threshold falls.
    usual_unknowns: f64,
    /// The factor by which a thin gap or a strong dielectric multiplies the matrix's errors.
    cancellation: f64,
    passes: usize,
    passes_past_usual: usize,
    retries: usize,
    /// The most that any pass has been planned to take.
    pub(super) planned_bytes: u64,
}

impl Solver {
    /// For the field of a scene, or else for the capacitance matrix of a
    /// [`grounded`](super::grounded) one.
    pub fn new(
        domain: Domain,
        sources: Arc<dyn Sources>,
        is_for_capacitance: bool,
    ) -> Result<Self> {
        let (mut problem, pieces) = Problem::new(domain, sources, is_for_capacitance)?;
        problem.has_shielding = !is_for_capacitance && shielding::mark(&problem, &pieces);
        if 4 * pieces.len() > MAX_UNKNOWNS {
            return Err(SolveError::TooManyPanels {
                panels: pieces.len(),
                limit: MAX_UNKNOWNS / 4,
            });
        }
        let (tolerance, is_two_d) =
            (problem.domain.scene.bodies.tolerance, problem.domain.is_two_d());
        let usual =
            (3000.0 + 400.0 * (pieces.len() as f64).sqrt()) * (1e-3 / tolerance).sqrt().max(1.0);
        let max_pieces = (usual as usize / 16).max(pieces.len()).min(MAX_UNKNOWNS / 4);
        let mut pieces = refinement::towards_sources(&problem, pieces, max_pieces);
        let order = match pieces.len() {
            _ if is_two_d => [if pieces.len() < 1000 { 5 } else { 3 }, 1],
            ..MANY_PANELS => [3, 3],
            MANY_PANELS..8000 => [2, 2],
            _ => [1, 1],
        };
        for piece in &mut pieces {
            let is_graded =
                |axis: usize| piece.is_graded_at(2 * axis) || piece.is_graded_at(2 * axis + 1);
            piece.order =
                [0, 1].map(|axis| order[axis] + usize::from(order[axis] == 3 && is_graded(axis)));
        }
        // Charges converge much faster than the field beside a surface, and curves cost little.
        let leniency =
            if problem.is_for_capacitance { 8.0 } else { 1.0 } * if is_two_d { 0.5 } else { 1.0 };
        Ok(Self {
            problem: Arc::new(problem),
            next: pieces,
            is_raised: false,
            parents: None,
            latest: None,
            coarser: None,
            threshold: THRESHOLD * tolerance * leniency,
            usual_unknowns: usual,
            cancellation: 10.0,
            passes: 0,
            passes_past_usual: 0,
            retries: 0,
            planned_bytes: 0,
        })
    }

    pub fn is_done(&self) -> bool {
        self.coarser.is_some()
    }

    /// Those of the next pass.
    pub fn unknowns(&self) -> usize {
        self.next.iter().map(Piece::unknowns).sum()
    }

    /// The threshold for a system of this size.
    fn threshold_at(&self, unknowns: usize) -> f64 {
        let fraction = unknowns as f64 / self.usual_unknowns;
        self.threshold * fraction.powi(4).max(fraction.clamp(0.4, 1.0))
    }

    /// To which the matrix is found and solved.
    fn digits(&self, unknowns: usize) -> f64 {
        let relaxed = self.threshold * (unknowns as f64 / 15e3).powi(2).clamp(1.0, 30.0);
        let accuracy = self.threshold_at(unknowns).min(relaxed).min(0.1) / self.cancellation;
        (3.4 + 1.5 * f64::from(self.problem.domain.is_two_d()) - accuracy.log10()).min(11.0)
    }

    /// How much larger the potentials of single pieces are than their sum, or the fields of a
    /// dielectric's charges than what is left inside it.
    fn cancellation_in(&self, pass: &Pass) -> f64 {
        let (domain, mut first, mut worst) = (&*self.problem.domain, 0, 1.0f64);
        for piece in &pass.pieces {
            let panel = piece.panel();
            let ratio = domain.permittivity(panel.front) / domain.permittivity(panel.back);
            let of_solution =
                |it: &Solution| it.coefficients[first].abs() * panel.radius / it.largest_potential;
            worst = worst.max(match panel.conductor() {
                Some(_) => pass.solutions.iter().map(of_solution).fold(0.0, f64::max),
                None => ratio.max(ratio.recip()) / 3.0,
            });
            first += piece.unknowns();
        }
        worst
    }

    /// A bound on the memory that the next pass takes.
    pub fn bytes(&self) -> u64 {
        self.bytes_for(self.unknowns())
    }

    /// The same for the largest pass that the solve is likely to need.
    pub fn most_bytes(&self) -> u64 {
        self.bytes_for(
            (2 * self.usual_unknowns as usize).max(2 * self.unknowns()).min(MAX_UNKNOWNS),
        )
    }

    fn bytes_for(&self, unknowns: usize) -> u64 {
        let (loads, digits) = (self.problem.loads.len(), self.digits(unknowns));
        let matrix = unknowns.min((100.0 * digits * digits) as usize);
        let preconditioner = if unknowns <= schwarz::MAX_DIRECT { unknowns + 8 } else { 2200 };
        let vectors = gmres::RESTART * loads.min(BATCH) + 2 * loads + 100;
        (8 * unknowns * (matrix + preconditioner + vectors)) as u64
    }

    /// Runs one pass.
    pub fn step(&mut self, cancel: &Cancel) -> Result {
        self.step_from(&[], cancel)
    }

    pub fn latest_solution(&self) -> Option<PassSolution> {
        let Pass { pieces, solutions, convergence, .. } = &**self.latest.as_ref()?;
        let (layout, solutions) = (layout(pieces), solutions.clone());
        Some(PassSolution { layout, solutions, convergence: *convergence })
    }

    /// Runs one pass. It solves nothing if `known`, by pass, has a solution on the same pieces.
    pub fn step_from(&mut self, known: &[PassSolution], cancel: &Cancel) -> Result {
        self.planned_bytes = self.planned_bytes.max(self.bytes());
        let (digits, mut pieces) = (self.digits(self.unknowns()), std::mem::take(&mut self.next));
        let tree = match self.latest.as_ref().filter(|_| self.is_raised) {
            Some(same_pieces) => same_pieces.tree.clone(),
            None => Cluster::sorting(&mut pieces, &|piece| piece.panel().extent),
        };
        let known = known.get(self.passes).filter(|known| known.layout == layout(&pieces));
        let (solutions, convergence) = match known {
            Some(known) => (known.solutions.clone(), known.convergence),
            None => {
                let collocation = Collocation::new(&self.problem.domain, &pieces, digits);
                let system = System::new(&self.problem, &collocation);
                let guess = |load: usize| Some(self.parents.as_ref()?.prolonged(load, &pieces));
                system.solve(&tree, &guess, 0.1f64.powf(digits - 1.0), cancel)?
            }
        };
        let pass = Arc::new(Pass { pieces, tree, solutions, convergence });
        let before = self.latest.replace(Arc::clone(&pass));
        self.passes += 1;
        self.cancellation = self.cancellation_in(&pass);
        match before.filter(|_| self.is_raised) {
            None if pass.pieces.is_empty() => self.coarser = Some(pass),
            None => self.refine(&pass),
            Some(before) if self.is_settled(&before, &pass) => self.coarser = Some(before),
            Some(before) => {
                (self.threshold, self.usual_unknowns) =
                    (self.threshold / 3.0, self.usual_unknowns * 1.7);
                (self.retries, self.passes_past_usual) = (self.retries + 1, 0);
                self.refine(&before);
                if self.is_raised {
                    self.coarser = Some(before);
                }
            }
        }
        Ok(())
    }

    /// Sets the pieces of the next pass.
    fn refine(&mut self, pass: &Arc<Pass>) {
        self.parents = Some(Arc::clone(pass));
        let tails = refinement::tails(&self.problem, &pass.pieces, &pass.tree, &pass.solutions);
        let changes_for = |threshold: f64| -> Vec<(Change, &Piece)> {
            let each = pass.pieces.iter().zip(&tails);
            each.map(|(piece, &tails)| (refinement::change(piece, tails, threshold), piece))
                .collect()
        };
        let is_affordable = |&threshold: &f64| {
            let unknowns =
                changes_for(threshold).iter().map(|(it, piece)| it.final_unknowns(piece)).sum();
            unknowns <= MAX_UNKNOWNS && threshold >= self.threshold_at(unknowns)
        };
        let lowest = self.threshold_at(0);
        let threshold = (0..80).map(|step| lowest * 1.3f64.powi(step)).find(is_affordable);
        let threshold = threshold.unwrap_or(f64::MAX);
        let unknowns_for = |threshold: f64| -> f64 {
            changes_for(threshold).iter().map(|(it, piece)| it.final_unknowns(piece) as f64).sum()
        };
        let now = unknowns_for(f64::MAX);
        let are_few = unknowns_for(threshold) < 1.1 * now;
        // The last pass can raise orders as well as any other, so a pass is spent only on a clear need.
        // A few pieces beside edges are always short of the mark.
        let needs_pass = |(piece, &tails): (&Piece, _)| {
            let change = |factor: f64| refinement::change(piece, tails, factor * threshold);
            if are_few && piece.is_beside_edge() {
                change(6.0).parts() > 1
            } else {
                change(2.0).parts() > 1 || change(4.0).alters(piece)
            }
        };
        let is_needed = pass.pieces.iter().zip(&tails).any(needs_pass);
        self.passes_past_usual += usize::from(now > self.usual_unknowns);
        let is_spent = self.passes >= MAX_PASSES || self.passes_past_usual > MAX_PASSES_PAST_USUAL;
        self.is_raised = !is_needed || is_spent;
        let chosen = |(it, piece): (Change, _)| if self.is_raised { it.raised(piece) } else { it };
        let changes: Vec<Change> = changes_for(threshold).into_iter().map(chosen).collect();
        self.next = refinement::apply(&pass.pieces, &changes);
    }

    /// Whether the conductors' charges and potentials agree between two passes.
    fn is_settled(&self, before: &Pass, after: &Pass) -> bool {
        let tolerance = self.problem.domain.scene.bodies.tolerance / 2.0;
        let agree = |(a, b): (&Solution, &Solution)| {
            let largest = b.charges.iter().fold(0.0, |most: f64, charge| most.max(charge.abs()));
            let allowed = |charge: f64| tolerance * charge.abs().max(0.03 * largest);
            a.charges.iter().zip(&b.charges).all(|(a, &b)| (a - b).abs() <= allowed(b))
        };
        !self.problem.is_for_capacitance
            || self.retries == MAX_RETRIES
            || before.solutions.iter().zip(&after.solutions).all(agree)
    }
}
