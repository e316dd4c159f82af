//! The presets, each with a picture and a sentence.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use assets::Preset;
use compute::run::Cancel;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Color32, ColorImage, Galley, Image, Rect, Response, Role, ScrollArea, Sense, StrokeKind,
    TextureHandle, TextureOptions, Ui, WidgetInfo, vec2,
};

use super::{focus_if_unclaimed, modal, room};
use crate::document::Document;
use crate::editor::background::{Wake, Worker};
use crate::editor::numbers;
use crate::ui::files::Next;
use crate::ui::theme::{self, Palette};
use crate::ui::{Window, widgets};
use crate::view::Theme;

const CARD_WIDTH: f32 = 224.0;
const PICTURE_HEIGHT: f32 = 140.0;
const TEXT_HEIGHT: f32 = 80.0;
const GAP: f32 = 12.0;
/// A thumbnail is a figure this many times the card's size, made small.
const REDUCTION: f32 = 2.1;
const MOST_LINES: usize = 2500;
/// Thumbnails are handed over this often, and what is in sight is looked at again.
const SITTING: Duration = Duration::from_millis(120);

const SHELVES: [&str; 4] = ["Charges", "Lessons", "Conductors and dielectrics", "Instruments"];

pub struct Gallery {
    cards: Vec<Card>,
    painter: Worker<(Vec<Order>, f32), Vec<Thumbnail>>,
}

/// A card's place, and its document in the theme that is wanted.
type Order = (usize, Document);

struct Thumbnail {
    card: usize,
    theme: Theme,
    image: Option<ColorImage>,
}

struct Card {
    preset: Preset,
    document: Document,
    picture: Option<TextureHandle>,
    /// The theme that its picture was last tried in.
    tried: Option<Theme>,
    in_sight: bool,
}

impl Gallery {
    pub fn new(wake: Wake) -> Self {
        let cards = assets::PRESETS.iter().filter_map(|&preset| {
            let document = Document::from_toml(preset.toml).ok()?;
            Some(Card { preset, document, picture: None, tried: None, in_sight: false })
        });
        let mut cards: Vec<_> = cards.collect();
        cards.sort_by_key(Card::shelf);
        let painter = Worker::new(wake, |(orders, scale)| Ok(thumbnails(orders, scale)));
        Self { cards, painter }
    }

    /// Takes the pictures that are ready and asks for the rest, of the cards in sight first.
    fn paint_next(&mut self, ctx: &egui::Context) {
        let Ok(ready) = self.painter.take(Instant::now()).transpose() else { return };
        for Thumbnail { card, theme, image } in ready.into_iter().flatten() {
            let card = &mut self.cards[card];
            let load = |image| ctx.load_texture(card.preset.name, image, TextureOptions::LINEAR);
            (card.picture, card.tried) = (image.map(load), Some(theme));
            ctx.request_repaint();
        }
        if self.painter.is_busy() {
            return;
        }
        let theme = if ctx.theme() == egui::Theme::Dark { Theme::Dark } else { Theme::Light };
        let lacking = self.cards.iter().enumerate().filter(|(_, card)| card.tried != Some(theme));
        let mut orders: Vec<Order> =
            lacking.map(|(index, card)| (index, card.document.clone())).collect();
        orders.iter_mut().for_each(|(_, document)| document.style.theme = theme);
        orders.sort_by_key(|&(index, _)| !self.cards[index].in_sight);
        if !orders.is_empty() {
            self.painter.submit((orders, ctx.pixels_per_point()));
        }
    }
}

/// As many as one sitting allows, and at least one. A card whose picture fails has none.
fn thumbnails(orders: Vec<Order>, pixels_per_point: f32) -> Vec<Thumbnail> {
    let began = Instant::now();
    let in_time = orders
        .into_iter()
        .enumerate()
        .take_while(|(done, _)| *done == 0 || began.elapsed() < SITTING);
    let painted = in_time.map(|(_, (card, document))| Thumbnail {
        card,
        theme: document.style.theme,
        image: thumbnail(document, pixels_per_point).ok(),
    });
    painted.collect()
}

