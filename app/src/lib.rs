//! An electric field-line visualizer.

pub mod document;
pub mod import;
pub mod limits;
pub mod output;
pub mod render;

pub mod view;
