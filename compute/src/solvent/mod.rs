//! A molecule in salt water, from the Poisson–Boltzmann equation.
//!
//! A scene's [`Solvent`](crate::scene::Solvent) puts it in water, and its field then holds a
//! [`Solvation`].
//!
//! # Method
//!
//! The charges stay analytic, by the splitting of Chern, Liu and Wang (2003). In the molecule the
//! potential is Coulomb's, plus a harmonic part that cancels it on the surface, plus a regular part.
//! In the solvent it is the regular part alone. The last two are each one solve by multigrid.
//!
//! | Step | Source files |
//! |---|---|
//! | The whole solve, and its grid | `problem`, `atoms`, `domain` |
//! | The solvent-excluded surface | `accessible`, `surface` |
//! | The harmonic part, and the flux through the surface | `crossings`, `cavity` |
//! | The regular part, with Newton's method for the nonlinear equation | `regular` |
//! | The field at a point, and the solvation energy | `solution` |
//! | Where lines end | `tracing` |

mod accessible;
mod atoms;
mod cavity;
mod crossings;
mod domain;
mod linear;
mod problem;
mod regular;
mod solution;
mod surface;
mod tracing;

pub(crate) use cavity::Cavity;
pub use linear::SolvationError;
pub(crate) use problem::Problem;
pub use solution::Solvation;
pub(crate) use solution::{ANGSTROM, VOLTS};
