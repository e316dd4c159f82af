//! The input fields that the objects' forms share.

use compute::scene::{Model, Units};
use document::notation;
use document::objects::Charges;
use egui::Ui;
use glam::DVec3;

use crate::editor::{Editor, snap_step};
use crate::ui::widgets;

/// Fields in a scene's units, that drag at a speed to suit the view.
pub struct Fields {
    pub model: Model,
    units: Units,
    length_scale: f64,
    charge_unit: String,
    charge_scale: f64,
    pub axes: usize,
}

impl Fields {
    pub fn of(editor: &Editor) -> Self {
        let scene = &editor.document().scene;
        Self {
            model: scene.model,
            units: scene.units,
            length_scale: snap_step(&editor.view()) * 4.0,
            charge_unit: notation::charge_unit(scene),
            charge_scale: Charges::default_magnitude(scene) * 2.0,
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
        if !self.vector(ui, name, &mut edited, "", 1.0) {
            return false;
        }
        if edited.try_normalize().is_none() {
            widgets::refuse(ui, "A direction can't be zero. Set another component first.");
            return false;
        }
        *direction = edited;
        true
    }

    /// A length of either sign.
    pub fn length(&self, ui: &mut Ui, name: &str, length: &mut f64) -> bool {
        widgets::number(ui, name, length, self.units.length.symbol(), self.length_scale)
    }

    /// A length that is always positive.
    pub fn size(&self, ui: &mut Ui, name: &str, size: &mut f64) -> bool {
        widgets::size(ui, name, size, self.units.length.symbol(), self.length_scale)
    }

    /// A charge that is a point in every model, and so is never for each metre.
    pub fn point_charge(&self, ui: &mut Ui, name: &str, q: &mut f64) -> bool {
        widgets::number(ui, name, q, self.units.charge.symbol(), self.charge_scale)
    }

    pub fn charge(&self, ui: &mut Ui, name: &str, q: &mut f64) -> bool {
        widgets::number(ui, name, q, &self.charge_unit, self.charge_scale)
    }
}
