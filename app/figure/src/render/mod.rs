//! Draws field lines, and charges too many for glyphs, into premultiplied sRGB on a transparent
//! background.
//!
//! [`Renderer`] serves the window and `Offscreen` serves exports. Both feed *pages* of knots to a
//! rasteriser, which is the `shaders` crate's compute shaders on a GPU and their twins on the CPU.
//! Its canvas persists and the order of drawing never matters, so a picture can be built up as
//! batches arrive, or over several frames when one is too short.
//!
//! [`Solids`] hands a picture in space to the lit renderer: to its shaders through the [`Renderer`] if
//! there is a GPU, and to the CPU otherwise and for every export.

pub mod benchmark;

mod device;
mod exposure;
mod gpu;
mod line_weights;
mod offscreen;
mod page;
mod page_list;
mod rasteriser;
mod renderer;
mod settings;
mod solids;
mod target;
#[cfg(test)]
mod tests;

pub(crate) use exposure::Exposure;
pub use gpu::{Gpu, RenderError};
pub(crate) use offscreen::{Offscreen, OffscreenInput};
pub use renderer::{DrawStatus, RenderStats, Renderer};
pub use settings::{RenderSettings, has_impostors, impostor_radius, is_dense, is_stroked};
pub use shaders::lit::{Camera, Primitives};
pub use solids::{Drawing, LitImage, Solids};
