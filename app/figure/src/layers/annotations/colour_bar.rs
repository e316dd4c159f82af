//! The bar that explains a colour scale, and says where that clips.

use document::notation::{self, SharedPrefix};
use document::view::{LineColour, Map};
use glam::Vec2;

use super::colour_scale::ColourScale;
use crate::canvas::{Align, DisplayList, Item, Layer, Path};
use crate::layers::context::{DrawContext, MARGIN, thermal_text};

/// The least and the greatest that there is to colour.
#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    /// Infinite where there is no bound, and NaN where it is not known.
    pub range: [f32; 2],
    /// Whether that leaves out sharp edges, where the field has no bound.
    pub has_edges: bool,
}

impl ColourScale {
    fn in_thermal_units(&self, value: f32) -> Option<String> {
        Some(thermal_text(value.into(), self.thermal?.into()))
    }

    /// For each end that the values go past, what to say of how far.
    fn clipped_ends(&self, extremes: Extremes, unit: &str) -> [Option<Vec<String>>; 2] {
        let Extremes { range, has_edges } = extremes;
        let name = |value| {
            self.in_thermal_units(value).unwrap_or_else(|| notation::si(f64::from(value), unit))
        };
        [(self.low, range[0], -1.0), (self.high, range[1], 1.0)].map(|(end, extreme, sign)| {
            let is_within = sign * (extreme - end) <= 0.01 * end.abs().max(1e-3 * self.high);
            let has_edges = has_edges && sign > 0.0 && !extreme.is_infinite();
            let limit = match extreme {
                f32::INFINITY => Some("to ∞".into()),
                f32::NEG_INFINITY => Some("to −∞".into()),
                _ if extreme.is_nan() || is_within => None,
                _ => Some(format!("to {}", name(extreme))),
            };
            let rows = limit.into_iter().chain(has_edges.then(|| "∞ at edges".into()));
            (has_edges || !(is_within || (end == 0.0 && extreme.is_nan()))).then(|| rows.collect())
        })
    }

    /// Draws the colour bar in the top right corner, below `slot` others.
    pub fn draw_bar(
        &self,
        list: &mut DisplayList,
        ctx: &DrawContext,
        extremes: Extremes,
        slot: usize,
    ) {
        let title = if self.is_potential { "Potential" } else { "Field strength" };
        self.draw_titled_bar(list, ctx, title, extremes, slot);
    }

    pub fn draw_titled_bar(
        &self,
        list: &mut DisplayList,
        ctx: &DrawContext,
        title: &str,
        extremes: Extremes,
        slot: usize,
    ) {
        const BANDS: usize = 48;
        let (size, palette) = (bar_text_size(ctx), ctx.palette());
        let unit = if self.is_potential { "V" } else { "V/m" };
        let (min, max) = bar_rect(ctx, slot);
        let (left, width) = (min.x + size * 0.8, size * 1.05);
        let clipped = self.clipped_ends(extremes, unit);
        let [below, above] = clipped.each_ref().map(|end| match end {
            Some(words) => (1.2 * words.len() as f32).max(0.6),
            None => 0.0,
        });
        let (top, bottom) = (min.y + size * (2.6 + above), max.y - size * (1.0 + below));
        let (from, to) = (self.normalise(self.low), self.normalise(self.high));
        let mut add = |item: Item| list.push(Layer::Legend, item);

        add(ctx.legend_panel(min, max));
        let heading =
            ctx.text(title, Vec2::new(left, min.y + size * 1.2), size, palette.foreground);
        add(heading.aligned(Align::Left).into());
        let rectangle = |y| Path::rectangle(Vec2::new(left, top), Vec2::new(left + width, y));
        for band in 0..BANDS {
            // Each band runs to the top and the next covers it, so no viewer shows seams.
            let t = band as f32 / BANDS as f32;
            let colour = self.ramp.at(from + (to - from) * (t + 0.5 / BANDS as f32));
            add(Item::fill(rectangle(bottom + (top - bottom) * t), colour));
        }
        let mut frame = rectangle(bottom);
        let ticks = self.ticks(size * 1.8 / (bottom - top));
        let prefix = SharedPrefix::of(ticks.iter().map(|&tick| f64::from(tick)), unit);
        for tick in ticks {
            let y = bottom + (top - bottom) * (self.normalise(tick) - from) / (to - from);
            let at = Vec2::new(left + width, y);
            frame = frame.and(Path::polyline([at, at + Vec2::X * 3.0]));
            let name = self.in_thermal_units(tick).unwrap_or_else(|| prefix.text(f64::from(tick)));
            add(ctx
                .text(name, at + Vec2::X * 6.0, size, palette.foreground)
                .aligned(Align::Left)
                .into());
        }
        add(Item::stroke(frame, ctx.pen(palette.muted, 0.7)));
        // A pointed end says that the values go on past it.
        for (words, (y, out, along)) in
            clipped.into_iter().zip([(bottom, size, from), (top, -size, to)])
        {
            let Some(words) = words else { continue };
            let corners = [(0.0, 0.0), (width, 0.0), (width / 2.0, out)].map(Vec2::from);
            let point = Path::polygon(corners.map(|corner| Vec2::new(left, y) + corner));
            add(Item::outlined(point, self.ramp.at(along), ctx.pen(palette.muted, 0.7)));
            for (words, row) in words.into_iter().zip([1.2, 2.4]) {
                let at = Vec2::new(left + width + 6.0, y + row * out);
                add(ctx.text(words, at, size, palette.muted).aligned(Align::Left).into());
            }
        }
    }
}

fn bar_text_size(ctx: &DrawContext) -> f32 {
    ctx.style.text_size() * 0.85
}

fn bar_rect(ctx: &DrawContext, slot: usize) -> (Vec2, Vec2) {
    let (size, canvas) = (bar_text_size(ctx), ctx.view.size);
    let width = ctx.text_width("to 8.88 MV/m", size) + size * 3.0;
    let height = (canvas.y * 0.36).clamp(size * 9.0, size * 20.0);
    let min = Vec2::new(canvas.x - MARGIN - width, MARGIN + (height + 8.0) * slot as f32);
    (min, min + Vec2::new(width, height))
}

/// The corners of the lowest colour bar, if there is one.
fn last_bar(ctx: &DrawContext) -> Option<(Vec2, Vec2)> {
    let layers = Some(ctx.layers).filter(|layers| layers.legends)?;
    let coloured = matches!(layers.line_colour, LineColour::Strength | LineColour::Potential);
    let bars = usize::from(layers.map != Map::None) + usize::from(layers.lines && coloured);
    bars.checked_sub(1).map(|last| bar_rect(ctx, last))
}

/// Whether a colour bar hides a disc.
pub fn is_under_bar(ctx: &DrawContext, at: Vec2, radius: f32) -> bool {
    last_bar(ctx).is_some_and(|(min, max)| at.x + radius > min.x && at.y - radius < max.y)
}
