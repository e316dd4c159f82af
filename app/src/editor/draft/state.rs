//! Edits, undo and redo, and transitions.

use compute::run::Seeds;
use compute::scene::ChargeMover;
use document::Document;
use document::glide::eased;
use document::objects::attachments::Attachment;
use document::objects::{ObjectId, ObjectKind};
use document::view::{Camera, Theme};

use super::history::{History, undoable_state};
use super::transition::Transition;

/// How long a glide waits for its first seeds, in seconds. It then starts with the usual ones.
const MAX_WAIT: f64 = 0.3;

/// The document on screen. Every change to it goes through here, so that the selection only names
/// objects that exist, and no edit lands on a frame from the middle of a transition.
#[derive(Default)]
pub struct Draft {
    pub(super) document: Document,
    history: History,
    /// Whether the document may differ from the history's present.
    uncommitted: bool,
    /// Sorted, with no repeats.
    pub(super) selection: Vec<ObjectId>,
    /// The ends of annotations that go with the selection. A drag picks up no more on its way.
    pub(super) attachments: Option<Vec<Attachment>>,
    /// It holds earlier lists of charges until the drag is committed.
    pub(super) charge_mover: ChargeMover,
    transition: Option<Transition>,
    /// Set by the first frame that shows the transition, since an idle window's clock is stale.
    transition_start: Option<f64>,
    /// Whether it has yet to move.
    is_waiting: bool,
    /// Those of a glide's present frame.
    seeds: Option<Seeds>,
    /// Whether a press on the canvas is being followed. Until it ends, nothing is committed.
    /// Replacing the selection ends it, since the gesture refers to what was selected.
    pub(in crate::editor) in_gesture: bool,
    /// Whether only the scene is drawn, and nothing that follows from its field. It is not saved.
    hides_answer: bool,
    /// Set when the lines and the picture go out of date. The editor clears it.
    pub(in crate::editor) changed: bool,
    /// Set by a commit, an undo or a redo. The editor clears it, and autosaves.
    pub(in crate::editor) history_changed: bool,
}

