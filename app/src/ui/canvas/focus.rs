//! Keyboard focus on the canvas: objects that Tab reaches and screen readers name.

use document::objects::ObjectId;
use document::{Document, notation};
use egui::{Id, Key, Pos2, Rect, Role, Sense, Ui, WidgetInfo};
use glam::Vec2;

use crate::editor::Draft;
use crate::ui::paint::on_screen;
use crate::ui::state::AppState;

/// Only so many objects either side of the selected one are offered at a time.
const NEIGHBOURS: usize = 40;

/// The object that has the keyboard focus.
#[derive(Default)]
pub struct ObjectFocus(Option<ObjectId>);

impl ObjectFocus {
    /// Puts objects in the Tab order and in the accessibility tree.
    pub fn offer_objects(&mut self, ui: &mut Ui, origin: Pos2, app: &mut AppState) {
        if std::mem::take(&mut app.input.wants_focus) {
            ui.memory_mut(|memory| memory.stop_text_input());
        }
        let (draft, document, view) = (&app.editor.draft, app.editor.document(), app.editor.view());
        let anchor = draft.selection().first().map_or(0, |object| object.ordinal(document));
        let offered = ObjectId::all_from(document, anchor.saturating_sub(NEIGHBOURS));
        let before = self.0.take();
        for object in offered.take(2 * NEIGHBOURS + 1) {
            let centre = view.project(object.position(document)).map_or(Vec2::ZERO, |seen| seen.at);
            let rect = Rect::from_center_size(on_screen(origin, centre), egui::Vec2::splat(24.0));
            let response = ui.interact(rect, widget_id(object), Sense::focusable_noninteractive());
            response.widget_info(|| {
                let name = accessible_name(document, object);
                WidgetInfo::selected(Role::ListBoxOption, true, draft.is_selected(object), name)
            });
            self.0 = response.has_focus().then_some(object).or(self.0);
        }
        if let Some(object) = self.0.filter(|_| self.0 != before) {
            app.editor.select_and_reveal(object);
            (app.input.selected_by_keyboard, app.input.touched) = (true, true);
        }
        self.follow_selection(ui, &app.editor.draft);
    }

    /// However the selection changed, Tab goes on from there.
    fn follow_selection(&mut self, ui: &Ui, draft: &Draft) {
        let tabbing = ui.input(|input| input.key_pressed(Key::Tab));
        let in_panels = self.0.is_none() && ui.memory(|memory| memory.focused().is_some());
        if !(tabbing || in_panels || self.0.is_some_and(|object| draft.is_selected(object))) {
            self.0 = draft.selection().first().copied();
            ui.memory_mut(|memory| match self.0 {
                Some(object) => memory.request_focus(widget_id(object)),
                None => memory.stop_text_input(),
            });
        }
    }

    /// Whether `focus` is on a control, and not on an object.
    pub fn is_elsewhere(&self, focus: Option<Id>) -> bool {
        focus.is_some() && focus != self.0.map(widget_id)
    }
}

fn widget_id(object: ObjectId) -> Id {
    Id::unique(("canvas object", object))
}

fn accessible_name(document: &Document, object: ObjectId) -> String {
    let (detail, at) = (object.detail(document), notation::point(object.position(document)));
    let detail =
        if detail.is_empty() || detail == at { String::new() } else { format!(", {detail}") };
    format!("{}{detail}, at {at} {}", object.name(document), document.scene.units.length.symbol())
}
