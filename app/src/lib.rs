//! An electric field-line visualizer.

pub mod cli;
pub mod diagnostics;
pub mod document;
pub mod editor;
pub mod export;
pub mod import;
pub mod limits;
pub mod line_data;
pub mod output;
pub mod render;
pub mod ui;
pub mod view;
