//! Commands as menu items and buttons.

use egui::{Button, Ui};

use crate::ui::actions::commands::Command;
use crate::ui::icons::{self, Icon};
use crate::ui::state::AppState;
use crate::ui::theme::Palette;
use crate::ui::widgets::IconButton;

pub fn menu(app: &mut AppState, ui: &mut Ui, groups: &[&[Command]]) {
    ui.set_min_width(230.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().button_padding.x = 6.0;
    for (number, group) in groups.iter().enumerate() {
        if number > 0 {
            ui.add(egui::Separator::default().spacing(9.0));
        }
        group.iter().for_each(|command| menu_item(app, ui, command));
    }
}

fn menu_item(app: &mut AppState, ui: &mut Ui, command: &Command) {
    let is_on = command.is_on.map(|is_on| is_on(app));
    let tick = egui::Atom::custom(egui::IdSalt::new("tick"), egui::vec2(12.0, 12.0));
    let item = Button::new((tick, command.name)).shortcut_text(command.keys_text(ui));
    let response = ui.add_enabled((command.enabled)(&app.editor), item);
    response.widget_info(|| egui::WidgetInfo {
        selected: is_on,
        ..egui::WidgetInfo::labeled(egui::Role::MenuItem, response.enabled(), command.name)
    });
    if is_on == Some(true) {
        let centre = response.rect.left_center() + egui::vec2(11.0, 0.0);

        icons::paint(ui.painter(), icons::TICK, centre, 14.0, Palette::of(ui).accent);
    }
    if response.clicked() {
        ui.close();
        app.input.wants_focus = true;
        command.run(app);
    }
}

/// A button for `command`, which `restyle` may change.
pub fn command_button<'a>(
    app: &mut AppState,
    ui: &mut Ui,
    (command, icon): (&Command, Icon),
    explanation: &'a str,
    restyle: impl FnOnce(IconButton<'a>) -> IconButton<'a>,
) {
    let mut button =
        IconButton::new(icon, command.name).explained(explanation, command.keys_text(ui));
    if let Some(is_on) = command.is_on {
        button = button.selected(is_on(app));
    }
    if ui.add_enabled((command.enabled)(&app.editor), restyle(button)).clicked() {
        command.run(app);
    }
}
