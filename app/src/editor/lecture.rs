//! Writing a scene's steps, and presenting them.

use document::view::Theme;
use document::{Document, Step};

use super::draft::{Draft, History, Transition, undoable_state};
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
}

impl Lecture {
    pub fn is_running(&self) -> bool {
        self.theme_before.is_some()
    }

    pub(super) fn main_document<'a>(&'a self, draft: &'a Draft) -> &'a Document {
        self.suspended.as_ref().map_or(draft.document(), |(document, _)| document)
    }

    /// The number of the step on show, counted from 0, and that step.
    pub fn current_step<'a>(&'a self, draft: &'a Draft) -> Option<(usize, &'a Step)> {
        let step = self.main_document(draft).steps.get(self.step)?;
        self.is_running().then_some((self.step, step))
    }

    /// Switches to the projector theme, and to step `first` if there are steps. With `None` it
    /// resumes where the last lecture ended.
    pub fn start(&mut self, draft: &mut Draft, viewport: &Viewport, first: Option<usize>) {
        if self.is_running() {
            return;
        }
        draft.finish_interaction();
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
        draft.set_theme(theme);
    }

    /// Starts the transition to a step. A number past the end means the last.
    pub fn go_to(&mut self, draft: &mut Draft, viewport: &Viewport, number: usize) {
        let steps = &self.main_document(draft).steps;
        let Some(last) = steps.len().checked_sub(1).filter(|_| self.is_running()) else { return };
        let step = framed(&steps[number.min(last)], viewport);
        self.step = number.min(last);
        draft.replace_history(History::new(undoable_state(&step)));
        draft.start_transition(Transition::Step(Box::new([draft.document().clone(), step])));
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
    Document { camera, steps: Vec::new(), ..undoable_state(draft.document()) }
}

/// Adds what is on screen as the last step.
pub fn add_step(draft: &mut Draft, viewport: &Viewport) {
    let step = Step { caption: String::new(), document: snapshot(draft, viewport) };
    draft.edit(|document| document.steps.push(step));
}

/// Replaces a step's picture with what is on screen.
pub fn retake_step(draft: &mut Draft, viewport: &Viewport, number: usize) {
    let snapshot = snapshot(draft, viewport);
    draft.edit(|document| document.steps.get_mut(number).map(|step| step.document = snapshot));
}

/// Puts a step's picture on screen, where it can be changed and taken again.
pub fn load_step(draft: &mut Draft, viewport: &Viewport, number: usize) {
    let Some(step) = draft.document().steps.get(number) else { return };
    let mut step = framed(step, viewport);
    step.style.theme = draft.theme();
    draft.select([]);
    draft.edit(|document| {
        let Document { title, description, steps, source_text, .. } = std::mem::take(document);
        *document = Document { title, description, steps, source_text, ..step };
    });
}

/// Swaps a step with the one before it.
pub fn move_step_up(draft: &mut Draft, number: usize) {
    if (1..draft.document().steps.len()).contains(&number) {
        draft.edit(|document| document.steps.swap(number - 1, number));
    }
}
