//! Rakes.

use compute::scene::Model;
use compute::seed::{MAX_RAKE_LINES, Rake, RakeKind};
use document::objects::{ObjectId, Rakes, add};
use egui::Ui;
use glam::DVec3;

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::Editor;
use crate::ui::{icons, widgets};

pub const ENTRY: Entry = Entry {
    index_of: ObjectId::index_in::<Rakes>,
    tools: &[Tool {
        name: "Rake",
        explanation: "Click to draw the lines through a row or a ring of points. Drag it to explore.",
        icon: icons::RAKE,
        sign: 0.0,
        key: None,
        group: Some("Instruments"),
        place: |document, new| {
            let rake = match document.scene.model {
                Model::ThreeD => Rake { kind: RakeKind::Ring, axis: DVec3::X, ..Rake::default() },
                Model::Slice | Model::TwoD => Rake::default(),
            };
            add::<Rakes>(document, Rake { at: new.at, radius: new.size / 2.0, ..rake })
        },
    }],
    icon: |_, _| (icons::RAKE, 0.0),
    main_value: &["Radius"],
    form,
};

fn form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    editor.draft.edit_object::<Rakes>(index, |rake| {
        let kinds = [
            (RakeKind::Segment, "Segment", "A row of lines."),
            (RakeKind::Ring, "Ring", "The lines that bound a flux tube."),
            (RakeKind::Disc, "Disc", "A flux tube, with lines inside it too."),
        ];
        widgets::segmented(ui, &mut rake.kind, &kinds);
        let along = rake.kind == RakeKind::Segment;
        fields.direction(ui, if along { "Direction" } else { "Normal" }, &mut rake.axis);
        fields.size(ui, "Radius", &mut rake.radius);
        let mut lines = rake.lines as f64;
        widgets::slider_in(ui, "Lines on it", &mut lines, "", 1.0..=60.0, f64::round);
        rake.lines = (lines.round() as usize).clamp(1, MAX_RAKE_LINES);
    });
    widgets::small_print(ui, "Its lines are extra ones, and stand for no flux.");
}
