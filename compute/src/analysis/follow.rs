//! Single field lines in f64, for when a handful are wanted at once and a run would be too much.

use glam::DVec3;

use super::Effort;
use super::stepper::{Phase, growth, hermite};
use crate::field::Field;
use crate::lines::End;

const MAX_STEPS: usize = 3000;
/// A line that is closing on a source ends this many scene radii from it.
const ARRIVAL: f64 = 1e-4;
/// A line is at a null when its steps shrink below this share of its clearance.
const STALLED: f64 = 1e-6;
/// The most that a polyline turns at one corner, in radians.
const SMOOTH_TURN: f64 = 0.03;

pub(crate) struct Follower<'a> {
    field: &'a Field,
    /// The error allowed for each unit of length.
    tolerance: f64,
    /// How far from the scene's centre a line ends.
    bounds: f64,
}

/// A line in the order in which it was followed.
pub(crate) struct Course {
    /// Points, each with the direction of travel.
    pub knots: Vec<(DVec3, DVec3)>,
    pub end: End,
}

impl<'a> Follower<'a> {
    /// Exact enough to tell where a line ends.
    pub fn rough(field: &'a Field, bounds: f64) -> Self {
        Self { field, tolerance: 3e-4, bounds }
    }

    /// Exact enough to draw at any zoom.
    pub fn fine(field: &'a Field) -> Self {
        Self { field, tolerance: 1e-6, bounds: field.reach() }
    }

    /// Runs along the field if `sign` is 1, and against it if it is −1.
    pub fn follow(&self, start: DVec3, sign: f64) -> Course {
        self.follow_for(0..MAX_STEPS, start, sign)
    }

    fn follow_for(&self, steps: impl Iterator, start: DVec3, sign: f64) -> Course {
        let mut knots = Vec::new();
        let end = self.fill(&mut knots, steps, start, sign);
        Course { knots, end }
    }

    fn fill(
        &self,
        knots: &mut Vec<(DVec3, DVec3)>,
        steps: impl Iterator,
        start: DVec3,
        sign: f64,
    ) -> End {
        let (field, extent) = (self.field, self.field.extent());
        let heading = |[at]: [DVec3; 1]| Some([field.strength(at)?.try_normalize()? * sign]);
        let room = |at: DVec3| {
            field
                .clearance(at)
                .map_or((self.bounds, End::Infinity), |near| (near.distance, near.of))
        };
        let Some(rate) = heading([start]) else { return End::Null };
        let (mut phase, arrival) = (Phase { state: [start], rate }, ARRIVAL * extent.radius());
        let mut clearance = room(start).0.max(arrival / 16.0);
        let mut step = clearance / 2.0;
        knots.push((start, rate[0]));
        for _ in steps {
            step = step.min(0.8 * clearance);
            if step < STALLED * clearance {
                return End::Null;
            }
            let attempt = phase.advance(step, heading);
            let allowed = self.tolerance * step.max(clearance / 100.0);
            let error = attempt.map_or(f64::NAN, |(_, [error])| error / allowed);
            let onward = attempt.filter(|(next, _)| next.rate[0].dot(phase.rate[0]) > 0.5);
            step *= if onward.is_some() { growth(error) } else { 0.25 };
            let Some((next, _)) = onward.filter(|_| error <= 1.0) else { continue };
            phase = next;
            knots.push((next.state[0], next.rate[0]));
            let (distance, nearest) = room(next.state[0]);
            if distance < arrival && distance < clearance {
                return nearest;
            }
            if next.state[0].distance(extent.centre()) > self.bounds {
                return End::Infinity;
            }
            clearance = distance;
        }
        End::GaveUp
    }
}

impl Course {
    pub fn polyline(&self) -> Vec<DVec3> {
        polyline(&self.knots)
    }
}

/// Points close enough to look smooth, on the curve through points with unit tangents.
pub(super) fn polyline(knots: &[(DVec3, DVec3)]) -> Vec<DVec3> {
    let mut points: Vec<DVec3> = knots.first().map(|knot| knot.0).into_iter().collect();
    for pair in knots.windows(2) {
        let [(from, leaving), (to, arriving)] = [pair[0], pair[1]];
        let (chord, turn) = (from.distance(to), leaving.distance(arriving));
        let parts = (turn / SMOOTH_TURN).ceil().max(1.0);
        let at = |t| hermite((from, leaving * chord), (to, arriving * chord), t);
        points.extend((1..=parts as usize).map(|part| at(part as f64 / parts)));
    }
    points
}

/// The whole field line through a point, as a smooth polyline that runs along the field.
pub fn line_through(field: &Field, at: DVec3, effort: Effort) -> Vec<DVec3> {
    let follower = match effort {
        Effort::Sketch => Follower::rough(field, field.reach()),
        Effort::Full(_) => Follower::fine(field),
    };
    let half = |sign| {
        follower
            .follow_for(effort.steps(field, MAX_STEPS), field.scene().place(at), sign)
            .polyline()
    };
    let mut points = half(-1.0);
    points.reverse();
    points.extend(half(1.0).into_iter().skip(1));
    points
}
