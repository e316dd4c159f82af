//! Automatic lines: their counts, their ends and their stability under small changes.

use std::f64::consts::TAU;

use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::run::Seeds;
use fluxline_compute::scene::SourceId;
use fluxline_compute::scene::{Charge, Model, Scene};
use fluxline_compute::seed::{Seeding, SliceSpacing};
use glam::{DQuat, DVec2, DVec3};

use crate::support::{Backend, Traced, TracedLine, collinear, request, trace};

const MODELS: [Model; 3] = [Model::ThreeD, Model::Slice, Model::TwoD];
const DIPOLE: [(f64, f64); 2] = [(-1.0, 1.0), (1.0, -1.0)];

pub fn draw(backend: Backend, scene: Scene, seeding: Seeding) -> Traced {
    let mut job = request(backend, scene, []);
    job.seeds = Seeds::Automatic(seeding);
    trace(&job)
}

pub fn between(traced: &Traced, source: End, sink: End) -> usize {
    traced.lines.iter().filter(|line| (line.source, line.sink) == (source, sink)).count()
}

fn sixteen(spacing: Option<SliceSpacing>) -> Seeding {
    let mut seeding = Seeding::with_density(16.0);
    seeding.slice_spacing = spacing;
    seeding
}

fn flat(model: Model, charges: &[(f64, f64, f64)]) -> Scene {
    Scene::new(
        model,
        charges.iter().map(|&(x, y, q)| Charge { at: DVec3::new(x, y, 0.0), q }).collect(),
    )
}

/// The directions in which lines meet a point charge.
fn directions_at(traced: &Traced, index: u32) -> Vec<DVec3> {
    let tangent = |line: &TracedLine| match (line.source, line.sink) {
        (Source(SourceId::Charge(source)), _) if source == index => Some(line.knots[0].tangent()),
        (_, Source(SourceId::Charge(sink))) if sink == index => Some(-line.knots.last()?.tangent()),
        _ => None,
    };
    traced.lines.iter().filter_map(tangent).map(|tangent| tangent.as_dvec3()).collect()
}

pub fn a_sink_takes_its_share_of_the_lines(backend: Backend) {
    for model in MODELS {
        for (q, lines) in [(2.0, 32), (4.0, 64), (3.0, 48)] {
            let traced = draw(backend, collinear(model, &[(-1.0, q), (1.0, -1.0)]), sixteen(None));
            assert_eq!(traced.lines.len(), lines, "{model:?}");
            assert_eq!(
                between(&traced, Source(SourceId::Charge(0)), Source(SourceId::Charge(1))),
                16,
                "{model:?}, {q}"
            );
            assert_eq!(
                between(&traced, Source(SourceId::Charge(0)), End::Infinity),
                lines - 16,
                "{model:?}"
            );
        }
    }
}

pub fn equal_angles_miscount_in_a_slice(backend: Backend) {
    let scene = collinear(Model::Slice, &[(-1.0, 4.0), (1.0, -1.0)]);
    let traced = draw(backend, scene, sixteen(Some(SliceSpacing::EqualAngles)));
    assert_eq!(between(&traced, Source(SourceId::Charge(0)), Source(SourceId::Charge(1))), 22);
}

pub fn lines_from_infinity_are_traced_once(backend: Backend) {
    for model in MODELS {
        let traced = draw(backend, collinear(model, &[(-1.0, 1.0), (1.0, -2.0)]), sixteen(None));
        assert_eq!(
            between(&traced, Source(SourceId::Charge(0)), Source(SourceId::Charge(1))),
            16,
            "{model:?}"
        );
        assert_eq!(between(&traced, End::Infinity, Source(SourceId::Charge(1))), 16, "{model:?}");
        assert_eq!(traced.seeds.len(), 32, "{model:?}");
        assert!(
            directions_at(&traced, 1).iter().any(|direction| direction.x > 0.9),
            "the far side is blank"
        );
    }
}

pub fn a_neutral_cross_has_open_lines_only_in_a_slice(backend: Backend) {
    for (model, sign) in MODELS.into_iter().flat_map(|model| [(model, 1.0), (model, -1.0)]) {
        let arms = [(2.0, 0.0), (-2.0, 0.0), (0.0, 2.0), (0.0, -2.0)].map(|(x, y)| (x, y, sign));
        let scene = flat(model, &[&arms[..], &[(0.0, 0.0, -4.0 * sign)]].concat());
        let traced = draw(backend, scene, Seeding::with_density(64.0));
        assert_eq!(traced.lines.len(), 256, "{model:?}");
        let is_open = |line: &&TracedLine| [line.source, line.sink].contains(&End::Infinity);
        let share = traced.lines.iter().filter(is_open).count() as f64 / 256.0;
        let expected = if model == Model::Slice { 0.25 } else { 0.0 };
        assert!((share - expected).abs() < 0.035, "{model:?}: {share}");
    }
}

