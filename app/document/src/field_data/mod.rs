//! The field as data files: at given points, and on a grid.

mod grid;
mod points;

pub use grid::{Lattice, MAX_GRID_NODES, write_grid};
pub use points::{sample_many, write_samples};
