//! The outline and the handles of a solid in the scene's coordinates, be it a body or a cut.

use compute::scene::geometry::PlacedSolid;
use compute::scene::{Corner, Geometry, Model, Profile, Scene, Side, Solid};
use glam::{DVec2, DVec3};

use super::kind::{Outline, placed};

/// The rotation handle's distance from the middle, in the body's own half widths.
const ROTATION_ARM: f64 = 1.3;
/// A dragged angle snaps to whole degrees, and from this near to a multiple of 45°.
const SNAP_DEGREES: f64 = 2.5;

/// What dragging a handle of a body or a cut does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Sets the size along one of the body's own axes.
    Size(usize),
    /// Sets a torus's tube or a cone's top.
    SecondRadius,
    /// Moves the profile's point with this index.
    Point(usize),
    /// Bends the side that leaves that point.
    Bend(usize),
    /// Turns it about z.
    Rotate,
}

pub(super) fn middle(solid: &Solid) -> DVec3 {
    solid.at + solid.to_middle()
}

/// Makes a change that leaves its middle in place.
pub fn about_middle(solid: &mut Solid, change: impl FnOnce(&mut Solid)) {
    let (at, before) = (solid.at, solid.to_middle());
    change(solid);
    solid.at = at + (before - solid.to_middle());
}

/// Without its cuts, which have outlines of their own, and with its middle at the origin.
fn centred(solid: &Solid, model: Model) -> PlacedSolid {
    let plain = Solid::new(solid.geometry.clone(), -solid.to_middle());
    PlacedSolid::new(&Solid { rotation: solid.rotation, wall: solid.wall, ..plain }, model)
}

/// No part of it is further from its middle.
pub(super) fn reach(solid: &Solid) -> Option<f64> {
    let extent = centred(solid, Model::ThreeD).extent();
    (solid.geometry != Geometry::Plane).then(|| extent.max.max(-extent.min).length())
}

/// Its cross-section through its own middle, and in space the other two as well. A plane is a line
/// that reaches this far.
pub(super) fn outline(solid: &Solid, scene: &Scene, far: impl FnOnce() -> f64) -> Outline {
    let at = scene.place(middle(solid));
    if solid.geometry == Geometry::Plane {
        let along = solid.scene_from_body().x_axis * far();
        let line = (-20..=20).map(|k| at + along * f64::from(k) / 20.0).collect();
        return Outline { curves: vec![line], solid: false };
    }
    let closed = |corners: Vec<DVec3>| {
        corners.iter().chain(corners.first()).map(|corner| at + corner).collect()
    };
    let shape = centred(solid, scene.model);
    let curves = if scene.model == Model::ThreeD { shape.wireframe() } else { shape.outlines() };
    Outline { curves: curves.into_iter().map(closed).collect(), solid: solid.wall.is_none() }
}

pub(super) fn handles(solid: &Solid, model: Model) -> Vec<DVec3> {
    let place = |offset: DVec3| placed(middle(solid), model) + solid.scene_from_body() * offset;
    local_handles(solid, model).into_iter().map(|(_, offset)| place(offset)).collect()
}

