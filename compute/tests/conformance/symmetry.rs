//! Random symmetric scenes, whose traced lines are compared with their images.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use fluxline_compute::lines::{End, Span};
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Dielectric, Form, Geometry, Model, Scene, Shape, Solid,
};
use fluxline_compute::seed::{Seeding, SliceSpacing};
use glam::{DMat2, DVec2, DVec3};

use crate::seeding::draw;
use crate::support::Backend;
use crate::support::{Traced, TracedLine};

/// Lines are compared within this distance of the origin.
const VIEW: f64 = 5.0;

/// A rotation or a mirror about the origin, and the factor that it gives the charges.
pub type Operation = (DMat2, f64);

pub fn mirror(angle: f64) -> DMat2 {
    DMat2::from_angle(2.0 * angle) * DMat2::from_diagonal(DVec2::new(1.0, -1.0))
}

fn curve(line: &TracedLine) -> Vec<DVec2> {
    let spans = line.knots.windows(2).map(|pair| Span::between(pair[0], pair[1]));
    let points = spans.flat_map(|span| (0..=8).map(move |k| span.at(k as f32 / 8.0)));
    points.map(|at| line.frame.scene_from_local(at).truncate()).collect()
}

fn passes(curve: &[DVec2], at: DVec2, tolerance: f64) -> bool {
    curve.windows(2).any(|ends| {
        let (span, offset) = (ends[1] - ends[0], at - ends[0]);
        let along = (offset.dot(span) / span.length_squared().max(1e-30)).clamp(0.0, 1.0);
        offset.distance(span * along) < tolerance
    })
}

/// Checks that the image of each line, as far as it is in view, is one line of the figure.
#[track_caller]
pub fn assert_symmetric(traced: &Traced, matrix: DMat2, view: f64, what: &str) {
    let curves: Vec<Vec<DVec2>> = traced.lines.iter().map(curve).collect();
    for (line, curve) in traced.lines.iter().zip(&curves) {
        let seen: Vec<DVec2> = curve.iter().copied().filter(|at| at.length() < view).collect();
        let image: Vec<DVec2> =
            seen.iter().step_by(seen.len() / 7 + 1).map(|&at| matrix * at).collect();
        let is_image =
            |other: &Vec<DVec2>| image.iter().rev().all(|&at| passes(other, at, view / 200.0));
        assert!(
            curves.iter().any(is_image),
            "the line from {:?} to {:?} has no image under {matrix}: {what}",
            line.source,
            line.sink
        );
    }
}

/// A cyclic or dihedral group whose first mirror is at `angle`.
fn random_group(random: &mut Rng, angle: f64, orders: &[usize]) -> Vec<Operation> {
    let order = orders[random.usize(..orders.len())];
    let mut sign = |may_swap: bool| if may_swap && random.bool() { -1.0f64 } else { 1.0 };
    let (of_turn, of_mirror) = (sign(order.is_multiple_of(2)), sign(true));
    let turn =
        |k: usize| (DMat2::from_angle(TAU * k as f64 / order as f64), of_turn.powi(k as i32));
    let mut group: Vec<Operation> = (0..order).map(turn).collect();
    if order == 1 || random.u8(..4) > 0 {
        group.extend(
            (0..order).map(turn).map(|(turn, sign)| (turn * mirror(angle), sign * of_mirror)),
        );
    }
    group
}

/// The distinct images of a point, or none if it would have to be its own opposite.
fn orbit(group: &[Operation], at: DVec2) -> Vec<Operation> {
    let mut images: Vec<Operation> = Vec::new();
    for &(matrix, sign) in group {
        match images.iter().find(|other| (other.0 * at).distance(matrix * at) < 1e-9) {
            Some(other) if other.1 != sign => return Vec::new(),
            Some(_) => {}
            None => images.push((matrix, sign)),
        }
    }
    images
}

