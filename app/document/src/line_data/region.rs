//! The part of space to which written lines are clipped.

use compute::scene::{Ball, Extent};
use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    Ball(Ball),
    Box(Extent),
}

impl Region {
    /// The parts of a polyline that lie within it.
    pub(super) fn parts(&self, points: &[DVec3]) -> Vec<Vec<DVec3>> {
        let (mut parts, mut is_open) = (Vec::<Vec<DVec3>>::new(), false);
        for &[from, to] in points.array_windows().filter(|[from, to]| from != to) {
            let [enters, leaves] = self.crossings(from, to - from);
            let (start, end) = (enters.max(0.0), leaves.min(1.0));
            if start < end {
                parts.extend((!is_open).then(|| vec![from.lerp(to, start)]));
                parts.last_mut().into_iter().for_each(|part| part.push(from.lerp(to, end)));
            }
            is_open = start < end && leaves >= 1.0;
        }
        parts
    }

    /// The multiples of `step` at which a line enters and leaves. They are out of order if it misses.
    fn crossings(&self, from: DVec3, step: DVec3) -> [f64; 2] {
        match *self {
            Self::Ball(Ball { centre, radius }) => {
                let middle = (centre - from).dot(step) / step.length_squared();
                let half = (radius * radius - centre.distance_squared(from + step * middle))
                    / step.length_squared();
                [-1.0, 1.0].map(|side| middle + side * half.abs().sqrt().copysign(half))
            }
            Self::Box(Extent { min, max }) => {
                // A line in the plane of a face counts as inside.
                let at = |side: DVec3, limit: f64| {
                    ((side - from) / step).map(|t| if t.is_nan() { limit } else { t })
                };
                let (low, high) = (at(min, f64::NEG_INFINITY), at(max, f64::INFINITY));
                [low.min(high).max_element(), low.max(high).min_element()]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_leaves_and_returns_gives_two_parts_that_end_on_the_border() {
        let line = [[-3.0, 0.0], [0.0, 0.0], [0.0, 3.0], [0.6, 3.0], [0.6, 0.0]]
            .map(|[x, y]| DVec3::new(x, y, 0.0));
        let flat = DVec3::new(1.0, 1.0, 0.0);
        for (region, height) in [
            (Region::Ball(Ball { centre: DVec3::ZERO, radius: 1.0 }), 0.8),
            (Region::Box(Extent { min: -flat, max: flat }), 1.0),
        ] {
            let parts = region.parts(&line);
            let expected =
                [-DVec3::X, DVec3::ZERO, DVec3::Y, DVec3::new(0.6, height, 0.0), line[4]];
            assert_eq!(Vec::from_iter(parts.iter().map(Vec::len)), [3, 2]);
            assert!(parts.concat().iter().zip(expected).all(|(a, b)| a.distance(b) < 1e-12));
        }
    }
}
