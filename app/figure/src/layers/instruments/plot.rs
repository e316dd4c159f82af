//! A small graph inside a readout.

use document::notation::{round_step, si};
use glam::Vec2;

use crate::canvas::{Align, Item, Path, Stroke, Text, text};
use crate::layers::context::DrawContext;

/// In ems: the width of the axis labels at the left, the heading's height and the frame's.
const SCALE: f32 = 4.6;
const HEADING: f32 = 1.7;
const FRAME: f32 = 5.0;

pub struct Plot {
    pub unit: &'static str,
    pub curves: Vec<Curve>,
}

/// Values at equal steps. One that is not finite breaks the curve.
pub struct Curve {
    pub name: &'static str,
    pub pen: Stroke,
    pub values: Vec<f64>,
}

impl Plot {
    /// In ems.
    pub const HEIGHT: f32 = HEADING + FRAME + 0.5;

    /// Round limits that hold zero and all but the spikes beside charges.
    fn range(&self) -> (f64, f64) {
        let values = self.curves.iter().flat_map(|curve| &curve.values).copied();
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).chain([0.0]).collect();
        values.sort_by(f64::total_cmp);
        let quantile = |fraction: f64| values[(fraction * (values.len() - 1) as f64) as usize];
        let limit = 2.0 * quantile(0.1).abs().max(quantile(0.9).abs());
        let (low, high) = (quantile(0.0).max(-limit), quantile(1.0).min(limit));
        if high <= low {
            return (-1.0, 1.0);
        }
        let step = round_step((high - low) / 4.0);
        ((low / step + 1e-6).floor() * step, (high / step - 1e-6).ceil() * step)
    }

    pub fn items(&self, ctx: &DrawContext, corner: Vec2, width: f32, size: f32) -> Vec<Item> {
        let (palette, (low, high)) = (ctx.palette(), self.range());
        let min = corner + Vec2::new(SCALE, HEADING) * size;
        let max = Vec2::new(corner.x + width, min.y + FRAME * size);
        let height = |value: f64| max.y + (min.y - max.y) * ((value - low) / (high - low)) as f32;
        let rule = ctx.pen(palette.grid.mix(palette.muted, 0.4), 0.8);
        let zero = Path::polyline([min.x, max.x].map(|x| Vec2::new(x, height(0.0))));
        let mut items = vec![Item::stroke(Path::rectangle(min, max).and(zero), rule)];

        let zero_fits = (height(0.0) - min.y).min(max.y - height(0.0)) > size;
        for tick in [low, high].into_iter().chain(zero_fits.then_some(0.0)) {
            let at = Vec2::new(min.x - 0.3 * size, height(tick));
            let label = Text::new(si(tick, self.unit), at, size * 0.85, palette.muted);
            items.push(label.aligned(Align::Right).into());
        }
        let mut heading = Vec2::new(min.x, min.y - 0.7 * size);
        for curve in &self.curves {
            let name = Text::new(curve.name, heading, size, curve.pen.colour);
            items.push(name.aligned(Align::Left).into());
            heading.x += text::width(curve.name, size) + size;
            let across = (max.x - min.x) / (curve.values.len() - 1) as f32;
            let points = curve.values.iter().enumerate();
            let points: Vec<Vec2> = points
                .map(|(k, &value)| Vec2::new(min.x + across * k as f32, height(value)))
                .collect();
            items.push(Item::stroke(clipped(&points, min.y, max.y), curve.pen));
        }
        items
    }
}

/// The parts of a polyline between two heights. A jump right across them is a pole, and is left
/// out.
fn clipped(points: &[Vec2], top: f32, bottom: f32) -> Path {
    let is_within = |at: Vec2| (top - 0.01..=bottom + 0.01).contains(&at.y);
    let to_edge = |inside: Vec2, outside: Vec2| {
        let fraction = (outside.y.clamp(top, bottom) - inside.y) / (outside.y - inside.y);
        Some(inside.lerp(outside, fraction)).filter(|at| at.is_finite())
    };
    let (mut path, mut start) = (Path::default(), 0);
    for run in points.chunk_by(|&a, &b| is_within(a) == is_within(b)) {
        let (first, last) = (run[0], run[run.len() - 1]);
        if is_within(first) {
            let before = points[..start].last().and_then(|&outside| to_edge(first, outside));
            let after = points.get(start + run.len()).and_then(|&outside| to_edge(last, outside));
            path = path
                .and(Path::polyline(before.into_iter().chain(run.iter().copied()).chain(after)));
        }
        start += run.len();
    }
    path
}
