//! Where the surfaces of two faces meet.

use glam::{DVec2, DVec3};

use super::curve::{Curve, Path};
use super::face::Face;
use super::march::{Stalled, march, tangent_points};
use super::surface::{Axes, Generator, Surface};

/// Curves may run on past the faces' edges. Surfaces that coincide have nothing here.
#[derive(Default)]
pub struct Meeting {
    pub curves: Vec<Curve>,
    /// Points at which the surfaces are tangent.
    pub touches: Vec<DVec3>,
}

/// Two surfaces, and the ball in which they matter.
struct Pair {
    /// `a` has an axis of its own if either has, and is a plane only if both are.
    a: Surface,
    b: Surface,
    centre: DVec3,
    size: f64,
    tolerance: f64,
}

pub fn intersect(one: &Face, other: &Face, tolerance: f64) -> Result<Meeting, Stalled> {
    // The more tightly curved face leads, so that the other is smooth on its scale.
    let rank = |face: &Face| match face.surface.generator {
        None => (2, 0.0),
        Some(_) if face.surface.sphere().is_some() => (1, 0.0),
        Some(Generator::Circle { radius, .. }) => (0, radius),
        Some(Generator::Line { .. }) => (0, face.chart.scale(DVec2::splat(0.5)).x),
    };
    let (a, b) = if rank(one) <= rank(other) { (one, other) } else { (other, one) };
    let small = if a.size() <= b.size() { a } else { b };
    let pair = Pair {
        a: a.surface,
        b: b.surface,
        centre: small.extent.centre(),
        size: small.size(),
        tolerance,
    };
    if let Some(meeting) = pair.coaxial() {
        return Ok(meeting);
    }
    if let Some(curves) = pair.planes().or_else(|| pair.parallel()).or_else(|| pair.conics()) {
        let cross = curves.len() == 2 && !b.surface.is_plane() && !curves[0].is_line();
        return Ok(Meeting {
            curves,
            touches: if cross { tangent_points(a, b, tolerance).0 } else { Vec::new() },
        });
    }
    let (curves, touches) = march(a, b, tolerance)?;
    Ok(Meeting { curves, touches })
}

impl Pair {
    fn is_level(&self, sine: f64) -> bool {
        sine.abs() * self.size <= self.tolerance
    }

    fn line(&self, through: DVec3, direction: DVec3) -> Curve {
        let origin = through + direction * direction.dot(self.centre - through);
        Curve { path: Path::Line { origin, direction }, from: -self.size, to: self.size }
    }

    fn planes(&self) -> Option<Vec<Curve>> {
        if !self.a.is_plane() {
            return None;
        }
        let (direction, sine) = self.a.axes.z.cross(self.b.axes.z).normalize_and_length();
        let (start, across) = (self.a.project(self.centre), direction.cross(self.a.axes.z));
        let offset = self.b.distance(start) / sine;
        let meets = !self.is_level(sine) && offset.abs() <= self.size;
        Some(meets.then(|| self.line(start - across * offset, direction)).into_iter().collect())
    }

    /// Surfaces that are round about one axis meet in circles.
    fn coaxial(&self) -> Option<Meeting> {
        let (Self { a, b, tolerance, .. }, own) = (self, self.a.generator?);
        let axes = match (a.sphere(), b.sphere()) {
            (None, _) => a.axes,
            (Some(_), None) => Axes::about(a.axes.origin, b.axes.z, b.axes.x),
            _ => Axes::about(
                a.axes.origin,
                (b.axes.origin - a.axes.origin).normalize_or(a.axes.z),
                a.axes.x,
            ),
        };
        let (origin, up) = (axes.meridional(b.axes.origin), axes.z.dot(b.axes.z).signum());
        if b.sphere().is_none() && !self.is_level(axes.z.cross(b.axes.z).length()) {
            return None;
        }
        let placed = |at: DVec2| DVec2::new(at.x, origin.y + at.y * up);
        let other = match b.generator {
            None => {
                Generator::Line { at: DVec2::Y * (-up * b.distance(axes.origin)), normal: DVec2::Y }
            }
            Some(_) if origin.x > *tolerance => return None,
            Some(Generator::Line { at, normal }) => {
                Generator::Line { at: placed(at), normal: normal * DVec2::new(1.0, up) }
            }
            Some(Generator::Circle { centre, radius, sense }) => {
                Generator::Circle { centre: placed(centre), radius, sense }
            }
        };
        let mut meeting = Meeting::default();
        for at in own.meet(other, self.size, *tolerance) {
            let centre = axes.moved(DVec3::Z * at.y);
            if at.x > *tolerance {
                meeting.curves.push(Curve::circle(centre, at.x));
            } else if at.x >= -tolerance {
                meeting.touches.push(centre.origin);
            }
        }
        Some(meeting)
    }

