//! Divides a rectangle of a chart into cells that no curve crosses.
//!
//! Where every curve is a graph of modest slope over one coordinate, this is a trapezoidal
//! decomposition. Elsewhere the rectangle is cut until that holds in each piece.

use glam::DVec2;

use super::chart::Chart;
use super::curve::Curve;
use super::patch::{Cell, Graph, Side};
use super::roots::{lerp, sign_changes};

/// A little over 45°, so that a curve that is split at 45° passes in spite of rounding.
const MAX_SLOPE: f64 = 1.2;
const MAX_DEPTH: usize = 80;

/// The lowest corner and the highest.
pub type Rectangle = [DVec2; 2];

/// A part of a border along which both coordinates are monotonic.
#[derive(Clone)]
pub struct Stroke {
    graph: Graph,
    source: usize,
    side: Side,
    /// Whether its slope over each coordinate is modest.
    is_gentle: [bool; 2],
}

/// The cells of one chart.
pub struct Sweep {
    pub chart: Chart,
    /// In each coordinate.
    pub tolerance: DVec2,
    /// Each with its sides.
    pub cells: Vec<(Cell, [Side; 4])>,
}

fn gentle(direction: DVec2) -> [bool; 2] {
    let DVec2 { x, y } = direction.abs();
    [y <= MAX_SLOPE * x, x <= MAX_SLOPE * y]
}

fn along(axis: usize, first: f64, second: f64) -> DVec2 {
    if axis == 0 { DVec2::new(first, second) } else { DVec2::new(second, first) }
}

impl Stroke {
    fn straight(ends: [DVec2; 2], side: Side, scale: DVec2) -> Self {
        let is_gentle = gentle((ends[1] - ends[0]) * scale);
        Self { graph: Graph { ends, curve: None }, source: usize::MAX, side, is_gentle }
    }

    fn range(&self, axis: usize) -> (f64, f64) {
        let [a, b] = self.graph.ends.map(|end| end[axis]);
        (a.min(b), a.max(b))
    }

    /// Running the way that a coordinate grows.
    fn forwards(mut self, axis: usize) -> Self {
        if self.graph.ends[0][axis] > self.graph.ends[1][axis] {
            self.graph.ends.reverse();
            self.graph.curve = self.graph.curve.map(|curve| curve.part(curve.to, curve.from));
        }
        self
    }
}

impl Sweep {
    /// A curve within half a turn of the chart's middle, split where it heads along or between
    /// the coordinate lines.
    pub fn strokes(&self, curve: &Curve, source: usize, side: Side, tolerance: f64) -> Vec<Stroke> {
        let chart = &self.chart;
        let ends = |curve: &Curve| [curve.from, curve.to].map(|end| chart.place(curve, end));
        let whole = ends(curve);
        let is_level = |axis: usize| {
            let inner =
                [0.3, 0.5, 0.8].into_iter().map(|it| chart.place(curve, curve.parameter(it)));
            inner.chain([whole[1]]).all(|at| (at - whole[0])[axis].abs() <= self.tolerance[axis])
        };
        if chart.meridian.is_none() && curve.is_line() {
            return vec![Stroke::straight(whole, side, DVec2::ONE)];
        }
        if chart.meridian.is_some()
            && let Some(axis) = (0..2).find(|axis| is_level(*axis))
        {
            let level = chart.place(curve, curve.parameter(0.5))[axis];
            return vec![Stroke::straight(
                whole.map(|end| along(axis, level, end[1 - axis])),
                side,
                DVec2::ONE,
            )];
        }
        let direction = |at| chart.direction(curve, at);
        let (mut samples, mut ahead) =
            (vec![curve.from], curve.samples().skip(1).collect::<Vec<_>>());
        ahead.reverse();
        let (mut last, mut heading) = (curve.from, direction(curve.from));
        while let Some(&next) = ahead.last() {
            let onward = direction(next);
            if heading.dot(onward) < 0.98 && next - last > 1e-7 * (curve.to - curve.from) {
                ahead.push(last.midpoint(next));
            } else {
                samples.extend(ahead.pop());
                (last, heading) = (next, onward);
            }
        }
        let quadruple_sine = |at| {
            let DVec2 { x, y } = direction(at);
            x * y * (x * x - y * y)
        };
        let mut turns = sign_changes(quadruple_sine, curve.with_insets(samples), 1e-7);
        turns.push(curve.from);
        let stroke = |part: Curve| {
            let slopes =
                [0.001, 0.5, 0.999].map(|it| gentle(chart.direction(&part, part.parameter(it))));
            let mut is_gentle = [0, 1].map(|axis| slopes.iter().all(|it| it[axis]));
            if is_gentle == [false; 2] {
                is_gentle = slopes[1];
            }
            Stroke {
                graph: Graph { ends: ends(&part), curve: Some(part) },
                source,
                side,
                is_gentle,
            }
        };
        curve.split(turns, tolerance).into_iter().map(stroke).collect()
    }

