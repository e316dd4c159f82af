//! The controls that every panel is built from, so that they all look and behave alike.

mod buttons;
mod fields;
mod markup;
mod number_box;
mod refusal;
mod text;

pub use buttons::{IconButton, focus_ring, fold, list_row, segmented, switch};
pub use fields::{
    choice, number, number_in, property, rail, size, slider, slider_in, text_box, text_field,
    vector,
};
pub use markup::{label_field, markup_area};
pub use number_box::focus_number;
pub use refusal::{record_edit, refuse, show_refusal};
pub use text::{key_cap, note, readout, section, sentence, severity_icon, small_print, tooltip};
