//! Cubic Béziers on the canvas, and least-squares fitting of a few of them to many points (as in
//! Schneider's algorithm). The points must be ordered and closely spaced.

use glam::Vec2;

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

    /// How many line segments keep within `tolerance` of the curve (Wang's bound).
    #[inline]
    pub fn segment_count(&self, tolerance: f32) -> usize {
        let [a, b, c, d] = self.0;
        let second_difference = (a - b - b + c).length().max((b - c - c + d).length());
        ((0.75 * second_difference / tolerance).sqrt().ceil() as usize).clamp(1, 256)
    }

    /// The part from `from` to `to`.
    pub fn between(&self, from: f32, to: f32) -> Self {
        let (start, end, handle) = (self.at(from), self.at(to), (to - from) / 3.0);
        Self([start, start + self.velocity(from) * handle, end - self.velocity(to) * handle, end])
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
    pub(super) fn fitted(points: &[Vec2], out: Vec2, back: Vec2) -> Option<Self> {
        let (start, end, mut length) = (points[0], points[points.len() - 1], 0.0);
        let mut ts: Vec<f32> = (points.windows(2))
            .map(|pair| {
                length += pair[0].distance(pair[1]);
                length
            })
            .collect();
        ts.iter_mut().for_each(|t| *t /= length);
        let mut handle = Vec2::splat(length / 3.0);
        for _ in 0..4 {
            let curve = Self([start, start + out * handle.x, end + back * handle.y, end]);
            // Reparameterise each point by Newton's method, then build the Gauss–Newton equations
            // for the two handle lengths from the residuals normal to the curve.
            let (mut max_error, mut matrix, mut rhs) =
                (0f32, glam::Mat2::IDENTITY * 1e-5, Vec2::ZERO);
            for (t, &point) in ts.iter_mut().zip(&points[1..]) {
                for _ in 0..2 {
                    let velocity = curve.velocity(*t);
                    *t = (*t + (point - curve.at(*t)).dot(velocity) / velocity.length_squared())
                        .clamp(0.0, 1.0);
                }
                let (residual, s) = (point - curve.at(*t), 1.0 - *t);
                let across = curve.velocity(*t).perp().normalize_or_zero();
                let effect = 3.0 * s * *t * Vec2::new(s * out.dot(across), *t * back.dot(across));
                matrix += glam::Mat2::from_cols(effect * effect.x, effect * effect.y);
                rhs += effect * residual.dot(across);
                max_error =
                    max_error.max(if residual.is_finite() { residual.length() } else { f32::MAX });
            }
            if max_error <= FIT_TOLERANCE {
                return Some(curve);
            }
            handle = (handle + matrix.inverse() * rhs)
                .max(Vec2::splat(length * 0.1))
                .min(Vec2::splat(length * 0.7));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_curve_merge_back_but_a_corner_stays() {
        let whole = Cubic([(0., 0.), (60., 80.), (160., 90.), (240., 20.)].map(Vec2::from));
        let parts = [(0.0, 0.2), (0.2, 0.7), (0.7, 1.0)].map(|(from, to)| whole.between(from, to));
        assert_eq!(Cubic::merged(parts).len(), 1);
        let back = Cubic([(240., 20.), (240., 60.), (240., 90.), (240., 120.)].map(Vec2::from));
        assert_eq!(Cubic::merged([whole, back]), [whole, back]);
    }
}
