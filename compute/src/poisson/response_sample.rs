//! The bodies' response at one point.

use glam::DVec3;

/// The total field at a point is `weight` times the sources' own, plus `field`, and likewise the
/// potential.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ResponseSample {
    pub weight: f64,
    pub field: DVec3,
    pub potential: f64,
}

impl ResponseSample {
    pub fn scaled(self, by: f64) -> Self {
        Self { weight: self.weight * by, field: self.field * by, potential: self.potential * by }
    }

    /// Goes by a smoothstep from `near` to `far` as `progress` goes from 0 to 1.
    pub fn blend(progress: f64, near: impl FnOnce() -> Self, far: impl FnOnce() -> Self) -> Self {
        if progress <= 0.0 {
            return near();
        }
        if progress >= 1.0 || progress.is_nan() {
            return far();
        }
        let fraction = progress * progress * (3.0 - 2.0 * progress);
        let (a, b) = (near().scaled(1.0 - fraction), far().scaled(fraction));
        let (weight, potential) = (a.weight + b.weight, a.potential + b.potential);
        Self { weight, field: a.field + b.field, potential }
    }
}
