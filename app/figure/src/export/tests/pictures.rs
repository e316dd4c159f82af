use std::collections::BTreeSet;

use compute::field::{Accuracy, Field};
use compute::scene::Model;
use compute::seed::Seeding;
use document::view::{Camera, LineColour, Map, Orbit};
use glam::{DVec3, Vec2};

use super::*;
use crate::canvas::{Item, Layer, Polyline, View};
use crate::layers::{ChargeGlyphs, DrawContext, compose};

fn heads(figure: &Figure, layer: Layer) -> Vec<(Vec2, Vec2)> {
    let heads = figure.list.items(layer).filter_map(|item| match *item {
        Item::Arrowhead { at, direction, .. } => Some((at, direction)),
        _ => None,
    });
    heads.collect()
}

fn runs(figure: &Figure, layer: Layer) -> Vec<Polyline> {
    let runs = figure.list.items(layer).flat_map(|item| match item {
        Item::Path { path, .. } => path.flattened(0.01),
        _ => Vec::new(),
    });
    runs.collect()
}

fn words(figure: &Figure, layer: Layer) -> Vec<&str> {
    figure.list.texts(layer).map(|text| text.text.as_str()).collect()
}

fn distance_to(run: &Polyline, at: Vec2) -> f32 {
    let to_piece = |pair: &[Vec2]| {
        let along = pair[1] - pair[0];
        at.distance(
            pair[0] + along * ((at - pair[0]).dot(along) / along.length_squared()).clamp(0.0, 1.0),
        )
    };
    run.points.windows(2).map(to_piece).fold(f32::INFINITY, f32::min)
}

#[test]
fn every_visible_run_has_an_arrowhead_at_any_zoom() {
    for (x, y, half_span) in
        [(0.0, 0.0, 2.0), (0.0, 0.2, 0.4), (-1.0, 0.0, 0.001), (1.0, 0.0, 0.001)]
    {
        let camera = Camera { target: DVec3::new(x, y, 0.0), half_span, orbit: None };
        let figure =
            figure(&Document { camera: Some(camera), ..on_axis(&[(-1.0, 1.0), (1.0, -1.0)]) });
        let (heads, mut runs) = (heads(&figure, Layer::Arrowheads), runs(&figure, Layer::Lines));
        runs.retain(|run| run.points.iter().any(|&at| figure.view.contains(at, -20.0)));
        assert!(!runs.is_empty());
        let ends = |run: &Polyline| [run.points[0], run.points[run.points.len() - 1]];
        for run in &runs {
            // What joins a line to its charge is a stroke of its own, but the same visible run.
            let meets = |a, b| ends(a)[1].distance(ends(b)[0]) < 0.1;
            let mut joined =
                runs.iter().filter(|&other| other == run || meets(run, other) || meets(other, run));
            let headed = |run| heads.iter().any(|head| distance_to(run, head.0) < 0.4);
            assert!(joined.any(headed), "{camera:?}: {:?}", ends(run));
        }
    }
}

#[test]
fn arrowheads_point_along_the_field_and_keep_clear() {
    let document = Document { seeding: Seeding::with_total(160), ..preset("random-charges") };
    let figure = figure(&document);
    let field = Field::new(document.scene.clone().into()).unwrap();
    let (heads, glyphs) = (
        heads(&figure, Layer::Arrowheads),
        ChargeGlyphs::new(&DrawContext::new(&document, &figure.view)),
    );
    assert!(heads.len() > 60);
    for (index, &(at, direction)) in heads.iter().enumerate() {
        let here = field
            .sampler(Accuracy::Exact)
            .at(figure.view.unproject(at, DVec3::ZERO))
            .unwrap()
            .field
            .normalize();
        assert!(direction.dot(Vec2::new(here.x as f32, -here.y as f32)) > 0.8);
        assert!(heads[..index].iter().all(|other| other.0.distance(at) > 9.0));
        for charge in document.scene.charges.iter() {
            assert!(
                figure.view.project(charge.at).unwrap().at.distance(at)
                    > glyphs.radius(charge.q) + 5.0
            );
        }
    }
}

