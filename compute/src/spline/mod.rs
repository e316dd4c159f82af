//! A smooth function through values on a rectilinear grid: the tricubic B-spline.
//!
//! It has two continuous derivatives, so an adaptive integrator can follow its gradient without
//! meeting the grid's cells. The spline is uniform in the nodes' indices, and each [`Axis`] maps
//! those smoothly to coordinates.

mod lanes;
mod scalar;

pub(crate) use scalar::{Axis, Spline};
