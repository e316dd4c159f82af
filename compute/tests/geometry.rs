//! Every query is checked against the others, on every shape, turned and cut at random.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec2, DVec3};

use fluxline_compute::scene::geometry::{MeshError, PlacedSolid};
use fluxline_compute::scene::{Corner, Geometry, Mesh, Model, Profile, Solid};

fn profile(points: &[(f64, f64, f64)], is_open: bool) -> Profile {
    let corners = points.iter().map(|&(x, y, arc)| Corner { at: DVec2::new(x, y), arc });
    Profile { corners: corners.collect(), is_open }
}

/// Half of its triangles face inwards.
fn cube(low: DVec3, side: f64) -> Vec<[DVec3; 3]> {
    let face = |k: usize| {
        let [out, u, v] = [0, 1, 2].map(|step| DVec3::AXES[(k / 2 + step) % 3] * side);
        let a = low + out * (k % 2) as f64;
        [[a, a + u, a + u + v], [a, a + u + v, a + v]]
    };
    (0..6).flat_map(face).collect()
}

fn mesh(triangles: &[[DVec3; 3]]) -> Geometry {
    Geometry::Mesh { mesh: Arc::new(Mesh::new("", triangles).unwrap()), scale: 0.5 }
}

/// Each with its volume.
fn shapes() -> Vec<(Geometry, f64)> {
    let revolved = |points| Geometry::Revolved { profile: profile(points, false) };
    let capsule = [(0.0, -1.0, 90.0), (0.5, -0.5, 0.0), (0.5, 0.5, 90.0), (0.0, 1.0, 0.0)];
    let washer = [(0.4, 0.3, 0.0), (1.0, 0.3, 0.0), (1.0, -0.3, 0.0), (0.4, -0.3, 0.0)];
    let keyhole = [(-1.0, -0.5, 0.0), (0.5, -0.5, 180.0), (0.5, 0.5, 0.0), (-1.0, 0.5, -180.0)];
    let hollow = [cube(DVec3::splat(-1.5), 3.0), cube(DVec3::splat(-1.0), 1.0)].concat();
    vec![
        (Geometry::Sphere { radius: 1.0 }, 4.0 / 3.0 * PI),
        (Geometry::Box { size: DVec3::new(2.0, 1.0, 1.5) }, 3.0),
        (Geometry::Cylinder { radius: 0.5, length: 2.0 }, PI / 2.0),
        (Geometry::Torus { radius: 0.8, tube_radius: 0.3 }, 2.0 * PI * PI * 0.8 * 0.09),
        (Geometry::Cone { radius: 1.0, top_radius: 0.0, height: 1.5 }, PI / 2.0),
        (revolved(&capsule), PI / 4.0 + PI / 6.0),
        (revolved(&washer), PI * 0.84 * 0.6),
        (Geometry::Polygon { corners: profile(&keyhole, false), depth: 1.2 }, 1.8),
        (mesh(&hollow), 26.0 / 8.0),
    ]
}

fn random_point(random: &mut fastrand::Rng, reach: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| reach * (2.0 * random.f64() - 1.0)))
}

/// Every shape as it is, turned by right angles and at random, and with two others cut out of it.
fn solids() -> Vec<Solid> {
    let (mut random, shapes) = (fastrand::Rng::with_seed(1), shapes());
    let mut solids = Vec::new();
    for (index, (geometry, _)) in shapes.iter().enumerate() {
        let plain = Solid::new(geometry.clone(), DVec3::ZERO);
        let (at, rotation) = (random_point(&mut random, 0.2), random_point(&mut random, 180.0));
        let turned = Solid { at, rotation, ..plain.clone() };
        let mut cut = |geometry: &Geometry| {
            let mut cut = Solid::new(geometry.clone(), random_point(&mut random, 1.2));
            cut.scale(0.5);
            Solid { rotation: random_point(&mut random, 180.0), ..cut }
        };
        let other = if index % 3 == 0 { &Geometry::Plane } else { geometry };
        let cuts = vec![cut(&shapes[(index + 4) % shapes.len()].0), cut(other)];
        solids.push(Solid { rotation: DVec3::X * 90.0, at: DVec3::Z * 0.1, ..plain.clone() });
        solids.extend([plain, Solid { cuts, ..turned.clone() }, turned]);
    }
    solids
}

