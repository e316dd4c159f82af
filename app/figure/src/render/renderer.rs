//! The window's lines: kept between frames, and drawn only as far as something has changed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use compute::lines::Batch;
use compute::platform::Instant;
use compute::scene::Scene;
use compute::workload::Workload;
use shaders::layout::{LOOK_STROKE, Uniforms};

use super::exposure::Exposure;
use super::gpu::{Gpu, INTEGRATED_BUDGET};
use super::line_weights::LineWeights;
use super::page::{Charges, Page};
use super::page_list::PageList;
use super::rasteriser::{self, Rasteriser};
use super::settings::{Contents, RenderSettings};
use super::solids::{Drawing, Solids};
use super::target::Target;
use crate::canvas::Colour;

/// Drawing time in a frame whose picture differs from the last, and in one that only adds to it.
const MOVING_FRAME_TIME: Duration = Duration::from_millis(10);
const RESTING_FRAME_TIME: Duration = Duration::from_millis(30);
/// Where the rest of a frame is slower than that, drawing takes as long, up to this. Otherwise a
/// slow display would spend nearly all of its time showing a picture that hardly grows.
const MAX_RESTING_FRAME_TIME: Duration = Duration::from_millis(120);
/// How long the picture must hold still before dropped lines are traced again.
const RETRACE_DELAY: Duration = Duration::from_millis(250);
/// The budget over this is reserved for transient pages, which are dropped once drawn.
const TRANSIENT_DIVISOR: u64 = 8;

/// What a call to [`Renderer::draw`] asks of its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DrawStatus {
    /// There is more to draw: call again soon.
    pub unfinished: bool,
    /// Some lines were not kept. Trace them all again and push them with no [`Renderer::begin`].
    pub retrace: bool,
}

/// What the renderer holds and has done.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RenderStats {
    /// The GPU's name, or "CPU".
    pub drawn_by: String,
    pub line_bytes: u64,
    /// The limit on `line_bytes`.
    pub budget_bytes: u64,
    pub charge_bytes: u64,
    /// The canvas, the finished pixels and the texture.
    pub picture_bytes: u64,
    /// The lit picture, with its geometry, if the GPU draws that.
    pub lit_bytes: u64,
    pub lines_kept: usize,
    pub lines_drawn: usize,
    /// The time that the last frame with anything to draw spent in [`Renderer::draw`].
    pub frame_time: Duration,
}

