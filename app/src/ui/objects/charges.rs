//! Point charges.

use compute::scene::Charge;
use document::Document;
use document::objects::{Charges, ObjectId, add};
use egui::{Key, Ui};

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::Editor;
use crate::editor::placement::Placement;
use crate::ui::{icons, widgets};

pub const ENTRY: Entry = Entry {
    index_of: ObjectId::index_in::<Charges>,
    tools: &[
        Tool {
            name: "Positive charge",
            explanation: "Click to place a positive charge. Field lines leave it.",
            icon: icons::POSITIVE,
            sign: 1.0,
            key: Some(Key::P),
            group: None,
            place: |document, placement| place(document, placement, 1.0),
        },
        Tool {
            name: "Negative charge",
            explanation: "Click to place a negative charge. Field lines end on it.",
            icon: icons::NEGATIVE,
            sign: -1.0,
            key: Some(Key::N),
            group: None,
            place: |document, placement| place(document, placement, -1.0),
        },
    ],
    icon: |document, index| {
        let q = document.scene.charges[index].q;
        let signed = if q < 0.0 { icons::NEGATIVE } else { icons::POSITIVE };
        (if q == 0.0 { icons::NEUTRAL } else { signed }, q)
    },
    main_value: &["Charge"],
    form,
};

fn place(document: &mut Document, placement: Placement, sign: f64) -> ObjectId {
    let q = sign * Charges::default_magnitude(&document.scene);
    add::<Charges>(document, Charge { at: placement.at, q })
}

fn form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    editor.draft.edit_object::<Charges>(index, |charge| {
        fields.charge(ui, "Charge", &mut charge.q);
    });
    let mut label = editor.document().labels.get(index).unwrap_or_default().to_owned();
    if widgets::label_field(ui, "Label", &mut label, "None") {
        editor.draft.edit(|document| document.labels.set(index, &label));
    }
}
