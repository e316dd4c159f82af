//! What can be measured in a field besides its lines. Points are in scene coordinates, and fields,
//! potentials and fluxes are SI.

mod contours;
mod follow;
mod grid;
mod nulls;
mod sampler;
mod stepper;

pub use contours::{Contour, equipotential_through, equipotentials};
pub(crate) use follow::Follower;
pub use follow::line_through;
pub use grid::{Grid, Plane};
pub use nulls::{MOST_SOURCES_SEARCHED, Null, nulls, separatrices};
pub use sampler::sample_many;
