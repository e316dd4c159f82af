//! One writer for each file format.

pub mod drawing;
pub mod gif;
pub mod glb;
pub mod mp4;
pub mod pdf;
pub mod png;
pub mod svg;
