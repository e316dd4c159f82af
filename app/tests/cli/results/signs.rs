//! Signs are counted like lines, and stay with their own body.

use compute::field::Field;
use document::Document;
use document::view::Camera;
use glam::{DVec3, Vec2};

use figure::canvas::{DisplayList, Item, Layer, Palette, View};
use figure::layers::compose;

fn drawn(scene: &str, half_span: f64) -> (DisplayList, View) {
    let document = Document::from_toml(scene).unwrap();
    let camera = Camera { target: DVec3::ZERO, half_span, orbit: None };
    let (view, field) = (
        View::new(camera, Vec2::new(800.0, 600.0)),
        Field::new(document.scene.clone().into()).unwrap(),
    );
    (compose::field_layers(&document, &view, &field), view)
}

/// Where the plus signs and the minus signs are in the scene.
fn signs(scene: &str, half_span: f64) -> [Vec<DVec3>; 2] {
    let ((list, view), palette) = (drawn(scene, half_span), Palette::of(Default::default()));
    [palette.positive, palette.negative].map(|colour| {
        let centre = |item: &Item| match item {
            Item::Path { path, stroke: Some(pen), .. } if pen.colour == colour => {
                Some(view.unproject(path.points().take(2).sum::<Vec2>() / 2.0, DVec3::ZERO))
            }
            _ => None,
        };
        list.items(Layer::Shapes).filter_map(centre).collect()
    })
}

#[test]
fn a_neutral_shell_has_as_many_of_each_sign_in_its_wall() {
    for model in ["slice", "2d"] {
        let scene = format!(
            "model = '{model}'\ncharge = [{{ q = 1, at = [0.3, 0] }}]\n\
             conductor = [{{ shape = 'shell', radius = 1, thickness = 0.3, charge = 0 }}]"
        );
        let [plus, minus] = signs(&scene, 1.3);
        assert!(plus.len() > 5 && plus.len() == minus.len(), "{} {}", plus.len(), minus.len());
        assert!(plus.iter().chain(&minus).all(|at| (0.7..1.0).contains(&at.length())));
    }
}

#[test]
fn close_plates_keep_their_signs_on_their_own_sides() {
    let scene = "model = '2d'\nconductor = [\
                 { shape = 'plate', size = [3, 3], at = [0, 0.01], potential = 1 },\
                 { shape = 'plate', size = [3, 3], at = [0, -0.01], potential = -1 }]";
    let [plus, minus] = signs(scene, 2.0);
    assert!(plus.len() > 5 && plus.len() == minus.len());
    assert!(plus.iter().all(|at| at.y > 0.0) && minus.iter().all(|at| at.y < 0.0));
}

#[test]
fn the_key_gives_a_peak_that_is_small_beside_its_body() {
    let scene = "model = '2d'\ncharge = [{ q = 1, at = [0, 0.5] }]\n\
                 dielectric = [{ shape = 'box', size = [900, 900], at = [0, -450], permittivity = 3 }]";
    // Under the charge it is λ(ε − 1)/(ε + 1)πh.
    let (list, _) = drawn(scene, 2.0);
    let texts: Vec<_> = list.texts(Layer::Legend).map(|text| text.text.as_str()).collect();
    assert!(texts.iter().any(|text| text.starts_with("Surface charge, 0 to −31")), "{texts:?}");
    assert!(texts.iter().any(|text| text.starts_with("Lines of D")), "{texts:?}");
}
