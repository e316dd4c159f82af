//! Writing a scene's steps, and presenting them.

use std::sync::Arc;

use anyhow::Result;
use compute::run::Resources;
use document::glide::{Glide, Prepared, Solver};
use document::view::Theme;
use document::{Document, Step};
use serde::{Deserialize, Serialize};

use super::background::{Portable, Session, Task, TaskContext, Urgency, Wake};
use super::draft::{Draft, History, Transition, undoable_state};
use super::saved_picture::{SavedPicture, with_picture};
use super::viewport::Viewport;

/// The presentation of a scene's steps. What is edited during a step is a demonstration: the main
/// document is set aside, and the next step starts clean.
#[derive(Default)]
pub struct Lecture {
    /// The theme to go back to. It is set for as long as a lecture runs.
    theme_before: Option<Theme>,
    /// The main document and its history, while one of its steps is on screen.
    suspended: Option<(Document, History)>,
    /// The step on show, or the one on which the last lecture ended.
    step: usize,
    /// What a lesson's file had on its canvas, which its first step has taken the place of.
    saved_picture: Option<SavedPicture>,
    /// The glide under way, and the task that seeds it.
    seeding: Option<(Arc<Glide>, Task<Prepared>)>,
}

/// A thread prepares the window's own glide as it runs. A Web Worker prepares a copy.
#[derive(Serialize, Deserialize)]
pub struct SeedGlide(Arc<Glide>, #[serde(skip)] Resources);

impl Portable for SeedGlide {
    type Output = Prepared;
    const URGENCY: Urgency = Urgency::Medium;

    fn run(self, Session { runner, .. }: &mut Session, task: &TaskContext) -> Result<Prepared> {
        self.0.prepare_all(&mut Solver { runner, resources: &self.1, cancel: &task.cancel })
    }
}

/// What the key that hides does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    HideAnswer,
    ShowAnswer,
    /// Outside a lecture, and on a picture that has no answer to hide.
    ToggleLines,
}

impl Lecture {
    pub fn is_running(&self) -> bool {
        self.theme_before.is_some()
    }

    pub(super) fn main_document<'a>(&'a self, draft: &'a Draft) -> &'a Document {
        let suspended = self.suspended.as_ref().map(|(document, _)| document);
        let saved = self.saved_picture.as_ref().and_then(SavedPicture::to_save);
        saved.or(suspended).unwrap_or(draft.document())
    }

    /// Puts a lesson that has just been opened on its first step. That is no edit.
    pub(super) fn open_on_first_step(&mut self, draft: &mut Draft) {
        let Some(shown) = self.on_first_step(draft.document()) else { return };
        draft.replace_history(History::new(undoable_state(&shown)));
        draft.show(shown);
    }

    /// A lesson as it is to be shown at first. Its own picture is kept for saving.
    pub(super) fn on_first_step(&mut self, lesson: &Document) -> Option<Document> {
        let mut shown = with_picture(lesson, &lesson.steps.first()?.document);
        shown.seeding.resolve_spacing(&shown.scene);
        self.saved_picture = SavedPicture::new(lesson, &shown);
        Some(shown)
    }

    /// Brings the main document up to date with the draft's edits.
    pub(super) fn follow(&mut self, draft: &Draft) {
        if let Some(saved) = &mut self.saved_picture
            && self.suspended.is_none()
            && (draft.changed || draft.history_changed)
        {
            saved.follow(draft.document());
        }
    }

    /// Whether the lesson was saved with a picture that no step has.
    pub fn has_picture_outside_steps(&self) -> bool {
        self.saved_picture.as_ref().is_some_and(SavedPicture::is_outside_steps)
    }

    /// Puts the picture that the lesson was saved with back on screen.
    pub fn load_saved_picture(&mut self, draft: &mut Draft) {
        if let Some(saved) = &self.saved_picture {
            draft.select([]);
            draft.edit(|document| *document = with_picture(document, saved.picture()));
        }
    }

