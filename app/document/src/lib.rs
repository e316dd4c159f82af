//! Fluxline's documents, and the files that they are read from and written to.
//!
//! A [`Document`] is a scene with its camera, style, layers and instruments. This crate draws
//! nothing: `fluxline-figure` turns a document into a picture.
//!
//! ```no_run
//! use fluxline_document::import;
//!
//! // A scene file, a table of charges, a molecule, an exported figure or a preset's name.
//! let mut document = import::open("charges.csv")?.document;
//! document.layers.equipotentials = true;
//! document.save("scene.toml".as_ref())?;
//! # anyhow::Ok(())
//! ```

pub mod annotations;
pub mod blend;
pub mod chemistry;
pub mod clipboard;
mod document;
mod elements;
pub mod estimates;
pub mod field_data;
pub mod formats;
pub mod glide;
pub mod import;
pub mod instruments;
mod labels;
pub mod limits;
pub mod line_data;
pub mod markup;
pub mod motion;
pub mod moved;
pub mod notation;
pub mod objects;
pub mod output;
pub mod page;
pub mod parameter;
pub mod plot;
mod point;
pub mod residues;
mod scene_file;
mod serialised;
mod stated_units;
pub mod storage;
pub mod trace;
pub mod view;
pub mod web_page;

pub use document::{Document, SourceText, Step};
pub use labels::Labels;
pub use scene_file::SceneFileError;
