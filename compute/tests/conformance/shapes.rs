//! Lines that begin and end on rods, rings, discs and plates.

use fluxline_compute::field::{Accuracy, Field};
use fluxline_compute::lines::End::{self, Source};
use fluxline_compute::scene::SourceId;
use fluxline_compute::scene::{Form, Model, Scene, Shape};
use fluxline_compute::seed::Seeding;
use glam::DVec3;

use crate::seeding::{between, draw};
use crate::support::{Backend, collinear, request, ring, trace_exactly};

const FORMS: [Form; 4] = [
    Form::Rod { length: 1.6 },
    Form::Ring { radius: 0.7 },
    Form::Disc { radius: 0.7 },
    Form::Plate { width: 1.6, depth: 0.9 },
];

fn with_shape(scene: Scene, form: Form, q: f64, axis: DVec3) -> Scene {
    Scene { shapes: vec![Shape { form, q, at: DVec3::ZERO, axis }], ..scene }
}

pub fn lines_follow_the_field_of_each_shape(backend: Backend) {
    for (model, form) in
        [Model::ThreeD, Model::TwoD].into_iter().flat_map(|m| FORMS.map(|f| (m, f)))
    {
        let scene =
            with_shape(collinear(model, &[(3.0, 1.0)]), form, -3.0, DVec3::new(1.0, 2.0, 0.5));
        let field = Field::new(scene.clone().into()).unwrap();
        for line in trace_exactly(12, &request(backend, scene, ring(DVec3::X * 3.0, 0.01, 12))) {
            assert_eq!(line.sink, Source(SourceId::Shape(0)), "{model:?} {form:?}");
            for (at, knot) in line.points().into_iter().zip(&line.knots).rev().skip(1) {
                let direction = field.sampler(Accuracy::Exact).at(at).unwrap().field.normalize();
                assert!(
                    direction.distance(knot.tangent().as_dvec3()) < 2e-3,
                    "{model:?} {form:?} at {at}"
                );
            }
        }
    }
}

pub fn a_shape_emits_the_flux_of_its_charge(backend: Backend) {
    for (model, form) in
        [Model::ThreeD, Model::TwoD].into_iter().flat_map(|m| FORMS.map(|f| (m, f)))
    {
        let scene =
            with_shape(collinear(model, &[(2.0, -1.0)]), form, 4.0, DVec3::new(1.0, 0.6, 0.0));
        let traced = draw(backend, scene, Seeding::with_density(200.0));
        let taken = between(&traced, Source(SourceId::Shape(0)), Source(SourceId::Charge(0)));
        let escaped = between(&traced, Source(SourceId::Shape(0)), End::Infinity);
        let is_close = taken.abs_diff(200) <= 6 && escaped.abs_diff(600) <= 6;
        assert!(is_close, "{model:?} {form:?}: {taken} taken and {escaped} escaped");
        // The sink's field also crosses the inside of a tube: 200 asin(0.7 / 2) / π lines of it.
        let inside = between(&traced, Source(SourceId::Shape(0)), Source(SourceId::Shape(0)));
        let is_tube = model == Model::TwoD && matches!(form, Form::Ring { .. });
        assert!(inside.abs_diff(if is_tube { 23 } else { 0 }) <= 1, "{model:?} {form:?}: {inside}");
        assert_eq!(taken + escaped + inside, traced.lines.len(), "{model:?} {form:?}");
    }
}

pub fn a_slice_keeps_the_lines_of_a_shape_in_its_plane(backend: Backend) {
    for (axis, form) in [DVec3::X, DVec3::Z].into_iter().flat_map(|axis| FORMS.map(|f| (axis, f))) {
        let scene = with_shape(collinear(Model::Slice, &[]), form, -1.0, axis);
        let traced = draw(backend, scene, Seeding::with_density(32.0));
        assert!(traced.lines.len().abs_diff(32) <= 2, "{form:?}: {}", traced.lines.len());
        for line in &traced.lines {
            assert!(
                matches!(line.source, End::Infinity | End::Null),
                "{form:?}: {:?}",
                line.source
            );
            assert!(line.points().iter().all(|at| at.z.abs() < 1e-6), "{form:?} along {axis}");
        }
    }
}

pub fn a_capacitor_keeps_its_lines_between_its_plates(backend: Backend) {
    let form = Form::Plate { width: 4.0, depth: 4.0 };
    let plate = |q: f64| Shape { form, q, at: DVec3::Y * q * 0.1, axis: DVec3::Y };
    for model in [Model::ThreeD, Model::Slice, Model::TwoD] {
        let scene = Scene { shapes: vec![plate(1.0), plate(-1.0)], ..collinear(model, &[]) };
        let traced = draw(backend, scene, Seeding::with_density(100.0));
        assert!(
            between(&traced, Source(SourceId::Shape(0)), Source(SourceId::Shape(1))) >= 99,
            "{model:?}"
        );
        assert!(traced.lines.len() <= 102, "{model:?}: {}", traced.lines.len());
        let inner = traced.lines.iter().filter(|line| line.points()[0].y < 0.1).count();
        assert!((88..100).contains(&inner), "{model:?}: {inner} lines start on the inner face");
    }
}

