//! The `2d` model, whose quick solves also serve to try awkward shapes and arrangements.

use std::f64::consts::{PI, TAU};

use fluxline_compute::analysis::surface_charge;
use fluxline_compute::field::Accuracy;
use fluxline_compute::run::{Budget, Cancel, Resources, Runner};
use fluxline_compute::scene::geometry::PlacedSolid;
use fluxline_compute::scene::{EPSILON_0, Geometry, Model, Scene, Solid, SourceId};
use glam::{DVec2, DVec3};

use crate::scenes::*;

/// The nanocoulombs a metre on a capacitance of 2πε₀ a metre, at one volt.
const UNIT: f64 = TAU * EPSILON_0 * 1e9;

fn flat() -> Scene {
    scene(Model::TwoD)
}

#[test]
fn a_coaxial_cable_with_two_dielectrics_has_its_capacitance_and_no_field_outside() {
    let core = solid(Geometry::Cylinder { radius: 0.2, length: 1.0 }, [0.0, 0.0, 9.0]);
    let mut cable = flat()
        .metal(core, 1001.0)
        .metal(shell(1.1, 0.1), 1000.0)
        .dielectric(sphere(0.5, [0.0; 3]), 6.0);
    cable.bodies.medium = 2.0;
    let truth = UNIT / (2.5f64.ln() / 6.0 + 2f64.ln() / 2.0);
    let matrix = Runner::new().capacitance(&cable, &Resources::default(), &Cancel::new()).unwrap();
    assert_estimate(matrix[0][1], -truth * 1e-9, 5e-4);
    assert_estimate(matrix[1][1], truth * 1e-9, 5e-4);
    let field = cable.solved();
    assert_estimate(charge_on(&field, 0), truth, 5e-4);
    let outside = field.sampler(Accuracy::Exact).at(DVec3::X * 3.0).unwrap();
    assert_eq!((outside.field, outside.potential), (DVec3::ZERO, 1000.0));
}

#[test]
fn two_wires_are_neutral_together_and_infinity_floats_between_them() {
    let field =
        flat().metal(sphere(1.0, [0.0; 3]), 3.0).metal(sphere(1.0, [6.0, 0.0, 0.0]), 1.0).solved();
    assert_estimate(charge_on(&field, 0), UNIT / 3f64.acosh(), 5e-4);
    assert_estimate(charge_on(&field, 1), -UNIT / 3f64.acosh(), 5e-4);
    assert!(
        (field.sampler(Accuracy::Exact).at(DVec3::new(3.0, 1e4, 0.0)).unwrap().potential - 2.0)
            .abs()
            < 1e-3
    );
}

#[test]
fn a_grounded_wire_takes_all_of_a_line_charges_flux() {
    let field = flat().metal(sphere(1.0, [0.0; 3]), 0.0).charge(1.0, [2.0, 0.0, 0.0]).solved();
    assert_estimate(charge_on(&field, 0), -1.0, 5e-4);
    let at = DVec3::new(-1.0, 3.0, 0.0);
    let truth = (2.0 * at.distance(DVec3::X * 0.5) / at.distance(DVec3::X * 2.0)).ln() / UNIT;
    assert!((field.sampler(Accuracy::Exact).at(at).unwrap().potential / truth - 1.0).abs() < 5e-4);
}

/// In open space a conductor's potential gives its logarithmic capacity, which is known for these.
#[test]
fn strips_squares_and_triangles_have_their_equivalent_radii() {
    let corner = |k: u8| DVec2::from_angle(-TAU * f64::from(k) / 3.0) / 3f64.sqrt();
    let triangle = Geometry::Polygon { corners: (0..3).map(corner).collect(), depth: 1.0 };
    let square = Geometry::Box { size: DVec3::ONE };
    for (geometry, radius) in
        [(Geometry::Plate { width: 1.0, depth: 1.0 }, 0.25), (square, 0.59017), (triangle, 0.42175)]
    {
        let field = flat()
            .floating(rotated(solid(geometry, [3.0, 1.0, 0.0]), [0.0, 0.0, 17.0]), UNIT)
            .solved();
        let found = (-field.response().unwrap().conductors()[0].potential.value).exp();
        assert!((found / radius - 1.0).abs() < 5e-4, "{found} is not {radius}");
    }
}

#[test]
fn very_close_plates_make_a_capacitor() {
    let gap = 1e-4;
    let field =
        flat().metal(plate(1.0, [0.0; 3]), 0.0).metal(plate(1.0, [0.0, gap, 0.0]), 1.0).solved();
    assert!((charge_on(&field, 1).value / (UNIT / TAU / gap) - 1.0).abs() < 0.01);
}

