//! The manual, in a panel that can stay open while its steps are followed.

mod layout;
mod markdown;
mod pages;

use std::collections::HashMap;

use egui::{ComboBox, Context, ScrollArea, TextureHandle, Ui, vec2};

use super::icons;
use super::widgets::IconButton;
use layout::PageLayout;
use markdown::Block;

#[derive(Default)]
pub struct Manual {
    page: usize,
    /// Empty until the page is first shown.
    blocks: Vec<Block>,
    pictures: HashMap<String, TextureHandle>,
    /// The heading that the next frame scrolls to.
    anchor: Option<String>,
    /// The pages that Back returns to. Each keeps its own scroll position.
    visited: Vec<usize>,
}

impl Manual {
    pub fn show(&mut self, ctx: &Context, is_open: &mut bool) {
        let size = vec2(560.0, 640.0).min(ctx.content_rect().size() - vec2(120.0, 170.0));
        let window = egui::Window::new("Manual").open(is_open).min_size([320.0, 160.0]);
        window.default_pos([76.0, 56.0]).default_size(size.max(vec2(0.0, 0.0))).show(ctx, |ui| {
            ui.horizontal(|ui| self.navigation(ui));
            let area = ScrollArea::vertical().id_salt(self.page).auto_shrink(false).animated(false);
            area.content_margin(egui::Margin { right: 14, ..Default::default() })
                .show(ui, |ui| self.contents(ui));
        });
    }

    fn navigation(&mut self, ui: &mut Ui) {
        let back = ui.add_enabled(!self.visited.is_empty(), IconButton::new(icons::LEFT, "Back"));
        if let Some(page) = self.visited.pop_if(|_| back.clicked()) {
            self.turn_to(page);
        }
        let list = ComboBox::from_id_salt("page").selected_text(pages::title(self.page));
        let height = ui.ctx().content_rect().bottom() - ui.cursor().top() - 56.0;
        let list = list.width(ui.available_width()).height(height).show_ui(ui, |ui| {
            // Close, and in two columns, so that every page is in sight.
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, 24.0);
            let rows = pages::PAGES.len().div_ceil(2);
            egui::Grid::new("pages").show(ui, |ui| {
                for row in 0..rows {
                    for (page, &(file, _)) in
                        pages::PAGES.iter().enumerate().skip(row).step_by(rows)
                    {
                        if ui.selectable_label(page == self.page, pages::title(page)).clicked() {
                            self.follow(file);
                        }
                    }
                    ui.end_row();
                }
            });
        });
        list.response.accessible_name("Page");
    }

    fn contents(&mut self, ui: &mut Ui) {
        if self.blocks.is_empty() {
            self.blocks = markdown::parse(pages::PAGES[self.page].1);
        }
        ui.style_mut().interaction.selectable_labels = true;
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = 8.0;
        let (pictures, anchor) = (&mut self.pictures, self.anchor.take());
        let mut layout = PageLayout { pictures, anchor, followed: None };
        for (number, block) in self.blocks.iter().enumerate() {
            ui.push_id(number, |ui| layout.block(ui, block));
        }
        if let Some(link) = layout.followed {
            self.follow(&link);
            ui.request_repaint();
        }
    }

    fn follow(&mut self, link: &str) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        if let Some(page) = pages::page(file).filter(|&page| page != self.page) {
            self.visited.push(self.page);
            self.turn_to(page);
        }
        let top = || markdown::anchor(pages::title(self.page));
        self.anchor = Some(if anchor.is_empty() { top() } else { anchor.into() });
    }

    fn turn_to(&mut self, page: usize) {
        (self.page, self.blocks, self.pictures) = (page, Vec::new(), HashMap::new());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_holds_every_page_and_every_png_that_they_show() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
        for name in folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            assert!(!name.ends_with(".md") || pages::page(&name).is_some(), "{name}");
        }
        for block in pages::PAGES.iter().flat_map(|(_, text)| markdown::parse(text)) {
            if let Block::Picture { name, .. } = block {
                assert!(!name.ends_with(".png") || pages::picture(&name).is_some(), "{name}");
            }
        }
    }
}
