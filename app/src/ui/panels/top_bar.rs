//! The bar of menus and main actions.

use egui::{Align, Frame, Key, Layout, Margin, MenuBar, Modifiers, Panel, Sense, Ui, vec2};

use super::menus::{self, command_button};
use crate::ui::actions::commands::{self, MENUS};
use crate::ui::icons;
use crate::ui::state::AppState;
use crate::ui::theme::Palette;
use crate::ui::widgets::{self, IconButton};

pub fn show(app: &mut AppState, ui: &mut Ui) {
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(10, 7));
    Panel::top("top bar").frame(frame).show(ui, |ui| {
        let width = ui.available_width();
        ui.spacing_mut().interact_size.y = 28.0;
        let bar = MenuBar::new().style(|style: &mut egui::Style| {
            egui::menu::menu_style(style);
            style.spacing.button_padding.x = 8.0;
            style.spacing.item_spacing.x = 2.0;
        });
        bar.ui(ui, |ui| {
            let (logo, _) = ui.allocate_exact_size(vec2(32.0, 28.0), Sense::hover());
            icons::paint(ui.painter(), icons::LOGO, logo.center(), 24.0, Palette::of(ui).accent);
            for (name, groups) in MENUS {
                let menu = ui.menu_button(name, |ui| menus::menu(app, ui, groups));
                if ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::F10)) {
                    menu.response.request_focus();
                }
            }
            divider(ui);
            command_button(app, ui, (&commands::UNDO, icons::UNDO), "", |button| button);
            command_button(app, ui, (&commands::REDO, icons::REDO), "", |button| button);
            divider(ui);
            view_controls(app, ui);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| actions(app, ui, width));
        });
    });
}

fn view_controls(app: &mut AppState, ui: &mut Ui) {
    let mut orbit = app.editor.viewport.is_orbit(&app.editor.draft);
    let views = [
        (false, "Plane", "Look straight at the plane. Drag to pan."),
        (true, "Orbit", "Look from any side, in perspective. Drag to turn."),
    ];
    if ui.allocate_ui(vec2(116.0, 28.0), |ui| widgets::segmented(ui, &mut orbit, &views)).inner {
        app.editor.viewport.set_orbit(&mut app.editor.draft, orbit);
    }
    ui.add_space(4.0);
    command_button(app, ui, (&commands::FIT, icons::FIT), "", |button| button);
    let snapping = "Objects land on round coordinates, which get finer as you zoom in.";
    command_button(app, ui, (&commands::SNAP, icons::SNAP), snapping, |button| button);
}

fn actions(app: &mut AppState, ui: &mut Ui, width: f32) {
    let is_wide = width > 900.0;
    let captioned = |button: IconButton<'static>| if is_wide { button.captioned() } else { button };
    if width > 720.0 {
        command_button(app, ui, (&commands::SIDEBAR, icons::SIDEBAR), "", IconButton::quiet);
        command_button(app, ui, (&commands::DARK, icons::THEME), "", IconButton::quiet);
        divider(ui);
    }
    let export = "Save a figure, an animation or the lines as data.";
    command_button(app, ui, (&commands::EXPORT, icons::EXPORT), export, IconButton::primary);
    ui.add_space(4.0);
    let lecture = "Full screen in the projector look. The arrow keys walk through the steps.";
    command_button(app, ui, (&commands::LECTURE, icons::LECTURE), lecture, captioned);
    let presets = "Ready-made scenes and lessons.";
    command_button(app, ui, (&commands::PRESETS, icons::GALLERY), presets, captioned);
}

fn divider(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(13.0, 18.0), Sense::hover());
    ui.painter().vline(rect.center().x, rect.y_range(), ui.visuals().window_stroke);
}
