//! A scene that changes smoothly, from one step to the next or through a sweep, and its lines.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use compute::field::Field;
use compute::run::{Cancel, Resources, RunError, Runner, Seeds};
use compute::seed::{LineField, Seeding};
use compute::tween::{Keyframe, Tween};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::blend::Blend;
use crate::document::Document;
use crate::parameter;

/// The time between keyframes, which is about how long one line takes to fade.
const KEYFRAME_SECONDS: f64 = 0.35;
const MAX_TWEENS: f64 = 32.0;
/// Among more charges there are too many lines to follow, and keyframes would only cost time.
const MAX_CHARGES: usize = 5000;

/// The scenes need no solving, and can be had at once. Their seeds can once [`Self::prepare`] has
/// been called, which another thread may do.
pub struct Glide {
    course: Course,
    /// Lines for each unit of charge, at the start and at the end.
    densities: OnceLock<Option<[f64; 2]>>,
    /// The charge on each conductor of both steps.
    charges: OnceLock<[Vec<f64>; 2]>,
    /// Evenly spaced from start to end. None where lines can't be followed.
    keyframes: Vec<OnceLock<Option<Keyframe>>>,
    tweens: Vec<OnceLock<Option<Tween>>>,
}

enum Course {
    /// The second blend knows the conductors' charges.
    Steps(Box<(Blend, OnceLock<Blend>)>),
    Sweep(Box<Document>),
}

/// The seeds of a whole glide.
#[derive(Serialize, Deserialize)]
pub struct Prepared {
    densities: Option<[f64; 2]>,
    charges: Option<[Vec<f64>; 2]>,
    tweens: Vec<Option<Tween>>,
}

/// A [`Course`] as it is serialised.
#[derive(Serialize, Deserialize)]
enum Ends<D> {
    Steps(D, D),
    Sweep(D),
}

/// What has been prepared is left out.
impl Serialize for Glide {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ends = match &self.course {
            Course::Steps(blends) => Ends::Steps(&blends.0.ends()[0], &blends.0.ends()[1]),
            Course::Sweep(document) => Ends::Sweep(&**document),
        };
        (ends, self.tweens.len()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Glide {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (ends, tweens): (Ends<Document>, usize) = Deserialize::deserialize(deserializer)?;
        let course = match ends {
            Ends::Steps(from, to) => {
                Course::Steps(Box::new((Blend::new(&from, &to, None), OnceLock::new())))
            }
            Ends::Sweep(document) => Course::Sweep(Box::new(document)),
        };
        Ok(Self::new(course, tweens.min(MAX_TWEENS as usize)))
    }
}

/// What solves the scenes along the way.
pub struct Solver<'a> {
    pub runner: &'a mut Runner,
    pub resources: &'a Resources,
    pub cancel: &'a Cancel,
}

impl Solver<'_> {
    pub(crate) fn field(&mut self, document: &Document) -> Result<Arc<Field>, RunError> {
        self.runner.field(&document.scene.clone().into(), self.resources, self.cancel)
    }

    /// None for a scene that can't be solved, which whoever traces it will be told.
    fn field_if_any(&mut self, document: &Document) -> Result<Option<Arc<Field>>, RunError> {
        let field = self.field(document).ok();
        if self.cancel.is_cancelled() { Err(RunError::Cancelled) } else { Ok(field) }
    }
}

/// Starts and stops gently, as `fraction` runs evenly from 0 to 1.
pub fn eased(fraction: f64) -> f64 {
    fraction * fraction * (3.0 - 2.0 * fraction)
}

impl Glide {
    /// From one picture to another, in so many seconds.
    pub fn between(from: &Document, to: &Document, seconds: f64) -> Self {
        let blend = Blend::new(from, to, None);
        let tweens = match (from.scene == to.scene && from.seeding == to.seeding, blend.is_cut()) {
            _ if from.scene.charges.len().max(to.scene.charges.len()) > MAX_CHARGES => 0,
            (true, _) => 0,
            (_, true) => 2,
            _ => tweens_in(seconds),
        };
        Self::new(Course::Steps(Box::new((blend, OnceLock::new()))), tweens)
    }

