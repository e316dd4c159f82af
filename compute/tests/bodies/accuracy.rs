//! In three dimensions: fields to 0.1%, and capacitances to 0.05%.

use std::f64::consts::PI;

use fluxline_compute::field::Accuracy;
use fluxline_compute::run::{Cancel, Resources, Runner};
use fluxline_compute::scene::{
    ChargeUnit, Corner, EPSILON_0, Geometry, LengthUnit, Model, Profile, Scene, SpaceCharge, Units,
};
use glam::DVec3;

use crate::scenes::*;

fn space() -> Scene {
    scene(Model::ThreeD)
}

#[test]
fn a_small_sphere_far_from_the_origin_has_its_capacitance_and_field() {
    let (radius, centre) = (0.003, DVec3::new(700.0, -20.0, 5.0));
    let field = space().metal(sphere(radius, centre.into()), COULOMB).solved();
    assert_estimate(charge_on(&field, 0), radius, 5e-4);
    for (unit, radii) in
        directions(Model::ThreeD).zip([1.001, 1.05, 1.3, 2.0, 5.0, 1e3].into_iter().cycle())
    {
        let at = centre + unit * radius * radii;
        assert_field(&field, at, point_field(radius, centre, at), 1e-3);
    }
    let inside = field.sampler(Accuracy::Exact).at(centre).unwrap();
    assert_eq!((inside.field, inside.potential), (DVec3::ZERO, COULOMB));
}

#[test]
fn bodies_with_edges_have_their_capacitances_however_they_are_rotated() {
    for (geometry, truth) in [
        (Geometry::Box { size: DVec3::splat(2.5) }, 2.5 * 0.660678),
        (Geometry::Plate { width: 0.4, depth: 0.4 }, 0.4 * 0.366787),
        (Geometry::Disc { radius: 30.0 }, 30.0 * 2.0 / PI),
    ] {
        let field = space()
            .metal(rotated(solid(geometry, [0.3, 1.0, -2.0]), [10.0, 25.0, 70.0]), COULOMB)
            .solved();
        assert_estimate(charge_on(&field, 0), truth, 5e-4);
    }
}

/// The value solves Love's integral equation for a gap of a tenth of the radius.
#[test]
fn two_close_discs_have_their_fringe() {
    let disc = |y| solid(Geometry::Disc { radius: 1.0 }, [0.0, y, 0.0]);
    let field =
        space().metal(disc(0.05), COULOMB / 2.0).metal(disc(-0.05), -COULOMB / 2.0).solved();
    assert!((charge_on(&field, 0).value / (9.2331 / PI) - 1.0).abs() < 5e-4);
}

#[test]
fn two_spheres_have_their_capacitance_matrix() {
    let pair =
        space().floating(sphere(2.0, [0.0; 3]), 1.0).metal(sphere(2.0, [6.0, 0.0, 0.0]), 7.0);
    let matrix = Runner::new().capacitance(&pair, &Resources::default(), &Cancel::new()).unwrap();
    let unit = 4.0 * PI * EPSILON_0 * 2.0;
    for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        assert_estimate(matrix[i][j], unit * if i == j { 1.146287 } else { -0.389083 }, 5e-4);
    }
}

#[test]
fn a_grounded_sphere_acts_as_an_image_charge() {
    let from = DVec3::new(1.6, 1.2, 0.0);
    let field = space().metal(sphere(1.0, [0.0; 3]), 0.0).charge(3.0, from.into()).solved();
    assert_estimate(charge_on(&field, 0), -1.5, 5e-4);
    for (unit, radius) in directions(Model::ThreeD).zip([1.01, 1.2, 1.7, 4.0].into_iter().cycle()) {
        let at = unit * radius;
        assert_field(
            &field,
            at,
            point_field(3.0, from, at) + point_field(-1.5, from / 4.0, at),
            1e-3,
        );
    }
}

