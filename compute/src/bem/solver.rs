//! The adaptive solve, a pass at a time.
//!
//! Each pass solves on the present pieces and refines those that need it. When none does, one more
//! pass raises every order by one. That is the answer, and the pass before measures its error.

use std::sync::Arc;

use super::cluster::Cluster;
use super::collocation::Collocation;
use super::domain::{Domain, Sources};
use super::piece::Piece;
use super::problem::Problem;
use super::refinement::{self, Change};
use super::system::{BATCH, Convergence, Solution, System};
use super::{gmres, schwarz, shielding};
use crate::cancel::Cancel;
use crate::solve_error::{Result, SolveError};

/// The largest linear system.
pub const MAX_UNKNOWNS: usize = 130_000;
/// The last coefficients that are allowed on a piece, for each unit of tolerance.
const THRESHOLD: f64 = 3.0;
const MAX_PASSES: usize = 24;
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

pub(crate) struct Solver {
    pub(super) problem: Arc<Problem>,
    /// The pieces of the next pass, and whether it is the one that raises every order.
    next: Vec<Piece>,
    is_raised: bool,
    pub(super) latest: Option<Arc<Pass>>,
    /// Once the solve is done, the pass before the last.
    pub(super) coarser: Option<Arc<Pass>>,
    threshold: f64,
    /// Past this many unknowns the threshold rises as their square, which bounds the work.
    usual_unknowns: f64,
    passes: usize,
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
            (3000.0 + 100.0 * pieces.len() as f64).min(20e3) * (1e-3 / tolerance).sqrt().max(1.0);
        let max_pieces = (usual as usize / 16).max(pieces.len()).min(MAX_UNKNOWNS / 4);
        let mut pieces = refinement::towards_sources(&problem, pieces, max_pieces);
        let order = match pieces.len() {
            _ if is_two_d => [if pieces.len() < 1000 { 5 } else { 3 }, 1],
            ..1500 => [3, 3],
            1500..8000 => [2, 2],
            _ => [1, 1],
        };
        pieces.iter_mut().for_each(|piece| piece.order = order);
        // Charges converge much faster than the field beside a surface, and curves cost little.
        let leniency =
            if problem.is_for_capacitance { 8.0 } else { 1.0 } * if is_two_d { 0.1 } else { 1.0 };
        Ok(Self {
            problem: Arc::new(problem),
            next: pieces,
            is_raised: false,
            latest: None,
            coarser: None,
            threshold: THRESHOLD * tolerance * leniency,
            usual_unknowns: usual,
            passes: 0,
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
        self.threshold * (unknowns as f64 / self.usual_unknowns).powi(2).max(1.0)
    }

    /// A thin gap or a strong dielectric multiplies the matrix's errors, so it has digits to spare.
    fn digits(&self, unknowns: usize) -> f64 {
        let threshold = self.threshold_at(unknowns).min(0.3);
        (4.5 - threshold.log10()).max(if unknowns < 8000 { 7.0 } else { 0.0 })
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
        self.planned_bytes = self.planned_bytes.max(self.bytes());
        let (digits, mut pieces) = (self.digits(self.unknowns()), std::mem::take(&mut self.next));
        let tree = match self.latest.as_ref().filter(|_| self.is_raised) {
            Some(same_pieces) => same_pieces.tree.clone(),
            None => Cluster::sorting(&mut pieces, &|piece| piece.panel().extent),
        };
        let collocation = Collocation::new(&self.problem.domain, &pieces, digits);
        let (solutions, convergence) = System::new(&self.problem, &collocation).solve(
            &tree,
            0.1f64.powf(digits - 1.0),
            cancel,
        )?;
        let pass = Arc::new(Pass { pieces, tree, solutions, convergence });
        let before = self.latest.replace(Arc::clone(&pass));
        self.passes += 1;
        match before.filter(|_| self.is_raised) {
            None if pass.pieces.is_empty() => self.coarser = Some(pass),
            None => self.refine(&pass),
            Some(before) if self.is_settled(&before, &pass) => self.coarser = Some(before),
            Some(before) => {
                (self.threshold, self.usual_unknowns) =
                    (self.threshold / 3.0, self.usual_unknowns * 1.7);
                self.retries += 1;
                self.refine(&before);
                if self.is_raised {
                    self.coarser = Some(before);
                }
            }
        }
        Ok(())
    }

    /// Sets the pieces of the next pass.
    fn refine(&mut self, pass: &Pass) {
        let tails = refinement::tails(&self.problem, &pass.pieces, &pass.solutions);
        let each = || pass.pieces.iter().zip(&tails);
        let affordable =
            (0..60).map(|step| self.threshold * 1.3f64.powi(step)).find_map(|threshold| {
                let changes: Vec<_> = each()
                    .map(|(piece, &tails)| refinement::change(piece, tails, threshold))
                    .collect();
                let unknowns = changes
                    .iter()
                    .zip(&pass.pieces)
                    .map(|(change, piece)| change.final_unknowns(piece))
                    .sum();
                (unknowns <= MAX_UNKNOWNS && threshold >= self.threshold_at(unknowns))
                    .then_some(changes)
            });
        // The last pass raises every order anyway, so a pass is spent only on a clear need.
        let threshold = self.threshold_at(pass.convergence.unknowns * 3 / 2);
        let is_needed = each()
            .any(|(piece, &tails)| refinement::change(piece, tails, 2.0 * threshold).alters(piece));
        let alters = |changes: &Vec<Change>| {
            changes.iter().zip(&pass.pieces).any(|(change, piece)| change.alters(piece))
        };
        let changes =
            affordable.filter(|changes| is_needed && self.passes < MAX_PASSES && alters(changes));
        self.is_raised = changes.is_none();
        let changes = changes.unwrap_or_else(|| pass.pieces.iter().map(Change::raising).collect());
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
