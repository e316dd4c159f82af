//! A scene made ready to be asked for its field.

use std::sync::Arc;

use crate::scene::{Extent, Frame, Scene, SceneError};

/// A valid scene, with whatever has been worked out from it. Seeding, tracing and analysis share one.
#[derive(Debug)]
pub struct Field {
    scene: Arc<Scene>,
    extent: Extent,
}

impl Field {
    pub fn new(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        Ok(Self { extent: scene.extent(), scene })
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn frame(&self) -> Frame {
        Frame::around(self.extent)
    }
}
