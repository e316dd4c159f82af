//! What a solve holds in memory, found without doing any of it.

use kernels::bodies::Entry;

use super::domain::Domain;
use super::grid::Grid;
use super::hierarchy::level_sizes;
use super::system::Link;
use super::table::Table;
use crate::scene::{BoundaryCondition, Conductor, Scene};

/// Bytes for multigrid's lists of parents and children, and for its partial sums.
const SMALL_ARRAYS: usize = 1 << 18;

/// About what the residual's lists and the tangential fluxes take for each link.
const LINK_OVERHEAD: usize = 128;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// Matrices and vectors, on whichever device solves.
    pub multigrid: u64,
    /// One f64 vector, which is the most that is ever staged.
    vector: u64,
    /// The system with iterative refinement's vectors.
    refinement: u64,
    /// The system with the finished response.
    response: u64,
}

impl Footprint {
    pub fn new(grid: &Grid, scene: &Scene, domain: &Domain) -> Self {
        let (nodes, dimensions) = (grid.len(), grid.dimensions());
        let padded: Vec<_> =
            level_sizes(grid).iter().map(|size| size.padded_len(dimensions)).collect();
        let in_table: usize = Table::ranges(grid, domain).iter().map(|range| range.len()).product();
        let is_floating =
            |body: &&Conductor| matches!(body.boundary, BoundaryCondition::Floating(_));
        let floating = scene.bodies.conductors.iter().filter(is_floating).count();
        // Each line of nodes is allowed one crossing in and one out for each of a few bodies.
        let lines: usize = (0..dimensions).map(|axis| nodes / grid.size().0[axis]).sum();
        let links = 2 * lines * scene.bodies.len().isqrt();
        let deposits = if domain.space_charges.is_empty() { 0 } else { 8 * in_table };
        let system = nodes * 3 + links * (size_of::<Link>() + LINK_OVERHEAD) + deposits;
        // A level has its couplings, its Dirichlet terms and three vectors, and the finest has two more.
        let levels = 4 * (dimensions + 4) * padded.iter().sum::<usize>();
        Self {
            multigrid: (levels + 12 * padded[0] + SMALL_ARRAYS) as u64,
            vector: 8 * nodes as u64,
            refinement: (system + nodes * (8 + 4 * floating + 8 * floating.min(1))) as u64,
            response: (system + nodes * 12 + (in_table + 2 * links) * size_of::<Entry>()) as u64,
        }
    }

    /// The peak, on a device that stages transfers through up to `staging_bytes` of host memory.
    pub fn total(self, staging_bytes: u64) -> u64 {
        let solving = self.multigrid + self.refinement + staging_bytes.min(self.vector);
        // The response on a grid half as fine is kept throughout.
        solving.max(self.response) + self.response / 4
    }
}
