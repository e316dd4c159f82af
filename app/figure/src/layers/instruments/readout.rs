//! Readouts: the cards in which instruments show their values.

use document::plot::Plot;
use glam::Vec2;

use crate::canvas::{Align, Colour, DisplayList, Float, Form, Item, Layer, Path, Placing, Stroke};
use crate::layers::context::{DrawContext, MARGIN};
use crate::plot::PlotLayout;

/// In ems: a row's height, a readout's padding and minimum width, and a legend key's width.
const ROW: f32 = 1.5;
const PADDING: f32 = 0.8;
const WIDTH: f32 = 16.5;
const KEY: f32 = 2.0;
/// A plot takes these fractions of the canvas, between the two sizes in ems.
const PLOT_SHARE: Vec2 = Vec2::new(0.33, 0.45);
const PLOT_SIZES: [Vec2; 2] = [Vec2::new(WIDTH, 14.0), Vec2::new(32.0, 26.0)];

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

/// Adds a readout as a card. Where room is short it drops its plot, and then all but its title.
pub fn add_card(list: &mut DisplayList, ctx: &DrawContext, name: String, readout: Option<Readout>) {
    let Some(mut readout) = readout.filter(|_| ctx.layers.cards) else { return };
    let mut forms = vec![form(ctx, &readout)];
    if readout.plot.take().is_some() {
        forms.push(form(ctx, &readout));
    }
    forms.push(form(ctx, &Readout { title: readout.title + " …", rows: Vec::new(), ..readout }));
    list.float(Float { name, forms, anchor: Vec2::ZERO, placing: Placing::Card });
}

fn extent(ctx: &DrawContext, readout: &Readout, size: f32) -> Vec2 {
    let widths = readout.rows.iter().map(|row| row.width(ctx, size));
    let width = widths.fold(ctx.text_width(&readout.title, size), f32::max) + 2.0 * PADDING * size;
    let canvas = ctx.view.size;
    let plot = match (&readout.plot, readout.rows.len()) {
        // On an upright page it goes under the picture, right across.
        (Some(_), _) if canvas.y >= canvas.x => {
            let across = Vec2::new(canvas.x - 2.0 * MARGIN, PLOT_SHARE.x * canvas.y);
            (across / size).clamp(PLOT_SIZES[0].with_y(11.0), PLOT_SIZES[1].with_x(48.0))
        }
        (Some(_), _) => (canvas * PLOT_SHARE / size).clamp(PLOT_SIZES[0], PLOT_SIZES[1]),
        (None, 0) => Vec2::ZERO,
        (None, _) => Vec2::new(WIDTH, 0.0),
    };
    let height = (readout.rows.len() + 1) as f32 * ROW + plot.y + PADDING;
    Vec2::new(width.max(plot.x * size), height * size)
}

fn form(ctx: &DrawContext, readout: &Readout) -> Form {
    let (mut list, size) = (DisplayList::default(), ctx.style.text_size() * 0.9);
    let (min, extent) = (Vec2::ZERO, extent(ctx, readout, size));
    let palette = ctx.palette();
    let mut add = |item: Item| list.push(Layer::Legend, item);
    add(ctx.panel(min, min + extent, ctx.pen(readout.colour.mix(palette.background, 0.45), 1.0)));
    let mut at = min + Vec2::new(PADDING, (PADDING + ROW) / 2.0) * size;
    let across = Vec2::X * (extent.x - 2.0 * PADDING * size);
    add(ctx.text(&readout.title, at, size, readout.colour).aligned(Align::Left).into());
    for Row { key, name, value } in &readout.rows {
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
    Form::new(list)
}

/// A title, with a number if there are several of its kind.
pub fn numbered(title: &str, number: Option<usize>) -> String {
    number.map_or_else(|| title.to_owned(), |number| format!("{title} {number}"))
}
