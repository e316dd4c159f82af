//! Notes, arrows, dimensions, axes and the styles of single lines.

use compute::scene::Model;
use document::Document;
use document::annotations::{Arrows, Axes, Dimension, LineLook, LineStyle, Note, Point, Tip};
use document::objects::{AxisSets, Dimensions, LineStyles, Notes, ObjectId, add};
use egui::{Key, Ui};
use glam::DVec3;

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::placement::{PlaceFn, Placement};
use crate::editor::{Editor, snap_step};
use crate::ui::icons::Icon;
use crate::ui::icons::Mark::{Arc, Dot, Line};
use crate::ui::widgets;

/// A new note's text, which is selected so that typing replaces it.
pub const NEW_NOTE: &str = "Note";

const NOTE: Icon = &[
    Line(&[[5.5, 8.], [5.5, 5.], [18.5, 5.], [18.5, 8.]]),
    Line(&[[12., 5.], [12., 19.]]),
    Line(&[[9., 19.], [15., 19.]]),
];
const LEADER: Icon = &[
    Line(&[[12., 4.], [21., 4.]]),
    Line(&[[16.5, 4.], [16.5, 12.]]),
    Line(&[[12., 12.], [4., 20.]]),
    Line(&[[4., 14.5], [4., 20.], [9.5, 20.]]),
];
const ARROW: Icon = &[Line(&[[5., 19.], [19., 5.]]), Line(&[[11.5, 5.], [19., 5.], [19., 12.5]])];
const LENGTH: Icon = &[
    Line(&[[3., 6.], [3., 18.]]),
    Line(&[[21., 6.], [21., 18.]]),
    Line(&[[5., 12.], [19., 12.]]),
    Line(&[[8., 9.], [5., 12.], [8., 15.]]),
    Line(&[[16., 9.], [19., 12.], [16., 15.]]),
];
const ANGLE: Icon = &[Line(&[[16., 5.], [4., 19.], [21., 19.]]), Arc([4., 19.], 11., [311., 360.])];
const AXES: Icon = &[
    Line(&[[6., 3.], [6., 18.], [21., 18.]]),
    Line(&[[3., 6.], [6., 3.], [9., 6.]]),
    Line(&[[18., 15.], [21., 18.], [18., 21.]]),
];
const LINE_STYLE: Icon =
    &[Arc([12., 22.], 13., [218., 245.]), Arc([12., 22.], 13., [295., 322.]), Dot([12., 9.], 2.6)];

const fn tool(name: &'static str, icon: Icon, explanation: &'static str, place: PlaceFn) -> Tool {
    Tool { name, explanation, icon, sign: 0.0, key: None, group: Some("Annotations"), place }
}

pub const NOTES: Entry = Entry {
    index_of: ObjectId::index_in::<Notes>,
    tools: &[
        Tool {
            key: Some(Key::M),
            ..tool(
                "Note",
                NOTE,
                "Click to write a note. Maths goes between dollars.",
                |document, placement| {
                    add::<Notes>(
                        document,
                        Note { text: NEW_NOTE.into(), at: placement.at, ..Note::default() },
                    )
                },
            )
        },
        tool(
            "Note with arrow",
            LEADER,
            "Click what the note should point at.",
            |document, Placement { at, size }| {
                // The text goes towards the middle of the view, where it is sure to be seen.
                let middle = document.camera.map_or(at, |camera| camera.target);
                let inwards = (middle - at).signum().with_z(0.0);
                let (text, arrow_to) = (NEW_NOTE.into(), Some(Point(at)));
                add::<Notes>(
                    document,
                    Note { text, at: at + inwards * size, arrow_to, ..Note::default() },
                )
            },
        ),
        tool(
            "Arrow",
            ARROW,
            "Drag from the arrow's tail to its tip.",
            |document, Placement { at, size }| {
                add::<Notes>(
                    document,
                    Note { at, arrow_to: Some(Point(at + DVec3::X * size)), ..Note::default() },
                )
            },
        ),
    ],
    icon: |document, index| match &document.annotations.notes[index] {
        Note { arrow_to: None, .. } => (NOTE, 0.0),
        Note { text, .. } => (if text.is_empty() { ARROW } else { LEADER }, 0.0),
    },
    main_value: &["Text"],
    form: note_form,
};

pub const DIMENSIONS: Entry = Entry {
    index_of: ObjectId::index_in::<Dimensions>,
    tools: &[
        tool(
            "Length",
            LENGTH,
            "Drag between two points to mark their distance.",
            |document, Placement { at, size }| {
                add::<Dimensions>(
                    document,
                    Dimension { from: at, to: at + DVec3::X * 2.0 * size, ..Dimension::default() },
                )
            },
        ),
        tool(
            "Angle",
            ANGLE,
            "Drag from the angle's vertex along one arm. Then drag the other's end.",
            place_angle,
        ),
    ],
    icon: |document, index| {
        (if document.annotations.dimensions[index].vertex.is_some() { ANGLE } else { LENGTH }, 0.0)
    },
    main_value: &["Label"],
    form: dimension_form,
};

