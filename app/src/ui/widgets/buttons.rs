//! Buttons, switches and list rows.

use egui::{
    Align2, Color32, Rect, Response, Role, Sense, Stroke, StrokeKind, TextWrapMode, Ui, Widget,
    WidgetInfo, WidgetText, pos2, vec2,
};

use super::text::tooltip;
use crate::ui::icons::{self, Icon};
use crate::ui::theme::{self, Palette, RADIUS, ROW_HEIGHT};

/// A button that shows an icon, and its name either beside it or in a tooltip.
#[derive(Default)]
pub struct IconButton<'a> {
    icon: Icon,
    name: &'a str,
    explanation: &'a str,
    keys: String,
    height: f32,
    tint: Option<Color32>,
    selected: Option<bool>,
    captioned: bool,
    primary: bool,
    draggable: bool,
}

impl<'a> IconButton<'a> {
    pub fn new(icon: Icon, name: &'a str) -> Self {
        Self { icon, name, height: 28.0, ..Self::default() }
    }

    /// A sentence and a shortcut for the tooltip. Either may be empty.
    pub fn explained(self, explanation: &'a str, keys: String) -> Self {
        Self { explanation, keys, ..self }
    }

    pub fn height(self, height: f32) -> Self {
        Self { height, ..self }
    }

    pub fn tint(self, tint: Option<Color32>) -> Self {
        Self { tint, ..self }
    }

    pub fn selected(self, selected: bool) -> Self {
        Self { selected: Some(selected), ..self }
    }

    /// For a switch whose state is plain to see without lighting the button.
    pub fn quiet(self) -> Self {
        Self { selected: None, ..self }
    }

    pub fn captioned(self) -> Self {
        Self { captioned: true, ..self }
    }

    pub fn draggable(self) -> Self {
        Self { draggable: true, ..self }
    }

    /// The one action that a bar or dialog leads to.
    pub fn primary(self) -> Self {
        Self { primary: true, captioned: true, ..self }
    }

    fn fill_and_text_colour(&self, palette: Palette, hovered: bool) -> (Color32, Color32) {
        match (self.primary, self.selected == Some(true)) {
            (true, _) if hovered => {
                (palette.accent.lerp_to_gamma(palette.text, 0.15), palette.on_accent)
            }
            (true, _) => (palette.accent, palette.on_accent),
            (_, true) => (palette.accent_wash(), palette.accent),
            _ if hovered => (palette.well, palette.text),
            _ => (Color32::TRANSPARENT, palette.text),
        }
    }
}

impl Widget for IconButton<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let font = if self.primary { theme::semibold(13.0) } else { theme::regular(13.0) };
        let caption = self
            .captioned
            .then(|| ui.painter().layout_no_wrap(self.name.into(), font, Color32::PLACEHOLDER));
        let width = self.height + caption.as_ref().map_or(0.0, |text| text.size().x + 12.0);
        let sense = if self.draggable { Sense::click_and_drag() } else { Sense::click() };
        let (rect, response) = ui.allocate_exact_size(vec2(width, self.height), sense);
        response.widget_info(|| WidgetInfo {
            selected: self.selected,
            ..WidgetInfo::labeled(Role::Button, ui.is_enabled(), self.name)
        });

        let (fill, colour) = self.fill_and_text_colour(Palette::of(ui), response.hovered());
        ui.painter().rect_filled(rect, RADIUS + 1, fill);
        let indent = self.height / 2.0 + if self.captioned { 2.0 } else { 0.0 };
        let centre = rect.left_center() + vec2(indent, 0.0);
        icons::paint(
            ui.painter(),
            self.icon,
            centre,
            self.height * 0.6,
            self.tint.unwrap_or(colour),
        );
        if let Some(caption) = caption {
            let corner = rect.left_center() + vec2(self.height + 1.0, -caption.size().y / 2.0);
            ui.painter().galley(corner, caption, colour);
        }
        focus_ring(ui, &response, rect);
        if self.captioned && self.explanation.is_empty() {
            return response;
        }
        tooltip(response, self.name, self.explanation, &self.keys)
    }
}

/// A row of exclusive options that fills the available width. Each is a value, its name and a
/// sentence for its tooltip, which may be empty. Returns whether the value changed.
pub fn segmented<T: Clone + PartialEq>(
    ui: &mut Ui,
    value: &mut T,
    options: &[(T, &str, &str)],
) -> bool {
    let palette = Palette::of(ui);
    let (id, track) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT + 2.0));
    ui.painter().rect_filled(track, RADIUS + 1, palette.well);
    let inner = track.shrink(2.0);
    let widths = segment_widths(ui, options.iter().map(|option| option.1), inner.width());
    let (mut corner, mut changed) = (inner.min, false);
    for (index, (option, name, explanation)) in options.iter().enumerate() {
        let rect = Rect::from_min_size(corner, vec2(widths[index], inner.height()));
        corner = rect.right_top();
        let response = ui.interact(rect, id.with(index), Sense::click());
        if response.clicked() && value != option {
            (*value, changed) = (option.clone(), true);
        }
        let chosen = value == option;
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, name));
        if chosen {
            let fill = if ui.visuals().dark_mode { palette.hover } else { palette.raised };
            let outline = Stroke::new(1.0, palette.border);
            ui.painter().rect(rect, RADIUS - 1, fill, outline, StrokeKind::Inside);
        }
        let font = if chosen { theme::semibold(12.5) } else { theme::regular(12.5) };
        let colour = if chosen || response.hovered() { palette.text } else { palette.muted };
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, name, font, colour);
        focus_ring(ui, &response, rect);
        if !explanation.is_empty() {
            tooltip(response, name, explanation, "");
        }
    }
    changed
}

