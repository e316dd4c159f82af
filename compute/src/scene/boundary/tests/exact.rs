//! Scenes whose areas, volumes, edges and contacts are known.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::DVec2;

use super::*;
use crate::scene::Model::{ThreeD, TwoD};
use crate::scene::{Corner, Profile};

const ORIGIN: [f64; 3] = [0.0; 3];
const METAL: Material = Material::Metal(0);
const GLASS: Material = Material::Dielectric(0);

#[track_caller]
fn assert_near(found: f64, exact: f64) {
    assert!((found - exact).abs() <= 1e-7 * exact.abs().max(1.0), "{found} is not {exact}");
}

#[track_caller]
fn interfaces(model: Model, metals: &[Solid], dielectrics: &[Solid]) -> Vec<Patch> {
    check(&scene(model, metals, dielectrics, &[])).unwrap().interfaces
}

fn walled(solid: Solid, wall: f64) -> Solid {
    Solid { wall: Some(wall), ..solid }
}

fn cut(solid: Solid, cut: Solid) -> Solid {
    Solid { cuts: vec![cut], ..solid }
}

fn plate(side: f64, height: f64) -> Solid {
    solid(Geometry::Plate { width: side, depth: side }, [0.0, height, 0.0])
}

fn profile(corners: &[(f64, f64, f64)]) -> Profile {
    let corners = corners.iter().map(|&(x, y, arc)| Corner { at: DVec2::new(x, y), arc }).collect();
    Profile { corners, is_open: false }
}

fn torus() -> Solid {
    solid(Geometry::Torus { radius: 2.0, tube_radius: 0.5 }, ORIGIN)
}

fn cone() -> Solid {
    solid(Geometry::Cone { radius: 3.0, top_radius: 0.0, height: 4.0 }, ORIGIN)
}

#[test]
fn each_shape_has_few_patches_and_its_exact_area_and_volume() {
    let stadium =
        profile(&[(-1.0, -1.0, 0.0), (1.0, -1.0, 180.0), (1.0, 1.0, 0.0), (-1.0, 1.0, -90.0)]);
    let bite = FRAC_PI_2 - 1.0;
    let capsule =
        profile(&[(0.0, -2.0, 90.0), (1.0, -1.0, 0.0), (1.0, 1.0, 90.0), (0.0, 2.0, 0.0)]);
    let cases = [
        (ball(1.0, ORIGIN), 6, 4.0 * PI, 4.0 * PI / 3.0),
        (walled(ball(2.0, ORIGIN), 1.0), 12, 20.0 * PI, 28.0 * PI / 3.0),
        (walled(ball(1.0, ORIGIN), 0.0), 6, 4.0 * PI, 0.0),
        (cuboid([1.0, 2.0, 3.0], ORIGIN), 6, 22.0, 6.0),
        (walled(cuboid([2.0; 3], ORIGIN), 0.5), 12, 30.0, 7.0),
        (cuboid([0.0, 2.0, 3.0], ORIGIN), 1, 6.0, 0.0),
        (plate(2.0, 0.0), 1, 4.0, 0.0),
        (solid(Geometry::Disc { radius: 1.0 }, ORIGIN), 4, PI, 0.0),
        (rod(1.0, 3.0, ORIGIN), 12, 8.0 * PI, 3.0 * PI),
        (walled(rod(2.0, 1.0, ORIGIN), 1.0), 16, 12.0 * PI, 3.0 * PI),
        (walled(rod(1.0, 3.0, ORIGIN), 0.0), 4, 6.0 * PI, 0.0),
        (torus(), 16, 4.0 * PI * PI, PI * PI),
        (cone(), 8, 24.0 * PI, 12.0 * PI),
        (solid(Geometry::Revolved { profile: capsule }, ORIGIN), 12, 8.0 * PI, 10.0 * PI / 3.0),
        (
            solid(Geometry::Polygon { corners: stadium, depth: 1.0 }, ORIGIN),
            17,
            2.0 * (4.0 + FRAC_PI_2 - bite) + 4.0 + PI + FRAC_PI_2 * 2.0_f64.sqrt(),
            4.0 + FRAC_PI_2 - bite,
        ),
    ];
    for (solid, count, exact_area, exact_volume) in cases {
        for rotation in [ORIGIN, [20.0, 30.0, 40.0]] {
            let patches = interfaces(ThreeD, &[turned(solid.clone(), rotation)], &[]);
            assert!(patches.len() <= count, "{} patches for {solid:?}", patches.len());
            assert_near(area(&patches, ThreeD), exact_area);
            assert_near(volume(&patches, ThreeD, METAL), exact_volume);
        }
    }
}

