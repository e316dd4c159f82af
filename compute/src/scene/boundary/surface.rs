//! The unbounded surfaces that faces lie on, as signed distance functions.

use glam::{DMat3, DVec2, DVec3};

pub use crate::scene::body::Side as Segment;

/// A right-handed frame.
#[derive(Clone, Copy, Debug)]
pub struct Axes {
    pub origin: DVec3,
    pub x: DVec3,
    pub y: DVec3,
    pub z: DVec3,
}

impl Axes {
    pub fn new(origin: DVec3, rotation: DMat3) -> Self {
        Self { origin, x: rotation.x_axis, y: rotation.y_axis, z: rotation.z_axis }
    }

    /// With a unit vector for z, and x as near to `hint` as it can be.
    pub fn about(origin: DVec3, z: DVec3, hint: DVec3) -> Self {
        let across = hint.reject_from_normalized(z);
        let is_clear = across.length_squared() > 1e-6 * hint.length_squared();
        let x = if is_clear { across.normalize() } else { z.any_orthonormal_vector() };
        Self { origin, x, y: z.cross(x), z }
    }

    pub fn moved(self, by: DVec3) -> Self {
        Self { origin: self.point(by), ..self }
    }

    /// Turned half round x.
    pub fn inverted(self) -> Self {
        Self { y: -self.y, z: -self.z, ..self }
    }

    /// With y for z.
    pub fn about_y(self) -> Self {
        Self { y: -self.z, z: self.y, ..self }
    }

    pub fn vector(&self, local: DVec3) -> DVec3 {
        self.x * local.x + self.y * local.y + self.z * local.z
    }

    pub fn point(&self, local: DVec3) -> DVec3 {
        self.origin + self.vector(local)
    }

    pub fn components(&self, vector: DVec3) -> DVec3 {
        DVec3::new(vector.dot(self.x), vector.dot(self.y), vector.dot(self.z))
    }

    pub fn local(&self, at: DVec3) -> DVec3 {
        self.components(at - self.origin)
    }

    /// A point's distance from the z axis, and its height.
    pub fn meridional(&self, at: DVec3) -> DVec2 {
        let local = self.local(at);
        DVec2::new(local.truncate().length(), local.z)
    }

    /// The unit vector at an angle from x, about z.
    pub fn radial(&self, angle: f64) -> DVec3 {
        self.vector(DVec2::from_angle(angle).extend(0.0))
    }
}

/// A whole line or circle in a plane.
#[derive(Clone, Copy, Debug)]
pub enum Generator {
    Line {
        at: DVec2,
        normal: DVec2,
    },
    /// `sense` is 1 if the normal points away from the centre, and otherwise −1.
    Circle {
        centre: DVec2,
        radius: f64,
        sense: f64,
    },
}

impl Generator {
    /// The one that a segment lies on, with the normal to its right.
    pub fn of(segment: &Segment) -> Self {
        match segment.circle() {
            Some((centre, radius)) => Self::Circle { centre, radius, sense: segment.turn.signum() },
            None => Self::Line {
                at: segment.from,
                normal: -(segment.to - segment.from).normalize().perp(),
            },
        }
    }

    /// The signed distance and its gradient.
    #[inline]
    fn measure(&self, point: DVec2) -> (f64, DVec2) {
        match *self {
            Self::Line { at, normal } => ((point - at).dot(normal), normal),
            Self::Circle { centre, radius, sense } => {
                let (out, distance) = (point - centre).normalize_and_length();
                ((distance - radius) * sense, out * sense)
            }
        }
    }