pub fn a_line_that_leaves_along_the_axis_comes_back(backend: Backend) {
    let form = Form::Plate { width: 4.0, depth: 4.0 };
    let plate = |q: f64| Shape { form, q, at: DVec3::Y * q * 0.5, axis: DVec3::Y };
    let scene = Scene { shapes: vec![plate(1.0), plate(-1.0)], ..collinear(Model::TwoD, &[]) };
    let traced = draw(backend, scene, Seeding::with_density(28.0));
    assert_eq!(between(&traced, Source(SourceId::Shape(0)), End::Infinity), 1);
    assert_eq!(between(&traced, End::Infinity, Source(SourceId::Shape(1))), 1);
}

pub fn a_line_beside_one_shape_ends_on_another_across_its_way(backend: Backend) {
    let plate =
        |width, at, axis| Shape { form: Form::Plate { width, depth: 9.0 }, q: -1e-6, at, axis };
    let shapes =
        vec![plate(20.0, DVec3::ZERO, DVec3::Y), plate(1.0, DVec3::new(3.0, 0.51, 0.0), DVec3::X)];
    let scene = Scene { shapes, background_field: DVec3::X * 100.0, ..collinear(Model::TwoD, &[]) };
    let seeds = (2..22).map(|k| DVec3::new(-9.0, 0.01 * f64::from(k), 0.0));
    for line in trace_exactly(20, &request(backend, scene, seeds)) {
        assert_eq!(line.sink, Source(SourceId::Shape(1)), "line {}", line.index);
    }
}

pub fn a_line_inside_a_tube_ends_on_its_far_wall(backend: Backend) {
    let scene = Scene { background_field: DVec3::X * 100.0, ..collinear(Model::TwoD, &[]) };
    let scene = with_shape(scene, Form::Ring { radius: 0.7 }, 1.0, DVec3::Z);
    let centre = scene.shapes[0].at.with_z(0.0);
    for line in trace_exactly(24, &request(backend, scene, ring(centre, 0.6, 24))) {
        assert_eq!(line.sink, Source(SourceId::Shape(0)), "line {}", line.index);
        assert!((line.last().distance(centre) - 0.7).abs() < 1e-3, "line {}", line.index);
    }
}

/// In `2d` a disc is a solid cylinder, and a quarter of its charge lies within half its radius.
pub fn lines_start_and_end_throughout_a_solid_cylinder(backend: Backend) {
    let disc =
        |x: f64, q| Shape { form: Form::Disc { radius: 0.8 }, q, at: DVec3::X * x, axis: DVec3::Z };
    let scene =
        Scene { shapes: vec![disc(-4.0, 2.0), disc(4.0, -1.0)], ..collinear(Model::TwoD, &[]) };
    let traced = draw(backend, scene, Seeding::with_density(400.0));
    let [from, to] = [0, 1].map(|k| Source(SourceId::Shape(k)));
    let counts = [to, End::Infinity].map(|sink| between(&traced, from, sink));
    assert!(counts.iter().all(|count| count.abs_diff(400) <= 8), "{counts:?}");
    for (radius, part) in [(0.4, 0.25), (0.6, 0.5625), (0.801, 1.0)] {
        let within = |at: DVec3, x: f64| at.distance(DVec3::X * x) < radius;
        let starts = traced.lines.iter().filter(|line| within(line.points()[0], -4.0)).count();
        let ends = traced.lines.iter().filter(|line| within(line.last(), 4.0)).count();
        assert!((starts as f64 - 800.0 * part).abs() < 16.0, "{starts} start within {radius}");
        assert!((ends as f64 - 400.0 * part).abs() < 16.0, "{ends} end within {radius}");
    }
}

/// Where two opposite cylinders overlap there is no charge, and the field is uniform.
pub fn no_line_starts_or_ends_where_cylinders_cancel(backend: Backend) {
    let disc = |q: f64| Shape {
        form: Form::Disc { radius: 1.0 },
        q,
        at: DVec3::X * q * 0.2,
        axis: DVec3::Z,
    };
    let scene = Scene { shapes: vec![disc(1.0), disc(-1.0)], ..collinear(Model::TwoD, &[]) };
    let traced = draw(backend, scene, Seeding::with_density(200.0));
    assert!(traced.lines.len().abs_diff(51) <= 3, "{}", traced.lines.len());
    let is_cancelled = |at: DVec3| [-0.2, 0.2].iter().all(|&x| at.distance(DVec3::X * x) < 0.95);
    assert!(!traced.lines.iter().any(|it| is_cancelled(it.points()[0]) || is_cancelled(it.last())));
}
