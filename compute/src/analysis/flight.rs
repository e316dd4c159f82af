//! Test particles: charges with mass, too small to disturb the field, under Newton's law.

use glam::DVec3;

use super::Effort;
use super::stepper::{Phase, growth, hermite};
use crate::field::Field;
use crate::lines::End;

/// The error allowed in one step, as a share of the distance and the speed at hand.
const TOLERANCE: f64 = 2e-11;
const SKETCH_TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 200_000;
/// Among many charges there are fewer steps, so that steps times charges stay below this.
const MAX_WORK: usize = 50_000_000;
/// A particle has hit a point charge, or a surface, this many scene radii from it.
const HIT_POINT: f64 = 1e-7;
const HIT_SURFACE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    pub at: DVec3,
    /// In m/s.
    pub velocity: DVec3,
    /// In the scene's unit of charge. It is a point in every model.
    pub q: f64,
    /// In kilograms.
    pub mass: f64,
}

/// A particle at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Since the launch.
    pub seconds: f64,
    pub at: DVec3,
    /// In m/s.
    pub velocity: DVec3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flight {
    /// The launch and then each step.
    moments: Vec<Moment>,
    /// What cut it short: the thing that it hit, or `GaveUp` after too many steps.
    pub stopped_by: Option<End>,
    metres: f64,
}

impl Particle {
    pub fn is_valid(&self) -> bool {
        self.at.is_finite()
            && self.velocity.is_finite()
            && self.mass > 0.0
            && self.mass.is_finite()
            && (self.q / self.mass).is_finite()
    }

    /// Its kinetic and its potential energy in joules at a moment, unless it is on a charge.
    pub fn energies(&self, field: &Field, moment: &Moment) -> Option<[f64; 2]> {
        let potential = field.sample(moment.at)?.potential * self.coulombs(field);
        Some([self.mass * moment.velocity.length_squared() / 2.0, potential])
    }

    /// About the seconds that it takes to cross the scene, by its speed or by falling. None if it
    /// never moves.
    pub fn crossing_time(&self, field: &Field) -> Option<f64> {
        let (scene, extent) = (field.scene(), field.extent());
        let length = extent.radius().max(scene.place(self.at).distance(extent.centre()));
        let length = length * scene.units.length.metres();
        let pull = (field.strength(self.at)? * self.coulombs(field) / self.mass).length();
        let seconds = (length / self.velocity.length()).min((2.0 * length / pull).sqrt());
        seconds.is_normal().then_some(seconds)
    }

    fn coulombs(&self, field: &Field) -> f64 {
        self.q * field.scene().units.charge.coulombs()
    }

    /// Its path over so many seconds.
    pub fn fly(&self, field: &Field, duration: f64, effort: Effort) -> Flight {
        let scene = field.scene();
        let launch =
            Moment { seconds: 0.0, at: scene.place(self.at), velocity: scene.place(self.velocity) };
        let mut flight =
            Flight { moments: vec![launch], stopped_by: None, metres: scene.units.length.metres() };
        flight.stopped_by =
            flight.extend(field, self.coulombs(field) / self.mass, duration, effort).err();
        flight
    }
}

impl Flight {
    fn extend(
        &mut self,
        field: &Field,
        charge_per_mass: f64,
        duration: f64,
        effort: Effort,
    ) -> Result<(), End> {
        let (Moment { at, velocity, .. }, metres) = (self.moments[0], self.metres);
        let rate = |[at, velocity]: [DVec3; 2]| {
            Some([velocity / metres, field.strength(at)? * charge_per_mass])
        };
        let mut room = clearance(field, at)?;
        let mut phase =
            Phase { state: [at, velocity], rate: rate([at, velocity]).ok_or(End::GaveUp)? };
        let (mut seconds, mut step) = (0.0, duration / 64.0);
        let tolerance = if let Effort::Sketch = effort { SKETCH_TOLERANCE } else { TOLERANCE };
        for _ in effort.steps(field, MAX_STEPS.min(MAX_WORK / (field.scene().charges.len() + 1)))
        {
            if seconds >= duration {
                return Ok(());
            }
            let length = room.min(field.extent().radius().max(phase.state[0].distance(at)));
            let falling = (phase.rate[1].length() * length * metres).sqrt();
            let speed = phase.state[1].length().max(falling).max(f64::MIN_POSITIVE);
            step = step.min(0.5 * room * metres / speed);
            let is_last = step >= duration - seconds;
            step = step.min(duration - seconds);
            let (next, [off_place, off_speed]) = phase.advance(step, rate).ok_or(End::GaveUp)?;
            let error = (off_place / length).max(off_speed / speed) / tolerance;
            // Only a jump in the field, at a dielectric, asks for steps as short as this.
            if error <= 1.0 || step * speed < 1e-9 * length * metres {
                (phase, seconds) = (next, if is_last { duration } else { seconds + step });
                self.moments.push(Moment { seconds, at: next.state[0], velocity: next.state[1] });
                room = clearance(field, next.state[0])?;
            }
            step *= growth(error);
        }
        Err(End::GaveUp)
    }

