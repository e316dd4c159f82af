//! A plot as a widget.

use document::plot::Plot;
use document::view::Style;
use egui::{Role, Sense, Ui, WidgetInfo};
use figure::canvas::{DisplayList, Layer, Palette};
use figure::plot::PlotLayout;
use glam::Vec2;

use super::paint::{Painter, colour32};
use super::theme::RADIUS;

/// Draws a line across it under the pointer, or else at `cursor`. Returns the x under the pointer.
pub fn show(
    ui: &mut Ui,
    plot: &Plot,
    style: &Style,
    size: egui::Vec2,
    cursor: Option<f64>,
) -> Option<f64> {
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &plot.title));
    let corners = [Vec2::new(10.0, 6.0), Vec2::new(size.x, size.y) - 6.0];
    let layout = PlotLayout::new(plot, style, corners, style.text_size());
    let pointer = response.hover_pos().map(|at| at - rect.min);
    let hovered = pointer.and_then(|at| layout.x_at(Vec2::new(at.x, at.y)));
    let mut list = DisplayList::default();
    let cursor = hovered.or(cursor).map(|x| layout.cursor(x)).unwrap_or_default();
    layout.items().into_iter().chain(cursor).for_each(|item| list.push(Layer::Legend, item));
    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, RADIUS, colour32(Palette::of(style.theme).background));
    Painter::default().paint(&painter, rect.min, &list.groups());
    hovered
}
