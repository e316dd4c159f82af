//! Animated changes of view, and of lecture step.

use document::Document;
use document::view::Camera;

/// Each holds where it starts and where it ends.
pub enum Transition {
    Camera([Camera; 2]),
    Step(Box<[Document; 2]>),
}

impl Transition {
    pub fn final_camera(&self) -> Option<Camera> {
        match self {
            Self::Camera([_, to]) => Some(*to),
            Self::Step(ends) => ends[1].camera,
        }
    }

    pub fn seconds(&self) -> f64 {
        if matches!(self, Self::Camera(_)) { 0.3 } else { 0.8 }
    }
}
