//! The list of every key, made from the same tables that act on them.

use egui::{Align, Context, Layout, Ui};

use super::modal::{modal, scroll_area};
use crate::ui::actions::commands::MENUS;
use crate::ui::{objects, widgets};

const CANVAS: &[(&str, &str)] = &[
    ("Next or previous object", "Tab  Shift+Tab"),
    ("Move it, or the view", "←  ↑  →  ↓"),
    ("Move in fine steps", "Shift+arrows"),
    ("Move in depth (orbit view)", "PgUp  PgDn"),
    ("Type its exact values", "Enter"),
    ("Place with the active tool", "Enter"),
    ("Cancel, or deselect", "Esc"),
    ("To the menus, and back", "F10  Esc"),
];

const LECTURE: &[(&str, &str)] = &[
    ("Next step", "→  PgDn  Space"),
    ("Previous step", "←  PgUp"),
    ("First or last step", "Home  End"),
    ("Hide or show the answer", "H  B"),
    ("End the lecture", "Esc"),
];

pub fn show(ctx: &Context) -> bool {
    modal(ctx, "Keyboard shortcuts", 860.0, |ui| {
        scroll_area(ui, 0.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing = egui::vec2(28.0, 4.0);
            ui.spacing_mut().interact_size.y = 20.0;
            ui.columns_const(|[first, second, third]| {
                table(first, "Canvas", CANVAS);
                widgets::section(first, "Tools");
                for tool in objects::tools() {
                    tool.key.into_iter().for_each(|key| row(first, tool.name, key.name()));
                }
                let [file, edit, view, help] = MENUS;
                table(third, "Lecture", LECTURE);
                for (ui, menus) in [(second, [file, edit]), (third, [view, help])] {
                    for (name, groups) in menus {
                        widgets::section(ui, name);
                        let commands = groups.iter().copied().flatten();
                        for command in commands.filter(|command| !command.keys.is_empty()) {
                            row(ui, command.name.trim_end_matches('…'), &command.keys_text(ctx));
                        }
                    }
                }
            });
        });
    })
}

fn table(ui: &mut Ui, title: &str, rows: &[(&str, &str)]) {
    widgets::section(ui, title);
    rows.iter().for_each(|(name, keys)| row(ui, name, keys));
}

fn row(ui: &mut Ui, name: &str, keys: &str) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.label(name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            keys.rsplit("  ").for_each(|keys| widgets::key_cap(ui, keys));
        });
    });
}
