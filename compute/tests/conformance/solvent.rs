//! Molecules in salt water: the solve on each device, and lines through its field.

use std::f64::consts::PI;
use std::sync::Arc;

use fluxline_compute::field::{Accuracy, Field};
use fluxline_compute::lines::End;
use fluxline_compute::memory::plan::Budget;
use fluxline_compute::run::{Cancel, Event, RunError, Runner, Seeds, Stage};
use fluxline_compute::scene::*;
use fluxline_compute::seed::Seeding;
use glam::DVec3;

use crate::support::{Backend, Job, TracedLine, request, trace};

const E: f64 = 1.602_176_634e-19;
/// At one ångström from one e.
const VOLTS: f64 = E / (4.0 * PI * EPSILON_0 * 1e-10);
const WATER: f64 = Solvent::SALINE.permittivity;

/// Each atom is a position, a charge and a radius.
pub fn molecule(salt: f64, atoms: &[(DVec3, f64, f64)]) -> Scene {
    Scene {
        units: Units { length: LengthUnit::Angstrom, charge: ChargeUnit::Elementary },
        radii: Arc::new(atoms.iter().map(|atom| atom.2).collect()),
        solvent: Solvent { salt, ..Solvent::SALINE },
        ..Scene::new(Model::ThreeD, atoms.iter().map(|&(at, q, _)| Charge { at, q }).collect())
    }
}

pub fn solve(backend: Backend, scene: Scene) -> Arc<Field> {
    let job = request(backend, scene, []);
    Runner::new().field(&job.scene, &job.resources, &Cancel::new()).unwrap()
}

pub fn with_lines(backend: Backend, scene: Scene, total: usize) -> Job {
    let mut job = request(backend, scene, []);
    job.seeds = Seeds::Automatic(Seeding::with_total(total));
    job
}

fn kappa(scene: &Scene) -> f64 {
    1e-10 / scene.solvent.debye_length()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() < tolerance, "{found} is not {expected}");
}

const SLANT: DVec3 = DVec3::new(0.36, 0.48, 0.8);

pub fn an_ion_has_the_debye_huckel_field_and_borns_energy(backend: Backend) {
    for salt in [0.0, 0.15] {
        let field = solve(backend, molecule(salt, &[(DVec3::ZERO, 1.0, 3.0)]));
        let (kappa, sampler) = (kappa(field.scene()), field.sampler(Accuracy::Exact));
        for r in [5.5, 8.0, 15.0] {
            let volts = VOLTS * (kappa * (5.0 - r)).exp() / (WATER * (1.0 + 5.0 * kappa) * r);
            let sample = sampler.at(SLANT * r).unwrap();
            assert_near(sample.potential, volts, 0.01);
            assert_near(sample.field.dot(SLANT), volts * (kappa + 1.0 / r) * 1e10, 0.01);
        }
        let reaction = VOLTS * ((1.0 / WATER - 0.5) / 3.0 - kappa / (WATER * (1.0 + 5.0 * kappa)));
        assert_near(
            field.grid_field().unwrap().reaction_energy().unwrap(),
            reaction * E / 2.0,
            1e-3,
        );
        assert_near(field.at_charge(0).unwrap().potential, reaction, 2e-3);
        assert_near(sampler.at(SLANT).unwrap().potential, VOLTS / 2.0 + reaction, 2e-3);
        assert_eq!(sampler.at(DVec3::ZERO), None);
        let far = sampler.at(SLANT * 1e5).unwrap().potential;
        assert!(if salt > 0.0 {
            far == 0.0
        } else {
            (far * WATER * 1e5 / VOLTS - 1.0).abs() < 0.01
        });
    }
}

pub fn a_shallow_charge_follows_kirkwoods_series(backend: Backend) {
    let (radius, at) = (5.0, SLANT * 3.8);
    let field = solve(backend, molecule(0.0, &[(DVec3::ZERO, 0.0, radius), (at, -1.0, 0.0)]));
    let (ratio, orders) = (at.length() / radius, || (0..200).map(f64::from));
    let denominator = |n: f64| 2.0 * n + WATER * (n + 1.0);
    let own = |n: f64| (n + 1.0) * (2.0 - WATER) / (2.0 * denominator(n)) * ratio.powf(2.0 * n);
    let energy = orders().map(own).sum::<f64>() * VOLTS * E / (2.0 * radius);
    assert_near(field.grid_field().unwrap().reaction_energy().unwrap(), energy, 5e-3);
    for r in [6.0f64, -7.0] {
        let term = |n: f64| (2.0 * n + 1.0) / denominator(n) * (at.length() / r).powi(n as i32);
        let volts = -VOLTS * orders().map(term).sum::<f64>() / r.abs();
        assert_near(field.sampler(Accuracy::Exact).at(SLANT * r).unwrap().potential, volts, 0.01);
    }
}

