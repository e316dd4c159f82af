//! A profile of lines and arcs turned about y: a torus, a cone or a revolved body.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::planar;
use crate::scene::body::Side;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Revolved {
    /// In order, with the solid on their left. Those along the axis are left out.
    pub sides: Vec<Side>,
    /// Half the thickness, if the sides sweep out a sheet.
    pub sheet: Option<f64>,
}

/// A curve in which a plane cuts the surface.
pub(super) struct Curve {
    pub points: Vec<DVec3>,
    pub is_closed: bool,
}

/// The radius and the height.
fn meridional(at: DVec3) -> DVec2 {
    DVec2::new(at.xz().length(), at.y)
}

impl Revolved {
    /// The signed distance, and the unit vector out of the solid.
    pub fn nearest(&self, at: DVec3) -> (f64, DVec3) {
        let (distance, normal) = planar::nearest(&self.sides, meridional(at), self.sheet.is_some());
        let out = at.with_y(0.0).normalize_or(DVec3::X);
        (distance - self.sheet.unwrap_or(0.0), out * normal.x + DVec3::Y * normal.y)
    }

    pub fn support(&self, along: DVec3) -> f64 {
        planar::support(&self.sides, meridional(along)) + self.sheet.unwrap_or(0.0)
    }

    /// By Pappus's theorem, for each chord and for the circular segment beyond it.
    pub fn volume(&self) -> f64 {
        let swept = |side: &Side| {
            let Side { from, to, .. } = *side;
            let segment = side.circle().map_or(0.0, |(centre, _)| {
                (side.area() - Side::line(from, to).area()) * centre.x
                    + from.distance_squared(to) * (to.y - from.y) / 12.0
            });
            PI * (from.x * from.x + from.x * to.x + to.x * to.x) / 3.0 * (to.y - from.y)
                + TAU * segment
        };
        if self.sheet.is_some() { 0.0 } else { self.sides.iter().map(swept).sum() }
    }

    /// The ranges of t over which `origin + t × direction` is inside, in order.
    pub fn crossings(&self, origin: DVec3, direction: DVec3) -> Vec<(f64, f64)> {
        // From the point nearest the middle and in units of the reach, all roots lie within ±1.
        let reach = 1.01 * planar::half_size(&self.sides).length();
        let (unit, length) = direction.normalize_and_length();
        let (foot, step) = (origin.reject_from_normalized(unit), unit * reach);
        let at = |s: f64| meridional(foot + step * s);
        let on_side =
            |side| hits(side, foot, step).into_iter().filter(|s| planar::is_on(side, at(*s)));
        let mut hits: Vec<f64> = self.sides.iter().flat_map(on_side).collect();
        let ranges = match self.sheet {
            None => planar::ranges_between(hits, |s| planar::contains(&self.sides, at(s))),
            Some(half) => {
                let half = half / reach;
                hits.sort_by(f64::total_cmp);
                hits.dedup_by(|later, earlier| *later - *earlier <= 2.0 * half);
                hits.into_iter().map(|s| (s - half, s + half)).collect()
            }
        };
        let t = |s: f64| (s * reach - origin.dot(unit)) / length;
        ranges.into_iter().map(|(from, to)| (t(from), t(to))).collect()
    }

