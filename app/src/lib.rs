//! An electric field-line visualizer.

#[cfg(feature = "program")]
pub mod cli;
#[cfg(feature = "program")]
pub mod diagnostics;
pub mod document;
#[cfg(feature = "program")]
pub mod editor;
#[cfg(feature = "program")]
pub mod export;
pub mod import;
pub mod limits;
pub mod line_data;
pub mod numbers;
pub mod output;
#[cfg(feature = "program")]
pub mod render;
#[cfg(feature = "program")]
pub mod ui;
pub mod view;
