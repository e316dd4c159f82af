use fluxline_compute::analysis::{Enclosure, gauss};
use fluxline_compute::run::{Cancel, Event, Request, Runner, Seeds};
use fluxline_compute::scene::{Form, Shape};
use fluxline_compute::seed::Seeding;

use super::*;

/// The flux of a nanocoulomb, or of one on each metre.
const UNIT_FLUX: f64 = 1e-9 / EPSILON_0;
const SURFACES: [Enclosure; 4] = [
    Enclosure::Sphere { at: DVec3::ZERO, radius: 1.0 },
    Enclosure::Box { at: DVec3::new(0.0, 0.1, 0.0), size: DVec3::new(2.0, 1.2, 1.6) },
    Enclosure::Cylinder { at: DVec3::ZERO, axis: DVec3::X, radius: 0.7, length: 2.0 },
    Enclosure::Cylinder {
        at: DVec3::ZERO,
        axis: DVec3::new(0.0, 3.0, 1.0),
        radius: 1.0,
        length: 1.4,
    },
];

fn cases() -> impl Iterator<Item = (Model, Enclosure)> {
    [Model::ThreeD, Model::TwoD]
        .into_iter()
        .flat_map(|model| SURFACES.map(|surface| (model, surface)))
}

#[test]
fn a_charge_however_near_the_surface_is_in_or_out() {
    for (model, surface) in cases() {
        for (x, inside) in [
            (0.3, 1.0),
            (0.999, 1.0),
            (1.0 - 1e-7, 1.0),
            (1.0, 0.5),
            (1.0 + 1e-7, 0.0),
            (1.01, 0.0),
        ] {
            let reading = gauss(&field(model, &[(x, 0.0, 3.0), (4.0, 1.0, -5.0)]), &surface);
            assert_eq!(reading.enclosed_charge, 3.0 * inside);
            assert_close(reading.flux / UNIT_FLUX, 3.0 * inside, 1e-5);
            assert_close(reading.flux_of_charge / UNIT_FLUX, 3.0 * inside, 1e-12);
        }
    }
}

#[test]
fn many_charges_and_a_background_obey_the_law() {
    for (model, surface) in cases() {
        let scene =
            Scene { background_field: DVec3::new(50.0, 20.0, 5.0), ..random_scene(model, 500, 7) };
        let reading = gauss(&field_of(scene), &surface);
        assert_close(reading.flux, reading.flux_of_charge, reading.resolution);
        assert!(reading.resolution < 1e-3 * UNIT_FLUX);
    }
}

#[test]
fn a_surface_that_cuts_a_shape_holds_part_of_its_charge() {
    let forms = [
        Form::Rod { length: 3.0 },
        Form::Ring { radius: 0.8 },
        Form::Disc { radius: 0.8 },
        Form::Plate { width: 3.0, depth: 1.0 },
    ];
    for ((model, surface), form) in cases().flat_map(|case| forms.map(|form| (case, form))) {
        for axis in [DVec3::Y, DVec3::new(1.0, 2.0, 0.3)] {
            let shapes = vec![Shape { form, q: 1.0, at: DVec3::new(0.6, 0.2, 0.1), axis }];
            let reading = gauss(&field_of(Scene { shapes, ..scene(model, &[]) }), &surface);
            let what = format!("{model:?} {surface:?} {form:?}: {reading:?}");
            assert!((0.1..0.9).contains(&reading.enclosed_charge), "{what}");
            assert!((reading.flux / reading.flux_of_charge - 1.0).abs() < 1e-3, "{what}");
        }
    }
}

#[test]
fn a_pillbox_on_a_sheet_and_a_cylinder_round_a_wire_hold_their_shares() {
    let (at, pi) = (DVec3::new(0.3, 0.0, 0.0), std::f64::consts::PI);
    let sheet = |width| (Form::Plate { width, depth: width }, DVec3::Y);
    for (model, (form, axis), [radius, length], share) in [
        (Model::ThreeD, sheet(4.0), [0.5, 0.4], pi * 0.25 / 16.0),
        (Model::ThreeD, sheet(200.0), [0.5, 0.01], pi * 0.25 / 4e4),
        (Model::TwoD, sheet(200.0), [0.5, 0.4], 1.0 / 200.0),
        (Model::ThreeD, (Form::Disc { radius: 2.0 }, DVec3::Y), [0.5, 3.0], 0.25 / 4.0),
        (Model::ThreeD, (Form::Rod { length: 50.0 }, DVec3::X), [0.2, 2.0], 2.0 / 50.0),
    ] {
        let shapes = vec![Shape { form, q: 1.0, at: DVec3::ZERO, axis }];
        let field = field_of(Scene { shapes, ..scene(model, &[]) });
        let reading = gauss(&field, &Enclosure::Cylinder { at, axis, radius, length });
        for found in [reading.flux / UNIT_FLUX, reading.enclosed_charge] {
            assert!((found / share - 1.0).abs() < 1e-3, "{model:?} {form:?}: {found}, not {share}");
        }
    }
}

#[test]
fn net_crossings_count_the_charge_inside() {
    for (model, surface) in cases() {
        for (x, net) in [(0.5, 32), (0.9999, 32), (1.0001, 0)] {
            let scene = scene(model, &[(x, 0.0, 2.0), (-2.0, 0.4, -1.0), (0.0, 2.0, 1.0)]);
            let mut seeding = Seeding::with_density(16.0);
            seeding.pinned.push(DVec3::Y * 0.2);
            let mut request = Request::new(scene.clone());
            request.seeds = Seeds::Automatic(seeding);
            let (mut counted, mut lines) = (0, 0);
            let count = |event| {
                if let Event::Batch(batch) = event {
                    lines += batch.line_count();
                    for crossing in surface.crossings(&scene, &batch) {
                        counted += if crossing.outward { 1 } else { -1 };
                    }
                }
            };
            Runner::new().run(&request, &Cancel::new(), count).unwrap();
            assert!(lines >= 48, "{model:?}: only {lines} lines");
            assert_eq!(counted, net, "{model:?} {surface:?} with the charge at {x}");
        }
    }
}
