//! Traces single field lines in f64 with adaptive Dormand–Prince steps, for when a few are wanted
//! at once and a run would be too much.

use glam::DVec3;

use super::dormand_prince::{OdeState, Step, hermite, step_factor};
use super::scene_field::Field;
use crate::lines::End;

pub(crate) const MAX_STEPS: usize = 3000;
/// A line that is closing on a source ends this many scene radii from it.
const CAPTURE_RADIUS: f64 = 1e-4;
/// A line is at a null when its steps shrink below this fraction of its clearance.
const STALLED: f64 = 1e-6;
/// The most that a polyline turns at one corner, in radians.
const MAX_CORNER_ANGLE: f64 = 0.03;

pub(crate) struct ScalarTracer<'a> {
    field: &'a Field,
    /// The error allowed for each unit of length.
    tolerance: f64,
    /// How far from the scene's centre a line ends.
    bounds: f64,
}

/// A line in the order in which it was traced.
pub(crate) struct Streamline {
    /// Points, each with the direction of travel.
    pub knots: Vec<OdeState<1>>,
    pub end: End,
}

impl<'a> ScalarTracer<'a> {
    /// Accurate enough to tell where a line ends.
    pub fn coarse(field: &'a Field, bounds: f64) -> Self {
        Self { field, tolerance: 3e-4, bounds }
    }

    /// Accurate enough to draw at any zoom.
    pub fn fine(field: &'a Field) -> Self {
        Self { field, tolerance: 1e-6, bounds: field.bounds_radius() }
    }

    /// Runs along the field if `sign` is 1, and against it if it is −1.
    pub fn trace(&self, start: DVec3, sign: f64) -> Streamline {
        self.trace_for(0..MAX_STEPS, start, sign)
    }

    /// The same, with one attempted step for each item of `steps`.
    pub fn trace_for(&self, steps: impl Iterator, start: DVec3, sign: f64) -> Streamline {
        let mut knots = Vec::new();
        let (field, extent) = (self.field, self.field.extent());
        let heading = |[at]: [DVec3; 1]| Some([field.electric_field(at)?.try_normalize()? * sign]);
        let Some(rate) = heading([start]) else { return Streamline { knots, end: End::Null } };
        let (mut ode, capture) =
            (OdeState { value: [start], rate }, CAPTURE_RADIUS * extent.radius());
        let mut clearance = field.clearance(start).unwrap_or(self.bounds).max(capture / 16.0);
        let mut step = clearance / 2.0;
        knots.push(ode);
        for _ in steps {
            step = step.min(0.8 * clearance);
            if step < STALLED * clearance {
                return Streamline { knots, end: End::Null };
            }
            let attempt = ode.advance(step, heading);
            let allowed = self.tolerance * step.max(clearance / 100.0);
            let error = attempt.map_or(f64::NAN, |attempt| attempt.error[0] / allowed);
            let onward = attempt.filter(|attempt| attempt.next.rate[0].dot(ode.rate[0]) > 0.5);
            step *= if onward.is_some() { step_factor(error) } else { 0.25 };
            let Some(Step { next, .. }) = onward.filter(|_| error <= 1.0) else { continue };
            ode = next;
            knots.push(next);
            let nearest = field.nearest_source(next.value[0]);
            let distance = nearest.map_or(self.bounds, |nearest| nearest.offset.length());
            if distance < capture && distance < clearance {
                let end = nearest.map_or(End::Infinity, |nearest| End::Source(nearest.source));
                return Streamline { knots, end };
            }
            if next.value[0].distance(extent.centre()) > self.bounds {
                return Streamline { knots, end: End::Infinity };
            }
            clearance = distance;
        }
        Streamline { knots, end: End::GaveUp }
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