#[test]
fn volumes_are_exact() {
    for (geometry, volume) in shapes() {
        let solid = Solid::new(geometry, DVec3::X);
        assert_eq!(solid.problem(Model::ThreeD), None);
        let found = PlacedSolid::new(&solid, Model::ThreeD).volume();
        assert!((found / volume - 1.0).abs() < 1e-7, "{solid:?}: {found}");
    }
    let ball = |radius, x| Solid::new(Geometry::Sphere { radius }, DVec3::X * x);
    let half = Solid::new(Geometry::Plane, DVec3::ZERO);
    for (cuts, volume, area) in [
        (vec![ball(0.4, 0.3)], 1.0 - 0.064, 0.84),
        (vec![ball(1.0, 1.0)], 11.0 / 16.0, 1.0 / 3.0 + 0.75f64.sqrt() / PI),
        (vec![half, ball(0.4, 0.3)], 0.468, 0.42),
    ] {
        let solid = Solid { cuts, ..ball(1.0, 5.0) };
        let [found, flat] =
            [Model::ThreeD, Model::TwoD].map(|it| PlacedSolid::new(&solid, it).volume());
        assert!((found / (4.0 / 3.0 * PI) - volume).abs() < 5e-5, "{found}");
        assert!((flat / PI - area).abs() < 1e-5, "{flat}");
    }
}

#[test]
fn distances_crossings_and_extents_agree() {
    let mut random = fastrand::Rng::with_seed(2);
    for solid in solids() {
        let placed = PlacedSolid::new(&solid, Model::ThreeD);
        let extent = placed.extent();
        for ray in 0..200 {
            let origin = random_point(&mut random, 1.2);
            let skew = random_point(&mut random, 1.0).normalize();
            let direction = if ray < 30 { DVec3::AXES[ray % 3] } else { skew } * 3.0;
            let mut ranges = Vec::new();
            placed.crossings(origin, direction, |from, to| ranges.push((from, to)));
            let nearest = placed.nearest(origin);
            for t in ranges.iter().flat_map(|range| [range.0, range.1]) {
                let at = origin + direction * t;
                assert!(placed.nearest(at).distance.abs() < 1e-6, "{solid:?} at {at}");
                assert!(nearest.distance.abs() <= 3.0 * t.abs() + 1e-6, "{solid:?} at {origin}");
                assert!(at.clamp(extent.min, extent.max).distance(at) < 1e-6, "{solid:?}");
            }
            for t in (-8..8).map(|k| f64::from(k) / 16.0) {
                let is_inside = ranges.iter().any(|range| (range.0..range.1).contains(&t));
                assert_eq!(placed.contains(origin + direction * t), is_inside, "{solid:?}");
            }
            let foot = origin - nearest.normal * nearest.distance;
            assert!(
                !solid.cuts.is_empty() || placed.nearest(foot).distance.abs() < 1e-9,
                "{solid:?}"
            );
        }
    }
}

#[test]
fn outlines_wind_once_round_what_is_inside() {
    let mut random = fastrand::Rng::with_seed(3);
    for (solid, model) in solids().iter().flat_map(|it| [(it, Model::Slice), (it, Model::TwoD)]) {
        let placed = PlacedSolid::new(solid, model);
        let loops = placed.outlines();
        for _ in 0..300 {
            let at = random_point(&mut random, 1.3).truncate();
            let sides =
                loops.iter().flat_map(|outline| outline.iter().zip(outline.iter().cycle().skip(1)));
            let turns =
                sides.map(|(a, b)| (a.truncate() - at).angle_to(b.truncate() - at)).sum::<f64>()
                    / (2.0 * PI);
            let distance = placed.nearest(at.extend(0.0)).distance;
            let expected = f64::from(distance < 0.0);
            assert!(
                distance.abs() < 1e-3 || (turns - expected).abs() < 1e-3,
                "{solid:?} at {at}: {turns}"
            );
        }
    }
}