    /// The points that two have in common: one if they are tangent, and none if they coincide.
    /// Lines are parallel if they close by less than the tolerance over `size`.
    pub fn meet(self, other: Self, size: f64, tolerance: f64) -> Vec<DVec2> {
        let chord = |middle: DVec2, along: DVec2, depth: f64, squared: f64| match depth {
            _ if depth < -tolerance => Vec::new(),
            _ if depth <= tolerance => vec![middle],
            _ => [1.0, -1.0].map(|sign| middle + along * (sign * squared.max(0.0).sqrt())).to_vec(),
        };
        match (self, other) {
            (Self::Line { at, normal }, Self::Line { .. }) => {
                let (distance, gradient) = other.measure(at);
                let rate = gradient.dot(normal.perp());
                let point = at - normal.perp() * (distance / rate);
                if rate.abs() * size > tolerance { vec![point] } else { Vec::new() }
            }
            (Self::Line { normal, .. }, Self::Circle { centre, radius, .. }) => {
                let height = self.measure(centre).0;
                let depth = radius - height.abs();
                chord(
                    centre - normal * height,
                    normal.perp(),
                    depth,
                    depth * (radius + height.abs()),
                )
            }
            (Self::Circle { .. }, Self::Line { .. }) => other.meet(self, size, tolerance),
            (Self::Circle { radius: r, .. }, Self::Circle { radius: s, .. }) if r > s => {
                other.meet(self, size, tolerance)
            }
            (
                Self::Circle { centre: a, radius: r, .. },
                Self::Circle { centre: b, radius: s, .. },
            ) => {
                let (along, apart) = (b - a).normalize_and_length();
                if apart <= tolerance {
                    return Vec::new();
                }
                let offset = (((apart - s) * (apart + s) + r * r) / (2.0 * apart)).clamp(-r, r);
                let depth = (r + s - apart).min(apart - (s - r));
                chord(a + along * offset, along.perp(), depth, (r - offset) * (r + offset))
            }
        }
    }
}

/// The plane z = 0 of some axes, or a line or circle revolved about their z.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub axes: Axes,
    /// In the half-plane of radius and height. A plane has none.
    pub generator: Option<Generator>,
}

impl Surface {
    pub fn plane(axes: Axes) -> Self {
        Self { axes, generator: None }
    }

    /// In its simplest form: a level line gives a plane, and a sphere is centred on its origin.
    pub fn revolved(axes: Axes, generator: Generator) -> Self {
        match generator {
            Generator::Line { at, normal } if normal.x.abs() < 1e-14 => {
                let axes = axes.moved(DVec3::Z * at.y);
                Self::plane(if normal.y > 0.0 { axes } else { axes.inverted() })
            }
            Generator::Circle { centre, radius, sense } if centre.x.abs() < 1e-12 * radius => {
                let generator = Some(Generator::Circle { centre: DVec2::ZERO, radius, sense });
                Self { axes: axes.moved(DVec3::Z * centre.y), generator }
            }
            _ => Self { axes, generator: Some(generator) },
        }
    }

    pub fn is_plane(&self) -> bool {
        self.generator.is_none()
    }

    /// Its radius, if it is a sphere.
    pub fn sphere(&self) -> Option<f64> {
        match self.generator? {
            Generator::Circle { centre, radius, .. } if centre.x == 0.0 => Some(radius),
            _ => None,
        }
    }

    /// Its radius, if it is a cylinder.
    pub fn cylinder(&self) -> Option<f64> {
        match self.generator? {
            Generator::Line { at, normal } if normal.y.abs() < 1e-14 => Some(at.x),
            _ => None,
        }
    }

    /// The signed distance and its gradient.
    #[inline]
    pub fn measure(&self, at: DVec3) -> (f64, DVec3) {
        let Some(generator) = &self.generator else {
            return ((at - self.axes.origin).dot(self.axes.z), self.axes.z);
        };
        let local = self.axes.local(at);
        let (out, radius) = local.truncate().normalize_and_length();
        let (distance, normal) = generator.measure(DVec2::new(radius, local.z));
        (distance, self.axes.vector((out * normal.x).extend(normal.y)))
    }

    pub fn distance(&self, at: DVec3) -> f64 {
        self.measure(at).0
    }

    pub fn normal(&self, at: DVec3) -> DVec3 {
        self.measure(at).1
    }

    pub fn project(&self, at: DVec3) -> DVec3 {
        let (distance, normal) = self.measure(at);
        at - normal * distance
    }
}
