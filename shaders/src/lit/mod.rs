//! The lit renderer, which draws meshes, balls, tubes and cones in space.
//!
//! It exists once, on the CPU, so the window and every export get the same picture with or without
//! a graphics driver. A [`Frame`] projects the primitives and sorts them into tiles. In each tile,
//! what is opaque goes to a depth buffer, and everything else to a list of fragments for each pixel
//! (an A-buffer). The lists are sorted by depth and blended, so the order of drawing never matters.
//!
//! Balls, tubes, cones and outlines compute their coverage of each pixel. Where two meshes cross,
//! only supersampling smooths the edge.

mod camera;
mod frame;
mod mesh;
mod primitives;
mod raster;
mod shading;
mod tessellation;
#[cfg(test)]
mod tests;
mod tile;

pub use camera::{Camera, DepthCue};
pub use frame::Frame;
pub use mesh::{Material, Mesh, Outline, Rgba, Vertex};
pub use primitives::{Ball, Cone, Primitives, Sign, Tube, TubeKind};
