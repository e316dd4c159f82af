//! The primitives as they lie on screen, and their samples. The CPU and the shaders share all of it.
//!
//! A shape's *bounds* are the left, top, right and bottom of a box round it, and its *span* is where
//! a row enters and leaves it. A sample may be skipped if it lies behind its `limit`.

pub mod arrow;
pub mod disc;
pub mod segment;
pub mod triangle;

pub fn wgsl() -> String {
    [arrow::wgsl(), disc::wgsl(), segment::wgsl(), triangle::wgsl()].concat()
}
