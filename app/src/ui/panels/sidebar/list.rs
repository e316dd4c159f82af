//! Every object by name. Only the rows in sight exist, so a million cost no more than ten.

use document::objects::{Charges, ObjectId};
use egui::{Align, Layout, Rect, ScrollArea, Ui, UiBuilder, vec2};
use figure::canvas::text::characters;

use crate::editor::Editor;
use crate::numbers;
use crate::ui::theme::ROW_HEIGHT;
use crate::ui::{objects, widgets};

const VISIBLE_ROWS: usize = 6;
/// Scroll positions are f32, so a longer list is squeezed into this height.
const MAX_HEIGHT: f32 = 8e6;

/// Returns the object whose row was clicked.
pub fn show(ui: &mut Ui, editor: &Editor) -> Option<ObjectId> {
    let count = ObjectId::count_all(editor.document());
    if count == 0 {
        return None;
    }
    widgets::section(ui, &numbers::count(count, "object"));
    let visible = count.min(VISIBLE_ROWS);
    let height = ROW_HEIGHT * visible as f32;
    let hidden = (count - visible) as f64;
    let scroll_range = (hidden as f32 * ROW_HEIGHT).min(MAX_HEIGHT);
    let rows_per_point = hidden / f64::from(scroll_range.max(1.0));

    let mut area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    if let Some(row) = newly_selected_row(ui, editor) {
        let first = row.saturating_sub(visible / 2) as f64;
        area = area.vertical_scroll_offset((first.min(hidden) / rows_per_point.max(1e-9)) as f32);
    }
    let mut clicked = None;
    area.auto_shrink([false, true]).show_viewport(ui, |ui, viewport| {
        ui.set_height(height + scroll_range);
        let first = (f64::from(viewport.top()) * rows_per_point).clamp(0.0, hidden);
        let top = ui.max_rect().top() + viewport.top() - first.fract() as f32 * ROW_HEIGHT;
        let rows: Vec<_> =
            ObjectId::all_from(editor.document(), first as usize).take(visible + 1).collect();
        for (index, object) in rows.into_iter().enumerate() {
            let corner = egui::pos2(ui.max_rect().left(), top + ROW_HEIGHT * index as f32);
            let rect = Rect::from_min_size(corner, vec2(ui.available_width(), ROW_HEIGHT));
            let builder = UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Min));
            if row(&mut ui.new_child(builder.id_salt(object)), editor, object) {
                clicked = Some(object);
            }
        }
    });
    clicked
}

/// The row to scroll to, if the selection has changed while the pointer was elsewhere.
fn newly_selected_row(ui: &Ui, editor: &Editor) -> Option<usize> {
    let first = editor.draft.selection().first().copied();
    let before =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(ui.scope_id()), first));
    let by_the_list = ui.rect_contains_pointer(ui.available_rect_before_wrap());
    first
        .filter(|_| first != before && !by_the_list)
        .map(|object| object.ordinal(editor.document()))
}

fn row(ui: &mut Ui, editor: &Editor, object: ObjectId) -> bool {
    let document = editor.document();
    let detail = object.detail(document);
    let label = object.index_in::<Charges>().and_then(|index| document.labels.get(index));
    let name =
        label.filter(|&label| label != detail).map_or_else(|| object.name(document), characters);
    let icon = objects::icon_of(editor, object);
    widgets::list_row(ui, icon, &name, &characters(&detail), editor.draft.is_selected(object))
        .clicked()
}

/// Acts on a click on an object's row.
pub fn select(ui: &Ui, editor: &mut Editor, object: ObjectId) {
    if ui.input(|input| input.modifiers.shift || input.modifiers.command) {
        editor.draft.toggle_selected(object);
    } else {
        editor.select_and_reveal(object);
    }
}
