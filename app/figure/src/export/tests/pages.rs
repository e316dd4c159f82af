use compute::seed::Seeding;
use document::page::Preset;
use document::view::{Map, Theme};

use super::*;
use crate::canvas::{Colour, Item, Layer};

#[test]
fn text_and_lines_are_as_many_points_as_the_page_says() {
    for (theme, lines) in [(Theme::Light, 16), (Theme::Projector, 400)] {
        let mut document = on_axis(&[(-1.0, 1.0), (1.0, -1.0)]);
        document.labels.set(0, "q");
        (document.style.theme, document.seeding) = (theme, Seeding::with_total(lines));
        document.export = Preset::Column.applied_to(document.export);
        let options = Options::of(&document, Size::FIGURE);
        let figure = with_exporter(|e| {
            e.figure(&document, &document.request(), &options, FigureFormat::Pdf)
        })
        .unwrap();
        let points = 80.0 / 25.4 * 72.0 / figure.view.size.x;
        let Some(Item::Path { stroke: Some(pen), .. }) = figure.list.items(Layer::Lines).last()
        else {
            panic!()
        };
        assert!((pen.width * points - 0.6).abs() < 1e-3);
        assert!(
            (figure.list.texts(Layer::Labels).next().unwrap().size * points - 8.0).abs() < 1e-3
        );
    }
}

#[test]
fn the_print_theme_has_no_colour_and_no_grey_but_in_a_map() {
    let mut document = Document::from_toml(
        "model = '2d'\nstyle.theme = 'print'\nprobes = [[0, 2]]
        layers = { equipotentials = true, values = true, notes = false }
        charge = [{ q = 1, at = [-2, 0] }, { q = -1, at = [2, 0] }]
        conductor = [{ radius = 0.6 }]
        dielectric = [{ at = [0, -2], permittivity = 3 }]",
    )
    .unwrap();
    let figure = figure(&document);
    for item in figure.groups().into_iter().flat_map(|group| group.items) {
        let (Item::Path { fill, stroke, .. } | Item::Disc { fill, stroke, .. }) = item else {
            continue;
        };
        let is_pure =
            |it: Colour| [Colour::BLACK, Colour::WHITE, Colour::TRANSPARENT].contains(&it);
        assert!(fill.iter().copied().chain(stroke.map(|pen| pen.colour)).all(is_pure), "{item:?}");
    }
    let is_hatching =
        |item: &Item| matches!(item, Item::Path { path, fill: None, .. } if path.0.len() > 20);
    assert!(figure.list.items(Layer::Bodies).any(is_hatching));
    document.layers.map = Map::Potential;
    let is_grey = |&Colour([r, g, b, _]): &Colour| r.abs_diff(g).max(g.abs_diff(b)) <= 1;
    assert!(pixels(&document, &sized(200, 150)).pixels.iter().all(is_grey));
}
