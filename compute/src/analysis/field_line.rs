//! The field line through one point.

use glam::DVec3;

use super::effort::Effort;
use crate::field::Field;
use crate::field::tracer::{MAX_STEPS, ScalarTracer, polyline};

/// The whole field line through a point, as a smooth polyline that runs along the field.
pub fn line_through(field: &Field, at: DVec3, effort: Effort) -> Vec<DVec3> {
    let tracer = match effort {
        Effort::Preview => ScalarTracer::coarse(field, field.bounds_radius()),
        Effort::Full(_) => ScalarTracer::fine(field),
    };
    let start = field.scene().place(at);
    let half = |sign| tracer.trace_for(effort.steps(field, MAX_STEPS), start, sign).knots;
    let [backwards, forwards] = [-1.0, 1.0].map(|sign| polyline(&half(sign)));
    backwards.into_iter().rev().chain(forwards.into_iter().skip(1)).collect()
}
