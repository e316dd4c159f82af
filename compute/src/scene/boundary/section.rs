//! The patches of the cross-section at z = 0, for `2d`.

use std::f64::consts::TAU;

use glam::{DMat3, DVec2, DVec3};

use super::borders::{clip, divide};
use super::chart::quarters;
use super::curve::{Curve, GENERIC, Path};
use super::error::BoundaryError;
use super::face::Face;
use super::intersect::intersect;
use super::partition::{Division, Partition, Wing};
use super::patch::{Interface, Map, Patch, Side};
use super::roots::spaced;
use super::surface::{Axes, Segment};
use crate::scene::bvh::Bvh;
use crate::scene::frame::Extent;

pub fn section(partition: &Partition) -> Result<Division, BoundaryError> {
    let tolerance = partition.tolerance();
    let (mut curves, mut wings, mut points) = (Vec::new(), Vec::new(), Vec::new());
    for index in partition.faces() {
        for piece in face_section(partition, index)?
            .iter()
            .flat_map(|curve| divide(partition, curve, [index; 2], &[]))
        {
            points.extend([0.0, 0.5, 1.0].map(|fraction| piece.point(fraction)));
            let (at, tangent) = piece.heading(piece.parameter(GENERIC));
            let right = tangent.cross(DVec3::Z).normalize();
            let is_backwards = partition.face(index).surface.normal(at).dot(right) < 0.0;
            let Some(interface) =
                partition.interface(index, at, if is_backwards { -right } else { right })
            else {
                continue;
            };
            let interface =
                Interface { is_reversed: interface.is_reversed != is_backwards, ..interface };
            wings.extend([(piece.from, 1.0), (piece.to, -1.0)].map(|(end, sign)| {
                let (at, tangent) = piece.heading(end);
                let normal =
                    tangent.cross(if interface.is_reversed { DVec3::NEG_Z } else { DVec3::Z });
                (at, Wing { face: index, interface, direction: tangent * sign, normal })
            }));
            curves.push((piece, interface));
        }
    }

    let tree = Bvh::new(wings.iter().map(|(at, _)| Extent::of([*at])));
    let side = |(at, wing): &(DVec3, Wing)| {
        let meeting: Vec<_> =
            tree.near(Extent::of([*at]), 8.0 * tolerance).map(|k| &wings[k].1).collect();
        let is_grounded =
            partition.faces_through(*at, 2.0 * tolerance).any(|face| partition.is_ground(face));
        if is_grounded { Side::Junction } else { wing.side(&meeting, partition) }
    };
    let mut patches = Vec::new();
    for ((curve, interface), ends) in curves.iter().zip(wings.chunks(2)) {
        let joints = joints(curve);
        for (index, range) in joints.windows(2).enumerate() {
            let start = if index == 0 { side(&ends[0]) } else { Side::Smooth };
            let end = if index + 2 == joints.len() { side(&ends[1]) } else { Side::Smooth };
            let map = Map::Curve(curve.part(range[0], range[1]));
            patches.push(Patch::new(*interface, map, [start, end, Side::Smooth, Side::Smooth]));
        }
    }
    Ok(Division { patches, points, is_trimmed: true })
}

/// Where a face crosses the plane z = 0.
fn face_section(partition: &Partition, index: usize) -> Result<Vec<Curve>, BoundaryError> {
    let (face, tolerance) = (partition.face(index), partition.tolerance());
    if face.extent.min.z > tolerance || face.extent.max.z < -tolerance {
        return Ok(Vec::new());
    }
    let axes = Axes::new(face.extent.centre().with_z(0.0), DMat3::IDENTITY);
    let plane = Face::swept(
        axes,
        Segment::line(DVec2::X * face.size(), DVec2::ZERO),
        TAU,
        [Side::Smooth; 4],
    );
    let meeting = intersect(face, &plane, tolerance)
        .map_err(|stalled| BoundaryError::Tangent(partition.id_of(index), stalled.0))?;
    Ok(meeting.curves.iter().flat_map(|curve| clip(curve, face, tolerance)).collect())
}

/// Parameters that divide a curve into parts that each turn through a right angle at most.
fn joints(curve: &Curve) -> Vec<f64> {
    let Path::Marched(_) = curve.path else {
        let count = if curve.is_line() { 1 } else { quarters(curve.to - curve.from) };
        return spaced(curve.from, curve.to, count).collect();
    };
    let (mut joints, mut first) = (vec![curve.from], curve.heading(curve.from).1);
    for (along, tangent) in curve.samples().map(|along| (along, curve.heading(along).1)) {
        if tangent.dot(first) < 0.6 && along != curve.to {
            joints.push(along);
            first = tangent;
        }
    }
    joints.push(curve.to);
    joints
}