/// A point at about this radius: on the first mirror, or clear of them all.
fn random_place(random: &mut Rng, angle: f64, group: &[Operation], radius: f64) -> DVec2 {
    let off =
        if random.bool() { 0.0 } else { (0.3 + 0.4 * random.f64()) * TAU / group.len() as f64 };
    DVec2::from_angle(angle + off + if random.bool() { PI } else { 0.0 })
        * radius
        * (1.0 + 0.2 * random.f64())
}

fn random_charges(random: &mut Rng, angle: f64, group: &[Operation], radii: &[f64]) -> Vec<Charge> {
    let mut charges = Vec::new();
    for &radius in radii {
        let at = random_place(random, angle, group, radius);
        let q = [1.0, -1.0, 2.0, -1.5, 0.7, 1.0][random.usize(..6)];
        let image =
            |(matrix, sign): Operation| Charge { at: (matrix * at).extend(0.0), q: sign * q };
        charges.extend(orbit(group, at).into_iter().map(image));
    }
    charges
}

fn random_seeding(random: &mut Rng) -> Seeding {
    let mut seeding = match random.u8(..4) {
        0 => Seeding::default(),
        1 => Seeding::with_total(random.usize(15..90)),
        _ => Seeding::with_density(random.u8(3..14).into()),
    };
    seeding.slice_spacing =
        [None, Some(SliceSpacing::EqualAngles), Some(SliceSpacing::EqualFlux)][random.usize(..3)];
    seeding
}

/// Adds a background field along or across the first mirror, if the group allows either.
fn add_background(scene: &mut Scene, angle: f64, group: &[Operation]) {
    let allows =
        |field: &DVec2| group.iter().all(|(it, sign)| (it * field * sign).distance(*field) < 1e-9);
    let field = [angle, angle + PI / 2.0].map(DVec2::from_angle).into_iter().find(allows);
    scene.background_field = field.unwrap_or_default().extend(0.0) * 6.0;
}

fn check(backend: Backend, scene: Scene, seeding: Seeding, group: &[Operation], case: u64) {
    let what = format!("case {case}, {seeding:?}, {scene:?}");
    // A lone charge is round, and gets other mirrors than the group's.
    if scene.sources().count() + scene.bodies.len() < 2 || scene.sources().next().is_none() {
        return;
    }
    let traced = draw(backend, scene, seeding);
    assert!(!traced.lines.is_empty(), "{what}");
    group[1..].iter().for_each(|(matrix, _)| assert_symmetric(&traced, *matrix, VIEW, &what));
}

/// About one such scene in 150 has a line that only just counts as aimed at a null, so that rounding
/// decides whether each image stops. None of these does.
pub fn symmetric_charges_have_symmetric_lines(backend: Backend) {
    for case in 100..220 {
        let random = &mut Rng::with_seed(case);
        let angle = [0.0, PI / 2.0, PI / 4.0, TAU * random.f64()][random.usize(..4)];
        let group = random_group(random, angle, &[1, 1, 1, 2, 2, 2, 3, 4, 5, 6]);
        let radii = &[2.0, 0.0, 1.0, 3.0][..random.usize(1..=if group.len() > 4 { 3 } else { 4 })];
        let model = if random.bool() { Model::Slice } else { Model::TwoD };
        let mut scene = Scene::new(model, random_charges(random, angle, &group, radii));
        if random.u8(..3) == 0 && !scene.charges.is_empty() {
            add_background(&mut scene, angle, &group);
        }
        check(backend, scene, random_seeding(random), &group, case);
    }
}

