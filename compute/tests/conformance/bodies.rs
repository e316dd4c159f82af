//! Lines among conductors and dielectrics.

use fluxline_compute::field::{Accuracy, Field};
use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::lines::{LineField, Span};
use fluxline_compute::scene::SourceId;
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Dielectric, Geometry, Model, Scene, Solid, SpaceCharge,
};
use fluxline_compute::seed::Seeding;
use glam::{DVec2, DVec3};

use crate::seeding::draw;
use crate::support::{Backend, TracedLine, collinear, request, trace_exactly};

fn conductor(geometry: Geometry, at: DVec3, boundary: BoundaryCondition) -> Conductor {
    Conductor { solid: Solid::new(geometry, at), boundary }
}

fn automatic(backend: Backend, scene: Scene, seeding: Seeding) -> Vec<TracedLine> {
    draw(backend, scene, seeding).lines
}

fn last_direction(line: &TracedLine) -> DVec3 {
    line.knots[line.knots.len() - 1].tangent().as_dvec3()
}

pub fn lines_meet_a_grounded_sphere_normally_and_keep_their_flux(backend: Backend) {
    let mut scene = collinear(Model::ThreeD, &[(2.0, 1.0)]);
    scene.bodies.conductors.push(conductor(
        Geometry::Sphere { radius: 1.0 },
        DVec3::ZERO,
        BoundaryCondition::Fixed(0.0),
    ));
    let lines = automatic(backend, scene, Seeding::with_density(400.0));
    assert_eq!(lines.len(), 400);
    let flux =
        |at: DVec3| (at - DVec3::X * 2.0).normalize().x - 0.5 * (at - DVec3::X * 0.5).normalize().x;
    for line in &lines {
        assert!(
            line.points().into_iter().all(|at| (flux(at) - flux(line.points()[0])).abs() < 0.01),
            "{line:?}"
        );
        assert!(matches!(line.sink, Source(SourceId::Conductor(0)) | End::Infinity), "{line:?}");
    }
    let absorbed: Vec<_> =
        lines.iter().filter(|line| line.sink == Source(SourceId::Conductor(0))).collect();
    assert!(absorbed.len().abs_diff(200) <= 4, "{} of 400 absorbed", absorbed.len());
    for line in absorbed {
        assert!(
            (line.last().length() - 1.0).abs() < 1e-3
                && last_direction(line).dot(line.last()) < -0.999,
            "{line:?}"
        );
    }
}

pub fn lines_above_a_plane_are_circles_through_the_image(backend: Backend) {
    let mut scene = Scene::new(Model::TwoD, vec![Charge { at: DVec3::new(0.0, 4.0, 0.0), q: 1.0 }]);
    scene.bodies.conductors.push(conductor(
        Geometry::Plane,
        DVec3::Y * 3.0,
        BoundaryCondition::Fixed(0.0),
    ));
    let lines = automatic(backend, scene, Seeding::with_density(16.0));
    assert_eq!(lines.len(), 16);
    assert_eq!(lines.iter().filter(|line| line.sink == Source(SourceId::Conductor(0))).count(), 16);
    for line in &lines {
        let angle = |at: DVec3| (at - DVec3::Y * 4.0).angle_between(at - DVec3::Y * 2.0);
        assert!(
            line.points()[1..].iter().all(|&at| (angle(at) - angle(line.last())).abs() < 2e-3),
            "{line:?}"
        );
    }
}

/// Long steps that curve down towards the plane reach it sooner than their direction says.
pub fn no_line_ends_below_a_ground_plane(backend: Backend) {
    let mut scene = Scene::new(Model::ThreeD, vec![Charge { at: DVec3::Y, q: 1.0 }]);
    scene.bodies.conductors.push(conductor(
        Geometry::Plane,
        DVec3::ZERO,
        BoundaryCondition::Fixed(0.0),
    ));
    for line in automatic(backend, scene, Seeding::with_total(500)) {
        assert_eq!(line.sink, Source(SourceId::Conductor(0)));
        assert!(line.points().iter().all(|at| at.y > -1e-4) && line.last().y < 1e-4, "{line:?}");
        // The flux function of the charge and its image gives the place of the end.
        let flux = |at: DVec3| (at - DVec3::Y).normalize().y - (at + DVec3::Y).normalize().y;
        assert!((flux(line.last()) - flux(line.points()[0])).abs() < 3e-3, "{line:?}");
    }
}