    /// The box round some strokes.
    pub fn bounds(strokes: &[Stroke]) -> Rectangle {
        let ends = strokes.iter().flat_map(|stroke| stroke.graph.ends);
        ends.fold([DVec2::MAX, DVec2::MIN], |[low, high], end| [low.min(end), high.max(end)])
    }

    /// Where a graph has a value of a coordinate, and its curve's parameter there.
    fn locate(&self, Graph { ends, curve }: &Graph, axis: usize, value: f64) -> (DVec2, f64) {
        let fraction = ((value - ends[0][axis]) / (ends[1] - ends[0])[axis]).clamp(0.0, 1.0);
        match curve {
            None => (ends[0] + (ends[1] - ends[0]) * fraction, 0.0),
            Some(curve) if fraction == 0.0 || fraction == 1.0 => {
                (ends[fraction as usize], curve.parameter(fraction))
            }
            Some(curve) => {
                let parameter = self.chart.solve(curve, ends, axis, value);
                (self.chart.place(curve, parameter), parameter)
            }
        }
    }

    fn between(&self, graph: &Graph, axis: usize, range: [f64; 2]) -> Graph {
        let [(start, from), (end, to)] = range.map(|value| self.locate(graph, axis, value));
        Graph { ends: [start, end], curve: graph.curve.as_ref().map(|curve| curve.part(from, to)) }
    }

    /// Whether it keeps to one value of a coordinate.
    fn is_level(&self, stroke: &Stroke, axis: usize) -> bool {
        let (low, high) = stroke.range(axis);
        high - low <= self.tolerance[axis]
    }

    fn clip(&self, stroke: Stroke, rectangle: Rectangle, axis: usize) -> Option<Stroke> {
        let ((from, to), [low, high], margin) =
            (stroke.range(axis), rectangle.map(|it| it[axis]), self.tolerance[axis]);
        if from >= low - margin && to <= high + margin {
            return Some(stroke);
        }
        (to > low + margin && from < high - margin).then(|| {
            let stroke = stroke.forwards(axis);
            Stroke { graph: self.between(&stroke.graph, axis, [low, high]), ..stroke }
        })
    }

