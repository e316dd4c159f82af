//! Bodies that are meshes.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::DVec2;

use super::*;
use crate::scene::Mesh;
use crate::scene::Model::{ThreeD, TwoD};

const METAL: Material = Material::Metal(0);

/// A profile of radii and heights, from the axis round to the axis, turned about y in facets. Its
/// coordinates are rounded as a file's are.
pub fn faceted(profile: &[(f64, f64)], count: u32, at: [f64; 3]) -> Solid {
    let corner = |(radius, height): (f64, f64), k: u32| {
        let out = DVec2::from_angle(TAU * (f64::from(k % count) + 0.5) / f64::from(count)) * radius;
        DVec3::new(out.x, height, out.y).as_vec3().as_dvec3()
    };
    let mut triangles = Vec::new();
    for (ends, k) in profile.windows(2).flat_map(|ends| (0..count).map(move |k| (ends, k))) {
        let [a, b, c, d] =
            [(0, k), (0, k + 1), (1, k + 1), (1, k)].map(|(end, k)| corner(ends[end], k));
        triangles.extend([[a, b, c], [a, c, d]]);
    }
    solid(Geometry::Mesh { mesh: Arc::new(Mesh::new("test", &triangles).unwrap()), scale: 1.0 }, at)
}

pub fn prism(radius: f64, count: u32, at: [f64; 3]) -> Solid {
    faceted(&[(0.0, -1.0), (radius, -1.0), (radius, 1.0), (0.0, 1.0)], count, at)
}

pub fn globe(count: u32, at: [f64; 3]) -> Solid {
    let point = |k: u32| {
        let (sin, cos) = (PI * f64::from(k) / f64::from(count)).sin_cos();
        (if k == count { 0.0 } else { sin }, cos)
    };
    faceted(&(0..=count).map(point).collect::<Vec<_>>(), 2 * count, at)
}

fn volume_of(solid: &Solid) -> f64 {
    let Geometry::Mesh { mesh, .. } = &solid.geometry else { unreachable!() };
    mesh.volume()
}

#[test]
fn coplanar_facets_merge() {
    for (corners, count) in [(4, 6), (32, 82)] {
        let solid = turned(prism(1.0, corners, [0.0; 3]), [10.0, 20.0, 30.0]);
        let patches =
            check(&scene(ThreeD, std::slice::from_ref(&solid), &[], &[])).unwrap().interfaces;
        assert!(patches.len() <= count, "{}", patches.len());
        assert!((volume(&patches, ThreeD, METAL) - volume_of(&solid)).abs() < 1e-7);
    }
    let square = check(&scene(TwoD, &[prism(1.0, 4, [0.0; 3])], &[], &[])).unwrap().interfaces;
    assert_eq!(square.len(), 4);
}

#[test]
fn a_mesh_is_trimmed_like_any_body() {
    let half =
        scene(ThreeD, &[turned(globe(6, [0.0; 3]), [10.0, 20.0, 30.0]), plane(0.0)], &[], &[]);
    let found = check(&half).unwrap();
    assert!(
        (2.0 * volume(&found.interfaces, ThreeD, METAL) - volume_of(&globe(6, [0.0; 3]))).abs()
            < 1e-6
    );
    assert_eq!(found.contacts, [[0, 1]]);
    for seed in 0..8 {
        for model in [TwoD, ThreeD] {
            let mut mixed = random::random_scene(seed, model);
            let solid =
                if seed < 4 { globe(4, [0.5, 0.0, 0.0]) } else { prism(1.0, 6, [0.0, 1.0, 0.5]) };
            mixed.bodies.dielectrics.push(Dielectric { solid, permittivity: 3.0 });
            check(&mixed).unwrap_or_else(|error| panic!("{model:?} {seed}: {error}"));
        }
    }
}
