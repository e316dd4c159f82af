//! Curves in space: the edges of faces, and the intersections of surfaces.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DVec3;

use super::roots::{lerp, root, sign_changes, spaced};
use super::surface::{Axes, Generator, Segment, Surface};
use crate::scene::frame::Extent;

/// A fraction at which no symmetry of a scene puts anything special.
pub const GENERIC: f64 = 0.463_647_609;

/// An intersection with no closed form. Between nodes, Newton's method finds its exact points.
#[derive(Debug)]
pub struct Marched {
    pub surfaces: [Surface; 2],
    /// A loop ends on its first node.
    pub nodes: Vec<DVec3>,
}

/// The point on two surfaces that is level with a guess, along `direction`.
pub fn settle(
    surfaces: &[Surface; 2],
    mut at: DVec3,
    direction: DVec3,
    reach: f64,
) -> Option<DVec3> {
    let mut last = reach;
    for _ in 0..20 {
        let [(f, m), (g, n)] = [surfaces[0].measure(at), surfaces[1].measure(at)];
        let step = (n.cross(direction) * f + direction.cross(m) * g) / m.cross(n).dot(direction);
        let length = step.length();
        if length.is_nan() || length >= last {
            // Steps also stop shrinking once they are rounding errors.
            let noise = 1e-11 * reach + 1e-14 * at.abs().max_element();
            return (f.abs().max(g.abs()) <= noise).then_some(at);
        }
        (at, last) = (at - step, length);
        if length < 1e-8 * reach {
            return Some(at);
        }
    }
    None
}

impl Marched {
    fn period(&self) -> Option<f64> {
        (self.nodes.first() == self.nodes.last()).then(|| (self.nodes.len() - 1) as f64)
    }

    /// The point, and the chord that it is beside.
    fn locate(&self, along: f64) -> (DVec3, DVec3) {
        let along = self.period().map_or(along, |period| along.rem_euclid(period));
        let index = (along as usize).min(self.nodes.len() - 2);
        let (from, to, fraction) = (self.nodes[index], self.nodes[index + 1], along - index as f64);
        let (guess, chord) = (from.lerp(to, fraction), to - from);
        let is_node = fraction == 0.0 || fraction == 1.0;
        let exact =
            if is_node { None } else { settle(&self.surfaces, guess, chord, chord.length()) };
        (exact.unwrap_or(guess), chord)
    }
}

#[derive(Clone, Debug)]
pub enum Path {
    /// By length.
    Line { origin: DVec3, direction: DVec3 },
    /// By angle from `a` towards `b`, which are perpendicular.
    Ellipse { centre: DVec3, a: DVec3, b: DVec3 },
    /// By the number of nodes.
    Marched(Arc<Marched>),
}

/// A range of a path's parameter.
#[derive(Clone, Debug)]
pub struct Curve {
    pub path: Path,
    pub from: f64,
    pub to: f64,
}

impl Curve {
    pub fn line(from: DVec3, to: DVec3) -> Self {
        let (direction, length) = (to - from).normalize_and_length();
        Self { path: Path::Line { origin: from, direction }, from: 0.0, to: length }
    }

    pub fn ellipse(centre: DVec3, a: DVec3, b: DVec3) -> Self {
        Self { path: Path::Ellipse { centre, a, b }, from: 0.0, to: TAU }
    }

    /// Anticlockwise about the z of some axes.
    pub fn circle(axes: Axes, radius: f64) -> Self {
        Self::ellipse(axes.origin, axes.x * radius, axes.y * radius)
    }

    /// A segment in the xy plane of some axes.
    pub fn segment(axes: &Axes, segment: &Segment) -> Self {
        let [from, to] = [segment.from, segment.to].map(|end| axes.point(end.extend(0.0)));
        let Some((centre, _)) = segment.circle() else { return Self::line(from, to) };
        let centre = axes.point(centre.extend(0.0));
        let b = axes.z.cross(from - centre) * segment.turn.signum();
        Self::ellipse(centre, from - centre, b).part(0.0, segment.turn.abs())
    }

    pub fn part(&self, from: f64, to: f64) -> Self {
        Self { path: self.path.clone(), from, to }
    }

