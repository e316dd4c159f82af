//! The field of many charges, by a top-down variant of the fast multipole method that uses only
//! local expansions. It is built once, and each step of each line only reads it.
//!
//! An octree's leaves tile the space round the charges. Each cell has a *near list*, the charges
//! within two side lengths of its centre, and a *local expansion* of the potential of all others. A
//! child's list is a subset of its parent's. Its expansion is its parent's, translated (L2L), plus
//! the charges that were near the parent and are not near the child (P2L). Most of those lie in the
//! outer *shell* of the parent's list. They are expanded once about the parent, to a higher degree, and
//! translated with the rest. So the build runs level by level, with no M2M, no M2L and no
//! special case for sheets or clumps. A cell splits while its list is long. Outside the root, one
//! multipole expansion (P2M) stands for all charges.
//!
//! Every level costs the same for each charge, so the upper levels take *proxies* instead. The charges
//! in each cell of one level form a *cluster*, and are interpolated to a grid of 64 proxies, as in a
//! barycentric Lagrange treecode. A cluster is near a cell or far from it as a whole. The cells of twice
//! its side *open* it: they list its charges for the levels below.
//!
//! In `2d` the same tree holds the logarithmic potential, in the cells that the plane passes through.
//! It assumes charges within `SCENE_RADIUS` of the local origin.
//! Positions are relative to a cell and in units of its side, which keeps f32 precision at any
//! depth.

mod buffers;
mod build;
pub(crate) mod cpu;
pub(crate) mod harmonics;

pub(crate) use buffers::{buffers, capacity};
pub(crate) use build::{Boundaries, Builder, Entries, Level, build};
pub(crate) use harmonics::Tables;
