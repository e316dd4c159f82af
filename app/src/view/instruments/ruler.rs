//! A ruler: its length, and plots of the potential and the field along it.

use compute::analysis::Station;
use compute::field::Sample;
use compute::scene::Scene;
use glam::Vec2;

use super::cards::{Card, Row};
use super::numbered;
use super::plot::{Curve, Plot};
use crate::document::instruments::Ruler;
use crate::view::format::{number, round_step, si};
use crate::view::{DisplayList, Item, Layer, Path, Stage, Text};

pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    ruler: &Ruler,
    number: Option<usize>,
    profile: Option<&Vec<Station>>,
) -> Option<Card> {
    draw_scale(list, stage, ruler, number);
    let (palette, profile) = (stage.palette(), profile?);
    let (first, last) = (profile.first()?, profile.last()?);
    let along = (last.at - first.at).normalize_or_zero();
    let strongest =
        profile.iter().filter_map(|station| station.sample).map(|sample| sample.field.length());
    // What is left of a potential that cancels is rounding, and must not fill the plot.
    let noise =
        1e-9 * strongest.fold(0.0, f64::max) * last.distance * stage.scene.units.length.metres();
    let quiet = |volts: f64| if volts.abs() < noise { 0.0 } else { volts };
    let curve = |name, pen, of: &dyn Fn(Sample) -> f64| Curve {
        name,
        pen,
        values: profile.iter().map(|station| station.sample.map_or(f64::NAN, of)).collect(),
    };
    let potential =
        curve("V", stage.pen(palette.equipotential, 1.8), &|sample| quiet(sample.potential));
    let strength = curve("|E|", stage.pen(palette.muted, 1.2).dashed(3.0, 2.5), &|sample| {
        sample.field.length()
    });
    let component =
        curve("E along", stage.pen(palette.accent, 1.8), &|sample| sample.field.dot(along));
    let rise = last
        .sample
        .zip(first.sample)
        .map_or(f64::NAN, |(to, from)| quiet(to.potential - from.potential));
    Some(Card {
        title: numbered("Ruler", number) + ", from A to B",
        colour: palette.accent,
        rows: vec![
            Row::new("Length", length(stage.scene, ruler)),
            Row::new("V(B) − V(A)", si(rise, "V")),
        ],
        plots: vec![
            Plot { unit: "V", curves: vec![potential] },
            Plot { unit: "V/m", curves: vec![component, strength] },
        ],
    })
}

pub fn length(scene: &Scene, ruler: &Ruler) -> String {
    format!(
        "{} {}",
        number(scene.place(ruler.to - ruler.from).length(), 4),
        scene.units.length.symbol()
    )
}

fn draw_scale(list: &mut DisplayList, stage: &Stage, ruler: &Ruler, number: Option<usize>) {
    let [from, to] = [ruler.from, ruler.to].map(|end| stage.scene.place(end));
    let seen = |share: f64| Some(stage.view.project(from.lerp(to, share))?.at);
    let (Some(start), Some(middle), Some(end)) = (seen(0.0), seen(0.5), seen(1.0)) else { return };
    let (colour, size) = (stage.palette().accent, stage.style.text_size());
    let along = (end - start).normalize_or(Vec2::X);
    let up = along.perp() * -along.x.signum();

    let tick =
        |at: Vec2, below: f32, above: f32| Path::polyline([at - up * below, at + up * above]);
    let step = round_step(from.distance(to) / 8.0) / from.distance(to);
    let marks =
        (1..).map(|k| f64::from(k) * step).take_while(|&share| share < 0.99).filter_map(seen);
    let marks = marks.fold(Path::default(), |path, at| path.and(tick(at, 0.35 * size, 0.0)));
    let ends = tick(start, 0.6 * size, 0.6 * size).and(tick(end, 0.6 * size, 0.6 * size));
    list.push(Layer::Rulers, Item::stroke(marks, stage.pen(colour, 1.2)));
    list.push(
        Layer::Rulers,
        Item::stroke(Path::polyline([start, end]).and(ends), stage.pen(colour, 2.2)),
    );

    let suffix = number.map_or(String::new(), |number| number.to_string());
    let mut label = |text: Text| list.push(Layer::Labels, Text { colour, ..text });
    label(stage.label(format!("A{suffix}"), start - along * 1.1 * size));
    label(stage.label(format!("B{suffix}"), end + along * 1.1 * size));
    let angle = up.perp().to_angle();
    label(Text { angle, ..stage.label(length(stage.scene, ruler), middle + up * size) });
}