impl Draft {
    pub(in crate::editor) fn new(document: Document) -> Self {
        let history = History::new(undoable_state(&document));
        Self { document, history, changed: true, ..Self::default() }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Changes the document. All edits up to the next commit are undone together.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut Document) -> R) -> R {
        self.finish_transition();
        let result = change(&mut self.document);
        self.uncommitted = true;
        self.mark_changed();
        result
    }

    /// Lets `form` change a copy of one part of the document, and makes that an edit if it did.
    pub fn edit_part<T: Clone + PartialEq, R>(
        &mut self,
        part: impl Fn(&mut Document) -> &mut T,
        form: impl FnOnce(&mut T) -> R,
    ) {
        let mut copy = part(&mut self.document).clone();
        form(&mut copy);
        if copy != *part(&mut self.document) {
            self.edit(|document| *part(document) = copy);
        }
    }

    /// As [`Self::edit_part`], for one object.
    pub fn edit_object<T: ObjectKind>(&mut self, index: usize, form: impl FnOnce(&mut T::Value)) {
        let Some(value) = T::list(&self.document).get(index) else { return };
        let mut copy = value.clone();
        form(&mut copy);
        if copy != *value {
            self.edit(|document| T::list_mut(document).get_mut(index).map(|value| *value = copy));
        }
    }

    pub(in crate::editor) fn is_uncommitted(&self) -> bool {
        self.uncommitted
    }

    /// Whether an edit or a transition is under way, so that the next frame may differ again.
    pub(in crate::editor) fn is_in_motion(&self) -> bool {
        self.uncommitted || self.transition.is_some()
    }

    /// Ends a run of edits, which become one step of the history.
    pub(in crate::editor) fn commit(&mut self) {
        if !self.in_gesture && std::mem::take(&mut self.uncommitted) {
            self.history.record(undoable_state(&self.document));
            (self.history_changed, self.charge_mover) = (true, ChargeMover::default());
        }
    }

    /// Counts the edits that follow as one drag, until the selection is replaced.
    pub fn begin_gesture(&mut self) {
        self.in_gesture = true;
    }

    /// Ends any gesture or transition, and commits.
    pub(in crate::editor) fn finish_interaction(&mut self) {
        (self.in_gesture, self.attachments) = (false, None);
        self.finish_transition();
        self.commit();
    }

    pub fn in_gesture(&self) -> bool {
        self.in_gesture
    }

    /// Drops the gesture and all that it changed. Returns whether there was one.
    pub fn cancel_gesture(&mut self) -> bool {
        std::mem::take(&mut self.in_gesture).then(|| self.revert()).is_some()
    }

    pub fn can_undo(&self) -> bool {
        self.uncommitted || self.history.can_undo()
    }

    pub fn can_redo(&self) -> bool {
        !self.uncommitted && self.history.can_redo()
    }

    pub fn undo(&mut self) {
        self.step_history(History::undo);
    }

    pub fn redo(&mut self) {
        self.step_history(History::redo);
    }

    fn step_history(&mut self, step: fn(&mut History)) {
        self.finish_interaction();
        step(&mut self.history);
        self.revert();
        self.history_changed = true;
    }

    /// Returns to the history's present, and keeps the camera and the flight's progress.
    fn revert(&mut self) {
        let mut present = self.history.present().clone();
        present.camera = self.document.camera;
        present.instruments.flight.progress = self.document.instruments.flight.progress;
        self.show(present);
    }

    /// Swaps in the history of another document, and drops the selection and uncommitted edits.
    pub(in crate::editor) fn replace_history(&mut self, history: History) -> History {
        (self.selection, self.in_gesture, self.uncommitted) = (Vec::new(), false, false);
        std::mem::replace(&mut self.history, history)
    }

    /// Puts another document on screen in the present theme, and leaves the history alone.
    pub(in crate::editor) fn show(&mut self, mut document: Document) {
        document.style.theme = self.theme();
        (self.document, self.uncommitted, self.seeds) = (document, false, None);
        self.charge_mover = ChargeMover::default();
        self.mark_changed();
    }

    fn mark_changed(&mut self) {
        self.selection.retain(|object| object.exists_in(&self.document));
        self.changed = true;
    }

    pub fn hides_answer(&self) -> bool {
        self.hides_answer
    }

    pub(in crate::editor) fn hide_answer(&mut self, hide: bool) {
        self.hides_answer = hide;
        self.mark_changed();
    }

    pub fn shows_lines(&self) -> bool {
        self.document.layers.lines && !self.hides_answer
    }

    pub fn theme(&self) -> Theme {
        self.document.style.theme
    }

    /// The theme, the camera and the flight's progress are saved with the scene, but are not edits.
    pub fn set_theme(&mut self, theme: Theme) {
        self.document.style.theme = theme;
        self.mark_changed();
    }

    pub(in crate::editor) fn set_camera(&mut self, camera: Camera) {
        self.document.camera = Some(camera);
    }

    pub(in crate::editor) fn set_flight_progress(&mut self, progress: f64) {
        self.document.instruments.flight.progress = progress.clamp(0.0, 1.0);
    }

    pub(in crate::editor) fn transition(&self) -> Option<&Transition> {
        self.transition.as_ref()
    }

    /// The seeds that take the place of the document's own during a glide.
    pub(in crate::editor) fn seeds(&self) -> Option<&Seeds> {
        self.seeds.as_ref()
    }

    pub(in crate::editor) fn start_transition(&mut self, transition: Transition) {
        (self.transition, self.transition_start, self.is_waiting) = (Some(transition), None, true);
        self.changed |= self.seeds.take().is_some();
    }

    pub(in crate::editor) fn advance_transition(&mut self, seconds: f64) {
        if let Some(transition) = &self.transition {
            let elapsed = seconds - *self.transition_start.get_or_insert(seconds);
            if !self.is_waiting || transition.seconds() == 0.0 {
                self.show_transition_at((elapsed / transition.seconds()).min(1.0));
            } else if transition.is_ready() || elapsed >= MAX_WAIT {
                (self.transition_start, self.is_waiting) = (Some(seconds), false);
            }
        }
    }

    pub(in crate::editor) fn finish_transition(&mut self) {
        self.show_transition_at(1.0);
    }

    fn show_transition_at(&mut self, fraction: f64) {
        let Some(transition) = self.transition.take() else { return };
        match &transition {
            Transition::Camera([from, to]) => self.set_camera(from.lerp(*to, eased(fraction))),
            Transition::Step(glide) => {
                if let Ok((document, seeds)) = glide.at(eased(fraction)) {
                    self.show(document);
                    self.seeds = seeds;
                }
            }
        }
        self.transition = (fraction < 1.0).then_some(transition);
    }
}
