//! What the tracer's two twins share.

use bytemuck::{Pod, Zeroable};

pub const END_INFINITY: i32 = -1;
pub const END_NULL: i32 = -2;
pub const END_SEED: i32 = -3;
pub const END_GAVE_UP: i32 = -5;
/// Body `k` is `END_FIRST_BODY - k`.
pub const END_FIRST_BODY: i32 = -16;
pub const TANGENT_SCALE: f32 = 32767.0;

/// What is known of a traced line besides its knots.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Tail {
    /// The knots in this batch up to the end of this line.
    pub knots_so_far: u32,
    /// Where tracing stopped.
    pub end: i32,
}
