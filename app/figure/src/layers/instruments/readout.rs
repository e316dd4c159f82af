//! Readouts: the boxes in which instruments show their values. They stand in columns at the top
//! right, where they hold still while an instrument is dragged.

use glam::Vec2;

use super::plot::Plot;
use crate::canvas::{Align, Colour, DisplayList, Item, Layer, Path, Stroke, Text, text};
use crate::layers::annotations::colour_scale;
use crate::layers::context::{DrawContext, MARGIN};

const GAP: f32 = 8.0;
/// Kept clear at the bottom, for the scale bar.
const BOTTOM_MARGIN: f32 = 44.0;
/// In ems: a row's height, a readout's padding and minimum width, and a legend key's width.
const ROW: f32 = 1.5;
const PADDING: f32 = 0.8;
const WIDTH: f32 = 16.5;
const KEY: f32 = 2.0;

pub struct Readout {
    pub title: String,
    pub colour: Colour,
    pub rows: Vec<Row>,
    pub plots: Vec<Plot>,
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

    fn width(&self, size: f32) -> f32 {
        let key = if self.key.is_some() { KEY * size } else { 0.0 };
        key + text::width(&self.name, size) + size + text::width(&self.value, size)
    }
}

pub struct ReadoutLayout<'a> {
    ctx: &'a DrawContext<'a>,
    /// The top right corner of the next readout.
    corner: Vec2,
    /// The left edge of the present column.
    left: f32,
}

impl<'a> ReadoutLayout<'a> {
    pub fn new(ctx: &'a DrawContext<'a>) -> Self {
        let corner = colour_scale::below_bars(ctx);
        Self { ctx, corner, left: corner.x }
    }

    pub fn add(&mut self, list: &mut DisplayList, readout: Option<Readout>) {
        let Some(readout) = readout else { return };
        let (ctx, size) = (self.ctx, self.ctx.style.text_size() * 0.9);
        let widths = readout.rows.iter().map(|row| row.width(size));
        let width = widths.fold(text::width(&readout.title, size), f32::max) + 2.0 * PADDING * size;
        let plots = readout.plots.len() as f32 * Plot::HEIGHT;
        let height = ((readout.rows.len() + 1) as f32 * ROW + plots + PADDING) * size;
        let extent = Vec2::new(width.max(WIDTH * size), height);
        if self.corner.y + height > ctx.view.size.y - BOTTOM_MARGIN && self.corner.y > MARGIN {
            let left = self.left.min(self.corner.x - WIDTH * size / 2.0);
            self.corner = Vec2::new(left - GAP, MARGIN);
        }
        let min = self.corner - Vec2::X * extent.x;
        draw(list, ctx, readout, min, extent, size);
        (self.corner.y, self.left) = (self.corner.y + height + GAP, self.left.min(min.x));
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
    add(Text::new(readout.title, at, size, readout.colour).aligned(Align::Left).into());
    for Row { key, name, value } in readout.rows {
        at.y += ROW * size;
        let indent = Vec2::X * if key.is_some() { KEY * size } else { 0.0 };
        if let Some(key) = key {
            add(key.at(at + indent * 0.375, indent.x * 0.375));
        }
        add(Text::new(name, at + indent, size, palette.muted).aligned(Align::Left).into());
        add(Text::new(value, at + across, size, palette.foreground).aligned(Align::Right).into());
    }
    at.y += ROW * size / 2.0;
    for plot in readout.plots {
        plot.items(ctx, at, across.x, size).into_iter().for_each(&mut add);
        at.y += Plot::HEIGHT * size;
    }
}

/// A title, with a number if there are several of its kind.
pub fn numbered(title: &str, number: Option<usize>) -> String {
    number.map_or_else(|| title.to_owned(), |number| format!("{title} {number}"))
}
