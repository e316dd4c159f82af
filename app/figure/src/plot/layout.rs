//! Where a plot's graphs lie in a rectangle, and their items.

use std::f32::consts::FRAC_PI_2;

use document::plot::{Graph, Plot};
use document::view::Style;
use glam::Vec2;

use super::axis::{Axis, symbol};
use crate::canvas::{Align, Colour, Item, Palette, Path, Stroke, Text, text};

/// In ems: a row of text, a tick's length, and the space that a tick's label takes along each axis.
const ROW: f32 = 1.4;
const TICK: f32 = 0.3;
const TICK_PITCH: Vec2 = Vec2::new(4.0, 1.7);
/// Ticks' labels are so much smaller than the rest.
const SMALL: f32 = 0.9;
/// In a rectangle so many times as wide as it is high, graphs stand side by side.
const WIDE: f32 = 2.2;

pub struct PlotLayout<'a> {
    plot: &'a Plot,
    style: &'a Style,
    size: f32,
    frames: Vec<Frame<'a>>,
}

struct Frame<'a> {
    graph: &'a Graph,
    x: Axis,
    y: Axis,
    min: Vec2,
    max: Vec2,
    /// Where the y axis's title stands.
    left: f32,
    /// Stacked graphs share the marks above the first, and the x axis under the last.
    is_top: bool,
    is_bottom: bool,
}

impl Frame<'_> {
    fn place(&self, x: f64, y: f64) -> Vec2 {
        let fraction = Vec2::new(self.x.fraction(x), 1.0 - self.y.fraction(y));
        self.min + (self.max - self.min) * fraction
    }

    fn vertical(&self, x: f64) -> Path {
        Path::polyline([self.y.low, self.y.high].map(|y| self.place(x, y)))
    }

    fn horizontal(&self, y: f64) -> Path {
        Path::polyline([self.x.low, self.x.high].map(|x| self.place(x, y)))
    }
}

impl<'a> PlotLayout<'a> {
    /// Fills the rectangle between two corners, with text of this size. It leaves out the title.
    pub fn new(plot: &'a Plot, style: &'a Style, [min, max]: [Vec2; 2], size: f32) -> Self {
        let (count, extent) = (plot.graphs.len().max(1), max - min);
        let stack = if extent.x > WIDE * extent.y { 1 } else { count };
        let width = extent.x / (count / stack) as f32;
        let top = if plot.marks.is_empty() { 0.6 } else { ROW } * size;
        let gaps = (ROW * (stack - 1) as f32 + 2.0 * ROW + TICK) * size;
        let height = ((extent.y - top - gaps) / stack as f32).max(size);
        let ticks = Vec2::new(width - 5.0 * size, height) / (TICK_PITCH * size);
        let axes: Vec<_> = plot.graphs.iter().map(|graph| Axis::y(plot, graph, ticks.y)).collect();
        // Room for four characters at least, so that the frame holds still during a drag.
        let labels = axes.iter().flat_map(|axis| &axis.ticks).map(|tick| tick.1.as_str());
        let widest = labels.chain(["−400"]).map(|label| text::width(label, SMALL * size));
        let indent = widest.fold(0.0, f32::max) + (ROW + 2.0 * TICK) * size;
        let frame = |(k, (graph, y)): (usize, (&'a Graph, Axis))| {
            let (left, row) = (min.x + width * (k / stack) as f32, k % stack);
            let min = Vec2::new(left + indent, min.y + top + (height + ROW * size) * row as f32);
            let max = Vec2::new((left + width - size).max(min.x + size), min.y + height);
            let (x, is_top, is_bottom) = (Axis::x(plot, ticks.x), row == 0, row + 1 == stack);
            Frame { graph, x, y, min, max, left, is_top, is_bottom }
        };
        let frames = plot.graphs.iter().zip(axes).enumerate().map(frame).collect();
        Self { plot, style, size, frames }
    }

    /// The value of x under a point, if that is on a graph.
    pub fn x_at(&self, at: Vec2) -> Option<f64> {
        let frame = self.frames.iter().find(|it| at.clamp(it.min, it.max) == at)?;
        let fraction = (at.x - frame.min.x) / (frame.max.x - frame.min.x);
        Some(frame.x.low + (frame.x.high - frame.x.low) * f64::from(fraction))
    }

    pub fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        for frame in &self.frames {
            self.add_background(&mut items, frame);
            self.add_axes(&mut items, frame);
            for (order, &column) in frame.graph.curves.iter().enumerate().rev() {
                let points = self.plot.x().iter().zip(&self.plot.columns[column].values);
                let points: Vec<Vec2> = points.map(|(&x, &y)| frame.place(x, y)).collect();
                let path = clipped(&points, frame.min.y, frame.max.y);
                items.push(Item::stroke(path, self.curve_pen(order)));
            }
            if frame.graph.curves.len() > 1 {
                self.add_key(&mut items, frame);
            }
        }
        items
    }

