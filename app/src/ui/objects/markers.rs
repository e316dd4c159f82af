//! Pinned lines and probes.

use compute::field::Accuracy;
use document::objects::{ObjectId, Pins, Probes, add};
use document::{estimates, notation};
use egui::{Key, Ui};

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::Editor;
use crate::ui::{icons, widgets};

pub const PINS: Entry = Entry {
    index_of: ObjectId::index_in::<Pins>,
    tools: &[Tool {
        name: "Pin a line",
        explanation: "Click to draw the field line through a point. It stays there as charges move.",
        icon: icons::PIN,
        sign: 0.0,
        key: Some(Key::L),
        group: None,
        place: |document, placement| add::<Pins>(document, placement.at),
    }],
    icon: |_, _| (icons::PIN, 0.0),
    main_value: &["Position x"],
    form: |ui, _, _| {
        let text =
            "A line always runs through this point. It is an extra one, and stands for no flux.";
        widgets::small_print(ui, text);
    },
};

pub const PROBES: Entry = Entry {
    index_of: ObjectId::index_in::<Probes>,
    tools: &[Tool {
        name: "Probe",
        explanation: "Click to read the field and the potential at a point.",
        icon: icons::PROBE,
        sign: 0.0,
        key: Some(Key::E),
        group: None,
        place: |document, placement| add::<Probes>(document, placement.at),
    }],
    icon: |_, _| (icons::PROBE, 0.0),
    main_value: &["Position x"],
    form: readings,
};

fn readings(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let Some(field) = editor.tracing.field() else { return };
    let at = editor.document().probes[index];
    let Some(sample) = field.sampler(Accuracy::Exact).at(at) else {
        return widgets::readout(ui, "On a charge", "undefined");
    };
    let reading = estimates::ProbeReading::new(field, at, sample);
    widgets::readout(ui, "Potential", &estimates::si(reading.potential, "V"));
    widgets::readout(ui, "Field strength", &estimates::si(reading.strength, "V/m"));
    let components = ["x", "y", "z"].into_iter().zip(reading.field.to_array());
    for (axis, value) in components.take(Fields::of(editor).axes) {
        widgets::readout(ui, &format!("Field along {axis}"), &notation::si_to(value, "V/m", 4));
    }
}
