//! Marks, maps and labels beside metal.

use document::view::Map;

use super::*;
use crate::canvas::{Item, Layer, footprint};

/// A sphere whose lowest point is 0.1 above a plane at y = 0.
fn sphere_gap() -> Document {
    let text = "model = 'slice'\nlayers = { lines = false }\ncamera = { half_span = 2 }
        conductor = [{ at = [0, 1.1], potential = 50 }, { shape = 'plane' }]";
    Document::from_toml(text).unwrap()
}

#[test]
fn in_a_narrow_gap_each_peak_is_labelled_on_its_own_conductor() {
    let mut document = sphere_gap();
    document.layers.peaks = true;
    let Figure { list, view, .. } = figure(&document);
    let mut labels = Vec::from_iter(list.texts(Layer::Labels));
    labels.sort_by(|a, b| a.text.cmp(&b.text));
    let heights = Vec::from_iter(labels.iter().map(|it| view.unproject(it.at, DVec3::ZERO).y));
    // The plane has the weaker field.
    assert!(matches!(heights[..], [plane, sphere] if plane < 0.0 && sphere > 0.1), "{heights:?}");
}

#[test]
fn a_map_of_strength_does_not_fade_towards_metal() {
    let mut document = sphere_gap();
    document.layers.map = Map::Strength;
    let Figure { list, view, .. } = figure(&document);
    let Some(Item::Image { bitmap, min, max }) = list.items(Layer::Map).next() else { panic!() };
    let nodes_round = |at: DVec3| {
        let at = (view.project(at).unwrap().at - min) / (max - min) * bitmap.size().as_vec2() - 0.5;
        let first = at.y as u32 * bitmap.width + at.x as u32;
        [0, 1, bitmap.width, bitmap.width + 1].map(|by| bitmap.pixels[(first + by) as usize])
    };
    let [no_field, ..] = nodes_round(DVec3::Y);
    for angle in (-20..=20).map(|k| f64::from(k) / 20.0) {
        let outside = DVec3::new(angle.sin(), -angle.cos(), 0.0) * 1.001 + DVec3::Y * 1.1;
        assert!(!nodes_round(outside).contains(&no_field), "at {angle}");
    }
}

#[test]
fn the_labels_of_contours_keep_off_metal_and_its_values() {
    let text = "model = 'slice'\nlayers = { equipotentials = true, values = true }
        charge = [{ q = 1, at = [0.5, 0.3] }]
        conductor = [{ radius = 1.2, charge = 0, cut = [{ at = [0.3, 0.15], radius = 0.6 }] }]";
    let Figure { list, view, .. } = figure(&Document::from_toml(text).unwrap());
    let values = list.texts(Layer::Labels).find(|it| it.text.contains(',')).unwrap();
    let labels = Vec::from_iter(list.texts(Layer::Labels).filter(|it| it.text.ends_with('V')));
    assert!(labels.len() > 5);
    for (at, radius) in labels.into_iter().flat_map(footprint) {
        assert!(footprint(values).all(|(other, _)| other.distance(at) > 2.0 * radius));
        let at = view.unproject(at, DVec3::ZERO);
        assert!(at.length() > 1.2 || at.distance(DVec3::new(0.3, 0.15, 0.0)) < 0.6, "{at}");
    }
}