/// The middle stays put. The result may be invalid.
pub(super) fn dragged(solid: &Solid, handle: usize, to: DVec3, model: Model) -> Solid {
    let mut solid = solid.clone();
    let Some(&(role, offset)) = local_handles(&solid, model).get(handle) else { return solid };
    let (drag, rotation) = (to - placed(middle(&solid), model), solid.scene_from_body());
    let local = rotation.transpose() * drag;
    about_middle(&mut solid, |solid| match (role, &mut solid.geometry) {
        (Role::Rotate, _) => {
            let turn = drag.truncate().to_angle() - (rotation * offset).truncate().to_angle();
            let degrees = solid.rotation.z + turn.to_degrees();
            solid.rotation.z = snapped((degrees + 180.0).rem_euclid(360.0) - 180.0, SNAP_DEGREES);
        }
        (Role::Point(k), Geometry::Revolved { profile }) => {
            // Near the axis it goes onto the axis, since a pinhole is never what is meant.
            let radius = if local.x < 0.02 * profile.reach() { 0.0 } else { local.x };
            profile.corners[k].at = DVec2::new(radius, local.y);
        }
        (Role::Point(k), Geometry::Polygon { corners, .. }) => {
            corners.corners[k].at = local.truncate()
        }
        (
            Role::Bend(k),
            Geometry::Polygon { corners: profile, .. } | Geometry::Revolved { profile },
        ) => {
            let Side { from, to, .. } = profile.side(k);
            let turn = Side::through(from, local.truncate(), to).turn;
            profile.corners[k].arc = snapped(turn.to_degrees(), 3.0 * SNAP_DEGREES);
        }
        (Role::SecondRadius, Geometry::Torus { radius, tube_radius }) => {
            *tube_radius = (local.x - *radius).abs()
        }
        (Role::SecondRadius, Geometry::Cone { top_radius, .. }) => *top_radius = local.x.max(0.0),
        (Role::Size(axis), Geometry::Mesh { scale, .. }) => {
            *scale *= local[axis].abs() / offset[axis]
        }
        (Role::Size(axis), geometry) => resize(geometry, axis, local[axis].abs()),
        _ => {}
    });
    solid
}

/// The handles, in the body's own axes. A flat picture has only those that lie in its plane.
pub(super) fn local_handles(solid: &Solid, model: Model) -> Vec<(Role, DVec3)> {
    let is_in_view = |axis: usize| solid.scene_from_body().col(axis).z.abs() < 0.7;
    let is_shown = |axis: usize| model == Model::ThreeD || is_in_view(axis);
    let mut others = Vec::new();
    let half = match solid.geometry {
        Geometry::Sphere { radius } if solid.cuts.is_empty() => {
            return vec![(Role::Size(0), DVec3::X * radius)];
        }
        Geometry::Sphere { radius } | Geometry::Disc { radius } => DVec3::X * radius,
        Geometry::Box { size } => size / 2.0,
        Geometry::Cylinder { radius, length } => DVec3::new(radius, 0.0, length / 2.0),
        Geometry::Plate { width, depth } => DVec3::new(width, 0.0, depth) / 2.0,
        Geometry::Plane => return Vec::new(),
        Geometry::Torus { radius, tube_radius } => {
            let outer = DVec3::X * (radius + tube_radius);
            let all = [
                (Role::Size(0), DVec3::X * radius),
                (Role::SecondRadius, outer),
                (Role::Rotate, outer * -ROTATION_ARM),
            ];
            return all.into_iter().filter(|_| is_shown(0)).collect();
        }
        Geometry::Cone { radius, top_radius, height } => {
            let [base, top] =
                [(radius, -height), (top_radius, height)].map(|(x, y)| DVec3::new(x, y / 2.0, 0.0));
            others.extend(is_shown(0).then_some((Role::Size(0), base)));
            others.extend((is_shown(0) && top_radius > 0.0).then_some((Role::SecondRadius, top)));
            DVec3::Y * height / 2.0
        }
        Geometry::Mesh { ref mesh, scale } => (mesh.extent().max - mesh.extent().min) * scale / 2.0,
        Geometry::Polygon { corners: ref profile, .. } | Geometry::Revolved { ref profile } => {
            let is_round = matches!(solid.geometry, Geometry::Revolved { .. });
            return if is_shown(0) && is_shown(1) {
                profile_handles(profile, is_round)
            } else {
                Vec::new()
            };
        }
    };
    let sizes = (0..3).filter(|&axis| half[axis] > 0.0 && is_shown(axis));
    let mut handles: Vec<_> =
        sizes.map(|axis| (Role::Size(axis), DVec3::AXES[axis] * half)).collect();
    let is_upright_cylinder = matches!(solid.geometry, Geometry::Cylinder { .. })
        && !is_in_view(2)
        && solid.cuts.is_empty();
    let longest = (0..3)
        .filter(|&axis| is_in_view(axis) && half[axis] > 0.0 && !is_upright_cylinder)
        .max_by(|&a, &b| half[a].total_cmp(&half[b]).then(b.cmp(&a)));
    handles.extend(others);
    handles.extend(longest.map(|axis| (Role::Rotate, DVec3::AXES[axis] * half * -ROTATION_ARM)));
    handles
}

