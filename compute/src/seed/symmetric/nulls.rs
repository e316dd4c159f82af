//! What a line meets along a mirror, which it can never leave.

use glam::DVec3;

use super::wedge::Wedge;
use crate::field::Field;

/// In scene radii: a source this near is on the mirror, and a null further out is never in view.
const NEAR: f64 = 2e-3;
const FAR: f64 = 40.0;

enum Stop {
    Source,
    Null(DVec3),
}

/// Where a line along a mirror goes, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Course {
    Clear,
    /// To infinity among bodies, where the solver's error may turn it off the mirror.
    Unsteady,
    IntoNull,
}

/// The course of the line from a point on a mirror that runs along `axis`.
pub(super) fn course(field: &Field, whole: Wedge, at: DVec3, axis: DVec3, sign: f64) -> Course {
    let along = field.electric_field(at).map_or(0.0, |field| sign * field.dot(axis));
    match stops(field, whole, at, axis * along.signum()).next() {
        Some(Stop::Null(_)) => Course::IntoNull,
        None if field.response().is_some() => Course::Unsteady,
        _ => Course::Clear,
    }
}

/// A point near each null on the mirrors that bound the scene's wedge.
pub(super) fn on_mirrors(field: &Field, whole: Wedge) -> Vec<DVec3> {
    let back = FAR / 2.0 * field.extent().radius();
    let along = |axis: DVec3| stops(field, whole, whole.apex - axis * back, axis);
    let stops = whole.edges().into_iter().take(whole.order).flat_map(along);
    stops.filter_map(|stop| if let Stop::Null(at) = stop { Some(at) } else { None }).collect()
}

fn stops(field: &Field, whole: Wedge, start: DVec3, onward: DVec3) -> impl Iterator<Item = Stop> {
    let radius = field.extent().radius();
    let (mut next, mut last_clearance, mut last_sides) = (start, 0.0, None);
    std::iter::from_fn(move || {
        while next.with_z(0.0).distance(whole.apex) < FAR * radius {
            let (at, offset) = (next, next - whole.apex);
            let clearance = field.clearance(at).unwrap_or(f64::INFINITY);
            next +=
                onward * (clearance.min(offset.length() + radius) / 4.0).max(NEAR * radius / 2.0);
            let is_closing = clearance < std::mem::replace(&mut last_clearance, clearance);
            if clearance < NEAR * radius {
                last_sides = None;
                if is_closing {
                    return Some(Stop::Source);
                }
                continue;
            }
            // The field vanishes at a centre of rotation, though it need not reverse there.
            let is_past_centre = whole.order > 1 && offset.dot(onward) > 0.0;
            let sides = (field.electric_field(at)?.dot(onward) > 0.0, is_past_centre);
            if last_sides.replace(sides).is_some_and(|last| last != sides) {
                return Some(Stop::Null(at));
            }
        }
        None
    })
}
