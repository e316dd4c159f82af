//! Automatic lines among conductors and dielectrics.

use std::f64::consts::TAU;

use fluxline_compute::field::Field;
use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Dielectric, Form, Geometry, Model, Scene, Shape, Solid,
    SourceId,
};
use fluxline_compute::seed::{self, LineField, Seed, Seeding};
use glam::DVec3;

use crate::seeding::{between, draw};
use crate::support::Backend;

fn held(geometry: Geometry, at: DVec3, volts: f64) -> Conductor {
    Conductor { solid: Solid::new(geometry, at), boundary: BoundaryCondition::Fixed(volts) }
}

fn among(model: Model, conductors: Vec<Conductor>) -> Scene {
    let mut scene = Scene::new(model, Vec::new());
    scene.bodies.conductors = conductors;
    scene
}

fn seeds(scene: Scene, seeding: &Seeding) -> Vec<Seed> {
    seed::seeds(&Field::new(scene.into()).unwrap(), seeding)
}

fn over_plane(model: Model, centre: DVec3) -> Scene {
    let ball = held(Geometry::Sphere { radius: 1.0 }, centre, 100.0);
    among(model, vec![ball, held(Geometry::Plane, DVec3::ZERO, 0.0)])
}

fn of_e(mut seeding: Seeding) -> Seeding {
    seeding.field = LineField::E;
    seeding
}

/// The lines are circles through the two foci, and equal flux means equal angles at a focus.
#[test]
fn a_wire_near_a_plane_has_its_seeds_at_equal_steps_of_flux() {
    for height in [1.002f64, 1.5] {
        let focus = DVec3::Y * (height * height - 1.0).sqrt();
        let seeds = seeds(over_plane(Model::TwoD, DVec3::Y * height), &Seeding::with_total(40));
        let flux =
            |it: &Seed| (it.at + focus).truncate().angle_to((it.at - focus).truncate()) / TAU;
        let mut fluxes: Vec<f64> = seeds.iter().map(flux).collect();
        fluxes.sort_by(f64::total_cmp);
        assert_eq!(fluxes.len(), 40);
        assert!(
            fluxes.windows(2).all(|it| (40.0 * (it[1] - it[0]) - 1.0).abs() < 0.03),
            "{fluxes:?}"
        );
        let heights = seeds.iter().map(|it| it.at.distance(DVec3::Y * height) - 1.0);
        assert!(heights.into_iter().all(|it| it > 0.0 && it < 1e-3));
    }
}

/// The exact charge is a series of images, whose flux through a cap is a sum of solid angles.
#[test]
fn a_thin_gap_under_a_sphere_has_its_share_of_the_lines() {
    let (height, cosine) = (1.002, 0.98f64);
    let (rim, mut image, mut sums) =
        ([(1.0 - cosine * cosine).sqrt(), height - cosine], (height, 1.0), [0.0; 2]);
    for _ in 0..2000 {
        let below = |y: f64| (1.0 - (y - rim[1]) / rim[0].hypot(y - rim[1])) / 2.0;
        let through = below(image.0) + (1.0 - below(-image.0));
        sums = [sums[0] + image.1 * through, sums[1] + image.1];
        image = (height - 1.0 / (height + image.0), image.1 / (height + image.0));
    }
    let seeds = seeds(over_plane(Model::ThreeD, DVec3::Y * height), &Seeding::with_total(4000));
    let in_cap = seeds.iter().filter(|it| it.at.y < rim[1]).count() as f64;
    assert!((in_cap / 4000.0 - sums[0] / sums[1]).abs() < 0.006, "{in_cap} for {sums:?}");
    assert!(seeds.iter().all(|it| it.at.y > 0.0 && it.at.distance(DVec3::Y * height) > 1.0));
}

#[test]
fn a_sphere_has_evenly_spread_seeds() {
    for (model, least) in [(Model::ThreeD, 0.3), (Model::Slice, 0.128), (Model::TwoD, 0.128)] {
        let mut ball = held(Geometry::Sphere { radius: 1.0 }, DVec3::ZERO, 0.0);
        ball.boundary = BoundaryCondition::Floating(1.0);
        let seeds = seeds(among(model, vec![ball]), &Seeding::with_total(48));
        assert_eq!(seeds.len(), 48, "{model:?}");
        for (k, seed) in seeds.iter().enumerate() {
            assert!(seeds[..k].iter().all(|it| it.at.distance(seed.at) > least), "{model:?}");
        }
    }
}

#[test]
fn seeds_on_a_conductor_move_smoothly_during_a_drag() {
    let at = |step: i32| {
        let mut scene = over_plane(Model::TwoD, DVec3::new(0.0, 1.3, 0.0));
        let wire = held(
            Geometry::Sphere { radius: 0.3 },
            DVec3::new(4.0, 1.0 + 0.02 * f64::from(step), 0.0),
            60.0,
        );
        scene.bodies.conductors[0].boundary = BoundaryCondition::Floating(2.0);
        scene
            .bodies
            .conductors
            .push(Conductor { boundary: BoundaryCondition::Floating(1.0), ..wire });
        seeds(scene, &Seeding::with_density(12.0))
    };
    let frames: Vec<Vec<Seed>> = (0..30).map(at).collect();
    for pair in frames.windows(2) {
        assert_eq!(pair[1].len(), 36);
        assert!(pair[1].iter().all(|seed| pair[0].iter().any(|it| it.at.distance(seed.at) < 0.05)));
    }
}

