//! The field and the potential at one point.

use std::ops::{Add, AddAssign, Mul};

use glam::DVec3;

/// The field and the potential at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// In V/m.
    pub field: DVec3,
    /// In volts. It is zero at infinity; in `2d`, one length unit from a lone charge. A background
    /// field's share is zero at the origin.
    pub potential: f64,
}

impl Sample {
    pub(crate) fn finite(self) -> Option<Self> {
        (self.field.is_finite() && self.potential.is_finite()).then_some(self)
    }
}

impl Add for Sample {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { field: self.field + other.field, potential: self.potential + other.potential }
    }
}

impl AddAssign for Sample {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Sample {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self { field: self.field * factor, potential: self.potential * factor }
    }
}
