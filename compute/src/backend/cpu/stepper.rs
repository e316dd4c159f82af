//! One thread's context for stepping lines. `step` and `extended` hold its methods.

use super::bodies::BodyLanes;
use crate::job::Job;
use crate::lines::Knot;
use crate::point_sum::Evaluator;
use crate::simd::LANES;

/// How a line ended.
#[derive(Clone, Copy)]
pub struct Termination {
    pub end: i32,
    /// The last knot, if it lies beyond the line's current point.
    pub final_knot: Option<Knot>,
}

pub struct Stepper<'a> {
    pub job: &'a Job,
    /// The scene's index of each source.
    pub ids: &'a [u32],
    pub evaluator: Evaluator<'a>,
    pub bodies: Option<BodyLanes<'a>>,
    /// Valid for the lanes that the last call ended.
    pub terminations: [Termination; LANES],
}