pub fn lines_that_the_bounds_cut_come_back(backend: Backend) {
    for model in MODELS {
        let traced = draw(backend, collinear(model, &DIPOLE), Seeding::with_total(20_000));
        assert!(traced.lines.len() >= 20_000, "{model:?}: {}", traced.lines.len());
        let out = between(&traced, Source(SourceId::Charge(0)), End::Infinity);
        let back = between(&traced, End::Infinity, Source(SourceId::Charge(1)));
        assert!(out > 0 && out.abs_diff(back) <= 2, "{model:?}: {out} left and {back} came back");
        assert!(traced.seeds.len() <= traced.lines.len() + 200, "{model:?}: needless seeds");
    }
}

pub fn counts_follow_charge_in_a_random_scene(backend: Backend) {
    let mut random = fastrand::Rng::with_seed(5);
    let mut place = || 4.0 * random.f64();
    let charges: Vec<_> =
        (0..20).map(|k| (place(), place(), if k < 10 { 1.0 } else { -1.0 })).collect();
    for (model, density, tolerance) in [(Model::TwoD, 16, 1), (Model::ThreeD, 400, 12)] {
        let traced = draw(backend, flat(model, &charges), Seeding::with_density(density as f64));
        for index in 0..20 {
            let count = directions_at(&traced, index).len();
            assert!(
                count.abs_diff(density) <= tolerance,
                "{model:?}: charge {index} has {count} lines"
            );
        }
    }
}

pub fn charges_that_cancel_have_no_lines(backend: Backend) {
    let cancelling = [0.1, 0.2, 1.0, -0.3, -0.5, -0.5].map(|q| (0.5, q));
    for model in MODELS {
        assert!(draw(backend, collinear(model, &cancelling), Seeding::default()).lines.is_empty());
        assert!(draw(backend, collinear(model, &[]), Seeding::default()).lines.is_empty());
        let merged = collinear(model, &[(-1.0, -1.0), (-1.0, 2.0), (1.0, -1.0)]);
        let traced = draw(backend, merged, sixteen(None));
        assert_eq!(
            between(&traced, Source(SourceId::Charge(1)), Source(SourceId::Charge(2))),
            16,
            "{model:?}"
        );
        assert_eq!(traced.lines.len(), 16);
    }
}

pub fn scale_and_offset_change_nothing(backend: Backend) {
    for model in MODELS {
        let picture = |length: f64, offset: f64, size: f64| {
            let scene = collinear(model, &DIPOLE.map(|(x, q)| (x * length + offset, q * size)));
            let traced = draw(backend, scene, Seeding::default());
            assert_eq!(
                between(&traced, Source(SourceId::Charge(0)), Source(SourceId::Charge(1))),
                traced.lines.len()
            );
            directions_at(&traced, 1)
        };
        let plain = picture(1.0, 0.0, 1.0);
        assert!(plain.len() >= 16);
        for (length, offset, size) in
            [(1e-10, 0.0, 1.0), (1.0, 1e6, 1.0), (1.0, 0.0, 1e6), (1.0, 0.0, 1e-6)]
        {
            let other = picture(length, offset, size);
            assert_eq!(other.len(), plain.len());
            assert!(plain.iter().zip(other).all(|(a, b)| a.distance(b) < 0.02), "{model:?}");
        }
    }
}

pub fn a_background_alone_has_evenly_spaced_lines(backend: Backend) {
    let direction = DVec3::new(3.0, 4.0, 0.0) / 5.0;
    for (model, magnitude) in MODELS.into_iter().zip([1e-3, 1.0, 1e7]) {
        let scene = Scene { background_field: direction * magnitude, ..collinear(model, &[]) };
        let traced = draw(backend, scene, sixteen(None));
        assert_eq!(between(&traced, End::Infinity, End::Infinity), traced.lines.len());
        assert!((20..200).contains(&traced.lines.len()), "{model:?}: {}", traced.lines.len());
        let across: Vec<DVec3> =
            traced.lines.iter().map(|line| line.points()[0].reject_from(direction)).collect();
        let gap = |at: &DVec3| {
            across
                .iter()
                .map(|other| other.distance(*at))
                .filter(|&d| d > 0.0)
                .fold(f64::INFINITY, f64::min)
        };
        assert!(
            across.iter().all(|at| (gap(at) / gap(&across[0]) - 1.0).abs() < 1e-2),
            "{model:?}"
        );
    }
}

