//! Fields on a grid: that of a molecule in salt water, and one that a file gives.
//!
//! A scene's [`Solvent`](crate::scene::Solvent) puts it in water, where it follows the
//! Poisson–Boltzmann equation. Its field then holds a [`GridField`], as does that of a scene with a
//! [`PotentialGrid`](crate::scene::PotentialGrid).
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
//! | The solvent-excluded surface | `accessible`, `level_set`, `surface`, `mesh` |
//! | The harmonic part, and the flux through the surface | `crossings`, `continuation`, `cavity` |
//! | The regular part, with Newton's method for the nonlinear equation | `regular` |
//! | The field at a point, and the solvation energy | `grid_field` |
//! | A given potential, and the salt that it shows | `given` |
//! | Where lines end | `tracing` |

mod accessible;
mod atoms;
mod cavity;
mod continuation;
mod crossings;
mod domain;
mod given;
mod grid_field;
mod level_set;
mod linear;
mod mesh;
mod problem;
mod regular;
mod surface;
mod tracing;

pub(crate) use cavity::Cavity;
pub use grid_field::GridField;
pub use linear::SolvationError;
pub use mesh::{SurfaceMesh, SurfaceVertex};
pub(crate) use problem::Problem;
pub use surface::MolecularSurface;
