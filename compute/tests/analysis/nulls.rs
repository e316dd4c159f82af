use fluxline_compute::analysis::{nulls, separatrices};

use super::*;

const MODELS: [Model; 3] = [Model::ThreeD, Model::Slice, Model::TwoD];

fn positions(field: &Field) -> Vec<DVec3> {
    nulls(field).iter().map(|null| null.at).collect()
}

#[test]
fn two_charges_have_the_null_that_their_law_gives() {
    for model in MODELS {
        for (length, offset) in [(1.0, 0.0), (1e-10, 0.0), (1.0, 1e6)] {
            let two = |left, right| {
                positions(&field(
                    model,
                    &[(offset - length, 0.0, left), (offset + length, 0.0, right)],
                ))
            };
            let ratio = |q: f64| if model == Model::TwoD { q } else { q.sqrt() };
            for q in [2.0, 1.05, 100.0] {
                let (found, x) = (two(q, -1.0), (ratio(q) + 1.0) / (ratio(q) - 1.0));
                assert_eq!(found.len(), 1, "{model:?}, {q}: {found:?}");
                assert_close(
                    found[0].distance(DVec3::X * (offset + x * length)),
                    0.0,
                    1e-6 * length,
                );
            }
            assert_eq!(two(1.0, -1.0), []);
            assert_eq!(two(1.0, 1.0), [DVec3::X * offset]);
        }
    }
}

#[test]
fn line_charges_have_one_null_fewer_than_charges() {
    for (count, seed) in [(5, 1), (12, 2), (20, 3), (20, 4), (60, 5), (150, 6), (700, 7)] {
        assert_eq!(nulls(&field_of(random_scene(Model::TwoD, count, seed))).len(), count - 1);
    }
}

#[test]
fn a_null_of_high_order_or_a_line_of_them_counts_once() {
    let corner = |k: i32| (f64::from(k) * PI / 3.0).sin_cos();
    let hexagon: Vec<_> = (0..6).map(corner).map(|(y, x)| (x, y, 1.0)).collect();
    for field in [field(Model::TwoD, &hexagon), field(Model::ThreeD, &QUADRUPOLE)] {
        let found = positions(&field);
        assert!(found.len() == 1 && found[0].length() < 1e-3, "{found:?}");
    }
}

#[test]
fn a_triangle_has_four_nulls_and_a_charge_in_a_background_one() {
    let corner = |k: i32| (f64::from(k) * 2.0 * PI / 3.0).sin_cos();
    let triangle: Vec<_> = (0..3).map(corner).map(|(y, x)| (x, y, 1.0)).collect();
    assert_eq!(nulls(&field(Model::Slice, &triangle)).len(), 4);
    assert_eq!(nulls(&field(Model::ThreeD, &triangle)).len(), 4);

    let lone = scene(Model::ThreeD, &[(0.0, 0.0, 1.0)]);
    let found = positions(&field_of(Scene { background_field: DVec3::Z * VOLTS / 9.0, ..lone }));
    assert!(found.len() == 1 && found[0].distance(DVec3::Z * -3.0) < 1e-8, "{found:?}");
    assert_eq!(positions(&field(Model::Slice, &[])), []);
}

#[test]
fn separatrices_keep_the_flux_function_of_their_null() {
    for (model, count) in [(Model::Slice, 4), (Model::ThreeD, 10)] {
        let field = field(model, &[(-1.0, 0.0, 2.0), (1.0, 0.0, -1.0)]);
        let lines = separatrices(&field, &nulls(&field));
        assert_eq!(lines.len(), count);
        assert!(lines.iter().all(|line| line.len() > 1));
        for at in lines.iter().flatten() {
            let cosine = |x: f64| (*at - DVec3::X * x).normalize().x;
            assert_close(2.0 * cosine(-1.0) - cosine(1.0), 1.0, 2e-3);
        }
    }
}
