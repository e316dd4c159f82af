//! Measurements of a field, against closed forms.

mod contours;
mod gauss;
mod images;
mod interaction;
mod nulls;
mod seeds;
mod space;
mod trajectories;

use std::f64::consts::PI;

use fluxline_compute::field::{Accuracy, Field};
use fluxline_compute::scene::{Charge, EPSILON_0, Model, Scene, SourceId};
use glam::DVec3;

/// The potential of a nanocoulomb at a metre.
const VOLTS: f64 = 1e-9 / (4.0 * PI * EPSILON_0);
const QUADRUPOLE: [(f64, f64, f64); 4] =
    [(1.0, 1.0, 1.0), (-1.0, 1.0, -1.0), (-1.0, -1.0, 1.0), (1.0, -1.0, -1.0)];

/// Charges in the plane, each as x, y and q.
fn scene(model: Model, charges: &[(f64, f64, f64)]) -> Scene {
    let charges = charges.iter().map(|&(x, y, q)| Charge { at: DVec3::new(x, y, 0.0), q });
    Scene::new(model, charges.collect())
}

fn field_of(scene: Scene) -> Field {
    Field::new(scene.into()).unwrap()
}

fn field(model: Model, charges: &[(f64, f64, f64)]) -> Field {
    field_of(scene(model, charges))
}

/// Charges of either sign and of sizes from 0.5 to 1.5, in a square or a cube of side 4.
fn random_scene(model: Model, count: usize, seed: u64) -> Scene {
    let mut random = fastrand::Rng::with_seed(seed);
    let charge = |_| {
        let at = DVec3::from_array([(); 3].map(|()| 4.0 * random.f64() - 2.0));
        let q = (0.5 + random.f64()) * if random.bool() { 1.0 } else { -1.0 };
        Charge { at: if model == Model::ThreeD { at } else { at.with_z(0.0) }, q }
    };
    Scene::new(model, (0..count).map(charge).collect())
}

#[track_caller]
fn assert_close(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

#[test]
fn a_probe_reads_si_values_and_nothing_on_a_charge() {
    let pair = field(Model::Slice, &[(-1.0, 0.0, 1.0), (1.0, 0.0, 1.0)]);
    let middle = pair.sampler(Accuracy::Exact).at(DVec3::ZERO).unwrap();
    assert_eq!(middle.field, DVec3::ZERO);
    assert_close(middle.potential, 2.0 * VOLTS, 1e-12);
    assert_eq!(pair.sampler(Accuracy::Exact).at(DVec3::X), None);

    let wire = field(Model::TwoD, &[(0.0, 0.0, 1.0)])
        .sampler(Accuracy::Exact)
        .at(DVec3::new(2.0, 0.0, 5.0))
        .unwrap();
    assert_close(wire.field.x, VOLTS, 1e-12);
    assert_close(wire.potential, -2.0 * VOLTS * 2f64.ln(), 1e-12);
}

#[test]
fn each_accuracy_keeps_its_stated_error_in_a_large_batch() {
    let field = field_of(random_scene(Model::ThreeD, 100, 1));
    let points: Vec<_> = (0..300).map(|k| DVec3::new(f64::from(k) / 100.0, 2.5, 0.1)).collect();
    for (accuracy, tolerance) in
        [(Accuracy::Exact, 0.0), (Accuracy::Interpolated, 0.0), (Accuracy::Approximate, 1e-3)]
    {
        let samples = field.sampler(accuracy).at_many(&points);
        assert_eq!(samples.len(), points.len());
        for (&point, sample) in points.iter().zip(samples) {
            let exact = field.sampler(Accuracy::Exact).at(point).unwrap();
            assert_close(sample.unwrap().potential, exact.potential, tolerance * VOLTS);
        }
    }
}
