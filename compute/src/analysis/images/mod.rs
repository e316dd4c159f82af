//! The method of images: charges that, with no bodies, give the same field in a part of space.
//!
//! Each region that holds charges is bounded by mirrors: planes, spheres or circles. Mirrors that
//! do not meet reflect each other's images in a series. Mirrors that meet at right angles commute,
//! so each reflects all that came before it once. See Jackson, Classical Electrodynamics, 2.1 to 2.5
//! and 4.4.

mod forms;
mod mirror;
mod regions;

pub use regions::{Images, MAX_CHARGES_FOR_IMAGES, NoImages, Region, image_charges};
