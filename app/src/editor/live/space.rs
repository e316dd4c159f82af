//! The lit part of the picture: its primitives, which outlast a turn of the view, and its pixels.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use compute::field::Field;
use compute::lines::Batch;
use compute::platform::Instant;
use document::Document;
use figure::canvas::{DisplayList, View};
use figure::layers::space::{self, Quality, Sampled, Stance};
use figure::render::{Camera, Drawing, LitImage, Primitives, Renderer, Solids};

use crate::editor::background::{Wake, Worker};

/// A denser screen shows no steps on an edge.
const MAX_SUPERSAMPLED_SCALE: f32 = 1.9;
/// A moving picture takes the first of these fractions of the resolution that is drawn in time.
const RESOLUTIONS: [f32; 3] = [1.0, 0.75, 0.55];
const MOVING_FRAME_TIME: Duration = Duration::from_millis(20);

/// What the primitives are made from, and which of that is new.
pub(super) struct Inputs<'a> {
    pub document: &'a Document,
    pub view: View,
    pub field: Option<&'a Arc<Field>>,
    pub lines: &'a [Batch],
    pub has_tubes: bool,
    /// Whether lines take their colours from a field that is slow to sample.
    pub slow_lines: bool,
    pub edited: bool,
    pub resample: bool,
    pub lines_changed: bool,
}

type Job = (Document, View, Arc<Field>);

pub struct Space {
    /// `None` while the picture is flat.
    stance: Option<Stance>,
    sources: Arc<Primitives>,
    lines: Arc<Primitives>,
    curves: Arc<Primitives>,
    sampled: Option<Sampled>,
    sampler: Worker<Job, Sampled>,
    line_maker: Worker<(Job, Vec<Batch>, bool), Primitives>,
    /// What is shown, before any refining, and whether that has been asked for.
    shown: Option<(Drawing, bool)>,
    is_on_gpu: bool,
    image: Option<Arc<LitImage>>,
    /// An index of [`RESOLUTIONS`].
    coarseness: usize,
    refiner: Worker<Drawing, (Drawing, Option<LitImage>)>,
}

/// How a picture is drawn once it is at rest.
fn refined(drawing: &Drawing) -> Drawing {
    let samples = if drawing.camera.scale > MAX_SUPERSAMPLED_SCALE { 1 } else { 2 };
    Drawing { samples, ..drawing.clone() }
}

impl Space {
    pub(super) fn new(wake: &Wake) -> Self {
        let (stance, sources, lines, curves, sampled, shown, image, coarseness) =
            Default::default();
        let sampler = Worker::new(Arc::clone(wake), |(document, view, field): Job| {
            let document = Document { scene: field.scene().as_ref().clone(), ..document };
            Ok(Sampled::new(&document, &view, &field, Quality::Screen))
        });
        let line_maker =
            Worker::new(Arc::clone(wake), |(job, lines, has_tubes): (Job, Vec<Batch>, _)| {
                Ok(space::lines(&job.0, &job.1, &job.2, &lines, has_tubes))
            });
        let refiner = Worker::new(Arc::clone(wake), |drawing: Drawing| {
            let image = refined(&drawing).image();
            Ok((drawing, image))
        });
        Self {
            stance,
            sources,
            lines,
            curves,
            sampled,
            sampler,
            line_maker,
            shown,
            is_on_gpu: false,
            image,
            coarseness,
            refiner,
        }
    }

    pub fn is_lit(&self) -> bool {
        self.stance.is_some()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.sampler.is_busy() || self.line_maker.is_busy()
    }

    /// Returns whether its [`Self::annotations`] have changed.
    pub(super) fn refresh(&mut self, inputs: Inputs, deadline: Instant) -> Result<bool> {
        let Inputs { document, view, field, lines, has_tubes, .. } = inputs;
        let stance = Stance::new(document, &view);
        let moved = std::mem::replace(&mut self.stance, stance) != self.stance;
        let field = field.filter(|_| self.is_lit());
        let job = |field: &Arc<Field>| (document.clone(), view, Arc::clone(field));
        let wait = |is_busy| if is_busy { Instant::now() } else { deadline };
        let deadlines = [self.sampler.is_busy(), self.line_maker.is_busy()].map(wait);
        if let Some(field) = field.filter(|_| moved || inputs.resample) {
            self.sampler.submit(job(field));
        }
        match field.filter(|_| moved || inputs.lines_changed || inputs.resample) {
            Some(field) if inputs.slow_lines && !lines.is_empty() => {
                self.line_maker.submit((
                    job(field),
                    lines.iter().map(Batch::detached).collect(),
                    has_tubes,
                ));
            }
            Some(field) => {
                self.lines = space::lines(document, &view, field, lines, has_tubes).into()
            }
            None => {}
        }
        let made = self.line_maker.take(deadlines[1]).transpose()?;
        if let Some(made) = made.filter(|_| inputs.slow_lines && !lines.is_empty()) {
            self.lines = made.into();
        }
        if field.is_none() && !self.lines.is_empty() {
            self.lines = Arc::default();
        }
        let sampled = self.sampler.take(deadlines[0]).transpose()?;
        let is_new = sampled.is_some() || (field.is_none() && self.sampled.is_some());
        self.sampled = sampled.or(self.sampled.take()).filter(|_| field.is_some());
        if self.is_lit() && (is_new || moved || inputs.edited) {
            self.sources = space::sources(document, &view, self.sampled.as_ref()).into();
        }
        Ok(is_new)
    }

