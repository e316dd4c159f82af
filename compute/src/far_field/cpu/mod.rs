//! Builds and reads the far field on the CPU.

mod expansion;
pub(crate) mod lookup;
pub(crate) mod tree;
