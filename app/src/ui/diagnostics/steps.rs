//! The derivation, as numbered steps.

use egui::{Align, Align2, Label, Layout, RichText, Sense, Ui, vec2};

use crate::diagnostics::derivation::Step;
use crate::ui::theme::{self, Palette};
use crate::ui::widgets;

pub fn show(ui: &mut Ui, steps: &[Step]) {
    for (number, step) in (1..).zip(steps) {
        ui.horizontal_top(|ui| {
            badge(ui, number);
            ui.vertical(|ui| body(ui, step));
        });
        ui.add_space(4.0);
    }
}

fn badge(ui: &mut Ui, number: u32) {
    let (rect, _) = ui.allocate_exact_size(vec2(20.0, 18.0), Sense::hover());
    let (palette, painter) = (Palette::of(ui), ui.painter());
    painter.circle_filled(rect.center(), 9.5, palette.accent_wash());
    let font = theme::semibold(11.0);
    painter.text(rect.center(), Align2::CENTER_CENTER, number, font, palette.accent);
}

fn body(ui: &mut Ui, step: &Step) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let (bold, accent) = (theme::semibold(13.0), Palette::of(ui).accent);
    let row = vec2(ui.available_width(), 18.0);
    ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Center), |ui| {
        ui.label(RichText::new(step.title).font(bold.clone()));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new(&step.result).font(bold).color(accent));
        });
    });
    ui.add(Label::new(&step.sum).wrap());
    widgets::small_print(ui, &step.why);
}
