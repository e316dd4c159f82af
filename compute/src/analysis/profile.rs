//! The field and the potential along a straight segment.

use glam::DVec3;

use super::sample_many;
use crate::field::{Field, Sample};

/// One point of a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    /// From the start, in the scene's unit of length.
    pub distance: f64,
    pub at: DVec3,
    /// None on a charge.
    pub sample: Option<Sample>,
}

/// Samples at both ends of a segment and of each of its `steps` equal parts.
pub fn profile(field: &Field, from: DVec3, to: DVec3, steps: usize) -> Vec<Station> {
    let [from, to] = [from, to].map(|end| field.scene().place(end));
    let share = |step: usize| step as f64 / steps.max(1) as f64;
    let points: Vec<DVec3> = (0..=steps).map(|step| from.lerp(to, share(step))).collect();
    let station = |(step, sample)| Station {
        distance: from.distance(to) * share(step),
        at: points[step],
        sample,
    };
    sample_many(field, &points).into_iter().enumerate().map(station).collect()
}
