//! The controls that every panel is built from, so that they all look and behave alike.

mod buttons;
mod fields;
mod text;

pub use buttons::{IconButton, focus_ring, fold, list_row, segmented, switch};
pub use fields::{choice, number, number_in, property, slider, text_field, vector};
pub use text::{key_cap, note, readout, section, sentence, severity_icon, small_print, tooltip};
