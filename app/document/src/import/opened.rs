//! What every reader returns.

use anyhow::{Result, ensure};
use compute::scene::{Charge, Model, Scene, Units};

use super::atoms::Atoms;
use crate::document::Document;
use crate::limits;
use crate::scene_file::inferred_model;

/// A document, and warnings about how it was read.
#[derive(Clone, Debug)]
pub struct Opened {
    pub document: Document,
    pub warnings: Vec<String>,
    /// Whether it came from a scene file in plain text, which saving may therefore overwrite.
    pub is_scene_file: bool,
}

impl Opened {
    pub fn new(document: Document) -> Self {
        Self { document, warnings: Vec::new(), is_scene_file: false }
    }

    /// The charges of a charge file, which must have some.
    pub(super) fn charges(scene: Scene, mut warnings: Vec<String>) -> Result<Self> {
        ensure!(!scene.charges.is_empty(), "the file holds no charges");
        limits::check_charge_count(scene.charges.len())?;
        scene.validate()?;
        if scene.charges.iter().all(|charge| charge.q == 0.0) {
            warnings.push("all charges are zero, so there is no field".into());
        }
        let document = Document::new(scene);
        limits::check_document(&document)?;
        Ok(Self { warnings, ..Self::new(document) })
    }

    /// Atoms of which none has a radius are plain charges.
    pub(super) fn molecule(atoms: Atoms, units: Units, warnings: Vec<String>) -> Result<Self> {
        let Atoms { charges, mut radii, names } = atoms;
        let scene = Scene { units, ..Scene::new(Model::ThreeD, charges) };
        let mut opened = Self::charges(scene, warnings)?;
        if radii.iter().any(|&radius| radius > 0.0) {
            let angstrom = opened.document.scene.angstrom();
            radii.iter_mut().for_each(|radius| *radius *= angstrom);
            (opened.document.scene.radii, opened.document.atom_names) =
                (radii.into(), names.into());
            opened.document.scene.validate()?;
        }
        Ok(opened)
    }
}

pub(super) const CELL_IGNORED: &str =
    "the periodic cell is ignored: the field is that of these atoms alone";

/// A scene of `charges` in metres and nanocoulombs, in the model that suits them.
pub(super) fn scene_of(charges: Vec<Charge>) -> Scene {
    let scene = Scene::new(Model::default(), charges);
    Scene { model: inferred_model(&scene), ..scene }
}
