//! What each frame of an animation shows. A frame depends on its number alone, so shards agree.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use compute::run::Seeds;
use compute::scene::{Extent, Model};
use document::blend::Blend;
use document::glide::{Glide, Solver, eased};
use document::instruments::Follow;
use document::view::{Camera, Orbit};
use document::{Document, Step, parameter};
use glam::Vec2;

/// How far the camera tilts from a flat scene's normal as it circles, in degrees.
const TILT: f64 = 35.0;

/// What changes over an animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Motion {
    /// The steps of a lecture, with their captions.
    Steps,
    /// The swept number, from one end of its range to the other.
    Sweep,
    /// The flight of the test particles.
    Flight,
    /// One turn of the camera.
    Orbit,
}

impl Motion {
    /// A lecture's steps, or else the sweep, or else the particles' flight, or else an orbit.
    pub fn default_for(document: &Document) -> Self {
        let motions = [Self::Steps, Self::Sweep, Self::Flight];
        motions.into_iter().find(|motion| motion.check(document).is_ok()).unwrap_or(Self::Orbit)
    }

    /// Checks that the document has what moves.
    pub fn check(self, document: &Document) -> Result<()> {
        let (is_missing, what) = match self {
            Self::Steps => (document.steps.is_empty(), "lecture steps"),
            Self::Sweep => (!document.sweep.is_set(), "sweep"),
            Self::Flight => (document.instruments.particles.is_empty(), "test particles"),
            Self::Orbit => (false, ""),
        };
        ensure!(!is_missing, "this scene has no {what} to animate");
        Ok(())
    }

    pub fn seconds(self, document: &Document) -> f64 {
        match self {
            Self::Steps => phases(&document.steps).map(|(_, seconds)| seconds).sum(),
            Self::Sweep | Self::Flight | Self::Orbit => 6.0,
        }
    }
}

/// Each step's glide and then its hold, with their seconds. The first is not glided to.
fn phases(steps: &[Step]) -> impl Iterator<Item = (Moment, f64)> {
    let both = steps.iter().enumerate().flat_map(|(k, Step { document, .. })| {
        [(Moment::Glide(k, 0.0), document.timing.glide), (Moment::Hold(k), document.timing.hold)]
    });
    both.skip(1)
}

/// What a frame shows. Frames of the same moment are the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Hold(usize),
    /// A fraction of the way to a step from the one before.
    Glide(usize, f64),
    /// A fraction of the way through any other motion.
    Fraction(f64),
}

impl Moment {
    /// The step that stands in for a glide's scene that can't be solved.
    pub fn nearer_hold(self) -> Option<Self> {
        let Self::Glide(to, t) = self else { return None };
        Some(Self::Hold(to - usize::from(t < 0.5)))
    }
}

/// A picture that goes into a frame.
pub(super) struct FrameLayer {
    pub document: Document,
    /// Left out, they are the document's own.
    pub seeds: Option<Seeds>,
    /// The index of the step whose sweep is plotted.
    pub step: usize,
    pub caption: String,
    pub caption_opacity: f32,
    /// Its weight in a cross-fade over the layers before it.
    pub opacity: f32,
}

pub(super) struct Timeline {
    motion: Motion,
    frames: usize,
    seconds: f64,
    /// The lecture, or else the document as its one step. Each has its camera and seeding fixed.
    pub steps: Vec<Step>,
    /// The last one in use, with the step that it leads to.
    glide: Option<(usize, Glide)>,
}

impl Timeline {
    pub fn new(
        document: &Document,
        motion: Motion,
        (frames, seconds): (usize, f64),
        canvas: Vec2,
    ) -> Result<Self> {
        motion.check(document)?;
        let mut steps = match motion {
            Motion::Steps => document.steps.clone(),
            _ => vec![Step {
                caption: String::new(),
                document: Document { steps: Vec::new(), ..document.clone() },
            }],
        };
        for Step { document, .. } in &mut steps {
            let spins = motion == Motion::Orbit;
            let mut framed = Camera::framing(&document.scene, canvas);
            framed.orbit = framed.orbit.or(spins.then(Orbit::default));
            if motion == Motion::Sweep {
                framed = framed.fitted(swept_extent(document)?, canvas);
            }
            document.camera.get_or_insert(framed);
            if matches!(motion, Motion::Steps | Motion::Sweep) {
                document.seeding.resolve_spacing(&document.scene);
            }
        }
        let sweep = (motion == Motion::Sweep).then(|| Glide::of_sweep(&steps[0].document, seconds));
        let glide = sweep.transpose()?.map(|glide| (0, glide));
        Ok(Self { motion, frames, seconds, steps, glide })
    }

    pub fn moment(&self, frame: usize) -> Moment {
        let (frame, frames) = (frame as f64, self.frames as f64);
        match self.motion {
            Motion::Sweep | Motion::Flight => Moment::Fraction(frame / (frames - 1.0).max(1.0)),
            Motion::Orbit => Moment::Fraction(frame / frames),
            Motion::Steps => {
                let mut left = frame / (frames - 1.0).max(1.0) * self.lecture_seconds();
                for (moment, seconds) in phases(&self.steps) {
                    match moment {
                        _ if left >= seconds => left -= seconds,
                        Moment::Glide(to, _) => return Moment::Glide(to, eased(left / seconds)),
                        _ => return moment,
                    }
                }
                Moment::Hold(self.steps.len() - 1)
            }
        }
    }

