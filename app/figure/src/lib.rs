//! Draws Fluxline's documents, with no window: as PNG, SVG or PDF, as an animation, or into a wgpu
//! texture.
//!
//! ```no_run
//! use fluxline_figure::document::import;
//! use fluxline_figure::export::{self, Options, Size};
//!
//! // A scene file, a table of charges, a molecule, an exported figure or a preset's name.
//! let mut document = import::open("dipole")?.document;
//! document.layers.equipotentials = true;
//! export::save("dipole.svg", &document, &Options::new(Size::pixels(800, 600)))?;
//! # anyhow::Ok(())
//! ```
//!
//! Each module imports only from those before it:
//!
//! - [`canvas`]: paths, text, colours, the display list, and projection from the scene.
//! - [`plot`]: draws a plot with its axes.
//! - [`layers`]: builds a document's display list.
//! - [`render`]: rasterises lines and charges that are too many for a display list.
//! - [`export`]: traces, draws and writes figures and animations.

pub mod canvas;
pub mod export;
pub mod layers;
pub mod plot;
pub mod render;

pub use document;