    /// The number of the step on show, counted from 0, and that step. A lecture that began with no
    /// steps has none, even if undoing brings some back.
    pub fn current_step<'a>(&'a self, draft: &'a Draft) -> Option<(usize, &'a Step)> {
        let step = self.main_document(draft).steps.get(self.step)?;
        self.suspended.is_some().then_some((self.step, step))
    }

    /// The caption of the step on show. While the answer is hidden, only a question is left.
    pub fn caption<'a>(&'a self, draft: &'a Draft) -> Option<&'a str> {
        let (_, step) = self.current_step(draft)?;
        Some(if step.is_question() || !draft.hides_answer() { &step.caption } else { "" })
    }

    pub fn hiding(&self, draft: &Draft) -> Hiding {
        match self.is_running() {
            true if draft.hides_answer() => Hiding::ShowAnswer,
            true if has_answer(draft.document()) => Hiding::HideAnswer,
            _ => Hiding::ToggleLines,
        }
    }

    /// Does what [`Self::hiding`] says. The answer stays hidden from step to step.
    pub fn toggle_hidden(&self, draft: &mut Draft) {
        match self.hiding(draft) {
            Hiding::ToggleLines => draft.edit(|document| document.layers.lines ^= true),
            hiding => draft.hide_answer(hiding == Hiding::HideAnswer),
        }
    }

    /// Switches to the projector theme, and to step `first` if there are steps. With `None` it
    /// resumes where the last lecture ended.
    pub fn start(&mut self, draft: &mut Draft, viewport: &Viewport, first: Option<usize>) {
        if self.is_running() {
            return;
        }
        draft.finish_interaction();
        self.follow(draft);
        self.suspended = (!draft.document().steps.is_empty())
            .then(|| (draft.document().clone(), draft.replace_history(History::default())));
        let last = std::mem::take(&mut self.step);
        self.theme_before = Some(draft.theme());
        draft.select([]);
        draft.set_theme(Theme::Projector);
        self.go_to(draft, viewport, first.unwrap_or(last));
        draft.finish_transition();
    }

    pub fn end(&mut self, draft: &mut Draft) {
        draft.finish_interaction();
        let Some(theme) = self.theme_before.take() else { return };
        if let Some((document, history)) = self.suspended.take() {
            draft.replace_history(history);
            draft.show(document);
        }
        draft.hide_answer(false);
        draft.set_theme(theme);
    }

    /// Starts the transition to a step. A number past the end means the last.
    pub fn go_to(&mut self, draft: &mut Draft, viewport: &Viewport, number: usize) {
        // Unless the main document has been set aside, a step would overwrite it.
        let Some((Document { steps, export, .. }, _)) = &self.suspended else { return };
        let last = steps.len() - 1;
        let step = Document { export: *export, ..framed(&steps[number.min(last)], viewport) };
        self.step = number.min(last);
        draft.replace_history(History::new(undoable_state(&step)));
        let glide = Glide::between(draft.document(), &step, step.timing.glide);
        draft.start_transition(Transition::Step(glide.into()));
    }

    /// Has a new glide seeded in the background, and stops that when it ends.
    pub(super) fn seed_glide(&mut self, draft: &Draft, resources: &Resources, wake: &Wake) {
        let Some(Transition::Step(glide)) = draft.transition() else { return self.seeding = None };
        if self.seeding.as_ref().is_none_or(|(seeded, _)| !Arc::ptr_eq(seeded, glide)) {
            let job = SeedGlide(Arc::clone(glide), resources.clone());
            self.seeding =
                Some((Arc::clone(glide), Task::portable(Arc::clone(wake), job, |it| it)));
        }
        if let Some(Ok(prepared)) = self.seeding.as_ref().and_then(|(_, task)| task.take()) {
            glide.adopt(prepared);
        }
    }

    /// The step so many forwards or backwards, if there is one.
    pub fn neighbour(&self, draft: &Draft, steps: isize) -> Option<usize> {
        let next = self.current_step(draft)?.0.checked_add_signed(steps)?;
        (next < self.main_document(draft).steps.len()).then_some(next)
    }

    /// Goes forwards or backwards, and stays put at either end.
    pub fn advance(&mut self, draft: &mut Draft, viewport: &Viewport, steps: isize) {
        if let Some(next) = self.neighbour(draft, steps) {
            self.go_to(draft, viewport, next);
        }
    }
}

