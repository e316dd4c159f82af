//! What each frame of an animation shows. A frame depends on its number alone, so shards agree.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use compute::scene::Model;
use document::view::{Camera, Orbit};
use document::{Document, Step, blend};
use glam::Vec2;

const SECONDS_PER_STEP: f64 = 4.0;
/// The fraction of a step's time that goes to the transition to the next.
const TRANSITION_FRACTION: f64 = 0.25;
/// How far the camera tilts from a flat scene's normal as it circles, in degrees.
const TILT: f64 = 35.0;

/// What changes over an animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// The steps of a lecture, with their captions.
    Steps,
    /// The flight of the test particles.
    Flight,
    /// One turn of the camera.
    Orbit,
}

impl Motion {
    /// A lecture's steps, or else the particles' flight, or else an orbit.
    pub fn default_for(document: &Document) -> Self {
        match (document.steps.is_empty(), document.instruments.particles.is_empty()) {
            (false, _) => Self::Steps,
            (true, false) => Self::Flight,
            (true, true) => Self::Orbit,
        }
    }

    pub(super) fn seconds(self, document: &Document) -> f64 {
        match self {
            Self::Steps => SECONDS_PER_STEP * document.steps.len() as f64,
            Self::Flight | Self::Orbit => 6.0,
        }
    }
}

/// A picture that goes into a frame.
#[derive(PartialEq)]
pub(super) struct FrameLayer<'a> {
    pub document: Document,
    pub caption: &'a str,
    pub caption_opacity: f32,
    /// Its weight in a cross-fade over the layers before it.
    pub opacity: f32,
}

impl FrameLayer<'_> {
    fn of(document: Document) -> Self {
        Self { document, caption: "", caption_opacity: 1.0, opacity: 1.0 }
    }
}

pub(super) struct Timeline {
    motion: Motion,
    frames: usize,
    /// The lecture, or else the document as its one step. Each has its camera and seeding fixed.
    steps: Vec<Step>,
}

impl Timeline {
    pub fn new(document: &Document, motion: Motion, frames: usize, canvas: Vec2) -> Result<Self> {
        let mut steps = match motion {
            Motion::Steps => document.steps.clone(),
            _ => vec![Step {
                caption: String::new(),
                document: Document { steps: Vec::new(), ..document.clone() },
            }],
        };
        ensure!(!steps.is_empty(), "this scene has no lecture steps to animate");
        let can_fly = motion != Motion::Flight || !document.instruments.particles.is_empty();
        ensure!(can_fly, "this scene has no test particles to animate");
        for Step { document, .. } in &mut steps {
            let spins = motion == Motion::Orbit;
            let mut framed = Camera::framing(&document.scene, canvas);
            framed.orbit = framed.orbit.or(spins.then(Orbit::default));
            document.camera.get_or_insert(framed);
            if motion == Motion::Steps {
                document.seeding.resolve_spacing(&document.scene);
            }
        }
        Ok(Self { motion, frames, steps })
    }

    pub fn layers_at(&self, frame: usize) -> Vec<FrameLayer<'_>> {
        let fraction = frame as f64 / self.frames as f64;
        match self.motion {
            Motion::Steps => self.lecture((frame as f64 + 0.5) / self.frames as f64),
            Motion::Flight => {
                let mut document = self.steps[0].document.clone();
                document.instruments.flight.progress =
                    frame as f64 / (self.frames - 1).max(1) as f64;
                vec![FrameLayer::of(document)]
            }
            Motion::Orbit => vec![FrameLayer::of(orbited(&self.steps[0].document, fraction))],
        }
    }

    fn lecture(&self, fraction: f64) -> Vec<FrameLayer<'_>> {
        let time = fraction * self.steps.len() as f64;
        let here = &self.steps[time as usize];
        let still = |step: &'_ Step| FrameLayer::of(step.document.clone());
        let change = (time.fract() - 1.0 + TRANSITION_FRACTION) / TRANSITION_FRACTION;
        let Some(next) = self.steps.get(time as usize + 1).filter(|_| change > 0.0) else {
            return vec![FrameLayer { caption: &here.caption, ..still(here) }];
        };
        let t = change * change * (3.0 - 2.0 * change);
        let between = blend(&here.document, &next.document, t);
        if keeps_its_lines(&here.document, &next.document) {
            let caption = if t < 0.5 { &here.caption } else { &next.caption };
            let caption_opacity = (2.0 * t - 1.0).abs() as f32;
            return vec![FrameLayer { caption, caption_opacity, ..FrameLayer::of(between) }];
        }
        // Lines come in whole numbers, and would jump as their count changed: cross-fade instead.
        let cross_fade = [(here, 1.0), (next, t as f32)].map(|(step, opacity)| FrameLayer {
            caption: &step.caption,
            opacity,
            ..FrameLayer::of(Document { camera: between.camera, ..step.document.clone() })
        });
        cross_fade.into()
    }
}

/// Whether things only move between two steps.
fn keeps_its_lines(from: &Document, to: &Document) -> bool {
    let sizes = |document: &Document| -> Vec<f64> {
        let charges = document.scene.charges.iter().map(|charge| charge.q);
        charges.chain(document.scene.shapes.iter().map(|shape| shape.q)).collect()
    };
    let (old, new) = (&from.scene, &to.scene);
    (old.model, old.units, old.background_field) == (new.model, new.units, new.background_field)
        && (from.layers, from.style, &from.seeding) == (to.layers, to.style, &to.seeding)
        && old.bodies == new.bodies
        && sizes(from) == sizes(to)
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
        Orbit { yaw: TILT * cos, pitch: TILT * sin }
    };
    Document { camera: Some(Camera { orbit: Some(orbit), ..camera }), ..document.clone() }
}
