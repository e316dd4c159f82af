//! Charged rods, rings, discs and plates.

use compute::scene::{Form, Model, Shape};
use document::Document;
use document::objects::{Charges, ObjectId, Shapes, add};
use egui::Ui;
use glam::DVec3;

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::Editor;
use crate::editor::placement::PlaceFn;
use crate::ui::icons::{self, Icon};
use crate::ui::widgets;

pub const ENTRY: Entry = Entry {
    index_of: ObjectId::index_in::<Shapes>,
    tools: &[
        tool("Rod", icons::ROD, "Click to place an evenly charged rod.", |document, new| {
            place(document, new.at, Form::Rod { length: 2.0 * new.size }, DVec3::X)
        }),
        tool("Ring", icons::RING, "Click to place an evenly charged ring.", |document, new| {
            place(document, new.at, Form::Ring { radius: new.size }, DVec3::X)
        }),
        tool("Disc", icons::DISC, "Click to place an evenly charged disc.", |document, new| {
            place(document, new.at, Form::Disc { radius: new.size }, DVec3::X)
        }),
        tool("Plate", icons::PLATE, "Click to place an evenly charged plate.", |document, new| {
            let side = 2.0 * new.size;
            place(document, new.at, Form::Plate { width: side, depth: side }, DVec3::Y)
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
    main_value: &["Charge"],
    form,
};

const fn tool(name: &'static str, icon: Icon, explanation: &'static str, place: PlaceFn) -> Tool {
    Tool { name, explanation, icon, sign: 0.0, key: None, group: Some("Charged shapes"), place }
}

fn place(document: &mut Document, at: DVec3, form: Form, axis: DVec3) -> ObjectId {
    let q = Charges::default_magnitude(&document.scene);
    add::<Shapes>(document, Shape { form, q, at, axis })
}

fn form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    let endless = fields.model == Model::TwoD;
    editor.draft.edit_object::<Shapes>(index, |shape| {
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
