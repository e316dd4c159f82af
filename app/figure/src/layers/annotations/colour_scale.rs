//! From potentials and field strengths to colours, and the bar that explains them.

use compute::scene::Scene;
use document::notation;
use document::view::{LineColour, Map, Theme};
use glam::Vec2;

use crate::canvas::{Align, Colour, DisplayList, Item, Layer, Path, Ramp};
use crate::layers::context::{DrawContext, MARGIN};

/// Both quantities grow without bound at a charge, so the top of a scale clips this fraction of the
/// values.
const CLIPPED_FRACTION: f32 = 0.006;

/// Strengths this far below the top are noise, such as the solver's residual inside a shield.
const NOISE: f32 = 3e-5;

const UNKNOWN: Extremes = Extremes { range: [f32::NAN; 2], has_edges: false };

#[derive(Clone, Copy, Debug)]
pub struct ColourScale {
    ramp: &'static Ramp,
    /// For a potential, the value up to which the scale is about linear. A strength has none.
    knee: Option<f32>,
    low: f32,
    high: f32,
    /// Where the ramp starts, and its length, in warped values.
    start: f32,
    span: f32,
    extremes: Extremes,
    /// The volts in kT/e, if that is the bar's unit.
    thermal: Option<f32>,
}

/// The least and the greatest that there is to colour.
#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    /// Infinite where there is no bound, and NaN where it is not known.
    pub range: [f32; 2],
    /// Whether that leaves out sharp edges, where the field has no bound.
    pub has_edges: bool,
}

impl ColourScale {
    /// A logarithmic scale that suits these values in V/m, unless none is above zero.
    pub fn of_strength(ramp: &'static Ramp, values: impl Iterator<Item = f32>) -> Option<Self> {
        let values = sorted(values.filter(|&value| value > 0.0));
        let mut high = quantile(&values, 1.0 - CLIPPED_FRACTION)?;
        let above_noise = values.partition_point(|&value| value < high * NOISE);
        let mut low = quantile(&values[above_noise..], CLIPPED_FRACTION)?;
        if high < low * 2.0 {
            (low, high) = (low / 1.5, high * 1.5);
        }
        Some(Self {
            ramp,
            knee: None,
            low,
            high,
            start: low.ln(),
            span: (high / low).ln(),
            thermal: None,
            extremes: UNKNOWN,
        })
    }

    /// A scale with zero volts in the middle of its ramp: linear there, and logarithmic far out.
    pub fn of_potential(ramp: &'static Ramp, values: impl Iterator<Item = f32>) -> Option<Self> {
        let values = sorted(values);
        let low = quantile(&values, CLIPPED_FRACTION / 2.0)?;
        let high = quantile(&values, 1.0 - CLIPPED_FRACTION / 2.0)?;
        let top = high.max(-low);
        let typical = quantile(&sorted(values.iter().map(|value| value.abs())), 0.7)?;
        let knee = typical.max(top * 1e-3);
        let half_span = (top / knee).asinh();
        let scale = Self {
            ramp,
            knee: Some(knee),
            low,
            high,
            start: -half_span,
            span: 2.0 * half_span,
            thermal: None,
            extremes: UNKNOWN,
        };
        (top > 0.0).then_some(Self { low: low.min(0.0), high: high.max(0.0), ..scale })
    }

    /// The usual scale for a molecule in water, if the scene is one: ±5 kT/e, with red negative.
    pub fn of_molecule(ramp: &'static Ramp, scene: &Scene, theme: Theme) -> Option<Self> {
        let thermal = scene.is_solvated().then(|| scene.solvent.thermal_voltage() as f32)?;
        let high = 5.0 * thermal;
        let half_span = 5f32.asinh() * if theme == Theme::Print { 1.0 } else { -1.0 };
        let (start, span) = (-half_span, 2.0 * half_span);
        Some(Self {
            ramp,
            knee: Some(thermal),
            low: -high,
            high,
            start,
            span,
            extremes: UNKNOWN,
            thermal: Some(thermal),
        })
    }

    fn name(&self, value: f32, unit: &str) -> String {
        match self.thermal {
            Some(thermal) => format!("{} kT/e", notation::number(f64::from(value / thermal), 3)),
            None => notation::si(f64::from(value), unit),
        }
    }

    /// The bar then gives these wherever it stops short of them.
    pub fn with_extremes(self, extremes: Extremes) -> Self {
        Self { extremes, ..self }
    }