#[test]
fn cross_sections_are_exact() {
    let cases = [
        (ball(1.0, [0.0, 0.0, 5.0]), 4, PI),
        (walled(rod(2.0, 1.0, ORIGIN), 1.0), 8, 3.0 * PI),
        (turned(rod(1.0, 9.0, ORIGIN), [60.0, 0.0, 10.0]), 4, TAU),
        (turned(walled(rod(2.0, 3.0, ORIGIN), 0.5), [90.0, 0.0, 0.0]), 8, 3.0),
        (turned(cuboid([1.0; 3], ORIGIN), [45.0, 0.0, 0.0]), 4, 2.0_f64.sqrt()),
        (torus(), 8, FRAC_PI_2),
        (turned(torus(), [90.0, 0.0, 0.0]), 8, 4.0 * PI),
        (cone(), 3, 12.0),
        (cut(ball(2.0, ORIGIN), ball(1.0, [0.5, 0.0, 0.6])), 8, (4.0 - 0.64) * PI),
        (plate(2.0, 0.0), 1, 0.0),
    ];
    for (solid, count, exact) in cases {
        let patches = interfaces(TwoD, std::slice::from_ref(&solid), &[]);
        assert_eq!(patches.len(), count, "{solid:?}");
        assert_near(volume(&patches, TwoD, METAL), exact);
    }
}

#[test]
fn overlapping_conductors_give_their_union() {
    let across = |solid| turned(solid, [90.0, 0.0, 0.0]);
    let cases = [
        (vec![ball(1.0, ORIGIN), ball(1.0, [0.6, 0.8, 0.0])], 9.0 * PI / 4.0),
        (vec![cuboid([2.0; 3], ORIGIN), cuboid([2.0; 3], [1.0, 1.0, 0.0])], 14.0),
        (vec![cuboid([2.0; 3], ORIGIN), cuboid([2.0; 3], ORIGIN)], 8.0),
        (vec![cuboid([2.0; 3], ORIGIN), ball(1.0, [1.0; 3])], 8.0 + 7.0 * PI / 6.0),
        // Steinmetz's solid is their overlap.
        (vec![rod(1.0, 4.0, ORIGIN), across(rod(1.0, 4.0, ORIGIN))], 8.0 * PI - 16.0 / 3.0),
        // Viviani's curve crosses itself where the two are tangent.
        (
            vec![cut(ball(2.0, ORIGIN), rod(1.0, 5.0, [1.0, 0.0, 0.0]))],
            16.0 * PI / 3.0 + 64.0 / 9.0,
        ),
        (vec![rod(1.0, 2.0, ORIGIN), ball(1.0, [0.0, 0.0, 1.0])], 8.0 * PI / 3.0),
        (vec![ball(1.0, ORIGIN), plane(0.0)], TAU / 3.0),
        (vec![turned(torus(), [35.0, 10.0, 0.0]), plane(0.0)], PI * PI / 2.0),
        (vec![cut(cuboid([2.0; 3], ORIGIN), rod(0.5, 2.0, [0.2, 0.1, 0.0]))], 8.0 - FRAC_PI_2),
        (vec![cut(cone(), turned(plane(0.0), [0.0, 0.0, 90.0]))], 6.0 * PI),
    ];
    for (metals, exact) in cases {
        assert_near(volume(&interfaces(ThreeD, &metals, &[]), ThreeD, METAL), exact);
    }
}

