//! A lecture on paper: a PDF with a step and its caption on each page.

use std::path::Path;

use anyhow::{Result, ensure};
use compute::run::Request;
use document::formats::FigureFormat;
use document::page::{Size, Unit};
use document::{Document, Step, markup, output};
use glam::Vec2;

use super::exporter::{Exporter, request_for};
use super::figure::text_warnings;
use super::options::Options;
use super::writers::drawing::{Drawing, Inset};
use super::writers::pdf;
use crate::canvas::text::Paragraph;
use crate::canvas::{self, Align, Group, Item, Layer, Palette, Stroke, Text};

/// In points.
const TEXT_SIZE: f64 = 11.0;
/// As fractions of the paper's shorter side.
const MARGIN: f32 = 0.075;
const MAX_CAPTION: f32 = 0.3;

pub fn check_handout(document: &Document) -> Result<()> {
    ensure!(!document.steps.is_empty(), "this scene has no lecture steps to make a handout of");
    let options = handout_options(document);
    ensure!(options.inches().min_element() >= 3.0, "a handout's paper is at least 3 inches a side");
    options.validate()
}

/// Those of a whole page.
pub fn handout_options(document: &Document) -> Options {
    let paper = Options::new(document.export.paper.unwrap_or(Size::A4));
    paper.with_text_size(&document.style, TEXT_SIZE)
}

impl Exporter<'_> {
    /// Writes the document's steps as a PDF with its [`handout_options`], and returns warnings.
    pub fn handout(
        &mut self,
        path: &Path,
        document: &Document,
        request: &Request,
        paper: &Options,
    ) -> Result<Vec<String>> {
        check_handout(document)?;
        let steps = &document.steps;
        let (page, size) = (paper.canvas(), document.style.text_size());
        let margin = MARGIN * page.min_element();
        let captions: Vec<_> = steps.iter().map(|step| caption(step, page, 1.15 * size)).collect();
        // Every picture has the same frame, so that pages can be compared.
        let tallest = captions.iter().map(|caption| caption.size.y).fold(0.0, f32::max);
        let min = Vec2::new(margin, margin + 1.8 * size);
        let max = page - margin - Vec2::Y * (tallest + size);
        let [width, height] = ((max - min).as_dvec2() * paper.points_per_unit()).into();
        let picture = Options {
            size: Size { width, height, unit: Unit::Point },
            dpi: Some(200.0),
            short_side: Some((max - min).min_element()),
            ..*paper
        };
        let scene = self.scene_to_embed(document, request);
        output::write(path, |out| {
            let mut pages = Vec::new();
            for (number, (step, caption)) in steps.iter().zip(captions).enumerate() {
                self.report(number as f64 / steps.len() as f64)?;
                let request = request_for(&step.document, None, request);
                let mut figure =
                    self.figure(&step.document, &request, &picture, FigureFormat::Pdf)?;
                self.flatten(&mut figure)?;
                let mut around = heading(document, number, [min, max], size);
                let below = Vec2::new(page.x / 2.0, max.y + size + caption.size.y / 2.0);
                around.extend(caption.moved(below).lines.into_iter().map(Item::from));
                pages.push((figure, around));
            }
            let drawings = pages.iter().map(|(figure, around)| Drawing {
                groups: figure.groups(),
                inset: Some(Inset {
                    corners: [min, max],
                    around: Group {
                        layer: Layer::Caption,
                        name: "page",
                        items: around.iter().collect(),
                    },
                }),
                options: paper,
                background: figure.background,
                title: &document.title,
                description: &document.description,
                scene: scene.as_deref(),
            });
            let drawings: Vec<_> = drawings.collect();
            for Drawing { groups, inset, .. } in &drawings {
                self.warnings.extend(text_warnings(groups));
                self.warnings.extend(
                    inset.iter().flat_map(|it| text_warnings(std::slice::from_ref(&it.around))),
                );
            }
            pdf::write_pages(out, &drawings)
        })?;
        self.warnings.dedup();
        Ok(std::mem::take(&mut self.warnings))
    }
}

/// Centred on the origin, in smaller type if it would crowd out the picture.
fn caption(step: &Step, page: Vec2, size: f32) -> Paragraph {
    let (style, side) = (&step.document.style, page.min_element());
    let model = Text::styled("", Vec2::ZERO, size, Palette::of(style.theme).foreground, style);
    let set = Paragraph::balanced(&step.caption, &model, page.x - 2.0 * MARGIN * side);
    if set.size.y > MAX_CAPTION * side { caption(step, page, 0.85 * size) } else { set }
}

/// The lesson's title, the step's number, and the picture's frame.
fn heading(document: &Document, number: usize, [min, max]: [Vec2; 2], size: f32) -> Vec<Item> {
    let style = &document.steps[number].document.style;
    let (palette, y) = (Palette::of(style.theme), min.y - 1.1 * size);
    let text = |text: String, x, align| {
        Text::styled(text, Vec2::new(x, y), size, palette.foreground, style).aligned(align)
    };
    let count =
        text(format!("Step {} of {}", number + 1, document.steps.len()), max.x, Align::Right);
    let letters = (max.x - min.x - count.width()) / (0.65 * size);
    let title = markup::truncated(&markup::escape(&document.title), letters as usize);
    let frame = Item::stroke(canvas::Path::rectangle(min, max), Stroke::new(palette.muted, 0.6));
    vec![text(title, min.x, Align::Left).into(), count.into(), frame]
}