#[test]
fn a_lone_plane_is_exactly_an_image_charge() {
    let field = space()
        .metal(rotated(solid(Geometry::Plane, [1.0, 9.0, 0.0]), [0.0, 0.0, -90.0]), 4.0)
        .charge(2.0, [3.0, 0.0, 0.0])
        .solved();
    let at = DVec3::new(1.5, 2.0, -1.0);
    assert_field(
        &field,
        at,
        point_field(2.0, DVec3::X * 3.0, at) + point_field(-2.0, DVec3::NEG_X, at),
        1e-12,
    );
    assert!(
        (field.sampler(Accuracy::Exact).at(at.with_x(1.0 + 1e-9)).unwrap().potential - 4.0).abs()
            < 1e-6
    );
    assert_eq!(charge_on(&field, 0).value, -2.0);
}

#[test]
fn a_hemisphere_on_a_plane_triples_the_field_at_its_top() {
    let mut boss =
        space().metal(solid(Geometry::Plane, [0.0; 3]), 0.0).metal(sphere(1.0, [0.0; 3]), 0.0);
    boss.background_field = DVec3::NEG_Y * 100.0;
    let field = boss.solved();
    assert_field(&field, DVec3::Y, DVec3::NEG_Y * 300.0, 1e-3);
    assert_field(&field, DVec3::Y * 2.0, DVec3::NEG_Y * 125.0, 1e-3);
    assert_estimate(charge_on(&field, 1), -75.0 / COULOMB, 5e-4);
}

