//! A lesson's file holds its steps and, beside them, the picture that was on the canvas when it was
//! saved. The window opens on the first step instead, and this keeps that picture for saving.

use document::Document;

use super::draft::undoable_state;

pub(super) struct SavedPicture {
    picture: Document,
    /// The first step's picture, as the lesson opened on it.
    opened_on: Document,
    /// Whether no step had the saved picture when the lesson was opened.
    was_outside_steps: bool,
    is_outside_steps: bool,
    /// The lesson with the saved picture, unless the one on screen has replaced that.
    to_save: Option<Document>,
}

impl SavedPicture {
    /// None if `shown` is the picture that `saved` has anyway.
    pub fn new(saved: &Document, shown: &Document) -> Option<Self> {
        let is_outside_steps = !has_step_of(saved, saved);
        (!same_picture(saved, shown)).then(|| Self {
            picture: Document { steps: Vec::new(), ..saved.clone() },
            opened_on: Document { steps: Vec::new(), ..shown.clone() },
            was_outside_steps: is_outside_steps,
            is_outside_steps,
            to_save: Some(saved.clone()),
        })
    }

    pub fn picture(&self) -> &Document {
        &self.picture
    }

    pub fn to_save(&self) -> Option<&Document> {
        self.to_save.as_ref()
    }

    pub fn is_outside_steps(&self) -> bool {
        self.is_outside_steps
    }

    /// A file has room for one picture besides its steps. The saved one keeps it until another is
    /// put on screen or, if it exists nowhere else, until the one on screen exists nowhere else too.
    pub fn follow(&mut self, shown: &Document) {
        self.is_outside_steps = self.was_outside_steps
            && !has_step_of(shown, &self.picture)
            && !same_picture(shown, &self.picture);
        let is_kept = if self.is_outside_steps {
            has_step_of(shown, shown)
        } else {
            same_picture(shown, &self.opened_on)
        };
        self.to_save = is_kept.then(|| with_picture(shown, &self.picture));
    }
}

/// `lesson` with another picture on its canvas.
pub(super) fn with_picture(lesson: &Document, picture: &Document) -> Document {
    let Document { title, description, timing, export, steps, source_text, style, .. } =
        lesson.clone();
    let mut document =
        Document { title, description, timing, export, steps, source_text, ..picture.clone() };
    document.style.theme = style.theme;
    document
}

fn has_step_of(lesson: &Document, picture: &Document) -> bool {
    lesson.steps.iter().any(|step| same_picture(&step.document, picture))
}

fn same_picture(a: &Document, b: &Document) -> bool {
    let bare = |document| {
        let mut bare = undoable_state(&with_picture(&Document::default(), document));
        bare.seeding.resolve_spacing(&bare.scene);
        bare
    };
    a.scene == b.scene && bare(a) == bare(b)
}
