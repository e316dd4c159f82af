//! The card with the exact values of what is selected.

use egui::{Align, Frame, Layout, Margin, RichText, Ui};

use crate::editor::objects::Charges;
use crate::editor::{Editor, ObjectId, numbers};
use crate::ui::objects::{self, Fields};
use crate::ui::theme::{self, Palette};
use crate::ui::{Window, commands, icons, instruments, widgets};

/// Sums over a larger selection would slow every frame.
const MOST_SUMMED: usize = 100_000;

pub fn show(window: &mut Window, ui: &mut Ui) {
    let Some(&first) = window.editor.selection().first() else { return };
    let palette = Palette::of(ui);
    let card = Frame::new().fill(palette.raised).stroke((1.0, palette.border)).corner_radius(9);
    ui.add_space(4.0);
    card.inner_margin(Margin { left: 10, right: 10, top: 6, bottom: 10 }).show(ui, |ui| {
        ui.horizontal(|ui| header(window, ui, first));
        if std::mem::take(&mut window.sidebar.wants_focus) {
            // With nothing focused, "next" is the first field that follows.
            ui.memory_mut(|memory| {
                memory.stop_text_input();
                memory.move_focus(egui::FocusDirection::Next);
            });
        }
        match *window.editor.selection() {
            [] => {}
            [only] => {
                ui.push_id(only, |ui| one(ui, &mut window.editor, only));
                instruments::below_form(window, ui);
            }
            _ => several(ui, &mut window.editor),
        }
    });
}

fn header(window: &mut Window, ui: &mut Ui, first: ObjectId) {
    let title = match window.editor.selection().len() {
        1 => first.name(window.editor.document()),
        count => numbers::count(count, "object"),
    };
    ui.label(RichText::new(title).font(theme::semibold(13.5)));
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let mut buttons =
            vec![(&commands::DELETE, icons::DELETE), (&commands::DUPLICATE, icons::DUPLICATE)];
        buttons.extend(window.editor.can_flip().then_some((&commands::FLIP, icons::FLIP)));
        for button in buttons {
            window.command_button(ui, button, "", |button| button.height(26.0));
        }
    });
}

fn one(ui: &mut Ui, editor: &mut Editor, object: ObjectId) {
    let mut position = object.position(editor.document());
    if Fields::of(editor).position(ui, "Position", &mut position) {
        editor.move_selection(|_, _| position);
    }
    if object.exists_in(editor.document()) {
        (objects::entry_of(object).form)(ui, editor, object.index);
    }
}

fn several(ui: &mut Ui, editor: &mut Editor) {
    let (fields, document, selection) = (Fields::of(editor), editor.document(), editor.selection());
    if selection.len() > MOST_SUMMED {
        return widgets::small_print(
            ui,
            "Drag any of them, or use the arrow keys, to move them all.",
        );
    }
    let sum: glam::DVec3 = selection.iter().map(|object| object.position(document)).sum();
    let centre = sum / selection.len() as f64;
    let sizes: Vec<_> =
        editor.selected_charges().map(|index| document.scene.charges[index].q).collect();
    let total = Charges::amount(&document.scene, sizes.iter().sum());

    let mut moved = centre;
    if fields.position(ui, "Centre", &mut moved) {
        editor.move_selection(|_, at| at + (moved - centre));
    }
    let Some(&first) = sizes.first() else { return };
    let mut each = first;
    if sizes.iter().all(|&q| q == first) && fields.charge(ui, "Each charge", &mut each) {
        editor.change_selected_charges(|_| each);
    }
    widgets::readout(ui, "Total charge", &total);
}
