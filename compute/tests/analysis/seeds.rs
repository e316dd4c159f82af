use std::collections::HashSet;

use fluxline_compute::lines::End;
use fluxline_compute::seed::{Heading, Seed, Seeding, SeedingError, SliceSpacing, seeds};

use super::*;

fn source(field: &Field, seed: &Seed) -> Charge {
    let End::Source(SourceId::Charge(index)) = seed.origin else {
        panic!("{seed:?} is on no charge")
    };
    field.scene().charges[index as usize]
}

#[test]
fn rounding_does_not_drift() {
    let row: Vec<_> = (0..100).map(|k| (f64::from(k), f64::from(k).sqrt(), 0.1)).collect();
    for (density, lines) in [(16.0, 160), (3.0, 30), (0.5, 5)] {
        assert_eq!(seeds(&field(Model::Slice, &row), &Seeding::with_density(density)).len(), lines);
    }
    assert_eq!(seeds(&field(Model::Slice, &row[..3]), &Seeding::with_total(100)).len(), 99);
}

#[test]
fn the_density_moves_only_where_counts_forbid_symmetry() {
    let counts = |model, charges: &[(f64, f64, f64)], seeding: Seeding| {
        let seeds = seeds(&field(model, charges), &seeding);
        let on =
            |k| seeds.iter().filter(|it| it.origin == End::Source(SourceId::Charge(k))).count();
        (0..charges.len() as u32).map(on).collect::<Vec<_>>()
    };
    let row = [(-1.0, 0.0, 1.0), (0.0, 0.0, 1.0), (1.0, 0.0, 1.0)];
    let wheel = [(0.0, 0.0, 2.0), (1.0, 0.0, 1.0), (-0.5, 0.866, 1.0), (-0.5, -0.866, 1.0)];
    for model in [Model::Slice, Model::TwoD] {
        assert_eq!(counts(model, &row[..2], Seeding::with_density(7.0)), [7, 7]);
        assert_eq!(counts(model, &row, Seeding::with_density(7.2)), [8, 8, 8]);
        assert_eq!(counts(model, &row, Seeding::with_density(6.7)), [6, 6, 6]);
        assert_eq!(counts(model, &row, Seeding::with_total(100)), [34, 34, 34]);
        assert_eq!(counts(model, &wheel, Seeding::with_density(9.0)), [18, 9, 9, 9]);
        assert_eq!(counts(model, &wheel, Seeding::with_density(10.0)), [18, 9, 9, 9]);
    }
}

#[test]
fn a_faint_charge_does_not_drag_the_density_far() {
    let corner = |k: i32| (f64::from(k) * PI / 3.0).sin_cos();
    let mut wheel: Vec<_> = (0..6).map(corner).map(|(y, x)| (x, y, 1.0)).collect();
    wheel.push((0.0, 0.0, 0.06));
    assert_eq!(seeds(&field(Model::Slice, &wheel), &Seeding::with_density(16.0)).len(), 96);
    let swept =
        Scene { background_field: DVec3::X * 1e4, ..scene(Model::TwoD, &[(0.0, 0.0, 1.0)]) };
    assert_close(seeds(&field_of(swept), &Seeding::with_total(200)).len() as f64, 200.0, 2.0);
}

#[test]
fn seeds_hold_still_as_a_drag_passes_through_symmetry() {
    // The first is symmetric throughout, and the others only halfway.
    let scenes: [&dyn Fn(f64) -> Vec<_>; 4] = [
        &|by| vec![(-1.0, 0.0, 1.3), (1.0, by, 1.3)],
        &|by| vec![(-1.0, 0.0, 1.0), (by, 0.8, -1.0), (1.0, 0.0, 1.0)],
        &|by| vec![(-1.0, 0.0, 2.0), (0.4, by, 1.0), (1.5, 0.0, -1.0)],
        &|by| vec![(-1.0, 0.7, 1.0), (1.0, 0.7, -1.0), (1.0, -0.7, 1.0), (-1.0, by - 0.7, -1.0)],
    ];
    for (charges, model) in scenes.iter().flat_map(|it| [(it, Model::Slice), (it, Model::TwoD)]) {
        let directions = |step: i32| {
            let field = field(model, &charges(f64::from(step) * 0.005));
            let mut seeding = Seeding::default();
            seeding.slice_spacing = Some(SliceSpacing::EqualAngles);
            let seeds =
                seeds(&field, &seeding).into_iter().filter(|it| it.heading == Heading::Along);
            seeds.map(|it| (it.origin, (it.at - source(&field, &it).at).normalize())).collect()
        };
        let frames: Vec<Vec<(End, DVec3)>> = (-3..=3).map(directions).collect();
        for pair in frames.windows(2) {
            assert_eq!(pair[0].len(), pair[1].len(), "{model:?} {:?}", charges(0.0));
            let stays =
                |a: &(End, DVec3)| pair[1].iter().any(|b| a.0 == b.0 && a.1.distance(b.1) < 0.02);
            assert!(pair[0].iter().all(stays), "{model:?} {:?}", charges(0.0));
        }
    }
}

#[test]
fn a_symmetric_row_with_more_charges_than_lines_is_sampled() {
    let row: Vec<_> = (0..100).map(|k| (f64::from(k) - 49.5, 0.0, 1.0)).collect();
    let seeds = seeds(&field(Model::Slice, &row), &Seeding::with_total(40));
    assert_eq!(seeds.len(), 40);
    for flip in [DVec3::new(-1.0, 1.0, 1.0), DVec3::new(1.0, -1.0, 1.0)] {
        let is_image =
            |a: &Seed, b: &Seed| b.at.distance(a.at * flip) < 1e-9 && a.spread == b.spread;
        assert!(seeds.iter().all(|a| a.at.y.abs() > 1e-6 && seeds.iter().any(|b| is_image(a, b))));
    }
}