#[test]
fn a_symmetric_scene_has_symmetric_arrowheads() {
    for document in [on_axis(&[(-1.0, 1.0), (1.0, -1.0)]), on_axis(&[(-1.0, 1.0), (1.0, 1.0)])] {
        let heads = heads(&figure(&document), Layer::Arrowheads);
        assert!(!heads.is_empty());
        for (at, _) in &heads {
            for mirrored in [at.with_x(800.0 - at.x), at.with_y(600.0 - at.y)] {
                assert!(heads.iter().any(|other| other.0.distance(mirrored) < 0.5), "{at}");
            }
        }
    }
}

#[test]
fn disc_area_follows_the_charge() {
    let document = on_axis(&[(-1.0, 4.0), (1.0, -1.0)]);
    let view = View::new(Camera::default(), Vec2::splat(600.0));
    let glyphs = ChargeGlyphs::new(&DrawContext::new(&document, &view));
    assert_eq!(glyphs.radius(4.0), 2.0 * glyphs.radius(-1.0));
}

#[test]
fn coloured_strokes_leave_no_gaps() {
    let mut document = on_axis(&[(-1.0, 1.0), (1.0, -1.0)]);
    let plain = runs(&figure(&document), Layer::Lines);
    document.layers.line_colour = LineColour::Strength;
    let coloured = runs(&figure(&document), Layer::Lines);
    let unbroken =
        coloured.chunk_by(|a, b| a.points[a.points.len() - 1].distance(b.points[0]) < 0.005);
    assert!(coloured.len() > 10 * plain.len());
    assert_eq!(unbroken.count(), plain.len());
}

#[test]
fn the_picture_is_the_same_at_any_scale_offset_or_charge() {
    let options = sized(400, 300);
    let dipole = |centre: f64, half: f64, q: f64| {
        pixels(&on_axis(&[(centre - half, q), (centre + half, -q)]), &options)
    };
    let reference = dipole(0.0, 1.0, 1.0);
    for other in [
        dipole(0.0, 1e-10, 1.0),
        dipole(1e6, 1.0, 1.0),
        dipole(0.0, 1.0, 1e6),
        dipole(0.0, 1.0, 1e-6),
    ] {
        assert!(clear_differences(&reference, &other) < 20);
    }
}

#[test]
fn a_background_field_alone_is_evenly_spaced_parallel_lines() {
    let mut document = on_axis(&[]);
    document.scene.background_field = DVec3::X;
    let figure = figure(&document);
    let runs = runs(&figure, Layer::Lines);
    let mut heights: Vec<f32> = runs.iter().map(|run| run.points[0].y).collect();
    heights.sort_by(f32::total_cmp);
    let gap = heights[1] - heights[0];
    assert!(heights.windows(2).all(|pair| (pair[1] - pair[0] - gap).abs() < 0.05), "{heights:?}");
    assert!(heights[0] < gap && heights[heights.len() - 1] > 600.0 - gap, "{heights:?}");
    for Polyline { points, .. } in runs {
        let (first, last) = (points[0], points[points.len() - 1]);
        assert!(first.x <= 0.0 && last.x >= 800.0 && (first.y - last.y).abs() < 0.05);
    }
    assert!(words(&figure, Layer::Caption).is_empty());
}

#[test]
fn with_no_field_every_layer_is_empty_and_there_is_a_hint() {
    for charges in [&[][..], &[(1.0, 1.0), (1.0, -1.0)], &[(0.0, 0.0)]] {
        let mut document = on_axis(charges);
        let layers = &mut document.layers;
        (layers.map, layers.line_colour) = (Map::Strength, LineColour::Potential);
        (layers.equipotentials, layers.arrow_grid, layers.nulls) = (true, true, true);
        let figure = figure(&document);
        for layer in
            [Layer::Lines, Layer::Map, Layer::Equipotentials, Layer::ArrowGrid, Layer::Nulls]
        {
            assert_eq!(figure.list.items(layer).count(), 0, "{layer:?} of {charges:?}");
        }
        assert!(words(&figure, Layer::Caption)[0].contains("no field"));
    }
}

