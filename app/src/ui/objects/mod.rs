//! The tools that place each kind of object, and the form that edits one.
//!
//! A new kind adds a module here with an [`Entry`], and a line to [`ENTRIES`].

mod bodies;
mod charges;
mod instruments;
mod markers;
mod shapes;

use compute::scene::{Model, Units};
use egui::{Color32, Key, Ui};
use glam::DVec3;

use super::icons::Icon;
use super::paint::colour32;
use super::widgets;
use crate::document::Document;
use crate::editor::objects::Charges;
use crate::editor::{Editor, ObjectId, Place};
use crate::view::Stage;

const ENTRIES: &[Entry] = &[
    charges::ENTRY,
    markers::PINS,
    markers::PROBES,
    instruments::SURFACES,
    instruments::PARTICLES,
    instruments::RULERS,
    shapes::ENTRY,
    bodies::CONDUCTORS,
    bodies::DIELECTRICS,
    bodies::CLOUDS,
];

/// The window's side of one kind of object.
pub struct Entry {
    /// `ObjectId::index_in::<Kind>`.
    pub index_of: fn(ObjectId) -> Option<usize>,
    pub tools: &'static [Tool],
    /// The icon of the object at an index, and the sign that colours it, or 0.
    pub icon: fn(&Document, usize) -> (Icon, f64),
    /// The controls for the object at an index, below those for its position.
    pub form: fn(&mut Ui, &mut Editor, usize),
}

/// Something to pick from the toolbar, that places an object wherever the user then presses.
pub struct Tool {
    pub name: &'static str,
    /// One sentence, for its tooltip and the status bar.
    pub explanation: &'static str,
    pub icon: Icon,
    /// The sign that colours its icon, or 0. A tool with a sign stays in hand after use.
    pub sign: f64,
    pub key: Option<Key>,
    /// Its heading under "More tools". With none it is on the toolbar itself.
    pub group: Option<&'static str>,
    pub place: Place,
}

pub fn tools() -> impl Iterator<Item = &'static Tool> {
    ENTRIES.iter().flat_map(|entry| entry.tools)
}

pub fn entry_of(object: ObjectId) -> &'static Entry {
    let entry = ENTRIES.iter().find(|entry| (entry.index_of)(object).is_some());
    entry.expect("every kind of object is listed in ENTRIES")
}

/// An object's icon, in its sign's colour if it has one.
pub fn icon_of(editor: &Editor, object: ObjectId) -> (Icon, Option<Color32>) {
    let (icon, sign) = (entry_of(object).icon)(editor.document(), object.index);
    (icon, sign_tint(editor, sign))
}

pub fn sign_tint(editor: &Editor, sign: f64) -> Option<Color32> {
    let view = editor.view();
    let stage = Stage::new(editor.document(), &view);
    // Thin strokes need more contrast on a dark panel than a filled disc does.
    let lift = if stage.style.theme == crate::view::Theme::Dark { 0.22 } else { 0.0 };
    (sign != 0.0).then(|| colour32(stage.sign_colour(sign).mix(stage.palette().ink, lift)))
}

/// Fields in a scene's units, that drag at a pace to suit the view.
#[derive(Clone)]
pub struct Fields {
    pub model: Model,
    pub units: Units,
    length_scale: f64,
    charge_unit: String,
    charge_scale: f64,
    axes: usize,
}

impl Fields {
    pub fn of(editor: &Editor) -> Self {
        let scene = &editor.document().scene;
        Self {
            model: scene.model,
            units: scene.units,
            length_scale: editor.snap_step() * 4.0,
            charge_unit: Charges::unit(scene),
            charge_scale: Charges::usual_size(scene) * 2.0,
            axes: if scene.model == Model::TwoD { 2 } else { 3 },
        }
    }

    pub fn position(&self, ui: &mut Ui, name: &str, at: &mut DVec3) -> bool {
        widgets::vector(ui, name, at, self.axes, self.units.length.symbol(), self.length_scale)
    }

    /// A vector of any other quantity.
    pub fn vector(
        &self,
        ui: &mut Ui,
        name: &str,
        value: &mut DVec3,
        unit: &str,
        scale: f64,
    ) -> bool {
        widgets::vector(ui, name, value, self.axes, unit, scale)
    }

    /// A vector that is never zero.
    pub fn direction(&self, ui: &mut Ui, name: &str, direction: &mut DVec3) -> bool {
        let mut edited = *direction;
        let changed =
            self.vector(ui, name, &mut edited, "", 1.0) && edited.try_normalize().is_some();
        if changed {
            *direction = edited;
        }
        changed
    }

    /// A length that is always positive.
    pub fn size(&self, ui: &mut Ui, name: &str, size: &mut f64) -> bool {
        let (unit, scale) = (self.units.length.symbol(), self.length_scale);
        widgets::number_in(ui, name, size, unit, scale, scale * 1e-3..=scale * 1e9)
    }

    pub fn charge(&self, ui: &mut Ui, name: &str, q: &mut f64) -> bool {
        widgets::number(ui, name, q, &self.charge_unit, self.charge_scale)
    }
}
