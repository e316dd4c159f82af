//! The response of conductors, dielectrics and space charge, by the boundary element method.
//!
//! A field that has bodies holds a [`Response`], which gives each conductor's potential and charge
//! with an [`Estimate`] of the error, and the charge at any [`SurfacePoint`].
//!
//! # Method
//!
//! The unknown is one layer of charge, free and bound together, on every surface between two
//! materials. It is a polynomial on each curved panel, found by collocation at Gauss nodes. Panels are
//! halved, and their orders raised, wherever the polynomials' last terms are too large. Charges, shapes
//! and the background stay analytic, and a ground plane is replaced by images.
//!
//! | Step | Source files |
//! |---|---|
//! | What is given, and scenes with no solution | `domain`, `problem`, `space_charge`, `checks`, `shielding` |
//! | Panels and their basis functions | `piece`, `grading`, `panel`, `polynomial` |
//! | Singular and nearly singular integrals | `element`, `legendre` |
//! | The equations | `collocation`, `constraint`, `system` |
//! | Their compression and solution | `cluster`, `matrix`, `schwarz`, `gmres`, `dense` |
//! | The adaptive loop | `solver`, `refinement`, `spectrum` |
//! | The answer | `layer`, `response`, `surface`, `capacitance` |
//! | What lines and maps ask of it | `local_bodies`, `fast`, `tracing` |

mod capacitance;
mod checks;
mod cluster;
mod collocation;
mod constraint;
mod dense;
mod domain;
mod element;
mod estimate;
mod fast;
mod gmres;
mod grading;
mod layer;
mod legendre;
mod local_bodies;
mod matrix;
mod panel;
mod piece;
mod polynomial;
mod problem;
mod refinement;
mod response;
mod schwarz;
mod shielding;
mod solver;
mod space_charge;
mod spectrum;
mod surface;
mod system;
mod tracing;

pub use crate::solve_error::SolveError;
pub use capacitance::grounded;
pub(crate) use domain::{Domain, Plane, Sources};
pub(crate) use element::{Element, LOG_RADIUS};
pub use estimate::Estimate;
pub(crate) use fast::{CellReader, Cells, Demand, DeviceSums, GAUSS, LocalSample, PatchTree};
pub(crate) use layer::Layer;
pub(crate) use panel::{Panel, SurfaceNode};
pub use response::{ConductorReading, Location, Response};
pub use solver::MAX_UNKNOWNS;
pub(crate) use solver::{PassSolution, Solver};
pub use surface::SurfacePoint;
pub use system::Convergence;
pub(crate) use tracing::{Arrival, Heading, Passage};
