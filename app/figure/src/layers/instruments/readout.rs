//! Readouts: the boxes in which instruments show their values. They stand in columns at the top
//! right, where they hold still while an instrument is dragged.

use document::plot::Plot;
use glam::Vec2;

use crate::canvas::{Align, Colour, DisplayList, Item, Layer, Path, Stroke, Text};
use crate::layers::annotations::colour_scale;
use crate::layers::context::{DrawContext, MARGIN};
use crate::plot::PlotLayout;

const GAP: f32 = 8.0;
/// Kept clear at the bottom, for the scale bar.
const BOTTOM_MARGIN: f32 = 44.0;
/// In ems: a row's height, a readout's padding and minimum width, and a legend key's width.
const ROW: f32 = 1.5;
const PADDING: f32 = 0.8;
const WIDTH: f32 = 16.5;
const KEY: f32 = 2.0;
/// A plot takes these fractions of the canvas, between the two sizes in ems.
const PLOT_SHARE: Vec2 = Vec2::new(0.33, 0.45);
const PLOT_SIZES: [Vec2; 2] = [Vec2::new(WIDTH, 14.0), Vec2::new(32.0, 26.0)];
/// Cards cover no more than this fraction of the canvas's width, but for their first column.
const MAX_COVER: f32 = 0.5;

pub struct Readout {
    pub title: String,
    pub colour: Colour,
    pub rows: Vec<Row>,
    pub plot: Option<Plot>,
}

pub struct Row {
    pub key: Option<LegendKey>,
    pub name: String,
    pub value: String,
}

/// The symbol that a row explains.
#[derive(Clone, Copy)]
pub enum LegendKey {
    Dot { radius: f32, fill: Colour, rim: Stroke },
    Line(Stroke),
}

impl LegendKey {
    /// A line extends `half` either side of the centre.
    pub fn at(self, centre: Vec2, half: f32) -> Item {
        match self {
            Self::Dot { radius, fill, rim } => Item::disc(centre, radius, fill, rim),
            Self::Line(pen) => {
                Item::stroke(Path::polyline([-half, half].map(|x| centre + Vec2::X * x)), pen)
            }
        }
    }
}

impl Row {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: None, name: name.into(), value: value.into() }
    }

    pub fn keyed(self, key: LegendKey) -> Self {
        Self { key: Some(key), ..self }
    }

    fn width(&self, ctx: &DrawContext, size: f32) -> f32 {
        let key = if self.key.is_some() { KEY * size } else { 0.0 };
        key + ctx.text_width(&self.name, size) + size + ctx.text_width(&self.value, size)
    }
}

pub struct ReadoutLayout<'a> {
    ctx: &'a DrawContext<'a>,
    /// The top right corner of the next readout.
    corner: Vec2,
    /// The left edge of the present column.
    left: f32,
    /// Whether a card has found no room, after which none is drawn.
    is_full: bool,
}

impl<'a> ReadoutLayout<'a> {
    pub fn new(ctx: &'a DrawContext<'a>) -> Self {
        let corner = colour_scale::below_bars(ctx);
        Self { ctx, corner, left: corner.x, is_full: false }
    }

    /// A card that has no room drops its plot, and then gives way to a note that cards are hidden.
    pub fn add(&mut self, list: &mut DisplayList, readout: Option<Readout>) {
        let Some(mut readout) = readout.filter(|_| !self.is_full) else { return };
        let (ctx, size) = (self.ctx, self.ctx.style.text_size() * 0.9);
        if self.corner_for(self.extent(&readout, size), size).is_none() {
            readout.plot = None;
        }
        let extent = self.extent(&readout, size);
        let Some(corner) = self.corner_for(extent, size) else {
            let note = ctx.label("No room for more cards", self.corner + Vec2::Y * size / 2.0);
            list.push(Layer::Legend, Text { size, ..note }.aligned(Align::Right));
            return self.is_full = true;
        };
        let min = corner - Vec2::X * extent.x;
        draw(list, ctx, readout, min, extent, size);
        (self.corner, self.left) = (corner + Vec2::Y * (extent.y + GAP), self.left.min(min.x));
    }

    fn extent(&self, readout: &Readout, size: f32) -> Vec2 {
        let widths = readout.rows.iter().map(|row| row.width(self.ctx, size));
        let width =
            widths.fold(self.ctx.text_width(&readout.title, size), f32::max) + 2.0 * PADDING * size;
        let plot = (self.ctx.view.size * PLOT_SHARE / size).clamp(PLOT_SIZES[0], PLOT_SIZES[1]);
        let plot = if readout.plot.is_some() { plot } else { Vec2::new(WIDTH, 0.0) };
        let height = (readout.rows.len() + 1) as f32 * ROW + plot.y + PADDING;
        Vec2::new(width.max(plot.x * size), height * size)
    }

    /// The top right corner of a card of this size, in the present column or at the top of the next.
    fn corner_for(&self, extent: Vec2, size: f32) -> Option<Vec2> {
        let canvas = self.ctx.view.size;
        if self.corner.y + extent.y <= canvas.y - BOTTOM_MARGIN || self.corner.y <= MARGIN {
            return Some(self.corner);
        }
        let next = Vec2::new(self.left.min(self.corner.x - WIDTH * size / 2.0) - GAP, MARGIN);
        let is_first = self.left == canvas.x - MARGIN;
        (is_first || next.x - extent.x >= (1.0 - MAX_COVER) * canvas.x - 2.0 * MARGIN)
            .then_some(next)
    }
}

fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    readout: Readout,
    min: Vec2,
    extent: Vec2,
    size: f32,
) {
    let palette = ctx.palette();
    let mut add = |item: Item| list.push(Layer::Legend, item);
    add(ctx.panel(min, min + extent, ctx.pen(readout.colour.mix(palette.background, 0.45), 1.0)));
    let mut at = min + Vec2::new(PADDING, (PADDING + ROW) / 2.0) * size;
    let across = Vec2::X * (extent.x - 2.0 * PADDING * size);
    add(ctx.text(readout.title, at, size, readout.colour).aligned(Align::Left).into());
    for Row { key, name, value } in readout.rows {
        at.y += ROW * size;
        let indent = Vec2::X * if key.is_some() { KEY * size } else { 0.0 };
        if let Some(key) = key {
            add(key.at(at + indent * 0.375, indent.x * 0.375));
        }
        add(ctx.text(name, at + indent, size, palette.muted).aligned(Align::Left).into());
        add(ctx.text(value, at + across, size, palette.foreground).aligned(Align::Right).into());
    }
    if let Some(plot) = &readout.plot {
        let corners = [at + Vec2::Y * ROW * size / 2.0, min + extent - 0.3 * size];
        PlotLayout::new(plot, ctx.style, corners, size).items().into_iter().for_each(add);
    }
}

/// A title, with a number if there are several of its kind.
pub fn numbered(title: &str, number: Option<usize>) -> String {
    number.map_or_else(|| title.to_owned(), |number| format!("{title} {number}"))
}
