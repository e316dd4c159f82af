//! An export's format, and the settings that are saved with the scene.

use std::mem::discriminant;

use document::formats::{
    AnimationFormat, FigureFormat, FileFormat, LineFormat, MeshFormat, PageFormat,
};
use document::motion::Timing;
use document::notation::rounded;
use document::page::{Page, Preset, Size, Unit};
use document::view::Theme;
use egui::Ui;
use figure::export::{Animation, Motion, Options};

use super::crop;
use crate::editor::Editor;
use crate::editor::export::{Export, Format};
use crate::ui::widgets::{self, number_in};

pub fn kind(ui: &mut Ui, export: &mut Export) {
    let kinds = [
        (Format::Figure(FigureFormat::ALL[0]), "Figure"),
        (Format::Animation(AnimationFormat::ALL[0]), "Animation"),
        (Format::Handout, "Handout"),
        (Format::Mesh(MeshFormat::ALL[0]), "3D"),
        (Format::Lines(LineFormat::ALL[0]), "Line data"),
        (Format::Page(PageFormat::ALL[0]), "Web page"),
    ];
    // The kind that is chosen keeps its format, and another starts on its first.
    let is_chosen = |first| discriminant(&first) == discriminant(&export.format);
    let kinds =
        kinds.map(|(first, name)| (if is_chosen(first) { export.format } else { first }, name, ""));
    ui.spacing_mut().item_spacing.y = 2.0;
    for row in kinds.chunks(3) {
        widgets::segmented(ui, &mut export.format, row);
    }
}

pub fn settings(ui: &mut Ui, editor: &mut Editor, export: &mut Export) {
    let mut page = editor.document().export;
    let (document, options) = export.picture(editor);
    widgets::section(ui, "Format");
    match &mut export.format {
        Format::Figure(format) => choose_format(ui, format),
        Format::Animation(format) => choose_format(ui, format),
        Format::Mesh(format) => return choose_format(ui, format),
        Format::Page(format) => return widgets::small_print(ui, format.info().purpose),
        Format::Lines(format) => {
            choose_format(ui, format);
            if *format == LineFormat::Vtp {
                widgets::switch(ui, "Only what is in view", &mut export.is_clipped);
            }
            return;
        }
        Format::Handout => {
            widgets::small_print(
                ui,
                "A PDF of the lecture, with a step and its caption on each page.",
            );
            let mut paper = page.paper.unwrap_or(Size::A4);
            if widgets::segmented(
                ui,
                &mut paper,
                &[(Size::A4, "A4", ""), (Size::LETTER, "Letter", "")],
            ) {
                page.paper = Some(paper);
            }
        }
    }
    if export.format.is_animation() {
        motion(ui, editor, export, &mut page);
    }
    if export.format != Format::Handout {
        widgets::section(ui, "Size");
        size(ui, &mut page, &options);
        let lines = editor.tracing.line_count();
        let on_canvas = [document.style.text_size(), document.style.stroke_width(lines)];
        weights(ui, &mut page, on_canvas.map(|it| f64::from(it) * options.points_per_unit()));
    }
    colours(ui, &mut page, export, document.style.theme);
    if export.is_cropped() {
        widgets::section(ui, "Crop");
        if page.crop.is_none() {
            widgets::small_print(ui, "The frame follows the view. Drag a handle on it to crop.");
        } else if ui.button("Follow the view").clicked() {
            page.crop = None;
        }
    }
    let before = editor.document().export;
    if page != before {
        editor.draft.edit(|document| document.export = page);
        if export.is_cropped() && page.size != before.size {
            crop::reveal(editor, export);
        }
    }
}

fn choose_format<F: FileFormat + PartialEq>(ui: &mut Ui, chosen: &mut F) {
    let formats: Vec<_> = F::ALL.iter().map(|&format| (format, format.info().name, "")).collect();
    widgets::segmented(ui, chosen, &formats);
    widgets::small_print(ui, chosen.info().purpose);
}

