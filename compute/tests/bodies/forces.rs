//! Forces, torques, energies and peak fields.

use std::f64::consts::PI;

use fluxline_compute::analysis::{Load, energy_estimate, force_on, forces};
use fluxline_compute::field::Field;
use fluxline_compute::run::Cancel;
use fluxline_compute::scene::{EPSILON_0, Geometry, Model, Scene, SourceId, SpaceCharge};
use glam::DVec3;

use crate::scenes::*;

fn load(field: &Field, body: SourceId) -> Load {
    forces(field, &Cancel::new()).unwrap().into_iter().find(|it| it.0 == body).unwrap().1
}

fn energy(scene: Scene) -> f64 {
    energy_estimate(&scene.solved(), &Cancel::new()).unwrap().value
}

#[track_caller]
fn assert_force(found: Load, truth: DVec3) {
    let error = found.force.distance(truth);
    assert!(error < 2e-3 * truth.length(), "{found:?} is not {truth}");
    assert!(error <= found.force_error.max(1e-9 * truth.length()), "{found:?} misjudges {truth}");
}

fn cuboid(size: [f64; 3], at: [f64; 3]) -> fluxline_compute::scene::Solid {
    solid(Geometry::Box { size: size.into() }, at)
}

#[test]
fn a_charge_pulls_a_plane_a_half_space_and_a_sphere_as_it_does_its_image() {
    let (one, newtons) = (scene(Model::ThreeD).charge(2.0, [0.0, 3.0, 0.0]), 4e-9 * COULOMB);
    let floor = || solid(Geometry::Plane, [0.0; 3]);
    let plane = one.clone().metal(floor(), 0.0).solved();
    assert_force(load(&plane, SourceId::Conductor(0)), DVec3::Y * newtons / 36.0);
    let half_space = one.clone().dielectric(floor(), 4.0).solved();
    assert_force(load(&half_space, SourceId::Dielectric(0)), DVec3::Y * 0.6 * newtons / 36.0);
    let ball = one.metal(sphere(1.0, [0.0; 3]), 0.0).solved();
    assert_force(load(&ball, SourceId::Conductor(0)), DVec3::Y * newtons * 3.0 / 64.0);
}

#[test]
fn a_slab_that_fills_the_gap_is_pulled_in() {
    let plates = scene(Model::TwoD)
        .metal(plate(4.0, [0.0, 0.05, 0.0]), 3.0)
        .metal(plate(4.0, [0.0, -0.05, 0.0]), 0.0);
    let field = plates.dielectric(cuboid([4.0, 0.1, 1.0], [2.0, 0.0, 0.0]), 5.0).solved();
    let found = load(&field, SourceId::Dielectric(0)).force.x;
    assert!((found / (-EPSILON_0 * 4.0 * 9.0 / 0.2) - 1.0).abs() < 2e-3, "{found}");
    let on_plate = load(&field, SourceId::Conductor(0));
    assert!((on_plate.force.x / found + 0.5).abs() < 2e-3, "{on_plate:?}");
    assert!(on_plate.force.y.is_nan() && on_plate.torque.is_nan(), "{on_plate:?}");
    assert!(on_plate.force_error < 0.02 * found.abs(), "{on_plate:?}");
}

#[test]
fn a_sheet_is_drawn_further_into_a_dielectric_as_the_energy_says() {
    for model in [Model::TwoD, Model::ThreeD] {
        let dipped = |height: f64| {
            let blade = rotated(plate(1.0, [0.0, height, 0.0]), [0.0, 0.0, 90.0]);
            scene(model).floating(blade, 1.0).dielectric(solid(Geometry::Plane, [0.0; 3]), 3.0)
        };
        let found = load(&dipped(0.1).solved(), SourceId::Conductor(0)).force.y;
        let truth = (energy(dipped(0.08)) - energy(dipped(0.12))) / 0.04;
        assert!((found / truth - 1.0).abs() < 5e-3, "{model:?}: {found} is not {truth}");
    }
}

#[test]
fn forces_and_torques_are_the_derivatives_of_the_energy_and_sum_to_zero() {
    for model in [Model::TwoD, Model::ThreeD] {
        let arranged = |shift: f64, degrees: f64| {
            let strip = rotated(plate(1.0, [shift, 1.2, 0.0]), [0.0, 0.0, 30.0 + degrees]);
            let mut all =
                scene(model).floating(strip, 1.0).dielectric(sphere(0.6, [0.2, -0.5, 0.0]), 3.0);
            all.bodies
                .space_charges
                .push(SpaceCharge { solid: sphere(0.3, [-1.5, 0.5, 0.0]), charge: -0.4 });
            all.charge(-0.6, [0.3, -0.4, 0.0])
        };
        let field = arranged(0.0, 0.0).solved();
        let found = load(&field, SourceId::Conductor(0));
        let force = (energy(arranged(-0.01, 0.0)) - energy(arranged(0.01, 0.0))) / 0.02;
        let torque = (energy(arranged(0.0, -1.0)) - energy(arranged(0.0, 1.0))) / 2f64.to_radians();
        assert!((found.force.x - force).abs() < 2e-3 * found.force.length(), "{found:?}, {force}");
        assert!((found.torque.z / torque - 1.0).abs() < 5e-3, "{found:?}, {torque}");
        let on_bodies: DVec3 =
            forces(&field, &Cancel::new()).unwrap().iter().map(|it| it.1.force).sum();
        let net = on_bodies + force_on(&field, SourceId::Charge(0)).unwrap();
        assert!(net.length() < 2e-3 * found.force.length(), "{model:?}: {net}");
    }
}

#[test]
fn a_ball_of_charge_has_its_energy() {
    for (model, truth) in [(Model::ThreeD, 0.6 / 0.5), (Model::TwoD, 0.25 - 0.5f64.ln())] {
        let mut ball = scene(model);
        ball.bodies
            .space_charges
            .push(SpaceCharge { solid: sphere(0.5, [3.0, 0.0, 0.0]), charge: 1.0 });
        assert!((energy(ball) / (truth * COULOMB * 1e-9) - 1.0).abs() < 1e-5, "{model:?}");
    }
}

#[test]
fn a_neutral_sphere_triples_the_field_at_its_poles_and_a_box_has_no_peak() {
    let applied = Scene { background_field: DVec3::new(3.0, 4.0, 12.0), ..scene(Model::ThreeD) };
    let field = applied.clone().floating(sphere(2.0, [0.0; 3]), 0.0).solved();
    let peak = field.response().unwrap().peaks()[0].unwrap();
    assert_estimate(peak.field.unwrap(), 39.0, 1e-3);
    assert!(peak.at.cross(applied.background_field / 13.0).length() < 0.05, "{peak:?}");
    let field = applied.floating(cuboid([1.0; 3], [0.0; 3]), 0.0).solved();
    assert_eq!(field.response().unwrap().peaks()[0].unwrap().field, None);
}

#[test]
fn a_planes_peak_is_under_the_charge() {
    let field = scene(Model::ThreeD)
        .metal(solid(Geometry::Plane, [0.0; 3]), 0.0)
        .charge(1.0, [2.0, 0.5, 1.0])
        .solved();
    let peak = field.response().unwrap().peaks()[0].unwrap();
    assert!(peak.at.distance(DVec3::new(2.0, 0.0, 1.0)) < 1e-3, "{peak:?}");
    assert!((peak.field.unwrap().value * PI * EPSILON_0 / 2e-9 - 1.0).abs() < 1e-6, "{peak:?}");
}