    /// Adds the cells of a rectangle. Each of `corners` becomes a corner of those round it. On
    /// failure it gives the place.
    pub fn divide(
        &mut self,
        rectangle: Rectangle,
        strokes: &[Stroke],
        corners: &[DVec2],
        depth: usize,
    ) -> Result<(), DVec2> {
        let ([low, high], middle) = (rectangle, rectangle[0].midpoint(rectangle[1]));
        if (high - low).cmple(self.tolerance).any() {
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(middle);
        }
        let clipped = strokes
            .iter()
            .filter_map(|it| self.clip(self.clip(it.clone(), rectangle, 0)?, rectangle, 1));
        let strokes: Vec<_> =
            clipped.filter(|it| !(self.is_level(it, 0) && self.is_level(it, 1))).collect();
        let margin = self.tolerance;
        let is_interior =
            |axis: usize, value: f64| value > (low + margin)[axis] && value < (high - margin)[axis];
        let through = |at: DVec2| {
            (0..2).find(|axis| is_interior(*axis, at[*axis])).map(|axis| (axis, vec![at[axis]]))
        };
        let longer = ((high - low) * self.chart.scale(middle)).max_position();
        let halves = (longer, vec![middle[longer]]);

        let held = corners
            .iter()
            .filter(|at| at.cmpge(low - margin).all() && at.cmple(high + margin).all());
        let is_sweepable = |axis: &usize| strokes.iter().all(|it| !self.is_steep(it, *axis));
        let (axis, cuts) = if let Some(cut) = held.copied().find_map(through) {
            cut
        } else if let Some(axis) = (0..2)
            .filter(is_sweepable)
            .min_by_key(|axis| self.events(rectangle, &strokes, *axis).len())
        {
            self.sweep(rectangle, strokes, axis, |_| true);
            return Ok(());
        } else if let Some((vertex, quadrant)) = self.wedge(&strokes) {
            match through(vertex) {
                None if self.sweep_wedge(rectangle, &strokes, vertex, quadrant) => return Ok(()),
                cut => cut.unwrap_or(halves),
            }
        } else {
            let separating = (0..2).map(|axis| (axis, self.separators(rectangle, &strokes, axis)));
            separating
                .filter(|(_, cuts)| !cuts.is_empty())
                .min_by_key(|(_, cuts)| cuts.len())
                .unwrap_or_else(|| {
                    let inner = |axis: usize| {
                        let events = self.events(rectangle, &strokes, axis);
                        (events.len() > 2).then(|| (axis, vec![events[events.len() / 2]]))
                    };
                    inner(longer).or_else(|| inner(1 - longer)).unwrap_or(halves)
                })
        };
        let mut part = rectangle;
        for cut in cuts.into_iter().chain([high[axis]]) {
            part[1][axis] = cut;
            self.divide(part, &strokes, corners, depth + 1)?;
            part[0][axis] = cut;
        }
        Ok(())
    }

    fn is_steep(&self, stroke: &Stroke, axis: usize) -> bool {
        !stroke.is_gentle[axis] && !self.is_level(stroke, axis) && !self.is_level(stroke, 1 - axis)
    }

    /// The distinct values of a coordinate at which the rectangle or a stroke ends, in order.
    fn events(&self, rectangle: Rectangle, strokes: &[Stroke], axis: usize) -> Vec<f64> {
        let ([low, high], margin) = (rectangle.map(|it| it[axis]), self.tolerance[axis]);
        let ends = strokes.iter().flat_map(|stroke| stroke.graph.ends.map(|end| end[axis]));
        let mut events: Vec<_> =
            ends.filter(|it| *it > low && *it < high - margin).chain([low]).collect();
        events.sort_by(f64::total_cmp);
        events.dedup_by(|next, kept| *next - *kept <= margin);
        events.push(high);
        events
    }

    /// The values of a coordinate that part stretches with steep strokes from those that can only be
    /// swept along it.
    fn separators(&self, rectangle: Rectangle, strokes: &[Stroke], axis: usize) -> Vec<f64> {
        let (mut cuts, mut last) = (Vec::new(), None::<(bool, f64)>);
        for span in self.events(rectangle, strokes, axis).windows(2) {
            let middle = span[0].midpoint(span[1]);
            let spanning = || {
                strokes.iter().filter(|it| it.range(axis).0 < middle && middle < it.range(axis).1)
            };
            let is_steep = spanning().any(|it| self.is_steep(it, axis));
            if is_steep || spanning().any(|it| self.is_steep(it, 1 - axis)) {
                // A stretch with neither joins the steep one, which keeps cuts from being tangents.
                cuts.extend(
                    last.filter(|last| last.0 != is_steep)
                        .map(|last| if is_steep { last.1 } else { span[0] }),
                );
                last = Some((is_steep, span[1]));
            }
        }
        cuts
    }

