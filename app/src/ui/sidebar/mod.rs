//! The panel at the right: the scene and its objects, the layers, and a lecture's steps.

mod bodies;
mod layers;
mod list;
mod scene;
mod selection;
mod steps;

use egui::{Frame, Margin, Panel, ScrollArea, Ui};

use super::theme::Palette;
use super::{Window, widgets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Tab {
    Scene,
    Layers,
    Steps,
}

pub struct Sidebar {
    pub open: bool,
    tab: Tab,
    /// Whether the selection's first field should take the keyboard.
    wants_focus: bool,
    capacitance: bodies::Capacitance,
}

impl Default for Sidebar {
    fn default() -> Self {
        Self {
            open: true,
            tab: Tab::Scene,
            wants_focus: false,
            capacitance: bodies::Capacitance::default(),
        }
    }
}

impl Sidebar {
    pub fn focus_selection(&mut self) {
        (self.open, self.tab, self.wants_focus) = (true, Tab::Scene, true);
    }
}

impl Window {
    pub(super) fn sidebar(&mut self, ui: &mut Ui) {
        if !self.sidebar.open {
            return;
        }
        let frame = Frame::new().fill(Palette::of(ui).panel);
        Panel::right("sidebar").frame(frame).resizable(false).exact_size(304.0).show(ui, |ui| {
            let margin = Margin { left: 14, right: 14, top: 12, bottom: 0 };
            Frame::new().inner_margin(margin).show(ui, |ui| {
                let tabs = [
                    (Tab::Scene, "Scene", ""),
                    (Tab::Layers, "Layers", ""),
                    (Tab::Steps, "Steps", ""),
                ];
                widgets::segmented(ui, &mut self.sidebar.tab, &tabs);
            });
            let area = ScrollArea::vertical().id_salt(self.sidebar.tab).auto_shrink(false);
            area.content_margin(Margin { top: 4, bottom: 14, ..margin }).show(ui, |ui| match self
                .sidebar
                .tab
            {
                Tab::Scene => self.scene_tab(ui),
                Tab::Layers => layers::show(ui, &mut self.editor),
                Tab::Steps => steps::show(ui, &mut self.editor),
            });
        });
    }

    /// The list comes first, so that it holds still under the pointer as the selection changes.
    fn scene_tab(&mut self, ui: &mut Ui) {
        ui.push_id("about", |ui| scene::about(ui, &self.editor));
        ui.push_id("list", |ui| list::show(ui, &mut self.editor));
        ui.push_id("selection", |ui| selection::show(self, ui));
        ui.push_id("bodies", |ui| {
            bodies::show(ui, &self.editor, &mut self.sidebar.capacitance, &mut self.relaxation)
        });
        ui.push_id("settings", |ui| scene::settings(ui, &mut self.editor));
    }
}
