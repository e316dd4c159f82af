//! What explains a picture: the grid, the scale bar, colour bars, notes and captions.

pub mod axes;
pub mod colour_bar;
pub mod colour_scale;
pub mod grid;
pub mod marks;
pub mod notes;
pub mod residues;
