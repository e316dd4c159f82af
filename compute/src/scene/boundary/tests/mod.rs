//! Exact areas and volumes, and the closure of every region.

mod exact;
mod meshes;
mod random;

use glam::{DMat3, DVec3};

use super::{Boundary, Material, Materials, Patch, Side, boundary};
use crate::scene::{
    BoundaryCondition, Conductor, Dielectric, Geometry, Model, Scene, Solid, SourceId, SpaceCharge,
};

/// Five-point Gauss–Legendre nodes and weights, from −1 to 1.
const GAUSS: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189_1),
    (-0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.0, 128.0 / 225.0),
    (0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.906_179_845_938_664, 0.236_926_885_056_189_1),
];

fn solid(geometry: Geometry, at: [f64; 3]) -> Solid {
    Solid::new(geometry, at.into())
}

fn ball(radius: f64, at: [f64; 3]) -> Solid {
    solid(Geometry::Sphere { radius }, at)
}

fn cuboid(size: [f64; 3], at: [f64; 3]) -> Solid {
    solid(Geometry::Box { size: size.into() }, at)
}

fn rod(radius: f64, length: f64, at: [f64; 3]) -> Solid {
    solid(Geometry::Cylinder { radius, length }, at)
}

fn plane(height: f64) -> Solid {
    solid(Geometry::Plane, [0.0, height, 0.0])
}

fn turned(solid: Solid, rotation: [f64; 3]) -> Solid {
    Solid { rotation: rotation.into(), ..solid }
}

fn scene(model: Model, metals: &[Solid], dielectrics: &[Solid], charges: &[Solid]) -> Scene {
    let mut scene = Scene::new(model, Vec::new());
    let (bodies, boundary) = (&mut scene.bodies, BoundaryCondition::Fixed(0.0));
    bodies.conductors.extend(metals.iter().cloned().map(|solid| Conductor { solid, boundary }));
    bodies
        .dielectrics
        .extend(dielectrics.iter().cloned().map(|solid| Dielectric { solid, permittivity: 2.0 }));
    bodies
        .space_charges
        .extend(charges.iter().cloned().map(|solid| SpaceCharge { solid, charge: 1.0 }));
    scene
}

/// ∂s and ∂t, the second of which in `2d` is z.
fn tangents(patch: &Patch, model: Model, s: f64, t: f64) -> [DVec3; 2] {
    let step = 1e-5_f64.min(s.min(t).min(1.0 - s).min(1.0 - t));
    let slope = |ds: f64, dt: f64| {
        (patch.point(s + ds, t + dt) - patch.point(s - ds, t - dt)) / (2.0 * step)
    };
    [slope(step, 0.0), if model == Model::TwoD { DVec3::Z } else { slope(0.0, step) }]
}

/// Integrates a function of position and area vector over a patch, adaptively.
fn integral(
    patch: &Patch,
    model: Model,
    accuracy: f64,
    f: &impl Fn(DVec3, DVec3) -> DMat3,
) -> DMat3 {
    let rule = |[s, t, size]: [f64; 3]| {
        let across = if model == Model::TwoD { &[(0.0, 2.0)][..] } else { &GAUSS };
        let nodes = GAUSS.iter().flat_map(|a| across.iter().map(move |b| (a, b)));
        let term = |(&(x, u), &(y, v)): (&(f64, f64), &(f64, f64))| {
            let (s, t) = (s + (x + 1.0) * size / 2.0, t + (y + 1.0) * size / 2.0);
            let [along, across] = tangents(patch, model, s, t);
            f(patch.point(s, t), along.cross(across)) * (u * v * size * size / 4.0)
        };
        nodes.map(term).sum::<DMat3>()
    };
    let (mut total, mut squares) = (DMat3::ZERO, vec![([0.0, 0.0, 1.0], rule([0.0, 0.0, 1.0]))]);
    while let Some(([s, t, size], rough)) = squares.pop() {
        let quarter = |k: u8| {
            [s + f64::from(k % 2) * size / 2.0, t + f64::from(k / 2) * size / 2.0, size / 2.0]
        };
        let quarters = [0, 1, 2, 3].map(quarter).map(|square| (square, rule(square)));
        let fine: DMat3 = quarters.iter().map(|it| it.1).sum();
        if fine.abs_diff_eq(rough, accuracy) || size < 1e-3 {
            total += fine;
        } else {
            squares.extend(quarters);
        }
    }
    total
}

/// The area, the area vector, and the fluxes of (x, 0, 0), (0, y, 0) and (0, 0, z).
fn moments(patch: &Patch, model: Model) -> (f64, DVec3, DVec3) {
    let all = integral(patch, model, 1e-7, &|at, area| {
        DMat3::from_cols(DVec3::X * area.length(), area, at * area)
    });
    (all.x_axis.x, all.y_axis, all.z_axis)
}

