//! Field lines as vector strokes, with their colours and arrowheads.

pub mod arrowheads;
pub mod colours;
pub mod streamline;
pub mod strokes;
pub mod styles;