/// The reference shoots the radial equation inwards, from far enough out for it to be linear.
pub fn the_nonlinear_equation_screens_a_strong_charge_more(backend: Backend) {
    let mut scene = molecule(0.15, &[(DVec3::ZERO, 12.0, 4.0)]);
    scene.solvent.nonlinear = true;
    let (kappa, thermal) = (kappa(&scene), scene.solvent.thermal_voltage());
    let shoot = |amplitude: f64| {
        let mut u = amplitude * (-kappa * 80.0).exp() / 80.0;
        let (mut flux, mut at_ten) = (u * (kappa + 1.0 / 80.0) * 6400.0, 0.0);
        for r in (6000..80_000).rev().map(|step| f64::from(step) / 1000.0) {
            flux += 1e-3 * (kappa * r).powi(2) * u.min(30.0).sinh();
            u += 1e-3 * flux / (r * r);
            at_ten = if r >= 10.0 { u } else { at_ten };
        }
        (flux * WATER * thermal / VOLTS, at_ten * thermal)
    };
    let (amplitude, _) = (0..30).fold((0.0, 200.0), |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if shoot(middle).0 < 12.0 { (middle, high) } else { (low, middle) }
    });
    let field = solve(backend, scene);
    let found = field.sampler(Accuracy::Exact).at(SLANT * 10.0).unwrap().potential;
    assert_near(found, shoot(amplitude).1, 0.015);
    assert_eq!(field.grid_field().unwrap().reaction_energy(), None);
}

pub fn a_solve_shows_a_preview_first_and_keeps_to_its_budget(backend: Backend) {
    let mut job = with_lines(backend, molecule(0.15, &[(DVec3::ZERO, 1.0, 2.0)]), 20);
    let (mut runner, cancel) = (Runner::interactive(), Cancel::new());
    for (salt, count) in [(0.15, 2), (0.5, 1)] {
        Arc::make_mut(&mut job.scene).solvent.salt = salt;
        let mut started = Vec::new();
        let keep =
            |event| started.extend(if let Event::Started(it) = event { Some(it) } else { None });
        runner.run(&job, &cancel, keep).unwrap();
        let stages: Vec<_> = started.iter().map(|it| it.stage).collect();
        // A change of salt alone is quick, and needs none.
        assert_eq!((stages.len(), stages.last()), (count, Some(&Stage::Final)));
        let volts =
            |field: &Field| field.sampler(Accuracy::Exact).at(SLANT * 6.0).unwrap().potential;
        assert_near(volts(&started[0].field), volts(&started[count - 1].field), 0.03);
        assert_eq!(
            volts(&started[count - 1].field),
            volts(&solve(backend, Scene::clone(&job.scene)))
        );
    }
    cancel.cancel();
    let cancelled = Runner::new().field(&job.scene, &job.resources, &cancel);
    assert_eq!(cancelled.err(), Some(RunError::Cancelled));
    job.resources.budget = Budget::Bytes(1 << 20);
    let refused = Runner::new().field(&job.scene, &job.resources, &Cancel::new()).unwrap_err();
    assert!(refused.to_string().contains("memory"), "{refused}");
}

pub fn an_ions_lines_end_in_the_salt_as_its_charge_is_screened(backend: Backend) {
    for q in [1.0, -1.0] {
        let job = with_lines(backend, molecule(0.15, &[(DVec3::ZERO, q, 3.0)]), 1000);
        let (lines, kappa) = (trace(&job).lines, kappa(&job.scene));
        assert_eq!(lines.len(), 1000);
        let reach = |line: &TracedLine| {
            let (mut ends, mut points) =
                ([line.source, line.sink], [line.points()[0], line.last()]);
            if q < 0.0 {
                (ends, points) = ([ends[1], ends[0]], [points[1], points[0]]);
            }
            assert_eq!(ends, [End::Surface, End::Solvent]);
            assert!((points[0].length() - 3.0).abs() < 0.01, "{line:?}");
            points[1].length()
        };
        let reaches: Vec<_> = lines.iter().map(reach).collect();
        for r in [5.5, 10.0, 20.0, 35.0] {
            let share = reaches.iter().filter(|reach| **reach > r).count() as f64 / 1000.0;
            let unscreened = (1.0 + kappa * r) * (kappa * (5.0 - r)).exp() / (1.0 + 5.0 * kappa);
            assert!((share - unscreened).abs() < 0.025, "{share} pass {r}, not {unscreened}");
        }
    }
}

pub fn lines_between_ions_stay_outside_them_and_are_drawn_once(backend: Backend) {
    let atoms = [(DVec3::X * -4.0, 1.0, 2.0), (DVec3::X * 4.0, -2.0, 2.0)];
    let lines = trace(&with_lines(backend, molecule(0.0, &atoms), 400)).lines;
    let height = |at: DVec3| at.distance(atoms[0].0).min(at.distance(atoms[1].0)) - 2.0;
    for line in &lines {
        assert!(line.sink == End::Surface && height(line.last()).abs() < 0.01, "{line:?}");
        assert!(line.last().x > 0.0 && line.midpoints().into_iter().all(|at| height(at) > -0.02));
    }
    for source in [End::Surface, End::Infinity] {
        let count = lines.iter().filter(|line| line.source == source).count();
        assert!(count.abs_diff(200) < 12, "{count} lines come from {source:?}");
    }
    let buried = trace(&request(backend, molecule(0.0, &atoms), [DVec3::X * 4.5])).lines;
    assert_eq!((buried[0].sink, buried[0].last()), (End::Surface, DVec3::X * 4.5));
}

