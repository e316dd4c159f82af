//! The export panel, which takes the sidebar's place so that the picture can still be edited.

mod crop;
mod form;
mod preview;

use egui::{Align, Frame, Key, Layout, Margin, Panel, Rect, ScrollArea, Ui};

use crate::editor::Severity;
use crate::editor::export::{Export, Format};
use crate::ui::state::AppState;
use crate::ui::theme::Palette;
use crate::ui::widgets::{self, IconButton};
use crate::ui::{actions, icons};
use preview::PreviewPane;

/// A journal's column fits at its true size.
const WIDTH: f32 = 334.0;
/// With less room than this, the preview scrolls away with the settings.
const MIN_HEIGHT_TO_KEEP_PREVIEW: f32 = 560.0;

#[derive(Default)]
pub struct ExportPanel {
    /// What was last chosen.
    export: Option<Export>,
    /// There is one while the panel is open.
    preview: Option<PreviewPane>,
}

impl ExportPanel {
    pub fn is_busy(&self) -> bool {
        self.preview.as_ref().is_some_and(PreviewPane::is_busy)
    }

    pub fn show(&mut self, app: &mut AppState, ui: &mut Ui) {
        if !app.panels.export {
            return self.preview = None;
        }
        let has_just_opened = self.preview.is_none();
        if has_just_opened {
            self.export = Some(Export::new(&app.editor, self.export.as_ref()));
        }
        let Some(export) = &mut self.export else { return };
        let preview = self.preview.get_or_insert_with(|| PreviewPane::new(&app.editor));
        let frame =
            Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(14, 10));
        Panel::right("export").frame(frame).resizable(false).exact_size(WIDTH).show(ui, |ui| {
            let foot = Panel::bottom("confirm").frame(Frame::new()).show_separator_line(false);
            foot.show(ui, |ui| confirm(app, ui, export, has_just_opened));
            form::kind(ui, export);
            ui.spacing_mut().item_spacing.y = 4.0;
            let keeps_preview = ui.available_height() >= MIN_HEIGHT_TO_KEEP_PREVIEW;
            if keeps_preview {
                preview.show(ui, &app.editor, export);
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                if !keeps_preview {
                    preview.show(ui, &app.editor, export);
                }
                form::settings(ui, &mut app.editor, export);
            });
        });
    }

    /// Draws the crop frame over the picture.
    pub fn show_crop(&self, app: &mut AppState, ui: &Ui, canvas: Rect) {
        if let Some(export) = self.export.as_ref().filter(|it| app.panels.export && it.is_cropped())
        {
            crop::show(ui, canvas, &mut app.editor, export);
        }
    }
}

fn confirm(app: &mut AppState, ui: &mut Ui, export: &Export, takes_focus: bool) {
    ui.add_space(6.0);
    let is_page = matches!(export.format, Format::Page(_));
    let has_page = if is_page { actions::web_page::check(app) } else { Ok(()) };
    let problem = has_page.and(export.validate(&app.editor)).err();
    if let Some(problem) = &problem {
        widgets::note(ui, Severity::Error, &widgets::sentence(&format!("{problem:#}")));
    }
    let row = egui::vec2(ui.available_width(), 32.0);
    ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
        let button = IconButton::new(icons::EXPORT, "Export…").primary();
        let button = ui.add_enabled(problem.is_none(), button);
        if takes_focus {
            button.request_focus();
        }
        if button.clicked() {
            actions::export::start(app, export.clone());
        }
        let escaped = button.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape));
        let close = ui.add(IconButton::new(icons::CLOSE, "Close").captioned());
        if close.clicked() || button.clicked() || escaped {
            (app.panels.export, app.input.wants_focus) = (false, true);
            ui.request_repaint();
        }
    });
}
