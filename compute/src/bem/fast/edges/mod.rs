//! Cells round sharp edges, where the field is too rough for a harmonic polynomial.
//!
//! Each straight or circular edge has a *chart*, whose coordinates are the angle round it and the
//! logarithms of the distances from it and from its ends. Any power of those distances is smooth
//! there, so no exponent need be known. The faces that meet at the edge divide the chart into
//! *sectors*. Each is a k-d tree whose leaves hold a polynomial for each component of the field.

mod build;
mod chart;
mod faces;
mod polynomial;
mod read;

pub(super) use build::{EdgeFitter, MIN_WORTH, WORDS_PER_FIT};
pub(crate) use chart::edges_through;
pub(super) use read::EdgeCells;
