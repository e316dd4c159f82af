//! Builds and reads the far field on the CPU.

pub(crate) mod expansion;
pub(crate) mod lookup;
pub(crate) mod tree;
