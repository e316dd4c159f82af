//! A straight line or a circular arc in a plane.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

/// One side of a profile. Positions along it are fractions of its length, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// Where it starts.
    pub from: DVec2,
    /// Where it ends, which is elsewhere.
    pub to: DVec2,
    /// The radians through which it turns, anticlockwise: 0 for a line, and less than 2π in size.
    pub turn: f64,
}

impl Side {
    /// A straight side.
    pub fn line(from: DVec2, to: DVec2) -> Self {
        Self { from, to, turn: 0.0 }
    }

    /// The side that passes through `via` on its way.
    pub fn through(from: DVec2, via: DVec2, to: DVec2) -> Self {
        let (first, second) = (via - from, to - via);
        Self { from, to, turn: 2.0 * first.perp_dot(second).atan2(first.dot(second)) }
    }

    /// The same side, run from its other end.
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, turn: -self.turn }
    }

    /// An arc's centre and radius.
    pub fn circle(&self) -> Option<(DVec2, f64)> {
        let (half_chord, (sin, cos)) = ((self.to - self.from) / 2.0, (self.turn / 2.0).sin_cos());
        let centre = self.from + half_chord + half_chord.perp() * (cos / sin);
        (self.turn != 0.0).then(|| (centre, half_chord.length() / sin.abs()))
    }

    /// Along the side.
    pub fn length(&self) -> f64 {
        let half = self.turn / 2.0;
        self.from.distance(self.to) * if half == 0.0 { 1.0 } else { half / half.sin() }
    }

    /// The point at a fraction of its length. Both ends are exact.
    pub fn point(&self, fraction: f64) -> DVec2 {
        let half = self.turn / 2.0;
        if half == 0.0 || fraction == 1.0 {
            return self.from * (1.0 - fraction) + self.to * fraction;
        }
        let chord = DVec2::from_angle(half * (fraction - 1.0)).rotate(self.to - self.from);
        self.from + chord * ((half * fraction).sin() / half.sin())
    }

    /// The unit vector along it. The body lies to its left.
    pub fn tangent(&self, fraction: f64) -> DVec2 {
        DVec2::from_angle(self.turn * (fraction - 0.5)).rotate((self.to - self.from).normalize())
    }

    /// The part between two fractions.
    pub fn part(&self, from: f64, to: f64) -> Self {
        Self { from: self.point(from), to: self.point(to), turn: self.turn * (to - from) }
    }

    /// The fraction at which its line or circle is nearest to a point. It may lie beyond an end.
    pub fn fraction_of(&self, at: DVec2) -> f64 {
        let chord = self.to - self.from;
        match self.circle() {
            None => (at - self.from).dot(chord) / chord.length_squared(),
            Some((centre, _)) => {
                let (middle, out) = (-chord.perp() * self.turn.signum(), at - centre);
                0.5 + middle.perp_dot(out).atan2(middle.dot(out)) / self.turn
            }
        }
    }

    /// The fraction at which it is nearest to a point.
    pub fn nearest(&self, at: DVec2) -> f64 {
        self.fraction_of(at).clamp(0.0, 1.0)
    }

    /// The support function: how far it extends along a unit vector.
    pub fn support(&self, along: DVec2) -> f64 {
        let of_ends = self.from.dot(along).max(self.to.dot(along));
        match self.circle() {
            Some((centre, radius))
                if (0.0..=1.0).contains(&self.fraction_of(centre + along * radius)) =>
            {
                of_ends.max(centre.dot(along) + radius)
            }
            _ => of_ends,
        }
    }

    /// ∫ x dy along it. Round a loop these add up to the area on its left.
    pub fn area(&self) -> f64 {
        let segment =
            self.circle().map_or(0.0, |(_, r)| r * r * (self.turn - self.turn.sin()) / 2.0);
        (self.from.x + self.to.x) / 2.0 * (self.to.y - self.from.y) + segment
    }

    /// How many chords stand for it, if a whole circle takes `per_circle`.
    pub fn chords(&self, per_circle: u32) -> u32 {
        ((self.turn.abs() / TAU * f64::from(per_circle) - 1e-9).ceil() as u32).max(1)
    }

    /// The first point of each of those chords.
    pub fn flattened(self, per_circle: u32) -> impl Iterator<Item = DVec2> + Clone {
        let count = self.chords(per_circle);
        (0..count).map(move |k| self.point(f64::from(k) / f64::from(count)))
    }

    /// Whether each passes through the other. Sides that only touch do not.
    pub(super) fn crosses(&self, other: &Self) -> bool {
        let straddles = |a: &Self, b: &Self| {
            let left = |at: DVec2| (a.to - a.from).perp_dot(at - a.from);
            left(b.from) * left(b.to) < 0.0
        };
        // The points that the two have in common lie on this line and this circle.
        let (origin, direction, (centre, radius)) = match (self.circle(), other.circle()) {
            (None, None) => return straddles(self, other) && straddles(other, self),
            (None, Some(circle)) => (self.from, self.to - self.from, circle),
            (Some(circle), None) => (other.from, other.to - other.from, circle),
            (Some((a, r)), Some((b, s))) if a.distance(b) > 1e-9 * (r + s) => {
                let fraction = 0.5 + (r * r - s * s) / (2.0 * a.distance_squared(b));
                (a.lerp(b, fraction), (b - a).perp(), (a, r))
            }
            _ => return false,
        };
        let direction = direction.normalize();
        let foot = origin + direction * direction.dot(centre - origin);
        let half_chord = (radius * radius - foot.distance_squared(centre)).sqrt();
        let is_within = |side: &Self, at| (1e-6..1.0 - 1e-6).contains(&side.fraction_of(at));
        half_chord > 1e-6 * radius
            && [half_chord, -half_chord]
                .map(|along| foot + direction * along)
                .into_iter()
                .any(|at| is_within(self, at) && is_within(other, at))
    }

    /// Half a circle, anticlockwise.
    pub(super) fn semicircle(from: DVec2, to: DVec2) -> Self {
        Self { from, to, turn: PI }
    }
}
