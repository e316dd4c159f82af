//! Keys: rows in the top left corner that say what the picture's marks mean.

use compute::field::Field;
use compute::seed::LineField;
use document::{Document, estimates};
use glam::Vec2;

use crate::canvas::{Align, DisplayList, Layer, Text, text};
use crate::layers::context::{DrawContext, MARGIN};

/// The fraction of the canvas's width that a key may take.
const MAX_WIDTH: f32 = 0.6;

pub struct Keys<'a> {
    ctx: &'a DrawContext<'a>,
    /// The left end of the next row.
    start: Vec2,
    /// The corners of the rows so far.
    bounds: Option<[Vec2; 2]>,
}

impl<'a> Keys<'a> {
    pub fn new(ctx: &'a DrawContext<'a>) -> Self {
        let below_axes = if ctx.view.is_orbit() && ctx.layers.grid { 84.0 } else { 6.0 };
        Self { ctx, start: Vec2::new(MARGIN + 7.0, MARGIN + 5.0 + below_axes), bounds: None }
    }

    /// Says whose lines are drawn, where E and D differ, and warns of a large error.
    pub fn add_cautions(&mut self, list: &mut DisplayList, document: &Document, field: &Field) {
        let Document { scene, layers, seeding, .. } = document;
        if layers.lines && !scene.bodies.dielectrics.is_empty() {
            let (name, meaning) = match seeding.field {
                LineField::D => ("D", ": they begin and end only on free charge"),
                LineField::E => ("E", ": they also begin and end on bound charge"),
            };
            self.add(
                list,
                0.0,
                &format!("Lines of {name}{}", if layers.notes { meaning } else { "" }),
            );
        }
        if let Some(warning) = estimates::accuracy_warning(field).filter(|_| layers.notes) {
            self.add(list, 0.0, &format!("Caution: {warning}."));
        }
    }

    /// Adds words after room for a symbol of this width. Returns the left end of that room.
    pub fn add(&mut self, list: &mut DisplayList, symbol: f32, words: &str) -> Vec2 {
        let (ctx, start) = (self.ctx, self.start);
        let (size, indent) =
            (ctx.style.text_size() * 0.82, if symbol > 0.0 { symbol + 8.0 } else { 0.0 });
        let model = ctx.text("", start, size, ctx.palette().muted).aligned(Align::Left);
        let lines = text::wrap(words, &model, (ctx.view.size.x * MAX_WIDTH - indent).max(200.0));
        let row = |(line, k): (String, u16)| {
            let at = start + Vec2::new(indent, 1.3 * size * f32::from(k));
            Text { text: line, at, ..model.clone() }
        };
        let rows: Vec<Text> = lines.into_iter().zip(0..).map(row).collect();
        let end = rows.iter().map(|row| row.at + Vec2::X * row.width()).fold(start, Vec2::max);
        let pad = Vec2::new(7.0, size * 0.85);
        let [min, max] = self.bounds.unwrap_or([start - pad; 2]);
        self.bounds = Some([min, max.max(end + pad)]);
        list.extend(Layer::Legend, rows);
        self.start.y = end.y + 2.0 * pad.y - 1.0;
        start
    }

    /// Puts one panel under all the rows.
    pub fn add_panel(self, list: &mut DisplayList) {
        let Some([min, max]) = self.bounds else { return };
        let rows = list.take_layer(Layer::Legend);
        list.push(Layer::Legend, self.ctx.legend_panel(min - Vec2::Y * 2.0, max + Vec2::Y * 2.0));
        list.append(rows);
    }
}