#[test]
fn probes_read_zero_at_a_null_and_undefined_on_a_charge() {
    let probed = |at| figure(&Document { probes: vec![at], ..on_axis(&[(-1.0, 1.0), (1.0, 1.0)]) });
    for (at, reading, arrows) in [
        (DVec3::ZERO, ["E = 0 V/m", "V = 18 V"], 0),
        (DVec3::X, ["E undefined", "V undefined"], 0),
        (DVec3::Y, ["E = 6.36 V/m", "V = 12.7 V"], 1),
    ] {
        let figure = probed(at);
        assert_eq!(words(&figure, Layer::Probes), reading);
        assert_eq!(heads(&figure, Layer::Probes).len(), arrows);
    }
}

#[test]
fn a_lone_charge_has_round_equipotentials_at_the_radii_that_their_labels_give() {
    let mut document = on_axis(&[(0.0, 1.0)]);
    document.layers.equipotentials = true;
    let figure = figure(&document);
    let (centre, runs) = (figure.view.centre(), runs(&figure, Layer::Equipotentials));
    assert!(runs.iter().any(|run| run.closed));
    for run in runs {
        let radius = run.points[0].distance(centre);
        assert!(run.closed || radius > 299.0);
        assert!(run.points.iter().all(|at| (at.distance(centre) - radius).abs() < 0.4));
    }
    assert!(words(&figure, Layer::Labels).len() > 2);
    for item in figure.list.items(Layer::Labels) {
        let Item::Text(label) = item else { continue };
        let volts: f64 = label.text.trim_end_matches(" V").parse().unwrap();
        let metres = f64::from(label.at.distance(centre)) / figure.view.points_per_length();
        assert!((volts * metres / 8.987_55 - 1.0).abs() < 0.01, "{label:?}");
    }
}

#[test]
fn the_potential_map_is_red_by_a_positive_charge_and_blue_by_a_negative_one() {
    let mut document = Document { camera: Some(Camera::default()), ..on_axis(&[]) };
    for (y, q) in [(1.0, 1.0), (-1.0, -1.0)] {
        document.add_charge(Charge { at: DVec3::Y * y, q }, "");
    }
    (document.layers.map, document.layers.lines) = (Map::Potential, false);
    let image = pixels(&document, &sized(400, 300));
    let redness = |y: usize| {
        let [r, _, b, _] = image.pixels[y * 400 + 175].0;
        i32::from(r) - i32::from(b)
    };
    assert!(redness(75) > 60 && redness(150).abs() < 8 && redness(225) < -60);
}

#[test]
fn no_label_covers_an_arrowhead() {
    for name in ["line-charges", "unequal-charges", "quadrupole", "random-charges"] {
        let mut document = preset(name);
        document.layers.equipotentials = true;
        let figure = figure(&document);
        assert!(figure.list.texts(Layer::Labels).count() > 5);
        assert!(!heads(&figure, Layer::Arrowheads).is_empty());
        for label in figure.list.texts(Layer::Labels) {
            for (at, _) in heads(&figure, Layer::Arrowheads) {
                let offset = Vec2::from_angle(-label.angle).rotate(at - label.at).abs();
                assert!(offset.x > label.width() / 2.0 || offset.y > label.size * 0.62, "{name}");
            }
        }
    }
}

#[test]
fn only_a_misleading_view_carries_a_note() {
    let notes = |model, z: f64, orbit| {
        let mut document = on_axis(&[(-1.0, 1.0)]);
        document.add_charge(Charge { at: DVec3::new(1.0, 0.0, z), q: -1.0 }, "");
        (document.scene.model, document.camera) =
            (model, Some(Camera { orbit, ..Camera::default() }));
        words(&figure(&document), Layer::Notes).join(" ")
    };
    assert!(notes(Model::Slice, 0.0, None).contains("density"));
    assert!(!notes(Model::Slice, 0.0, None).contains("projected"));
    assert!(notes(Model::Slice, 0.5, None).contains("projected"));
    assert_eq!(
        notes(Model::TwoD, 0.5, None) + &notes(Model::ThreeD, 0.5, Some(Orbit::default())),
        ""
    );
}

