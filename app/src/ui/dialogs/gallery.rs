//! The presets, each with a picture and a sentence.

use std::sync::Arc;

use assets::Preset;
use compute::platform::Instant;
use compute::run::{Cancel, Resources};
use document::Document;
use document::view::Theme;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Color32, Galley, Image, Rect, Response, Role, Sense, StrokeKind, TextureHandle, TextureOptions,
    Ui, WidgetInfo, vec2,
};
use figure::canvas::Bitmap;
use figure::export::Options;

use super::modal::{focus_if_unclaimed, modal, scroll_area};
use crate::editor::background::Worker;
use crate::editor::preview::{Drawing, Thumbnails};
use crate::numbers;
use crate::ui::actions::files;
use crate::ui::paint::colour_image;
use crate::ui::state::{AppState, Next};
use crate::ui::theme::{self, Palette};
use crate::ui::widgets;

const TILE_WIDTH: f32 = 224.0;
const PICTURE_HEIGHT: f32 = 140.0;
const TEXT_HEIGHT: f32 = 80.0;
const GAP: f32 = 12.0;
/// A thumbnail is a figure this many times the tile's size, made small.
const DOWNSCALE: f32 = 2.1;
const MAX_LINES: usize = 2500;
/// So many thumbnails are asked for at a time.
const BATCH: usize = 8;

const CATEGORIES: [&str; 4] = ["Charges", "Lessons", "Conductors and dielectrics", "Instruments"];

pub struct Gallery {
    tiles: Vec<PresetTile>,
    worker: Worker<Thumbnails, Option<Vec<Option<Bitmap>>>>,
    /// The tiles that the worker has, and the theme that it draws them in.
    asked: (Vec<usize>, Theme),
}

struct PresetTile {
    preset: Preset,
    document: Document,
    picture: Option<TextureHandle>,
    /// The theme that its picture was last tried in.
    tried: Option<Theme>,
    is_visible: bool,
}

impl Gallery {
    pub fn new(app: &AppState) -> Self {
        let tiles = assets::PRESETS.iter().filter_map(|&preset| {
            let document = Document::from_toml(preset.toml).ok()?;
            Some(PresetTile { preset, document, picture: None, tried: None, is_visible: false })
        });
        let mut tiles: Vec<_> = tiles.collect();
        tiles.sort_by_key(PresetTile::category);
        let wake = Arc::clone(&app.editor.wake);
        let worker = Worker::portable(wake, |job| (job, Cancel::new()));
        Self { tiles, worker, asked: Default::default() }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, app: &mut AppState) -> bool {
        let columns =
            ((app.ctx.content_rect().width() - 100.0) / (TILE_WIDTH + GAP)).clamp(1.0, 4.0).floor();
        let mut chosen = None;
        let stays_open = modal(&app.ctx, "Presets", columns * (TILE_WIDTH + GAP) + 2.0, |ui| {
            let area = scroll_area(ui, 0.0).content_margin(4);
            chosen = area.show(ui, |ui| grid(ui, &mut self.tiles, columns as usize)).inner;
        });
        self.update_thumbnails(&app.ctx);
        if let Some(preset) = chosen {
            files::leave_for(app, Next::Preset(preset));
        }
        stays_open && chosen.is_none()
    }

    /// Takes the pictures that are ready and asks for the rest, of the tiles in sight first.
    fn update_thumbnails(&mut self, ctx: &egui::Context) {
        let Ok(ready) = self.worker.take(Instant::now()).transpose() else { return };
        for (&tile, bitmap) in self.asked.0.iter().zip(ready.flatten().into_iter().flatten()) {
            let tile = &mut self.tiles[tile];
            let load =
                |it| ctx.load_texture(tile.preset.name, colour_image(&it), TextureOptions::LINEAR);
            (tile.picture, tile.tried) = (bitmap.map(load), Some(self.asked.1));
            ctx.request_repaint();
        }
        if self.worker.is_busy() {
            return;
        }
        let theme = if ctx.theme() == egui::Theme::Dark { Theme::Dark } else { Theme::Light };
        let mut missing: Vec<_> =
            (0..self.tiles.len()).filter(|&index| self.tiles[index].tried != Some(theme)).collect();
        missing.sort_by_key(|&index| !self.tiles[index].is_visible);
        missing.truncate(BATCH);
        let drawing =
            |&index: &usize| thumbnail(&self.tiles[index].document, theme, ctx.pixels_per_point());
        if !missing.is_empty() {
            self.worker.submit(Thumbnails(missing.iter().map(drawing).collect()));
        }
        self.asked = (missing, theme);
    }
}

