//! A ruler: its length, and plots of the potential and the field along it.

use document::instruments::Ruler;
use document::moved::Owner;
use document::notation::{round_step, si};
use document::plot::Plot;
use glam::Vec2;

use super::readout::{Readout, Row, numbered};
use crate::canvas::{DisplayList, Float, Layer, Path, Placing, Text};
use crate::layers::context::DrawContext;

pub(super) fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    ruler: &Ruler,
    number: Option<usize>,
    plot: Option<&Plot>,
) -> Option<Readout> {
    draw_scale(list, ctx, ruler, number);
    let plot = plot?;
    let volts = &plot.columns[plot.graphs[0].curves[0]].values;
    let (from, to) = (volts.first()?, volts.last()?);
    // What is left of two equal potentials is rounding.
    let voltage = if (to - from).abs() < 1e-9 * to.abs() { 0.0 } else { to - from };
    Some(Readout {
        title: numbered("Ruler", number) + ", from A to B",
        colour: ctx.palette().accent,
        rows: vec![
            Row::new("Length", ruler.length_text(ctx.scene)),
            Row::new("V(B) − V(A)", si(voltage, "V")),
        ],
        plot: Some(plot.clone()),
    })
}

fn draw_scale(list: &mut DisplayList, ctx: &DrawContext, ruler: &Ruler, number: Option<usize>) {
    let [from, to] = [ruler.from, ruler.to].map(|end| ctx.scene.place(end));
    let screen = |t: f64| Some(ctx.view.project(from.lerp(to, t))?.at);
    let (Some(start), Some(middle), Some(end)) = (screen(0.0), screen(0.5), screen(1.0)) else {
        return;
    };
    let (colour, size) = (ctx.palette().accent, ctx.style.text_size());
    let along = (end - start).normalize_or(Vec2::X);
    let up = along.perp() * -along.x.signum();

    let tick =
        |at: Vec2, below: f32, above: f32| Path::polyline([at - up * below, at + up * above]);
    let step = round_step(from.distance(to) / 8.0) / from.distance(to);
    let marks = (1..).map(|k| f64::from(k) * step).take_while(|&t| t < 0.99).filter_map(screen);
    let marks = marks.fold(Path::default(), |path, at| path.and(tick(at, 0.35 * size, 0.0)));
    let ends = tick(start, 0.6 * size, 0.6 * size).and(tick(end, 0.6 * size, 0.6 * size));
    list.stroke(Layer::Rulers, marks, ctx.pen(colour, 1.2));
    list.stroke(Layer::Rulers, Path::polyline([start, end]).and(ends), ctx.pen(colour, 2.2));

    let suffix = number.map_or(String::new(), |number| number.to_string());
    let mut label = |text: Text| list.push(Layer::Labels, Text { colour, ..text });
    label(ctx.label(format!("A{suffix}"), start - along * 1.1 * size));
    label(ctx.label(format!("B{suffix}"), end + along * 1.1 * size));
    let angle = up.perp().to_angle();
    let length =
        Text { angle, colour, ..ctx.label(ruler.length_text(ctx.scene), middle + up * size) };
    let name = Owner("ruler", number.map_or(0, |number| number - 1)).name("length");
    list.float(Float::label(name, length, Placing::Sliding(along)));
}