/// The area vector, and the differences between those fluxes. Both add up to zero over a closed
/// surface, and Stokes's theorem makes them quick integrals round the patch's sides.
fn rim_moments(patch: &Patch, model: Model) -> [DVec3; 2] {
    if model == Model::TwoD {
        let (_, area, fluxes) = moments(patch, model);
        return [area, DVec3::X * (fluxes.x - fluxes.y)];
    }
    let mut total = [DVec3::ZERO; 2];
    for (start, along) in [
        ([0.0, 0.0], [1.0, 0.0]),
        ([1.0, 0.0], [0.0, 1.0]),
        ([1.0, 1.0], [-1.0, 0.0]),
        ([0.0, 1.0], [0.0, -1.0]),
    ] {
        let point = |f: f64| patch.point(start[0] + along[0] * f, start[1] + along[1] * f);
        let rule = |from: f64, size: f64| {
            GAUSS.iter().fold([DVec3::ZERO; 2], |sum, (x, weight)| {
                let (f, step) = (from + (x + 1.0) * size / 2.0, 1e-4 * size);
                let [before, after] = [f - step, f + step].map(point);
                let (at, line) =
                    (before.midpoint(after), (after - before) * (weight * size / 4.0 / step));
                let products = DVec3::new(at.y * at.z, at.z * at.x, at.x * at.y);
                [sum[0] + at.cross(line) / 2.0, sum[1] + products * line]
            })
        };
        let mut parts = vec![(0.0, 1.0, rule(0.0, 1.0))];
        while let Some((from, size, rough)) = parts.pop() {
            let halves =
                [from, from + size / 2.0].map(|from| (from, size / 2.0, rule(from, size / 2.0)));
            let fine = [0, 1].map(|k| halves[0].2[k] + halves[1].2[k]);
            if size < 1e-4 || (0..2).all(|k| fine[k].abs_diff_eq(rough[k], 1e-6)) {
                total = [0, 1].map(|k| total[k] + fine[k]);
            } else {
                parts.extend(halves);
            }
        }
    }
    total
}

fn area<'a>(patches: impl IntoIterator<Item = &'a Patch>, model: Model) -> f64 {
    patches.into_iter().map(|patch| moments(patch, model).0).sum()
}

/// All metal is one region, since conductors that touch have no patches between them.
fn region(material: Material) -> Material {
    if let Material::Metal(_) = material { Material::Metal(0) } else { material }
}

/// 1 if a region is behind a patch, −1 if it is in front, and 0 if both or neither.
fn sense(patch: &Patch, material: Material) -> f64 {
    f64::from(region(patch.back) == material) - f64::from(region(patch.front) == material)
}

fn volume(patches: &[Patch], model: Model, material: Material) -> f64 {
    patches.iter().map(|patch| sense(patch, material) * moments(patch, model).2.x).sum()
}

/// Checks the materials beside each patch, and that each bounded region is closed. A ground plane
/// must be at y = 0.
fn check(scene: &Scene) -> Result<Boundary, String> {
    let (model, materials) = (scene.model, Materials::new(scene));
    let found = boundary(scene).map_err(|error| error.to_string())?;
    let is_grounded = scene.bodies.plane().is_some();
    let closure = |name: String,
                   parts: &mut dyn Iterator<Item = (f64, [DVec3; 2])>,
                   is_grounded: bool| {
        let [gap, spread] = parts
            .fold([DVec3::ZERO; 2], |sum, (sense, part)| [0, 1].map(|k| sum[k] + part[k] * sense));
        let error =
            if is_grounded { gap.with_y(0.0) } else { gap }.abs().max(spread.abs()).max_element();
        if error < 2e-5 { Ok(()) } else { Err(format!("{name} is open by {error:e}")) }
    };
    let half_space = scene.bodies.half_space().map(|index| Material::Dielectric(index as u32));
    let is_bounded = |material| material != Material::Medium && Some(material) != half_space;
    let bounding = |patch: &&Patch| {
        patch.front != patch.back && (is_bounded(patch.front) || is_bounded(patch.back))
    };
    let measured: Vec<_> = found
        .interfaces
        .iter()
        .filter(bounding)
        .map(|patch| (patch, rim_moments(patch, model)))
        .collect();
    let dielectrics = (0..scene.bodies.dielectrics.len() as u32).map(Material::Dielectric);
    for material in dielectrics.clone().chain([Material::Metal(0)]).filter(|it| is_bounded(*it)) {
        let mut parts = measured.iter().map(|(patch, moments)| (sense(patch, material), *moments));
        closure(format!("{material:?}"), &mut parts, is_grounded)?;
    }
    for body in (0..scene.bodies.space_charges.len() as u32).map(SourceId::SpaceCharge) {
        for material in dielectrics.clone().chain([Material::Medium]) {
            let own = found
                .space_charges
                .iter()
                .filter(|patch| patch.body == body && patch.back == material);
            closure(
                format!("{body} in {material:?}"),
                &mut own.map(|patch| (1.0, rim_moments(patch, model))),
                false,
            )?;
        }
    }
    for patch in &found.interfaces {
        let ([along, across], at) = (tangents(patch, model, 0.41, 0.57), patch.point(0.41, 0.57));
        let step = along.cross(across).normalize() * 2.0 * materials.tolerance;
        let sides = [at + step, at - step].map(|at| materials.at(at));
        if sides != [patch.front, patch.back] && along.length().min(across.length()) > 1e-2 {
            return Err(format!("{sides:?} are beside {patch:?} at {at}"));
        }
    }
    Ok(found)
}

fn count_sides(patches: &[Patch], test: impl Fn(Side) -> bool) -> usize {
    patches.iter().flat_map(|patch| patch.sides).filter(|side| test(*side)).count()
}
