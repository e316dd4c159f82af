//! Cubic Béziers on the canvas, and fitting few of them through many points.

use glam::Vec2;

use super::{Path, Segment};

/// How far a fitted curve may stray, in points: well inside the finest stroke.
const FIT_TOLERANCE: f32 = 0.12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cubic(pub [Vec2; 4]);

impl Cubic {
    #[inline]
    pub fn at(&self, t: f32) -> Vec2 {
        let ([a, b, c, d], s) = (self.0, 1.0 - t);
        a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t)
    }

    fn velocity(&self, t: f32) -> Vec2 {
        let ([a, b, c, d], s) = (self.0, 1.0 - t);
        3.0 * ((b - a) * (s * s) + (c - b) * (2.0 * s * t) + (d - c) * (t * t))
    }

    /// How many straight pieces keep within `tolerance` of the curve (Wang's bound).
    #[inline]
    pub fn pieces(&self, tolerance: f32) -> usize {
        let [a, b, c, d] = self.0;
        let bend = (a - b - b + c).length().max((b - c - c + d).length());
        ((0.75 * bend / tolerance).sqrt().ceil() as usize).clamp(1, 256)
    }

    /// The part from `from` to `to`.
    pub fn between(&self, from: f32, to: f32) -> Self {
        let (start, end, reach) = (self.at(from), self.at(to), (to - from) / 3.0);
        Self([start, start + self.velocity(from) * reach, end - self.velocity(to) * reach, end])
    }

    /// Curves that follow each other, with neighbours made one wherever that looks the same.
    pub fn merged(curves: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (mut merged, mut covered): (Vec<Self>, Vec<Vec2>) = Default::default();
        for curve in curves {
            let samples = [0.25, 0.5, 0.75, 1.0].map(|t| curve.at(t));
            covered.extend(samples);
            let longer = merged.last().and_then(|last| {
                let (out, back) = (last.0[1] - last.0[0], curve.0[2] - curve.0[3]);
                Self::fitted(&covered, out.try_normalize()?, back.try_normalize()?)
            });
            match (longer, merged.last_mut()) {
                (Some(longer), Some(last)) => *last = longer,
                _ => {
                    merged.push(curve);
                    covered = [curve.0[0]].into_iter().chain(samples).collect();
                }
            }
        }
        merged
    }

    /// One curve close to all the points, if there is one, that leaves its ends along `out` and
    /// `back`.
    fn fitted(points: &[Vec2], out: Vec2, back: Vec2) -> Option<Self> {
        let (start, end, mut length) = (points[0], points[points.len() - 1], 0.0);
        let mut ts: Vec<f32> = (points.windows(2))
            .map(|pair| {
                length += pair[0].distance(pair[1]);
                length
            })
            .collect();
        ts.iter_mut().for_each(|t| *t /= length);
        let mut reach = Vec2::splat(length / 3.0);
        for _ in 0..4 {
            let curve = Self([start, start + out * reach.x, end + back * reach.y, end]);
            // Slide each point along the curve to where it is nearest, and gather the normal
            // equations for the change in the two reaches that lessens the misses across it.
            let (mut worst, mut matrix, mut pull) = (0f32, glam::Mat2::IDENTITY * 1e-5, Vec2::ZERO);
            for (t, &point) in ts.iter_mut().zip(&points[1..]) {
                for _ in 0..2 {
                    let velocity = curve.velocity(*t);
                    *t = (*t + (point - curve.at(*t)).dot(velocity) / velocity.length_squared())
                        .clamp(0.0, 1.0);
                }
                let (miss, s) = (point - curve.at(*t), 1.0 - *t);
                let across = curve.velocity(*t).perp().normalize_or_zero();
                let effect = 3.0 * s * *t * Vec2::new(s * out.dot(across), *t * back.dot(across));
                matrix += glam::Mat2::from_cols(effect * effect.x, effect * effect.y);
                pull += effect * miss.dot(across);
                worst = worst.max(if miss.is_finite() { miss.length() } else { f32::MAX });
            }
            if worst <= FIT_TOLERANCE {
                return Some(curve);
            }
            reach = (reach + matrix.inverse() * pull)
                .max(Vec2::splat(length * 0.1))
                .min(Vec2::splat(length * 0.7));
        }
        None
    }
}

impl Path {
    /// A few curves through closely spaced points.
    pub fn smooth(points: &[Vec2], closed: bool) -> Self {
        let mut points = points.to_vec();
        points.extend(points.first().copied().filter(|_| closed));
        points.dedup_by(|a, b| a.distance_squared(*b) < 1e-3);
        if points.len() < 3 {
            return Self::polyline(points);
        }
        let last = points.len() - 1;
        let heading = |index: usize| {
            let wraps = |end: usize, other: usize| if closed { other } else { end };
            let before = points[index.checked_sub(1).unwrap_or(wraps(0, last - 1))];
            let after = points[if index == last { wraps(last, 1) } else { index + 1 }];
            let (arriving, leaving) = (points[index] - before, after - points[index]);
            // The tangent of the circle through the three, or at an end the chord itself.
            (arriving * leaving.length_squared() + leaving * arriving.length_squared())
                .normalize_or((after - before).normalize_or_zero())
        };
        let (mut segments, mut pending) = (vec![Segment::Move(points[0])], vec![(0, last)]);
        while let Some((from, to)) = pending.pop() {
            if to == from + 1 {
                segments.push(Segment::Line(points[to]));
            } else if let Some(Cubic([_, a, b, end])) =
                Cubic::fitted(&points[from..=to], heading(from), -heading(to))
            {
                segments.push(Segment::Cubic(a, b, end));
            } else {
                pending.extend([(from.midpoint(to), to), (from, from.midpoint(to))]);
            }
        }
        segments.extend(closed.then_some(Segment::Close));
        Self(segments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sampled_circle_becomes_a_few_curves_that_stay_on_it() {
        let on_circle = |k| Vec2::from_angle(k as f32 * std::f32::consts::TAU / 200.0) * 150.0;
        let path = Path::smooth(&(0..200).map(on_circle).collect::<Vec<_>>(), true);
        assert!(path.0.len() <= 10, "{} segments", path.0.len());
        let run = &path.flattened(0.01)[0];
        assert!(run.closed && run.points.iter().all(|at| (at.length() - 150.0).abs() < 0.15));
    }

    #[test]
    fn the_parts_of_a_curve_merge_back_but_a_corner_stays() {
        let whole = Cubic([(0., 0.), (60., 80.), (160., 90.), (240., 20.)].map(Vec2::from));
        let parts = [(0.0, 0.2), (0.2, 0.7), (0.7, 1.0)].map(|(from, to)| whole.between(from, to));
        assert_eq!(Cubic::merged(parts).len(), 1);
        let back = Cubic([(240., 20.), (240., 60.), (240., 90.), (240., 120.)].map(Vec2::from));
        assert_eq!(Cubic::merged([whole, back]), [whole, back]);
    }
}
