//! The message under a field whose value was refused. It floats, so that no control moves under
//! the pointer, and it outlasts a field that the same click took away.

use egui::{Align2, Area, Context, Event, Id, Label, Margin, Order, Rect, Response, Ui, vec2};

use super::text::severity_icon;
use crate::editor::Severity;
use crate::ui::theme::{self, Palette};

const WIDTH: f32 = 236.0;

/// The field that was last changed or refused.
#[derive(Clone)]
struct LastEdit {
    field: Id,
    rect: Rect,
    pass: u64,
    refusal: Option<String>,
}

fn key() -> Id {
    Id::unique("last edit")
}

/// Notes an edit of `field`, which replaces any earlier refusal.
pub fn record_edit(field: &Response, refusal: Option<String>) {
    let pass = field.ctx.cumulative_pass_nr();
    let edit = LastEdit { field: field.id, rect: field.rect, pass, refusal };
    field.ctx.data_mut(|data| data.insert_temp(key(), edit));
}

/// Says why a form did not take the change that was just made in it.
pub fn refuse(ui: &Ui, reason: impl Into<String>) {
    let (pass, last) = (ui.cumulative_pass_nr(), ui.data(|data| data.get_temp::<LastEdit>(key())));
    let (field, rect) = (last.filter(|last| last.pass == pass))
        .map_or((key(), ui.min_rect()), |last| (last.field, last.rect));
    let edit = LastEdit { field, rect, pass, refusal: Some(reason.into()) };
    ui.data_mut(|data| data.insert_temp(key(), edit));
}

/// Shows the latest refusal, until a key or a button is pressed outside its field.
pub fn show_refusal(ctx: &Context) {
    let Some(LastEdit { field, rect, pass, refusal: Some(text) }) =
        ctx.data(|data| data.get_temp(key()))
    else {
        return;
    };
    let is_press = |event: &Event| {
        matches!(
            event,
            Event::Key { pressed: true, .. } | Event::PointerButton { pressed: true, .. }
        )
    };
    let moved_on = ctx.input(|input| input.events.iter().any(is_press))
        && !ctx.memory(|memory| memory.has_focus(field));
    if moved_on && pass != ctx.cumulative_pass_nr() {
        return ctx.data_mut(|data| data.remove::<LastEdit>(key()));
    }
    let (pivot, corner) = if rect.bottom() + 90.0 < ctx.content_rect().bottom() {
        (Align2::RIGHT_TOP, rect.right_bottom() + vec2(0.0, 4.0))
    } else {
        (Align2::RIGHT_BOTTOM, rect.right_top() - vec2(0.0, 4.0))
    };
    let area = Area::new(key().with(&text)).order(Order::Tooltip).interactable(false);
    area.pivot(pivot).fixed_pos(corner).fade_in(false).show(ctx, |ui| {
        let frame = theme::floating(ui.style()).stroke((1.5, Palette::of(ui).error));
        frame.inner_margin(Margin::symmetric(10, 8)).show(ui, |ui| {
            ui.set_max_width(WIDTH);
            ui.spacing_mut().interact_size.y = 16.0;
            ui.horizontal_top(|ui| {
                severity_icon(ui, Severity::Error);
                ui.add(Label::new(text).wrap());
            });
        });
    });
}
