//! Writing the steps of a lecture.

use document::limits::MAX_STEPS;
use document::motion::Timing;
use egui::{Align, Layout, Margin, RichText, Ui};

use crate::editor::Editor;
use crate::editor::lecture::{add_step, load_step, move_step_up, retake_step};
use crate::ui::icons::{self, Icon};
use crate::ui::theme;
use crate::ui::widgets::{self, IconButton};

/// What a button does to the step of a number.
type Action = fn(&mut Editor, usize);

const BUTTONS: [(Icon, &str, Action); 6] = [
    (icons::DELETE, "Delete", |editor, number| {
        drop(editor.draft.edit(|document| document.steps.remove(number)))
    }),
    (icons::DOWN, "Move down", |editor, number| move_step_up(&mut editor.draft, number + 1)),
    (icons::UP, "Move up", |editor, number| move_step_up(&mut editor.draft, number)),
    (icons::RETAKE, "Replace with the present picture", |editor, number| {
        retake_step(&mut editor.draft, &editor.viewport, number)
    }),
    (icons::EYE, "Show on the canvas", |editor, number| {
        load_step(&mut editor.draft, &editor.viewport, number)
    }),
    (icons::LECTURE, "Lecture from here", |editor, number| {
        editor.lecture.start(&mut editor.draft, &editor.viewport, Some(number))
    }),
];

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.add_space(4.0);
    widgets::small_print(
        ui,
        "A step keeps the objects, the view and the layers as they are now. In a lecture, the \
         arrow keys or a clicker move smoothly from one to the next.",
    );
    let count = editor.document().steps.len();
    let frame = theme::raised(ui).inner_margin(Margin { left: 10, right: 8, top: 4, bottom: 8 });
    let mut chosen = None;
    for number in 0..count {
        let action =
            ui.push_id(number, |ui| frame.show(ui, |ui| step(ui, editor, number)).inner).inner;
        chosen = chosen.or(action.map(|action| (action, number)));
    }
    if let Some((action, number)) = chosen {
        action(editor, number);
    }
    let add = IconButton::new(icons::ADD, "Add this picture as a step").captioned();
    if ui.add_enabled(count < MAX_STEPS, add).clicked() {
        add_step(&mut editor.draft, &editor.viewport);
    }
    if editor.lecture.has_picture_outside_steps() {
        saved_picture(ui, editor);
    }
}

fn saved_picture(ui: &mut Ui, editor: &mut Editor) {
    widgets::section(ui, "Saved picture");
    widgets::small_print(
        ui,
        "This lesson was saved with a picture that is in no step. The file keeps it until you \
         save with another such picture on the canvas.",
    );
    if ui.add(IconButton::new(icons::EYE, "Show the saved picture").captioned()).clicked() {
        editor.lecture.load_saved_picture(&mut editor.draft);
    }
}

fn step(ui: &mut Ui, editor: &mut Editor, number: usize) -> Option<Action> {
    let mut chosen = None;
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("Step {}", number + 1)).font(theme::semibold(12.5)));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, name, action) in BUTTONS {
                if ui.add(IconButton::new(icon, name).height(25.0)).clicked() {
                    chosen = Some(action);
                }
            }
        });
    });
    let form = |caption: &mut String| {
        widgets::markup_area(ui, &format!("Caption of step {}", number + 1), caption, "Caption");
    };
    editor.draft.edit_part(|document| &mut document.steps[number].caption, form);
    let form = |timing: &mut Timing| {
        widgets::fold(ui, "Timing", false, |ui| {
            if number > 0 {
                widgets::number_in(ui, "Glide here", &mut timing.glide, "s", 2.0, Timing::SECONDS);
            }
            widgets::number_in(ui, "Hold in a video", &mut timing.hold, "s", 2.0, Timing::SECONDS);
        });
    };
    editor.draft.edit_part(|document| &mut document.steps[number].document.timing, form);
    chosen
}