pub fn charges_keep_their_line_counts_in_a_background_field(backend: Backend) {
    for model in MODELS {
        let scene = Scene {
            background_field: DVec3::X * 20.0,
            ..collinear(model, &[(-2.0, -1.0), (2.0, 1.0)])
        };
        let traced = draw(backend, scene, Seeding::with_density(40.0));
        let (taken, given) = (directions_at(&traced, 0).len(), directions_at(&traced, 1).len());
        let tolerance = if model == Model::TwoD { 0 } else { 8 };
        assert!(given == 40 && taken.abs_diff(40) <= tolerance, "{model:?}: {taken} and {given}");
    }
}

pub fn a_symmetric_scene_has_a_symmetric_figure(backend: Backend) {
    let corner = |k: f64| DVec2::from_angle(k * TAU / 3.0);
    let triangle = [0.0, 1.0, 2.0].map(|k| (corner(k).x, corner(k).y, 1.0));
    let kite = [(0.0, 1.0, 1.0), (0.0, -1.0, 1.0), (2.0, 0.0, -1.0), (-0.7, 0.0, 2.0)];
    for (model, charges) in
        [Model::Slice, Model::TwoD].into_iter().flat_map(|m| [(m, &triangle[..]), (m, &kite)])
    {
        // The mirror is the x axis, turned to no special angle.
        let turn = DQuat::from_rotation_z(0.4);
        let mut scene = flat(model, charges);
        scene.charges = scene
            .charges
            .iter()
            .map(|c| Charge { at: turn * c.at, ..*c })
            .collect::<Vec<_>>()
            .into();
        let traced = draw(backend, scene, sixteen(None));
        let starts: Vec<DVec3> =
            traced.lines.iter().map(|line| turn.inverse() * line.points()[0]).collect();
        let positive_charge: f64 = charges.iter().map(|charge| charge.2.max(0.0)).sum();
        assert_eq!(starts.len(), 16 * positive_charge as usize, "{model:?}");
        for start in &starts {
            let has_mirror_image =
                starts.iter().any(|other| other.distance(start.with_y(-start.y)) < 1e-5);
            assert!(has_mirror_image, "{model:?}: {start} has no mirror image");
        }
    }
}

pub fn seed_directions_vary_smoothly_during_a_drag(backend: Backend) {
    for (model, spacing) in MODELS
        .into_iter()
        .flat_map(|m| [(m, SliceSpacing::EqualAngles), (m, SliceSpacing::EqualFlux)])
    {
        let fan = |y: f64| {
            let scene = flat(model, &[(-1.0, 0.0, 4.0), (1.0, 0.0, -1.0), (2.0, y, -1.0)]);
            directions_at(&draw(backend, scene, sixteen(Some(spacing))), 0)
        };
        let fans = [-0.02, -0.01, 0.0, 0.01, 0.02].map(fan);
        let allowed = if model == Model::ThreeD { 1e-3 } else { 1e-2 };
        for pair in fans.windows(2) {
            assert_eq!((pair[0].len(), pair[1].len()), (64, 64), "{model:?}");
            assert!(
                pair[0].iter().all(|a| pair[1].iter().any(|b| a.distance(*b) < allowed)),
                "{model:?}"
            );
        }
    }
}

pub fn a_pinned_line_runs_both_ways(backend: Backend) {
    let pin = DVec3::new(0.2, 0.7, 0.0);
    let mut seeding = Seeding::with_total(0);
    seeding.pinned = vec![pin, DVec3::X];
    let traced = draw(backend, collinear(Model::Slice, &DIPOLE), seeding);
    let ends: Vec<_> = traced.lines.iter().map(|line| (line.source, line.sink)).collect();
    assert_eq!(
        ends,
        [(Source(SourceId::Charge(0)), End::Seed), (End::Seed, Source(SourceId::Charge(1)))]
    );
    assert!(traced.lines[0].last().distance(pin) < 1e-6);
}

pub fn a_line_from_a_pair_tends_to_sixty_degrees(backend: Backend) {
    let scene = collinear(Model::Slice, &[(-1.0, 1.0), (1.0, 1.0)]);
    let traced = trace(&request(backend, scene, [DVec3::new(1.0, 1e-3, 0.0)]));
    let heading = traced.lines[0].knots.last().unwrap().tangent();
    assert!((heading.truncate().to_angle().to_degrees() - 60.0).abs() < 0.05, "{heading}");
}