    /// What the steps ask for. A given number of frames stretches all of them alike.
    fn lecture_seconds(&self) -> f64 {
        phases(&self.steps).map(|(_, seconds)| seconds).sum()
    }

    pub fn layers(&mut self, moment: Moment, solver: &mut Solver) -> Result<Vec<FrameLayer>> {
        let fraction = match moment {
            Moment::Hold(step) => return Ok(vec![self.still(step)]),
            Moment::Glide(to, t) => return self.gliding(to, t, solver),
            Moment::Fraction(fraction) => fraction,
        };
        let mut layer = self.still(0);
        if let Some((_, sweep)) = &self.glide {
            sweep.prepare(fraction, solver)?;
            (layer.document, layer.seeds) = sweep.at(fraction)?;
            let (document, sweep) = (&layer.document, &layer.document.sweep);
            if sweep.reading.is_none() {
                let value = document.swept_text(sweep.value(fraction));
                layer.caption = format!("{}: {value}", parameter::name(&sweep.vary));
            }
        } else if self.motion == Motion::Flight {
            layer.document.instruments.flight.progress = fraction;
        } else {
            layer.document = orbited(&layer.document, fraction);
        }
        Ok(vec![layer])
    }

    fn still(&self, step: usize) -> FrameLayer {
        let Step { caption, document } = self.steps[step].clone();
        FrameLayer { document, seeds: None, step, caption, caption_opacity: 1.0, opacity: 1.0 }
    }

    /// One field, drawn twice if the steps show it in different ways, so that layers and
    /// instruments fade in and out.
    fn gliding(&mut self, step: usize, t: f64, solver: &mut Solver) -> Result<Vec<FrameLayer>> {
        let [from, to] = [step - 1, step].map(|k| &self.steps[k].document);
        let seconds = to.timing.glide * self.seconds / self.lecture_seconds();
        self.glide.take_if(|(leads_to, _)| *leads_to != step);
        let (_, glide) =
            self.glide.get_or_insert_with(|| (step, Glide::between(from, to, seconds)));
        glide.prepare(t, solver)?;
        let (document, seeds) = glide.at(t)?;
        let earlier = glide.blend().and_then(|blend| as_earlier_step(blend, &document, t));
        let nearer = step - usize::from(t < 0.5);
        let is_same = self.steps[step - 1].caption == self.steps[step].caption;
        let caption_opacity = if is_same { 1.0 } else { (2.0 * t - 1.0).abs() as f32 };
        let layer = |document, step, opacity| FrameLayer {
            document,
            seeds: seeds.clone(),
            step,
            caption: self.steps[nearer].caption.clone(),
            caption_opacity,
            opacity,
        };
        Ok(match earlier {
            Some(earlier) => vec![layer(earlier, step - 1, 1.0), layer(document, step, t as f32)],
            None => vec![layer(document, nearer, 1.0)],
        })
    }
}

/// The scene `between` two steps with all else as the earlier has it, if that looks any different.
fn as_earlier_step(blend: &Blend, between: &Document, t: f64) -> Option<Document> {
    let [from, to] = blend.ends();
    let Document { scene, seeding, camera, timing, .. } = between.clone();
    let mut earlier =
        Document { scene, seeding, camera, timing, ..Blend::new(to, from, None).at(1.0 - t)? };
    let renamed = |source| *blend.renamed().get(&source).unwrap_or(&source);
    earlier.instruments.follow =
        Follow::of(from.instruments.follow.source(&from.scene).map(renamed));
    earlier.labels = blend.earlier_labels();
    (earlier != *between || earlier.sweep.reading.is_some()).then_some(earlier)
}

/// What a view must hold to show the whole of a sweep.
fn swept_extent(document: &Document) -> Result<Extent> {
    document.check_sweep()?;
    let (sweep, mut extent) = (&document.sweep, Camera::framed_extent(&document.scene));
    for end in [sweep.from, sweep.to] {
        extent =
            extent.union(Camera::framed_extent(&parameter::set(document, &sweep.vary, end)?.scene));
    }
    Ok(extent)
}

/// The document a fraction of the way through one turn. A flat scene would vanish edge on, so the
/// camera circles its normal.
fn orbited(document: &Document, fraction: f64) -> Document {
    let camera = document.camera.unwrap_or_default();
    let start = camera.orbit.unwrap_or_default();
    let orbit = if document.scene.model == Model::ThreeD {
        Orbit { yaw: start.yaw + 360.0 * fraction, ..start }
    } else {
        let (sin, cos) = (TAU * fraction).sin_cos();
        Orbit::new(TILT * cos, TILT * sin)
    };
    Document { camera: Some(Camera { orbit: Some(orbit), ..camera }), ..document.clone() }
}
