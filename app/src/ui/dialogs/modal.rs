//! The frame and the buttons that every dialog is built from.

use egui::{
    Align, Button, Color32, Context, Id, Layout, Modal, Order, Response, RichText, ScrollArea, Ui,
};

use crate::ui::icons;
use crate::ui::theme::{self, Palette};
use crate::ui::widgets::{self, IconButton};

/// A dialog that is over every panel and under every popup, and dims the window by `shade`.
///
/// By default dialogs and popups share one order. egui raises both on a quick click that opens a
/// popup, and then keeps whichever was on top before, which may be the dialog.
pub fn above_panels(ctx: &Context, name: &str, shade: u8) -> Modal {
    let id = Id::unique(name);
    let area = Modal::default_area(id).order(Order::Middle);
    ctx.move_to_top(area.layer());
    let frame = egui::Frame::window(&ctx.global_style()).inner_margin(20);
    Modal::new(id).area(area).frame(frame).backdrop_color(Color32::from_black_alpha(shade))
}

/// Shows a dialog at most `width` wide. Returns whether it stays open: `content` may close its ui.
pub fn modal(ctx: &Context, title: &str, width: f32, content: impl FnOnce(&mut Ui)) -> bool {
    let shown = above_panels(ctx, title, 80).show(ctx, |ui| {
        ui.set_width(width.min(ctx.content_rect().width() - 80.0).max(120.0));
        ui.horizontal(|ui| {
            ui.heading(title);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.add(IconButton::new(icons::CLOSE, "Close").height(26.0)).clicked() {
                    ui.close();
                }
            });
        });
        content(ui);
    });
    !shown.should_close()
}

/// A dialog's scrolling part, which leaves `reserved` points of height for what is below it.
pub fn scroll_area(ui: &Ui, reserved: f32) -> ScrollArea {
    let height = (ui.content_rect().height() - 150.0).max(60.0) - reserved;
    ScrollArea::vertical().max_height(height).min_scrolled_height(height)
}

/// A button that closes the dialog. Returns whether it was pressed.
pub fn close_button(ui: &mut Ui, name: &str) -> bool {
    ui.button(name).clicked().then(|| ui.close()).is_some()
}

/// A dialog's row of buttons, filled from the right.
pub fn buttons(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.add_space(10.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding = egui::vec2(14.0, 7.0);
        ui.with_layout(Layout::right_to_left(Align::Center), content);
    });
}

/// The button that Enter presses, unless the focus has been moved within the dialog.
pub fn default_button(ui: &mut Ui, name: &str) -> Response {
    let response = accent_button(ui, name);
    focus_if_unclaimed(ui, &response);
    response
}

pub fn accent_button(ui: &mut Ui, name: &str) -> Response {
    let palette = Palette::of(ui);
    let text = RichText::new(name).font(theme::semibold(13.0)).color(palette.on_accent);
    let response = ui.add(Button::new(text).fill(palette.accent));
    widgets::focus_ring(ui, &response, response.rect.expand(1.5));
    response
}

/// Gives the focus to `response` as its dialog opens.
pub fn focus_if_unclaimed(ui: &Ui, response: &Response) {
    if !ui.memory(|memory| memory.areas().visible_last_frame(&ui.layer_id())) || ui.is_sizing_pass()
    {
        ui.data_mut(|data| data.insert_temp(response.id, true));
    } else if ui.data_mut(|data| data.remove_temp::<bool>(response.id)).is_some() {
        response.request_focus();
    }
}
