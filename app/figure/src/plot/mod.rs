//! Draws a `Plot` with axes, ticks and units: on a card, in a panel or as a figure.

mod axis;
mod layout;

pub use layout::PlotLayout;
