//! The form with the exact values of what is selected.

use compute::scene::Model;
use document::notation::number;
use document::objects::{Charges, ObjectId, Rulers};
use egui::{Align, Layout, Margin, RichText, Ui};
use figure::canvas::text::characters;
use figure::layers::instruments::flux;
use figure::layers::thermal_text;

use crate::editor::{Editor, plot_subject};
use crate::numbers;
use crate::ui::actions::commands;
use crate::ui::objects::{self, Fields};
use crate::ui::panels::menus::command_button;
use crate::ui::state::AppState;
use crate::ui::widgets::{self, IconButton};
use crate::ui::{icons, theme};

/// Sums over a larger selection would slow every frame.
const MAX_SUMMED: usize = 100_000;

pub fn show(app: &mut AppState, ui: &mut Ui) {
    let Some(&first) = app.editor.draft.selection().first() else { return };
    let frame = theme::raised(ui);
    ui.add_space(4.0);
    frame.inner_margin(Margin { left: 10, right: 10, top: 6, bottom: 10 }).show(ui, |ui| {
        ui.horizontal(|ui| header(app, ui, first));
        if std::mem::take(&mut app.panels.focus_selection) {
            // With nothing focused, "next" is the first field that follows.
            ui.memory_mut(|memory| {
                memory.stop_text_input();
                memory.move_focus(egui::FocusDirection::Next);
            });
        }
        match *app.editor.draft.selection() {
            [] => {}
            [only] => {
                ui.push_id(only, |ui| one(ui, &mut app.editor, only));
                below_form(app, ui, only);
            }
            _ => several(ui, &mut app.editor),
        }
        // A request that this form had no field for must not wait for a later one.
        widgets::focus_number(ui, &[]);
    });
}

fn header(app: &mut AppState, ui: &mut Ui, first: ObjectId) {
    let title = match app.editor.draft.selection().len() {
        1 => first.name(app.editor.document()),
        count => numbers::count(count, "object"),
    };
    ui.label(RichText::new(title).font(theme::semibold(13.5)));
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let mut buttons =
            vec![(&commands::DELETE, icons::DELETE), (&commands::DUPLICATE, icons::DUPLICATE)];
        buttons.extend(app.editor.draft.can_flip().then_some((&commands::FLIP, icons::FLIP)));
        for button in buttons {
            command_button(app, ui, button, "", |button| button.height(26.0));
        }
    });
}

fn one(ui: &mut Ui, editor: &mut Editor, object: ObjectId) {
    let mut position = object.position(editor.document());
    if Fields::of(editor).position(ui, "Position", &mut position) {
        editor.draft.move_selection(|_, _| position);
    }
    if object.exists_in(editor.document()) {
        (objects::entry_of(object).form)(ui, editor, object.index);
        super::places::of_object(ui, editor, object);
    }
}

fn several(ui: &mut Ui, editor: &mut Editor) {
    let (fields, document, selection) =
        (Fields::of(editor), editor.document(), editor.draft.selection());
    if selection.len() > MAX_SUMMED {
        let advice = "Drag any of them, or use the arrow keys, to move them all.";
        return widgets::small_print(ui, advice);
    }
    let sum: glam::DVec3 = selection.iter().map(|object| object.position(document)).sum();
    let centre = sum / selection.len() as f64;
    let sizes: Vec<_> =
        editor.draft.selected_charges().map(|index| document.scene.charges[index].q).collect();
    let total = Charges::amount(&document.scene, sizes.iter().sum());

    let mut moved = centre;
    if fields.position(ui, "Centre", &mut moved) {
        editor.draft.move_selection(|_, at| at + (moved - centre));
    }
    let Some(&first) = sizes.first() else { return };
    let mut each = first;
    if sizes.iter().all(|&q| q == first) && fields.charge(ui, "Each charge", &mut each) {
        editor.draft.change_selected_charges(|_| each);
    }
    widgets::readout(ui, "Total charge", &total);
}

/// What follows the form of the selected object.
fn below_form(app: &mut AppState, ui: &mut Ui, object: ObjectId) {
    if app.editor.document().scene.is_on_grid() {
        object.index_in::<Charges>().into_iter().for_each(|atom| at_atom(ui, &app.editor, atom));
    } else if app.editor.draft.selected_source().is_some() {
        source_readings(ui, &mut app.editor);
    }
    let is_ruler = object.index_in::<Rulers>().is_some();
    if plot_subject(app.editor.document(), object).is_some() {
        let name = if is_ruler { "Show a large plot" } else { "Plot its surface charge" };
        widgets::switch(ui, name, &mut app.editor.instruments.plot.is_open);
    }
    if is_ruler {
        let explanation = "The potential and the field at 1,001 points along the ruler.";
        let button = (&commands::EXPORT_RULER, icons::EXPORT);
        command_button(app, ui, button, explanation, IconButton::captioned);
    }
}

/// The field of all else at an atom in water.
fn at_atom(ui: &mut Ui, editor: &Editor, atom: usize) {
    let field = editor.tracing.field().filter(|it| it.scene().charges.len() <= MAX_SUMMED);
    let Some((field, sample)) = field.and_then(|it| Some((it, it.at_charge(atom)?))) else {
        return;
    };
    let potential = thermal_text(sample.potential, field.scene().solvent.thermal_voltage());
    widgets::section(ui, "At it, without its own field");
    widgets::readout(ui, "Field", &format!("{} MV/cm", number(sample.field.length() / 1e8, 3)));
    widgets::readout(ui, "Potential", &potential);
}

fn source_readings(ui: &mut Ui, editor: &mut Editor) {
    let mut is_followed = editor.draft.followed_source() == editor.draft.selected_source();
    if widgets::switch(ui, "Show readings in the picture", &mut is_followed).changed() {
        editor.draft.toggle_follow();
    }
    let Some(reading) = editor.instruments.source_reading(&editor.draft) else { return };
    let document = editor.document();
    if !reading.fractions.is_empty() {
        widgets::section(ui, "Where its flux goes");
    }
    for (name, value) in flux::rows(document, reading) {
        widgets::readout(ui, &characters(&name), &value);
    }
    if document.scene.model == Model::Slice && reading.fractions.len() > 1 {
        widgets::small_print(
            ui,
            "These are fractions of the flux in space. The lines of a slice may divide otherwise.",
        );
    }
    widgets::section(ui, flux::FORCE_TITLE);
    for (name, value) in flux::force_rows(document, reading) {
        widgets::readout(ui, &characters(&name), &value);
    }
}
