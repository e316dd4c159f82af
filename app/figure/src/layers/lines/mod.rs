//! Field lines as vector strokes or lit tubes, with their colours and arrowheads.

pub mod arrowheads;
pub mod colours;
pub mod streamline;
pub mod strokes;
pub mod styles;
pub mod tubes;
