//! What can be measured in a field besides its lines. Points are in scene coordinates, and fields,
//! potentials and fluxes are SI.

mod contours;
mod effort;
mod enclosure;
mod faces;
mod flight;
mod follow;
mod gauss;
mod gauss_bodies;
mod grid;
mod interaction;
mod nulls;
mod profile;
mod quadrature;
mod solver_comparison;
mod stepper;
mod surface_charge;

pub use contours::{Contour, equipotential_through, equipotentials};
pub use effort::Effort;
pub use enclosure::{Crossing, Enclosure};
pub use flight::{Flight, Moment, Particle};
pub(crate) use follow::Follower;
pub use follow::line_through;
pub use gauss::{GaussReading, gauss};
pub use grid::{Grid, Plane};
pub use interaction::{MAX_CHARGES_FOR_ENERGY, energy, field_parts, flux_shares, force_on};
pub use nulls::{MAX_SOURCES_SEARCHED, Null, nulls, separatrices};
pub use profile::{Station, profile};
pub use crate::field::sampler::sample_many;
pub use solver_comparison::{Contestant, Race};
pub(crate) use surface_charge::beside;
pub use surface_charge::surface_charge;
