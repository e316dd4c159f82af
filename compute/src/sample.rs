//! The field and the potential at one point, and the accuracy with which they are found.

use std::ops::{Add, AddAssign, Mul};

use glam::DVec3;

/// The field and the potential at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// In V/m.
    pub field: DVec3,
    /// In volts. It is zero at infinity; in `2d`, one length unit from a lone charge. A background
    /// field's part is zero at the origin.
    pub potential: f64,
}

/// How much error a [`Sampler`](crate::field::Sampler) may trade for speed.
///
/// At every level the bodies' part also carries the error of their grid, which
/// [`Field::uncertainty`](crate::field::Field::uncertainty) estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accuracy {
    /// For numbers that people read. Charges and shapes are summed directly in f64, so they are
    /// exact to rounding, and each point costs one term for each of them. The bodies' part is
    /// integrated over every panel, also in f64.
    Exact,
    /// For following curves. As `Exact`, but the bodies' part is summed in f32 through a tree of
    /// their panels, to about 10⁻⁴. Without bodies the two levels are the same.
    Interpolated,
    /// For maps. As `Interpolated`, but a batch of more than 20,000 point-charge pairs is summed in
    /// f32: directly, to about 10⁻⁶ of the largest term, or where it is quicker by the fast
    /// multipole method, to about 10⁻⁴.
    Approximate,
}

impl Sample {
    /// What arrays and files hold for a point on a charge.
    pub const UNDEFINED: Self = Self { field: DVec3::NAN, potential: f64::NAN };

    #[inline(always)]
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
