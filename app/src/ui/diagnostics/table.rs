//! Rows of a name and some figures.

use egui::{Align, Color32, Label, Layout, RichText, Ui, vec2};

use super::bars;
use crate::ui::theme;

const COLUMN_WIDTH: f32 = 76.0;
const ROW_HEIGHT: f32 = 15.0;

pub fn header(ui: &mut Ui, name: &str, columns: &[&str]) {
    ui.add_space(6.0);
    cells(ui, None, name, columns, |text| text.font(theme::semibold(11.5)).weak());
}

pub fn row(ui: &mut Ui, swatch: Option<Color32>, name: &str, values: &[&str]) {
    cells(ui, swatch, name, values, |text| text.size(12.5));
}

pub fn total(ui: &mut Ui, name: &str, values: &[&str]) {
    cells(ui, None, name, values, |text| text.font(theme::semibold(12.5)));
}

fn cells(
    ui: &mut Ui,
    swatch: Option<Color32>,
    name: &str,
    values: &[&str],
    style: impl Fn(RichText) -> RichText,
) {
    let leftwards = Layout::right_to_left(Align::Center);
    let label = |text: &str| Label::new(style(text.into())).truncate();
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW_HEIGHT), leftwards, |ui| {
        for value in values.iter().rev() {
            ui.allocate_ui_with_layout(vec2(COLUMN_WIDTH, ROW_HEIGHT), leftwards, |ui| {
                ui.set_min_width(COLUMN_WIDTH);
                ui.add(label(value));
            });
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            swatch.into_iter().for_each(|colour| bars::swatch(ui, colour));
            ui.add(label(name));
        });
    });
}
