//! The field of many charges, built once so that each step of each line only reads it.
//!
//! An octree's leaves tile the space round the charges. Each cell has a *near list*, the charges
//! within two sides of its centre, and a harmonic *expansion* of the potential of all others. A
//! child's list is a part of its parent's. Its expansion is its parent's, shifted, plus the charges
//! that were near the parent and are not near the child. So the build runs from the root down, level
//! by level, with no multipoles to translate and no special case for sheets or clumps. A cell splits
//! while its list is long. Outside the root, one multipole stands for all charges.
//!
//! Positions are taken relative to a cell and in its own sides, which keeps f32 digits at any depth.

mod buffers;
mod build;
pub(crate) mod cpu;
pub(crate) mod harmonics;

pub(crate) use buffers::{buffers, size};
pub(crate) use build::{Builder, FIRST_LEVEL, Level, Size, build};
pub(crate) use harmonics::Tables;
