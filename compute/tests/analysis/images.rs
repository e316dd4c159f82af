//! Image charges give the field that the solver finds.

use fluxline_compute::analysis::{Images, NoImages, Region, image_charges};
use fluxline_compute::field::{Accuracy, Field};
use fluxline_compute::scene::BoundaryCondition::{self, Fixed, Floating};
use fluxline_compute::scene::Model::{self, Slice, TwoD};
use fluxline_compute::scene::{Charge, Conductor, Dielectric, Geometry, Scene, Solid, SourceId};
use glam::DVec3;

use crate::{field_of, scene};

fn at(x: f64, y: f64) -> DVec3 {
    DVec3::new(x, y, 0.0)
}

fn ball(x: f64, y: f64, radius: f64) -> Solid {
    Solid::new(Geometry::Sphere { radius }, at(x, y))
}

fn plane() -> Solid {
    Solid::new(Geometry::Plane, DVec3::ZERO)
}

fn plate(x: f64, y: f64, degrees: f64) -> Solid {
    let plate = Solid::new(Geometry::Plate { width: 30.0, depth: 30.0 }, at(x, y));
    Solid { rotation: DVec3::Z * degrees, ..plate }
}

fn with_metal(
    model: Model,
    charges: &[(f64, f64, f64)],
    metal: &[(Solid, BoundaryCondition)],
) -> Scene {
    let mut scene = scene(model, charges);
    let conductor = |(solid, boundary)| Conductor { solid, boundary };
    scene.bodies.conductors = metal.iter().cloned().map(conductor).collect();
    scene
}

/// The field at a point from the images of one region and the real charges that lie in it.
fn field_by_images(
    field: &Field,
    images: &Images,
    real: &[Charge],
    permittivity: f64,
    point: DVec3,
) -> DVec3 {
    let mut charges = [real, &images.charges, &images.seen_through].concat();
    if let Some((centre, moment)) = images.dipole {
        let (half, q) = (moment.normalize() * 1e-4, moment.length() / 2e-4);
        charges.extend([1.0, -1.0].map(|sign| Charge { at: centre + half * sign, q: q * sign }));
    }
    let bare = field_of(Scene::new(field.scene().model, charges));
    let background =
        if images.region == Region::Outside { field.scene().background_field } else { DVec3::ZERO };
    bare.sampler(Accuracy::Exact).at(point).unwrap().field / permittivity + background
}

/// Checks one region, whose real charges are the scene's first `real`, and returns its images.
#[track_caller]
fn check(scene: Scene, region: Region, real: usize, points: &[DVec3], tolerance: f64) -> Images {
    let permittivity = match region {
        Region::Within(SourceId::Dielectric(k)) => {
            scene.bodies.dielectrics[k as usize].permittivity
        }
        _ => 1.0,
    };
    let field = field_of(scene);
    let all = image_charges(&field).unwrap();
    let images = all.into_iter().find(|images| images.region == region).unwrap();
    for &point in points {
        let solved = field.sampler(Accuracy::Exact).at(point).unwrap().field;
        let found =
            field_by_images(&field, &images, &field.scene().charges[..real], permittivity, point);
        assert!(found.distance(solved) < tolerance * solved.length(), "{found} is not {solved}");
    }
    images
}

#[test]
fn a_round_conductor_has_images_however_it_is_held() {
    for model in [Slice, TwoD] {
        for boundary in [Fixed(0.0), Fixed(4.0), Floating(0.5)] {
            let mut scene =
                with_metal(model, &[(2.5, 0.0, 1.0)], &[(ball(0.5, 0.0, 1.0), boundary)]);
            scene.background_field =
                if boundary == Fixed(0.0) { DVec3::ZERO } else { at(2.0, 1.0) };
            let images = check(scene, Region::Outside, 1, &[at(1.0, 1.6), at(-1.5, -0.5)], 0.005);
            let q = if model == TwoD { -1.0 } else { -0.5 };
            assert!(images.charges.contains(&Charge { at: at(1.0, 0.0), q }));
            assert!(boundary != Fixed(0.0) || images.charges.len() == 1);
        }
    }
}

