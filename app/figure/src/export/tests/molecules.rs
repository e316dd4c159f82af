//! Pictures of molecules.

use std::fmt::Write;

use compute::analysis::IsosurfaceFinder;
use compute::field::{Accuracy, Field};
use compute::scene::Ball;
use document::formats::InputFormat;
use document::import;
use document::view::{Camera, Cut, Orbit};

use super::space::seen;
use super::*;
use crate::canvas::{Colour, DisplayList, Layer};

/// A block of 216 atoms, 10 Å wide, in six layers along x that are each a residue. The first layer
/// is negative, and the last positive.
fn block() -> Document {
    let mut text = String::new();
    for k in 0..216 {
        let [x, y, z] = [k / 36, k / 6 % 6, k % 6].map(|index| 2 * index - 5);
        let q = f64::from(x / 5) * 0.2;
        writeln!(text, "ATOM {k} O ALA A {} {x}.0 {y}.0 {z}.0 {q:.3} 1.8", k / 36 + 1).unwrap();
    }
    let mut document = import::read(text.as_bytes(), InputFormat::Pqr).unwrap().document;
    let orbit = Some(Orbit { parallel: true, ..Orbit::new(0.0, 0.0) });
    document.camera = Some(Camera { target: DVec3::ZERO, half_span: 14.0, orbit });
    document
}

fn says(document: &Document, layer: Layer, words: &str) -> bool {
    figure(document).list.texts(layer).any(|it| it.text.contains(words))
}

#[test]
fn a_surface_is_red_where_it_is_negative_and_solid_where_it_is_cut() {
    let mut document = block();
    assert!(says(&document, Layer::Legend, "−5 kT/e") && says(&document, Layer::Notes, "0.15 M"));
    document.layers.lines = false;
    let points = [DVec3::X * -5.5, DVec3::X * 5.5];
    let [Colour(left), Colour(right)] = seen(&document, &points)[..] else { unreachable!() };
    assert!(left[0] / 2 > left[2] && right[2] / 2 > right[0], "{left:?}, {right:?}");
    document.layers.cut = Cut::Half;
    for Colour([red, _, blue, _]) in seen(&document, &points) {
        assert!(red.abs_diff(blue) < 25 && red < 200, "{red}, {blue}");
    }
}

#[test]
fn contours_and_nulls_stay_outside_and_in_thermal_units() {
    let mut document = block();
    let layers = &mut document.layers;
    (layers.nulls, layers.equipotentials, layers.equipotential_labels) = (true, true, true);
    (layers.lines, layers.map) = (false, document::view::Map::Potential);
    let list = figure(&document).list;
    let nulls = |list: &DisplayList| list.fixed_items().filter(|it| it.0 == Layer::Nulls).count();
    document.layers.molecular_surface = false;
    assert!(2 * nulls(&list) < nulls(&figure(&document).list));
    let labels: Vec<_> = list.texts(Layer::Labels).map(|it| it.text.as_str()).collect();
    assert!(labels.contains(&"1 kT/e") && !labels.iter().any(|it| it.ends_with('V')), "{labels:?}");
    let legend: Vec<_> = list.texts(Layer::Legend).map(|it| it.text.as_str()).collect();
    assert!(legend.contains(&"On the surface") && !legend.iter().any(|it| it.contains('∞')));
}

#[test]
fn a_site_is_named() {
    let mut document = block();
    document.seeding.site = document.find_site("6").unwrap();
    assert!(says(&document, Layer::Labels, "ALA A 6"));
    assert!(says(&document, Layer::Notes, "Only the lines of ALA A 6"));
}

#[test]
fn a_small_molecule_is_balls_and_sticks_with_its_dipole_moment() {
    let text = "2\nx y z charge\nN -0.6 0 0 0.2\nO 0.6 0 0 -0.2\n";
    let mut document = import::read(text.as_bytes(), InputFormat::Xyz).unwrap().document;
    assert!(says(&document, Layer::Legend, "1.15 D") && says(&document, Layer::Notes, "vacuum"));
    (document.layers.lines, document.layers.dipole_moment) = (false, false);
    let halves = seen(&document, &[DVec3::X * -0.12, DVec3::X * 0.12]);
    assert!(halves[0].0[2] > halves[0].0[0] && halves[1].0[0] > halves[1].0[2], "{halves:?}");
}

#[test]
fn surfaces_that_skip_the_atoms_are_on_their_levels_outside_them() {
    let field = Field::new(block().scene.into()).unwrap();
    let (molecule, level) = (field.grid_field().unwrap().surface().unwrap(), 0.025);
    let finder = IsosurfaceFinder::new(&field, 5).outside_molecule();
    for surface in finder.surfaces(Ball { centre: DVec3::ZERO, radius: 20.0 }, &[-level, level]) {
        let outside = Vec::from_iter(surface.vertices.iter().filter(|at| !molecule.contains(**at)));
        assert!(outside.len() > 200);
        for &at in outside {
            let potential = field.sampler(Accuracy::Exact).at(at).unwrap().potential;
            assert!((potential - surface.potential).abs() < 0.005 * level, "{potential} V at {at}");
        }
    }
}