pub fn lines_round_the_rim_of_a_thin_capacitor(backend: Backend) {
    let plate = |side: f64| {
        let geometry = Geometry::Plate { width: 2.0, depth: 2.0 };
        conductor(geometry, DVec3::Y * side * 1e-3, BoundaryCondition::Fixed(side))
    };
    let mut scene = Scene::new(Model::TwoD, Vec::new());
    scene.bodies.conductors = vec![plate(1.0), plate(-1.0)];
    let seeds = (0..40).map(|k| DVec3::new(0.9 + 0.0025 * f64::from(k), 2e-3, 0.0));
    for line in trace_exactly(40, &request(backend, scene, seeds)) {
        assert_eq!(line.sink, Source(SourceId::Conductor(1)), "at {}", line.last());
    }
}

pub fn lines_refract_into_a_dielectric(backend: Backend) {
    let scene = dielectric_ball(Model::TwoD, 4.0);
    let seeds = (0..12).map(|k| DVec3::new(-30.0, 0.28 * f64::from(k) - 1.54, 0.0));
    for line in trace_exactly(12, &request(backend, scene, seeds)) {
        // The flux function of D, which is constant along a line on both sides of the surface.
        let flux = |at: DVec3| at.y * (1.0 + 0.6 / at.length_squared().max(1.0));
        assert!(
            line.points().into_iter().all(|at| (flux(at) - flux(line.points()[0])).abs() < 5e-3),
            "{line:?}"
        );
        assert!(line.sink == End::Infinity && line.knots.len() < 90, "{line:?}");
    }
}

fn dielectric_ball(model: Model, permittivity: f64) -> Scene {
    let mut scene = Scene { background_field: DVec3::X, ..Scene::new(model, Vec::new()) };
    let solid = Solid::new(Geometry::Sphere { radius: 1.0 }, DVec3::ZERO);
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity });
    scene
}

pub fn lines_of_e_end_on_a_dielectric_by_its_bound_charge(backend: Backend) {
    let mut scene = collinear(Model::ThreeD, &[(0.2, 1.0)]);
    let solid =
        Solid { wall: Some(0.3), ..Solid::new(Geometry::Sphere { radius: 1.0 }, DVec3::ZERO) };
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 4.0 });
    let mut seeding = Seeding::with_density(400.0);
    seeding.field = LineField::E;
    let mut lines = automatic(backend, scene, seeding);
    lines.retain(|line| line.source == Source(SourceId::Charge(0)));
    let (ended, escaped): (Vec<_>, Vec<_>) =
        lines.iter().partition(|line| line.sink != End::Infinity);
    assert!(
        ended.len().abs_diff(3 * escaped.len()) <= 24 && escaped.len() > 50,
        "{} end",
        ended.len()
    );
    for line in ended {
        assert_eq!(line.sink, Source(SourceId::Dielectric(0)));
        assert!((line.last().length() - 0.7).abs() < 1e-5, "{line:?}");
    }
}

/// The field inside is what is left of terms 30 times its size.
pub fn lines_are_straight_in_a_strong_dielectric(backend: Backend) {
    let seeds = (0..20).map(|k| DVec3::new(-3.0, 0.07 * f64::from(k), 0.3));
    let scene = dielectric_ball(Model::ThreeD, 80.0);
    for line in trace_exactly(20, &request(backend, scene, seeds)) {
        let each = line.points().into_iter().zip(&line.knots);
        let inside: Vec<_> = each.filter(|(at, _)| at.length() < 1.0).collect();
        assert!((2..12).contains(&inside.len()) && line.sink == End::Infinity, "{line:?}");
        assert!(inside.iter().all(|(_, knot)| knot.tangent().x > 0.999_97), "{line:?}");
    }
}

pub fn lines_cross_a_thin_tilted_gap_in_a_few_spans(backend: Backend) {
    let mut solid = Solid::new(Geometry::Plate { width: 2.0, depth: 2.0 }, DVec3::ZERO);
    solid.rotation = DVec3::new(20.0, 50.0, 35.0);
    let turn = solid.scene_from_body();
    let plate = |side: f64| Conductor {
        solid: Solid { at: turn.y_axis * side * 1e-3, ..solid.clone() },
        boundary: BoundaryCondition::Fixed(side),
    };
    let mut scene = Scene::new(Model::ThreeD, Vec::new());
    scene.bodies.conductors = vec![plate(1.0), plate(-1.0)];
    let seeds = (0..20).map(|k| turn * DVec3::new(0.04 * f64::from(k), 9e-4, -0.3));
    for line in trace_exactly(20, &request(backend, scene, seeds)) {
        let run = line.last() - line.points()[0];
        assert_eq!(line.sink, Source(SourceId::Conductor(1)));
        assert!(run.distance(turn.y_axis * -1.9e-3) < 5e-6 && line.knots.len() <= 5, "{line:?}");
    }
}

