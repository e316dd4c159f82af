//! Equipotential surfaces, and seeds that show a scene's structure in space.

use std::collections::HashMap;

use fluxline_compute::analysis::{IsosurfaceFinder, surface_levels};
use fluxline_compute::scene::Ball;
use fluxline_compute::seed::{Rake, RakeKind, Seeding, seeds};
use glam::DQuat;

use super::*;

const BALL: Ball = Ball { centre: DVec3::ZERO, radius: 4.0 };
const DIPOLE: [(f64, f64, f64); 2] = [(-1.0, 0.0, 1.0), (1.0, 0.0, -1.0)];

#[test]
fn every_vertex_lies_on_its_level() {
    let field = field_of(random_scene(Model::ThreeD, 20, 3));
    for surface in IsosurfaceFinder::new(&field, 5).surfaces(BALL, &[-20.0, -10.0, 0.0, 10.0]) {
        assert!(surface.vertices.len() > 500);
        for &at in &surface.vertices {
            let potential = field.sampler(Accuracy::Exact).at(at).unwrap().potential;
            assert_close(potential, surface.potential, 0.005 * surface.potential.abs().max(10.0));
        }
    }
}

#[test]
fn a_tiny_surface_round_a_weak_charge_is_found_and_closed() {
    let field = field(Model::ThreeD, &[(-1.0, 0.0, -1.0), (1.0, 0.3, 1e-3)]);
    let [surface] = &IsosurfaceFinder::new(&field, 5).surfaces(BALL, &[10.0])[..] else {
        unreachable!()
    };
    let radius = 1e-3 * VOLTS / (10.0 + VOLTS / 2f64.hypot(0.3));
    for at in &surface.vertices {
        assert_close(at.distance(DVec3::new(1.0, 0.3, 0.0)), radius, 0.01 * radius);
    }
    let mut edges = HashMap::new();
    for [a, b, c] in &surface.triangles {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) +=
                if from < to { 1 } else { -1 };
        }
    }
    assert!(edges.len() > 100 && edges.values().all(|turns| *turns == 0));
}

#[test]
fn opposite_charges_get_opposite_round_levels() {
    for charges in [&DIPOLE[..], &QUADRUPOLE] {
        let levels = surface_levels(&field(Model::ThreeD, charges), BALL);
        assert!((3..=7).contains(&levels.len()), "{levels:?}");
        assert!(levels.iter().all(|level| levels.contains(&-level)), "{levels:?}");
    }
}

fn starts(scene: Scene) -> Vec<DVec3> {
    seeds(&field_of(scene), &Seeding::default()).iter().map(|seed| seed.at).collect()
}

/// How far the image of any point lies from the nearest of `to`.
fn mismatch(from: &[DVec3], to: &[DVec3], image: impl Fn(DVec3) -> DVec3) -> f64 {
    let nearest = |at: &DVec3| to.iter().map(|it| it.distance(image(*at))).fold(f64::MAX, f64::min);
    from.iter().map(nearest).fold(0.0, f64::max)
}

#[test]
fn seeds_keep_an_axis_and_mirrors() {
    let quarter_turn = |at| DQuat::from_rotation_x(PI / 2.0) * at;
    let mut in_field = scene(Model::ThreeD, &DIPOLE[..1]);
    in_field.background_field = DVec3::X * 5.0;
    for points in [scene(Model::ThreeD, &DIPOLE), in_field].map(starts) {
        assert!(points.len() > 30 && mismatch(&points, &points, quarter_turn) < 1e-5);
    }
    let points = starts(scene(Model::ThreeD, &QUADRUPOLE));
    for normal in [DVec3::Z, DVec3::new(1.0, 1.0, 0.0), DVec3::new(1.0, -1.0, 0.0)] {
        assert!(mismatch(&points, &points, |at| at.reflect(normal.normalize())) < 1e-6);
    }
    // In the mirror through both positive charges, lines would meet head on.
    assert!(points.iter().all(|at| (at.x - at.y).abs() > 1e-5));
}

#[test]
fn a_fan_turns_smoothly_while_another_charge_is_dragged_off_its_axis() {
    let directions = |step: u32| {
        let mut scene = scene(Model::ThreeD, &DIPOLE);
        let moved = DVec3::X + DVec3::new(0.0, 0.02, 0.01) * f64::from(step);
        scene.charges = vec![scene.charges[0], Charge { at: moved, q: -1.0 }].into();
        Vec::from_iter(starts(scene).into_iter().map(|at| (at + DVec3::X).normalize()))
    };
    assert!((0..40).all(|step| mismatch(&directions(step), &directions(step + 1), |at| at) < 0.03));
}

#[test]
fn the_lines_of_a_crystal_start_along_its_bonds() {
    let ion = |k: i32| {
        let cell = glam::IVec3::new(k % 4, k / 4 % 4, k / 16);
        Charge { at: cell.as_dvec3(), q: f64::from(1 - cell.element_sum() % 2 * 2) }
    };
    let points = starts(Scene::new(Model::ThreeD, (0..64).map(ion).collect()));
    assert_eq!(points.len(), 32 * 6);
    assert!(points.iter().all(|at| (*at - at.round()).normalize().abs().max_element() > 0.9999));
}

#[test]
fn a_rake_seeds_both_ways_from_each_of_its_points() {
    let mut seeding = Seeding::with_total(0);
    seeding.rakes.push(Rake { kind: RakeKind::Ring, axis: DVec3::X, ..Rake::default() });
    let seeds = seeds(&field(Model::ThreeD, &DIPOLE), &seeding);
    assert_eq!(seeds.len(), 24);
    for pair in seeds.chunks(2) {
        assert!(pair[0].at == pair[1].at && pair[0].heading != pair[1].heading);
        assert_close(pair[0].at.length() + pair[0].at.x.abs(), 0.5, 1e-9);
    }
}
