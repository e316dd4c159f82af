use super::*;
use crate::canvas::{Item, Layer};

/// The distance from the origin of each point of each equipotential.
fn radii(conductors: &str) -> (Vec<Vec<f64>>, Figure) {
    let text = format!(
        "model = '2d'\nlayers = {{ lines = false, equipotentials = true }}
        camera = {{ half_span = 10 }}\nconductor = [{conductors}]"
    );
    let figure = figure(&Document::from_toml(&text).unwrap());
    let radii = figure.list.items(Layer::Equipotentials).filter_map(|item| {
        let Item::Path { path, .. } = item else { return None };
        let points = path.flattened(0.1).into_iter().flat_map(|run| run.points);
        Some(points.map(|at| figure.view.unproject(at, DVec3::ZERO).length()).collect())
    });
    (radii.collect(), figure)
}

#[test]
fn contours_crowd_in_a_narrow_gap_and_share_one_prefix() {
    let (radii, figure) = radii(
        "{ radius = 0.5, potential = 5000 }, { shape = 'shell', radius = 1.3, potential = 2000 },
        { shape = 'shell', radius = 30, potential = 0 }",
    );
    assert!(radii.iter().filter(|curve| (0.5..1.3).contains(&curve[0])).count() >= 5);
    let units = Vec::from_iter(figure.list.texts(Layer::Labels).map(|it| it.text.ends_with("kV")));
    assert!(units.len() > 2 && units.iter().all(|is_kilo| *is_kilo == units[0]));
}

#[test]
fn no_contour_follows_a_shield_or_lies_outside_it() {
    let (radii, _) = radii("{ at = [1, 0], potential = 100 }, { shape = 'shell', radius = 5 }");
    assert!(radii.len() > 5 && radii.concat().into_iter().all(|radius| radius < 4.72));
}