fn thumbnail(mut document: Document, pixels_per_point: f32) -> Result<ColorImage> {
    let layers = &mut document.layers;
    (layers.labels, layers.values, layers.notes, layers.scale_bar) = (false, false, false, false);
    layers.equipotential_labels = false;
    document.probes.clear();
    document.seeding.total = document.seeding.total.map(|total| total.min(MOST_LINES));
    let size = glam::Vec2::new(CARD_WIDTH, PICTURE_HEIGHT) * REDUCTION;
    super::export::image(
        &document,
        &document.request(),
        size,
        pixels_per_point / REDUCTION,
        &Cancel::new(),
    )
}

pub fn show(window: &mut Window) -> bool {
    let Some(gallery) = &mut window.dialogs.gallery else { return false };
    let columns =
        ((window.ctx.content_rect().width() - 100.0) / (CARD_WIDTH + GAP)).clamp(1.0, 4.0).floor();
    let mut chosen = None;
    let stays_open = modal(&window.ctx, "Presets", columns * (CARD_WIDTH + GAP) + 2.0, |ui| {
        let area = ScrollArea::vertical().max_height(room(ui)).min_scrolled_height(room(ui));
        area.content_margin(4)
            .show(ui, |ui| chosen = grid(ui, &mut gallery.cards, columns as usize));
    });
    gallery.paint_next(&window.ctx);
    if let Some(preset) = chosen {
        window.leave_for(Next::Preset(preset));
    }
    stays_open && chosen.is_none()
}

fn grid(ui: &mut Ui, cards: &mut [Card], columns: usize) -> Option<Preset> {
    let mut chosen = None;
    ui.spacing_mut().item_spacing = vec2(GAP, GAP);
    ui.add_space(-10.0);
    for shelf in cards.chunk_by_mut(|a, b| a.shelf() == b.shelf()) {
        widgets::section(ui, SHELVES[shelf[0].shelf()]);
        for row in shelf.chunks_mut(columns) {
            ui.horizontal(|ui| {
                for card in row {
                    let response = card.show(ui);
                    card.in_sight = ui.is_rect_visible(response.rect);
                    if card.preset == assets::PRESETS[0] {
                        focus_if_unclaimed(ui, &response);
                    }
                    chosen = chosen.or(response.clicked().then_some(card.preset));
                }
            });
        }
    }
    chosen
}

impl Card {
    /// Its place in [`SHELVES`].
    fn shelf(&self) -> usize {
        let Document { steps, scene, instruments, .. } = &self.document;
        let marks =
            [!steps.is_empty(), !scene.bodies.is_empty(), *instruments != Default::default()];
        marks.iter().position(|&marked| marked).map_or(0, |index| index + 1)
    }

    fn show(&self, ui: &mut Ui) -> Response {
        let size = vec2(CARD_WIDTH, PICTURE_HEIGHT + TEXT_HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let Document { title, description, steps, .. } = &self.document;
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, title));

        let (palette, painter) = (Palette::of(ui), ui.painter());
        painter.rect_filled(rect, 8, palette.panel);
        let place = Rect::from_min_size(rect.min, vec2(CARD_WIDTH, PICTURE_HEIGHT));
        if let Some(picture) = &self.picture {
            let rounding = egui::CornerRadius { nw: 8, ne: 8, sw: 0, se: 0 };
            Image::new(picture).corner_radius(rounding).paint_at(ui, place);
        }
        painter.hline(place.x_range(), place.bottom(), (1.0, palette.border));
        let heading = match steps.len() {
            0 => title.clone(),
            count => format!("{title} · {}", numbers::count(count, "step")),
        };
        let corner = place.left_bottom() + vec2(10.0, 9.0);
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
    job.wrap = TextWrapping { max_width: CARD_WIDTH - 20.0, max_rows, ..TextWrapping::default() };
    ui.painter().layout_job(job)
}
