//! Bringing what another program wrote to the scene's file into the editor.

use document::Document;

use super::draft::undoable_state;
use super::state::Editor;

impl Editor {
    /// Takes in a change to the file if no edit is in its way, and not in the middle of a drag or
    /// a lecture. Returns whether the user must choose between the file's scene and the window's.
    pub fn reload_unless_edited(&mut self) -> bool {
        self.draft.history_changed |= self.file.poll();
        if self.draft.in_gesture() || self.lecture.is_running() || self.file.is_postponed {
            return false;
        }
        let Some(theirs) = self.file.changed_scene().map(|scene| undoable_state(&scene)) else {
            return false;
        };
        if self.file.is_saved_state(&theirs) {
            // Only comments, layout or the view differ.
            self.adopt_view();
            self.accept_change();
        } else if !self.has_edits() || theirs == undoable_state(self.main_document()) {
            self.take_file_scene();
        }
        self.file.has_changed()
    }

    /// Shows the file's scene, as one step of the history.
    pub fn take_file_scene(&mut self) {
        let Some(theirs) = self.file.changed_scene() else { return };
        self.show_main_document();
        let first_step = self.lecture.on_first_step(&theirs);
        let camera = first_step.as_ref().map(|step| step.camera_for(self.viewport.size()));
        self.record(first_step.unwrap_or(theirs));
        self.adopt_view();
        camera.into_iter().for_each(|camera| self.draft.set_camera(camera));
        self.notices.info(format!("Reloaded {}", self.name()));
        self.notices.warn(self.file.changed_warnings());
        self.accept_change();
    }

    /// Lets the next save overwrite the file. Its scene goes into the history, one undo away.
    pub fn keep_own_scene(&mut self) {
        if let Some(theirs) = self.file.changed_scene() {
            self.show_main_document();
            let (mine, selection) = (self.document().clone(), self.draft.selection().to_vec());
            self.record(theirs);
            self.record(mine);
            self.draft.select(selection);
        }
        self.accept_change();
    }

    /// Ends any lecture, so that what is on screen is just what saving would write.
    fn show_main_document(&mut self) {
        let main = self.main_document().clone();
        std::mem::take(&mut self.lecture).end(&mut self.draft);
        self.record(main);
    }

    /// Makes `scene` one step of the history, and leaves the view alone.
    fn record(&mut self, scene: Document) {
        self.draft.finish_interaction();
        self.draft.edit(|document| {
            let shown = std::mem::replace(document, scene);
            (document.camera, document.style.theme) = (shown.camera, shown.style.theme);
            document.instruments.flight.progress = shown.instruments.flight.progress;
        });
        self.draft.commit();
    }

    /// Takes those parts of the view that were changed in the file.
    fn adopt_view(&mut self) {
        let Some((old, new)) = self.file.before_and_after() else { return };
        if old.camera != new.camera {
            self.draft.finish_transition();
            self.draft.set_camera(new.camera_for(self.viewport.size()));
        }
        if old.style.theme != new.style.theme {
            self.draft.set_theme(new.style.theme);
        }
        if old.instruments.flight.progress != new.instruments.flight.progress {
            self.draft.set_flight_progress(new.instruments.flight.progress);
        }
    }

    fn accept_change(&mut self) {
        self.file.accept_change(&self.wake);
        self.draft.history_changed = true;
        self.commit();
    }
}