/// Whether a picture shows anything that follows from its field.
fn has_answer(Document { scene, layers, probes, instruments, sweep, .. }: &Document) -> bool {
    let shows_field = layers.lines || layers.uses_plane() || layers.nulls || layers.separatrices;
    let of_bodies = layers.surface_charge || layers.values || layers.peaks || layers.images;
    let shows_solution = of_bodies && !scene.bodies.is_empty();
    shows_field
        || shows_solution
        || sweep.reading.is_some()
        || !probes.is_empty()
        || instruments.reading_inputs().is_some()
}

/// A step's document, with its camera and its line spacing fixed.
fn framed(step: &Step, viewport: &Viewport) -> Document {
    let mut document = step.document.clone();
    document.camera = Some(document.camera_for(viewport.size()));
    document.seeding.resolve_spacing(&document.scene);
    document
}

/// What is on screen, as a step would hold it.
fn snapshot(draft: &Draft, viewport: &Viewport) -> Document {
    let camera = Some(draft.document().camera_for(viewport.size()));
    Document {
        camera,
        steps: Vec::new(),
        export: Default::default(),
        ..undoable_state(draft.document())
    }
}

/// Adds what is on screen as the last step.
pub fn add_step(draft: &mut Draft, viewport: &Viewport) {
    let mut step = Step { caption: String::new(), document: snapshot(draft, viewport) };
    let last = draft.document().steps.last().map_or(draft.document(), |last| &last.document);
    step.document.timing = last.timing;
    draft.edit(|document| document.steps.push(step));
}

/// Replaces a step's picture with what is on screen.
pub fn retake_step(draft: &mut Draft, viewport: &Viewport, number: usize) {
    let snapshot = snapshot(draft, viewport);
    let retake =
        |step: &mut Step| step.document = Document { timing: step.document.timing, ..snapshot };
    draft.edit(|document| document.steps.get_mut(number).map(retake));
}

/// Puts a step's picture on screen, where it can be changed and taken again.
pub fn load_step(draft: &mut Draft, viewport: &Viewport, number: usize) {
    let Some(step) = draft.document().steps.get(number) else { return };
    let step = framed(step, viewport);
    draft.select([]);
    draft.edit(|document| *document = with_picture(document, &step));
}

/// Swaps a step with the one before it.
pub fn move_step_up(draft: &mut Draft, number: usize) {
    if (1..draft.document().steps.len()).contains(&number) {
        draft.edit(|document| document.steps.swap(number - 1, number));
    }
}

#[test]
fn a_glide_that_is_seeded_elsewhere_has_the_same_seeds() {
    use compute::run::Cancel;

    let steps = document::import::open("lesson-conductors").unwrap().document.steps;
    let [here, sent] =
        [(); 2].map(|()| Arc::new(Glide::between(&steps[0].document, &steps[1].document, 0.7)));
    let prepared = |job: SeedGlide| {
        job.run(&mut Session::default(), &TaskContext::new(Cancel::new(), drop)).unwrap()
    };
    prepared(SeedGlide(Arc::clone(&here), Resources::default()));
    let message = postcard::to_stdvec(&SeedGlide(Arc::clone(&sent), Resources::default())).unwrap();
    let reply = postcard::to_stdvec(&prepared(postcard::from_bytes(&message).unwrap())).unwrap();
    sent.adopt(postcard::from_bytes(&reply).unwrap());
    assert!(here.at(0.7).unwrap().1.is_some());
    assert_eq!(sent.at(0.7).unwrap(), here.at(0.7).unwrap());
}
