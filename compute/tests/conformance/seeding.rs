//! Automatic lines: their counts, their ends and their stability under small changes.

use std::f64::consts::TAU;

use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::run::Seeds;
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Geometry, Model, Scene, Solid, SourceId, SpaceCharge,
};
use fluxline_compute::seed::{Seeding, SliceSpacing};
use glam::{DQuat, DVec2, DVec3};

use crate::support::{Backend, Traced, TracedLine, collinear, request, trace};
use crate::symmetry::{assert_symmetric, mirror};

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
        // In space they are eight rings of equal flux, of which the last has a cosine of 7/8.
        let least = if model == Model::ThreeD { 0.87 } else { 0.9 };
        assert!(
            directions_at(&traced, 1).iter().any(|direction| direction.x > least),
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
        for pair in fans.windows(2) {
            assert_eq!((pair[0].len(), pair[1].len()), (64, 64), "{model:?}");
            assert!(
                pair[0].iter().all(|a| pair[1].iter().any(|b| a.distance(*b) < 1e-2)),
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

fn conductor(geometry: Geometry, x: f64, y: f64, boundary: BoundaryCondition) -> Conductor {
    Conductor { solid: Solid::new(geometry, DVec3::new(x, y, 0.0)), boundary }
}

pub fn lines_from_a_space_charge_are_even_far_away(backend: Backend) {
    let slab = Geometry::Box { size: DVec3::new(0.5, 2.0, 2.0) };
    let corners =
        [(0.0, 0.0), (2.0, 0.0), (2.0, 0.5), (0.6, 0.6), (0.4, 1.5)].map(DVec2::from).into();
    let bent = Geometry::Polygon { corners, depth: 1.0 };
    // The last has a sink within it, which takes a third of its lines.
    for (geometry, charge, sink) in [(&slab, 2.0, 0.0), (&bent, -2.0, 0.0), (&slab, 3.0, -1.0)] {
        let mut scene = flat(Model::TwoD, &[(0.1, 0.3, sink)]);
        let solid = Solid::new(geometry.clone(), DVec3::ZERO);
        scene.bodies.space_charges.push(SpaceCharge { solid, charge });
        let traced = draw(backend, scene, sixteen(None));
        assert_eq!(traced.lines.len() as f64, 16.0 * charge.abs());
        let far = |line: &TracedLine| match (line.source, line.sink) {
            (End::Infinity, _) => Some(line.points()[0]),
            (_, End::Infinity) => Some(line.last()),
            _ => None,
        };
        let degrees = |at: DVec3| at.truncate().to_angle().to_degrees();
        let mut angles: Vec<f64> = traced.lines.iter().filter_map(far).map(degrees).collect();
        angles.sort_by(f64::total_cmp);
        angles.push(angles[0] + 360.0);
        let gaps: Vec<f64> = angles.windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert!(gaps.iter().all(|gap| (gap - 11.25).abs() < 0.5), "{charge}: {gaps:.2?}");
    }
}

pub fn lines_start_throughout_a_space_charge_in_proportion_to_it(backend: Backend) {
    for (model, dimensions) in [(Model::TwoD, 2), (Model::Slice, 3)] {
        let mut scene = flat(model, &[]);
        let solid = Solid::new(Geometry::Sphere { radius: 1.0 }, DVec3::ZERO);
        scene.bodies.space_charges.push(SpaceCharge { solid, charge: 1.0 });
        let traced = draw(backend, scene, Seeding::with_total(800));
        for radius in [0.4, 0.7, 0.9, 1.0] {
            let inside =
                traced.lines.iter().filter(|line| line.points()[0].length() < radius).count();
            let expected = 800.0 * f64::powi(radius, dimensions);
            assert!((inside as f64 - expected).abs() < 12.0, "{model:?}: {inside} within {radius}");
        }
    }
}

pub fn each_wall_of_a_shell_has_the_lines_of_its_charge(backend: Backend) {
    for (charge, outside) in [(-5.0, 32), (0.0, 48)] {
        let mut scene = flat(Model::Slice, &[(0.3, 0.4, 3.0)]);
        let ball = Geometry::Sphere { radius: 1.0 };
        let mut shell = conductor(ball, 0.0, 0.0, BoundaryCondition::Floating(charge));
        shell.solid.wall = Some(0.15);
        scene.bodies.conductors.push(shell);
        let traced = draw(backend, scene, sixteen(None));
        let inside = between(&traced, Source(SourceId::Charge(0)), Source(SourceId::Conductor(0)));
        assert_eq!((inside, traced.lines.len() - inside), (48, outside));
    }
}

pub fn a_row_of_wires_has_enough_lines_and_none_into_a_null(backend: Backend) {
    for volts in [100.0, -100.0] {
        let (wire, plate) =
            (Geometry::Sphere { radius: 0.02 }, Geometry::Plate { width: 12.0, depth: 1.0 });
        let wires = (-2..=2)
            .map(|k| conductor(wire.clone(), k.into(), 0.0, BoundaryCondition::Fixed(volts)));
        let plates =
            [-1.5, 1.5].map(|y| conductor(plate.clone(), 0.0, y, BoundaryCondition::Fixed(0.0)));
        let mut scene = flat(Model::TwoD, &[]);
        scene.bodies.conductors = wires.chain(plates).collect();
        let traced = draw(backend, scene, Seeding::default());
        let mut to_plates = 0;
        for wire in (0..5).map(|k| Source(SourceId::Conductor(k))) {
            let plates = [5, 6].map(|k| Source(SourceId::Conductor(k)));
            let [down, up] =
                plates.map(|it| between(&traced, wire, it) + between(&traced, it, wire));
            assert!(down == up && up >= 5, "{wire:?} at {volts} V: {down} and {up}");
            to_plates += down + up;
        }
        assert_eq!(to_plates, traced.lines.len());
        for angle in [0.0, TAU / 4.0] {
            assert_symmetric(&traced, mirror(angle), 4.0, "wires");
        }
    }
}

pub fn a_slice_of_many_charges_has_its_lines_from_infinity(backend: Backend) {
    // A dipole whose positive end is a cluster. The far side of the negative one must not be blank.
    let mut random = fastrand::Rng::with_seed(3);
    let mut charges = vec![(1.0, 0.0, -99.99)];
    charges.extend((0..100).map(|_| (0.1 * random.f64() - 1.0, 0.1 * random.f64(), 1.0)));
    let traced = draw(backend, flat(Model::Slice, &charges), Seeding::with_total(2000));
    assert!(between(&traced, End::Infinity, Source(SourceId::Charge(0))) > 0);
}
