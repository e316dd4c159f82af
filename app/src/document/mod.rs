//! Everything that is saved, as one value that is cheap to clone and to compare.

mod bodies;
mod charges;
mod comments;
mod file;
pub mod instruments;
mod labels;
pub mod point;
mod shapes;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use compute::run::{Request, Seeds};
use compute::scene::{Charge, Scene};
use compute::seed::Seeding;
use glam::DVec3;

pub use file::natural_model;
use instruments::{Follow, Instruments};
pub use labels::Labels;
pub use syntax::SceneFileError;

use crate::output;
use crate::view::{Camera, Layers, Style};

/// A scene with all that the user has set about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub title: String,
    /// A sentence on what the scene shows.
    pub description: String,
    pub scene: Scene,
    pub labels: Labels,
    /// How many lines there are, and the points that one is pinned through.
    pub seeding: Seeding,
    /// Points at which the field and potential are shown.
    pub probes: Vec<DVec3>,
    pub instruments: Instruments,
    /// Left out, the view frames the scene.
    pub camera: Option<Camera>,
    pub style: Style,
    pub layers: Layers,
    pub steps: Vec<Step>,
    pub original: Original,
}

/// One stage of a lecture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub caption: String,
    /// The whole picture at this stage. It has no steps of its own.
    pub document: Document,
}

/// The text that a document was read from, kept for its comments and layout. It is no part of the
/// document's value, so any two compare equal.
#[derive(Clone, Debug, Default)]
pub struct Original(Option<Arc<str>>);

impl PartialEq for Original {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Document {
    pub fn new(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// The run that gives this document's lines, with default resources.
    pub fn request(&self) -> Request {
        Request {
            seeds: Seeds::Automatic(self.seeding.clone()),
            ..Request::new(self.scene.clone())
        }
    }

    /// Replaces the file at `path` in one step, and only with one that will open again.
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        let text = self.to_commented_toml();
        Self::from_toml(&text).context("the scene cannot be saved until this is put right")?;
        output::write_durably(path, text.as_bytes())
    }

    /// Appends a charge and returns its index. An empty label is no label.
    pub fn add_charge(&mut self, charge: Charge, label: &str) -> usize {
        let index = self.scene.charges.len();
        Arc::make_mut(&mut self.scene.charges).push(charge);
        self.labels.set(index, label);
        index
    }

    /// Removes charges by index. Those after them move down, and keep their labels.
    pub fn remove_charges(&mut self, indices: impl IntoIterator<Item = usize>) {
        let mut removed: Vec<usize> = indices.into_iter().collect();
        removed.sort_unstable();
        removed.dedup();
        let (mut pending, mut indices) = (removed.iter().copied().peekable(), 0..);
        Arc::make_mut(&mut self.scene.charges).retain(|_| {
            let index = indices.next();
            pending.next_if(|&next| Some(next) == index).is_none()
        });
        self.labels.close_gaps(&removed);
        let followed = &mut self.instruments.follow.charge;
        *followed = Follow::renumbered(*followed, &removed);
    }
}
