//! The export dialog.

use std::mem::discriminant;

use document::Document;
use document::formats::{AnimationFormat, FigureFormat, FileFormat, LineFormat};
use document::view::Theme;
use egui::Ui;
use figure::export::{Motion, Unit};
use glam::Vec2;

use super::modal::{buttons, close_button, default_button, modal, scroll_area};
use crate::editor::Severity;
use crate::editor::export::{Export, Format};
use crate::ui::state::AppState;
use crate::ui::{actions, widgets};

/// Returns whether it stays open.
pub fn show(app: &mut AppState, export: &mut Export) -> bool {
    let (editor, mut confirmed) = (&app.editor, false);
    let stays_open = modal(&app.ctx, "Export", 380.0, |ui| {
        let (document, canvas) = (editor.main_document(), editor.view().size);
        scroll_area(ui, 50.0).show(ui, |ui| form(ui, export, document, canvas));
        let problem = export.validate(editor).err();
        if let Some(problem) = &problem {
            widgets::note(ui, Severity::Error, &widgets::sentence(&problem.to_string()));
        }
        buttons(ui, |ui| {
            let button = ui.add_enabled_ui(problem.is_none(), |ui| default_button(ui, "Export…"));
            confirmed = button.inner.clicked();
            close_button(ui, "Cancel");
        });
    });
    if confirmed {
        actions::export::start(app, export.clone());
    }
    stays_open && !confirmed
}

fn form(ui: &mut Ui, export: &mut Export, document: &Document, canvas: Vec2) {
    let kinds = [
        (Format::Figure(FigureFormat::ALL[0]), "Figure"),
        (Format::Animation(AnimationFormat::ALL[0]), "Animation"),
        (Format::Lines(LineFormat::ALL[0]), "Line data"),
    ];
    // The kind that is chosen keeps its format, and another starts on its first.
    let is_chosen = |first| discriminant(&first) == discriminant(&export.format);
    let kinds =
        kinds.map(|(first, name)| (if is_chosen(first) { export.format } else { first }, name, ""));
    if widgets::segmented(ui, &mut export.format, &kinds) {
        export.options = export.format.default_options(canvas);
    }
    widgets::section(ui, "Format");
    match &mut export.format {
        Format::Figure(format) => choose_format(ui, format),
        Format::Animation(format) => choose_format(ui, format),
        Format::Lines(format) => return choose_format(ui, format),
    }
    if export.format.is_animation() {
        motion(ui, export, document);
    }
    page(ui, export);
}

fn choose_format<F: FileFormat + PartialEq>(ui: &mut Ui, chosen: &mut F) {
    let formats: Vec<_> = F::ALL.iter().map(|&format| (format, format.info().name, "")).collect();
    widgets::segmented(ui, chosen, &formats);
    widgets::small_print(ui, chosen.info().purpose);
}

fn motion(ui: &mut Ui, export: &mut Export, document: &Document) {
    widgets::section(ui, "Motion");
    let motions = [
        (Motion::Orbit, "Orbit", "One turn of the camera."),
        (Motion::Steps, "Steps", "The lecture's steps, with their captions."),
        (Motion::Flight, "Flight", "The flight of the test particles."),
    ];
    widgets::segmented(ui, &mut export.animation.motion, &motions);
    let mut frames = export.animation.frame_count(document);
    if widgets::number_in(ui, "Frame count", &mut frames, "", 100.0, 1..=99_999) {
        export.animation.frames = Some(frames);
    }
    widgets::slider(ui, "Per second", &mut export.animation.fps, 5..=50);
}

fn page(ui: &mut Ui, export: &mut Export) {
    widgets::section(ui, "Page");
    let (inches, mut dpi) = (export.options.inches(), export.options.dpi());
    let size = &mut export.options.size;
    if widgets::choice(ui, "Unit", &mut size.unit, &Unit::ALL.map(|unit| (unit, unit.symbol()))) {
        let per_inch = if size.unit == Unit::Pixel { dpi } else { size.unit.per_inch() };
        (size.width, size.height) = ((inches * per_inch * 10.0).round() / 10.0).into();
    }
    // The width carries the height along, so that the picture stays the one on screen.
    let (unit, width) = (size.unit.symbol(), size.width);
    if widgets::number_in(ui, "Width", &mut size.width, unit, width, 0.1..=1e6) {
        size.height *= size.width / width;
    }
    widgets::number_in(ui, "Height", &mut size.height, unit, width, 0.1..=1e6);
    if size.unit == Unit::Pixel {
        (size.width, size.height) = (size.width.round().max(1.0), size.height.round().max(1.0));
    }
    if widgets::number_in(ui, "Resolution", &mut dpi, "dpi", 200.0, 1.0..=100_000.0) {
        export.options.dpi = Some(dpi.round());
    }
    let themes = [(Theme::Light, "Light"), (Theme::Dark, "Dark"), (Theme::Projector, "Projector")];
    widgets::choice(ui, "Colours", &mut export.theme, &themes);
    widgets::switch(ui, "Transparent background", &mut export.options.transparent);
}
