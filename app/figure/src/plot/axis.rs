//! An axis: its range, its ticks and its unit.

use document::notation::{self, round_step};
use document::plot::{Column, Graph, Plot, heading};

/// A peak is a pole unless it keeps most of its height over this fraction of the x axis.
const PEAK_WIDTH: f64 = 0.0005;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Axis {
    pub low: f64,
    pub high: f64,
    /// Each with its label.
    pub ticks: Vec<(f64, String)>,
    pub title: String,
}

impl Axis {
    /// Spans the first column exactly, with at most about `count` ticks.
    pub fn x(plot: &Plot, count: f32) -> Self {
        let marks = plot.marks.iter().map(|mark| mark.0);
        let values = plot.x().iter().copied().chain(marks).filter(|value| value.is_finite());
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let (low, high) = match high - low {
            0.0 if low != 0.0 => (low - low.abs(), low + low.abs()),
            span if span > 0.0 => (low, high),
            _ => (0.0, 1.0),
        };
        let column = &plot.columns[0];
        let name = plot.x_label.as_ref().unwrap_or(&column.name);
        Self::new(low, high, step_for(high - low, count), name, column)
    }

    /// Runs between round values, and holds zero and all of the curves but their poles.
    pub fn y(plot: &Plot, graph: &Graph, count: f32) -> Self {
        let curves = || graph.curves.iter().map(|&k| &plot.columns[k].values);
        let [low, high] = [-1.0, 1.0].map(|sign| {
            let reach = |values: &Vec<f64>| reach(plot.x(), values, sign, graph.has_poles);
            sign * curves().map(reach).fold(0.0, f64::max)
        });
        let (low, high) = if high > low { (low, high) } else { (-1.0, 1.0) };
        let step = step_for(high - low, count);
        // The slack keeps a value that is round but for the solver's error from adding a step.
        let (low, high) = ((low / step + 0.01).floor() * step, (high / step - 0.01).ceil() * step);
        Self::new(low, high, step, &graph.name, &plot.columns[graph.curves[0]])
    }

    /// One prefix, or one power of ten, serves all of its labels.
    fn new(low: f64, high: f64, step: f64, name: &str, column: &Column) -> Self {
        let largest = low.abs().max(high.abs());
        let (unit, factor) = match notation::prefix(largest).filter(|_| column.takes_prefix) {
            Some((prefix, factor)) => (format!("{prefix}{}", column.unit), factor),
            None if (1e-3..1e5).contains(&largest) => (column.unit.clone(), 1.0),
            None => {
                let power = largest.log10().floor() as i32;
                let unit = format!("10{} {}", notation::superscript(power), column.unit);
                (unit.trim_end().into(), 10f64.powi(power))
            }
        };
        let decimals = (-(step / factor * 1.001).log10().floor()).clamp(0.0, 15.0) as usize;
        let tick = |k: i64| {
            let value = k as f64 * step;
            let label = if k == 0 { "0".into() } else { format!("{:.decimals$}", value / factor) };
            (value, label.replace('-', "−"))
        };
        let steps = (low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64;
        let title = heading(&symbol(name), &unit);
        Self { low, high, ticks: steps.take(100).map(tick).collect(), title }
    }

    /// From 0 at its low end to 1 at its high end.
    pub fn fraction(&self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)) as f32
    }
}

/// A quantity's letter is set as maths, with any axis after it as a subscript.
pub(super) fn symbol(name: &str) -> String {
    match name.chars().collect::<Vec<_>>()[..] {
        [letter] if letter.is_alphabetic() => format!("${letter}$"),
        [letter @ 'A'..='Z', axis @ 'x'..='z'] => format!("${letter}_{axis}$"),
        _ => name.into(),
    }
}

fn step_for(span: f64, count: f32) -> f64 {
    round_step(2.0 * span / f64::from(count.clamp(4.0, 12.0)))
}

/// How far from zero an axis must go on the side of `sign`.
fn reach(x: &[f64], values: &[f64], sign: f64, has_poles: bool) -> f64 {
    let points = x.iter().zip(values).map(|(&x, &value)| (x, sign * value));
    let points: Vec<(f64, f64)> = points.filter(|point| point.1.is_finite()).collect();
    let highest = points.iter().map(|point| point.1).fold(0.0, f64::max);
    if !has_poles || points.len() < 8 {
        return highest;
    }
    let span = points[points.len() - 1].0 - points[0].0;
    let weighted = points.array_windows().map(|[a, b]| (a.1.abs(), b.0 - a.0));
    let mut weighted: Vec<(f64, f64)> = weighted.collect();
    weighted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = 0.1 * span;
    let typical = weighted.into_iter().find_map(|(size, width)| {
        left -= width;
        (left < 0.0).then_some(size)
    });
    let is_rounded_peak = |&k: &usize| {
        let (at, height) = points[k];
        let is_clear = |point: &&(f64, f64)| (point.0 - at).abs() > PEAK_WIDTH * span;
        let near = &points[k.saturating_sub(3)..(k + 4).min(points.len())];
        near.iter().all(|point| point.1 <= height) && {
            let before = points[..k].iter().rev().skip(3).find(is_clear);
            let after = points[k..].iter().skip(4).find(is_clear);
            before.into_iter().chain(after).any(|point| point.1 > 0.85 * height)
        }
    };
    let peaks = (0..points.len()).filter(is_rounded_peak).map(|k| points[k].1);
    match peaks.fold(2.0 * typical.unwrap_or(0.0), f64::max) {
        0.0 => highest,
        limit => highest.min(limit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis_of(curve: impl Fn(f64) -> f64) -> Axis {
        let x: Vec<f64> = (0..=1000).map(|k| f64::from(k) / 100.0 - 5.003).collect();
        let y = Column::si("V", "V", x.iter().map(|&x| curve(x)));
        let mut plot = Plot::new("", Column::plain("x", "m", x), [y]);
        plot.graphs[0].has_poles = true;
        Axis::y(&plot, &plot.graphs[0], 8.0)
    }

    #[test]
    fn a_peak_is_shown_whole_and_a_pole_is_not() {
        assert!(axis_of(|x| 1.0 / (x * x + 0.04)).high >= 25.0);
        assert!(axis_of(|x| 1.0 / (x * x)).high <= 10.0);
    }

    #[test]
    fn one_prefix_serves_every_tick() {
        let axis = axis_of(|x| 390.0 * x);
        let labels: Vec<_> = axis.ticks.iter().map(|tick| tick.1.as_str()).collect();
        assert_eq!(labels.join(" "), "−2.0 −1.5 −1.0 −0.5 0 0.5 1.0 1.5 2.0");
        assert_eq!(axis.title, "$V$ (kV)");
    }

    #[test]
    fn the_solvers_error_does_not_move_an_axis() {
        assert_eq!(axis_of(|_| 5.0001), axis_of(|_| 4.9999));
    }
}