    /// A point from which a steep stroke and a gentle one lead into one quadrant, and its signs.
    /// No cut along a coordinate line can part those.
    fn wedge(&self, strokes: &[Stroke]) -> Option<(DVec2, DVec2)> {
        let leaving = |axis: usize| {
            let steep =
                strokes.iter().filter(move |it| self.is_steep(it, axis)).map(|it| it.graph.ends);
            steep.flat_map(|[a, b]| [(a, (b - a).signum()), (b, (a - b).signum())])
        };
        let others: Vec<_> = leaving(1).collect();
        leaving(0).find(|a| {
            others.iter().any(|b| a.1 == b.1 && (a.0 - b.0).abs().cmple(self.tolerance * 2.0).all())
        })
    }

    /// Sweeps each side of the diagonal from a corner in its own direction, if the strokes allow it.
    fn sweep_wedge(
        &mut self,
        rectangle: Rectangle,
        strokes: &[Stroke],
        vertex: DVec2,
        quadrant: DVec2,
    ) -> bool {
        let (size, scale) =
            (rectangle[1] - rectangle[0], self.chart.scale(vertex).max(DVec2::splat(1e-300)));
        let step = quadrant / scale * (size * scale).min_element();
        let above = move |at: DVec2| (at - vertex).y / step.y - (at - vertex).x / step.x;
        let (margin, mut halves) =
            (2.0 * (self.tolerance / step.abs()).element_sum(), [Vec::new(), Vec::new()]);
        for stroke in strokes {
            let Graph { ends, curve } = &stroke.graph;
            let inner = curve
                .iter()
                .flat_map(|it| [0.25, 0.5, 0.75].map(|f| self.chart.place(it, it.parameter(f))));
            let heights: Vec<_> = ends.iter().copied().chain(inner).map(above).collect();
            let is_in =
                [-1.0, 1.0].map(|sign| heights.iter().all(|height| height * sign >= -margin));
            if is_in == [false; 2] || (0..2).any(|axis| is_in[axis] && self.is_steep(stroke, axis))
            {
                return false;
            }
            (0..2).filter(|axis| is_in[*axis]).for_each(|axis| halves[axis].push(stroke.clone()));
        }
        for (axis, mut half) in halves.into_iter().enumerate() {
            half.push(Stroke::straight([vertex, vertex + step], Side::Smooth, scale));
            self.sweep(rectangle, half, axis, |at| (above(at) > 0.0) == (axis == 1));
        }
        true
    }

    /// Joins strokes that continue each other smoothly. All run forwards.
    fn chains(&self, mut strokes: Vec<Stroke>, axis: usize) -> Vec<Stroke> {
        strokes.sort_by(|a, b| a.range(axis).0.total_cmp(&b.range(axis).0));
        let mut chains: Vec<Stroke> = Vec::new();
        for stroke in strokes {
            let [joint, end] = stroke.graph.ends;
            let is_continued = |chain: &&mut Stroke| {
                let [start, last] = chain.graph.ends;
                let is_joined =
                    chain.side == stroke.side && (last - joint).abs().cmple(self.tolerance).all();
                is_joined
                    && match (&chain.graph.curve, &stroke.graph.curve) {
                        (None, None) => {
                            let level =
                                start.lerp(end, (joint - start)[axis] / (end - start)[axis]);
                            (level - joint)[1 - axis].abs() <= self.tolerance[1 - axis] / 8.0
                        }
                        (Some(a), Some(b)) => {
                            chain.source == stroke.source && (a.to > a.from) == (b.to > b.from)
                        }
                        _ => false,
                    }
            };
            let Some(chain) = chains.iter_mut().rev().find(is_continued) else {
                chains.push(stroke);
                continue;
            };
            chain.graph.ends[1] = end;
            if let (Some(whole), Some(part)) = (&mut chain.graph.curve, &stroke.graph.curve) {
                whole.to += part.to - part.from;
            }
        }
        chains
    }

