//! Dirichlet terms: what a neighbour at a fixed potential adds to a node's diagonal. They lie on
//! surfaces, so they are few and kept as lists.

use kernels::poisson::Patch;
use rayon::prelude::*;

/// A conductance from a node to a fixed potential.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DirichletTerm {
    pub node: u32,
    pub axis: u8,
    pub conductance: f32,
    /// The radius of the conductor. A term weakens as cells widen, but only until they are this
    /// wide: a small conductor that faded from the coarse levels would leave them almost singular.
    pub radius: f32,
}

/// For each slice of a level, in the order of their nodes.
pub(crate) struct DirichletTerms(Vec<Vec<DirichletTerm>>);

impl DirichletTerms {
    /// From those of each row of a 2D grid, or each layer of a 3D one.
    pub fn new(slices: impl IndexedParallelIterator<Item = Vec<DirichletTerm>>) -> Self {
        Self(slices.map(merged).collect())
    }

    /// `groups` gives where the slices of each coarser slice begin, and then the end.
    pub fn coarsened(
        &self,
        groups: &[u32],
        coarsen: impl Fn(DirichletTerm) -> DirichletTerm + Sync,
    ) -> Self {
        Self::new(groups.par_windows(2).map(|group| {
            let mut terms = self.0[group[0] as usize..group[1] as usize].concat();
            terms.iter_mut().for_each(|term| *term = coarsen(*term));
            terms
        }))
    }

    /// The sum of the terms at each node that has any.
    pub fn sums(&self) -> Vec<Patch> {
        let sum = |of_node: &[DirichletTerm]| Patch {
            node: of_node[0].node,
            value: of_node.iter().map(|term| term.conductance).sum(),
        };
        let mut sums = Vec::with_capacity(self.0.iter().map(Vec::len).sum());
        for slice in &self.0 {
            sums.extend(slice.chunk_by(|a, b| a.node == b.node).map(sum));
        }
        sums
    }
}

/// Merges the terms that will weaken alike on coarser levels.
fn merged(mut terms: Vec<DirichletTerm>) -> Vec<DirichletTerm> {
    terms.par_sort_by_key(|term| (term.node, term.axis));
    terms.dedup_by(|term, kept| {
        let is_alike = (term.node, term.axis, term.radius) == (kept.node, kept.axis, kept.radius);
        kept.conductance += if is_alike { term.conductance } else { 0.0 };
        is_alike
    });
    terms
}
