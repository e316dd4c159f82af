//! Text and maths, set once for the window and for every export.
//!
//! A [`Text`] is one line of [markup](document::markup) with a place on the canvas. Its [`Layout`]
//! holds positioned glyphs in ems, so it serves any size and is cached. HarfRust shapes the plain
//! stretches and RaTeX sets the formulas. Painters see only glyphs and rules, and do no layout.

mod bundled;
mod font;
mod layout;
mod line;
mod maths;
mod outline;
mod paragraph;
mod setting;
mod shaping;
mod system;
#[cfg(test)]
mod tests;

pub use font::Font;
pub use layout::{Layout, MathsError, Run};
pub use line::{Align, Text, characters, width};
pub use outline::{Coverage, Outline};
pub use paragraph::{Paragraph, wrap};
pub use setting::maths_errors;
pub use shaping::font_for;