/// On the surface itself, errors are judged against the strongest field on that side of it.
#[test]
fn a_dielectric_sphere_has_a_uniform_field_inside_and_a_dipole_outside() {
    for (model, power) in [(Model::ThreeD, 3), (Model::TwoD, 2)] {
        for (permittivity, fraction) in [(4.0, 1e-3), (80.0, 1e-3), (1.0 / 80.0, 1e-3)] {
            let mut glass = scene(model).dielectric(sphere(0.5, [1.0, 2.0, 3.0]), permittivity);
            glass.background_field = glass.place(DVec3::new(8.0, 6.0, 3.0));
            let (centre, applied) =
                (glass.place(DVec3::new(1.0, 2.0, 3.0)), glass.background_field);
            let moment = applied * (permittivity - 1.0) / (permittivity + f64::from(power - 1));
            let truth = |unit: DVec3, radii: f64| {
                let dipole = unit * f64::from(power) * unit.dot(moment) - moment;
                applied + if radii < 1.0 { -moment } else { dipole / radii.powi(power) }
            };
            let field = glass.solved();
            for radii in [0.8, 0.9999, 1.0001, 1.03] {
                let samples = spiral(model, 150);
                let strongest =
                    samples.clone().map(|unit| truth(unit, radii).length()).fold(0.0, f64::max);
                for unit in samples {
                    let found = field
                        .sampler(Accuracy::Exact)
                        .at(centre + unit * 0.5 * radii)
                        .unwrap()
                        .field;
                    let error = found.distance(truth(unit, radii)) / strongest;
                    assert!(
                        error < fraction,
                        "{model:?}, {permittivity}: {error} at {radii} × {unit}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_born_ion_has_its_solvation_energy() {
    let mut ion = space().dielectric(sphere(3.0, [0.0; 3]), 1.0).charge(1.0, [0.0; 3]);
    (ion.units, ion.bodies.medium) =
        (Units { length: LengthUnit::Angstrom, charge: ChargeUnit::Elementary }, 78.54);
    let field = ion.clone().solved();
    let energy = field.response().unwrap().reaction_energy(&ion).unwrap();
    assert_estimate(energy.scaled(6.022_140_76e20), -228.61, 5e-4);
    let at = DVec3::new(3.0, 4.0, 0.0);
    assert_field(&field, at, at * ion.unit_field() / 125.0, 1e-3);
}

#[test]
fn a_sphere_of_space_charge_has_a_field_that_rises_and_then_falls() {
    let mut scene = space();
    scene.bodies.space_charges.push(SpaceCharge { solid: sphere(1.0, [0.0; 3]), charge: -2.0 });
    let field = scene.solved();
    for (unit, radius) in directions(Model::ThreeD).zip([0.3, 0.8, 1.0, 3.0].into_iter().cycle()) {
        let enclosed = -2.0 * f64::min(radius, 1.0).powi(3);
        assert_field(
            &field,
            unit * radius,
            point_field(enclosed, DVec3::ZERO, unit * radius),
            1e-3,
        );
    }
}

#[test]
fn a_floating_shell_hides_where_the_charge_in_it_is() {
    let field = space().floating(shell(1.0, 0.0), 0.5).charge(1.0, [0.3, 0.2, 0.1]).solved();
    assert_estimate(field.response().unwrap().conductors()[0].potential, 1.5 * COULOMB, 5e-4);
    for unit in directions(Model::ThreeD) {
        assert_field(&field, unit * 1.2, point_field(1.5, DVec3::ZERO, unit * 1.2), 1e-3);
    }
}

#[test]
fn a_smaller_tolerance_gives_a_smaller_error() {
    let from = DVec3::new(0.88, 0.66, 0.0);
    let image = |at| point_field(1.0, from, at) + point_field(-1.0 / 1.1, from / 1.21, at);
    let mut metal = space().metal(sphere(1.0, [0.0; 3]), 0.0).charge(1.0, from.into());
    metal.bodies.tolerance = 5e-5;
    let field = metal.solved();
    for at in directions(Model::ThreeD).map(|unit| unit * 1.001) {
        assert_field(&field, at, image(at), 5e-5);
    }
}

/// A long side that ends in a groove was once taken for a mesh's facet, and left unresolved.
#[test]
fn a_rod_under_a_ball_has_its_peak_on_a_tip_and_not_at_a_smooth_joint() {
    let corners =
        [([0.0, -0.8], 90.0), ([0.08, -0.72], 0.0), ([0.08, 0.45], 164.556), ([0.0, 1.04], 0.0)];
    let corners = corners.map(|(at, arc)| Corner { at: at.into(), arc }).to_vec();
    let rod =
        solid(Geometry::Revolved { profile: Profile { corners, is_open: false } }, [0.0, 2.3, 0.0]);
    let field =
        scene(Model::ThreeD).metal(rod, 1e5).metal(solid(Geometry::Plane, [0.0; 3]), 0.0).solved();
    let response = field.response().unwrap();
    let peak = response.peaks()[0].unwrap();
    assert!(peak.at.distance(DVec3::Y * 1.5) < 0.01, "{peak:?}");
    assert!(peak.field.unwrap().error < 0.01 * peak.field.unwrap().value, "{peak:?}");
}

#[test]
fn a_thin_capacitor_beside_a_charge_and_a_box_has_its_uniform_field() {
    let half = DVec3::new(-5.782_796e-5, 5.820_827e-3, -4.185_194e-3);
    let turned = |at: DVec3| rotated(plate(2.0, at.into()), [-140.67409, 22.90717, -161.74422]);
    let block = solid(Geometry::Box { size: DVec3::splat(0.5) }, [0.678, 3.880, -0.694]);
    let scene = space().metal(turned(half), 5.0).metal(turned(-half), -5.0).metal(block, 1.0);
    let field = scene.charge(1.0, [-0.628, 1.241, -1.437]).solved();
    assert_field(&field, DVec3::ZERO, half * (-5.0 / half.length_squared()), 5e-4);
}

#[test]
fn the_field_far_out_along_a_half_space_is_that_of_the_image() {
    let field = space()
        .dielectric(solid(Geometry::Plane, [0.0; 3]), 9.0)
        .charge(1.0, [0.0, 1.0, 0.0])
        .solved();
    for distance in [5.0, 12.0, 20.0, 35.0, 70.0, 100.0, 200.0, 400.0] {
        let at = DVec3::new(0.8 * distance, -0.01, 0.6 * distance);
        assert_field(&field, at, point_field(0.2, DVec3::Y, at), 1e-3);
    }
}