pub const AXIS_SETS: Entry = Entry {
    index_of: ObjectId::index_in::<AxisSets>,
    tools: &[tool(
        "Axes",
        AXES,
        "Click to place the origin of labelled axes.",
        |document, Placement { at, size }| {
            let depth = if document.scene.model == Model::ThreeD { 1.0 } else { 0.0 };
            add::<AxisSets>(
                document,
                Axes { at, lengths: DVec3::new(1.0, 1.0, depth) * 2.0 * size, ..Axes::default() },
            )
        },
    )],
    icon: |_, _| (AXES, 0.0),
    main_value: &["Label of x"],
    form: axes_form,
};

pub const LINE_STYLES: Entry = Entry {
    index_of: ObjectId::index_in::<LineStyles>,
    tools: &[tool(
        "Style a line",
        LINE_STYLE,
        "Click a field line to emphasise, dash or hide it.",
        |document, placement| {
            let last = document.annotations.line_styles.last();
            let look = last.map_or(LineLook::Emphasised, |style| style.look);
            add::<LineStyles>(document, LineStyle { near: placement.at, look })
        },
    )],
    icon: |_, _| (LINE_STYLE, 0.0),
    main_value: &["Position x"],
    form: line_form,
};

fn place_angle(document: &mut Document, Placement { at, size }: Placement) -> ObjectId {
    let [from, to] = [DVec3::X * 2.0, DVec3::new(1.0, 1.5, 0.0)].map(|arm| at + arm * size);
    let (vertex, arrows) = (Some(Point(at)), Arrows::None);
    add::<Dimensions>(
        document,
        Dimension { from, to, vertex, arrows, dashed: true, ..Dimension::default() },
    )
}

fn note_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (fields, step) = (Fields::of(editor), snap_step(&editor.view()));
    editor.draft.edit_object::<Notes>(index, |note| {
        widgets::markup_area(ui, "Text", &mut note.text, r"Text, with maths such as $\vec E$");
        let mut has_arrow = note.arrow_to.is_some();
        if widgets::switch(ui, "Arrow", &mut has_arrow).changed() {
            note.arrow_to = has_arrow.then(|| Point(note.at - DVec3::new(2.0, 2.0, 0.0) * step));
        }
        let Some(Point(tip)) = &mut note.arrow_to else { return };
        fields.position(ui, "Tip", tip);
        let tips = [(Tip::Arrow, "Arrowhead", ""), (Tip::Dot, "Dot", ""), (Tip::None, "Plain", "")];
        widgets::segmented(ui, &mut note.tip, &tips);
        widgets::switch(ui, "Dashed", &mut note.dashed);
    });
}

fn dimension_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (fields, document) = (Fields::of(editor), editor.document());
    let value = Dimensions::value(&document.annotations.dimensions[index], &document.scene);
    let (unit, scale) = (document.scene.units.length.symbol(), snap_step(&editor.view()) * 4.0);
    editor.draft.edit_object::<Dimensions>(index, |dimension| {
        let is_angle = dimension.vertex.is_some();
        widgets::label_field(ui, "Label", &mut dimension.label, &value);
        if is_angle {
            fields.position(ui, "Start", &mut dimension.from);
        }
        fields.position(ui, "End", &mut dimension.to);
        widgets::number(
            ui,
            if is_angle { "Radius" } else { "Offset" },
            &mut dimension.offset,
            unit,
            scale,
        );
        let arrows =
            [(Arrows::Both, "Two heads", ""), (Arrows::End, "One", ""), (Arrows::None, "None", "")];
        widgets::segmented(ui, &mut dimension.arrows, &arrows);
        widgets::switch(ui, if is_angle { "Dashed arms" } else { "Dashed" }, &mut dimension.dashed);
        widgets::readout(ui, "Measures", &value);
    });
}

fn axes_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    editor.draft.edit_object::<AxisSets>(index, |axes| {
        fields.position(ui, "Lengths", &mut axes.lengths);
        for (k, name) in ["x", "y", "z"].into_iter().enumerate().take(fields.axes) {
            let mut label = axes.label(k).to_owned();
            if widgets::label_field(ui, &format!("Label of {name}"), &mut label, "None") {
                axes.labels = (0..3).map(|axis| axes.label(axis).to_owned()).collect();
                axes.labels[k] = label;
            }
        }
        widgets::switch(ui, "Both ways", &mut axes.both_ways);
        widgets::switch(ui, "Ticks", &mut axes.ticks);
    });
}

fn line_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    editor.draft.edit_object::<LineStyles>(index, |style| {
        let looks = [
            (LineLook::Emphasised, "Emphasise", ""),
            (LineLook::Dashed, "Dash", ""),
            (LineLook::Hidden, "Hide", ""),
        ];
        widgets::segmented(ui, &mut style.look, &looks);
    });
    widgets::small_print(ui, "This applies to the line that passes nearest to the point.");
    if !figure::render::is_stroked(editor.document(), editor.tracing.line_count()) {
        let text = "Single lines can be styled only in the Auto look, among few lines and charges.";
        widgets::note(ui, crate::editor::Severity::Warning, text);
    }
}
