//! What a solve holds in memory, found without doing any of it.

use kernels::bodies::Entry;

use super::grid::Grid;
use super::ladder::level_sizes;
use super::setting::Setting;
use super::system::Link;
use super::table::Table;
use crate::scene::{Conductor, BoundaryCondition, Scene};

/// The most of a vector that is on its way to or from a card.
pub(crate) const STAGING_BYTES: usize = 8 << 20;
/// Room for multigrid's lists of parents and children, and for its partial sums.
const SMALL_ARRAYS: usize = 1 << 18;

/// About what the residual's lists and the shears take for each link.
const BESIDE_A_LINK: usize = 128;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// Matrices and vectors, on whichever device solves.
    pub multigrid: u64,
    /// What the host adds if that is a card.
    staging: u64,
    /// The network with the outer loop's vectors, and later with the answer.
    balance: u64,
    answer: u64,
}

impl Footprint {
    pub fn new(grid: &Grid, scene: &Scene, setting: &Setting) -> Self {
        let (nodes, dimensions) = (grid.len(), grid.dimensions());
        let padded: Vec<_> =
            level_sizes(grid).iter().map(|size| size.padded_len(dimensions)).collect();
        let in_table: usize =
            Table::ranges(grid, setting).iter().map(|range| range.len()).product();
        let is_isolated = |body: &&Conductor| matches!(body.held, BoundaryCondition::Floating(_));
        let isolated = scene.bodies.conductors.iter().filter(is_isolated).count();
        // Each line of nodes is allowed one crossing in and one out for each of a few bodies.
        let lines: usize = (0..dimensions).map(|axis| nodes / grid.size().0[axis]).sum();
        let links = 2 * lines * scene.bodies.len().isqrt();
        let in_clouds = if setting.space_charges.is_empty() { 0 } else { 8 * in_table };
        let network = nodes * 3 + links * (size_of::<Link>() + BESIDE_A_LINK) + in_clouds;
        // A level has its couplings, its leaks and three vectors, and the finest has two more.
        let levels = 4 * (dimensions + 4) * padded.iter().sum::<usize>();
        Self {
            multigrid: (levels + 12 * padded[0] + SMALL_ARRAYS) as u64,
            staging: STAGING_BYTES.min(8 * nodes) as u64,
            balance: (network + nodes * (8 + 4 * isolated + 8 * isolated.min(1))) as u64,
            answer: (network + nodes * 12 + (in_table + 2 * links) * size_of::<Entry>()) as u64,
        }
    }

    pub fn total(self, on_card: bool) -> u64 {
        let solving = self.multigrid + self.balance + if on_card { self.staging } else { 0 };
        // The answer on a grid half as fine is held all the while.
        solving.max(self.answer) + self.answer / 4
    }
}
