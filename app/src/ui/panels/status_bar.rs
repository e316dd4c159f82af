//! The bottom line: what the pointer can do, what is under it, and how tracing goes.

use std::time::Duration;

use compute::field::Accuracy;
use compute::scene::Model;
use document::notation;
use egui::{Align, Frame, Label, Layout, Margin, Panel, RichText, Ui};
use glam::Vec2;

use super::menus::command_button;
use crate::editor::{Editor, Progress};
use crate::numbers;
use crate::ui::actions::commands;
use crate::ui::icons;
use crate::ui::state::AppState;
use crate::ui::theme::{self, Palette};

/// Up to here, reading the field at the pointer costs a small part of a frame.
const MAX_CHARGES_TO_READ: usize = 50_000;
/// A trace that ends sooner than this shows no progress bar.
const BAR_DELAY: Duration = Duration::from_millis(250);

/// `pointer` is its position on the canvas.
pub fn show(app: &mut AppState, ui: &mut Ui, pointer: Option<Vec2>) {
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(12, 2));
    Panel::bottom("status bar").frame(frame).exact_size(28.0).show(ui, |ui| {
        ui.style_mut().override_font_id = Some(theme::regular(12.0));
        ui.spacing_mut().interact_size.y = 22.0;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let diagnostics = (&commands::DIAGNOSTICS, icons::GAUGE);
            let explanation = "The device, its memory plan and the timeline of each trace.";
            command_button(app, ui, diagnostics, explanation, |button| button.height(24.0));
            progress(&mut app.editor, ui);
            ui.add_space(14.0);
            ui.weak(reading(&app.editor, pointer).unwrap_or_default());
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(gestures(app)).weak()).truncate());
            });
        });
    });
}

fn gestures(app: &AppState) -> &'static str {
    let editor = &app.editor;
    if let Some(sketch) = &editor.sketch {
        return sketch.hint();
    }
    if app.ctx.input(egui::InputState::has_touch_screen) && app.input.tool.is_none() {
        return "Pinch to zoom  ·  Double-tap an object for its values  ·  Hold for a menu";
    }
    match (
        app.input.tool,
        editor.draft.selection().is_empty(),
        editor.viewport.is_orbit(&editor.draft),
    ) {
        (Some(_), ..) => "Click to place  ·  Enter places in the middle  ·  Esc cancels",
        (None, true, false) => {
            "Drag to pan  ·  Scroll to zoom  ·  Shift-drag to select  ·  ? for all keys"
        }
        (None, true, true) => {
            "Drag to turn  ·  Right-drag to pan  ·  Scroll to zoom  ·  ? for all keys"
        }
        (None, false, false) => {
            "Arrows move  ·  Shift for fine steps  ·  Enter or double-click for values  ·  Delete removes"
        }
        (None, false, true) => {
            "Drag an axis handle to move along it  ·  Page Up and Page Down move in depth"
        }
    }
}

fn reading(editor: &Editor, pointer: Option<Vec2>) -> Option<String> {
    let scene = &editor.document().scene;
    let has_plane = scene.model != Model::ThreeD || !editor.viewport.is_orbit(&editor.draft);
    let at = editor.viewport.position_under(&editor.draft, pointer.filter(|_| has_plane)?);
    let position = format!("{} {}", notation::point(at), scene.units.length.symbol());
    let field = editor.tracing.field().filter(|_| scene.charges.len() <= MAX_CHARGES_TO_READ);
    Some(match field.and_then(|field| field.sampler(Accuracy::Interpolated).at(at)) {
        Some(sample) => {
            let strength = notation::si(sample.field.length(), "V/m");
            format!("E = {strength}     V = {}     {position}", notation::si(sample.potential, "V"))
        }
        None => position,
    })
}

fn progress(editor: &mut Editor, ui: &mut Ui) {
    let palette = Palette::of(ui);
    if editor.tracing.is_busy() {
        ui.request_repaint_after(BAR_DELAY);
    }
    match editor.tracing.steady_progress(BAR_DELAY) {
        Progress::Done { lines, seconds } => {
            let time = notation::si_to(*seconds, "s", 2);
            ui.label(format!("{} in {time}", numbers::count(*lines, "line")));
        }
        &Progress::Tracing { done, total } => {
            let bar = egui::ProgressBar::new(done as f32 / total.max(1) as f32);
            ui.add(bar.desired_width(70.0).desired_height(5.0).fill(palette.accent))
                .accessible_name("Tracing");
            ui.label(if total == 0 {
                "Tracing".into()
            } else {
                format!("Tracing {}", numbers::count(total, "line"))
            });
        }
        Progress::Waiting { ahead } => {
            let text = format!("Waiting for memory: number {} in the queue", ahead + 1);
            ui.colored_label(palette.warning, text);
        }
        Progress::Failed(_) => {
            if ui.link("Try again").clicked() {
                editor.tracing.submit();
            }
            ui.colored_label(palette.error, "Not traced");
        }
    }
}
