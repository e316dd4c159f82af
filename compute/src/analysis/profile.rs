//! The field and the potential along a straight segment.

use glam::DVec3;

use super::probe::{Probe, probe};
use crate::bem::Location;
use crate::field::{Accuracy, Field, Sample};

/// One point of a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileSample {
    /// From the start, in the scene's unit of length.
    pub distance: f64,
    /// In scene coordinates.
    pub at: DVec3,
    /// None on a charge.
    pub sample: Option<Sample>,
    /// Whether it is on or in a conductor.
    pub location: Location,
}

/// Samples at both ends of a segment and of each of its `steps` equal parts, at
/// [`Accuracy::Approximate`]. Along a sheet of metal they are of the face to the left.
pub fn profile(field: &Field, from: DVec3, to: DVec3, steps: usize) -> Vec<ProfileSample> {
    let [from, to] = [from, to].map(|end| field.scene().place(end));
    let fraction = |step: usize| step as f64 / steps.max(1) as f64;
    let points: Vec<DVec3> = (0..=steps).map(|step| from.lerp(to, fraction(step))).collect();
    let probes = probe(field, &points, Accuracy::Approximate, DVec3::Z.cross(to - from));
    let distance = |step| from.distance(to) * fraction(step);
    let at_step = |k: usize| {
        let Probe { sample, location } = probes[k];
        ProfileSample { distance: distance(k), at: points[k], sample, location }
    };
    (0..=steps).map(at_step).collect()
}
