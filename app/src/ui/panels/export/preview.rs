//! The figure as it will be exported: at its true size if the panel holds that, and else in a
//! window of its own on request.

use document::page::{SCREEN_DPI, Unit};
use egui::{Image, ScrollArea, Sense, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2, vec2};
use figure::export::Options;

use crate::editor::export::{Export, Format};
use crate::editor::preview::{Drawing, Preview};
use crate::editor::{Editor, Severity};
use crate::ui::paint::colour_image;
use crate::ui::theme::Palette;
use crate::ui::widgets;

const MAX_HEIGHT: f32 = 300.0;
/// The longest side of a preview in pixels, which every graphics device can hold.
const MAX_PIXELS: f32 = 2048.0;

pub struct PreviewPane {
    preview: Preview,
    picture: Option<Result<TextureHandle, String>>,
    is_enlarged: bool,
}

impl PreviewPane {
    pub fn new(editor: &Editor) -> Self {
        Self { preview: Preview::new(editor.wake.clone()), picture: None, is_enlarged: false }
    }

    pub fn is_busy(&self) -> bool {
        self.preview.is_busy()
    }

    pub fn show(&mut self, ui: &mut Ui, editor: &Editor, export: &Export) {
        let has_picture = matches!(export.format, Format::Figure(_) | Format::Animation(_));
        let (mut document, options) = export.picture(editor);
        if export.shows_steps() && !document.steps.is_empty() {
            document = document.steps.swap_remove(0).document;
        }
        let (ctx, scale) = (ui.ctx().clone(), ui.pixels_per_point());
        let true_size = true_size(&options, ui);
        let room = vec2(ui.available_width(), MAX_HEIGHT);
        let fit = (room / true_size).min_elem().min(1.0);
        self.is_enlarged &= fit < 1.0;
        let longest = true_size.max_elem() * scale * if self.is_enlarged { 1.0 } else { fit };
        let options = options.resampled(longest.min(MAX_PIXELS).into());
        let figure = has_picture && options.validate().is_ok();
        let drawing = Drawing { document, options, resources: editor.tracing.resources.clone() };
        if let Some(drawn) = self.preview.update(figure.then_some(drawing)) {
            let load = |it| ctx.load_texture("preview", colour_image(&it), TextureOptions::LINEAR);
            self.picture = Some(drawn.map(load).map_err(|error| format!("{error:#}")));
        }
        if !has_picture {
            return;
        }
        ui.add_space(6.0);
        ui.vertical_centered(|ui| self.image(ui, true_size * fit));
        if let Some(Err(problem)) = &self.picture {
            widgets::note(ui, Severity::Error, &widgets::sentence(problem));
        }
        if fit == 1.0 {
            return widgets::small_print(ui, "Shown at its true size.");
        }
        let name = format!("At {:.0}% here. Show the true size", 100.0 * fit);
        widgets::switch(ui, &name, &mut self.is_enlarged);
        let mut is_open = self.is_enlarged;
        let window = egui::Window::new("True size").open(&mut is_open).collapsible(false);
        let most = (ctx.content_rect().size() - vec2(480.0, 220.0)).max(Vec2::splat(200.0));
        window.default_pos([80.0, 70.0]).fixed_size(true_size.min(most)).show(&ctx, |ui| {
            ScrollArea::both().show(ui, |ui| self.image(ui, true_size));
        });
        self.is_enlarged = is_open;
    }

    fn image(&self, ui: &mut Ui, size: Vec2) {
        let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Preview"));
        if let Some(Ok(texture)) = &self.picture {
            Image::new(texture).paint_at(ui, rect);
        }
        ui.painter().rect_stroke(rect, 0, (1.0, Palette::of(ui).border), StrokeKind::Outside);
    }
}

/// In egui's points. A size in pixels is pixel for pixel, and any other by the system's inch.
fn true_size(options: &Options, ui: &Ui) -> Vec2 {
    let size = match options.size.unit {
        Unit::Pixel => options.pixels().as_vec2() / ui.pixels_per_point(),
        _ => (options.inches() * SCREEN_DPI).as_vec2() / ui.ctx().zoom_factor(),
    };
    vec2(size.x, size.y).max(Vec2::splat(1.0))
}
