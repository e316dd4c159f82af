//! The restricted additive Schwarz preconditioner (Cai and Sarkis 1999).
//!
//! Each cluster is solved directly together with the pieces that are nearest to it, and keeps its own
//! part of the answer. The two faces of a thin gap thus always meet in one small solve.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cluster::Cluster;
use super::collocation::Collocation;
use super::constraint::Constraint;
use super::dense::Lu;
use super::matrix::{Matrix, joined};

/// Up to this many unknowns, the whole matrix is factorised.
pub(super) const MAX_DIRECT: usize = 300;
/// The most unknowns and pieces in a cluster.
const MAX_CORE: usize = 220;
const MAX_CORE_PIECES: usize = 32;
/// The most unknowns that are added round a cluster, for each that it may have.
const OVERLAP: f64 = 0.8;

struct Subdomain {
    /// Those of the overlap, and then the cluster's own.
    unknowns: Vec<usize>,
    overlap: usize,
    factors: Lu,
}

pub(super) struct Schwarz(Vec<Subdomain>);

impl Schwarz {
    pub fn new(
        collocation: &Collocation,
        tree: &Cluster,
        matrix: &Matrix,
        constraints: &[Constraint],
    ) -> Self {
        let size = |cluster: &Cluster| collocation.unknowns_of(cluster.panels.clone()).len();
        let is_small = |it: &Cluster| size(it) <= MAX_CORE && it.panels.len() <= MAX_CORE_PIECES;
        let cores = tree.cut(&|cluster| size(tree) <= MAX_DIRECT || is_small(cluster));
        let mut constraint_of = vec![None; collocation.pieces.len()];
        for constraint in constraints.iter().filter(|it| it.removes_null_space) {
            let pieces = constraint.rows.iter().map(|&(row, _)| collocation.piece_of(row));
            pieces.for_each(|piece| constraint_of[piece] = Some(constraint));
        }
        let subdomain = |core: &Cluster| {
            let mut pieces = overlap(collocation, tree, core);
            pieces.extend(core.panels.clone());
            let of_piece = |&piece: &usize| collocation.unknowns_of(piece..piece + 1);
            let unknowns: Vec<usize> = pieces.iter().flat_map(of_piece).collect();
            let factors = Lu::new(unknowns.len(), collocation.digits, |index, mut rest| {
                let row = unknowns[index];
                let constraint = constraint_of[collocation.piece_of(row)];
                for piece in &pieces {
                    let (columns, out);
                    columns = of_piece(piece);
                    (out, rest) = rest.split_at_mut(columns.len());
                    match matrix.stored(row, columns.clone()) {
                        Some((entries, first)) => entries.add_to(out, 1.0, first),
                        None => collocation.write_all(row, *piece..piece + 1, out),
                    }
                    constraint.into_iter().for_each(|it| it.charge.add_terms(columns.clone(), out));
                }
            });
            Subdomain { overlap: unknowns.len() - size(core), unknowns, factors }
        };
        Self(cores.into_par_iter().with_max_len(1).map(subdomain).collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|subdomain| subdomain.factors.bytes()).sum()
    }

    pub fn apply(&self, vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let solve = |Subdomain { unknowns, overlap, factors }: &Subdomain| {
            vectors
                .iter()
                .map(|vector| factors.solve_from(*overlap, |k| vector[unknowns[k]]))
                .collect()
        };
        joined(self.0.par_iter().map(solve).collect(), vectors.len())
    }
}

/// The pieces round a cluster that are nearest to one of its own, for their sizes.
fn overlap(collocation: &Collocation, tree: &Cluster, core: &Cluster) -> Vec<usize> {
    let (pieces, mut remoteness) = (collocation.pieces, BTreeMap::<usize, f64>::new());
    for own in pieces[core.panels.clone()].iter().map(|piece| piece.panel()) {
        let reach = own.radius / 2.0;
        tree.search(own.extent, reach, &mut |index| {
            let other = pieces[index].panel();
            let ratio = own.centre.distance(other.centre) / (own.radius + other.radius);
            if ratio < 1.3 && !core.panels.contains(&index) {
                remoteness
                    .entry(index)
                    .and_modify(|least| *least = ratio.min(*least))
                    .or_insert(ratio);
            }
            reach
        });
    }
    let mut nearest = Vec::from_iter(remoteness);
    nearest.sort_by(|a, b| a.1.total_cmp(&b.1));
    let per_piece = collocation.unknowns_of(core.panels.clone()).len() / core.panels.len();
    let mut room = OVERLAP * MAX_CORE.min(MAX_CORE_PIECES * per_piece) as f64;
    let fits = |&piece: &usize| {
        room -= pieces[piece].unknowns() as f64;
        room >= 0.0
    };
    nearest.into_iter().map(|(piece, _)| piece).take_while(fits).collect()
}
