//! The scene file: a document as TOML.

use std::sync::Arc;

use compute::scene::{Charge, Model, SceneError, Units};
use compute::seed::Seeding;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::point::{Point, Points};
use super::shapes::ShapeEntries;
use super::{Document, Original, Step};
use crate::view::{Layers, SavedCamera, Style};

/// The newest format that this program reads, and the one that it writes.
const VERSION: u64 = 1;

/// Declares the file from one table of `key: Type => place.in.document`.
///
/// A key that is left out keeps its value from the base: the default document for a scene, and the
/// step before for a lecture step. Only keys that differ from the base are written.
macro_rules! scene_file {
    ($($key:ident: $kind:ty => $($place:ident).+,)+) => {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct SceneFile {
            version: Option<u64>,
            caption: Option<String>,
            model: Option<Model>,
            $($key: Option<$kind>,)+
            charge: Option<Vec<ChargeEntry>>,
            step: Option<Vec<SceneFile>>,
        }

        impl SceneFile {
            fn plain_changes(base: &Document, document: &Document) -> Self {
                Self {
                    $($key: changed(&base.$($place).+, &document.$($place).+).map(Into::into),)+
                    ..Self::default()
                }
            }

            fn apply_plain_keys(self, document: &mut Document) {
                $(if let Some(value) = self.$key {
                    document.$($place).+ = value.into();
                })+
            }
        }
    };
}

scene_file! {
    title: String => title,
    description: String => description,
    background_field: Point => scene.background_field,
    probes: Points => probes,
    units: Units => scene.units,
    lines: Seeding => seeding,
    shape: ShapeEntries => scene.shapes,
    camera: SavedCamera => camera,
    style: Style => style,
    layers: Layers => layers,
}

fn changed<T: Clone + PartialEq>(old: &T, new: &T) -> Option<T> {
    (old != new).then(|| new.clone())
}

impl SceneFile {
    fn changes(base: &Document, document: &Document) -> Self {
        let same_charges =
            base.scene.charges == document.scene.charges && base.labels == document.labels;
        Self {
            model: changed(&base.scene.model, &document.scene.model),
            charge: (!same_charges).then(|| document.charge_entries()),
            ..Self::plain_changes(base, document)
        }
    }

    fn applied_to(self, base: &Document) -> Result<Document, SceneError> {
        let mut document = base.clone();
        if let Some(entries) = &self.charge {
            document.set_charge_entries(entries);
        }
        document.scene.model = self.model.unwrap_or(base.scene.model);
        self.apply_plain_keys(&mut document);
        document.scene.validate()?;
        Ok(document)
    }
}

/// One `[[charge]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ChargeEntry {
    q: f64,
    #[serde(with = "super::point")]
    at: DVec3,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    label: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SceneFileError {
    #[error("{0}")]
    Toml(#[from] toml::de::Error),
    #[error(
        "this scene is in format version {0}, and this Fluxline reads up to version {VERSION}; \
         open it with a newer Fluxline"
    )]
    Newer(u64),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

impl Document {
    pub fn from_toml(text: &str) -> Result<Self, SceneFileError> {
        let mut file: SceneFile = toml::from_str(text)?;
        if let Some(version) = file.version.filter(|&version| version > VERSION) {
            return Err(SceneFileError::Newer(version));
        }
        let steps = file.step.take().unwrap_or_default();
        let flat = file.charge.iter().flatten().all(|entry| entry.at.z == 0.0);
        file.model.get_or_insert(if flat { Model::Slice } else { Model::ThreeD });
        let document = file.applied_to(&Self::default())?;
        let mut lecture: Vec<Step> = Vec::new();
        for mut step in steps {
            let base = lecture.last().map_or(&document, |before| &before.document);
            let caption = step.caption.take().unwrap_or_default();
            lecture.push(Step { caption, document: step.applied_to(base)? });
        }
        Ok(Self { steps: lecture, original: Original(Some(text.into())), ..document })
    }

    /// The scene file of this document, without the comments of the file that it came from.
    pub fn to_toml(&self) -> String {
        let bases = [self].into_iter().chain(self.steps.iter().map(|step| &step.document));
        let steps = self.steps.iter().zip(bases).map(|(step, base)| SceneFile {
            caption: Some(step.caption.clone()),
            ..SceneFile::changes(base, &step.document)
        });
        let file = SceneFile {
            version: Some(VERSION),
            model: Some(self.scene.model),
            step: (!self.steps.is_empty()).then(|| steps.collect()),
            ..SceneFile::changes(&Self::default(), self)
        };
        toml::to_string(&file).expect("every saved type has a TOML form")
    }

    /// The charges with their labels.
    fn charge_entries(&self) -> Vec<ChargeEntry> {
        let label = |index| self.labels.get(index).unwrap_or_default().to_owned();
        let entry = |(index, &Charge { at, q })| ChargeEntry { q, at, label: label(index) };
        self.scene.charges.iter().enumerate().map(entry).collect()
    }

    /// Replaces the charges and their labels.
    fn set_charge_entries(&mut self, entries: &[ChargeEntry]) {
        let charges = entries.iter().map(|&ChargeEntry { at, q, .. }| Charge { at, q });
        self.scene.charges = Arc::new(charges.collect());
        self.labels = entries.iter().map(|entry| entry.label.as_str()).enumerate().collect();
    }
}
