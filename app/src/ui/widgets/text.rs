//! Headings, notes, readouts and tooltips.

use egui::{Align, Color32, Frame, Label, Layout, Margin, Response, RichText, Sense, Ui, vec2};

use crate::editor::Severity;
use crate::ui::icons;
use crate::ui::theme::{self, Palette, RADIUS};

pub fn severity_icon(ui: &mut Ui, severity: Severity) {
    let icon = if severity == Severity::Info { icons::INFO } else { icons::WARNING };
    let (rect, _) = ui.allocate_exact_size(vec2(16.0, 16.0), Sense::hover());
    icons::paint(ui.painter(), icon, rect.center(), 15.0, severity_colour(ui, severity));
}

fn severity_colour(ui: &Ui, severity: Severity) -> Color32 {
    let palette = Palette::of(ui);
    match severity {
        Severity::Info => palette.muted,
        Severity::Warning => palette.warning,
        Severity::Error => palette.error,
    }
}

/// The heading of a group of controls.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    let text = RichText::new(title.to_uppercase()).font(theme::semibold(10.5));
    ui.label(text.extra_letter_spacing(0.7).color(Palette::of(ui).muted));
}

pub fn small_print(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(text).size(12.0).weak()).wrap());
}

/// A sentence or two in a tinted box.
pub fn note(ui: &mut Ui, severity: Severity, text: &str) {
    let fill = severity_colour(ui, severity).gamma_multiply(0.1);
    Frame::new().fill(fill).corner_radius(RADIUS).inner_margin(8).show(ui, |ui| {
        ui.take_available_width();
        ui.horizontal_top(|ui| {
            severity_icon(ui, severity);
            ui.add(Label::new(RichText::new(text).size(12.0)).wrap());
        });
    });
}

/// The width of one line of a control's text.
pub(super) fn text_width(ui: &Ui, text: &str) -> f32 {
    ui.painter().layout_no_wrap(text.into(), theme::regular(13.0), Color32::PLACEHOLDER).size().x
}

/// A name, and at the right a value that can't be edited. A long value goes under its name.
pub fn readout(ui: &mut Ui, name: &str, value: &str) {
    let size = vec2(ui.available_width(), 18.0);
    let needed = text_width(ui, name) + ui.spacing().item_spacing.x + text_width(ui, value);
    let (name, value) =
        (Label::new(RichText::new(name).weak()), Label::new(value).selectable(true));
    if needed > size.x {
        ui.add(name.truncate());
        ui.allocate_ui_with_layout(size, Layout::top_down(Align::Max), |ui| ui.add(value.wrap()));
        return;
    }
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.add(value);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(name.truncate()));
    });
}

/// The name of a key, drawn like one.
pub fn key_cap(ui: &mut Ui, keys: &str) {
    let palette = Palette::of(ui);
    let text = ui.painter().layout_no_wrap(keys.into(), theme::regular(11.5), palette.text);
    let margin = Margin::symmetric(6, 2);
    let (rect, _) = ui.allocate_exact_size(text.size() + margin.sum(), Sense::hover());
    ui.painter().rect_filled(rect, 4, palette.well);
    ui.painter().galley(rect.min + margin.left_top(), text, palette.text);
}

/// Gives a control a tooltip of its name, what it does and its keys. The last two may be empty.
pub fn tooltip(response: Response, name: &str, explanation: &str, keys: &str) -> Response {
    response.on_hover_ui(|ui| {
        ui.set_max_width(ui.spacing().tooltip_width);
        ui.spacing_mut().interact_size.y = 16.0;
        ui.horizontal(|ui| {
            ui.label(RichText::new(name).font(theme::semibold(13.0)));
            if !keys.is_empty() {
                key_cap(ui, keys);
            }
        });
        if !explanation.is_empty() {
            small_print(ui, explanation);
        }
    })
}

/// Errors are written for the command line, with no capital.
pub fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let starts_with_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    match letters.next().filter(|_| starts_with_word) {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => text.to_owned(),
    }
}