#[test]
fn a_charge_in_a_cavity_has_one_image_and_another_for_the_outside() {
    for model in [Slice, TwoD] {
        let shell = Solid { wall: Some(0.3), ..ball(0.0, 0.0, 1.3) };
        let hollowed = Solid { cuts: vec![ball(-0.5, 0.0, 1.0)], ..ball(0.5, 0.0, 2.0) };
        for solid in [shell, hollowed] {
            let scene = with_metal(model, &[(0.4, 0.0, 1.0)], &[(solid, Floating(0.0))]);
            let cavity = Region::Within(SourceId::Conductor(0));
            let images = check(scene.clone(), cavity, 1, &[at(-0.4, 0.3), at(0.3, -0.6)], 0.005);
            assert!(
                images.charges.len() == 1 && images.charges[0].at.distance(at(2.5, 0.0)) < 1e-9
            );
            check(scene, Region::Outside, 0, &[at(0.0, 3.0)], 0.005);
        }
    }
}

#[test]
fn round_conductors_and_planes_reflect_each_other() {
    let points = [at(1.6, 1.2), at(-2.0, 2.5)];
    for model in [Slice, TwoD] {
        let over_plane = [(ball(0.0, 1.8, 1.0), Fixed(9.0)), (plane(), Fixed(2.0))];
        let images = check(with_metal(model, &[], &over_plane), Region::Outside, 0, &points, 0.005);
        assert!(!images.is_truncated && (model != TwoD || images.charges.len() == 2));
        let pair = [(ball(0.0, 1.0, 1.0), Fixed(9.0)), (ball(0.5, -1.5, 0.7), Floating(-1.0))];
        check(with_metal(model, &[(2.0, 3.0, 1.0)], &pair), Region::Outside, 1, &points, 0.005);
        let boss = [(ball(0.0, 0.0, 1.0), Fixed(0.0)), (plane(), Fixed(0.0))];
        let images =
            check(with_metal(model, &[(1.0, 2.0, 1.0)], &boss), Region::Outside, 1, &points, 0.005);
        assert_eq!(images.charges.len(), 3);
    }
}

#[test]
fn wide_plates_make_corners_and_parallel_planes() {
    let (charge, points) = ([(1.0, 0.6, 1.0)], [at(0.5, 1.0), at(1.7, 0.3)]);
    let corner = [(plane(), Fixed(0.0)), (plate(0.0, 15.0, 90.0), Fixed(0.0))];
    let images = check(with_metal(TwoD, &charge, &corner), Region::Outside, 1, &points, 0.01);
    assert!(images.is_approximate && images.charges.len() == 3);
    let parallel = [(plane(), Fixed(0.0)), (plate(0.0, 2.0, 0.0), Fixed(0.0))];
    assert!(
        check(with_metal(TwoD, &charge, &parallel), Region::Outside, 1, &points, 0.01).is_truncated
    );
}

#[test]
fn a_dielectric_has_images_on_both_sides() {
    let with_glass = |model, charges: &[_], solid| {
        let mut scene = scene(model, charges);
        scene.bodies.dielectrics.push(Dielectric { solid, permittivity: 3.0 });
        scene
    };
    for model in [Slice, TwoD] {
        let (above, below) = ((0.0, 1.0, 1.0), (1.0, -0.5, -2.0));
        let scene = with_glass(model, &[above, below], plane());
        let images = check(scene, Region::Outside, 1, &[at(1.0, 0.5)], 0.005);
        assert_eq!(images.charges, [Charge { at: at(0.0, -1.0), q: -0.5 }]);
        let within = Region::Within(SourceId::Dielectric(0));
        check(with_glass(model, &[below, above], plane()), within, 1, &[at(-1.0, -0.5)], 0.005);

        let mut scene = with_glass(model, &[], ball(0.0, 0.0, 1.0));
        scene.background_field = at(5.0, 0.0);
        check(scene, Region::Outside, 0, &[at(1.0, 1.0)], 0.005);
    }
    let rod = with_glass(TwoD, &[(2.0, 0.0, 1.0)], ball(0.0, 0.0, 1.0));
    check(rod, Region::Outside, 1, &[at(1.0, 1.0)], 0.005);
}

#[test]
fn a_body_that_is_no_mirror_is_named() {
    let block = Solid::new(Geometry::Box { size: DVec3::ONE }, DVec3::ZERO);
    let field = field_of(with_metal(TwoD, &[(2.0, 0.0, 1.0)], &[(block, Fixed(0.0))]));
    assert_eq!(image_charges(&field), Err(NoImages::Shape(SourceId::Conductor(0))));
}
