//! Lit pictures.

use document::view::{Camera, Cut, Orbit};
use glam::Vec2;

use super::*;
use crate::canvas::{Colour, Item, Layer};

fn in_space(name: &str) -> Document {
    let mut document = preset(name);
    document.scene.model = Model::ThreeD;
    document
}

pub(super) fn seen(document: &Document, points: &[DVec3]) -> Vec<Colour> {
    let (view, image) = (figure(document).view, pixels(document, &sized(800, 600)));
    let pixel = |at: &DVec3| (view.project(*at).unwrap().at * 800.0 / view.size.x).as_uvec2();
    points.iter().map(pixel).map(|at| image.pixels[(at.y * 800 + at.x) as usize]).collect()
}

#[test]
fn a_thin_plate_hides_the_one_just_under_it() {
    let document = Document::from_toml(
        "model = '3d'
        tolerance = 0.05
        layers = { lines = false, notes = false }
        conductor = [
            { shape = 'box', size = [4, 0.2, 4], at = [0, 0.3], potential = 5 },
            { shape = 'box', size = [4.4, 0.5, 4.4], at = [0, -0.25], potential = 0 },
        ]",
    );
    let on_top =
        (0..81).map(|k| DVec3::new(f64::from(k % 9 - 4) * 0.44, 0.4, f64::from(k / 9 - 4) * 0.44));
    for Colour([red, _, blue, _]) in seen(&document.unwrap(), &Vec::from_iter(on_top)) {
        assert!(red > blue, "the top face is positive all over");
    }
}

#[test]
fn a_plate_shows_when_it_is_seen_edge_on() {
    let mut document = Document::from_toml(
        "model = '3d'
        layers = { lines = false, surface_charge = false }
        conductor = [{ shape = 'plate', size = [2, 2], potential = 1 }]",
    )
    .unwrap();
    let orbit = Some(Orbit { parallel: true, ..Orbit::new(0.0, 0.0) });
    document.camera = Some(Camera { orbit, ..Camera::default() });
    assert!(seen(&document, &[DVec3::X * 0.3])[0].0[0] < 190);
}

#[test]
fn vectors_and_pixels_give_one_picture_and_no_path_shows_through_metal() {
    let mut document = in_space("grounded-sphere");
    for (has_surfaces, cut) in [(false, Cut::None), (true, Cut::Wedge)] {
        (document.layers.equipotential_surfaces, document.layers.cut) = (has_surfaces, cut);
        let options = sized(800, 600);
        let mut flat = with_exporter(|it| {
            it.figure(&document, &document.request(), &options, FigureFormat::Png)
        })
        .unwrap();
        let direct = flat.whole();
        with_exporter(|it| it.flatten(&mut flat)).unwrap();
        let bitmap = |bytes: &[u8]| Bitmap {
            width: 800,
            height: 600,
            pixels: bytemuck::pod_collect_to_vec(bytes),
        };
        let differing = clear_differences(&bitmap(&direct), &bitmap(&flat.whole()));
        assert!(differing < 800 * 600 / 150, "{differing} pixels differ");
        assert!(flat.list.items(Layer::Lines).all(|item| matches!(item, Item::Path { .. })));
        assert!(
            flat.list.items(Layer::Lines).count() > 20
                && flat.list.items(Layer::Solids).count() == 1
        );
    }

    // From this side the sphere hides the charge and all that is near it.
    let orbit = Some(Orbit { parallel: true, ..Orbit::new(90.0, 0.0) });
    (document.camera, document.layers) =
        (Some(Camera { orbit, ..Camera::default() }), Default::default());
    let mut behind = figure(&document);
    with_exporter(|it| it.flatten(&mut behind)).unwrap();
    let radius = behind.view.points_per_length() as f32;
    let points = behind.list.items(Layer::Lines).flat_map(|item| match item {
        Item::Path { path, .. } => {
            path.flattened(0.1).into_iter().flat_map(|run| run.points).collect()
        }
        _ => Vec::<Vec2>::new(),
    });
    let nearest = points.map(|at| at.distance(behind.view.centre())).fold(f32::MAX, f32::min);
    assert!((0.4 * radius..1.1 * radius).contains(&nearest), "{nearest} of {radius}");
}

#[test]
fn a_cut_shows_the_map_inside_a_solid_surface() {
    let mut document = in_space("single-charge");
    let layers = &mut document.layers;
    (layers.lines, layers.equipotential_surfaces, layers.solid_surfaces) = (false, true, true);
    (layers.levels, layers.map) = (vec![12.0].try_into().unwrap(), document::view::Map::Strength);
    let inside = [DVec3::X * 0.4];
    let hidden = seen(&document, &inside);
    document.layers.cut = Cut::Half;
    let bared = seen(&document, &inside);
    document.layers.equipotential_surfaces = false;
    assert!(bared == seen(&document, &inside) && bared != hidden);
}

#[test]
fn a_capacitor_s_outer_lines_are_paler_and_the_nearest_are_whole_loops() {
    let mut document = in_space("plate-capacitor");
    document.camera = None;
    let view = figure(&document).view;
    let traced = with_exporter(|it| it.each_batch(&document.request(), |_, _| {})).unwrap();
    let batches = traced.few_lines().unwrap();
    let tubes = crate::layers::space::lines(&document, &view, &traced.field, batches, true).tubes;
    let is_whole = |tube: &&shaders::lit::Tube| tube.points.iter().all(|it| it.1[3] == 255);
    let height =
        |tube: &shaders::lit::Tube| tube.points.iter().map(|it| it.0.y.abs()).fold(0.0, f64::max);
    let (outer, inner): (Vec<_>, Vec<_>) =
        tubes.iter().filter(is_whole).partition(|tube| height(tube) > 0.6);
    assert!(outer.len() >= 4 && inner.len() >= 24, "{} and {}", outer.len(), inner.len());
    let red = |tube: &&shaders::lit::Tube| tube.points[0].1[0];
    assert!(outer.iter().map(red).min() > inner.iter().map(red).max());
}
