//! Gauss's law among bodies, on seeded spheres, boxes and cylinders that cut them, hug them or miss them.

use std::f64::consts::{PI, TAU};

use fluxline_compute::analysis::{Enclosure, gauss};
use fluxline_compute::field::Accuracy;
use fluxline_compute::field::Field;
use fluxline_compute::scene::{EPSILON_0, Geometry, Model, Solid, SpaceCharge};
use glam::{DVec2, DVec3};

use crate::scenes::*;

const MODELS: [Model; 2] = [Model::ThreeD, Model::TwoD];
/// The flux of a nanocoulomb, or of one on each metre.
const UNIT_FLUX: f64 = 1e-9 / EPSILON_0;
/// In nanocoulombs, of which each scene has one.
const TOLERANCE: f64 = 5e-4;

/// Around the origin, and then centred on it: just inside and outside a unit sphere, and far out.
fn placements(model: Model) -> Vec<Enclosure> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut vector =
        |from: f64, to: f64| DVec3::from_array([(); 3].map(|()| from + (to - from) * random.f64()));
    let depth = DVec3::new(1.0, 1.0, f64::from(model != Model::TwoD) / 2.0);
    let pair = |_| {
        let (at, size) = (vector(-1.3, 1.3) * depth, vector(0.8, 4.0));
        [Enclosure::Sphere { at, radius: size.x / 2.0 }, Enclosure::Box { at, size }]
    };
    let centred = [0.55, 0.999, 1.001, 1.05, 7.0, 300.0, 1e6].into_iter().flat_map(|radius| {
        let (at, size) = (DVec3::ZERO, DVec3::splat(2.0 * radius));
        [Enclosure::Sphere { at, radius }, Enclosure::Box { at, size }]
    });
    let cylinder = |axis: [f64; 3]| Enclosure::Cylinder {
        at: DVec3::new(0.7, -0.33, 0.0),
        axis: (DVec3::from(axis) * depth).normalize(),
        radius: 0.6,
        length: 1.3,
    };
    let cylinders = [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [1.0, 2.0, 1.0]].map(cylinder);
    (0..12).flat_map(pair).chain(centred).chain(cylinders).collect()
}

fn contains(surface: &Enclosure, at: DVec3) -> bool {
    match *surface {
        Enclosure::Sphere { at: centre, radius } => at.distance(centre) < radius,
        Enclosure::Box { at: centre, size } => (at - centre).abs().cmplt(size / 2.0).all(),
        Enclosure::Cylinder { at: centre, axis, radius, length } => {
            (at - centre).reject_from(axis).length() < radius
                && (at - centre).dot(axis).abs() < length / 2.0
        }
    }
}

/// Both sides of the law must be the sum of those `charges` that are inside.
#[track_caller]
fn assert_law_on(field: &Field, surface: &Enclosure, charges: &[(DVec3, f64)], tolerance: f64) {
    let inside = charges.iter().filter(|charge| contains(surface, charge.0));
    let (truth, reading) = (inside.map(|charge| charge.1).sum::<f64>(), gauss(field, surface));
    for found in [reading.flux / UNIT_FLUX, reading.enclosed_charge] {
        assert!((found - truth).abs() < tolerance, "{found} is not {truth} in {surface:?}");
    }
}

#[track_caller]
fn assert_law(field: &Field, charges: impl IntoIterator<Item = (DVec3, f64)>, tolerance: f64) {
    let charges: Vec<_> = charges.into_iter().collect();
    for surface in placements(field.scene().model) {
        assert_law_on(field, &surface, &charges, tolerance);
    }
}

/// The flux must be that of the charge that the solver finds inside.
#[track_caller]
fn assert_sides_agree(field: &Field) {
    // In space a surface through the foot of a body is slow to read.
    let stride = if field.scene().model == Model::TwoD { 1 } else { 3 };
    for surface in placements(field.scene().model).into_iter().step_by(stride) {
        let reading = gauss(field, &surface);
        let error = (reading.flux - reading.flux_of_charge).abs() / UNIT_FLUX;
        assert!(error < TOLERANCE, "{reading:?} in {surface:?}");
    }
}

/// Evenly spread points of the unit sphere or circle, each with its fraction of the area.
fn on_sphere(model: Model, count: u32) -> impl Iterator<Item = (DVec3, f64)> {
    (0..count).map(move |k| {
        let (k, count) = (f64::from(k), f64::from(count));
        let z = if model == Model::TwoD { 0.0 } else { 1.0 - (2.0 * k + 1.0) / count };
        let turn = DVec2::from_angle(k * PI * (3.0 - 5f64.sqrt()));
        ((turn * (1.0 - z * z).sqrt()).extend(z), count.recip())
    })
}

#[test]
fn a_cut_conductor_holds_the_charge_that_images_give() {
    for model in MODELS {
        let source = DVec3::new(1.5, 0.6, 0.0);
        let field =
            scene(model).metal(sphere(1.0, [0.0; 3]), 0.0).charge(1.0, source.into()).solved();
        let power = if model == Model::TwoD { 2 } else { 3 };
        let induced = on_sphere(model, 300_000).map(|(at, fraction)| {
            (at, -fraction * (source.length_squared() - 1.0) / at.distance(source).powi(power))
        });
        assert_law(&field, induced.chain([(source, 1.0)]), TOLERANCE);

        let field = scene(model).floating(sphere(1.0, [0.0; 3]), 1.0).solved();
        assert_law(&field, on_sphere(model, 300_000), TOLERANCE);
    }
}