    pub fn at(&self, along: f64) -> DVec3 {
        match self.path {
            Path::Line { origin, direction } => origin + direction * along,
            Path::Ellipse { centre, a, b } => centre + a * along.cos() + b * along.sin(),
            Path::Marched(ref marched) => marched.locate(along).0,
        }
    }

    /// The point, and the unit vector in which the parameter grows.
    pub fn heading(&self, along: f64) -> (DVec3, DVec3) {
        match self.path {
            Path::Line { direction, .. } => (self.at(along), direction),
            Path::Ellipse { a, b, .. } => {
                (self.at(along), (b * along.cos() - a * along.sin()).normalize())
            }
            Path::Marched(ref marched) => {
                let (at, chord) = marched.locate(along);
                let tangent = marched.surfaces[0].normal(at).cross(marched.surfaces[1].normal(at));
                let is_clear = tangent.length() > 1e-7
                    && tangent.normalize().dot(chord.normalize()).abs() > 0.9;
                (
                    at,
                    if is_clear { tangent * tangent.dot(chord).signum() } else { chord }
                        .normalize(),
                )
            }
        }
    }

    pub fn parameter(&self, fraction: f64) -> f64 {
        lerp(self.from, self.to, fraction)
    }

    pub fn point(&self, fraction: f64) -> DVec3 {
        self.at(self.parameter(fraction))
    }

    /// The centre, unit normal and radius of a circle.
    pub fn as_circle(&self) -> Option<(DVec3, DVec3, f64)> {
        let Path::Ellipse { centre, a, b } = self.path else { return None };
        let is_round = (a.length() - b.length()).abs() < 1e-12 * a.length();
        is_round.then(|| (centre, a.normalize().cross(b.normalize()), a.length()))
    }

    pub fn is_line(&self) -> bool {
        matches!(self.path, Path::Line { .. })
    }

    /// Parameters from end to end, between which it turns little. A marched curve's are its nodes,
    /// which cost nothing to find.
    pub fn samples(&self) -> impl Iterator<Item = f64> + Clone + use<> {
        let (from, to) = (self.from, self.to);
        let (first, step) = match self.path {
            Path::Line { .. } => (to, 1.0),
            Path::Ellipse { .. } => {
                let step = (to - from) / ((to - from) * 4.0 + 2.0).floor();
                (from + step, step)
            }
            Path::Marched(_) => ((from + 1.01).floor(), 1.0),
        };
        let inner = (0..)
            .map(move |k| first + step * f64::from(k))
            .take_while(move |it| *it < to - step / 100.0);
        [from].into_iter().chain(inner).chain([to])
    }

    /// With one more just inside each end: a turn exactly at an end has no sign, so it would hide
    /// one beside it.
    pub fn with_insets(&self, mut samples: Vec<f64>) -> Vec<f64> {
        samples.extend([1e-4, 1.0 - 1e-4].map(|fraction| self.parameter(fraction)));
        samples.sort_by(f64::total_cmp);
        samples
    }

    /// A box that holds it.
    pub fn extent(&self) -> Extent {
        let (mut extent, mut last, mut longest) = (Extent::EMPTY, self.at(self.from), 0.0_f64);
        for at in self.samples().map(|along| self.at(along)) {
            (extent, longest, last) =
                (extent.union(Extent::of([at])), longest.max(at.distance(last)), at);
        }
        let bulge = if self.is_line() { 0.0 } else { longest / 4.0 };
        Extent { min: extent.min - bulge, max: extent.max + bulge }
    }

    fn period(&self) -> Option<f64> {
        match &self.path {
            Path::Line { .. } => None,
            Path::Ellipse { .. } => Some(TAU),
            Path::Marched(marched) => marched.period(),
        }
    }