    /// A cylinder meets a parallel plane or cylinder in lines.
    fn parallel(&self) -> Option<Vec<Curve>> {
        let own = Generator::Circle { centre: DVec2::ZERO, radius: self.a.cylinder()?, sense: 1.0 };
        let axes = self.a.axes.moved(DVec3::Z * self.a.axes.local(self.centre).z);
        let (b, tilt) = (&self.b, axes.components(self.b.axes.z));
        let other = if b.is_plane() && self.is_level(tilt.z) {
            let normal = tilt.truncate().normalize();
            Generator::Line { at: -normal * b.distance(axes.origin), normal }
        } else if self.is_level(tilt.truncate().length()) {
            let centre = b.axes.point(DVec3::Z * b.axes.local(axes.origin).z);
            Generator::Circle {
                centre: axes.local(centre).truncate(),
                radius: b.cylinder()?,
                sense: 1.0,
            }
        } else {
            return None;
        };
        let points = own.meet(other, self.size, self.tolerance);
        Some(points.into_iter().map(|at| self.line(axes.point(at.extend(0.0)), axes.z)).collect())
    }

    /// A plane across a cylinder or through an axis, and equal cylinders whose axes cross.
    fn conics(&self) -> Option<Vec<Curve>> {
        let (axes, b) = (self.a.axes, &self.b);
        if let Some(radius) = self.a.cylinder() {
            let section = |through: DVec3, normal: DVec3| {
                let onto =
                    |offset: DVec3| offset - axes.z * (offset.dot(normal) / axes.z.dot(normal));
                let level = axes.z.cross(normal).normalize_or(axes.x) * radius;
                Curve::ellipse(
                    through + onto(axes.origin - through),
                    level,
                    onto(axes.z.cross(level)),
                )
            };
            if b.is_plane() {
                return Some(vec![section(b.axes.origin, b.axes.z)]);
            }
            let (apart, normal) = (b.axes.origin - axes.origin, axes.z.cross(b.axes.z));
            let miss = (b.cylinder()? - radius).abs() + apart.dot(normal.normalize()).abs();
            let crossing = axes.origin
                + axes.z * (apart.cross(b.axes.z).dot(normal) / normal.length_squared());
            let both = [1.0, -1.0].map(|sign| section(crossing, axes.z + b.axes.z * sign));
            return (miss <= self.tolerance).then(|| both.to_vec());
        }
        let holds_axis =
            self.is_level(axes.z.dot(b.axes.z)) && b.distance(axes.origin).abs() <= self.tolerance;
        let generator = self.a.generator.filter(|_| b.is_plane() && holds_axis)?;
        let meridian = |sign: f64| {
            let out = axes.z.cross(b.axes.z).normalize() * sign;
            let placed = |at: DVec2| out * at.x + axes.z * at.y;
            match generator {
                Generator::Line { at, normal } => {
                    self.line(axes.origin + placed(at), placed(normal.perp()))
                }
                Generator::Circle { centre, radius, .. } => {
                    Curve::ellipse(axes.origin + placed(centre), out * radius, axes.z * radius)
                }
            }
        };
        Some(vec![meridian(1.0), meridian(-1.0)])
    }
}
