//! The potential and the field along a ruler.

use compute::analysis::{ProfileSample, profile};
use compute::bem::Location;
use compute::field::{Field, Sample};
use glam::DVec3;

use super::table::{Column, Graph, Plot};
use crate::instruments::Ruler;
use crate::notation;

/// The potential is the column after the distance and the three coordinates.
const POTENTIAL: usize = 4;

/// A row at each end of the ruler, and between each two of its `steps` equal parts.
pub fn along_ruler(field: &Field, ruler: &Ruler, steps: usize) -> Plot {
    let (scene, points) = (field.scene(), profile(field, ruler.from, ruler.to, steps));
    let (unit, span) = (scene.units.length, scene.place(ruler.to - ruler.from));
    let along = span.normalize_or_zero();

    // What is left of a value that cancels is rounding, and must not fill the plot.
    let strengths = points.iter().filter_map(|point| Some(point.sample?.field.length()));
    let mut strengths: Vec<f64> = strengths.chain([0.0]).collect();
    strengths.sort_by(f64::total_cmp);
    let noise = 1e-9 * strengths[strengths.len() / 2];
    let reading = |name, unit, noise: f64, of: &dyn Fn(Sample) -> f64| {
        let values = points.iter().map(|point| point.sample.map_or(f64::NAN, of));
        Column::si(name, unit, values.map(|value| if value.abs() < noise { 0.0 } else { value }))
    };
    let component = |name, axis: DVec3| reading(name, "V/m", noise, &|it| it.field.dot(axis));
    let length = |name, of: fn(&ProfileSample) -> f64| {
        Column::plain(name, unit.symbol(), points.iter().map(of))
    };
    let columns = vec![
        length("distance", |point| point.distance),
        length("x", |point| point.at.x),
        length("y", |point| point.at.y),
        length("z", |point| point.at.z),
        reading("V", "V", noise * span.length() * unit.metres(), &|it| it.potential),
        reading("E", "V/m", noise, &|it| it.field.length()),
        component("E along", along),
        component("Ex", DVec3::X),
        component("Ey", DVec3::Y),
        component("Ez", DVec3::Z),
    ];
    let graph = |name: &str, curves| Graph { name: name.into(), curves, has_poles: true };
    let is_inside = |point: &ProfileSample| matches!(point.location, Location::Inside(_));
    let runs = points.chunk_by(|a, b| is_inside(a) == is_inside(b));
    let [from, to] = [ruler.from, ruler.to].map(|end| notation::point(scene.place(end)));
    Plot {
        title: format!("From {from} to {to} {}", unit.symbol()),
        x_label: None,
        columns,
        graphs: vec![graph("V", vec![POTENTIAL]), graph("E", vec![POTENTIAL + 2, POTENTIAL + 1])],
        marks: vec![(0.0, "A".into()), (span.length(), "B".into())],
        shaded: (runs.filter(|run| is_inside(&run[0])))
            .map(|run| run[0].distance..=run[run.len() - 1].distance)
            .collect(),
    }
}