/// The points come first and the rotation next, so that no drag renumbers its own handle.
fn profile_handles(profile: &Profile, is_round: bool) -> Vec<(Role, DVec3)> {
    let leftmost = |at: DVec2| (at.length() / 2.0).max(if is_round { at.x } else { -at.x });
    let arm = DVec2::NEG_X * profile.iter().map(leftmost).fold(0.0, f64::max) * ROTATION_ARM;
    let points = profile.iter().enumerate().map(|(k, at)| (Role::Point(k), at));
    let is_axis =
        |side: &Side| is_round && side.from.x == 0.0 && side.to.x == 0.0 && side.turn == 0.0;
    let sides = (0..profile.side_count()).map(|k| (k, profile.side(k)));
    let bends =
        sides.filter(|(_, side)| !is_axis(side)).map(|(k, side)| (Role::Bend(k), side.point(0.5)));
    points
        .chain([(Role::Rotate, arm)])
        .chain(bends)
        .map(|(role, at)| (role, at.extend(0.0)))
        .collect()
}

fn resize(geometry: &mut Geometry, axis: usize, half: f64) {
    match (geometry, axis) {
        (Geometry::Box { size }, _) if half > 0.0 => size[axis] = 2.0 * half,
        (Geometry::Cylinder { length: size, .. } | Geometry::Plate { depth: size, .. }, 2)
        | (Geometry::Cone { height: size, .. }, 1)
        | (Geometry::Plate { width: size, .. }, _) => *size = 2.0 * half,
        (
            Geometry::Sphere { radius }
            | Geometry::Cylinder { radius, .. }
            | Geometry::Disc { radius }
            | Geometry::Torus { radius, .. }
            | Geometry::Cone { radius, .. },
            _,
        ) => *radius = half,
        _ => {}
    }
}

fn snapped(degrees: f64, within: f64) -> f64 {
    let square = (degrees / 45.0).round() * 45.0;
    (if (degrees - square).abs() < within { square } else { degrees.round() }) + 0.0
}

/// The points of a polygon or a revolved body.
pub fn profile_mut(solid: &mut Solid) -> Option<&mut Profile> {
    match &mut solid.geometry {
        Geometry::Polygon { corners: profile, .. } | Geometry::Revolved { profile } => {
            Some(profile)
        }
        _ => None,
    }
}

/// Adds a point in the middle of the side that leaves this one. The shape stays the same.
pub fn split_side(profile: &mut Profile, index: usize) {
    let index = index.min(profile.side_count() - 1);
    let added =
        Corner { at: profile.side(index).point(0.5), arc: profile.corners[index].arc / 2.0 };
    profile.corners[index].arc = added.arc;
    profile.corners.insert(index + 1, added);
}

/// Its two sides become one, which is an arc only if they were equal parts of one.
pub fn remove_point(profile: &mut Profile, index: usize) {
    let before = (index + profile.corners.len() - 1) % profile.corners.len();
    let (first, second) = (profile.side(before), profile.side(index));
    let is_one_arc = first.turn == second.turn
        && first.turn.abs() < 3.0
        && first.tangent(1.0).abs_diff_eq(second.tangent(0.0), 1e-9);
    profile.corners[before].arc *= if is_one_arc { 2.0 } else { 0.0 };
    profile.corners.remove(index);
}
