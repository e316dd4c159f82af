//! The shaders' twins, for machines whose graphics are missing, too old, or drawn in software.
//!
//! They fill the same canvas, but need no atomics: work is first sorted into bands of rows, and
//! then each band is drawn by one thread while it lies in that core's cache.

mod charges;
pub(crate) mod common;
mod density;
mod flatten;
mod lines;
mod resolve;
mod sample_density;

pub use charges::draw_charges;
pub use common::Page;
pub use density::RunLists;
pub use lines::draw_lines;
pub use resolve::resolve;
pub use sample_density::sample_density;
