//! The controls that float at the foot of a picture: a sweep's slider, and the particles' playback.

use document::parameter;
use egui::{Align2, Area, Id, Rect, Slider, Ui, vec2};
use figure::canvas::text;

use super::menus::command_button;
use crate::editor::Editor;
use crate::ui::actions::commands::{PLAY, STEP_BACK, STEP_ON, has_particles};
use crate::ui::state::AppState;
use crate::ui::{icons, theme, widgets};

/// Returns where they are, if there are any.
pub fn show(app: &mut AppState, canvas: Rect) -> Option<Rect> {
    if rows(&app.editor) == 0.0 {
        return None;
    }
    let (ctx, foot) = (app.ctx.clone(), canvas.center_bottom());
    let area = Area::new(Id::unique("transport")).pivot(Align2::CENTER_BOTTOM).fade_in(false);
    let shown = area.fixed_pos(foot - vec2(0.0, 40.0)).show(&ctx, |ui| {
        theme::floating(&ctx.global_style()).show(ui, |ui| {
            if let Some(value) = swept_value(&app.editor) {
                ui.horizontal(|ui| sweep(ui, &mut app.editor, value, canvas.width()));
            }
            if has_particles(&app.editor) {
                ui.horizontal(|ui| controls(app, ui));
            }
        });
    });
    Some(shown.response.rect)
}

fn rows(editor: &Editor) -> f32 {
    f32::from(u8::from(has_particles(editor)) + u8::from(swept_value(editor).is_some()))
}

fn swept_value(editor: &Editor) -> Option<f64> {
    let sweep = Some(&editor.document().sweep).filter(|it| it.is_set() && it.from != it.to)?;
    parameter::get(editor.document(), &sweep.vary).ok()
}

/// The part of the picture in which a message won't cover those controls.
pub fn clear_of(app: &AppState, rect: Rect) -> Rect {
    rect.with_max_y(rect.max.y - 48.0 * rows(&app.editor))
}

fn sweep(ui: &mut Ui, editor: &mut Editor, mut value: f64, canvas_width: f32) {
    let (document, sweep) = (editor.document(), &editor.document().sweep);
    let name = match &*sweep.label {
        "" => parameter::name(&sweep.vary),
        label => text::characters(label),
    };
    ui.add_space(6.0);
    ui.label(&name);
    ui.spacing_mut().slider_width = (0.3 * canvas_width).clamp(100.0, 420.0);
    let slider = widgets::rail(ui, Slider::new(&mut value, sweep.from..=sweep.to));
    slider.widget_info(|| egui::WidgetInfo::slider(true, value, format!("Swept {name}")));
    ui.add_sized([76.0, 24.0], egui::Label::new(document.swept_text(value)).truncate());
    if slider.changed() {
        editor.instruments.sweep.set(&mut editor.draft, value);
    }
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