fn motion(ui: &mut Ui, editor: &mut Editor, export: &mut Export, page: &mut Page) {
    widgets::section(ui, "Motion");
    let motions = [
        (Motion::Orbit, "Orbit", "One turn of the camera."),
        (Motion::Steps, "Steps", "The lecture's steps, with their captions."),
        (Motion::Sweep, "Sweep", "The swept number, through its range."),
        (Motion::Flight, "Flight", "The flight of the test particles."),
    ];
    if widgets::segmented(ui, &mut export.motion, &motions) {
        export.frames = None;
    }
    // A lecture that is under way has set its steps aside.
    let last = editor.document().steps.last().filter(|_| export.motion == Motion::Steps);
    if let Some(mut timing) = last.map(|step| step.document.timing) {
        let hold = number_in(ui, "Hold each step", &mut timing.hold, "s", 2.0, Timing::SECONDS);
        let glide = number_in(ui, "Glide between", &mut timing.glide, "s", 2.0, Timing::SECONDS);
        if hold || glide {
            export.frames = None;
            let (hold, glide) = (hold.then_some(timing.hold), glide.then_some(timing.glide));
            editor.draft.edit(|document| document.time_steps(hold, glide));
        }
    }
    let (document, _) = export.picture(editor);
    let mut frames = export.animation(&document).frame_count(&document);
    if number_in(ui, "Frame count", &mut frames, "", 100.0, 1..=99_999) {
        export.frames = Some(frames);
    }
    let mut fps = page.fps.unwrap_or(Animation::DEFAULT_FPS);
    if widgets::slider(ui, "Per second", &mut fps, 5..=60) {
        page.fps = Some(fps);
    }
}

fn size(ui: &mut Ui, page: &mut Page, options: &Options) {
    let presets = [
        (Some(Preset::Column), "Column", "A journal's column: 80 mm wide, with 8 pt text."),
        (Some(Preset::Page), "Page", "A page's width: 160 mm, with 10 pt text."),
        (Some(Preset::Slide), "Slide", "A whole slide: 1920 × 1080 pixels, with 18 pt text."),
    ];
    let width = |page: Page| page.size.map(|size| (size.width, size.unit));
    let mut preset = Preset::ALL.into_iter().find(|it| width(it.applied_to(*page)) == width(*page));
    if widgets::segmented(ui, &mut preset, &presets) {
        *page = preset.map_or(*page, |preset| preset.applied_to(*page));
    }
    let (mut size, mut dpi) = (options.size, options.dpi());
    if widgets::choice(ui, "Unit", &mut size.unit, &Unit::ALL.map(|unit| (unit, unit.symbol()))) {
        let per_inch = if size.unit == Unit::Pixel { dpi } else { size.unit.per_inch() };
        (size.width, size.height) = (options.inches() * per_inch).map(|it| rounded(it, 4)).into();
        page.dpi = page.dpi.or((size.unit == Unit::Pixel).then_some(dpi));
    }
    // The width carries the height along, so that the picture stays the same.
    let (unit, width) = (size.unit.symbol(), size.width);
    if number_in(ui, "Width", &mut size.width, unit, width, 0.1..=1e6) {
        size.height = rounded(size.height * size.width / width, 5);
    }
    number_in(ui, "Height", &mut size.height, unit, width, 0.1..=1e6);
    if size != options.size {
        page.size = Some(size.whole());
    }
    if number_in(ui, "Resolution", &mut dpi, "dpi", 200.0, Page::DPI) {
        page.dpi = Some(dpi.round());
    }
}

/// `automatic` is what the text and the lines come to where the page does not say.
fn weights(ui: &mut Ui, page: &mut Page, automatic: [f64; 2]) {
    let fields = [
        ("Text", &mut page.text_size, Page::TEXT_SIZES),
        ("Field lines", &mut page.line_width, Page::LINE_WIDTHS),
    ];
    for ((name, setting, range), automatic) in fields.into_iter().zip(automatic) {
        let mut points = setting.unwrap_or(rounded(automatic, 3));
        let scale = points;
        if number_in(ui, name, &mut points, "pt", scale, range) {
            *setting = Some(points);
        }
    }
}

fn colours(ui: &mut Ui, page: &mut Page, export: &Export, mut theme: Theme) {
    widgets::section(ui, "Colours");
    let themes = [
        (Theme::Light, "Light", ""),
        (Theme::Dark, "Dark", ""),
        (Theme::Projector, "Projector", "Heavier lines and larger text."),
        (Theme::Print, "Print", "Pure black on white, with hatched metal and a serif face."),
    ];
    if widgets::segmented(ui, &mut theme, &themes) {
        page.theme = Some(theme);
    }
    if export.format.has_transparency() {
        widgets::switch(ui, "Transparent background", &mut page.transparent);
    }
}