#[test]
fn bound_charge_does_not_count() {
    let slab =
        rotated(solid(Geometry::Box { size: DVec3::new(2.0, 0.7, 2.0) }, [0.0; 3]), [0., 0., 20.]);
    for model in MODELS {
        for (body, permittivity, at) in [
            (sphere(1.0, [0.0; 3]), 4.0, [1.4, 0.3, 0.0]),
            (sphere(1.0, [0.0; 3]), 80.0, [0.4, 0.3, 0.0]),
            (slab.clone(), 10.0, [0.2, 0.9, 0.0]),
        ] {
            let field = scene(model).dielectric(body, permittivity).charge(1.0, at).solved();
            assert_law(&field, [(at.into(), 1.0)], TOLERANCE);
        }
    }
}

#[test]
fn space_charge_counts_by_its_volume() {
    for model in MODELS {
        let mut scene = scene(model);
        scene.bodies.space_charges.push(SpaceCharge { solid: sphere(1.0, [0.0; 3]), charge: 1.0 });
        let (count, root) = (600_000, if model == Model::TwoD { 0.5 } else { 1.0 / 3.0 });
        let depth = |k: usize| (k as f64 * 2f64.sqrt()).fract().powf(root);
        let points = on_sphere(model, count)
            .enumerate()
            .map(|(k, (at, fraction))| (at * depth(k), fraction));
        assert_law(&scene.solved(), points, 2.0 * TOLERANCE);
    }
}

/// What a unit charge at `source` induces on the ground at `level`.
fn on_ground(model: Model, source: DVec3, level: f64) -> impl Iterator<Item = (DVec3, f64)> {
    // The charge on a patch is in proportion to the angle that it fills.
    let downward = on_sphere(model, 600_000).filter(|(direction, _)| direction.y < 0.0);
    downward.map(move |(direction, fraction)| {
        (source + direction * ((level - source.y) / direction.y), -2.0 * fraction)
    })
}

fn ground(level: f64) -> Solid {
    solid(Geometry::Plane, [0.0, level, 0.0])
}

#[test]
fn a_cut_ground_plane_holds_the_charge_that_images_give() {
    for model in MODELS {
        let source = DVec3::new(0.2, 0.1, 0.0);
        let field = scene(model).metal(ground(-0.4), 0.0).charge(1.0, source.into()).solved();
        let charges = on_ground(model, source, -0.4).chain([(source, 1.0)]);
        assert_law(&field, charges, TOLERANCE);
    }
    // A charged cylinder over the ground has the field of a line charge and its image.
    let (model, level) = (Model::TwoD, -1.3f64);
    let field =
        scene(model).metal(ground(level), 0.0).floating(sphere(1.0, [0.0; 3]), 1.0).solved();
    let line = DVec3::Y * (level + (level * level - 1.0).sqrt());
    let on_cylinder = on_sphere(model, 300_000).map(|(at, fraction)| {
        (at, fraction * (1.0 - line.length_squared()) / at.distance_squared(line))
    });
    assert_law(&field, on_ground(model, line, level).chain(on_cylinder), TOLERANCE);
}

#[test]
fn a_cut_disc_holds_its_known_fraction() {
    let field = scene(Model::ThreeD).floating(solid(Geometry::Disc { radius: 1.0 }, [0.0; 3]), 1.0);
    // Its charge is that of an even sphere, pressed flat.
    let pressed =
        on_sphere(Model::ThreeD, 300_000).map(|(at, fraction)| (at.with_y(0.0), fraction));
    let (field, pressed) = (field.solved(), pressed.collect::<Vec<_>>());
    assert_law(&field, pressed, 2.0 * TOLERANCE);
}

#[test]
fn the_two_sides_agree_where_no_closed_form_is_known() {
    let cuboid = |size: [f64; 3], at| solid(Geometry::Box { size: size.into() }, at);
    for model in MODELS {
        let capacitor = scene(model)
            .floating(plate(2.0, [0.0, 0.5, 0.0]), 1.0)
            .floating(plate(2.0, [0.0, -0.5, 0.0]), -1.0)
            .dielectric(cuboid([1.4, 0.5, 2.0], [0.5, 0.0, 0.0]), 4.0);
        assert_sides_agree(&capacitor.solved());
        let cage = scene(model).floating(shell(1.0, 0.1), 0.0).charge(1.0, [0.3, 0.2, 0.0]);
        assert_sides_agree(&cage.solved());
        let standing = scene(model)
            .metal(ground(-0.7), 0.0)
            .metal(cuboid([0.3, 1.0, 0.3], [-0.6, -0.2, 0.0]), 0.0)
            .dielectric(cuboid([0.8, 0.6, 0.8], [0.6, -0.4, 0.0]), 3.0)
            .charge(1.0, [0.1, 0.6, 0.0]);
        assert_sides_agree(&standing.solved());
    }
}

#[test]
fn the_flux_is_that_of_the_field_that_probes_read() {
    let field = scene(Model::TwoD).metal(plate(2.0, [0.0; 3]), 5.0).charge(1.0, [0.3, 0.8, 0.0]);
    let (field, at, radius) = (field.solved(), DVec3::new(0.9, -0.1, 0.0), 0.6);
    let flux: f64 = on_sphere(Model::TwoD, 4000)
        .map(|(direction, fraction)| {
            field.sampler(Accuracy::Exact).at(at + direction * radius).unwrap().field.dot(direction)
                * fraction
        })
        .sum();
    let reading = gauss(&field, &Enclosure::Sphere { at, radius });
    assert!((flux * TAU * radius - reading.flux).abs() < 1e-3 * UNIT_FLUX, "{flux} {reading:?}");
}
