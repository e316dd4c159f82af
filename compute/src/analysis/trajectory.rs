//! Test particles: charges with mass, too small to disturb the field.
//!
//! Newton's non-relativistic law is integrated with adaptive Dormand–Prince steps.

use glam::DVec3;
use rayon::prelude::*;

use super::effort::Effort;
use crate::field::dormand_prince::{OdeState, Step, hermite, step_factor};
use crate::field::{Accuracy, Field};
use crate::lines::End;
use crate::scene::SourceId;

/// The error allowed in one step, as a fraction of the local length scale and speed.
const TOLERANCE: f64 = 2e-11;
const PREVIEW_TOLERANCE: f64 = 1e-4;
const MAX_STEPS: usize = 200_000;
/// Among many charges there are fewer steps, so that steps times charges stay below this.
const MAX_WORK: usize = 50_000_000;
/// What the particles of one flight share, which bounds its time and its memory.
const MAX_SHARED_STEPS: usize = 1_000_000;
/// A particle has hit a point charge, or a surface, this many scene radii from it.
const HIT_POINT: f64 = 1e-7;
const HIT_SURFACE: f64 = 1e-4;

/// A test particle at its launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    /// In scene coordinates.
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
#[non_exhaustive]
pub struct State {
    /// Since the launch.
    pub seconds: f64,
    /// In scene coordinates.
    pub at: DVec3,
    /// In m/s.
    pub velocity: DVec3,
}

/// A particle's path through time.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// The launch and then each step.
    states: Vec<State>,
    /// What cut it short: the thing that it hit, or `GaveUp` after too many steps.
    pub stopped_by: Option<End>,
    metres: f64,
}

/// A particle's energy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    /// In joules.
    pub kinetic: f64,
    /// In joules, with the zero of [`Sample::potential`](crate::field::Sample::potential).
    pub potential: f64,
}

impl Particle {
    /// Whether its numbers are finite and its mass is positive.
    pub fn is_valid(&self) -> bool {
        let has_mass = self.mass > 0.0 && self.mass.is_finite() && (self.q / self.mass).is_finite();
        has_mass && self.at.is_finite() && self.velocity.is_finite()
    }

    /// Its energy in one of its states, unless that is on a charge.
    pub fn energy(&self, field: &Field, state: &State) -> Option<Energy> {
        let potential =
            field.sampler(Accuracy::Exact).at(state.at)?.potential * self.coulombs(field);
        Some(Energy { kinetic: self.mass * state.velocity.length_squared() / 2.0, potential })
    }

    /// About the seconds that it takes to cross the scene, by its speed or by falling. None if it
    /// never moves.
    pub fn crossing_time(&self, field: &Field) -> Option<f64> {
        let (scene, extent) = (field.scene(), field.extent());
        let length = extent.radius().max(scene.place(self.at).distance(extent.centre()));
        let length = length * scene.units.length.metres();
        let acceleration =
            (field.electric_field(self.at)? * self.coulombs(field) / self.mass).length();
        let seconds = (length / self.velocity.length()).min((2.0 * length / acceleration).sqrt());
        seconds.is_normal().then_some(seconds)
    }

    fn coulombs(&self, field: &Field) -> f64 {
        self.q * field.scene().units.charge.coulombs()
    }

    /// Its path over `duration` seconds.
    pub fn trajectory(&self, field: &Field, duration: f64, effort: Effort) -> Trajectory {
        self.followed(field, duration, effort, MAX_STEPS)
    }

    /// The paths of several, on every core. Those that need many steps share a limit on them.
    pub fn trajectories(
        all: &[Self],
        field: &Field,
        duration: f64,
        effort: Effort,
    ) -> Vec<Trajectory> {
        let share = |steps: usize, among: usize| (steps / among.max(1)).min(MAX_STEPS);
        let first = share(MAX_SHARED_STEPS, all.len());
        let mut paths: Vec<_> =
            all.par_iter().map(|it| it.followed(field, duration, effort, first)).collect();
        let is_cut = |path: &Trajectory| path.stopped_by == Some(End::GaveUp);
        let used: usize =
            paths.iter().filter(|path| !is_cut(path)).map(|path| path.states.len()).sum();
        let second = share(
            MAX_SHARED_STEPS.saturating_sub(used),
            paths.iter().filter(|it| is_cut(it)).count(),
        );
        if second > 2 * first {
            let cut = paths.par_iter_mut().zip(all).filter(|(path, _)| is_cut(path));
            cut.for_each(|(path, it)| *path = it.followed(field, duration, effort, second));
        }
        paths
    }

    fn followed(
        &self,
        field: &Field,
        duration: f64,
        effort: Effort,
        max_steps: usize,
    ) -> Trajectory {
        let scene = field.scene();
        let launch =
            State { seconds: 0.0, at: scene.place(self.at), velocity: scene.place(self.velocity) };
        let metres = scene.units.length.metres();
        let mut path = Trajectory { states: vec![launch], stopped_by: None, metres };
        path.stopped_by = path
            .integrate(field, self.coulombs(field) / self.mass, duration, effort, max_steps)
            .err();
        path.states.shrink_to_fit();
        path
    }
}