    /// The parameter at which it passes within the tolerance of a point, if it does.
    pub fn passes(&self, at: DVec3, tolerance: f64) -> Option<f64> {
        let along = match self.path {
            Path::Line { origin, direction } => (at - origin).dot(direction),
            Path::Ellipse { centre, a, b } => {
                let [x, y] = [a, b].map(|axis| (at - centre).dot(axis) / axis.length_squared());
                y.atan2(x)
            }
            Path::Marched(ref marched) => {
                let feet = marched.nodes.windows(2).enumerate().map(|(index, ends)| {
                    let chord = ends[1] - ends[0];
                    let fraction =
                        ((at - ends[0]).dot(chord) / chord.length_squared()).clamp(0.0, 1.0);
                    (index as f64 + fraction, at.distance_squared(ends[0] + chord * fraction))
                });
                feet.min_by(|a, b| a.1.total_cmp(&b.1))?.0
            }
        };
        let turns = |period: f64| ((self.parameter(0.5) - along) / period).round() * period;
        let along = (along + self.period().map_or(0.0, turns)).clamp(self.from, self.to);
        (self.at(along).distance(at) <= tolerance).then_some(along)
    }

    pub fn lies_on(&self, surface: &Surface, tolerance: f64) -> bool {
        let fractions = [GENERIC, 0.0, 1.0, 0.17, 0.81];
        fractions
            .into_iter()
            .all(|fraction| surface.distance(self.point(fraction)).abs() <= tolerance)
    }

    /// The parameters between which its distance from a surface is monotonic, with its ends.
    /// `slope` is added to the rate at which that distance changes.
    pub fn extrema(&self, surface: &Surface, slope: f64) -> Vec<f64> {
        let mut samples: Vec<_> = self.samples().collect();
        // Only the distance from a torus can turn more often than the curve does.
        if let Some(Generator::Circle { centre, radius, .. }) = surface.generator
            && centre.x != 0.0
        {
            let (spacing, least) =
                (radius.max(centre.x / 8.0) / 2.0, if self.is_line() { 8.0 } else { 1.0 });
            let finer = samples.windows(2).flat_map(|ends| {
                let count = (self.at(ends[0]).distance(self.at(ends[1])) / spacing)
                    .ceil()
                    .clamp(least, 200.0);
                spaced(ends[0], ends[1], count as usize).skip(1)
            });
            samples = [self.from].into_iter().chain(finer).collect();
        }
        let rate = |along: f64| {
            let (at, tangent) = self.heading(along);
            surface.normal(at).dot(tangent) + slope
        };
        let mut found = sign_changes(rate, self.with_insets(samples), 1e-11);
        found.insert(0, self.from);
        found.push(self.to);
        found
    }

    /// The parameters at which it crosses or touches a surface.
    pub fn crossings(&self, surface: &Surface, tolerance: f64) -> Vec<f64> {
        let distance = |along: f64| surface.distance(self.at(along));
        let is_linear = self.is_line() && surface.is_plane();
        let knots = if is_linear { vec![self.from, self.to] } else { self.extrema(surface, 0.0) };
        let (mut found, mut last) = (Vec::new(), None::<(f64, f64)>);
        for knot in knots.into_iter().map(|along| (along, distance(along))) {
            if knot.1.abs() <= tolerance {
                found.push(knot.0);
                last = None;
            } else if let Some(last) =
                last.replace(knot).filter(|last| (last.1 > 0.0) != (knot.1 > 0.0))
            {
                found.push(root(distance, last, knot));
            }
        }
        found
    }

    /// Its parts between some parameters, of which none is as short as the tolerance.
    pub fn split(&self, mut cuts: Vec<f64>, tolerance: f64) -> Vec<Self> {
        cuts.sort_by(f64::total_cmp);
        let (from, to) = match (self.period(), cuts.first()) {
            (Some(period), Some(&first)) if self.to - self.from >= period * (1.0 - 1e-14) => {
                (first, first + period)
            }
            _ => (self.from, self.to),
        };
        let is_apart = |a: f64, b: f64| {
            let start = self.at(a);
            [b, a.midpoint(b)]
                .into_iter()
                .any(|other| start.distance(self.at(other)) > 2.0 * tolerance)
        };
        let (mut parts, mut start) = (Vec::new(), from);
        for cut in cuts {
            if is_apart(start, cut) && is_apart(cut, to) {
                parts.push(self.part(start, cut));
                start = cut;
            }
        }
        parts.extend(is_apart(start, to).then(|| self.part(start, to)));
        parts
    }
}
