//! The field as data files: at given points, and on a grid.

mod grid;
mod points;

pub(crate) use grid::BOHR;
pub use grid::{MAX_GRID_NODES, lattice_around, write_grid};
pub use points::{accuracy_for, sample_many, write_samples};
