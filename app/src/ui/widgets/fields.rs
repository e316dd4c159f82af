//! Input fields. Each returns whether its value changed.

use std::ops::RangeInclusive;

use document::notation;
use egui::{
    Align, Align2, ComboBox, DragValue, Label, Layout, Margin, RichText, Slider, SliderClamping,
    TextEdit, Ui, vec2,
};
use glam::DVec3;

use crate::numbers;
use crate::ui::theme::{self, Palette, ROW_HEIGHT};

const NAME_WIDTH: f32 = 80.0;
/// Past this, the squares of distances and fields no longer fit in an f64.
const MAX_VALUE: f64 = 1e100;

/// A row with a name at the left and `control` in the rest.
pub fn property<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        let layout = Layout::left_to_right(Align::Center);
        ui.allocate_ui_with_layout(vec2(NAME_WIDTH, ROW_HEIGHT), layout, |ui| {
            ui.set_min_width(NAME_WIDTH);
            ui.add(Label::new(RichText::new(name).weak()).truncate());
        });
        ui.name_inputs(name, control)
    });
    row.inner
}

/// A number to type or drag. Dragging across a hundred points changes it by `scale`.
pub fn number(ui: &mut Ui, name: &str, value: &mut f64, unit: &str, scale: f64) -> bool {
    number_in(ui, name, value, unit, scale, -MAX_VALUE..=MAX_VALUE)
}

pub fn number_in(
    ui: &mut Ui,
    name: &str,
    value: &mut f64,
    unit: &str,
    scale: f64,
    range: RangeInclusive<f64>,
) -> bool {
    property(ui, name, |ui| number_box(ui, name, value, unit, scale, range, ui.available_width()))
}

/// The first `axes` coordinates of a vector, side by side under its name.
pub fn vector(
    ui: &mut Ui,
    name: &str,
    value: &mut DVec3,
    axes: usize,
    unit: &str,
    scale: f64,
) -> bool {
    ui.weak(if unit.is_empty() { name.into() } else { format!("{name} ({unit})") });
    let row = ui.horizontal(|ui| {
        let gap = ui.spacing().item_spacing.x;
        let width = ((ui.available_width() + gap) / axes as f32 - gap).floor();
        let mut changed = false;
        for (index, axis) in ["x", "y", "z"].into_iter().enumerate().take(axes) {
            let corner = ui.cursor().min + vec2(7.0, ROW_HEIGHT / 2.0);
            let field = ui.scope(|ui| {
                ui.spacing_mut().button_padding.x = 17.0;
                let (name, range) = (format!("{name} {axis}"), -MAX_VALUE..=MAX_VALUE);
                number_box(ui, &name, &mut value[index], "", scale, range, width)
            });
            changed |= field.inner;
            let (font, colour) = (theme::regular(11.5), Palette::of(ui).muted);
            ui.painter().text(corner, Align2::LEFT_CENTER, axis, font, colour);
        }
        changed
    });
    row.inner
}

fn number_box(
    ui: &mut Ui,
    name: &str,
    value: &mut f64,
    unit: &str,
    scale: f64,
    range: RangeInclusive<f64>,
    width: f32,
) -> bool {
    let digits = if width < 100.0 { 4 } else { 6 };
    let mut edited = *value;
    let field = DragValue::new(&mut edited)
        .speed(scale / 100.0)
        .range(range)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .max_decimals(15)
        .custom_formatter(|value, _| notation::short(value, digits))
        .custom_parser(numbers::parse)
        .suffix(if unit.is_empty() { String::new() } else { format!(" {unit}") })
        .clip_text(true);
    ui.add_sized([width, ROW_HEIGHT], field).accessible_name(name);
    // Passing through a field hands back the rounded text that it showed, which is no edit.
    let shown = numbers::parse(&notation::short(*value, digits));
    let changed = edited != *value && Some(edited) != shown;
    if changed {
        *value = edited;
    }
    changed
}

/// A slider with a box for the exact value. It is logarithmic if the range is positive and wide.
pub fn slider<N: egui::emath::Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut N,
    range: RangeInclusive<N>,
) -> bool {
    let (low, high) = (range.start().to_f64(), range.end().to_f64());
    property(ui, name, |ui| {
        let box_width = 62.0;
        let spacing = ui.spacing().item_spacing.x;
        ui.spacing_mut().slider_width = ui.available_width() - box_width - spacing;
        let wide = low > 0.0 && high >= 20.0 * low;
        let slid = ui.scope(|ui| rail(ui, Slider::new(value, range).logarithmic(wide))).inner;
        let mut exact = value.to_f64();
        ui.spacing_mut().button_padding.x = 2.0;
        let scale = if wide { exact.max(low) } else { high - low };
        let typed =
            number_box(ui, &format!("{name} value"), &mut exact, "", scale, low..=high, box_width);
        if typed {
            *value = N::from_f64(if N::INTEGRAL { exact.round() } else { exact });
        }
        slid || typed
    })
}

fn rail(ui: &mut Ui, slider: Slider) -> bool {
    let palette = Palette::of(ui);
    ui.spacing_mut().interact_size.y = 16.0;
    let visuals = ui.visuals_mut();
    visuals.selection.bg_fill = palette.accent;
    visuals.widgets.inactive.bg_fill = palette.hover;
    for look in
        [&mut visuals.widgets.inactive, &mut visuals.widgets.hovered, &mut visuals.widgets.active]
    {
        look.fg_stroke = egui::Stroke::new(2.0, palette.accent);
    }
    visuals.widgets.active.bg_fill = palette.accent;
    let slider = slider.handle_shape(egui::style::HandleShape::Circle).show_value(false);
    ui.add(slider.clamping(SliderClamping::Edits)).changed()
}

/// A drop-down list of named values.
pub fn choice<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    options: &[(T, &str)],
) -> bool {
    let before = value.clone();
    let current = options.iter().find(|(option, _)| option == value).map_or("", |(_, name)| name);
    property(ui, name, |ui| {
        let list = ComboBox::from_id_salt(name).selected_text(current).width(ui.available_width());
        list.truncate().show_ui(ui, |ui| {
            for (option, name) in options {
                ui.selectable_value(value, option.clone(), *name);
            }
        });
    });
    *value != before
}

pub fn text_field(ui: &mut Ui, name: &str, text: &mut String, placeholder: &str) -> bool {
    property(ui, name, |ui| {
        let field =
            TextEdit::singleline(text).hint_text(placeholder).margin(Margin::symmetric(8, 5));
        ui.add(field.desired_width(f32::INFINITY)).accessible_name(name).changed()
    })
}
