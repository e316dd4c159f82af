//! Lays out a page's blocks.

use std::collections::HashMap;

use compute::platform::IS_BROWSER;
use egui::{
    Align, ColorImage, Frame, Image, Label, Layout, RichText, ScrollArea, TextureHandle,
    TextureOptions, Ui, vec2,
};
use pulldown_cmark::HeadingLevel;

use super::markdown::{self, Block, Span};
use super::pages;
use crate::ui::theme::{self, Palette};
use crate::ui::widgets;

const TEXT_SIZE: f32 = 13.5;
const LINE_HEIGHT: f32 = 20.0;
const INDENT: f32 = 22.0;
const COLUMN_GAP: f32 = 12.0;

/// One frame's pass over a page.
pub struct PageLayout<'a> {
    pub pictures: &'a mut HashMap<String, TextureHandle>,
    /// The heading to scroll to.
    pub anchor: Option<String>,
    /// The link that was clicked.
    pub followed: Option<String>,
}

impl PageLayout<'_> {
    pub fn block(&mut self, ui: &mut Ui, block: &Block) {
        match block {
            Block::Heading { level, text } => self.heading(ui, *level, text),
            Block::Paragraph { depth, marker, spans } => {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = 0.0;
                    if *depth > 0 {
                        ui.add_space(INDENT * (depth - 1) as f32);
                        self.text(ui, &[Span { text: marker.clone(), ..Span::default() }], INDENT);
                    }
                    self.text(ui, spans, ui.available_width());
                });
            }
            Block::Code(code) => {
                let frame = Frame::new().fill(Palette::of(ui).well).corner_radius(theme::RADIUS);
                let text = Label::new(RichText::new(code.trim_end()).monospace()).extend();
                let area = ScrollArea::horizontal().auto_shrink([false, true]);
                frame.inner_margin(8).show(ui, |ui| area.show(ui, |ui| ui.add(text)));
            }
            Block::Table(rows) => self.table(ui, rows),
            Block::Picture { name, description } => self.picture(ui, name, description),
        }
    }

    fn heading(&mut self, ui: &mut Ui, level: HeadingLevel, text: &str) {
        let (size, gap) = match level {
            HeadingLevel::H1 => (22.0, 0.0),
            HeadingLevel::H2 => (17.0, 12.0),
            _ => (14.0, 6.0),
        };
        ui.add_space(gap);
        let heading = ui.label(RichText::new(text).font(theme::semibold(size)));
        if self.anchor.take_if(|wanted| *wanted == markdown::anchor(text)).is_some() {
            heading.scroll_to_me(Some(Align::TOP));
        }
    }

    fn text(&mut self, ui: &mut Ui, spans: &[Span], width: f32) {
        let layout = Layout::left_to_right(Align::TOP).with_main_wrap(true);
        ui.allocate_ui_with_layout(vec2(width, LINE_HEIGHT), layout, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
            for span in spans {
                let text = styled(ui, span);
                match span.link.as_ref().filter(|link| leads_to_a_page(link)) {
                    Some(link) if ui.link(text.clone()).clicked() => {
                        self.followed = Some(link.clone())
                    }
                    Some(_) => {}
                    None => drop(ui.label(text)),
                }
            }
        });
    }

    fn table(&mut self, ui: &mut Ui, rows: &[Vec<Vec<Span>>]) {
        // By the square root of its longest cell, a column of prose leaves room for one of numbers.
        let letters = |cell: &Vec<Span>| cell.iter().map(|it| it.text.chars().count()).sum();
        let longest = |column| rows.iter().filter_map(|row| row.get(column)).map(letters).max();
        let weights: Vec<_> = (0..).map_while(longest).map(|n: usize| (n as f32).sqrt()).collect();
        let free = ui.available_width() - COLUMN_GAP * weights.len() as f32;
        let scale = free.max(1.0) / weights.iter().sum::<f32>();
        ui.spacing_mut().item_spacing = vec2(COLUMN_GAP, 1.0);
        for row in rows {
            ui.horizontal_top(|ui| {
                row.iter().zip(&weights).for_each(|(cell, it)| self.text(ui, cell, it * scale));
            });
            ui.separator();
        }
    }

    fn picture(&mut self, ui: &mut Ui, name: &str, description: &str) {
        // The pictures would make a web page half as large again.
        if IS_BROWSER {
            return widgets::small_print(ui, &format!("Picture: {description}"));
        }
        let Some(png) = pages::picture(name) else { return };
        let texture = self.pictures.entry(name.into()).or_insert_with(|| {
            let pixels = image::load_from_memory(png).unwrap_or_default().into_rgba8();
            let size = [pixels.width(), pixels.height()].map(|side| side as usize);
            let pixels = ColorImage::from_rgba_unmultiplied(size, &pixels);
            ui.ctx().load_texture(name, pixels, TextureOptions::LINEAR)
        });
        Frame::new().stroke((1.0, Palette::of(ui).border)).show(ui, |ui| {
            ui.add(Image::new(&*texture).max_width(ui.available_width()).alt_text(description));
        });
    }
}

/// The manual also links to files of the source, which users may not have.
fn leads_to_a_page(link: &str) -> bool {
    link.split('#').next().is_some_and(|file| file.is_empty() || pages::page(file).is_some())
}

fn styled(ui: &Ui, span: &Span) -> RichText {
    let font = if span.is_strong { theme::semibold } else { theme::regular };
    let text = RichText::new(&span.text).font(font(TEXT_SIZE)).line_height(Some(LINE_HEIGHT));
    match span {
        _ if span.text.starts_with(markdown::is_circled_sign) => {
            text.font(egui::FontId::monospace(19.0))
        }
        Span { is_code: true, .. } => text.background_color(Palette::of(ui).well),
        Span { is_emphasised: true, .. } => text.italics(),
        _ => text,
    }
}
