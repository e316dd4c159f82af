//! A ruler: its length, and plots of the potential and the field along it.

use compute::analysis::ProfileSample;
use compute::field::Sample;
use document::instruments::Ruler;
use document::notation::{round_step, si};
use glam::Vec2;

use super::plot::{Curve, Plot};
use super::readout::{Readout, Row, numbered};
use crate::canvas::{DisplayList, Layer, Path, Text};
use crate::layers::context::DrawContext;

pub(super) fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    ruler: &Ruler,
    number: Option<usize>,
    profile: Option<&Vec<ProfileSample>>,
) -> Option<Readout> {
    draw_scale(list, ctx, ruler, number);
    let (palette, profile) = (ctx.palette(), profile?);
    let (first, last) = (profile.first()?, profile.last()?);
    let along = (last.at - first.at).normalize_or_zero();
    let strongest =
        profile.iter().filter_map(|point| point.sample).map(|sample| sample.field.length());
    // What is left of a potential that cancels is rounding, and must not fill the plot.
    let noise =
        1e-9 * strongest.fold(0.0, f64::max) * last.distance * ctx.scene.units.length.metres();
    let denoise = |volts: f64| if volts.abs() < noise { 0.0 } else { volts };
    let curve = |name, pen, of: &dyn Fn(Sample) -> f64| Curve {
        name,
        pen,
        values: profile.iter().map(|point| point.sample.map_or(f64::NAN, of)).collect(),
    };
    let potential =
        curve("V", ctx.pen(palette.equipotential, 1.8), &|sample| denoise(sample.potential));
    let strength =
        curve("|E|", ctx.pen(palette.muted, 1.2).dashed(3.0, 2.5), &|sample| sample.field.length());
    let component =
        curve("E along", ctx.pen(palette.accent, 1.8), &|sample| sample.field.dot(along));
    let ends = last.sample.zip(first.sample);
    let voltage = ends.map_or(f64::NAN, |(to, from)| denoise(to.potential - from.potential));
    Some(Readout {
        title: numbered("Ruler", number) + ", from A to B",
        colour: palette.accent,
        rows: vec![
            Row::new("Length", ruler.length_text(ctx.scene)),
            Row::new("V(B) − V(A)", si(voltage, "V")),
        ],
        plots: vec![
            Plot { unit: "V", curves: vec![potential] },
            Plot { unit: "V/m", curves: vec![component, strength] },
        ],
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
    label(Text { angle, ..ctx.label(ruler.length_text(ctx.scene), middle + up * size) });
}