pub fn symmetric_shapes_have_symmetric_lines(backend: Backend) {
    for case in 0..60 {
        let random = &mut Rng::with_seed(case);
        let angle = if random.bool() { 0.0 } else { TAU * random.f64() };
        let group = random_group(random, angle, &[1, 1, 2, 2, 3, 4]);
        let model = if random.bool() { Model::Slice } else { Model::TwoD };
        let radii = &[3.2][..random.usize(..2)];
        let mut scene = Scene::new(model, random_charges(random, angle, &group, radii));
        let form = [
            Form::Rod { length: 0.8 },
            Form::Ring { radius: 0.3 },
            Form::Disc { radius: 0.3 },
            Form::Plate { width: 0.7, depth: 1.0 },
        ][random.usize(..4)];
        let at = random_place(random, angle, &group, 1.8);
        let axis = if random.bool() { at } else { at.perp() };
        for (matrix, q) in orbit(&group, at) {
            let [at, axis] = [at, axis].map(|it| (matrix * it).extend(0.0));
            scene.shapes.push(Shape { form, q, at, axis });
        }
        check(backend, scene, random_seeding(random), &group, case);
    }
}

pub fn symmetric_bodies_have_symmetric_lines(backend: Backend) {
    for case in 0..12 {
        let random = &mut Rng::with_seed(case);
        let angle = PI / 2.0;
        let group = random_group(random, angle, &[1, 1, 2]);
        let mut scene = Scene::new(Model::TwoD, random_charges(random, angle, &group, &[2.8]));
        let at = random_place(random, angle, &group, 1.5);
        let geometry =
            [Geometry::Sphere { radius: 0.4 }, Geometry::Box { size: DVec3::splat(0.6) }];
        for (matrix, sign) in orbit(&group, at) {
            let solid = Solid::new(geometry[case as usize % 2].clone(), (matrix * at).extend(0.0));
            let boundary = BoundaryCondition::Floating(sign * (case % 4) as f64);
            match case % 3 {
                0 => scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 3.0 }),
                _ => scene.bodies.conductors.push(Conductor { solid, boundary }),
            }
        }
        if group.iter().all(|(matrix, _)| matrix.y_axis.y > 0.0) {
            let solid = Solid::new(Geometry::Plane, DVec3::Y * -4.0);
            scene
                .bodies
                .conductors
                .push(Conductor { solid, boundary: BoundaryCondition::Fixed(0.0) });
        } else if random.bool() {
            add_background(&mut scene, angle, &group);
        }
        check(backend, scene, random_seeding(random), &group, case);
    }
}

pub fn default_lines_of_symmetric_charges_miss_the_nulls(backend: Backend) {
    let row = |count: i32| (0..count).map(|k| DVec2::X * f64::from(2 * k + 1 - count)).collect();
    let polygon = |count: i32| {
        (0..count).map(move |k| DVec2::from_angle(TAU * f64::from(k) / f64::from(count)))
    };
    let grid = (0..9).map(|k| DVec2::new(f64::from(k % 3), f64::from(k / 3))).collect();
    let wheel = polygon(5).chain([DVec2::ZERO]).collect();
    let layouts: [Vec<DVec2>; 7] =
        [row(2), row(3), row(6), polygon(3).collect(), polygon(4).collect(), wheel, grid];
    for (places, model) in layouts.iter().flat_map(|it| [(it, Model::Slice), (it, Model::TwoD)]) {
        // These give 16 lines, an odd number and twice an odd number.
        for q in [1.0, 1.3, -1.125] {
            let charges = places.iter().map(|at| Charge { at: at.extend(0.0), q }).collect();
            let traced = draw(backend, Scene::new(model, charges), Seeding::default());
            let is_open = |line: &TracedLine| [line.source, line.sink].contains(&End::Infinity);
            // In a slice, a null among charges draws in a whole bundle, which leaves along z.
            let has_sink = model == Model::Slice && places.iter().any(|at| at.y != 0.0);
            assert!(has_sink || traced.lines.iter().all(is_open), "{model:?}, {q} at {places:?}");
            let each = traced.lines.len() as f64 / places.len() as f64;
            assert!(
                each.fract() == 0.0 && (each / (16.0 * q.abs()) - 1.0).abs() < 0.3,
                "{each} for {q}"
            );
        }
    }
}
