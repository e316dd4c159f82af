//! Input fields. Each returns whether its value changed.

use std::ops::RangeInclusive;

use compute::scene::MAGNITUDES;
use egui::emath::Numeric;
use egui::{
    Align, ComboBox, Label, Layout, Margin, RichText, Slider, SliderClamping, TextEdit, Ui, vec2,
};
use glam::DVec3;

use super::number_box::NumberBox;
use super::text::text_width;
use crate::ui::theme::{Palette, ROW_HEIGHT};

/// Names share the least width, so that their fields line up.
const NAME_WIDTH: RangeInclusive<f32> = 80.0..=120.0;
const ANY_VALUE: RangeInclusive<f64> = -*MAGNITUDES.end()..=*MAGNITUDES.end();

/// A row with a name at the left and `control` in the rest.
pub fn property<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        let layout = Layout::left_to_right(Align::Center);
        let width = text_width(ui, name).ceil().clamp(*NAME_WIDTH.start(), *NAME_WIDTH.end());
        ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), layout, |ui| {
            ui.set_min_width(width);
            ui.add(Label::new(RichText::new(name).weak()).truncate());
        });
        ui.name_inputs(name, control)
    });
    row.inner
}

/// A number to drag, or to type in any unit of its kind. Dragging across a hundred points changes it
/// by `scale`.
pub fn number(ui: &mut Ui, name: &str, value: &mut f64, unit: &str, scale: f64) -> bool {
    number_in(ui, name, value, unit, scale, ANY_VALUE)
}

/// As [`number`], within a range. An integer takes only whole numbers.
pub fn number_in<N: Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut N,
    unit: &str,
    scale: f64,
    range: RangeInclusive<N>,
) -> bool {
    let field = NumberBox::new(name, unit, scale, range.start().to_f64()..=range.end().to_f64());
    property(ui, name, |ui| numeric(ui, field, value, ui.available_width()))
}

/// A positive length. Typing can make it far smaller than dragging does.
pub fn size(ui: &mut Ui, name: &str, value: &mut f64, unit: &str, scale: f64) -> bool {
    let mut field = NumberBox::new(name, unit, scale, scale * 1e-9..=scale * 1e9);
    field.drag_range = value.min(scale * 1e-3)..=scale * 1e9;
    property(ui, name, |ui| field.show(ui, value, ui.available_width()))
}

fn numeric<N: Numeric>(ui: &mut Ui, mut field: NumberBox, value: &mut N, width: f32) -> bool {
    let mut exact = value.to_f64();
    field.quantity.is_whole = N::INTEGRAL;
    let changed = field.show(ui, &mut exact, width);
    if changed {
        *value = N::from_f64(exact);
    }
    changed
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
            let name = format!("{name} {axis}");
            let mut field = NumberBox::new(&name, unit, scale, ANY_VALUE);
            (field.shows_unit, field.axis) = (false, Some(axis));
            changed |= field.show(ui, &mut value[index], width);
        }
        changed
    });
    row.inner
}

/// A slider with a box for the exact value. It is logarithmic if the range is positive and wide.
pub fn slider<N: Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut N,
    range: RangeInclusive<N>,
) -> bool {
    slider_in(ui, name, value, "", range, |slid| slid)
}

/// As [`slider`], for a value in the `unit` that its name gives. `snap` rounds what is slid to, and
/// leaves what is typed.
pub fn slider_in<N: Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut N,
    unit: &str,
    range: RangeInclusive<N>,
    snap: impl FnOnce(N) -> N,
) -> bool {
    let (low, high) = (range.start().to_f64(), range.end().to_f64());
    property(ui, name, |ui| {
        let box_width = 62.0;
        let spacing = ui.spacing().item_spacing.x;
        ui.spacing_mut().slider_width = ui.available_width() - box_width - spacing;
        let wide = low > 0.0 && high >= 20.0 * low;
        let slid = rail(ui, Slider::new(value, range).logarithmic(wide)).changed();
        if slid {
            *value = snap(*value);
        }
        let scale = if wide { value.to_f64().max(low) } else { high - low };
        let name = format!("{name} value");
        let field =
            NumberBox { shows_unit: false, ..NumberBox::new(&name, unit, scale, low..=high) };
        numeric(ui, field, value, box_width) || slid
    })
}

/// A slider with no name or value beside it.
pub fn rail(ui: &mut Ui, slider: Slider) -> egui::Response {
    ui.scope(|ui| styled_rail(ui, slider)).inner
}

fn styled_rail(ui: &mut Ui, slider: Slider) -> egui::Response {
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
    ui.add(slider.clamping(SliderClamping::Edits))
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
    text_box(ui, name, text, placeholder).changed()
}

/// As [`text_field`], for a caller that waits for Enter.
pub fn text_box(ui: &mut Ui, name: &str, text: &mut String, placeholder: &str) -> egui::Response {
    property(ui, name, |ui| {
        let field =
            TextEdit::singleline(text).hint_text(placeholder).margin(Margin::symmetric(8, 5));
        ui.add(field.desired_width(f32::INFINITY)).accessible_name(name)
    })
}