#[test]
fn a_source_in_a_dielectric_has_fewer_lines_of_e() {
    let rod = Shape { form: Form::Rod { length: 0.4 }, q: 1.0, at: DVec3::Y * 0.4, axis: DVec3::X };
    let mut scene = Scene::new(Model::TwoD, vec![Charge { at: DVec3::X * 0.2, q: 1.0 }]);
    scene.shapes.push(rod);
    let solid = Solid::new(Geometry::Sphere { radius: 2.0 }, DVec3::ZERO);
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 4.0 });
    let origins = [SourceId::Charge(0), SourceId::Shape(0), SourceId::Dielectric(0)];
    for (seeding, expected) in [
        (Seeding::with_density(40.0), [40, 40, 0]),
        (of_e(Seeding::with_density(40.0)), [10, 10, 60]),
    ] {
        let seeds = seeds(scene.clone(), &seeding);
        let counts = origins.map(|id| seeds.iter().filter(|it| it.origin == Source(id)).count());
        assert!((0..3).all(|k| counts[k].abs_diff(expected[k]) <= 1), "{counts:?}");
    }
}

pub fn one_line_of_e_in_three_goes_through_a_slab(backend: Backend) {
    // The second slab is off centre both ways, so that the scene has no symmetry.
    for centre in [DVec3::ZERO, DVec3::new(0.07, 0.05, 0.0)] {
        let plate =
            |y: f64| held(Geometry::Plate { width: 12.0, depth: 1.0 }, DVec3::Y * y, y * 100.0);
        let mut scene = among(Model::TwoD, vec![plate(0.5), plate(-0.5)]);
        let solid = Solid::new(Geometry::Box { size: DVec3::new(14.0, 0.4, 1.0) }, centre);
        scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 3.0 });
        let traced = draw(backend, scene, of_e(Seeding::with_total(200)));
        let starts = |source, sink| {
            let lines = traced
                .lines
                .iter()
                .filter(|it| (it.source, it.sink) == (Source(source), Source(sink)));
            let mut starts: Vec<f64> = lines
                .map(|it| it.points()[0])
                .filter(|at| at.x.abs() < 4.5 && at.y < 0.5)
                .map(|at| at.x)
                .collect();
            starts.sort_by(f64::total_cmp);
            starts
        };
        let (top, bottom, slab) =
            (SourceId::Conductor(0), SourceId::Conductor(1), SourceId::Dielectric(0));
        let (through, stopped, started) =
            (starts(top, bottom), starts(top, slab).len(), starts(slab, bottom).len());
        assert!(
            through.len() > 20 && stopped.abs_diff(2 * through.len()) <= 3,
            "{through:?} {stopped}"
        );
        assert!(started.abs_diff(stopped) <= 2, "{started} {stopped}");
        let mean = (through[through.len() - 1] - through[0]) / (through.len() - 1) as f64;
        assert!(
            through.windows(2).all(|it| ((it[1] - it[0]) / mean - 1.0).abs() < 0.4),
            "{through:?}"
        );
    }
}

pub fn a_slice_has_the_lines_that_return_to_a_shape(backend: Backend) {
    let rod = |x: f64, q, length| Shape {
        form: Form::Rod { length },
        q,
        at: DVec3::X * x,
        axis: DVec3::Y,
    };
    let scene = Scene {
        shapes: vec![rod(-1.0, 1.0, 0.6), rod(1.0, -1.0, 0.9)],
        ..Scene::new(Model::Slice, Vec::new())
    };
    let traced = draw(backend, scene, Seeding::with_density(600.0));
    let leaving = between(&traced, Source(SourceId::Shape(0)), End::Infinity);
    let returning = between(&traced, End::Infinity, Source(SourceId::Shape(1)));
    assert!(leaving >= 4 && returning >= leaving / 2, "{leaving} leave and {returning} return");
}

pub fn lines_return_from_the_bounds_among_many_charges(backend: Backend) {
    let charge = |k: i32| {
        let q = f64::from(1 - 2 * (k % 2));
        Charge { at: DVec3::new(q, f64::from(k / 2) * 0.002, 0.0), q }
    };
    let traced = draw(
        backend,
        Scene::new(Model::TwoD, (0..300).map(charge).collect()),
        Seeding::with_total(9000),
    );
    let leaving = traced.lines.iter().filter(|it| it.sink == End::Infinity).count();
    let returning = traced.lines.iter().filter(|it| it.source == End::Infinity).count();
    assert!(
        returning >= 4 && returning.abs_diff(leaving) <= 3,
        "{leaving} leave and {returning} return"
    );
}