/// Equal parts of `total`, unless a name would not fit. Then the names get equal margins.
fn segment_widths<'a>(ui: &Ui, names: impl Iterator<Item = &'a str>, total: f32) -> Vec<f32> {
    let laid_out = |name: &str| {
        ui.painter().layout_no_wrap(name.into(), theme::semibold(12.5), Color32::BLACK)
    };
    let needed: Vec<f32> = names.map(|name| laid_out(name).size().x + 8.0).collect();
    let count = needed.len() as f32;
    if needed.iter().all(|&width| width <= total / count) {
        return vec![total / count; needed.len()];
    }
    let spare = (total - needed.iter().sum::<f32>()) / count;
    needed.iter().map(|width| width + spare).collect()
}

/// A full-width row with a name and an on/off switch.
pub fn switch(ui: &mut Ui, name: &str, on: &mut bool) -> Response {
    let size = vec2(ui.available_width(), ROW_HEIGHT - 2.0);
    let (rect, mut response) = ui.allocate_exact_size(size, Sense::click());
    if response.clicked() {
        *on = !*on;
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), *on, name));

    let (palette, painter) = (Palette::of(ui), ui.painter());
    painter.text(rect.left_center(), Align2::LEFT_CENTER, name, theme::regular(13.0), palette.text);
    let position = ui.animate_bool_responsive(response.id, *on);
    let track = Rect::from_center_size(rect.right_center() - vec2(15.0, 0.0), vec2(30.0, 17.0));
    let off =
        palette.hover.lerp_to_gamma(palette.muted, if response.hovered() { 0.4 } else { 0.2 });
    painter.rect_filled(track, 9, off.lerp_to_gamma(palette.accent, position));
    let x = egui::lerp(track.left() + 8.5..=track.right() - 8.5, position);
    painter.circle_filled(pos2(x, track.center().y), 6.5, Color32::WHITE);
    focus_ring(ui, &response, track.expand(3.0));
    response
}

/// A full-width row of a list: an icon, a name, and a quieter detail at the right.
pub fn list_row(
    ui: &mut Ui,
    (icon, tint): (Icon, Option<Color32>),
    name: &str,
    detail: &str,
    selected: bool,
) -> Response {
    let size = vec2(ui.available_width(), ROW_HEIGHT);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, name));

    let (palette, painter) = (Palette::of(ui), ui.painter());
    if selected || response.hovered() {
        let fill = if selected { palette.accent_wash() } else { palette.well };
        painter.rect_filled(rect, RADIUS, fill);
    }
    let centre = rect.left_center() + vec2(14.0, 0.0);
    icons::paint(painter, icon, centre, 16.0, tint.unwrap_or(palette.text));
    let (left, right) = (rect.left() + 29.0, rect.right() - 8.0);
    let line = |text: &str, width: f32, size: f32| {
        let font = theme::regular(size);
        WidgetText::from(text).into_galley(ui, Some(TextWrapMode::Truncate), width, font)
    };
    let detail = line(detail, 0.65 * (right - left), 12.0);
    let name = line(name, right - left - detail.size().x - 6.0, 13.0);
    for (x, text, colour) in
        [(right - detail.size().x, detail, palette.muted), (left, name, palette.text)]
    {
        painter.galley(pos2(x, rect.center().y - text.size().y / 2.0), text, colour);
    }
    focus_ring(ui, &response, rect);
    response
}

/// Shows the keyboard focus.
pub fn focus_ring(ui: &Ui, response: &Response, rect: Rect) {
    if response.has_focus() {
        let stroke = Stroke::new(1.5, Palette::of(ui).accent);
        ui.painter().rect_stroke(rect, RADIUS + 1, stroke, StrokeKind::Outside);
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
}

/// A heading that opens to show `body`.
pub fn fold(ui: &mut Ui, title: &str, open_at_first: bool, body: impl FnOnce(&mut Ui)) {
    let id = ui.make_persistent_id(title);
    let chosen = ui.data(|data| data.get_temp(id));
    let open = chosen.unwrap_or(open_at_first);
    let icon = (if open { icons::DOWN } else { icons::RIGHT }, Some(Palette::of(ui).muted));
    if list_row(ui, icon, title, "", false).clicked() || (open && chosen.is_none()) {
        ui.data_mut(|data| data.insert_temp(id, !open || chosen.is_none()));
    }
    if open {
        ui.push_id(title, body);
    }
}