#[test]
fn facets_enclose_the_volume() {
    for solid in solids() {
        let placed = PlacedSolid::new(&solid, Model::ThreeD);
        let facets = placed.faces(48, DVec3::ZERO, 1.0, 1.0).concat().concat();
        let volume: f64 =
            facets.iter().map(|it| it.size() * it.normal.dot(it.centre()) / 3.0).sum();
        assert!((volume - placed.volume()).abs() < 0.02, "{solid:?}: {volume}");
    }
}

#[test]
fn an_open_profile_is_a_sheet_with_two_faces() {
    let bowl = profile(&[(0.0, -1.0, 90.0), (1.0, 0.0, 0.0)], true);
    let solid = Solid::new(Geometry::Revolved { profile: bowl }, DVec3::ZERO);
    let placed = PlacedSolid::new(&solid, Model::ThreeD);
    assert!((placed.nearest(DVec3::NEG_Y * 0.5).distance - 0.5).abs() < 1e-6);
    assert!(placed.contains(DVec3::new(0.0, -0.6, 0.8)));
    let mut hits = Vec::new();
    placed.crossings(DVec3::NEG_Y * 0.6, DVec3::X, |from, to| hits.push(from.midpoint(to)));
    assert!(hits.len() == 2 && hits.iter().all(|t| (t.abs() - 0.8).abs() < 1e-8), "{hits:?}");
    let rims = placed.outline_facets(64, DVec3::ZERO, 1.0, 1.0);
    let length: f64 = rims.iter().flatten().map(|piece| piece.size()).sum();
    assert!(rims.len() == 1 && (length - 2.0 * PI).abs() < 1e-3, "{length}");
}

#[test]
fn a_cut_that_is_flush_with_a_face_opens_it() {
    let cuboid =
        |size: f64, y: f64| Solid::new(Geometry::Box { size: DVec3::splat(size) }, DVec3::Y * y);
    let cup = Solid { cuts: vec![cuboid(0.2, 0.9)], rotation: DVec3::Z * 30.0, ..cuboid(2.0, 0.0) };
    let (placed, up) = (PlacedSolid::new(&cup, Model::Slice), cup.scene_from_body().y_axis);
    assert_eq!(placed.outlines().iter().map(Vec::len).collect::<Vec<_>>(), [8]);
    assert!(!placed.contains(up));
    placed.crossings(DVec3::ZERO, up, |_, to| assert!((to - 0.8).abs() < 1e-6));
}

#[test]
fn a_mirror_image_must_match_cuts_and_all() {
    let is_mirrored = |geometry: &Geometry, tilt: f64, cuts: &[f64]| {
        let cut = |z: &f64| Solid::new(Geometry::Sphere { radius: 0.1 }, DVec3::new(0.3, 0.0, *z));
        let plain = Solid::new(geometry.clone(), DVec3::ZERO);
        Solid { rotation: DVec3::X * tilt, cuts: cuts.iter().map(cut).collect(), ..plain }
            .is_mirrored()
    };
    for (geometry, _) in shapes() {
        let is_lopsided = matches!(geometry, Geometry::Mesh { .. });
        let has_ends = matches!(geometry, Geometry::Cone { .. });
        assert_eq!(is_mirrored(&geometry, 0.0, &[0.0, 0.2, -0.2]), !is_lopsided, "{geometry:?}");
        assert_eq!(is_mirrored(&geometry, 90.0, &[]), !(is_lopsided || has_ends), "{geometry:?}");
        assert!(!is_mirrored(&geometry, 0.0, &[0.2]));
    }
    assert!(is_mirrored(&mesh(&cube(DVec3::new(3.0, 1.0, -1.0), 2.0)), 0.0, &[]));
    assert!(!is_mirrored(&mesh(&cube(DVec3::ZERO, 2.0)), 0.0, &[]));
}