pub fn a_line_that_starts_on_a_face_goes_on(backend: Backend) {
    let seeds =
        (0..32).map(|k| DVec2::from_angle(std::f64::consts::TAU * f64::from(k) / 32.0).extend(0.0));
    for model in [Model::TwoD, Model::ThreeD] {
        for line in trace_exactly(32, &request(backend, dielectric_ball(model, 4.0), seeds.clone()))
        {
            assert!(line.sink == End::Infinity && line.knots.len() < 150, "{line:?}");
        }
    }
}

/// A large job reads fitted cells, and a small one sums the panels.
pub fn a_large_job_has_the_lines_of_a_small_one(backend: Backend) {
    for model in [Model::TwoD, Model::ThreeD] {
        let mut scene = dielectric_ball(model, 5.0);
        let plate = Geometry::Plate { width: 2.0, depth: 2.0 };
        scene.bodies.conductors.push(conductor(
            plate,
            DVec3::Y * 1.5,
            BoundaryCondition::Floating(-0.02),
        ));
        let solid = Solid::new(Geometry::Sphere { radius: 0.5 }, DVec3::new(2.0, -0.5, 0.0));
        scene.bodies.space_charges.push(SpaceCharge { solid, charge: 0.02 });
        let depth = if model == Model::TwoD { 0.0 } else { 0.02 };
        let count = if backend == Backend::Cuda { 60_000 } else { 6000 };
        let seed = |k: usize| {
            let across = 3.6 * k as f64 / count as f64 - 1.5;
            DVec3::new(-3.0, across, depth * ((k % 97) as f64 - 40.0))
        };
        let seeds = |step: usize| (0..count).step_by(step).map(seed);
        let many = trace_exactly(count, &request(backend, scene.clone(), seeds(1)));
        let few = trace_exactly(60, &request(backend, scene, seeds(count / 60)));
        assert!(many.iter().all(|line| line.sink != End::GaveUp));
        let misses = many.iter().step_by(count / 60).zip(&few).map(|(one, other)| {
            assert_eq!(one.sink, other.sink);
            one.last().distance(other.last()) / one.last().length()
        });
        let worst = misses.fold(0.0, f64::max);
        assert!(worst > 0.0 && worst < 2e-3, "{worst}");
    }
}

/// Cells on one side of a plane serve both, unless the bodies' field only nearly mirrors itself.
pub fn many_lines_follow_the_field_on_both_sides_of_a_mirror_plane(backend: Backend) {
    let count = if backend == Backend::Cuda { 60_000 } else { 10_000 };
    for model in [Model::TwoD, Model::ThreeD] {
        for other in [1.0, -1.0, -0.95] {
            let mut scene = Scene::new(model, Vec::new());
            scene.bodies.conductors = Vec::from([(-0.7, 1.0), (1.3, other)].map(|(x, charge)| {
                let ball = Geometry::Sphere { radius: 0.6 };
                conductor(ball, DVec3::new(x, 0.1, 0.0), BoundaryCondition::Floating(charge))
            }));
            let field = Field::new(scene.clone().into()).unwrap();
            let lines = automatic(backend, scene, Seeding::with_total(count));
            assert!(lines.len() >= count * 9 / 10);
            for line in lines.iter().step_by(count / 100) {
                let knots = line.points().into_iter().zip(&line.knots);
                for (at, knot) in knots.filter(|(at, _)| at.distance(line.last()) > 1e-2) {
                    let exact = field.sampler(Accuracy::Exact).at(at).unwrap().field;
                    let degrees = exact.angle_between(knot.tangent().as_dvec3()).to_degrees();
                    assert!(degrees < 0.5, "{degrees}° at {at}, for {other} in {model:?}");
                }
            }
        }
    }
}

