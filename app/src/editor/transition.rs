//! Smooth changes of view, and of lecture step.

use super::{Editor, blend};
use crate::document::Document;
use crate::view::Camera;

pub struct Transition {
    change: Change,
    /// Set by the first frame that shows it, since an idle window's clock is stale.
    started: Option<f64>,
}

enum Change {
    Camera([Camera; 2]),
    Step(Box<[Document; 2]>),
}

impl Transition {
    pub fn of_camera(from: Camera, to: Camera) -> Self {
        Self { change: Change::Camera([from, to]), started: None }
    }

    pub fn of_step(from: Document, to: Document) -> Self {
        Self { change: Change::Step(Box::new([from, to])), started: None }
    }

    pub fn final_camera(&self) -> Option<Camera> {
        match &self.change {
            Change::Camera([_, to]) => Some(*to),
            Change::Step(ends) => ends[1].camera,
        }
    }

    fn seconds(&self) -> f64 {
        match self.change {
            Change::Camera(_) => 0.3,
            Change::Step(_) => 0.8,
        }
    }
}

impl Editor {
    pub(super) fn advance_transition(&mut self, seconds: f64) {
        if let Some(transition) = &mut self.transition {
            let share =
                (seconds - *transition.started.get_or_insert(seconds)) / transition.seconds();
            self.show_transition_at(share.clamp(0.0, 1.0));
        }
    }

    pub(super) fn finish_transition(&mut self) {
        self.show_transition_at(1.0);
    }

    fn show_transition_at(&mut self, share: f64) {
        let Some(transition) = self.transition.take() else { return };
        let eased = share * share * (3.0 - 2.0 * share);
        match &transition.change {
            Change::Camera([from, to]) => self.document.camera = Some(from.towards(*to, eased)),
            Change::Step(ends) => self.show(blend(&ends[0], &ends[1], eased)),
        }
        self.transition = (share < 1.0).then_some(transition);
    }
}