#[test]
fn in_an_orbit_view_the_nearer_charge_hides_the_farther() {
    for near in [1.0, -1.0] {
        let charges = [1.0, -1.0].map(|side| Charge { at: DVec3::Z * side, q: side * near });
        let mut document = Document::new(Scene::new(Model::ThreeD, charges.into()));
        document.camera = Some(Camera { orbit: Some(Orbit::new(0.0, 0.0)), ..Camera::default() });
        document.layers.lines = false;
        let [red, _, blue, _] = pixels(&document, &sized(400, 320)).pixels[165 * 400 + 205].0;
        assert!((f64::from(red) - f64::from(blue)) * near > 60.0);
    }
}

#[test]
fn lines_reach_their_charges_in_a_close_view() {
    for x in [-1.0, 1.0] {
        let camera = Camera { target: DVec3::X * x, half_span: 0.02, orbit: None };
        let figure =
            figure(&Document { camera: Some(camera), ..on_axis(&[(-1.0, 1.0), (1.0, -1.0)]) });
        let touching = runs(&figure, Layer::Lines)
            .into_iter()
            .filter(|run| distance_to(run, figure.view.centre()) < 1.0);
        assert_eq!(touching.count(), 16);
    }
}

#[test]
fn a_shielded_space_shows_no_noise() {
    let mut cable = preset("coaxial-cable");
    (cable.layers.equipotentials, cable.layers.arrow_grid) = (true, true);
    let radius = cable.scene.extent().max.x;
    cable.probes = vec![DVec3::X * radius * 1.3];
    let figure = figure(&cable);
    let outside = |at: Vec2| figure.view.unproject(at, DVec3::ZERO).length() > radius * 1.02;
    let (curves, arrows) = (runs(&figure, Layer::Equipotentials), heads(&figure, Layer::ArrowGrid));
    assert!(curves.len() > 2 && !curves.iter().any(|curve| outside(curve.points[0])));
    assert!(!arrows.is_empty() && !arrows.iter().any(|arrow| outside(arrow.0)));
    assert_eq!(words(&figure, Layer::Probes), ["E = 0 V/m", "V = 0 V"]);
}

#[test]
fn the_screen_and_an_export_show_the_same_equipotentials() {
    for name in ["quadrupole", "unequal-charges", "capacitor"] {
        let mut document = preset(name);
        document.layers.equipotentials = true;
        let (figure, field) =
            (figure(&document), Field::new(document.scene.clone().into()).unwrap());
        let volts = |figure: &Figure| -> BTreeSet<i64> {
            let on = |run: &Polyline| {
                field.sampler(Accuracy::Exact).at(figure.view.unproject(run.points[0], DVec3::ZERO))
            };
            runs(figure, Layer::Equipotentials)
                .iter()
                .map(|run| on(run).unwrap().potential.round() as i64)
                .collect()
        };
        let (exported, mut screen) = (volts(&figure), figure);
        screen.list = compose::field_layers(&document, &screen.view, &field);
        // The innermost ring round a charge may fall either side of being too crowded.
        let inner = |volts: BTreeSet<i64>| volts.range(-10..=10).copied().collect::<Vec<_>>();
        assert!(!exported.is_empty(), "{name}");
        assert_eq!(inner(volts(&screen)), inner(exported), "{name}");
    }
}

#[test]
fn a_probe_reads_a_lone_charge_wherever_that_lies() {
    for k in 0..20 {
        let (x, y) = (-0.378 + 0.013 * f64::from(k), -0.415);
        let scene =
            format!("probes = [[{x}, {}]]\ncharge = [{{ q = 1, at = [{x}, {y}] }}]", y + 0.5);
        let list = figure(&Document::from_toml(&scene).unwrap()).list;
        let texts: Vec<_> = list.texts(Layer::Probes).map(|it| &it.text).collect();
        assert!(texts.iter().any(|it| it.contains("= 18 V")), "{texts:?}");
    }
}
