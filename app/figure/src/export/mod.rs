//! Figures and animations: one display list, several writers.
//!
//! [`save`] writes a figure in one call. An [`Exporter`] adds progress, cancellation, the choice of
//! seeds and devices, and animations.

mod animation;
mod dense;
mod exporter;
mod figure;
mod handout;
mod lit;
mod mesh_file;
mod options;
mod plot;
mod raster;
#[cfg(test)]
mod tests;
mod timeline;
mod writers;

pub use animation::{Animation, frames_in};
pub use exporter::{Cache, Exporter, Progress};
pub use figure::save;
pub use handout::{check_handout, handout_options};
pub use options::{Options, Size, Unit};
pub use plot::save_plot;
pub use timeline::Motion;
