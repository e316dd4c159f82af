//! The field line through one point.

use glam::DVec3;

use super::effort::Effort;
use crate::field::Field;
use crate::field::tracer::{MAX_STEPS, ScalarTracer};

/// The whole field line through a point, as a smooth polyline that runs along the field.
/// [`ScalarTracer::line_through`] also tells where it ends.
pub fn line_through(field: &Field, at: DVec3, effort: Effort) -> Vec<DVec3> {
    let tracer = match effort {
        Effort::Preview => ScalarTracer::coarse(field, field.bounds_radius()),
        Effort::Full(_) => ScalarTracer::fine(field),
    };
    tracer.line_through_for(|| effort.steps(field, MAX_STEPS), at).polyline()
}
