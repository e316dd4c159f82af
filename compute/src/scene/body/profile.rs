//! The outline of a polygon or of a revolved body: points, joined by lines and arcs.

use glam::DVec2;

use super::side::Side;

/// The most points that one polygon or revolved profile may have.
pub const MAX_CORNERS: usize = 256;
/// An arc of fewer degrees is a line: its centre is too far away for f64 to place it.
const MIN_ARC: f64 = 1e-3;

/// A point of a [`Profile`], and the side that leaves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    /// Relative to the body's position.
    pub at: DVec2,
    /// The degrees through which the side to the next point turns, anticlockwise. 0 is straight.
    pub arc: f64,
}

/// Points in order, in either sense. Plain points collect into a closed profile of straight sides.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// At most [`MAX_CORNERS`].
    pub corners: Vec<Corner>,
    /// Whether the last point is left unjoined to the first. That revolves into a sheet.
    pub is_open: bool,
}

impl FromIterator<DVec2> for Profile {
    fn from_iter<T: IntoIterator<Item = DVec2>>(points: T) -> Self {
        let corners = points.into_iter().map(|at| Corner { at, arc: 0.0 }).collect();
        Self { corners, is_open: false }
    }
}

impl<T: IntoIterator<Item = DVec2>> From<T> for Profile {
    fn from(points: T) -> Self {
        points.into_iter().collect()
    }
}

impl Profile {
    /// Its points.
    pub fn iter(&self) -> impl Iterator<Item = DVec2> + Clone {
        self.corners.iter().map(|corner| corner.at)
    }

    /// The number of sides, counting any between two equal points.
    pub fn side_count(&self) -> usize {
        self.corners.len().saturating_sub(self.is_open.into())
    }

    /// The side that leaves a point.
    pub fn side(&self, index: usize) -> Side {
        let Corner { at, arc } = self.corners[index];
        let turn = if arc.abs() < MIN_ARC { 0.0 } else { arc.to_radians() };
        Side { from: at, to: self.corners[(index + 1) % self.corners.len()].at, turn }
    }

    /// Its sides in order, none of zero length. Those of a closed profile run anticlockwise.
    pub fn sides(&self) -> Vec<Side> {
        let all = (0..self.side_count()).map(|index| self.side(index));
        let sides: Vec<Side> = all.filter(|side| side.from != side.to).collect();
        if self.is_open || sides.iter().map(Side::area).sum::<f64>() >= 0.0 {
            return sides;
        }
        sides.into_iter().rev().map(Side::reversed).collect()
    }

    /// The largest size of any coordinate of its points.
    pub fn reach(&self) -> f64 {
        self.iter().map(|at| at.abs().max_element()).fold(0.0, f64::max)
    }

    pub(super) fn scale(&mut self, factor: f64) {
        self.corners.iter_mut().for_each(|corner| corner.at *= factor);
    }

    pub(super) fn problem(&self) -> Option<&'static str> {
        if !(2..=MAX_CORNERS).contains(&self.corners.len()) {
            return Some("needs from 3 to 256 points, or 2 if they make an arc or a sheet");
        }
        if !self.corners.iter().all(|corner| corner.arc.abs() <= 359.0) {
            return Some("has an arc outside the limits of -359 to 359 degrees");
        }
        let sides = self.sides();
        let crosses_later = |k: usize| sides[k + 1..].iter().any(|other| sides[k].crosses(other));
        if (0..sides.len()).any(crosses_later) {
            return Some("has an outline whose sides cross; list its points in order round it");
        }
        let longest = sides.iter().map(Side::length).fold(0.0, f64::max);
        let area: f64 = sides.iter().map(Side::area).sum();
        let is_empty = if self.is_open { longest == 0.0 } else { area <= 1e-9 * longest * longest };
        is_empty.then_some("has an outline with no area")
    }
}

/// The sides of a closed polygon.
pub(crate) fn sides(corners: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> + Clone {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// Positive if the corners run anticlockwise.
pub(crate) fn signed_area(corners: &[DVec2]) -> f64 {
    sides(corners).map(|(a, b)| a.perp_dot(b)).sum::<f64>() / 2.0
}