#[test]
fn a_slab_that_touches_both_plates_multiplies_their_charge() {
    let slab = solid(Geometry::Box { size: DVec3::new(2.0, 0.1, 1.0) }, [0.0; 3]);
    let plates =
        flat().metal(plate(4.0, [0.0, 0.05, 0.0]), 1.0).metal(plate(4.0, [0.0, -0.05, 0.0]), 0.0);
    let gain = charge_on(&plates.clone().dielectric(slab, 5.0).solved(), 0).value
        - charge_on(&plates.solved(), 0).value;
    assert!((gain / (4.0 * 20.0 * UNIT / TAU) - 1.0).abs() < 5e-4, "{gain}");
}

#[test]
fn a_cage_has_no_field_at_all_inside_and_a_cosine_of_charge_outside() {
    let field =
        Scene { background_field: DVec3::X * 10.0, ..flat().floating(shell(1.0, 0.1), 0.0) }
            .solved();
    assert_eq!(
        field.sampler(Accuracy::Exact).at(DVec3::new(0.3, 0.2, 0.0)).unwrap().field,
        DVec3::ZERO
    );
    let rims =
        PlacedSolid::new(&shell(1.0, 0.1), Model::TwoD).outline_facets(64, DVec3::ZERO, 1.0, 1.0);
    let densities = surface_charge(&field, SourceId::Conductor(0), &rims[0]);
    assert!(!densities.is_empty() && densities.len() == rims[0].len());
    for (facet, density) in rims[0].iter().zip(densities) {
        assert!((density / (20.0 * EPSILON_0) - facet.normal.x).abs() < 0.01);
    }
}

#[test]
fn a_floating_conductor_keeps_its_charge_where_it_runs_into_a_dielectric() {
    let tube = solid(Geometry::Cylinder { radius: 0.741, length: 1.482 }, [-1.3, -2.7, 0.0]);
    let tube = Solid { wall: Some(0.1), ..rotated(tube, [90.0, 0.0, 34.2]) };
    for permittivity in [4.0, 80.0, 1000.0] {
        let glass = flat().dielectric(sphere(1.314, [-0.4, -1.637, 0.0]), permittivity);
        let field = glass.floating(tube.clone(), UNIT).solved();
        assert_field(&field, DVec3::X * 1e4, DVec3::X * 1e-4, 5e-4);
    }
}

#[test]
fn a_dielectric_tube_shields_as_theory_says() {
    for permittivity in [0.1f64, 10.0, 1e4] {
        let tube = Solid {
            wall: Some(0.2),
            ..solid(Geometry::Cylinder { radius: 1.0, length: 1.0 }, [0.0; 3])
        };
        let field =
            Scene { background_field: DVec3::Y, ..flat().dielectric(tube, permittivity) }.solved();
        let fraction = 4.0 * permittivity
            / ((permittivity + 1.0).powi(2) - 0.64 * (permittivity - 1.0).powi(2));
        assert_field(&field, DVec3::new(0.2, 0.3, 0.0), DVec3::Y * fraction, 5e-4);
    }
}

#[test]
fn one_potential_on_all_metal_makes_no_field_at_all() {
    let tilted = rotated(plate(1.0, [2.0, 0.5, 0.0]), [0.0, 0.0, 20.0]);
    let field = scene(Model::TwoD).metal(sphere(1.0, [0.0; 3]), 7.3).metal(tilted, 7.3).solved();
    assert_field(&field, DVec3::Y * 1.1, DVec3::ZERO, 0.0);
    let response = field.response().unwrap();
    assert!(response.relative_error() < 1e-3 && response.peaks() == [None; 2]);
}

/// Most wires are shielded from the driven one. Refining their noise would exceed the budget.
#[test]
fn a_row_of_thin_wires_between_plates_has_the_capacitances_of_its_images() {
    let (wires, radius, pitch, gap) = (30, 0.01, 2.0, 16.0);
    let wire = |k: usize| sphere(radius, [pitch * k as f64 - 60.0, 0.0, 0.0]);
    let row = (0..wires).fold(flat(), |scene, k| scene.metal(wire(k), 0.0));
    let chamber = [0.5, -0.5]
        .into_iter()
        .fold(row, |scene, side| scene.metal(plate(200.0, [-30.0, side * gap, 0.0]), 0.0));
    let mut resources = Resources::default();
    resources.budget = Budget::Bytes(150 << 20);
    let matrix = Runner::new().capacitance(&chamber, &resources, &Cancel::new()).unwrap();
    let elastance = |i: usize, j: usize| {
        let distance = (pitch * i.abs_diff(j) as f64).max(radius);
        -(PI * distance / (2.0 * gap)).tanh().ln() / (TAU * EPSILON_0)
    };
    for (i, k) in (0..wires).flat_map(|i| (0..wires).map(move |k| (i, k))) {
        let potential: f64 = (0..wires).map(|j| elastance(i, j) * matrix[j][k].value).sum();
        assert!((potential - f64::from(i == k)).abs() < 1e-4, "{potential} V on {i} from {k}");
    }
    // The true coupling of these is about 10⁻⁹ of a wire's own capacitance, which the solve can't resolve.
    for far in &matrix[0][27..wires] {
        assert!(far.value.abs() < far.error && far.error < 1e-5 * matrix[0][0].value, "{far:?}");
    }
}