    /// Through the document's sweep, in so many seconds.
    pub fn of_sweep(document: &Document, seconds: f64) -> Result<Self> {
        document.check_sweep()?;
        let tweens =
            if document.scene.charges.len() > MAX_CHARGES { 0 } else { tweens_in(seconds) };
        Ok(Self::new(Course::Sweep(Box::new(document.clone())), tweens))
    }

    fn new(course: Course, tweens: usize) -> Self {
        let keyframes = (0..=tweens).map(|_| OnceLock::new()).collect();
        let tweens = (0..tweens).map(|_| OnceLock::new()).collect();
        Self { course, densities: OnceLock::new(), charges: OnceLock::new(), keyframes, tweens }
    }

    /// The two steps, unless this is a sweep.
    pub fn blend(&self) -> Option<&Blend> {
        let Course::Steps(blends) = &self.course else { return None };
        Some(blends.1.get().unwrap_or(&blends.0))
    }

    /// The picture a fraction `t` of the way, and its seeds if they are not the usual ones.
    pub fn at(&self, t: f64) -> Result<(Document, Option<Seeds>)> {
        if let Some(blend) = self.blend().filter(|_| t <= 0.0 || t >= 1.0) {
            return Ok((blend.nearer_end(t), None));
        }
        let (mut document, is_between) = self.document(t)?;
        let is_cut = self.blend().is_some_and(Blend::is_cut);
        let tween = self.tweens.get(self.tween_at(t)).and_then(|tween| tween.get()?.as_ref());
        let seeds = tween.filter(|_| is_between || is_cut).map(|tween| {
            let within = t * self.tweens.len() as f64 - self.tween_at(t) as f64;
            tween.seeds(
                &document.scene,
                &document.seeding.given_points(document.scene.model),
                within,
            )
        });
        if is_between {
            self.set_density(&mut document.seeding, t);
        }
        Ok((document, seeds))
    }

    /// The scene, and `true`; or the nearer step in its place, and `false`.
    fn document(&self, t: f64) -> Result<(Document, bool)> {
        match (&self.course, self.blend()) {
            (Course::Sweep(base), _) => {
                Ok((parameter::set(base, &base.sweep.vary, base.sweep.value(t))?, true))
            }
            (Course::Steps(blends), solved) => {
                let blend = solved.unwrap_or(&blends.0);
                let between = if t <= 0.0 || t >= 1.0 { None } else { blend.at(t) };
                Ok(between.map_or_else(|| (blend.nearer_end(t), false), |it| (it, true)))
            }
        }
    }

    /// The flux of one line changes evenly, so that their number never overshoots.
    fn set_density(&self, seeding: &mut Seeding, t: f64) {
        if let Some(Some([from, to])) = self.densities.get() {
            let density = if from == to { *from } else { ((1.0 - t) / from + t / to).recip() };
            (seeding.per_unit_charge, seeding.total) = (Some(density), None);
        }
    }

    fn tween_at(&self, t: f64) -> usize {
        ((t * self.tweens.len() as f64) as usize).min(self.tweens.len().saturating_sub(1))
    }

    pub fn is_prepared(&self, t: f64) -> bool {
        self.tweens.get(self.tween_at(t)).is_none_or(|tween| tween.get().is_some())
    }

    /// Prepares every part, in order.
    pub fn prepare_all(&self, solver: &mut Solver) -> Result<Prepared> {
        let count = self.tweens.len();
        (0..count).try_for_each(|k| self.prepare((k as f64 + 0.5) / count as f64, solver))?;
        Ok(Prepared {
            densities: self.densities.get().copied().flatten(),
            charges: self.charges.get().cloned(),
            tweens: self.tweens.iter().map(|tween| tween.get().cloned().flatten()).collect(),
        })
    }

    /// Takes over what was prepared for a copy of this glide.
    pub fn adopt(&self, Prepared { densities, charges, tweens }: Prepared) {
        self.densities.get_or_init(|| densities);
        charges.into_iter().for_each(|charges| self.set_charges(charges));
        self.tweens.iter().zip(tweens).for_each(|(own, tween)| _ = own.set(tween));
    }

    fn set_charges(&self, charges: [Vec<f64>; 2]) {
        if let Course::Steps(blends) = &self.course {
            let ([from, to], [before, after]) =
                (blends.0.ends(), self.charges.get_or_init(|| charges));
            blends.1.get_or_init(|| Blend::new(from, to, Some([before, after])));
        }
    }

