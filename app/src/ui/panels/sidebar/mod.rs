//! The panel at the right: the scene and its objects, the layers, and a lecture's steps.

mod bodies;
mod colours;
mod layers;
mod list;
mod places;
mod residues;
mod scene;
mod selection;
mod solvent;
mod space;
mod steps;
mod sweep;

use egui::{Frame, Margin, Panel, ScrollArea, Ui};

use super::relaxation::Relaxation;
use crate::ui::state::{AppState, SidebarTab as Tab};
use crate::ui::theme::Palette;
use crate::ui::widgets;

const TABS: [(Tab, &str, &str); 3] =
    [(Tab::Scene, "Scene", ""), (Tab::Layers, "Layers", ""), (Tab::Steps, "Steps", "")];

/// `relaxation` is the floating panel that one of its buttons opens.
pub fn show(app: &mut AppState, ui: &mut Ui, relaxation: &mut Option<Relaxation>) {
    if app.panels.hide_sidebar || app.panels.export {
        return;
    }
    let frame = Frame::new().fill(Palette::of(ui).panel);
    Panel::right("sidebar").frame(frame).resizable(false).exact_size(304.0).show(ui, |ui| {
        let (tab, margin) =
            (&mut app.panels.sidebar_tab, Margin { left: 14, right: 14, top: 12, bottom: 0 });
        // A click takes effect in the next frame, once a field has handed in what was typed.
        let shown = *tab;
        Frame::new().inner_margin(margin).show(ui, |ui| widgets::segmented(ui, tab, &TABS));
        let area = ScrollArea::vertical().id_salt(shown).auto_shrink(false);
        let area = area.content_margin(Margin { top: 4, bottom: 14, ..margin });
        area.show(ui, |ui| match shown {
            Tab::Scene => scene_tab(app, ui, relaxation),
            Tab::Layers => layers::show(ui, &mut app.editor),
            Tab::Steps => steps::show(ui, &mut app.editor),
        });
    });
}

/// The list comes first, so that it holds still under the pointer as the selection changes.
fn scene_tab(app: &mut AppState, ui: &mut Ui, relaxation: &mut Option<Relaxation>) {
    ui.push_id("about", |ui| scene::about(ui, &app.editor));
    let clicked = ui.push_id("list", |ui| list::show(ui, &app.editor)).inner;
    ui.push_id("selection", |ui| selection::show(app, ui));
    // The form goes only once it has handed in what was typed.
    clicked.into_iter().for_each(|object| list::select(ui, &mut app.editor, object));
    ui.push_id("bodies", |ui| bodies::show(ui, &mut app.editor, relaxation));
    ui.push_id("solvent", |ui| solvent::settings(ui, &mut app.editor));
    ui.push_id("residues", |ui| residues::show(ui, &mut app.editor));
    ui.push_id("settings", |ui| scene::settings(ui, &mut app.editor));
    sweep::show(app, ui);
}
