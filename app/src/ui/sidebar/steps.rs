//! Writing the steps of a lecture.

use egui::{Align, Frame, Layout, Margin, RichText, TextEdit, Ui};

use crate::editor::Editor;
use crate::limits::MAX_STEPS;
use crate::ui::icons::{self, Icon};
use crate::ui::theme::{self, Palette};
use crate::ui::widgets::{self, IconButton};

/// A button on a step's card: its icon, its name, and what it does to the step of a number.
type Action = (Icon, &'static str, fn(&mut Editor, usize));

const ACTIONS: [Action; 6] = [
    (icons::DELETE, "Delete", |editor, number| {
        drop(editor.edit(|document| document.steps.remove(number)))
    }),
    (icons::DOWN, "Move down", |editor, number| swap_with_previous(editor, number + 1)),
    (icons::UP, "Move up", swap_with_previous),
    (icons::RETAKE, "Replace with the present picture", Editor::retake_step),
    (icons::EYE, "Show on the canvas", Editor::load_step),
    (icons::LECTURE, "Lecture from here", Editor::start_lecture),
];

fn swap_with_previous(editor: &mut Editor, number: usize) {
    if (1..editor.document().steps.len()).contains(&number) {
        editor.edit(|document| document.steps.swap(number - 1, number));
    }
}

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.add_space(4.0);
    widgets::small_print(
        ui,
        "A step keeps the objects, the view and the layers as they are now. In a lecture, the \
         arrow keys or a clicker glide from one to the next.",
    );
    let count = editor.document().steps.len();
    let palette = Palette::of(ui);
    let frame = Frame::new().fill(palette.raised).stroke((1.0, palette.border)).corner_radius(9);
    let frame = frame.inner_margin(Margin { left: 10, right: 8, top: 4, bottom: 8 });
    let mut chosen = None;
    for number in 0..count {
        let action =
            ui.push_id(number, |ui| frame.show(ui, |ui| card(ui, editor, number)).inner).inner;
        chosen = chosen.or(action.map(|action| (action, number)));
    }
    if let Some((action, number)) = chosen {
        action(editor, number);
    }
    let add = IconButton::new(icons::ADD, "Add this picture as a step").captioned();
    if ui.add_enabled(count < MAX_STEPS, add).clicked() {
        editor.add_step();
    }
}

fn card(ui: &mut Ui, editor: &mut Editor, number: usize) -> Option<fn(&mut Editor, usize)> {
    let mut chosen = None;
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("Step {}", number + 1)).font(theme::semibold(12.5)));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, name, action) in ACTIONS {
                if ui.add(IconButton::new(icon, name).height(25.0)).clicked() {
                    chosen = Some(action);
                }
            }
        });
    });
    editor.edit_part(
        |document| &mut document.steps[number].caption,
        |caption| {
            let field = TextEdit::multiline(caption).hint_text("Caption").desired_rows(1);
            ui.add(field.desired_width(f32::INFINITY).margin(6))
                .accessible_name(format!("Caption of step {}", number + 1));
        },
    );
    chosen
}