#[test]
fn coincident_faces_give_one_patch_that_is_the_conductors() {
    let (plates, slab) = ([plate(4.0, 0.5), plate(4.0, -0.5)], cuboid([2.0, 1.0, 2.0], ORIGIN));
    for (model, count, metal, glass) in [(ThreeD, 14, 32.0, 8.0), (TwoD, 8, 8.0, 2.0)] {
        let patches = interfaces(model, &plates, std::slice::from_ref(&slab));
        let (of_glass, of_metal): (Vec<_>, Vec<_>) =
            patches.iter().partition(|it| it.body == SourceId::Dielectric(0));
        assert_eq!(patches.len(), count);
        assert_near(area(of_metal, model), metal);
        assert_near(area(of_glass, model), glass);
    }
    let coated = interfaces(ThreeD, &[ball(1.0, ORIGIN)], &[walled(ball(1.5, ORIGIN), 0.5)]);
    assert_eq!(coated.len(), 12);
    assert!(coated[..6].iter().all(|patch| (patch.front, patch.back) == (GLASS, METAL)));
    let wire = interfaces(ThreeD, &[rod(1.0, 4.0, ORIGIN)], &[walled(rod(1.5, 2.0, ORIGIN), 0.5)]);
    assert_eq!(wire.len(), 32);
    assert_near(volume(&wire, ThreeD, GLASS), 2.5 * PI);
}

#[test]
fn a_smaller_dielectric_displaces_a_larger() {
    let patches = interfaces(ThreeD, &[], &[cuboid([2.0; 3], ORIGIN), ball(0.5, [1.0, 0.0, 0.0])]);
    assert_near(volume(&patches, ThreeD, GLASS), 8.0 - PI / 12.0);
    assert_near(volume(&patches, ThreeD, Material::Dielectric(1)), PI / 6.0);
}

#[test]
fn sides_say_what_the_surface_does_there() {
    let is_right = |sign: f64| move |side| matches!(side, Side::Crease(turn) if (turn - sign * FRAC_PI_2).abs() < 1e-9);
    for (model, creases) in [(ThreeD, 24), (TwoD, 8)] {
        for hollow in [
            walled(cuboid([2.0; 3], ORIGIN), 0.5),
            cut(cuboid([2.0; 3], ORIGIN), cuboid([1.0; 3], ORIGIN)),
        ] {
            let patches = interfaces(model, &[hollow], &[]);
            assert_eq!([1.0, -1.0].map(|sign| count_sides(&patches, is_right(sign))), [creases; 2]);
        }
        let (ends, standing) =
            (if model == TwoD { 2 } else { 4 }, [cuboid([1.0; 3], [0.0, 0.5, 0.0]), plane(0.0)]);
        assert_eq!(
            count_sides(&interfaces(model, &[plate(1.0, 0.0)], &[]), |it| it == Side::Rim),
            ends
        );
        assert_eq!(
            count_sides(&interfaces(model, &standing, &[]), |it| it == Side::Junction),
            ends
        );
    }
    let capsule = interfaces(
        ThreeD,
        &[rod(1.0, 2.0, ORIGIN), ball(1.0, [0.0, 0.0, 1.0]), ball(1.0, [0.0, 0.0, -1.0])],
        &[],
    );
    assert_eq!(count_sides(&capsule, |it| !matches!(it, Side::Smooth | Side::Collapsed)), 0);
    assert_eq!(count_sides(&capsule, |it| it == Side::Collapsed), 8);
}

