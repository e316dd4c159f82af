//! The places of labels, cards and legends as numbers, which lets the keyboard move them.

use document::moved::Owner;
use document::objects::ObjectId;
use egui::{Button, Ui};
use figure::canvas::Placing;
use figure::layers::placement::Placed;
use glam::Vec2;

use crate::editor::Editor;
use crate::ui::widgets;

/// The labels and cards of one object.
pub fn of_object(ui: &mut Ui, editor: &mut Editor, object: ObjectId) {
    for placed in movable(editor, Some(object)) {
        let part = Owner::of(&placed.name).map_or("", |(_, part)| part);
        form(ui, editor, &format!("Place of {part}"), &placed);
    }
}

/// Whatever belongs to no one object, chosen from a list.
pub fn of_picture(ui: &mut Ui, editor: &mut Editor) {
    let (all, id) = (movable(editor, None), ui.make_persistent_id("chosen float"));
    let has_moved = !editor.document().annotations.moved.0.is_empty();
    if all.is_empty() && !has_moved {
        return;
    }
    widgets::section(ui, "Places");
    let mut chosen: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    if let Some(placed) = all.iter().find(|placed| placed.name == chosen).or(all.first()) {
        let names: Vec<_> = all.iter().map(|placed| widgets::sentence(&placed.name)).collect();
        let options: Vec<_> =
            all.iter().zip(&names).map(|(it, name)| (it.name.clone(), &**name)).collect();
        chosen.clone_from(&placed.name);
        widgets::choice(ui, "Move", &mut chosen, &options);
        ui.data_mut(|data| data.insert_temp(id, chosen));
        form(ui, editor, "Place", placed);
    }
    if ui.add_enabled(has_moved, Button::new("Place everything automatically")).clicked() {
        editor.draft.edit(|document| document.annotations.moved.0.clear());
    }
}

fn movable(editor: &Editor, owner: Option<ObjectId>) -> Vec<Placed> {
    let placed = editor.viewport.placed.iter().filter(|placed| placed.placing != Placing::Pinned);
    placed.filter(|placed| ObjectId::owning(&placed.name) == owner).cloned().collect()
}

fn form(ui: &mut Ui, editor: &mut Editor, title: &str, placed: &Placed) {
    let saved = editor.document().annotations.moved.0.get(&placed.name).copied();
    let mut place = saved.unwrap_or_else(|| placed.place_after(Vec2::ZERO)).extend(0.0);
    let (name, scale) = (placed.name.clone(), 100.0 * placed.place_per_point());
    ui.push_id(&placed.name, |ui| {
        if widgets::vector(ui, title, &mut place, 2, "", scale) {
            editor
                .draft
                .edit(|document| document.annotations.moved.0.insert(name, place.truncate()));
        } else if saved.is_some() && ui.button("Place automatically").clicked() {
            editor.draft.edit(|document| document.annotations.moved.0.remove(&name));
        }
    });
}
