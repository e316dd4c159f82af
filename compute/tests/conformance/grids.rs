//! Potentials that are given on a grid.

use std::sync::Arc;

use fluxline_compute::field::Accuracy;
use fluxline_compute::lines::End;
use fluxline_compute::scene::*;
use glam::DVec3;

use crate::solvent::{molecule, solve, with_lines};
use crate::support::{Backend, request, trace};

/// With steps that differ, in a cube about the origin.
fn with_grid(scene: Scene, half: f64, potential: impl Fn(DVec3) -> f64) -> Scene {
    let counts @ [columns, rows, _] = [41, 46, 52];
    let steps = 2.0 * half / DVec3::from(counts.map(|count| (count - 1) as f64));
    let lattice = Lattice { origin: DVec3::splat(-half), steps, counts };
    let node = |k: usize| lattice.node([k % columns, k / columns % rows, k / columns / rows]);
    let values = (0..lattice.nodes()).map(|k| potential(node(k)) as f32).collect();
    let grid = PotentialGrid::new("test", lattice, PotentialUnit::Thermal, values).unwrap();
    Scene { potential: Some(Arc::new(grid)), ..scene }
}

fn empty() -> Scene {
    Scene::new(Model::ThreeD, Vec::new())
}

/// The lines of x² − y² are the hyperbolas on which xy is constant.
pub fn lines_follow_a_given_potential_to_its_faces(backend: Backend) {
    let scene = with_grid(empty(), 2.0, |at| at.x * at.x - at.y * at.y);
    let seeds = [DVec3::new(1.5, 0.2, 0.3), DVec3::new(-2.0, -0.1, 1.0), DVec3::splat(7.0)];
    let lines = trace(&request(backend, scene.clone(), seeds)).lines;
    for (line, seed) in lines.iter().zip(seeds).take(2) {
        assert!(line.sink == End::Infinity && (line.last().y.abs() - 2.0).abs() < 1e-4, "{line:?}");
        let drift = |at: &DVec3| (at.x * at.y / (seed.x * seed.y) - 1.0).abs();
        assert!(line.points().iter().all(|at| drift(at) < 5e-3), "{line:?}");
    }
    assert_eq!((lines[2].sink, lines[2].last()), (End::Infinity, seeds[2]));
    let (volts, field) = (scene.solvent.thermal_voltage(), solve(backend, scene));
    let sample = field.sampler(Accuracy::Exact).at(DVec3::new(0.53, 0.0, 0.0)).unwrap();
    assert!((sample.field.x / volts + 1.06).abs() < 1e-4);
    assert_eq!(field.sampler(Accuracy::Exact).at(seeds[2]), None);
}

pub fn a_given_potential_has_lines_by_its_flux(backend: Backend) {
    let smoothed = |at: DVec3| (at.length_squared() + 0.02).powf(-0.5);
    let scene = with_grid(empty(), 2.0, |at| {
        4.0 * smoothed(at + DVec3::X / 2.0) - smoothed(at - DVec3::X / 2.0)
    });
    let lines = trace(&with_lines(backend, scene, 400)).lines;
    let (sunk, left): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line.sink == End::Null);
    assert!(sunk.iter().all(|line| line.last().distance(DVec3::X / 2.0) < 0.1));
    assert!(left.iter().all(|line| line.sink == End::Infinity));
    // A quarter of the larger charge's flux goes to the smaller.
    assert!(lines.len() == 400 && sunk.len().abs_diff(100) < 20, "{}", sunk.len());

    // An ion's potential in kT/e, with no atom listed, has lines from where it is −1.
    let scene = with_grid(molecule(0.0, &[]), 12.0, |at| {
        -6.0 / at.length() - if at.length() < 1.0 { 30.0 } else { 0.0 }
    });
    let lines = trace(&with_lines(backend, scene, 50)).lines;
    assert!(lines.len() == 50 && lines.iter().all(|line| (line.last().length() - 6.0).abs() < 0.7));

    let lines = trace(&with_lines(backend, with_grid(empty(), 2.0, |at| -at.y), 100)).lines;
    assert!(
        lines.len() == 100
            && lines.iter().all(|line| line.points()[0].y < -1.9 && line.last().y > 1.99)
    );
}

pub fn a_given_potential_round_an_ion_shows_its_salt(backend: Backend) {
    for kappa in [0.0, 0.2] {
        let screened = |at: DVec3| (-kappa * at.length()).exp() / at.length().max(1.0);
        let peaked = |at: DVec3| screened(at) + if at.length() < 2.0 { 100.0 } else { 0.0 };
        let scene = with_grid(molecule(0.15, &[(DVec3::ZERO, 0.0, 3.0)]), 16.0, peaked);
        let (volts, field) = (scene.solvent.thermal_voltage(), solve(backend, scene.clone()));
        for at in [DVec3::X * 4.3, DVec3::ZERO] {
            let found = field.sampler(Accuracy::Exact).at(at).unwrap().potential / volts;
            assert!(
                (found / peaked(at) - 1.0).abs() < if at.x > 0.0 { 0.02 } else { 0.2 },
                "{found}"
            );
        }
        let lines = trace(&with_lines(backend, scene, 500)).lines;
        assert!(lines.iter().all(|line| (line.points()[0].length() - 3.0).abs() < 0.01));
        let share = lines.iter().filter(|line| line.last().length() > 12.0).count() as f64 / 500.0;
        let unscreened = (1.0 + 12.0 * kappa) * (-7.0 * kappa).exp() / (1.0 + 5.0 * kappa);
        assert!(
            (share - unscreened).abs() < 0.03,
            "{share} is not {unscreened}: {:?}",
            lines.iter().find(|line| line.last().length() < 12.0)
        );
    }
}