    /// Where the plane `normal · point = level` cuts the surface, with the solid on the left.
    ///
    /// The circle through each point of the profile meets the plane at some angle ±φ from the
    /// plane's normal, or misses it, which counts as 0 or π. Each run of the profile between two
    /// misses gives a curve and its mirror image.
    pub(super) fn section(&self, normal: DVec3, level: f64, per_circle: u32) -> Vec<Curve> {
        let (towards, lean) = normal.with_y(0.0).normalize_and_length();
        let across = DVec3::Y.cross(towards);
        let angle = |at: DVec2| match (level - normal.y * at.y, lean * at.x) {
            (gap, reach) if gap >= reach => 0.0,
            (gap, reach) => (gap / reach).max(-1.0).acos(),
        };
        let misses = |at: DVec2| angle(at) % PI == 0.0;
        let mut profile: Vec<DVec2> = self
            .sides
            .iter()
            .flat_map(|side| side.flattened(per_circle).chain([side.to]))
            .collect();
        profile.dedup();
        if self.sheet.is_none() {
            let start = profile.iter().position(|at| misses(*at)).unwrap_or(0);
            profile.rotate_left(start);
            profile.push(profile[0]);
            profile.dedup();
        }
        // Each run's points, and whether it starts and ends on the mirror.
        let mut runs: Vec<(Vec<DVec3>, [bool; 2])> = Vec::new();
        for &[from, to] in profile.array_windows().filter(|[from, to]| from.x > 0.0 || to.x > 0.0) {
            let (first, last) = (angle(from), angle(to));
            if misses(from) && first == last {
                continue;
            }
            if misses(from) || runs.is_empty() {
                runs.push((Vec::new(), [misses(from), false]));
            }
            let steps = ((last - first).abs() / TAU * f64::from(per_circle)).ceil().max(1.0) as u32;
            let point = |step: u32| {
                let (sin, cos) =
                    (first + (last - first) * f64::from(step) / f64::from(steps)).sin_cos();
                let [a, b] = [from, to].map(|at| lean * at.x * cos + normal.y * at.y - level);
                let at = match step {
                    0 if !misses(from) => from,
                    _ if step == steps && !misses(to) => to,
                    _ if a == b => {
                        if misses(from) {
                            from
                        } else {
                            to
                        }
                    }
                    _ => from.lerp(to, (a / (a - b)).clamp(0.0, 1.0)),
                };
                (towards * cos + across * sin) * at.x + DVec3::Y * at.y
            };
            if let Some((points, ends)) = runs.last_mut() {
                points.extend((0..=steps).map(point));
                ends[1] = misses(to);
            }
        }
        let curves = runs.into_iter().flat_map(|(points, ends)| {
            let image: Vec<DVec3> = points.iter().rev().map(|at| at.reflect(across)).collect();
            let is_closed = self.sheet.is_none() || ends == [true; 2];
            let joined = match ends {
                [false, false] => vec![points, image],
                [true, false] => vec![[image, points].concat()],
                [_, true] => vec![[points, image].concat()],
            };
            joined.into_iter().map(move |points| Curve { points, is_closed })
        });
        curves.collect()
    }
}

/// The s in ±1 at which `foot + s × step` meets the surface that a side's line or circle sweeps.
///
/// Squaring away the root in the radius gives a polynomial whose turning points separate the hits,
/// though it has false roots too. The hits themselves are found from the unsquared equation.
fn hits(side: &Side, foot: DVec3, step: DVec3) -> Vec<f64> {
    let at = |s: f64| meridional(foot + step * s);
    let squared = |a: DVec3, b: DVec3| [a.length_squared(), 2.0 * a.dot(b), b.length_squared()];
    let [r0, r1, r2] = squared(foot.with_y(0.0), step.with_y(0.0));
    match side.circle() {
        None => {
            let normal = (side.to - side.from).normalize().perp();
            let (a, b) = (normal.dot(side.from) - normal.y * foot.y, -normal.y * step.y);
            let x2 = normal.x * normal.x;
            let polynomial = [x2 * r0 - a * a, x2 * r1 - 2.0 * a * b, x2 * r2 - b * b];
            roots(&polynomial, &|s| normal.dot(at(s) - side.from))
        }
        Some((centre, radius)) => {
            let [a, b, c] = squared(foot - DVec3::Y * centre.y, step);
            let (a, k) = (a + centre.x * centre.x - radius * radius, 4.0 * centre.x * centre.x);
            let polynomial = [
                a * a - k * r0,
                2.0 * a * b - k * r1,
                b * b + 2.0 * a * c - k * r2,
                2.0 * b * c,
                c * c,
            ];
            roots(&polynomial, &|s| at(s).distance(centre) - radius)
        }
    }
}

/// The roots in ±1 of a function that has at most one between a polynomial's turning points.
fn roots(polynomial: &[f64], function: &dyn Fn(f64) -> f64) -> Vec<f64> {
    let mut marks = vec![-1.0];
    if polynomial.len() > 2 {
        let slope: Vec<f64> = (1..polynomial.len()).map(|k| polynomial[k] * k as f64).collect();
        marks.extend(roots(&slope, &|s| slope.iter().rfold(0.0, |sum, term| sum * s + term)));
    }
    marks.push(1.0);
    let root = |&[mut low, mut high]: &[f64; 2]| {
        let starts_below = function(low) < 0.0;
        ((function(high) < 0.0) != starts_below).then(|| {
            for _ in 0..52 {
                let middle = low.midpoint(high);
                *(if (function(middle) < 0.0) == starts_below { &mut low } else { &mut high }) =
                    middle;
            }
            low.midpoint(high)
        })
    };
    marks.array_windows().filter_map(root).collect()
}