/// A metal box and a disc round a dielectric box. Upright, they are their own mirror image in z = 0.
fn among_edges(tilt: f64) -> Scene {
    let mut scene = Scene::new(Model::ThreeD, Vec::new());
    let plate = Geometry::Box { size: DVec3::new(2.0, 0.3, 2.0) };
    scene.bodies.conductors = vec![
        conductor(plate, DVec3::Y * 0.8, BoundaryCondition::Fixed(2.0)),
        conductor(Geometry::Disc { radius: 1.0 }, DVec3::Y * -0.7, BoundaryCondition::Fixed(-1.0)),
    ];
    let mut solid = Solid::new(Geometry::Box { size: DVec3::new(1.0, 0.6, 1.2) }, DVec3::X * 0.7);
    solid.rotation = DVec3::new(tilt, 2.0 * tilt, 10.0);
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 3.0 });
    scene
}

/// They read the cells round straight and circular edges.
pub fn many_lines_follow_the_field_beside_sharp_edges(backend: Backend) {
    let count = if backend == Backend::Cuda { 200_000 } else { 20_000 };
    for scene in [0.0, 12.0].map(among_edges) {
        let field = Field::new(scene.clone().into()).unwrap();
        let lines = automatic(backend, scene, Seeding::with_total(count));
        // The one null lies far under the disc.
        let is_lost = |line: &TracedLine| {
            line.sink == End::GaveUp || line.sink == End::Null && line.last().y > -5.0
        };
        assert!(!lines.iter().any(is_lost));
        let mut degrees = Vec::new();
        for line in lines.iter().step_by(count / 400) {
            // A probe takes the last few to lie on the metal.
            let is_off_metal = |(at, _): &(DVec3, _)| at.distance(line.last()) > 1e-3;
            let knots = line.points().into_iter().zip(&line.knots).filter(is_off_metal);
            degrees.extend(knots.map(|(at, knot)| {
                let exact = field.sampler(Accuracy::Exact).at(at).unwrap().field;
                (exact.angle_between(knot.tangent().as_dvec3()).to_degrees(), at)
            }));
        }
        degrees.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [usual, high, worst] =
            [0.9, 0.995, 1.0].map(|it| degrees[((degrees.len() - 1) as f64 * it) as usize]);
        assert!(usual.0 < 0.1 && high.0 < 0.5 && worst.0 < 2.0, "{usual:?} {high:?} {worst:?}");
    }
}

pub fn no_line_passes_through_a_thin_plate(backend: Backend) {
    let plate = |y, held| conductor(Geometry::Plate { width: 8.0, depth: 8.0 }, DVec3::Y * y, held);
    let mut scene = Scene::new(Model::TwoD, Vec::new());
    scene.bodies.conductors = vec![
        plate(0.3, BoundaryCondition::Fixed(1.0)),
        plate(0.0, BoundaryCondition::Floating(0.0)),
        plate(-0.3, BoundaryCondition::Fixed(-1.0)),
    ];
    let lines = automatic(backend, scene, Seeding::with_total(120));
    let between = |from, to| {
        lines
            .iter()
            .filter(|line| {
                (line.source, line.sink)
                    == (Source(SourceId::Conductor(from)), Source(SourceId::Conductor(to)))
            })
            .count()
    };
    let counts = [between(0, 1), between(1, 2)];
    assert!(counts[0].abs_diff(counts[1]) <= 2 && counts[0] > 50, "{counts:?} of {}", lines.len());
    assert_eq!(between(0, 1) + between(1, 2) + between(0, 2), lines.len());
    let is_inner = |line: &&TracedLine| line.points()[0].x.abs() < 3.0 && line.points()[0].y < 0.3;
    let inner: Vec<_> = lines.iter().filter(is_inner).collect();
    assert!(inner.len() >= 80, "{} of {}", inner.len(), lines.len());
    for line in inner {
        assert!((line.points()[0] - line.last()).abs_diff_eq(DVec3::Y * 0.3, 2e-3), "{line:?}");
    }
}

