//! A plot as a figure of its own, or as a table.

use std::path::Path;

use anyhow::Result;
use compute::run::{Cancel, Runner};
use document::Document;
use document::formats::PlotFormat;
use document::plot::Plot;
use document::view::Camera;
use glam::Vec2;

use super::exporter::Exporter;
use super::figure::Figure;
use super::options::Options;
use crate::canvas::{DisplayList, Layer, Palette, Text, View, text};
use crate::plot::PlotLayout;

/// Text on paper is about 8 pt high while the canvas has so many points to an inch.
const POINTS_PER_INCH: f64 = 112.0;

/// Writes `plot` in the format that `path`'s extension names, and returns warnings. A figure has
/// `document`'s theme, and opens again as that scene.
pub fn save_plot(
    path: &Path,
    plot: &Plot,
    document: &Document,
    options: &Options,
) -> Result<Vec<String>> {
    if PlotFormat::of(path)? == PlotFormat::Csv {
        return plot.save_csv(path).map(|()| Vec::new());
    }
    let short_side = (options.inches().min_element() * POINTS_PER_INCH).clamp(220.0, 460.0) as f32;
    let options = &Options { short_side: options.short_side.or(Some(short_side)), ..*options };
    let (canvas, size) = (options.canvas(), document.style.text_size());
    let (mut list, mut top) = (DisplayList::default(), 0.5 * size);
    let colour = Palette::of(document.style.theme).foreground;
    let model = Text::styled("", Vec2::ZERO, size, colour, &document.style);
    for line in text::wrap(&plot.title, &model, canvas.x - size).into_iter().take(2) {
        let at = Vec2::new(canvas.x / 2.0, top + 0.6 * size);
        list.push(Layer::Caption, Text { text: line, at, ..model.clone() });
        top += 1.4 * size;
    }
    let corners = [Vec2::new(0.5 * size, top), canvas - 0.4 * size];
    list.extend(Layer::Legend, PlotLayout::new(plot, &document.style, corners, size).items());
    let view = View::new(Camera { orbit: None, ..document.camera_for(canvas) }, canvas);
    let figure = Figure::new(view, list, document, options, options.pixels());
    let (mut runner, cancel, request) = (Runner::new(), Cancel::new(), document.request());
    Exporter::new(&mut runner, &cancel, &mut |_| ()).write(
        path,
        document,
        &request,
        options,
        |_, _| Ok(figure),
    )
}