#[test]
fn every_prefix_is_a_fair_sample() {
    let field = field(Model::ThreeD, &[(0.0, 0.0, 3.0), (2.0, 0.0, 1.0)]);
    for total in [1000, 46_368, 200_000] {
        let seeds = seeds(&field, &Seeding::with_total(total));
        for prefix in [64, 300, 1000] {
            let on_first = seeds[..prefix]
                .iter()
                .filter(|seed| seed.origin == End::Source(SourceId::Charge(0)))
                .count();
            assert_close(on_first as f64, 0.75 * prefix as f64, 3.0);
            let directions =
                seeds[..prefix].iter().map(|seed| (seed.at - source(&field, seed).at).normalize());
            assert_close(directions.sum::<DVec3>().length(), 0.0, 2.5 * (prefix as f64).sqrt());
        }
    }
}

#[test]
fn many_charges_are_sampled_by_flux_in_all_directions() {
    let field = field_of(random_scene(Model::ThreeD, 30_000, 2));
    let seeds = seeds(&field, &Seeding::with_total(4000));
    assert_eq!(seeds.len(), 4000);
    let mean_size = seeds.iter().map(|seed| source(&field, seed).q.abs()).sum::<f64>() / 4000.0;
    assert_close(mean_size, 13.0 / 12.0, 0.02);
    let squares =
        seeds.iter().map(|seed| (seed.at - source(&field, seed).at).normalize().powf(2.0));
    assert!((squares.sum::<DVec3>() / 4000.0).abs_diff_eq(DVec3::splat(1.0 / 3.0), 0.02));
}

#[test]
fn seeds_lie_well_inside_the_nearest_neighbour_yet_apart_in_f32() {
    let mut charges = random_scene(Model::ThreeD, 1000, 9).charges.to_vec();
    // Close pairs across the middle, where the Z-order curve has its widest seam.
    charges.extend([DVec3::splat(-2.5), DVec3::splat(2.5)].map(|at| Charge { at, q: 1.0 }));
    for k in 0..20 {
        let at = DVec3::new(2.5 * (3f64.sqrt() - 1.0), f64::from(k) / 10.0, 0.3);
        charges.extend([-1e-3, 1e-3].map(|x| Charge { at: at + DVec3::X * x, q: 1.0 }));
    }
    let field = field_of(Scene::new(Model::ThreeD, charges.clone()));
    let (seeds, frame) = (seeds(&field, &Seeding::with_density(4.0)), field.frame());
    assert!(seeds.len() > 1000);
    for seed in &seeds {
        let own = source(&field, seed).at;
        let others = charges.iter().map(|charge| charge.at.distance(own)).filter(|&d| d > 0.0);
        assert!(seed.at.distance(own) <= others.fold(f64::MAX, f64::min) / 7.9);
        let rounded = (frame.local_from_scene(seed.at) - frame.local_from_scene(own)).normalize();
        assert_close(rounded.as_dvec3().distance((seed.at - own).normalize()), 0.0, 3e-3);
    }
    let positions: HashSet<_> =
        seeds.iter().map(|seed| seed.at.to_array().map(f64::to_bits)).collect();
    assert_eq!(positions.len(), seeds.len());
}

#[test]
fn default_counts_suit_any_scene_and_follow_the_charge() {
    let count = |scene: Scene| seeds(&field_of(scene), &Seeding::default()).len();
    let lone = |q: f64| count(scene(Model::Slice, &[(0.0, 0.0, q)]));
    assert_eq!([1.0, 2.0, -4.0, 1e-6, 2e6].map(lone), [16, 32, 64, 16, 32]);
    assert!((0..200).all(|k| (11..=104).contains(&lone(1.07f64.powi(k - 100)))));
    assert_eq!(count(scene(Model::Slice, &[(0.0, 0.0, 1.0), (1.0, 1.0, 1e-9)])), 16);
    assert!((100..=420).contains(&count(random_scene(Model::Slice, 20, 1))));
    assert!((5000..=15_000).contains(&count(random_scene(Model::ThreeD, 20_000, 1))));
}

#[test]
fn a_slice_takes_equal_flux_only_where_it_changes_a_count() {
    let choice = |charges: &[(f64, f64, f64)]| {
        let mut seeding = Seeding::default();
        seeding.resolve_spacing(&scene(Model::Slice, charges));
        seeding.slice_spacing.unwrap()
    };
    for (q, y, expected) in [
        (1.0, 0.0, SliceSpacing::EqualAngles),
        (2.0, 0.0, SliceSpacing::EqualAngles),
        (4.0, 0.0, SliceSpacing::EqualFlux),
        (4.0, -3.0, SliceSpacing::EqualFlux),
        (-4.0, 0.0, SliceSpacing::EqualAngles),
    ] {
        assert_eq!(choice(&[(-1.0, 0.0, q), (1.0, y, -1.0)]), expected, "{q}");
    }
    assert_eq!(
        choice(&[(-1.0, 0.0, 4.0), (1.0, 0.0, -1.0), (0.0, 1.0, -1.0)]),
        SliceSpacing::EqualAngles
    );
}

#[test]
fn absurd_counts_are_refused() {
    let scene = scene(Model::Slice, &[(0.0, 0.0, -1e9)]);
    assert_eq!(Seeding::with_density(16.0).validate(&scene), Err(SeedingError::TooMany(16e9)));
    assert_eq!(Seeding::with_density(-1.0).validate(&scene), Err(SeedingError::Density(-1.0)));
    assert_eq!(Seeding::default().validate(&scene), Ok(()));
}