    /// Solves and seeds the keyframes on either side of `t`.
    pub fn prepare(&self, t: f64, solver: &mut Solver) -> Result<()> {
        if self.is_prepared(t) {
            return Ok(());
        }
        self.density(solver)?;
        let (first, is_cut) = (self.tween_at(t), self.blend().is_some_and(Blend::is_cut));
        for k in [first, first + 1].into_iter().filter(|&k| self.keyframes[k].get().is_none()) {
            let keyframe = self.keyframe(k as f64 / self.tweens.len() as f64, solver)?;
            self.keyframes[k].get_or_init(|| keyframe);
        }
        let [from, to] = [first, first + 1].map(|k| self.keyframes[k].get()?.as_ref());
        let follows = if is_cut { from.or(to).is_some() } else { from.and(to).is_some() };
        self.tweens[first].get_or_init(|| follows.then(|| Tween::new(from, to)));
        Ok(())
    }

    fn keyframe(&self, t: f64, solver: &mut Solver) -> Result<Option<Keyframe>> {
        let Ok((mut document, is_between)) = self.document(t) else { return Ok(None) };
        if document.trace.seeds.is_some() {
            return Ok(None);
        }
        // Weighted seeds are traced as lines of D, which would pass through where those of E end.
        if document.seeding.field == LineField::E && !document.scene.bodies.dielectrics.is_empty() {
            return Ok(None);
        }
        if is_between {
            self.set_density(&mut document.seeding, t);
        } else if t > 0.0 && t < 1.0 {
            return Ok(None);
        }
        let renamed = self.blend().filter(|_| t <= 0.0).map(|blend| blend.renamed().clone());
        let renamed = renamed.unwrap_or_default();
        let field = solver.field_if_any(&document)?;
        Ok(field.and_then(|field| Keyframe::new(field, &document.seeding, renamed)))
    }

    /// The lines for each unit of charge at the start, if there are any. A sweep keeps one value,
    /// the least that any part of it asks for, so that its lines count its flux.
    pub fn density(&self, solver: &mut Solver) -> Result<Option<f64>> {
        if self.densities.get().is_none() {
            let stops: &[f64] = if self.blend().is_some() { &[0.0, 1.0] } else { &[0.0, 0.5, 1.0] };
            let (mut densities, mut charges) = (Vec::new(), Vec::new());
            for (document, _) in stops.iter().filter_map(|&t| self.document(t).ok()) {
                let Some(field) = solver.field_if_any(&document)? else { continue };
                densities.extend(density_of(&field, &document.seeding));
                let conductors = field.response().map(|it| it.conductors()).unwrap_or_default();
                charges.push(Vec::from_iter(conductors.iter().map(|it| it.charge.value)));
            }
            let ends = match &self.course {
                Course::Sweep(_) => densities.into_iter().reduce(f64::min).map(|it| [it; 2]),
                Course::Steps(_) => {
                    charges.try_into().into_iter().for_each(|both| self.set_charges(both));
                    densities.first().zip(densities.last()).map(|(&from, &to)| [from, to])
                }
            };
            self.densities.get_or_init(|| ends);
        }
        Ok(self.densities.get().copied().flatten().map(|[first, _]| first))
    }
}

fn tweens_in(seconds: f64) -> usize {
    (seconds / KEYFRAME_SECONDS).round().clamp(2.0, MAX_TWEENS) as usize
}

/// None where there is no field, since any density then gives the same picture.
fn density_of(field: &Field, seeding: &Seeding) -> Option<f64> {
    let has_lines = !compute::seed::seeds(field, &Seeding::with_total(64)).is_empty();
    has_lines.then(|| seeding.density(field)).filter(|density| density.is_normal())
}

impl Document {
    /// Checks that there is a sweep, and that both of its ends are valid scenes.
    pub fn check_sweep(&self) -> Result<()> {
        let sweep = &self.sweep;
        anyhow::ensure!(sweep.is_set(), "this scene has no sweep");
        parameter::get(self, &sweep.vary)?;
        let has_range = (sweep.to - sweep.from).is_normal();
        anyhow::ensure!(
            has_range,
            "the sweep needs a range: two different values to go from and to"
        );
        [sweep.from, sweep.to]
            .iter()
            .try_for_each(|&end| parameter::set(self, &sweep.vary, end).map(drop))
    }
}