#[test]
fn two_d_takes_a_mesh_through_its_middle() {
    let solid = Solid::new(mesh(&cube(DVec3::new(0.0, 0.0, 7.0), 4.0)), DVec3::Z);
    assert!((PlacedSolid::new(&solid, Model::TwoD).volume() - 4.0).abs() < 1e-6);
}

#[test]
fn a_mesh_that_bounds_no_solid_says_why() {
    let one = cube(DVec3::ZERO, 1.0);
    let with =
        |x, y, z, side| Mesh::new("", &[one.clone(), cube(DVec3::new(x, y, z), side)].concat());
    assert!(matches!(Mesh::new("", &one[1..]), Err(MeshError::Open(3, _))));
    assert!(matches!(with(1.0, 1.0, 0.0, 1.0), Err(MeshError::NotManifold(4, _))));
    for found in [with(0.5, 0.5, 0.5, 1.0), with(0.5, 0.0, 0.0, 1.0), with(0.2, 1.0, 0.2, 0.5)] {
        assert!(matches!(found, Err(MeshError::SelfCrossing(_))), "{found:?}");
    }
    let pushed = |at: DVec3| if at == DVec3::ONE { DVec3::new(0.3, 0.4, -1.0) } else { at };
    let pierced: Vec<_> = one.iter().map(|corners| corners.map(pushed)).collect();
    assert!(matches!(Mesh::new("", &pierced), Err(MeshError::SelfCrossing(_))));
    assert_eq!(Mesh::new("", &[[DVec3::ONE; 3]]), Err(MeshError::Empty));
    assert_eq!(Mesh::new("", &[[DVec3::NAN; 3]]), Err(MeshError::NotFinite(1)));
    assert!((with(3.0, 0.0, 0.0, 2.0).unwrap().volume() - 9.0).abs() < 1e-12);
}

#[test]
fn rounding_repeats_and_slivers_are_welded_away() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut triangles = cube(DVec3::ONE, 1.0);
    // A T-junction on one edge, closed by a triangle with no area.
    let [a, b, c] = triangles.swap_remove(0);
    let m = a.midpoint(b);
    triangles.extend([[a, m, c], [m, b, c], [a, b, m], [a, a, b], triangles[3]]);
    let exact = Mesh::new("", &triangles).unwrap();
    triangles.pop();
    triangles.as_flattened_mut().iter_mut().for_each(|at| *at += random_point(&mut random, 1e-7));
    for mesh in [exact, Mesh::new("", &triangles).unwrap()] {
        assert_eq!((mesh.vertices().len(), mesh.triangles().len()), (9, 14));
        assert!((mesh.volume() - 1.0).abs() < 1e-6);
        assert_eq!(Mesh::new("", &mesh.corners().collect::<Vec<_>>()), Ok(mesh));
    }
}

#[test]
fn a_profile_may_not_cross_itself_or_its_axis() {
    let problem = |points: &[(f64, f64, f64)]| {
        let geometry = Geometry::Revolved { profile: profile(points, false) };
        Solid::new(geometry, DVec3::ZERO).problem(Model::ThreeD).unwrap_or_default()
    };
    let square = |arc| [(1.0, 0.0, arc), (3.0, 0.0, 0.0), (3.0, 0.5, arc), (1.0, 0.5, 0.0)];
    assert_eq!(problem(&square(180.0)), "");
    assert!(problem(&square(-90.0)).contains("sides cross"));
    assert!(problem(&[(0.1, 0.0, -180.0), (0.1, 1.0, 0.0)]).contains("crosses its axis"));
    assert_eq!(problem(&[(0.0, 0.0, 180.0), (0.0, 1.0, 0.0)]), "");
}