impl Trajectory {
    fn integrate(
        &mut self,
        field: &Field,
        charge_per_mass: f64,
        duration: f64,
        effort: Effort,
        max_steps: usize,
    ) -> Result<(), End> {
        let (State { at, velocity, .. }, metres) = (self.states[0], self.metres);
        let rate = |[at, velocity]: [DVec3; 2]| {
            Some([velocity / metres, field.electric_field(at)? * charge_per_mass])
        };
        let mut clearance = clearance_or_hit(field, at)?;
        let mut ode =
            OdeState { value: [at, velocity], rate: rate([at, velocity]).ok_or(End::GaveUp)? };
        let (mut seconds, mut step) = (0.0, duration / 64.0);
        let tolerance = if let Effort::Preview = effort { PREVIEW_TOLERANCE } else { TOLERANCE };
        let max_steps = max_steps.min(MAX_WORK / (field.scene().charges.len() + 1));
        for _ in effort.steps(field, max_steps) {
            if seconds >= duration {
                return Ok(());
            }
            let length = clearance.min(field.extent().radius().max(ode.value[0].distance(at)));
            let falling = (ode.rate[1].length() * length * metres).sqrt();
            let speed = ode.value[1].length().max(falling).max(f64::MIN_POSITIVE);
            step = step.min(0.5 * clearance * metres / speed);
            let is_last = step >= duration - seconds;
            step = step.min(duration - seconds);
            let Step { next, error } = ode.advance(step, rate).ok_or(End::GaveUp)?;
            let error = (error[0] / length).max(error[1] / speed) / tolerance;
            // Only a jump in the field, at a dielectric, asks for steps as short as this.
            if error <= 1.0 || step * speed < 1e-9 * length * metres {
                (ode, seconds) = (next, if is_last { duration } else { seconds + step });
                self.states.push(State { seconds, at: next.value[0], velocity: next.value[1] });
                clearance = clearance_or_hit(field, next.value[0])?;
            }
            step *= step_factor(error);
        }
        Err(End::GaveUp)
    }

    /// The launch, and then the state after each step.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The final state.
    pub fn last(&self) -> State {
        self.states[self.states.len() - 1]
    }

    /// The seconds until it stops, or leaves the scene's neighbourhood for the last time.
    pub fn time_near_scene(&self, field: &Field) -> f64 {
        let (extent, launch) = (field.extent(), self.states[0].at);
        let radius = 3.0 * extent.radius().max(launch.distance(extent.centre()));
        let is_near = |state: &State| state.at.distance(extent.centre()) <= radius;
        let last_near = self.states.iter().rposition(is_near).unwrap_or(0);
        let (from, Some(to)) = (self.states[last_near], self.states.get(last_near + 1)) else {
            return self.last().seconds;
        };
        let [near, far] = [from.at, to.at].map(|at| at.distance(extent.centre()));
        from.seconds + (to.seconds - from.seconds) * (radius - near) / (far - near)
    }

    /// The angle in radians between its velocity at launch and at a time, if it moves at both.
    pub fn deflection(&self, seconds: f64) -> Option<f64> {
        let [before, after] =
            [self.states[0], self.at(seconds)].map(|state| state.velocity.try_normalize());
        Some(before?.cross(after?).length().atan2(before?.dot(after?)))
    }

    /// Its interpolated state at a time. After the last step it stays there.
    pub fn at(&self, seconds: f64) -> State {
        let next = self.states.partition_point(|state| state.seconds <= seconds).max(1);
        let (from, Some(to)) = (self.states[next - 1], self.states.get(next)) else {
            return self.last();
        };
        let span = to.seconds - from.seconds;
        let t = ((seconds - from.seconds) / span).max(0.0);
        let slopes = [from.velocity, to.velocity].map(|velocity| velocity * (span / self.metres));
        let at = hermite([from.at, to.at], slopes, t);
        State { seconds, at, velocity: from.velocity.lerp(to.velocity, t) }
    }

    /// The path up to a time, as a smooth polyline.
    pub fn polyline(&self, until: f64) -> Vec<DVec3> {
        /// The most that the path turns between two points, in radians.
        const MAX_ANGLE: f64 = 0.04;
        let so_far = self.states.iter().take_while(|state| state.seconds < until).copied();
        let (mut points, mut kept) = (vec![self.states[0].at], self.states[0]);
        for state in so_far.chain([self.at(until)]) {
            let angle =
                kept.velocity.normalize_or_zero().distance(state.velocity.normalize_or_zero());
            if angle >= MAX_ANGLE || state.seconds >= until.min(self.last().seconds) {
                let parts = (angle / MAX_ANGLE).max(1.0) as u32;
                let span = state.seconds - kept.seconds;
                let time = |part: u32| kept.seconds + span * f64::from(part) / f64::from(parts);
                points.extend((1..=parts).map(|part| self.at(time(part)).at));
                kept = state;
            }
        }
        points
    }
}

/// The distance to the nearest thing, or the thing itself if that counts as a hit.
fn clearance_or_hit(field: &Field, at: DVec3) -> Result<f64, End> {
    let Some(nearest) = field.nearest_source(at) else { return Ok(f64::INFINITY) };
    let (distance, source) = (nearest.offset.length(), nearest.source);
    let hit = if let SourceId::Charge(_) = source { HIT_POINT } else { HIT_SURFACE };

    if distance < field.extent().radius() * hit { Err(End::Source(source)) } else { Ok(distance) }
}