pub fn every_line_in_a_hollow_box_ends_on_its_wall(backend: Backend) {
    let corners = [(-0.3, -0.2), (0.4, -0.2), (0.0, 0.0), (0.0, 0.4)].map(DVec2::from).into();
    let mut enclosure = conductor(
        Geometry::Box { size: DVec3::splat(2.0) },
        DVec3::ZERO,
        BoundaryCondition::Fixed(0.0),
    );
    (enclosure.solid.wall, enclosure.solid.rotation) = (Some(0.0), DVec3::Z * 30.0);
    let mut scene = Scene::new(Model::TwoD, Vec::new());
    scene.bodies.conductors = vec![
        enclosure,
        conductor(
            Geometry::Polygon { corners, depth: 1.0 },
            DVec3::ZERO,
            BoundaryCondition::Floating(-2.0),
        ),
    ];
    let lines = automatic(backend, scene, Seeding::with_density(20.0));
    assert!(lines.len().abs_diff(40) <= 2);
    assert!(lines.iter().all(|line| (line.source, line.sink)
        == (Source(SourceId::Conductor(0)), Source(SourceId::Conductor(1)))));
}

pub fn lines_end_throughout_space_charge_in_proportion_to_it(backend: Backend) {
    for (model, dimensions, permittivity) in
        [(Model::TwoD, 2, 1.0), (Model::TwoD, 2, 5.0), (Model::ThreeD, 3, 1.0)]
    {
        let ball = |radius| Solid::new(Geometry::Sphere { radius }, DVec3::ZERO);
        let mut scene = collinear(model, &[(0.0, 1.0)]);
        scene.bodies.space_charges.push(SpaceCharge { solid: ball(3.0), charge: -0.8 });
        if permittivity != 1.0 {
            scene.bodies.dielectrics.push(Dielectric { solid: ball(2.0), permittivity });
        }
        let lines = automatic(backend, scene, Seeding::with_density(1000.0));
        assert_eq!(lines.len(), 1000);
        assert!(
            lines
                .iter()
                .all(|line| matches!(line.sink, Source(SourceId::SpaceCharge(0)) | End::Infinity))
        );
        for radius in [1.0, 1.8, 2.5, 3.0] {
            let inside = lines.iter().filter(|line| line.last().length() < radius).count() as f64;
            let expected = 800.0 * f64::powi(radius / 3.0, dimensions);
            assert!((inside - expected).abs() < 12.0, "{inside} of {expected} within {radius}");
        }
    }
}

pub fn a_thin_shell_of_space_charge_absorbs_its_lines(backend: Backend) {
    for geometry in [Geometry::Sphere { radius: 1.0 }, Geometry::Box { size: DVec3::splat(2.0) }] {
        let mut scene = collinear(Model::TwoD, &[(0.4, 1.0)]);
        let solid = Solid { wall: Some(0.05), ..Solid::new(geometry, DVec3::ZERO) };
        scene.bodies.space_charges.push(SpaceCharge { solid, charge: -0.99 });
        let lines = automatic(backend, scene, Seeding::with_density(200.0));
        assert_eq!(lines.len(), 200);
        let absorbed =
            lines.iter().filter(|line| line.sink == Source(SourceId::SpaceCharge(0))).count();
        assert!(absorbed >= 194, "{absorbed}");
        assert!(lines.iter().all(|line| line.sink != End::GaveUp && line.knots.len() < 400));
    }
}

/// The field grows twentyfold across the shell, so a line does most of its turning just inside it.
pub fn lines_follow_the_field_within_a_thin_shell_of_space_charge(backend: Backend) {
    let place = DVec3::X * 0.3;
    for (model, dimensions) in [(Model::TwoD, 2), (Model::ThreeD, 3)] {
        for wall in [1e-3, 3e-3, 2e-2] {
            let mut scene = collinear(model, &[(place.x, 0.05)]);
            let ball = Solid::new(Geometry::Sphere { radius: 1.0 }, DVec3::ZERO);
            let solid = Solid { wall: Some(wall), ..ball };
            scene.bodies.space_charges.push(SpaceCharge { solid, charge: 1.0 });
            let exact = |at: DVec3| {
                let coulomb = |offset: DVec3| offset / offset.length().powi(dimensions);
                let hollow = f64::powi(1.0 - wall, dimensions);
                let share = (at.length().powi(dimensions) - hollow) / (1.0 - hollow);
                coulomb(at) * share.clamp(0.0, 1.0) + coulomb(at - place) * 0.05
            };
            // Half of the lines start in the shell.
            let seeds = (0..40).map(|k| {
                let radius = if k % 2 == 0 { 0.6 } else { 1.0 - 0.95 * wall };
                DVec2::from_angle(0.07 * f64::from(k) + 0.2).extend(0.0) * radius
            });
            for line in trace_exactly(40, &request(backend, scene, seeds)) {
                assert_eq!(line.sink, End::Infinity);
                let each = line.knots.windows(2).zip(line.midpoints());
                // A hop across a face is shorter than this, and straight.
                let spans = each.filter(|it| it.0[0].position.distance(it.0[1].position) > 1e-4);
                for (ends, middle) in spans {
                    let span = Span::between(ends[0], ends[1]);
                    let heading = (span.at(0.6) - span.at(0.4)).as_dvec3();
                    let degrees = heading.angle_between(exact(middle)).to_degrees();
                    assert!(degrees < 0.7, "{degrees}° at {middle}, in a wall of {wall}");
                }
            }
        }
    }
}

