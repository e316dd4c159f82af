//! The box of every number field: it reads units, says why it refuses a value, and keeps its width.

use std::cell::Cell;
use std::ops::RangeInclusive;

use document::notation::{round_step, rounded, short};
use egui::text::CCursorRange;
use egui::{
    Align2, Atom, AtomExt, Context, Direction, DragValue, Id, Key, Layout, Modifiers, TextEdit, Ui,
    UiBuilder, vec2,
};

use super::refusal;
use super::text::text_width;
use crate::quantity::Quantity;
use crate::ui::theme::{self, Palette, ROW_HEIGHT};

const PADDING: f32 = 3.0;
/// The room for an axis's letter.
const AXIS_WIDTH: f32 = 11.0;
/// The significant digits of a value that is being edited.
const EDITED_DIGITS: usize = 12;

pub(super) struct NumberBox<'a> {
    pub name: &'a str,
    pub quantity: Quantity<'a>,
    /// Where dragging and the arrow keys stop.
    pub drag_range: RangeInclusive<f64>,
    /// Dragging across a hundred points changes the value by this.
    pub scale: f64,
    pub shows_unit: bool,
    /// The letter at its left, if it is one of a vector's.
    pub axis: Option<&'a str>,
}

impl<'a> NumberBox<'a> {
    pub fn new(name: &'a str, unit: &'a str, scale: f64, range: RangeInclusive<f64>) -> Self {
        let quantity = Quantity { unit, range: range.clone(), is_whole: false };
        Self { name, quantity, drag_range: range, scale, shows_unit: true, axis: None }
    }

    /// Returns whether the value changed.
    pub fn show(&self, ui: &mut Ui, value: &mut f64, width: f32) -> bool {
        // A child of a fixed size, since a drag value grows with its text and would widen the panel.
        let (_, rect) = ui.allocate_space(vec2(width.max(0.0), ROW_HEIGHT));
        let layout = Layout::centered_and_justified(Direction::LeftToRight);
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
        ui.spacing_mut().button_padding.x = PADDING;
        let unit = self.quantity.unit;
        let suffix =
            if self.shows_unit && !unit.is_empty() { format!(" {unit}") } else { String::new() };
        let to_edit = |value| short(value, EDITED_DIGITS) + &suffix;
        let (id, in_full) = (ui.next_auto_id(), to_edit(*value));
        if take_focus_request(ui, self.name) {
            ui.memory_mut(|memory| memory.request_focus(id));
            ui.scroll_to_rect(rect, None);
        }
        // Tab hands over the focus while the field is being added.
        let ctx = ui.ctx().clone();
        let is_editing = || ctx.memory(|memory| memory.has_focus(id));
        if !is_editing() {
            // Whichever way the editing starts, typing then replaces the whole value.
            select_all(ui, id, &in_full);
        }

        let indent = if self.axis.is_some() { AXIS_WIDTH } else { 0.0 };
        let room = width - 2.0 * PADDING - indent - text_width(ui, &suffix);
        let at_rest = fitted(ui, *value, room);
        // egui would clamp or drop what is typed, so its parser only hands the text over.
        let typed = Cell::new(None);
        // It also rounds a drag to 15 decimals, which would leave nothing of a proton's mass.
        let factor = if (f64::MIN_POSITIVE..1e-9).contains(&self.scale) {
            round_step(self.scale)
        } else {
            1.0
        };
        let mut dragged = *value / factor;
        let field = DragValue::new(&mut dragged)
            .speed(self.scale / factor / 100.0)
            .range(self.drag_range.start() / factor..=self.drag_range.end() / factor)
            .clamp_existing_to_range(false)
            .update_while_editing(false)
            .max_decimals(15)
            .custom_formatter(
                |now, _| if is_editing() { to_edit(now * factor) } else { at_rest.clone() },
            )
            .custom_parser(|text| {
                typed.set(Some(text.to_owned()));
                None
            })
            .prefix(Atom::default().atom_size(vec2(indent, 0.0)))
            .suffix(&suffix)
            .clip_text(true);
        let response = ui.add(field).accessible_name(self.name);
        if response.clicked() {
            select_all(ui, id, &in_full);
        }
        // Escape leaves the field, and must not close its dialog as well.
        if response.lost_focus()
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
        {
            refusal::record_edit(&response, None);
        }
        if let Some(axis) = self.axis.filter(|_| !is_editing()) {
            let (at, colour) = (rect.left_center() + vec2(6.0, 0.0), Palette::of(ui).muted);
            ui.painter().text(at, Align2::LEFT_CENTER, axis, theme::regular(11.5), colour);
        }

        // Passing through a field hands back the text that it showed, which is no edit.
        let edited = match typed.take().filter(|typed| *typed != in_full) {
            Some(typed) => self.quantity.read(&typed),
            None if dragged != *value / factor => Ok(self.nearest_allowed(dragged * factor)),
            None => return false,
        };
        refusal::record_edit(&response, edited.as_ref().err().map(ToString::to_string));
        match edited {
            Ok(edited) => std::mem::replace(value, edited) != edited,
            Err(_) => {
                // The text stays, to be corrected.
                if ui.input(|input| input.key_pressed(Key::Enter)) {
                    response.request_focus();
                }
                false
            }
        }
    }

    fn nearest_allowed(&self, value: f64) -> f64 {
        let value = value.max(*self.drag_range.start()).min(*self.drag_range.end());
        if self.quantity.is_whole { value.round() } else { value }
    }
}

/// Gives the keyboard to the next number or label field that is shown with one of these names.
pub fn focus_number(ctx: &Context, names: &'static [&'static str]) {
    ctx.data_mut(|data| data.insert_temp(focus_key(), names));
}

pub(super) fn take_focus_request(ui: &Ui, name: &str) -> bool {
    let names = ui.data(|data| data.get_temp::<&[&str]>(focus_key()));
    let is_wanted = names.is_some_and(|names| names.contains(&name));
    if is_wanted {
        focus_number(ui, &[]);
    }
    is_wanted
}

fn focus_key() -> Id {
    Id::unique("number to focus")
}

pub(super) fn select_all(ctx: &Context, field: Id, text: &str) {
    let mut state = TextEdit::load_state(ctx, field).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::select_all_str(text)));
    state.store(ctx, field);
}

/// `value` to as many of six digits as fit in `width`.
fn fitted(ui: &Ui, value: f64, width: f32) -> String {
    let scientific = |digits| format!("{:e}", rounded(value, digits)).replace('-', "−");
    let mut texts = (1..=6).rev().flat_map(|digits| [short(value, digits), scientific(digits)]);
    texts.find(|text| text_width(ui, text) <= width).unwrap_or_else(|| scientific(1))
}
