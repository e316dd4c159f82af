//! Seeded scenes of mixed, overlapping bodies.

use fastrand::Rng;
use glam::DVec2;

use super::*;
use crate::scene::{Corner, Profile};

/// Round numbers make faces coincide and touch, as people's scenes do.
struct Dice {
    rng: Rng,
    is_round: bool,
}

impl Dice {
    fn number(&mut self, low: f64, high: f64, grain: f64) -> f64 {
        let number = low + (high - low) * self.rng.f64();
        if self.is_round { (number / grain).round() * grain } else { number }
    }

    fn size(&mut self) -> f64 {
        self.number(0.4, 1.6, 0.5)
    }

    fn outline(&mut self, is_open: bool) -> Profile {
        let (a, b, arc) = (self.size(), self.size(), [0.0, 90.0, 45.0][self.rng.usize(..3)]);
        let corners = [
            (0.0, -b, 0.0),
            (a, -b, -arc / 2.0),
            (a + 0.5, 0.0, arc),
            (0.5, b, 0.0),
            (0.0, b, 0.0),
        ];
        let corners = corners.map(|(x, y, arc)| Corner { at: DVec2::new(x, y), arc });
        Profile { corners: corners[..if is_open { 4 } else { 5 }].to_vec(), is_open }
    }

    fn solid(&mut self, may_be_sheet: bool, may_be_cut: bool) -> Solid {
        let (a, b, c) = (self.size(), self.size(), self.size());
        let geometry = match self.rng.u8(..if may_be_sheet { 13 } else { 10 }) {
            0 | 1 => Geometry::Sphere { radius: a },
            2 | 3 => Geometry::Box { size: DVec3::new(a, b, c) * 2.0 },
            4 | 5 => Geometry::Cylinder { radius: a, length: b * 2.0 },
            6 => Geometry::Torus { radius: a + 0.5, tube_radius: 0.5 },
            7 => Geometry::Cone {
                radius: a,
                top_radius: if self.rng.bool() { 0.0 } else { b },
                height: c * 2.0,
            },
            8 => Geometry::Polygon { corners: self.outline(false), depth: a * 2.0 },
            9 => Geometry::Revolved { profile: self.outline(false) },
            10 => Geometry::Revolved { profile: self.outline(true) },
            11 => Geometry::Plate { width: a * 2.0, depth: b * 2.0 },
            _ => Geometry::Disc { radius: a },
        };
        let mut solid = solid(geometry, [(); 3].map(|()| self.number(-1.0, 1.0, 0.5)));
        let grain = if self.rng.u8(..4) == 0 { 45.0 } else { 90.0 };
        solid.rotation = [(); 3]
            .map(|()| if self.rng.bool() { self.number(0.0, 360.0, grain) } else { 0.0 })
            .into();
        if solid.geometry.max_wall().is_some() && self.rng.u8(..4) == 0 {
            solid.wall = Some(if may_be_sheet && self.rng.bool() { 0.0 } else { 0.25 });
        }
        if may_be_cut && self.rng.u8(..4) == 0 {
            solid.cuts.push(self.solid(false, false));
        }
        solid
    }
}

pub fn random_scene(seed: u64, model: Model) -> Scene {
    let mut dice = Dice { rng: Rng::with_seed(seed), is_round: seed.is_multiple_of(2) };
    loop {
        let mut kinds = [Vec::new(), Vec::new(), Vec::new()];
        for _ in 0..dice.rng.usize(2..5) {
            let kind = [0, 0, 0, 1, 1, 1, 2][dice.rng.usize(..7)];
            kinds[kind].push(dice.solid(kind == 0, true));
        }
        if dice.rng.u8(..4) == 0 {
            kinds[0].push(plane(0.0));
        }
        if dice.rng.u8(..6) == 0 {
            kinds[1].push(turned(
                plane(dice.number(-1.0, 1.0, 0.5)),
                [0.0, 0.0, dice.number(-60.0, 60.0, 90.0)],
            ));
        }
        let scene = scene(model, &kinds[0], &kinds[1], &kinds[2]);
        if scene.validate().is_ok() {
            return scene;
        }
    }
}

#[test]
fn every_region_of_a_random_scene_is_closed() {
    for (model, count) in [(Model::TwoD, 200), (Model::ThreeD, 24)] {
        for seed in 0..count {
            check(&random_scene(seed, model))
                .unwrap_or_else(|error| panic!("{model:?} {seed}: {error}"));
        }
    }
}

#[test]
fn the_solid_angle_of_the_metal_tells_inside_from_outside() {
    for seed in 100..112 {
        let (scene, mut rng) = (random_scene(seed, Model::ThreeD), Rng::with_seed(seed));
        let (materials, patches) = (Materials::new(&scene), boundary(&scene).unwrap().interfaces);
        let at = DVec3::new(rng.f64() - 0.5, rng.f64(), rng.f64() - 0.5);
        // The patches' images close a body that stands on the ground plane.
        let mut points = vec![at];
        points.extend(scene.bodies.plane().map(|_| at.with_y(-at.y)));
        let kernel = |on: DVec3, area: DVec3| {
            DMat3::IDENTITY
                * points
                    .iter()
                    .map(|at| (on - at).dot(area) / on.distance(*at).powi(3))
                    .sum::<f64>()
        };
        let senses = patches
            .iter()
            .map(|patch| (patch, sense(patch, Material::Metal(0))))
            .filter(|it| it.1 != 0.0);
        let angle: f64 = senses
            .map(|(patch, sense)| sense * integral(patch, scene.model, 1e-4, &kernel).x_axis.x)
            .sum();
        let inside = f64::from(region(materials.at(at)) == Material::Metal(0));
        assert!((angle / scene.model.solid_angle() - inside).abs() < 1e-3, "{seed}: {angle}");
    }
}

#[test]
fn patches_are_nearly_square_and_flag_every_edge() {
    let (mut skewed, mut count) = (0, 0);
    for seed in 200..224 {
        let scene = random_scene(seed, Model::ThreeD);
        let materials = Materials::new(&scene);
        for patch in boundary(&scene).unwrap().interfaces {
            for (side, (s, t)) in
                [(0.0, 0.43), (1.0, 0.43), (0.43, 0.0), (0.43, 1.0)].into_iter().enumerate()
            {
                let [along, across] =
                    tangents(&patch, scene.model, 0.001 + 0.998 * s, 0.001 + 0.998 * t);
                skewed += usize::from(along.normalize().dot(across.normalize()).abs() > 0.8);
                count += 1;
                if patch.sides[side] != Side::Smooth || patch.front == patch.back {
                    continue;
                }
                // Beyond a smooth side, the same two materials lie on either side of its tangent.
                let normal = along.cross(across).normalize();
                let onward =
                    if side < 2 { across.cross(normal) } else { normal.cross(along) }.normalize();
                let beyond = patch.point(s, t) + onward * if side % 2 == 0 { -1e-7 } else { 1e-7 };
                let beside = [2e-8, -2e-8].map(|by| region(materials.at(beyond + normal * by)));
                let is_narrow = along.length().min(across.length()) < 1e-3;
                assert!(
                    is_narrow || beside == [patch.front, patch.back].map(region),
                    "{seed}: {side} {beyond} {patch:?}"
                );
            }
        }
    }
    assert!(skewed * 1000 < count, "{skewed} of {count}");
}
