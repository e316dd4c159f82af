//! The geometry of bodies: distances, crossings with lines, cross-sections and surfaces.
//!
//! A sheet is a solid a few parts in ten million thick, so everything has an inside, and every
//! solid is a few parts in a billion oversize, so that a point that lies exactly
//! on its surface is inside it however the arithmetic rounds.

mod cuts;
mod placed_solid;
mod planar;
mod primitive;
mod revolved;
mod section;
mod surface;

pub use super::body::{Landmark, MAX_TRIANGLES, MeshError};
pub use placed_solid::PlacedSolid;
pub(crate) use planar::contains as encloses;
pub use primitive::Nearest;
pub use surface::{Facet, Facets};