    /// The trapezoidal decomposition along a coordinate, of which the cells whose middles pass a test
    /// are kept.
    fn sweep(
        &mut self,
        rectangle: Rectangle,
        strokes: Vec<Stroke>,
        axis: usize,
        is_kept: impl Fn(DVec2) -> bool,
    ) {
        let (up, [low, high]) = (1 - axis, rectangle);
        let events = self.events(rectangle, &strokes, axis);
        let (walls, graphs): (Vec<_>, Vec<_>) =
            strokes.into_iter().partition(|it| self.is_level(it, axis));
        let mut graphs =
            self.chains(graphs.into_iter().map(|it| it.forwards(axis)).collect(), axis);
        let (floor, ceiling) = (graphs.len(), graphs.len() + 1);
        for height in [low[up], high[up]] {
            let ends = [low, high].map(|end| along(axis, end[axis], height));
            graphs.push(Stroke::straight(ends, Side::Smooth, DVec2::ONE));
        }
        let height = |graph: usize, at: f64| self.locate(&graphs[graph].graph, axis, at).0[up];
        // What the side between two graphs lies on, unless it is open.
        let wall = |[lower, upper]: [usize; 2], at: f64| {
            let (from, to, margin) = (height(lower, at), height(upper, at), self.tolerance[up]);
            let is_along = |wall: &&Stroke| {
                (wall.range(axis).0 - at).abs() <= 2.0 * self.tolerance[axis]
                    && wall.range(up).1.min(to) - wall.range(up).0.max(from) > margin
            };
            let sides = walls.iter().filter(is_along).map(|wall| wall.side);
            if to - from <= 2.0 * margin {
                Some(Side::Collapsed)
            } else {
                sides.reduce(Side::sharper)
            }
        };
        let (mut open, mut closed) = (Vec::<([usize; 2], f64)>::new(), Vec::new());
        for span in events.windows(2) {
            let middle = lerp(span[0], span[1], 0.5);
            let spanning = (0..floor)
                .filter(|k| graphs[*k].range(axis).0 < middle && middle < graphs[*k].range(axis).1);
            let mut stack: Vec<_> = spanning.map(|graph| (graph, height(graph, middle))).collect();
            stack.sort_by(|a, b| a.1.total_cmp(&b.1));
            stack.insert(0, (floor, low[up]));
            stack.push((ceiling, high[up]));
            let mut next = Vec::new();
            for pair in stack.windows(2).filter(|pair| pair[1].1 - pair[0].1 > self.tolerance[up]) {
                let bounds = [pair[0].0, pair[1].0];
                if is_kept(along(axis, middle, pair[0].1.midpoint(pair[1].1))) {
                    let earlier = open
                        .iter()
                        .position(|cell| cell.0 == bounds)
                        .filter(|_| wall(bounds, span[0]).is_none());
                    next.push(earlier.map_or((bounds, span[0]), |index| open.remove(index)));
                }
            }
            closed.extend(
                std::mem::replace(&mut open, next)
                    .into_iter()
                    .map(|(bounds, from)| (bounds, [from, span[0]])),
            );
        }
        closed.extend(open.into_iter().map(|(bounds, from)| (bounds, [from, high[axis]])));
        let cell = |(bounds, range): ([usize; 2], [f64; 2])| {
            let [start, end] = range.map(|at| wall(bounds, at).unwrap_or(Side::Smooth));
            let sides = [start, end, graphs[bounds[0]].side, graphs[bounds[1]].side];
            let bounds = bounds.map(|graph| self.between(&graphs[graph].graph, axis, range));
            (Cell { chart: self.chart, axis, bounds }, sides)
        };
        let cells: Vec<_> = closed.into_iter().map(cell).collect();
        self.cells.extend(cells);
    }
}