pub fn a_site_has_its_own_lines_and_no_others(backend: Backend) {
    let atoms = [(DVec3::X * -5.0, 1.0, 2.0), (DVec3::ZERO, -1.0, 2.0), (DVec3::X * 5.0, 1.0, 2.0)];
    for medium in [Medium::Water, Medium::Vacuum] {
        let mut scene = molecule(0.0, &atoms);
        scene.solvent.medium = medium;
        let (mut job, mut seeding) = (request(backend, scene, []), Seeding::with_density(200.0));
        seeding.site = vec![1, 0, 99];
        job.seeds = Seeds::Automatic(seeding);
        let lines = trace(&job).lines;
        let is_on = |atom: usize, at: DVec3| at.distance(atoms[atom].0) < 2.6;
        let leaving = lines.iter().filter(|line| is_on(0, line.points()[0])).count();
        let arriving = lines.iter().filter(|line| is_on(1, line.last())).count();
        assert!(leaving.abs_diff(200) < 16 && arriving.abs_diff(200) < 16, "{leaving}, {arriving}");
        assert!(lines.iter().all(|line| is_on(0, line.points()[0]) || is_on(1, line.last())));
    }
}

#[test]
fn the_probe_smooths_a_crevice_and_fills_a_cavity_that_it_fits() {
    let pair =
        solve(Backend::Cpu, molecule(0.15, &[(SLANT * -2.2, 0.0, 2.0), (SLANT * 2.2, 0.0, 2.0)]));
    let neck = (3.4f64.powi(2) - 2.2f64.powi(2)).sqrt() - 1.4;
    let depth = pair
        .grid_field()
        .unwrap()
        .surface()
        .unwrap()
        .depth(SLANT.any_orthonormal_vector() * neck)
        .0;
    assert!(depth.abs() < 2e-3, "{depth}");
    for (distance, is_filled) in [(4.3, false), (4.6, true)] {
        let cage = DVec3::AXES.map(|axis| [-distance, distance].map(|it| (axis * it, 0.1, 3.0)));
        let field = solve(Backend::Cpu, molecule(0.15, cage.as_flattened()));
        assert_eq!(
            field.grid_field().unwrap().surface().unwrap().contains(DVec3::ZERO),
            !is_filled
        );
    }
}

#[test]
fn the_mesh_of_an_ion_is_its_closed_sphere() {
    let field = solve(Backend::Cpu, molecule(0.15, &[(DVec3::ZERO, 1.0, 3.0)]));
    let mesh = field.grid_field().unwrap().surface().unwrap().mesh();
    for it in &mesh.vertices {
        assert!((it.at.length() - 3.0).abs() < 0.01 && it.openness > 0.9, "{it:?}");
        assert!(it.at.normalize().dot(it.normal.as_dvec3()) > 0.999, "{it:?}");
    }
    let corners = mesh.triangles.iter().map(|it| it.map(|k| mesh.vertices[k as usize].at));
    assert_near(corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum(), 36.0 * PI, 5e-3);
    // Euler's formula.
    assert_eq!(2 * mesh.vertices.len() - mesh.triangles.len(), 4);
}

#[test]
fn units_place_and_repeated_atoms_change_nothing() {
    let energy =
        |scene| solve(Backend::Cpu, scene).grid_field().unwrap().reaction_energy().unwrap();
    let plain = energy(molecule(0.15, &[(DVec3::ZERO, 1.0, 2.0), (DVec3::X * 3.0, -0.4, 1.5)]));
    let (at, e) = (DVec3::splat(1e5), E / 1e-12);
    let atoms = [(at, 0.5 * e, 0.2), (at, 0.5 * e, 0.2), (at + DVec3::X * 0.3, -0.4 * e, 0.15)];
    let units = Units { length: LengthUnit::Nanometre, charge: ChargeUnit::Picocoulomb };
    assert_near(energy(Scene { units, ..molecule(0.15, &atoms) }), plain, 1e-3);
}

#[test]
fn a_scene_that_is_no_molecule_is_refused() {
    let ion = molecule(0.15, &[(DVec3::ZERO, 1.0, 2.0)]);
    let far_apart = molecule(0.15, &[(DVec3::ZERO, 1.0, 2.0), (DVec3::splat(1e4), 1.0, 2.0)]);
    for (scene, cause) in [
        (Scene { radii: Arc::default(), ..ion.clone() }, "radii"),
        (Scene { background_field: DVec3::X, ..ion.clone() }, "background"),
        (Scene { model: Model::TwoD, ..ion.clone() }, "3d"),
        (Scene { solvent: Solvent { salt: -1.0, ..ion.solvent }, ..ion }, "salt"),
        (far_apart, "too large"),
    ] {
        let error = Field::new(scene.into()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