pub fn lines_reach_the_edge_of_a_thin_conductor(backend: Backend) {
    let charges = [(-0.8, 1.4, 2.0), (2.9, 1.5, 1.0)]
        .map(|(x, y, q)| Charge { at: DVec3::new(x, y, 0.0), q });
    let sheet = |x, y, radius| {
        conductor(Geometry::Disc { radius }, DVec3::new(x, y, 0.0), BoundaryCondition::Fixed(0.0))
    };
    let mut scene = Scene::new(Model::TwoD, charges.into());
    scene.bodies.conductors = vec![sheet(1.1, -0.7, 0.8), sheet(1.0, 1.6, 0.4)];
    let lines = automatic(backend, scene, Seeding::with_total(3000));
    assert_eq!(lines.len(), 3000);
    let unended: Vec<_> = lines
        .iter()
        .filter(|line| {
            !matches!(
                line.sink,
                Source(SourceId::Conductor(_) | SourceId::SpaceCharge(_)) | End::Infinity
            )
        })
        .collect();
    assert!(unended.is_empty(), "{} lines, such as {:?}", unended.len(), unended[0].last());
}

pub fn no_line_is_trapped_at_the_corner_of_a_strong_dielectric(backend: Backend) {
    let corners = [(0.348, 0.254), (-0.114, 0.506), (-0.304, -0.352), (0.317, -0.486)];
    let geometry = Geometry::Polygon { corners: corners.map(DVec2::from).into(), depth: 0.589 };
    let solid = Solid { rotation: DVec3::Z * 37.179, ..Solid::new(geometry, DVec3::Y * -1.925) };
    let mut scene = Scene::new(Model::Slice, Vec::new());
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 40.8 });
    let ball = Geometry::Sphere { radius: 0.633 };
    scene.bodies.conductors.push(conductor(ball, DVec3::ZERO, BoundaryCondition::Fixed(9.0)));
    // They fan over the corner, which is near (0.124, −1.512).
    let seeds = (0..200).map(|k| DVec3::new(0.118 + 6e-5 * f64::from(k), -1.49, 0.0));
    for line in trace_exactly(200, &request(backend, scene, seeds)) {
        assert!(line.sink == End::Infinity && line.knots.len() < 200, "at {}", line.last());
    }
}

pub fn no_line_gives_up_in_the_rounding_beside_a_dielectric_corner(backend: Backend) {
    let block = |size, at| Solid::new(Geometry::Box { size }, at);
    let solid = Solid {
        rotation: DVec3::Z * -4.0,
        cuts: vec![block(DVec3::new(0.29, 0.28, 2.0), DVec3::X * -0.25)],
        ..block(DVec3::new(0.22, 0.56, 1.0), DVec3::new(1.76, 1.6, 0.0))
    };
    let charges = [(1.0, 0.4, 0.7), (-1.5, 1.9, -1.0)];
    let charges = charges.map(|(x, y, q)| Charge { at: DVec3::new(x, y, 0.0), q });
    let mut scene = Scene::new(Model::TwoD, charges.into());
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 25.0 });
    // They ring the inner corners of the notch.
    let corners = [DVec2::new(1.665_021_68, 1.746_983_4), DVec2::new(1.645_489_87, 1.467_665_46)];
    let ring =
        |at: DVec2| (0..200).map(move |k| at + DVec2::from_angle(0.0314 * f64::from(k)) * 2e-4);
    let seeds = corners.into_iter().flat_map(ring).map(|at| at.extend(0.0));
    for line in trace_exactly(400, &request(backend, scene, seeds)) {
        assert_eq!(line.sink, Source(SourceId::Charge(1)), "at {}", line.last());
    }
}
