//! The editor's parts, and the operations that span them.

use std::sync::Arc;
use std::time::Duration;

use compute::platform::{Instant, limit};
use compute::run::{Request, Resources};
use document::Document;
use document::import::Opened;
use document::view::Theme;
use figure::canvas::View;
use figure::render::{self, DrawStatus, Renderer, Solids};

use super::background::Wake;
use super::draft::{Draft, History, undoable_state};
use super::file::recovery::{Autosave, Backup, Unsaved};
use super::file::{SceneFile, Source};
use super::gesture::Gesture;
use super::lecture::Lecture;
use super::live::{Capacitance, Frame, InstrumentState, LineSink, Picture, Tracing};
use super::notices::Notices;
use super::picking::Picker;
use super::sketch::Sketch;
use super::viewport::Viewport;

/// How long a frame waits for the lines and layers of its own edit. Those of a small scene come
/// sooner, and so move with the glyph and not a frame behind it. A browser does that work within
/// the frame, on its one thread.
const MAX_FRAME_WAIT: Duration = Duration::from_millis(limit(6, 12) as u64);

/// One open document. Each part owns its state, and is handed the draft when it acts on it.
pub struct Editor {
    /// The document on screen, with its undo history and selection.
    pub draft: Draft,
    /// The file, the saved state and the autosaved copy.
    pub file: SceneFile,
    /// The canvas's size, camera moves and snapping.
    pub viewport: Viewport,
    /// The press or drag on the canvas.
    pub gesture: Gesture,
    /// The outline that is being drawn by clicks.
    pub sketch: Option<Sketch>,
    pub lecture: Lecture,
    /// The field lines.
    pub tracing: Tracing,
    /// Everything else that is drawn.
    pub picture: Picture,
    /// The instruments' readings, and the playback of the particles' flight.
    pub instruments: InstrumentState,
    pub capacitance: Capacitance,
    pub notices: Notices,
    pub wake: Wake,
}

impl Editor {
    /// `source` is the scene file that saving may overwrite.
    pub fn new(
        mut document: Document,
        source: Option<Source>,
        resources: Resources,
        wake: Wake,
    ) -> Self {
        // Line spacing is decided once, so that no edit makes the picture jump.
        document.seeding.resolve_spacing(&document.scene);
        let mut file = SceneFile::default();
        file.set_saved(source, Some(&document), &wake);
        let (mut draft, mut lecture) = (Draft::new(document), Lecture::default());
        lecture.open_on_first_step(&mut draft);
        Self {
            draft,
            file,
            viewport: Viewport::new(&wake),
            gesture: Gesture::default(),
            sketch: None,
            lecture,
            tracing: Tracing::new(resources, Arc::clone(&wake)),
            picture: Picture::new(Arc::clone(&wake)),
            instruments: InstrumentState::new(Arc::clone(&wake)),
            capacitance: Capacitance::default(),
            notices: Notices::default(),
            wake,
        }
    }

    /// The document on screen.
    pub fn document(&self) -> &Document {
        self.draft.document()
    }

    /// The document that saving writes, which during a lecture is not the one on screen.
    pub fn main_document(&self) -> &Document {
        self.lecture.main_document(&self.draft)
    }

    pub fn view(&self) -> View {
        self.viewport.view(&self.draft)
    }

