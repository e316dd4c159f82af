//! The lit renderer, which draws meshes, balls, tubes and cones in space.
//!
//! What is opaque goes to a depth buffer, and everything else to a list of fragments for each pixel
//! (an A-buffer). The lists are sorted by depth and blended, so the order of drawing never matters.
//! Balls, tubes, cones and outlines compute their coverage of each pixel. Where two meshes cross,
//! only supersampling smooths the edge.
//!
//! Projection, coverage and shading are written once, as both Rust and WGSL. Only the way through
//! the pixels differs. On the CPU a [`Frame`] sorts the shapes into tiles, and one thread draws each
//! tile. On a GPU a thread takes each shape of the [`records`], and queues a large one for whole
//! workgroups. That runs twice, for the depths and then for the colours, since a word holds only one.

mod camera;
mod frame;
mod mesh;
mod primitives;
mod raster;
pub mod records;
mod sample;
mod shading;
mod shapes;
mod tessellation;
#[cfg(test)]
mod tests;
mod tile;

pub use camera::{Camera, DepthCue};
pub use frame::Frame;
pub use mesh::{Material, Mesh, Outline, Rgba, Vertex};
pub use primitives::{Ball, Cone, Primitives, Sign, Tube, TubeKind};
pub use shapes::triangle::Corner;

/// All that the shaders share with the CPU.
pub(crate) fn wgsl() -> String {
    [camera::wgsl(), shading::wgsl(), sample::wgsl(), shapes::wgsl(), records::wgsl()].concat()
}
