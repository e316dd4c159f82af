//! One field line in f64, and the polyline that draws it.

use glam::DVec3;

use super::dormand_prince::{OdeState, hermite};
use crate::lines::End;

/// The most that a polyline turns at one corner, in radians.
const MAX_CORNER_ANGLE: f64 = 0.03;

/// A line from [`ScalarTracer`](super::ScalarTracer). It runs along the field.
#[derive(Clone, Debug)]
pub struct FieldLine {
    /// What is at its first knot.
    pub source: End,
    /// What is at its last knot.
    pub sink: End,
    pub(super) knots: Vec<OdeState<1>>,
}

impl FieldLine {
    /// Two or more points in scene coordinates, each with the field's unit direction.
    pub fn knots(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        self.knots.iter().map(|knot| (knot.value[0], knot.rate[0]))
    }

    /// Points close enough together to look smooth.
    pub fn polyline(&self) -> Vec<DVec3> {
        polyline(&self.knots)
    }
}

/// Points close enough to look smooth, on the Hermite curve through knots with unit tangents.
pub(crate) fn polyline(knots: &[OdeState<1>]) -> Vec<DVec3> {
    let mut points = Vec::from_iter(knots.first().map(|knot| knot.value[0]));
    for pair in knots.windows(2) {
        let (ends, tangents) = ([0, 1].map(|k| pair[k].value[0]), [0, 1].map(|k| pair[k].rate[0]));
        let parts = (tangents[0].distance(tangents[1]) / MAX_CORNER_ANGLE).ceil().max(1.0);
        let slopes = tangents.map(|tangent| tangent * ends[0].distance(ends[1]));
        points.extend((1..=parts as usize).map(|part| hermite(ends, slopes, part as f64 / parts)));
    }
    points
}