#[test]
fn contact_includes_tangency_but_no_gap() {
    for (gap, expected) in [(0.0, vec![[0, 1]]), (1e-6, vec![]), (-0.1, vec![[0, 1]])] {
        let above = [0.0, 1.0 + gap, 0.0];
        let flat = [
            [ball(1.0, above), plane(0.0)],
            [ball(1.0, above), ball(2.0, [0.0, -2.0, 0.0])],
            [ball(1.0, above), plate(3.0, 0.0)],
            [rod(1.0, 2.0, above), cuboid([3.0; 3], [0.3, -1.5, 0.0])],
            [cuboid([2.0; 3], above), plate(1.0, 0.0)],
            [
                turned(Solid { at: [0.0, 2.0 + gap, 0.0].into(), ..cone() }, [0.0, 0.0, 180.0]),
                plane(0.0),
            ],
            [ball(1.0, [0.0, 1.0 - gap, 0.0]), walled(ball(3.0, ORIGIN), 1.0)],
        ];
        let spatial = [
            [rod(1.0, 4.0, above), turned(rod(0.5, 4.0, [0.0, -0.5, 0.3]), [0.0, 70.0, 0.0])],
            [
                turned(Solid { at: [0.0, 1.5 + gap, 0.0].into(), ..torus() }, [30.0, 0.0, 0.0]),
                plane(0.0),
            ],
        ];
        let cases = flat.iter().flat_map(|pair| [(TwoD, pair), (ThreeD, pair)]);
        for (model, pair) in cases.chain(spatial.iter().map(|pair| (ThreeD, pair))) {
            assert_eq!(
                check(&scene(model, pair, &[], &[])).unwrap().contacts,
                expected,
                "{model:?} {pair:?}"
            );
        }
    }
    let contacts = |metals: &[Solid]| boundary(&scene(ThreeD, metals, &[], &[])).unwrap().contacts;
    assert_eq!(contacts(&[ball(2.0, ORIGIN), ball(1.0, ORIGIN)]), [[0, 1]]);
    let pierced = cut(cuboid([2.0; 3], ORIGIN), rod(0.5, 2.0, ORIGIN));
    assert!(contacts(&[pierced, rod(0.2, 5.0, ORIGIN)]).is_empty());
}

#[test]
fn a_half_space_keeps_its_whole_plane() {
    for model in [TwoD, ThreeD] {
        let patches = interfaces(model, &[ball(1.0, ORIGIN)], &[plane(0.0)]);
        let covered = patches.iter().filter(|patch| patch.front == patch.back);
        assert!(
            covered
                .clone()
                .all(|patch| (patch.body, patch.back) == (SourceId::Dielectric(0), METAL))
        );
        assert_near(area(covered, model), if model == TwoD { 2.0 } else { PI });
        assert!(
            patches.len() <= 36
                && patches.iter().any(|patch| patch.point(0.5, 0.5).length() > 2000.0)
        );
        assert_eq!(count_sides(&patches, |side| side == Side::Rim), 0);
    }
}

#[test]
fn a_space_charge_is_divided_among_materials_and_leaves_out_metal() {
    let (metals, glass) =
        ([plane(0.0), ball(0.25, [-0.5, 0.5, 0.0])], [cuboid([4.0; 3], [2.0, 0.0, 0.0])]);
    let found = check(&scene(ThreeD, &metals, &glass, &[ball(1.0, ORIGIN)])).unwrap().space_charges;
    for (material, exact) in [(GLASS, PI / 3.0), (Material::Medium, PI / 3.0 - PI / 48.0)] {
        let own = found.iter().filter(|patch| patch.back == material);
        assert_near(own.map(|patch| moments(patch, ThreeD).2.x).sum(), exact);
    }
}

#[test]
fn a_body_lost_in_rounding_is_refused() {
    let error =
        boundary(&scene(ThreeD, &[ball(1.0, ORIGIN), ball(1e-9, [1e6, 0.0, 0.0])], &[], &[]))
            .unwrap_err();
    assert!(error.to_string().starts_with("conductor 2 is too thin"), "{error}");
}
