//! Long jobs that can be serialised, and so can run in a Web Worker.

use std::sync::Arc;

use anyhow::Result;
use compute::field::Field;
use compute::run::{Cancel, Resources, Runner};
use compute::scene::Scene;
use document::Document;
use figure::export::Cache;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::context::TaskContext;

/// A job that shares no memory with whoever asks for it. `editor::web_worker` lists each kind.
pub trait Portable: Serialize + DeserializeOwned + Send + 'static {
    type Output: Serialize + DeserializeOwned + Send + 'static;
    const URGENCY: Urgency;

    fn run(self, session: &mut Session, task: &TaskContext) -> Result<Self::Output>;
}

/// Where jobs share one Web Worker, a job interrupts any that is less urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Numbers for a panel.
    Low,
    /// Pictures that the user is looking for.
    Medium,
    /// The lines on the canvas, and whatever the window waits for.
    High,
}

/// What one job leaves for the next.
#[derive(Default)]
pub struct Session {
    pub runner: Runner,
    pub cache: Cache,
}

/// A field, of which only the scene is serialised.
pub enum SentField {
    Solved(Arc<Field>),
    Scene(Arc<Scene>),
}

impl SentField {
    pub fn scene(&self) -> &Arc<Scene> {
        match self {
            Self::Solved(field) => field.scene(),
            Self::Scene(scene) => scene,
        }
    }

    /// A Web Worker has mostly solved this scene already, for the lines.
    pub fn solved(self, session: &mut Session, cancel: &Cancel) -> Result<Arc<Field>> {
        match self {
            Self::Solved(field) => Ok(field),
            Self::Scene(scene) => {
                Ok(session.runner.field(&scene, &Resources::default(), cancel)?)
            }
        }
    }
}

impl Serialize for SentField {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Document::new(Scene::clone(self.scene())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SentField {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Document::deserialize(deserializer).map(|document| Self::Scene(document.scene.into()))
    }
}