    pub fn moments(&self) -> &[Moment] {
        &self.moments
    }

    pub fn last(&self) -> Moment {
        self.moments[self.moments.len() - 1]
    }

    /// The seconds until it stops, or leaves the scene's neighbourhood for the last time.
    pub fn time_in_sight(&self, field: &Field) -> f64 {
        let (extent, launch) = (field.extent(), self.moments[0].at);
        let sight = 3.0 * extent.radius().max(launch.distance(extent.centre()));
        let is_seen = |moment: &Moment| moment.at.distance(extent.centre()) <= sight;
        let last_seen = self.moments.iter().rposition(is_seen).unwrap_or(0);
        let (from, Some(to)) = (self.moments[last_seen], self.moments.get(last_seen + 1)) else {
            return self.last().seconds;
        };
        let [near, far] = [from.at, to.at].map(|at| at.distance(extent.centre()));
        from.seconds + (to.seconds - from.seconds) * (sight - near) / (far - near)
    }

    /// The angle in radians between its launch and its course at a time, if it moves at both.
    pub fn deflection(&self, seconds: f64) -> Option<f64> {
        let [before, after] =
            [self.moments[0], self.at(seconds)].map(|moment| moment.velocity.try_normalize());
        Some(before?.cross(after?).length().atan2(before?.dot(after?)))
    }

    /// Where it is at a time. After its last moment it stays there.
    pub fn at(&self, seconds: f64) -> Moment {
        let next = self.moments.partition_point(|moment| moment.seconds <= seconds).max(1);
        let (from, Some(to)) = (self.moments[next - 1], self.moments.get(next)) else {
            return self.last();
        };
        let span = to.seconds - from.seconds;
        let t = ((seconds - from.seconds) / span).max(0.0);
        let knot = |moment: &Moment| (moment.at, moment.velocity * (span / self.metres));
        Moment {
            seconds,
            at: hermite(knot(&from), knot(to), t),
            velocity: from.velocity.lerp(to.velocity, t),
        }
    }

    /// The path up to a time, as a smooth polyline.
    pub fn trail(&self, until: f64) -> Vec<DVec3> {
        /// The most that the path turns between two points, in radians.
        const TURN: f64 = 0.04;
        let so_far = self.moments.iter().take_while(|moment| moment.seconds < until).copied();
        let (mut points, mut kept) = (vec![self.moments[0].at], self.moments[0]);
        for moment in so_far.chain([self.at(until)]) {
            let turn =
                kept.velocity.normalize_or_zero().distance(moment.velocity.normalize_or_zero());
            if turn >= TURN || moment.seconds >= until.min(self.last().seconds) {
                let parts = (turn / TURN).max(1.0) as u32;
                let time = |part: u32| {
                    kept.seconds
                        + (moment.seconds - kept.seconds) * f64::from(part) / f64::from(parts)
                };
                points.extend((1..=parts).map(|part| self.at(time(part)).at));
                kept = moment;
            }
        }
        points
    }
}

/// The distance to the nearest thing, or the thing itself if that counts as a hit.
fn clearance(field: &Field, at: DVec3) -> Result<f64, End> {
    let Some(near) = field.clearance(at) else { return Ok(f64::INFINITY) };
    let is_point =
        matches!(near.of, End::Charge(index) if (index as usize) < field.scene().charges.len());
    let hit = field.extent().radius() * if is_point { HIT_POINT } else { HIT_SURFACE };
    if near.distance < hit { Err(near.of) } else { Ok(near.distance) }
}
