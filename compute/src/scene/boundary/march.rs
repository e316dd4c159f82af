//! Intersections that have no closed form, followed step by step from seed points.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::curve::{Curve, GENERIC, Marched, Path, settle};
use super::face::Face;
use super::surface::{Axes, Generator, Surface};

/// The most radians through which the curve or a normal turns in a step.
const MAX_TURN: f64 = 0.15;
const MAX_STEPS: usize = 5000;
/// Surfaces that cross at a smaller angle give no reliable direction.
const MIN_ANGLE: f64 = 1e-5;

/// The curve could not be followed beyond this point.
pub struct Stalled(pub DVec3);

/// The points at which a round face is tangent to another's surface, and the angles about its
/// axis of all those at which the two are parallel.
///
/// A round face is the envelope of spheres centred along its axis or along a circle. It is parallel
/// to the other surface where the distance from one of those spheres to it is stationary.
pub fn tangent_points(face: &Face, other: &Face, tolerance: f64) -> (Vec<DVec3>, Vec<f64>) {
    let (axes, mut points) = (face.chart.axes, Vec::new());
    let (Some(meridian), Some(generator)) = (face.chart.meridian, face.surface.generator) else {
        return Default::default();
    };
    for sign in [1.0, -1.0] {
        let (spine, slope) = match generator {
            Generator::Line { normal, .. } => {
                let foot = |at: DVec2| axes.point(DVec3::Z * (at.y - at.x * normal.y / normal.x));
                let spine = Curve::line(foot(meridian.from), foot(meridian.to));
                let growth = (meridian.to.x - meridian.from.x) / normal.x.abs() / spine.to;
                (spine, sign * growth)
            }
            Generator::Circle { centre, .. } => {
                let axes = face.surface.axes.moved(DVec3::Z * centre.y);
                (Curve::circle(axes, centre.x).part(GENERIC, GENERIC + TAU), 0.0)
            }
        };
        for (centre, tangent) in
            spine.extrema(&other.surface, slope).into_iter().map(|along| spine.heading(along))
        {
            let radius = match generator {
                Generator::Line { .. } => face.surface.distance(centre).abs(),
                Generator::Circle { radius, .. } => radius,
            };
            // Where the spines cross, the other's normal is undefined, and both are across the two spines.
            let across = tangent.cross(other.surface.normal(centre + tangent * (1e-6 * radius)));
            let normals = [other.surface.normal(centre), across.normalize_or_zero()];
            points.extend(normals.map(|normal| centre + normal * (sign * radius)));
        }
    }

    let angles = points.iter().step_by(2).map(|at| face.chart.coordinates(*at).x).collect();
    points.retain(|at| {
        let is_parallel = face.surface.normal(*at).cross(other.surface.normal(*at)).length() < 1e-5;
        is_parallel && face.holds(*at, tolerance) && other.holds(*at, tolerance)
    });
    points.dedup_by(|a, b| a.distance(*b) <= tolerance);
    (points, angles)
}

/// The curves in which a round face meets another face, and the points at which they are tangent.
pub fn march(a: &Face, b: &Face, tolerance: f64) -> Result<(Vec<Curve>, Vec<DVec3>), Stalled> {
    let (touches, angles) = tangent_points(a, b, tolerance);
    let is_shared = |at: &DVec3| a.holds(*at, 2.0 * tolerance) && b.holds(*at, 2.0 * tolerance);
    let stops =
        touches.iter().copied().chain(a.poles().chain(b.poles()).filter(is_shared)).collect();
    let marcher = Marcher { faces: [a, b], surfaces: [a.surface, b.surface], stops, tolerance };

    // A curve either ends on an edge, or goes round the axis, or surrounds a stationary point.
    let (axes, regular) = (a.chart.axes, (0..8).map(|k| (f64::from(k) + GENERIC) * TAU / 8.0));
    let meridians = regular.chain(angles).filter_map(|angle| {
        let out = axes.radial(angle);
        Some(Curve::segment(&Axes::about(axes.origin, out.cross(axes.z), out), &a.chart.meridian?))
    });
    let on_a =
        meridians.chain(a.edges().into_iter().map(|edge| edge.curve)).map(|curve| (curve, b));
    let mut curves: Vec<Curve> = Vec::new();
    for (probe, face) in on_a.chain(b.edges().into_iter().map(|edge| (edge.curve, a))) {
        let seeds =
            probe.crossings(&face.surface, tolerance).into_iter().map(|along| probe.at(along));
        for seed in seeds.filter(is_shared).filter_map(|seed| marcher.seed(seed)) {
            if curves.iter().all(|curve| curve.passes(seed, 16.0 * tolerance).is_none()) {
                curves.extend(marcher.through(seed)?);
            }
        }
    }
    Ok((curves, touches))
}

