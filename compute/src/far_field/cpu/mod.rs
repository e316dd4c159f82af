//! Builds and reads the far field on the CPU.

mod clusters;
pub(crate) mod expansion;
pub(crate) mod lookup;
mod rows;
mod split;
pub(crate) mod tree;
