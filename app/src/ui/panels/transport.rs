//! Play, pause and step, floating at the foot of a picture that has particles.

use egui::{Align2, Area, Id, Rect, Slider, Ui, vec2};

use super::menus::command_button;
use crate::ui::actions::commands::{PLAY, STEP_BACK, STEP_ON, has_particles};
use crate::ui::state::AppState;
use crate::ui::{icons, theme};

pub fn show(app: &mut AppState, canvas: Rect) {
    if !has_particles(&app.editor) {
        return;
    }
    let (ctx, foot) = (app.ctx.clone(), canvas.center_bottom());
    let area = Area::new(Id::unique("transport")).pivot(Align2::CENTER_BOTTOM).fade_in(false);
    area.fixed_pos(foot - vec2(0.0, 40.0)).show(&ctx, |ui| {
        theme::floating(&ctx.global_style()).show(ui, |ui| ui.horizontal(|ui| controls(app, ui)));
    });
}

/// The part of the picture in which a message won't cover those controls.
pub fn clear_of(app: &AppState, rect: Rect) -> Rect {
    rect.with_max_y(rect.max.y - if has_particles(&app.editor) { 48.0 } else { 0.0 })
}

fn controls(app: &mut AppState, ui: &mut Ui) {
    let play = if app.editor.instruments.is_playing() { icons::PAUSE } else { icons::PLAY };
    ui.spacing_mut().item_spacing.x = 2.0;
    for button in [(&STEP_BACK, icons::LEFT), (&PLAY, play), (&STEP_ON, icons::RIGHT)] {
        command_button(app, ui, button, "", |button| button.height(28.0));
    }
    ui.add_space(6.0);
    ui.spacing_mut().slider_width = 180.0;
    let mut progress = app.editor.document().instruments.flight.progress;
    let slider = ui.add(Slider::new(&mut progress, 0.0..=1.0).show_value(false));
    slider.widget_info(|| egui::WidgetInfo::slider(true, progress, "Flight progress"));
    if slider.changed() {
        app.editor.instruments.seek(&mut app.editor.draft, progress);
    }
    ui.add_space(6.0);
}
