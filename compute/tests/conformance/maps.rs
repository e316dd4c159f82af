//! The f32 field of bodies and of many charges, against the f64 one.

use fluxline_compute::field::{Accuracy, Field, Sample};
use fluxline_compute::scene::{
    BoundaryCondition, Charge, Conductor, Dielectric, Geometry, Model, Scene, Solid, SpaceCharge,
};
use glam::DVec3;

use crate::support::{Backend, Layout, random_job};

/// A shielded cavity, a tilted dielectric and a thin shell of space charge.
fn scene(model: Model, has_plane: bool) -> Scene {
    let ball = |radius, x, wall| Solid {
        wall,
        ..Solid::new(Geometry::Sphere { radius }, DVec3::new(x, 1.5, 0.0))
    };
    let mut scene = Scene::new(model, vec![Charge { at: DVec3::new(0.1, 2.8, 0.0), q: 1.0 }]);
    let cage = Conductor {
        solid: ball(0.8, -2.0, Some(0.1)),
        boundary: BoundaryCondition::Floating(-0.4),
    };
    let plane = Conductor {
        solid: Solid::new(Geometry::Plane, DVec3::ZERO),
        boundary: BoundaryCondition::Fixed(2.0),
    };
    scene.bodies.conductors = [cage].into_iter().chain(has_plane.then_some(plane)).collect();
    let mut solid = Solid::new(Geometry::Box { size: DVec3::ONE }, DVec3::Y * 1.2);
    solid.rotation.z = 25.0;
    scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 6.0 });
    scene.bodies.space_charges.push(SpaceCharge { solid: ball(0.7, 2.0, Some(0.05)), charge: 0.5 });
    scene
}

#[test]
fn a_map_among_bodies_agrees_with_exact_samples() {
    for (model, has_plane) in [(Model::TwoD, false), (Model::TwoD, true), (Model::ThreeD, true)] {
        let field = Field::new(scene(model, has_plane).into()).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = |k: usize| {
            let spread = if k.is_multiple_of(10) { 40.0 } else { 1.0 };
            DVec3::new(7.0 * random.f64() - 3.5, 4.0 * random.f64() - 0.5, 0.0) * spread
        };
        let points: Vec<DVec3> = (0..30_000).map(&mut point).collect();
        let map = field.sampler(Accuracy::Approximate).at_many(&points);
        // Where the shell's field cancels the rest, f32 errs in proportion to half of it, in V/m.
        let (weak, mut shielded) = (6.0, 0);
        for (&at, mapped) in points.iter().zip(map).step_by(41) {
            let [exact, single] = [Accuracy::Exact, Accuracy::Interpolated]
                .map(|it| field.sampler(it).at(at).unwrap());
            for (sample, tolerance) in [(single, 5e-4), (mapped.unwrap(), 3e-3)] {
                let miss = sample.field.distance(exact.field);
                assert!(
                    miss <= tolerance * exact.field.length().max(weak),
                    "{model:?} at {at}: {sample:?}, not {exact:?}"
                );
                assert!(
                    (sample.potential - exact.potential).abs() < 10.0 * tolerance,
                    "{model:?} at {at}: {sample:?}, not {exact:?}"
                );
            }
            shielded += usize::from(
                exact.field == DVec3::ZERO && at.distance(DVec3::new(-2.0, 1.5, 0.0)) < 0.7,
            );
        }
        assert!(shielded > 10);
    }
}

#[test]
fn a_map_of_a_large_cloud_agrees_with_exact_samples() {
    for (model, layout) in [(Model::ThreeD, Layout::Cube), (Model::TwoD, Layout::Sheet)] {
        let field =
            Field::new(random_job(Backend::Cpu, model, layout, 120_000, 0).scene.clone()).unwrap();
        let mut random = fastrand::Rng::with_seed(2);
        let mut point =
            |k: usize| DVec3::from([(); 3].map(|()| random.f64() - 0.5)) * [1.0, 3.0, 12.0][k % 3];
        let points: Vec<DVec3> = (0..30_000).map(&mut point).collect();
        let map = field.sampler(Accuracy::Approximate).at_many(&points);
        let exact = field.sampler(Accuracy::Exact).at_many(&points[..300]);
        let is_close = |(mapped, exact): &(Sample, Sample)| {
            mapped.field.distance(exact.field) < 1e-3 * exact.field.length()
        };
        let close =
            map.into_iter().flatten().zip(exact.into_iter().flatten()).filter(is_close).count();
        assert!(close >= 285, "{model:?}: {close} of 300");
    }
}
