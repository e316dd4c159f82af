//! Undo and redo, as snapshots of the document taken when a gesture ends.

use std::collections::VecDeque;
use std::sync::Arc;

use document::Document;
use document::view::Theme;

const MAX_STEPS: usize = 200;
/// Snapshots share the charges until those change, and then each holds all of them.
const MAX_BYTES: usize = 512 << 20;

/// A document less its camera, theme and flight progress, which are neither undone nor worth a
/// prompt to save.
pub fn undoable_state(document: &Document) -> Document {
    let mut state = Document { camera: None, ..document.clone() };
    state.style.theme = Theme::default();
    state.instruments.flight.progress = 1.0;
    state
}

#[derive(Default)]
pub struct History {
    past: VecDeque<Document>,
    present: Document,
    future: Vec<Document>,
}

impl History {
    pub fn new(present: Document) -> Self {
        Self { past: VecDeque::new(), present, future: Vec::new() }
    }

    pub fn present(&self) -> &Document {
        &self.present
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    /// Makes `document` the present. One that changes nothing leaves no step.
    pub fn record(&mut self, document: Document) {
        if document == self.present {
            return;
        }
        self.past.push_back(std::mem::replace(&mut self.present, document));
        self.future.clear();
        while self.past.len() > MAX_STEPS || (self.past.len() > 1 && self.bytes() > MAX_BYTES) {
            self.past.pop_front();
        }
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.past.pop_back() {
            self.future.push(std::mem::replace(&mut self.present, earlier));
        }
    }

    pub fn redo(&mut self) {
        if let Some(later) = self.future.pop() {
            self.past.push_back(std::mem::replace(&mut self.present, later));
        }
    }

    fn bytes(&self) -> usize {
        let mut lists: Vec<_> = self.past.iter().map(|document| &document.scene.charges).collect();
        lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
        lists.iter().map(|charges| size_of_val(charges.as_slice())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titled(number: usize) -> Document {
        Document { title: number.to_string(), ..Document::default() }
    }

    #[test]
    fn only_the_newest_steps_are_kept() {
        let mut history = History::new(titled(0));
        (1..=MAX_STEPS + 50).for_each(|number| history.record(titled(number)));
        while history.can_undo() {
            history.undo();
        }
        assert_eq!(history.present(), &titled(50));
    }

    #[test]
    fn an_edit_that_changes_nothing_keeps_the_redo() {
        let mut history = History::new(titled(0));
        history.record(titled(1));
        history.undo();
        history.record(titled(0));
        assert!(history.can_redo() && !history.can_undo());
        history.record(titled(2));
        assert!(!history.can_redo());
    }
}
