//! Outlines on the canvas.

use glam::Vec2;

use super::curve::Cubic;

/// A path command, as in SVG.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segment {
    Move(Vec2),
    Line(Vec2),
    Cubic(Vec2, Vec2, Vec2),
    Close,
}

/// Any number of runs, each begun by a move. Fills follow the even-odd rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Segment>);

/// One run of a path as line segments.
#[derive(Clone, Debug, PartialEq)]
pub struct Polyline {
    pub points: Vec<Vec2>,
    pub closed: bool,
}

impl Path {
    pub fn polyline(points: impl IntoIterator<Item = Vec2>) -> Self {
        let mut points = points.into_iter();
        let start = points.next().map(Segment::Move);
        Self(start.into_iter().chain(points.map(Segment::Line)).collect())
    }

    pub fn polygon(points: impl IntoIterator<Item = Vec2>) -> Self {
        let mut path = Self::polyline(points);
        if !path.is_empty() {
            path.0.push(Segment::Close);
        }
        path
    }

    pub fn rectangle(min: Vec2, max: Vec2) -> Self {
        Self::polygon([min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)])
    }

    pub(crate) fn rounded_rectangle(min: Vec2, max: Vec2, radius: f32) -> Self {
        let (low, high) = (min + radius, max - radius);
        let corners = [high, Vec2::new(low.x, high.y), low, Vec2::new(high.x, low.y)];
        let mut segments = vec![Segment::Move(high + Vec2::X * radius)];
        let mut from = Vec2::X * radius;
        for (index, corner) in corners.into_iter().enumerate() {
            if index > 0 {
                segments.push(Segment::Line(corner + from));
            }
            segments.push(quarter_turn(corner, from, from.perp()));
            from = from.perp();
        }
        segments.push(Segment::Close);
        Self(segments)
    }

    /// The ellipse of which `u` and `v` are conjugate radii.
    pub fn ellipse(centre: Vec2, u: Vec2, v: Vec2) -> Self {
        let turns = [(u, v), (v, -u), (-u, -v), (-v, u)].map(|(a, b)| quarter_turn(centre, a, b));
        Self([Segment::Move(centre + u)].into_iter().chain(turns).chain([Segment::Close]).collect())
    }

    pub fn circle(centre: Vec2, radius: f32) -> Self {
        Self::ellipse(centre, Vec2::X * radius, Vec2::Y * radius)
    }

    /// A few curves through closely spaced points.
    pub(crate) fn smooth(points: &[Vec2], closed: bool) -> Self {
        let mut points = points.to_vec();
        points.extend(points.first().copied().filter(|_| closed));
        points.dedup_by(|a, b| a.distance_squared(*b) < 1e-3);
        if points.len() < 3 {
            return Self::polyline(points);
        }
        let last = points.len() - 1;
        let tangent = |index: usize| {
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
                Cubic::fitted(&points[from..=to], tangent(from), -tangent(to))
            {
                segments.push(Segment::Cubic(a, b, end));
            } else {
                pending.extend([(from.midpoint(to), to), (from, from.midpoint(to))]);
            }
        }
        segments.extend(closed.then_some(Segment::Close));
        Self(segments)
    }

    /// With the runs of `other` as well: a hole, if it lies inside a filled path.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// With every point moved by `map`, which should be affine.
    pub fn mapped(mut self, map: impl Fn(Vec2) -> Vec2) -> Self {
        for segment in &mut self.0 {
            match segment {
                Segment::Move(to) | Segment::Line(to) => *to = map(*to),
                Segment::Cubic(a, b, to) => (*a, *b, *to) = (map(*a), map(*b), map(*to)),
                Segment::Close => {}
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every point, control points included.
    pub fn points(&self) -> impl Iterator<Item = Vec2> {
        self.0
            .iter()
            .flat_map(|segment| match *segment {
                Segment::Move(to) | Segment::Line(to) => [Some(to), None, None],
                Segment::Cubic(a, b, to) => [Some(a), Some(b), Some(to)],
                Segment::Close => [None; 3],
            })
            .flatten()
    }

    /// The corners of a box round all its points.
    pub fn bounds(&self) -> Option<[Vec2; 2]> {
        self.points().map(|at| [at; 2]).reduce(|[min, max], [at, _]| [min.min(at), max.max(at)])
    }

    pub(crate) fn to_skia(&self) -> Option<tiny_skia::Path> {
        let mut builder = tiny_skia::PathBuilder::new();
        for segment in &self.0 {
            match *segment {
                Segment::Move(to) => builder.move_to(to.x, to.y),
                Segment::Line(to) => builder.line_to(to.x, to.y),
                Segment::Cubic(a, b, to) => builder.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                Segment::Close => builder.close(),
            }
        }
        builder.finish()
    }

    /// Polylines that stray at most `tolerance` from the path.
    pub fn flattened(&self, tolerance: f32) -> Vec<Polyline> {
        let mut runs: Vec<Polyline> = Vec::new();
        for segment in &self.0 {
            match (*segment, runs.last_mut()) {
                (Segment::Move(to), _) => runs.push(Polyline { points: vec![to], closed: false }),
                (Segment::Line(to), Some(run)) => run.points.push(to),
                (Segment::Cubic(a, b, to), Some(run)) => {
                    let curve = Cubic([run.points[run.points.len() - 1], a, b, to]);
                    let segment_count = curve.segment_count(tolerance);
                    run.points.extend(
                        (1..=segment_count).map(|k| curve.at(k as f32 / segment_count as f32)),
                    );
                }
                (Segment::Close, Some(run)) => {
                    if run.points.len() > 1 && run.points.first() == run.points.last() {
                        run.points.pop();
                    }
                    run.closed = true;
                }
                (_, None) => {}
            }
        }
        runs
    }
}

fn quarter_turn(centre: Vec2, from: Vec2, to: Vec2) -> Segment {
    const KAPPA: f32 = 0.551_915;
    Segment::Cubic(centre + from + to * KAPPA, centre + to + from * KAPPA, centre + to)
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
}