struct Marcher<'a> {
    faces: [&'a Face; 2],
    surfaces: [Surface; 2],
    /// Points at which a curve may branch or have a corner.
    stops: Vec<DVec3>,
    tolerance: f64,
}

impl Marcher<'_> {
    fn size(&self) -> f64 {
        self.faces[0].size().min(self.faces[1].size())
    }

    fn normals(&self, at: DVec3) -> [DVec3; 2] {
        self.surfaces.map(|surface| surface.normal(at))
    }

    /// The exact point beside a rough one, unless the surfaces barely cross there.
    fn seed(&self, near: DVec3) -> Option<DVec3> {
        let [m, n] = self.normals(near);
        let (tangent, sine) = m.cross(n).normalize_and_length();
        let is_stop = |stop: &DVec3| stop.distance(near) * sine < 64.0 * self.tolerance;
        let is_clear = sine > MIN_ANGLE && !self.stops.iter().any(is_stop);
        settle(&self.surfaces, near, tangent, self.size()).filter(|_| is_clear)
    }

    fn through(&self, seed: DVec3) -> Result<Option<Curve>, Stalled> {
        let mut nodes = self.follow(seed, 1.0)?;
        if nodes.len() == 1 || nodes.last() != Some(&seed) {
            nodes = self.follow(seed, -1.0)?.into_iter().skip(1).rev().chain(nodes).collect();
        }
        let to = (nodes.len() - 1) as f64;
        let path = Path::Marched(Arc::new(Marched { surfaces: self.surfaces, nodes }));
        Ok((to > 0.0).then_some(Curve { path, from: 0.0, to }))
    }

    /// Nodes from a seed until the curve leaves a face, closes or reaches a stop.
    fn follow(&self, seed: DVec3, sense: f64) -> Result<Vec<DVec3>, Stalled> {
        let heading = |[m, n]: [DVec3; 2]| (m.cross(n) * sense).normalize_and_length();
        let (mut nodes, mut at, mut step) = (vec![seed], seed, self.size() / 64.0);
        for _ in 0..MAX_STEPS {
            let normals = self.normals(at);
            let (tangent, sine) = heading(normals);
            if sine < MIN_ANGLE {
                return Ok(nodes);
            }
            let is_ahead = |end: &DVec3| {
                let (direction, distance) = (end - at).normalize_and_length();
                distance > 0.0
                    && distance < 1.5 * step
                    && direction.dot(tangent) > (MAX_TURN / 2.0).cos()
            };
            if let Some(&stop) = self.stops.iter().find(|stop| is_ahead(stop)) {
                nodes.push(stop);
                return Ok(nodes);
            }
            let next =
                settle(&self.surfaces, at + tangent * step, tangent, step / 4.0).filter(|next| {
                    let after = self.normals(*next);
                    let (onward, next_sine) = heading(after);
                    let turns = [(tangent, onward), (normals[0], after[0]), (normals[1], after[1])];
                    // Another branch is near wherever the angle between the surfaces changes fast.
                    turns.iter().all(|(a, b)| a.dot(*b) > MAX_TURN.cos())
                        && (next - at).normalize().dot(tangent) > MAX_TURN.cos()
                        && (0.6..1.7).contains(&(next_sine / sine))
                });
            let Some(next) = next else {
                step /= 2.0;
                if step < self.tolerance {
                    return if self.is_leaving(at) { Ok(nodes) } else { Err(Stalled(at)) };
                }
                continue;
            };
            let (chord, home) = (next - at, seed - at);
            let fraction = home.dot(chord) / chord.length_squared();
            if nodes.len() > 2 && fraction > 0.0 && fraction < 1.2 {
                let beside = settle(&self.surfaces, at + chord * fraction, chord, step);
                if beside.is_some_and(|it| it.distance(seed) < 1e-4 * step + self.tolerance) {
                    nodes.push(seed);
                    return Ok(nodes);
                }
            }
            nodes.push(next);
            if !self.faces.iter().all(|face| face.covers(next, 4.0 * self.tolerance)) {
                return Ok(nodes);
            }
            (at, step) = (next, (step * 1.5).min(self.size() / 8.0));
        }
        Err(Stalled(at))
    }

    /// Whether a point is on an edge or at a stop, where a curve may end.
    fn is_leaving(&self, at: DVec3) -> bool {
        let reach = (self.tolerance * self.size()).sqrt();
        let mut edges = self.faces.iter().flat_map(|face| face.edges());
        edges.any(|edge| edge.curve.passes(at, reach).is_some())
            || self.stops.iter().any(|stop| stop.distance(at) < reach)
    }
}