/// Draws one generation of lines after another into a texture, and on a GPU the lit picture into another.
pub struct Renderer {
    gpu: Gpu,
    rasteriser: Box<dyn Rasteriser>,
    budget_bytes: u64,
    lines: PageList,
    charges: PageList,
    scene: Option<(Arc<Scene>, Charges)>,
    contents: Contents,
    /// The seeds whose lines are kept, and those that are only on the canvas or on their way there.
    kept: Vec<Range<usize>>,
    transient: Vec<Range<usize>>,
    /// Since when the canvas has lacked lines that are not kept.
    incomplete_since: Option<Instant>,
    /// What the canvas shows, unless it must start again.
    shown: Option<(RenderSettings, Contents)>,
    /// What was last asked for.
    settings: Option<RenderSettings>,
    target: Target,
    lit_target: Target,
    lines_drawn: usize,
    /// Of those, the ones that were started since the last frame.
    lines_ahead: usize,
    frame_time: Duration,
    /// When the last frame ended, if it left something to draw.
    paused: Option<Instant>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self::with(gpu, rasteriser::best(Some(gpu)), gpu.budget_bytes())
    }

    pub(super) fn with(gpu: &Gpu, rasteriser: Box<dyn Rasteriser>, budget_bytes: u64) -> Self {
        Self {
            gpu: gpu.clone(),
            rasteriser,
            budget_bytes,
            lines: PageList::default(),
            charges: PageList::default(),
            scene: None,
            contents: Contents::of(Workload::new(0, 0)),
            kept: Vec::new(),
            transient: Vec::new(),
            incomplete_since: None,
            shown: None,
            settings: None,
            target: Target::default(),
            lit_target: Target::default(),
            lines_drawn: 0,
            lines_ahead: 0,
            frame_time: Duration::ZERO,
            paused: None,
        }
    }

    /// Forgets the lines, to make way for those of this job. Push its first batch before
    /// the next [`Self::draw`], and one frame shows the old lines and the next the new.
    pub fn begin(&mut self, workload: Workload) {
        self.lines.clear(&mut *self.rasteriser);
        self.contents = Contents { workload, coloured: false, ..self.contents };
        self.kept.clear();
        self.transient.clear();
        self.incomplete_since = None;
        self.shown = None;
    }

    /// Copies a batch's lines, with a colour for each knot or else in the style's. Lines that are
    /// here already are passed over.
    pub fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        let seeds = batch.range();
        let overlaps = |range: &&Range<usize>| range.start < seeds.end && seeds.start < range.end;
        let known: Vec<_> = self.kept.iter().chain(&self.transient).filter(overlaps).collect();
        let is_new = |seed| !known.iter().any(|range| range.contains(&seed));
        let pages =
            Page::of_batch(batch, colours, LineWeights::of(&self.contents.workload), is_new);
        if pages.is_empty() {
            return;
        }
        let bytes = self.lines.bytes() + pages.iter().map(Page::bytes).sum::<u64>();
        let is_full = bytes > self.budget_bytes - self.budget_bytes / TRANSIENT_DIVISOR;
        let is_transient = !self.kept.is_empty() && (is_full || !self.transient.is_empty());
        for page in &pages {
            self.lines.add(&mut *self.rasteriser, page, batch.frame, is_transient);
        }
        if is_transient { &mut self.transient } else { &mut self.kept }.push(seeds);
        self.contents.coloured |= colours.is_some();
        self.draw_ahead();
    }

    /// Lets a fast GPU draw one batch while the host copies the next.
    fn draw_ahead(&mut self) {
        // More than a preview is streaming in, so the view is likely to be the last frame's.
        let is_streaming = self.shown.is_none()
            && self.kept.len() > 1
            && self.transient.is_empty()
            && self.rasteriser.is_async();
        if let Some(settings) = self.settings.take_if(|it| is_streaming && it.solids.is_none()) {
            self.restart(&settings, &settings.uniforms(self.contents, settings.size()));
        }
        let undrawn = self.lines.undrawn();
        let is_quick = self.rasteriser.is_async()
            && self.lines_ahead + undrawn <= self.lines.items_in(MOVING_FRAME_TIME);
        let current = self.shown.as_ref().filter(|(_, contents)| *contents == self.contents);
        if let Some((settings, contents)) = current.filter(|_| is_quick) {
            let u = settings.uniforms(*contents, settings.size());
            self.lines.draw(&mut *self.rasteriser, settings, &u, None);
            self.lines_drawn += undrawn;
            self.lines_ahead += undrawn;
        }
    }

    /// Whether the budget allows another batch. If not, drawing frees some of it.
    pub fn has_capacity(&self) -> bool {
        self.lines.transient_bytes() <= self.budget_bytes / TRANSIENT_DIVISOR / 2
    }

    /// Draws this scene's charges as impostors, or none. It costs little if few have moved. While they
    /// are moving, their size does not follow the scene's extent.
    pub fn set_charges(&mut self, scene: Option<&Arc<Scene>>, is_moving: bool) {
        let identity = |scene: &Arc<Scene>| (Arc::as_ptr(&scene.charges), scene.model);
        let serves = |charges: &Charges| is_moving || !charges.is_outdated;
        let held = self.scene.as_ref();
        if scene.map(identity) == held.map(|(scene, _)| identity(scene))
            && held.is_none_or(|(_, charges)| serves(charges))
        {
            return;
        }
        if let Some((scene, (earlier, charges))) = scene.zip(self.scene.as_mut())
            && let Some(moves) = charges.moves(earlier, scene)
            && serves(charges)
        {
            for (page, index, impostor) in moves {
                self.rasteriser.replace(self.charges.id(page), index, impostor);
            }
            *earlier = Arc::clone(scene);
        } else {
            self.charges.clear(&mut *self.rasteriser);
            self.scene = scene.map(|scene| {
                let charges = Charges::new(scene);
                for page in &charges.pages(scene) {
                    self.charges.add(&mut *self.rasteriser, page, charges.frame, false);
                }
                (Arc::clone(scene), charges)
            });
        }
        self.contents.charge_spacing = self.scene.as_ref().map(|(_, charges)| charges.spacing);
        self.shown = None;
    }

    /// Brings the texture up to date, or as near as a frame's time allows.
    pub fn draw(&mut self, settings: &RenderSettings) -> DrawStatus {
        if self.gpu.is_lost() {
            return DrawStatus::default();
        }
        let started = Instant::now();
        let settings = &self.within_limits(settings);
        if self.rasteriser.has_failed() || !self.rasteriser.can_hold(settings.size()) {
            self.move_to_cpu();
        }
        let u = settings.uniforms(self.contents, settings.size());
        let is_same = |(shown, contents): &(RenderSettings, Contents)| {
            shown == settings && *contents == self.contents
        };
        let is_moving = !self.shown.as_ref().is_some_and(is_same);
        if is_moving {
            self.restart(settings, &u);
        }
        self.settings = Some(settings.clone());
        let has_grown = std::mem::take(&mut self.lines_ahead) > 0;
        if is_moving || has_grown || self.has_undrawn() {
            let at_rest = self.paused.map_or(RESTING_FRAME_TIME, |since| {
                since.elapsed().clamp(RESTING_FRAME_TIME, MAX_RESTING_FRAME_TIME)
            });
            self.accumulate(settings, &u, if is_moving { MOVING_FRAME_TIME } else { at_rest });
            self.present(&u);
            self.frame_time = started.elapsed();
        }
        let has_undrawn = self.has_undrawn();
        self.paused = has_undrawn.then(Instant::now);
        let is_due = |since: &mut Instant| !has_undrawn && since.elapsed() >= RETRACE_DELAY;
        let retrace = self.incomplete_since.take_if(is_due).is_some();
        let is_waiting = self.incomplete_since.is_some() || self.rasteriser.has_failed();
        DrawStatus { unfinished: has_undrawn || is_waiting, retrace }
    }

    /// Premultiplied sRGB in `Rgba8Unorm`, once something has been drawn.
    pub fn texture(&self) -> Option<&wgpu::TextureView> {
        self.target.view()
    }

    /// Draws into [`Self::lit_texture`]. Returns `false` if that is left to the CPU, as it is
    /// with no GPU, while the shaders are compiled, or for a picture beyond the GPU's budget.
    pub fn draw_lit(&mut self, drawing: &Drawing) -> bool {
        let is_drawn = self.rasteriser.draw_lit(drawing, &mut self.lit_target);
        if !is_drawn {
            self.lit_target = Target::default();
        }
        is_drawn
    }

    /// Waits for the shaders that [`Self::draw_lit`] needs.
    pub fn compile_lit(&self) {
        self.rasteriser.compile_lit();
    }

    /// As [`Self::texture`], unless the CPU has to draw the lit picture.
    pub fn lit_texture(&self) -> Option<&wgpu::TextureView> {
        self.lit_target.view()
    }

    pub fn stats(&self) -> RenderStats {
        RenderStats {
            drawn_by: self.rasteriser.name().to_owned(),
            line_bytes: self.lines.bytes(),
            budget_bytes: self.budget_bytes,
            charge_bytes: self.charges.bytes(),
            picture_bytes: self.rasteriser.canvas_bytes() + self.target.bytes(),
            lit_bytes: self.rasteriser.lit_bytes() + self.lit_target.bytes(),
            lines_kept: self.lines.items(),
            lines_drawn: self.lines_drawn,
            frame_time: self.frame_time,
        }
    }

    fn has_undrawn(&self) -> bool {
        self.lines.undrawn() + self.charges.undrawn() > 0
    }

    /// The same picture, with fewer pixels if no texture could hold it.
    fn within_limits(&self, settings: &RenderSettings) -> RenderSettings {
        let max_side = self.gpu.device.limits().max_texture_dimension_2d as f32;
        let scale = settings.scale.min(max_side / settings.view.size.max_element());
        RenderSettings { scale, ..settings.clone() }
    }

    /// Carries on without the GPU, which has run out of memory or failed.
    fn move_to_cpu(&mut self) {
        let (scene, workload) = (self.scene.take(), self.contents.workload);
        *self = Self::with(&self.gpu, rasteriser::best(None), INTEGRATED_BUDGET);
        self.begin(workload);
        self.set_charges(scene.as_ref().map(|(scene, _)| scene), false);
        self.incomplete_since = Some(Instant::now());
    }

    fn restart(&mut self, settings: &RenderSettings, u: &Uniforms) {
        self.rasteriser.clear(u, &settings.highlight);
        let drawing = |solids: &Solids| Drawing {
            solids: solids.clone(),
            camera: settings.camera(),
            samples: 1,
        };
        if settings
            .solids
            .as_ref()
            .is_some_and(|it| !self.rasteriser.draw_occluders(u, &drawing(it)))
        {
            self.rasteriser.set_occluders(u, &settings.occluders(0..u.size.y));
        }
        self.lines.rewind(&mut *self.rasteriser);
        self.charges.rewind(&mut *self.rasteriser);
        if !self.transient.is_empty() || self.incomplete_since.is_some() {
            self.incomplete_since = Some(Instant::now());
        }
        self.transient.clear();
        self.lines_drawn = 0;
        self.shown = Some((settings.clone(), self.contents));
    }

    fn accumulate(&mut self, settings: &RenderSettings, u: &Uniforms, time: Duration) {
        self.charges.draw(&mut *self.rasteriser, settings, u, Some(time));
        // Each stroke can be followed by eye, and would flicker if some frames left it out.
        let time = (u.look != LOOK_STROKE).then_some(time);
        let before = self.lines.undrawn();
        self.lines.draw(&mut *self.rasteriser, settings, u, time);
        self.lines_drawn += before - self.lines.undrawn();
    }

    fn present(&mut self, u: &Uniforms) {
        // A failure is on record in the device, and the next frame moves to the CPU.
        if let Ok(exposure) = Exposure::measure(&mut *self.rasteriser, u) {
            let texture = self.target.sized(&self.gpu, u.size);
            self.rasteriser.present(&exposure.applied_to(u), &self.gpu, texture);
        }
    }
}