    /// For each end that the values go past, what to say of how far.
    fn clipped_ends(&self, unit: &str) -> [Option<Vec<String>>; 2] {
        let Extremes { range, has_edges } = self.extremes;
        [(self.low, range[0], -1.0), (self.high, range[1], 1.0)].map(|(end, extreme, sign)| {
            let is_within = sign * (extreme - end) <= 0.01 * end.abs().max(1e-3 * self.high);
            let has_edges = has_edges && sign > 0.0 && !extreme.is_infinite();
            let limit = match extreme {
                f32::INFINITY => Some("to ∞".into()),
                f32::NEG_INFINITY => Some("to −∞".into()),
                _ if extreme.is_nan() || is_within => None,
                _ => Some(format!("to {}", self.name(extreme, unit))),
            };
            let rows = limit.into_iter().chain(has_edges.then(|| "∞ at edges".into()));
            (has_edges || !(is_within || (end == 0.0 && extreme.is_nan()))).then(|| rows.collect())
        })
    }

    pub fn is_noise(&self, strength: f32) -> bool {
        strength < self.high * NOISE
    }

    /// How far along the ramp a value lies.
    #[inline]
    pub fn normalise(&self, value: f32) -> f32 {
        let value = value.clamp(self.low, self.high);
        let warped = match self.knee {
            Some(knee) => (value / knee).asinh(),
            None => value.ln(),
        };
        (warped - self.start) / self.span
    }

    #[inline]
    pub fn colour(&self, value: f32) -> Colour {
        self.ramp.at(self.normalise(value))
    }

    /// As [`Self::colour`], from so few that neighbouring strokes can often share one.
    pub fn coarse_colour(&self, value: f32) -> Colour {
        self.ramp.at((self.normalise(value) * 64.0).round() / 64.0)
    }

    /// Round values, roundest first, whose positions on the ramp are at least `gap` apart.
    fn ticks(&self, gap: f32) -> Vec<f32> {
        if let Some(thermal) = self.thermal {
            return [-5.0, -1.0, 0.0, 1.0, 5.0].map(|count| count * thermal).into();
        }
        let top = self.high.max(-self.low).log10().floor() as i32;
        let min = self.knee.map_or(self.low, |knee| knee * 0.3);
        let round = [1.0, 2.0, 5.0, 3.0, 1.5, 7.0].into_iter().flat_map(|lead| {
            let powers = (top - 6..=top).rev();
            powers.map(move |power| lead * 10f32.powi(power)).filter(move |&v| v >= min)
        });
        let mut ticks: Vec<f32> = Vec::new();
        for value in [0.0].into_iter().chain(round.flat_map(|value| [value, -value])) {
            let clear = |other: &f32| (self.normalise(*other) - self.normalise(value)).abs() >= gap;
            if (self.low..=self.high).contains(&value) && ticks.iter().all(clear) {
                ticks.push(value);
            }
        }
        ticks
    }

    /// Draws the colour bar in the top right corner, below `slot` others.
    pub fn draw_bar(&self, list: &mut DisplayList, ctx: &DrawContext, slot: usize) {
        const BANDS: usize = 48;
        let (size, palette) = (bar_text_size(ctx), ctx.palette());
        let (title, unit) =
            if self.knee.is_some() { ("Potential", "V") } else { ("Field strength", "V/m") };
        let (min, max) = bar_rect(ctx, slot);
        let (left, width) = (min.x + size * 0.8, size * 1.05);
        let clipped = self.clipped_ends(unit);
        let [below, above] = clipped.each_ref().map(|end| match end {
            Some(words) => (1.2 * words.len() as f32).max(0.6),
            None => 0.0,
        });
        let (top, bottom) = (min.y + size * (2.6 + above), max.y - size * (1.0 + below));
        let (from, to) = (self.normalise(self.low), self.normalise(self.high));
        let mut add = |item: Item| list.push(Layer::Legend, item);

        add(ctx.panel(min, max, ctx.pen(palette.grid.mix(palette.muted, 0.2), 0.8)));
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
        for tick in self.ticks((to - from) * size * 1.8 / (bottom - top)) {
            let y = bottom + (top - bottom) * (self.normalise(tick) - from) / (to - from);
            let at = Vec2::new(left + width, y);
            frame = frame.and(Path::polyline([at, at + Vec2::X * 3.0]));
            let name = self.name(tick, unit);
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
    let layers = ctx.layers;
    let coloured = matches!(layers.line_colour, LineColour::Strength | LineColour::Potential);
    let bars = usize::from(layers.map != Map::None) + usize::from(layers.lines && coloured);
    bars.checked_sub(1).map(|last| bar_rect(ctx, last))
}

/// Whether a colour bar hides a disc.
pub fn is_under_bar(ctx: &DrawContext, at: Vec2, radius: f32) -> bool {
    last_bar(ctx).is_some_and(|(min, max)| at.x + radius > min.x && at.y - radius < max.y)
}

fn sorted(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f32::total_cmp);
    values
}

/// Counted from the nearer end, so that opposite shares of opposite values agree exactly.
fn quantile(sorted: &[f32], t: f32) -> Option<f32> {
    let last = sorted.len().checked_sub(1)?;
    let inwards = (t.min(1.0 - t) * last as f32).round() as usize;
    Some(sorted[if t < 0.5 { inwards } else { last - inwards }])
}
