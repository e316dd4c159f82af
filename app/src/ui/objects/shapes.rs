//! Charged rods, rings, discs and plates.

use compute::scene::{Form, Model, Shape};
use egui::Ui;
use glam::DVec3;

use super::{Entry, Fields, Tool};
use crate::document::Document;
use crate::editor::objects::{Charges, Shapes};
use crate::editor::{Editor, Item, ObjectId, Place};
use crate::ui::icons::{self, Icon};
use crate::ui::widgets;

pub const ENTRY: Entry = Entry {
    index_of: ObjectId::index_in::<Shapes>,
    tools: &[
        tool("Rod", icons::ROD, "Click to place an evenly charged rod.", |document, spot| {
            place(document, spot.at, Form::Rod { length: 2.0 * spot.size }, DVec3::X)
        }),
        tool("Ring", icons::RING, "Click to place an evenly charged ring.", |document, spot| {
            place(document, spot.at, Form::Ring { radius: spot.size }, DVec3::X)
        }),
        tool("Disc", icons::DISC, "Click to place an evenly charged disc.", |document, spot| {
            place(document, spot.at, Form::Disc { radius: spot.size }, DVec3::X)
        }),
        tool("Plate", icons::PLATE, "Click to place an evenly charged plate.", |document, spot| {
            let side = 2.0 * spot.size;
            place(document, spot.at, Form::Plate { width: side, depth: side }, DVec3::Y)
        }),
    ],
    icon: |document, index| {
        let shape = document.scene.shapes[index];
        let icon = match shape.form {
            Form::Rod { .. } => icons::ROD,
            Form::Ring { .. } => icons::RING,
            Form::Disc { .. } => icons::DISC,
            Form::Plate { .. } => icons::PLATE,
        };
        (icon, shape.q)
    },
    form,
};

const fn tool(name: &'static str, icon: Icon, explanation: &'static str, place: Place) -> Tool {
    Tool { name, explanation, icon, sign: 0.0, key: None, group: Some("Charged shapes"), place }
}

fn place(document: &mut Document, at: DVec3, form: Form, axis: DVec3) -> ObjectId {
    let q = Charges::usual_size(&document.scene);
    Shapes::add(document, Shape { form, q, at, axis })
}

fn form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    let endless = fields.model == Model::TwoD;
    editor.edit_object::<Shapes>(index, |shape| {
        if !(endless && shape.form.is_round()) {
            let along = matches!(shape.form, Form::Rod { .. });
            fields.direction(ui, if along { "Direction" } else { "Normal" }, &mut shape.axis);
        }
        fields.charge(ui, "Charge", &mut shape.q);
        match &mut shape.form {
            Form::Rod { length } => fields.size(ui, "Length", length),
            Form::Ring { radius } | Form::Disc { radius } => fields.size(ui, "Radius", radius),
            Form::Plate { width, depth } => {
                fields.size(ui, "Width", width) | (!endless && fields.size(ui, "Depth", depth))
            }
        };
    });
    if endless {
        widgets::small_print(
            ui,
            "In the 2D model this is a cut through something endless along z.",
        );
    }
}
