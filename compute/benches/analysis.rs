//! Times seeding and each kind of analysis: `cargo bench -p fluxline-compute --bench analysis`.

use std::hint::black_box;
use std::time::Instant;

use fluxline_compute::analysis::{self, Effort, Enclosure, Grid, MapSampler, Particle, Plane};
use fluxline_compute::field::Field;
use fluxline_compute::run::Cancel;
use fluxline_compute::scene::{Charge, Form, Model, Scene, Shape, SourceId};
use fluxline_compute::seed::{Seeding, seeds};
use glam::DVec3;

fn main() {
    let (dipole, classroom) = (random_charges(Model::ThreeD, 2), random_charges(Model::Slice, 20));
    let (molecule, million) =
        (random_charges(Model::ThreeD, 16_000), random_charges(Model::ThreeD, 1_000_000));
    let (default, many) = (Seeding::default(), Seeding::with_total(1_000_000));
    time("default seeds, 20 charges", || seeds(&classroom, &default));
    time("default seeds, two plates", {
        let plates = plates();
        move || seeds(&plates, &Seeding::default())
    });
    time("default seeds, 16,000 charges", || seeds(&molecule, &default));
    time("default seeds, a million charges", || seeds(&million, &default));
    time("a million seeds, 2 charges", || seeds(&dipole, &many));
    time("a million seeds, 16,000 charges", || seeds(&molecule, &many));
    time("a million seeds, a million charges", || seeds(&million, &many));

    let (origin, step) = (DVec3::new(-3.84, -2.16, 0.0), 0.02);
    let plane =
        Plane { origin, step_u: DVec3::X * step, step_v: DVec3::Y * step, columns: 385, rows: 217 };
    let grid = Grid::sample(&classroom, plane);
    time("385 × 217 grid, 20 charges", || Grid::sample(&classroom, plane));
    let sampler = MapSampler::new(&classroom, grid.potential.len());
    time("its contours", || analysis::equipotentials(&sampler, &grid, &grid.levels(20)));
    time("nulls, 20 charges", || analysis::nulls(&classroom));
    let nulls = analysis::nulls(&classroom);
    time("their separatrices", || analysis::separatrices(&classroom, &nulls));
    let cancel = Cancel::new();
    time("flux fractions, 20 charges", || {
        analysis::flux_fractions(&classroom, SourceId::Charge(0), &cancel)
    });
    time("flux fractions, 16,000 charges", || {
        analysis::flux_fractions(&molecule, SourceId::Charge(0), &cancel)
    });
    time("energy, 16,000 charges", || analysis::energy(&molecule, &cancel));

    let sphere = Enclosure::Sphere { at: DVec3::ZERO, radius: 0.8 };
    let cuboid = Enclosure::Box { at: DVec3::ZERO, size: DVec3::splat(1.4) };
    let plates = plates();
    for (name, field) in [
        ("20 charges", &classroom),
        ("two plates", &plates),
        ("16,000 charges", &molecule),
        ("a million charges", &million),
    ] {
        time(&format!("Gaussian sphere, {name}"), || analysis::gauss(field, &sphere));
        time(&format!("Gaussian box, {name}"), || analysis::gauss(field, &cuboid));
    }
    let particle = Particle { at: DVec3::X * 2.0, velocity: DVec3::Y, q: 1.0, mass: 1e-9 };
    time("a trajectory of 5 s, 20 charges", || {
        particle.trajectory(&classroom, 5.0, Effort::Full(&cancel))
    });
}

/// Prints the best of several runs.
fn time<T>(name: &str, work: impl Fn() -> T) {
    let once = |_| {
        let began = Instant::now();
        let output = black_box(work());
        let took = began.elapsed();
        drop(output);
        took
    };
    let best = (0..5).map(once).min().unwrap_or_default();
    println!("{name:40}{:9.2} ms", best.as_secs_f64() * 1e3);
}

/// Charges of alternating sign at random in a cube of side 2, or a square.
fn random_charges(model: Model, count: usize) -> Field {
    let mut random = fastrand::Rng::with_seed(1);
    let charge = |index: usize| {
        let at = DVec3::from_array([(); 3].map(|()| 2.0 * random.f64() - 1.0));
        let q = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
        Charge { at: if model == Model::ThreeD { at } else { at.with_z(0.0) }, q }
    };
    field_of(Scene::new(model, (0..count).map(charge).collect()))
}

fn plates() -> Field {
    let form = Form::Plate { width: 2.0, depth: 2.0 };
    let plate = |q: f64| Shape { form, q, at: DVec3::Y * q * 0.3, axis: DVec3::Y };
    field_of(Scene { shapes: vec![plate(1.0), plate(-1.0)], ..Scene::default() })
}

fn field_of(scene: Scene) -> Field {
    Field::new(scene.into()).expect("the scenes here are valid")
}