    /// A line through the graphs at `x`, with a dot on each curve at the nearest row.
    pub fn cursor(&self, x: f64) -> Vec<Item> {
        let (mut items, Some(row)) = (Vec::new(), self.plot.row_near(x)) else { return Vec::new() };
        for frame in &self.frames {
            items.push(Item::stroke(frame.vertical(x), self.pen(self.palette().muted, 1.0)));
            for (order, &column) in frame.graph.curves.iter().enumerate() {
                let at = frame.place(self.plot.x()[row], self.plot.columns[column].values[row]);
                if (frame.min.y - 1.0..=frame.max.y + 1.0).contains(&at.y) {
                    items.push(Item::dot(at, 0.3 * self.size, self.curve_pen(order).colour));
                }
            }
        }
        items
    }

    fn palette(&self) -> &'static Palette {
        Palette::of(self.style.theme)
    }

    fn pen(&self, colour: Colour, width: f32) -> Stroke {
        Stroke::new(colour, width * self.style.emphasis())
    }

    /// Curves differ in their dashes too, so that they can be told apart in grey.
    fn curve_pen(&self, order: usize) -> Stroke {
        let palette = self.palette();
        match order % 3 {
            0 => self.pen(palette.accent, 1.8),
            1 => self.pen(palette.foreground, 1.2).dashed(4.0, 3.0),
            _ => self.pen(palette.equipotential, 1.6).dashed(1.5, 2.0),
        }
    }

    fn small(&self, label: &str, at: Vec2) -> Text {
        Text::styled(label, at, SMALL * self.size, self.palette().foreground, self.style)
    }

    fn add_background(&self, items: &mut Vec<Item>, frame: &Frame) {
        let palette = self.palette();
        for range in &self.plot.shaded {
            let [from, to] = [*range.start(), *range.end()];
            let band =
                Path::rectangle(frame.place(from, frame.y.high), frame.place(to, frame.y.low));
            items.push(Item::fill(band, palette.muted.mul_alpha(0.2)));
        }
        let grid = frame.y.ticks.iter().map(|tick| frame.horizontal(tick.0));
        items
            .push(Item::stroke(grid.fold(Path::default(), Path::and), self.pen(palette.grid, 0.8)));
        items.push(Item::stroke(frame.horizontal(0.0), self.pen(palette.muted, 0.7)));
        let mut free_from = frame.left;
        for (x, name) in &self.plot.marks {
            let rule = self.pen(palette.muted, 0.7).dashed(2.0, 3.0);
            items.push(Item::stroke(frame.vertical(*x), rule));
            let label =
                self.small(name, frame.place(*x, frame.y.high) - Vec2::Y * 0.85 * self.size);
            let (at, half) = (label.at.x, label.width() / 2.0);
            if frame.is_top && at - half >= free_from && at + half <= frame.max.x + self.size {
                free_from = at + half + self.size / 2.0;
                items.push(Text { colour: palette.muted, ..label }.into());
            }
        }
    }

    fn add_axes(&self, items: &mut Vec<Item>, frame: &Frame) {
        let (size, colour) = (self.size, self.palette().foreground);
        let (tick, middle) = (TICK * size, frame.min.midpoint(frame.max));
        let mut lines = Path::rectangle(frame.min, frame.max);
        for (x, label) in &frame.x.ticks {
            let at = frame.place(*x, frame.y.low);
            lines = lines.and(Path::polyline([at, at + Vec2::Y * tick]));
            let label = self.small(label, at + Vec2::Y * (tick + ROW * size / 2.0));
            items.extend(frame.is_bottom.then(|| label.into()));
        }
        for (y, label) in &frame.y.ticks {
            let at = frame.place(frame.x.low, *y);
            lines = lines.and(Path::polyline([at, at - Vec2::X * tick]));
            items.push(self.small(label, at - Vec2::X * 1.8 * tick).aligned(Align::Right).into());
        }
        items.push(Item::stroke(lines, self.pen(colour, 0.9)));
        let title = Text::styled(
            &frame.y.title,
            middle.with_x(frame.left + size / 2.0),
            size,
            colour,
            self.style,
        );
        items.push(Text { angle: -FRAC_PI_2, ..title }.into());
        if frame.is_bottom {
            let at = middle.with_y(frame.max.y + tick + 1.45 * ROW * size);
            items.push(Text::styled(&frame.x.title, at, size, colour, self.style).into());
        }
    }

    /// Names the curves in the corner of the graph where fewest of their points lie.
    fn add_key(&self, items: &mut Vec<Item>, frame: &Frame) {
        let (size, columns) =
            (self.size, frame.graph.curves.iter().map(|&k| &self.plot.columns[k]));
        let widths = columns.clone().map(|column| text::width(&symbol(&column.name), SMALL * size));
        let extent = Vec2::new(widths.map(|width| width + 2.9 * size).sum(), ROW * size);
        let (near, far) = (frame.min + 0.3 * size, frame.max - 0.3 * size - extent);
        let hidden = |corner: &Vec2| {
            let points = columns.clone().flat_map(|it| self.plot.x().iter().zip(&it.values));
            let points = points.map(|(&x, &y)| frame.place(x, y) - *corner);
            points.filter(|at| at.clamp(Vec2::splat(-2.0), extent + 2.0) == *at).count()
        };
        let centre = near.midpoint(far);
        let places = [far.x, near.x, centre.x].map(|x| [near.y, far.y].map(|y| Vec2::new(x, y)));
        let corner = places.into_iter().flatten().min_by_key(hidden).unwrap_or(near);
        let backing = self.palette().background.mul_alpha(0.85);
        items.push(Item::fill(Path::rectangle(corner, corner + extent), backing));
        let mut at = corner + Vec2::new(0.3, ROW / 2.0) * size;
        for (order, column) in columns.enumerate() {
            let sample = Path::polyline([at, at + Vec2::X * 1.6 * size]);
            let name =
                self.small(&symbol(&column.name), at + Vec2::X * 2.0 * size).aligned(Align::Left);
            at.x += name.width() + 2.9 * size;
            items.extend([Item::stroke(sample, self.curve_pen(order)), name.into()]);
        }
    }
}

/// The parts of a polyline between two heights. A jump right across them is a pole, and is left
/// out.
fn clipped(points: &[Vec2], top: f32, bottom: f32) -> Path {
    // An axis may stop a hundredth of a step short of a value.
    let slack = 0.011 * (bottom - top);
    let is_within = |at: Vec2| (top - slack..=bottom + slack).contains(&at.y);
    let to_edge = |inside: Vec2, outside: Vec2| {
        let fraction = (outside.y.clamp(top, bottom) - inside.y) / (outside.y - inside.y);
        Some(inside.lerp(outside, fraction.max(0.0))).filter(|at| at.is_finite())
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