    pub fn picker(&self) -> Picker<'_> {
        Picker::new(&self.draft, &self.viewport)
    }

    /// The job that traces what is on screen.
    pub fn request(&self) -> Request {
        self.tracing.request(self.document())
    }

    /// The file's name, or else the scene's title.
    pub fn name(&self) -> String {
        self.file.name(self.main_document())
    }

    /// Whether closing the scene would lose anything.
    pub fn has_unsaved_work(&self) -> bool {
        self.has_edits() || self.file.is_missing()
    }

    /// Undo and redo count from the next [`Self::update`] or [`Self::commit`].
    pub fn has_edits(&self) -> bool {
        let is_demonstration = self.lecture.current_step(&self.draft).is_some();
        self.file.is_modified() || (self.draft.is_uncommitted() && !is_demonstration)
    }

    /// Ends a run of edits, which become one step of the history and are autosaved.
    pub fn commit(&mut self) {
        self.draft.commit();
        self.track_history();
    }

    fn track_history(&mut self) {
        self.lecture.follow(&self.draft);
        if std::mem::take(&mut self.draft.history_changed) {
            self.file.track(self.lecture.main_document(&self.draft));
        }
    }

    /// Records that `saved`, or nothing, is in the file of `source`.
    pub fn mark_saved(&mut self, source: Option<Source>, saved: Option<&Document>) {
        self.file.set_saved(source, saved, &self.wake);
        self.draft.history_changed = true;
        self.commit();
    }

    /// Treats unsaved work as saved, so that it will not be offered back.
    pub fn discard_unsaved_work(&mut self) {
        self.draft.finish_interaction();
        self.mark_saved(None, Some(&self.main_document().clone()));
    }

    /// Replaces the document with what was read from `source`.
    pub fn open(&mut self, opened: Opened, source: Option<Source>) {
        let Opened { mut document, warnings, .. } = opened;
        document.seeding.resolve_spacing(&document.scene);
        self.replace_document(document.clone());
        self.lecture.open_on_first_step(&mut self.draft);
        self.mark_saved(source, Some(&document));
        self.notices.warn(warnings);
    }

    /// Replaces the document with what was read from `backup`, and autosaves in its folder.
    pub fn recover(&mut self, work: Unsaved, backup: Backup) {
        self.file.autosave = Some(Autosave::adopting(backup, Arc::clone(&self.wake)));
        self.restore(work);
    }

    /// Replaces the document with work that no file has.
    pub fn restore(&mut self, (document, source): Unsaved) {
        self.replace_document(document);
        self.mark_saved(source, None);
    }

    fn replace_document(&mut self, document: Document) {
        std::mem::take(&mut self.lecture).end(&mut self.draft);
        self.draft.replace_history(History::new(undoable_state(&document)));
        // A scene that names no theme is shown in the one that the user has chosen.
        if document.style.theme != Theme::default() {
            self.draft.set_theme(document.style.theme);
        }
        self.tracing.reset();
        self.sketch = None;
        self.draft.show(document);
    }

    /// Moves animations on to `seconds`, asks for the lines of the latest edit, and passes
    /// whatever has arrived to `sink`. Returns whether more is waiting.
    pub fn update(&mut self, seconds: f64, sink: &mut dyn LineSink) -> bool {
        self.track_history();
        let Self { draft, tracing, picture, instruments, notices, .. } = self;
        self.lecture.seed_glide(draft, &tracing.resources, &self.wake);
        draft.advance_transition(seconds);
        instruments.advance_flight(draft, seconds);
        let (deadline, edited) =
            (Instant::now() + MAX_FRAME_WAIT, std::mem::take(&mut draft.changed));
        let (document, view) = (draft.document(), self.viewport.view(draft));
        let submitted = (edited || tracing.is_outdated(draft)) && tracing.follow(draft);
        let mut frame = Frame {
            document,
            sink,
            notices,
            deadline: if submitted { deadline } else { Instant::now() },
            in_motion: draft.is_in_motion(),
            lines_changed: false,
        };
        let more_waiting = tracing.receive(&mut frame);
        self.viewport.charge_index.refresh(draft, !tracing.is_busy());
        (picture.changed.document, picture.changed.lines) = (edited, frame.lines_changed);
        if instruments.sweep.refresh(draft, edited, &tracing.resources, deadline) {
            picture.changed.overlay = true;
            (self.wake)();
        }
        let outcomes = [
            instruments.refresh(draft, tracing, deadline).map(|new| picture.changed.overlay |= new),
            picture.refresh(draft, view, tracing, instruments, &mut self.viewport.placed, deadline),
            self.file.autosave.as_mut().and_then(Autosave::outcome).unwrap_or(Ok(())),
        ];
        outcomes.into_iter().filter_map(Result::err).for_each(|error| notices.error(error));
        more_waiting
    }

    /// Brings `renderer`'s texture up to date, with `scale` pixels to a point.
    pub fn draw_lines(&mut self, renderer: &mut Renderer, scale: f32) -> DrawStatus {
        let has_impostors = render::has_impostors(self.document());
        let scene = self.tracing.scene().filter(|_| has_impostors);
        renderer.set_charges(scene, self.draft.is_in_motion());
        let mut settings = render::RenderSettings::new(self.view(), scale, self.document().style);
        let sources = self.draft.selected_source().into_iter().chain(self.draft.followed_source());
        settings.highlight_sources(&self.document().scene, self.tracing.line_count(), sources);
        if self.picture.has_lines && self.picture.space.is_lit() {
            return DrawStatus::default();
        }
        settings.solids = Some(self.picture.space.solids()).filter(Solids::hide_lines);
        let drawn = renderer.draw(&settings);
        if drawn.retrace {
            self.tracing.replay();
        }
        drawn
    }

    /// Brings the lit picture up to date, in `renderer`'s texture if that can draw it, and else as an
    /// image. Returns whether it needs another call.
    pub fn draw_solids(&mut self, renderer: Option<&mut Renderer>, scale: f32) -> bool {
        let camera =
            render::RenderSettings::new(self.view(), scale, self.document().style).camera();
        let is_moving = self.draft.in_gesture() || self.draft.transition().is_some();
        self.picture.space.draw(renderer, camera, is_moving)
    }

    /// Whether something has changed since the last [`Self::update`].
    pub fn needs_update(&self) -> bool {
        let is_animating = self.draft.transition().is_some() || self.instruments.is_playing();
        self.draft.changed || self.tracing.is_outdated(&self.draft) || is_animating
    }

    /// Whether the picture is complete and nothing runs in the background.
    pub fn is_idle(&self) -> bool {
        let saving = self.file.autosave.as_ref().is_some_and(Autosave::is_busy);
        let working = self.tracing.is_busy()
            || self.picture.is_busy()
            || self.instruments.is_busy()
            || self.viewport.charge_index.is_busy();
        !(saving || working || self.needs_update())
    }
}