fn thumbnail(document: &Document, theme: Theme, pixels_per_point: f32) -> Drawing {
    let mut document = Document { steps: Vec::new(), ..document.clone() };
    document.style.theme = theme;
    let layers = &mut document.layers;
    (layers.labels, layers.values, layers.notes, layers.scale_bar) = (false, false, false, false);
    layers.equipotential_labels = false;
    document.probes.clear();
    document.seeding.total = document.seeding.total.map(|total| total.min(MAX_LINES));
    let size = glam::Vec2::new(TILE_WIDTH, PICTURE_HEIGHT) * DOWNSCALE;
    let options = Options::of_canvas(size, pixels_per_point / DOWNSCALE);
    Drawing { document, options, resources: Resources::default() }
}

fn grid(ui: &mut Ui, tiles: &mut [PresetTile], columns: usize) -> Option<Preset> {
    let mut chosen = None;
    ui.spacing_mut().item_spacing = vec2(GAP, GAP);
    ui.add_space(-10.0);
    for category in tiles.chunk_by_mut(|a, b| a.category() == b.category()) {
        widgets::section(ui, CATEGORIES[category[0].category()]);
        for row in category.chunks_mut(columns) {
            ui.horizontal(|ui| {
                for tile in row {
                    let response = tile.show(ui);
                    tile.is_visible = ui.is_rect_visible(response.rect);
                    if tile.preset == assets::PRESETS[0] {
                        focus_if_unclaimed(ui, &response);
                    }
                    chosen = chosen.or(response.clicked().then_some(tile.preset));
                }
            });
        }
    }
    chosen
}

impl PresetTile {
    /// Its index in [`CATEGORIES`].
    fn category(&self) -> usize {
        let Document { steps, scene, instruments, .. } = &self.document;
        let marks =
            [!steps.is_empty(), !scene.bodies.is_empty(), *instruments != Default::default()];
        marks.iter().position(|&marked| marked).map_or(0, |index| index + 1)
    }

    fn show(&self, ui: &mut Ui) -> Response {
        let size = vec2(TILE_WIDTH, PICTURE_HEIGHT + TEXT_HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let Document { title, description, steps, .. } = &self.document;
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, title));

        let (palette, painter) = (Palette::of(ui), ui.painter());
        painter.rect_filled(rect, 8, palette.panel);
        let image_rect = Rect::from_min_size(rect.min, vec2(TILE_WIDTH, PICTURE_HEIGHT));
        if let Some(picture) = &self.picture {
            let rounding = egui::CornerRadius { nw: 8, ne: 8, sw: 0, se: 0 };
            Image::new(picture).corner_radius(rounding).paint_at(ui, image_rect);
        }
        painter.hline(image_rect.x_range(), image_rect.bottom(), (1.0, palette.border));
        let heading = match steps.len() {
            0 => title.clone(),
            count => format!("{title} · {}", numbers::count(count, "step")),
        };
        let corner = image_rect.left_bottom() + vec2(10.0, 9.0);
        painter.galley(corner, text(ui, &heading, theme::semibold(13.0), 1), palette.text);
        let sentence = text(ui, description, theme::regular(11.0), 3);
        let elided = sentence.elided;
        painter.galley(corner + vec2(0.0, 19.0), sentence, palette.muted);
        let outline =
            if response.hovered() { (1.5, palette.accent) } else { (1.0, palette.border) };
        painter.rect_stroke(rect, 8, outline, StrokeKind::Inside);
        widgets::focus_ring(ui, &response, rect.expand(1.0));
        if elided { response.on_hover_text(description) } else { response }
    }
}

fn text(ui: &Ui, text: &str, font: egui::FontId, max_rows: usize) -> Arc<Galley> {
    let mut job = LayoutJob::simple(text.into(), font, Color32::PLACEHOLDER, 0.0);
    job.wrap = TextWrapping { max_width: TILE_WIDTH - 20.0, max_rows, ..TextWrapping::default() };
    ui.painter().layout_job(job)
}
