//! The solved bodies' field in f32, for lines and maps.
//!
//! Each boundary element becomes a *patch*. A *direct* sum walks a tree of them: a distant cluster
//! gives its multipole, a patch gives the coarsest of three fixed Gauss rules that holds there, and
//! a near one gets a rule of its own. Where the terms cancel, the sum is done again more strictly.
//!
//! A large job first fits *cells*: an octree of harmonic polynomials, each checked against direct
//! sums, with one on each side of a smooth face. They follow from a sample of the whole job. For
//! lines in space, sharp edges have cells of another kind, and for any lines a symmetric field has
//! cells on one side of each mirror plane only. Wherever a fit would not repay its cost, points are
//! still summed directly.

mod cells;
mod edges;
mod expansion;
mod fit;
mod fold;
mod kernel;
mod near;
mod patch;
mod product_rule;
mod rules;
mod sampling;
mod search;
mod sum;
mod tree;

pub(crate) use cells::{CellReader, Cells, Demand};
pub(crate) use edges::edges_through;
pub(crate) use kernel::LocalSample;
pub(crate) use near::GAUSS;
pub(crate) use sampling::DeviceSums;
pub(crate) use tree::{PatchSource, PatchTree};
