//! Animated changes of view, and of lecture step.

use std::sync::Arc;

use document::Document;
use document::glide::Glide;
use document::view::Camera;

pub enum Transition {
    /// From one to the other.
    Camera([Camera; 2]),
    Step(Arc<Glide>),
}

impl Transition {
    pub fn final_step(&self) -> Option<&Document> {
        let Self::Step(glide) = self else { return None };
        Some(&glide.blend()?.ends()[1])
    }

    pub fn final_camera(&self) -> Option<Camera> {
        match self {
            Self::Camera([_, to]) => Some(*to),
            Self::Step(_) => self.final_step()?.camera,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.final_step().map_or(0.3, |step| step.timing.glide)
    }

    /// Whether the lines that it starts with are known.
    pub fn is_ready(&self) -> bool {
        !matches!(self, Self::Step(glide) if !glide.is_prepared(0.0))
    }
}
