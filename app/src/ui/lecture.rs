//! The window during a lecture: full screen, with a strip for the caption and for where we are.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{
    Align, Color32, Context, Frame, Galley, Layout, Margin, Panel, Role, Sense, Ui, Vec2,
    ViewportCommand, WidgetInfo, vec2,
};

use super::paint::colour32;
use super::theme::{self, Palette};
use super::widgets::IconButton;
use super::{Window, commands, icons};

const CONTROLS_HEIGHT: f32 = 30.0;

/// A lecture is enlarged until the screen is this many points high, so that its lines and labels
/// look the same from the back row whatever the projector's resolution.
const SCREEN_HEIGHT: f32 = 760.0;

/// Fills the screen for a lecture, and gives it back afterwards.
#[derive(Default)]
pub struct Screen {
    zoom_before: Option<f32>,
}

impl Screen {
    pub fn follow(&mut self, ctx: &Context, lecturing: bool) {
        if lecturing != self.zoom_before.is_some() {
            ctx.send_viewport_cmd(ViewportCommand::Fullscreen(lecturing));
            match self.zoom_before.take() {
                Some(zoom) => ctx.set_zoom_factor(zoom),
                None => self.zoom_before = Some(ctx.zoom_factor()),
            }
        }
        if let Some(least) = self.zoom_before {
            let height = ctx.content_rect().height() * ctx.zoom_factor();
            let zoom = ((height.round() / SCREEN_HEIGHT * 8.0).floor() / 8.0).max(least);
            ctx.set_zoom_factor(zoom);
        }
    }
}

pub fn show(window: &mut Window, ui: &mut Ui) {
    let colours = window.editor.document().style.palette();
    let caption = window.editor.current_step().map(|(_, step)| step.caption.clone());
    // The type grows with the screen, and the strip keeps one height so that the picture holds still.
    let size = (ui.available_height() / 30.0).min(ui.available_width() / 48.0).clamp(14.0, 44.0);
    let caption_height = if caption.is_some() { size * 3.3 } else { 0.0 };
    let frame =
        Frame::new().fill(colour32(colours.background)).inner_margin(Margin::symmetric(12, 4));
    let panel = Panel::bottom("lecture").exact_size(caption_height + CONTROLS_HEIGHT + 14.0);
    panel.frame(frame).show_separator_line(caption.is_some()).show(ui, |ui| {
        if let Some(caption) = caption {
            let (place, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), caption_height), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &caption));
            let text = balanced(ui, &caption, size, place.shrink2(vec2(size, 0.0)).size());
            let top = place.center() - vec2(0.0, text.size().y / 2.0);
            ui.painter().galley(top, text, colour32(colours.ink));
        }
        ui.horizontal(|ui| controls(window, ui));
    });
}

/// Centred rows of about equal length, in smaller type if they would not fit `room` otherwise.
fn balanced(ui: &Ui, text: &str, size: f32, room: Vec2) -> Arc<Galley> {
    let set = |width| {
        let job = LayoutJob::simple(text.into(), theme::regular(size), Color32::PLACEHOLDER, width);
        ui.painter().layout_job(LayoutJob { halign: Align::Center, ..job })
    };
    let widest = set(room.x);
    if widest.size().y > room.y && size > 9.0 {
        return balanced(ui, text, size * 0.85, room);
    }
    let mut narrower = (10..20u8).map(|twentieths| set(room.x * f32::from(twentieths) / 20.0));
    narrower.find(|galley| galley.rows.len() == widest.rows.len()).unwrap_or(widest)
}

fn controls(window: &mut Window, ui: &mut Ui) {
    if let Some((current, _)) = window.editor.current_step() {
        let count = window.editor.work().steps.len();
        for (icon, name, keys, steps) in
            [(icons::LEFT, "Previous step", "←", -1), (icons::RIGHT, "Next step", "→", 1)]
        {
            let possible = current.checked_add_signed(steps).is_some_and(|next| next < count);
            let button = IconButton::new(icon, name).explained("", keys.into());
            if ui.add_enabled(possible, button).clicked() {
                window.editor.walk(steps);
            }
        }
        ui.weak(format!("Step {} of {count}", current + 1));
        if count <= 24 {
            dots(window, ui, current, count);
        }
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let leave = IconButton::new(icons::CLOSE, "End lecture").explained("", "Esc".into());
        if ui.add(leave).clicked() {
            window.editor.end_lecture();
        }
        let predicting = "Hide them, and let the class predict first.";
        window.command_button(ui, (&commands::LINES, icons::EYE), predicting, IconButton::quiet);
        let shown = window.editor.document().layers.lines;
        ui.weak(if shown {
            "H hides the lines  ·  Esc ends"
        } else {
            "H shows the lines  ·  Esc ends"
        });
    });
}

fn dots(window: &mut Window, ui: &mut Ui, current: usize, count: usize) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = 0.0;
    for number in 0..count {
        let (rect, response) = ui.allocate_exact_size(vec2(15.0, 20.0), Sense::CLICK);
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("Go to step {}", number + 1))
        });
        let fill = if number <= current { palette.accent } else { palette.hover };
        ui.painter().circle_filled(rect.center(), if number == current { 4.5 } else { 3.0 }, fill);
        if response.clicked() {
            window.editor.go_to_step(number);
        }
    }
}
