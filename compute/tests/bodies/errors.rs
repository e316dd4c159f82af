//! Scenes that have no solution say why.

use std::sync::Arc;

use fluxline_compute::field::Field;
use fluxline_compute::run::{Budget, Cancel, Resources, RunError, Runner};
use fluxline_compute::scene::{Form, Geometry, Model, Scene, Shape};
use glam::{DVec2, DVec3};

use crate::scenes::*;

#[test]
fn each_error_is_named_in_every_model() {
    for model in [Model::ThreeD, Model::Slice, Model::TwoD] {
        let one = || scene(model).metal(sphere(1.0, [0.0; 3]), 0.0);
        let ground = || scene(model).metal(solid(Geometry::Plane, [0.0; 3]), 0.0);
        let crossed = rotated(plate(1.0, [0.1, 0.1, 0.0]), [0.0, 0.0, 60.0]);
        let bow_tie = [(0.0, 0.0), (1.0, 1.0), (1.0, 0.0), (0.0, 1.0)].map(DVec2::from).into();
        let rod = Shape { form: Form::Rod { length: 1.0 }, q: 1.0, at: DVec3::X, axis: DVec3::X };
        for (scene, words) in [
            (
                one().metal(sphere(1.0, [2.0, 0.0, 0.0]), 5.0),
                "conductors 1 and 2 touch, but are held at 0 V and 5 V",
            ),
            (one().metal(plate(0.1, [0.0; 3]), 5.0), "conductors 1 and 2 touch"),
            (
                scene(model).metal(plate(1.0, [0.0; 3]), 1.0).metal(crossed, 2.0),
                "conductors 1 and 2 touch",
            ),
            (ground().metal(sphere(1.0, [0.0, 1.0, 0.0]), 5.0), "conductors 1 and 2 touch"),
            (one().floating(sphere(1.0, [1.0, 0.0, 0.0]), 0.0), "neither is isolated"),
            (
                one().charge(1.0, [9.0, 0.0, 0.0]).charge(1.0, [0.5, 0.0, 0.0]),
                "charge 2 is buried in the metal of conductor 1",
            ),
            (ground().charge(1.0, [0.0, -1.0, 0.0]), "charge 1 is buried"),
            (
                ground().dielectric(sphere(1.0, [0.0, -2.0, 0.0]), 2.0),
                "dielectric 1 is wholly under the ground plane",
            ),
            (Scene { background_field: DVec3::X, ..ground() }, "runs along the ground plane"),
            (
                scene(model).dielectric(sphere(1.0, [0.0; 3]), 2.0).charge(1.0, [1.0, 0.0, 0.0]),
                "exactly on a dielectric's surface",
            ),
            (
                Scene { shapes: vec![rod], ..scene(model).dielectric(sphere(1.0, [0.0; 3]), 2.0) },
                "shape 1 crosses or lies on a dielectric's surface",
            ),
            (scene(model).metal(sphere(-1.0, [0.0; 3]), 0.0), "conductor 1 needs sizes"),
            (scene(model).metal(sphere(1.0, [f64::NAN; 3]), 0.0), "not a finite number"),
            (scene(model).metal(shell(1.0, 1.0), 0.0), "wall thickness"),
            (scene(model).dielectric(plate(1.0, [0.0; 3]), 2.0), "no thickness"),
            (scene(model).dielectric(sphere(1.0, [0.0; 3]), 0.0), "needs a permittivity"),
            (
                scene(model).metal(
                    solid(Geometry::Polygon { corners: bow_tie, depth: 1.0 }, [0.0; 3]),
                    0.0,
                ),
                "sides cross",
            ),
            (one().metal(sphere(1e-9, [5.0, 0.0, 0.0]), 1.0), "conductor 2 is under 1e-5"),
        ] {
            let message = Field::new(Arc::new(scene)).map(drop).unwrap_err().to_string();
            assert!(message.contains(words), "{model:?}: {message}");
        }
    }
}

#[test]
fn a_budget_that_is_too_small_names_one_that_will_do() {
    let wires =
        Arc::new(scene(Model::TwoD).metal(sphere(1.0, [0.0; 3]), 0.0).charge(1.0, [3.0, 0.0, 0.0]));
    let within = |bytes| {
        let mut resources = Resources::default();
        resources.budget = Budget::Bytes(bytes);
        Runner::new().field(&wires, &resources, &Cancel::new())
    };
    let Err(RunError::Memory(refusal)) = within(1 << 10) else { panic!("a kilobyte was enough") };
    within(refusal.min_bytes).unwrap();
}