    /// Its legends and labels.
    pub(super) fn annotations(&self, document: &Document, view: &View) -> DisplayList {
        self.sampled.as_ref().map(|it| it.annotations(document, view)).unwrap_or_default()
    }

    /// Takes the curves of the picture's display lists.
    pub(super) fn set_curves<'a>(&mut self, lists: impl Iterator<Item = &'a DisplayList>) {
        let tubes: Vec<_> = lists.flat_map(|list| &list.curves).cloned().collect();
        if tubes != self.curves.tubes {
            self.curves = Arc::new(Primitives { tubes, ..Primitives::default() });
        }
    }

    pub fn solids(&self) -> Solids {
        let own = [&self.sources, &self.lines, &self.curves].into_iter();
        let parts = own.chain(self.sampled.as_ref().map(|it| &it.primitives));
        Solids::new(parts.filter(|_| self.is_lit()).cloned())
    }

    /// What was last drawn, unless a GPU drew it.
    pub fn image(&self) -> Option<&Arc<LitImage>> {
        self.image.as_ref()
    }

    /// The fraction of the resolution at which it is drawn while it moves.
    pub fn moving_resolution(&self) -> f32 {
        RESOLUTIONS[self.coarseness]
    }

    /// Draws anew if anything has changed. A picture that is at rest is then drawn again with more
    /// samples, which the CPU does in the background. Returns whether it needs another call for that.
    pub(in crate::editor) fn draw(
        &mut self,
        renderer: Option<&mut Renderer>,
        camera: Camera,
        is_moving: bool,
    ) -> bool {
        let wanted = Drawing { solids: self.solids(), camera, samples: 1 };
        let finished = self.refiner.take(Instant::now()).and_then(Result::ok);
        // A renderer loses its textures when its device fails.
        let is_lost =
            self.is_on_gpu && renderer.as_ref().is_none_or(|it| it.lit_texture().is_none());
        match &mut self.shown {
            Some((shown, is_sent)) if *shown == wanted && !is_lost => {
                if let Some((_, image)) =
                    finished.filter(|(of, _)| *of == wanted && !self.is_on_gpu)
                {
                    self.image = image.map(Arc::new);
                } else if !is_moving && !std::mem::replace(is_sent, true) {
                    match self.is_on_gpu {
                        true => self.draw_now(renderer, &refined(&wanted)),
                        false => self.refiner.submit(wanted),
                    }
                }
                false
            }
            _ => {
                let resolution = if is_moving { self.moving_resolution() } else { 1.0 };
                let (began, scale) = (Instant::now(), camera.scale * resolution);
                self.draw_now(
                    renderer,
                    &Drawing { camera: Camera { scale, ..camera }, ..wanted.clone() },
                );
                self.adapt(began.elapsed().div_f32(resolution * resolution));
                let is_blank = self.image.is_none() && !self.is_on_gpu;
                let is_final = is_blank || (resolution == 1.0 && scale > MAX_SUPERSAMPLED_SCALE);
                self.shown = Some((wanted, is_final));
                !is_final && !is_moving
            }
        }
    }

    fn draw_now(&mut self, renderer: Option<&mut Renderer>, drawing: &Drawing) {
        self.is_on_gpu = renderer.is_some_and(|renderer| renderer.draw_lit(drawing));
        self.image = if self.is_on_gpu { None } else { drawing.image().map(Arc::new) };
    }

    /// `whole` is about how long the last picture would take at full resolution. It must be well
    /// within the time to make the next finer, so that the picture does not flicker between two.
    fn adapt(&mut self, whole: Duration) {
        let fits = |&k: &usize| {
            let margin = if k < self.coarseness { 1.3 } else { 1.0 };
            whole.mul_f32(margin * RESOLUTIONS[k].powi(2)) <= MOVING_FRAME_TIME
        };
        self.coarseness = (0..RESOLUTIONS.len()).find(fits).unwrap_or(RESOLUTIONS.len() - 1);
    }
}
