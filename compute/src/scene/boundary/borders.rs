//! The curves on a face across which its interface ends or changes.

use glam::DVec3;

use super::curve::{Curve, GENERIC};
use super::error::BoundaryError;
use super::face::Face;
use super::intersect::intersect;
use super::partition::{Partition, Wing};
use super::patch::{Interface, Side};
use crate::scene::bvh::overlaps;
use crate::scene::frame::Extent;

/// A curve that no other crosses.
pub struct Border {
    pub curve: Curve,
    /// Shared by the borders that are parts of one curve.
    pub source: usize,
    /// To its left and its right, seen from outside the face.
    pub beside: [Option<(Interface, Side)>; 2],
}

/// A face's edges and its intersections with its neighbours, split wherever they meet.
pub struct Arrangement {
    /// Each with the index of the curve that it is part of.
    pub pieces: Vec<(Curve, usize)>,
    /// Points at which another face is tangent to this one.
    pub touches: Vec<DVec3>,
}

/// The parts of a curve on a face's surface that are on the face.
pub fn clip(curve: &Curve, face: &Face, tolerance: f64) -> Vec<Curve> {
    let mut parts = curve.split(face.exits(curve, tolerance), tolerance);
    parts.retain(|part| {
        let at = part.point(GENERIC);
        face.covers(at, tolerance) && face.surface.distance(at).abs() <= 8.0 * tolerance
    });
    parts
}

/// A curve, split at some points and wherever it meets a face, other than those it is `clipped` to.
pub fn divide(
    partition: &Partition,
    curve: &Curve,
    clipped: [usize; 2],
    points: &[DVec3],
) -> Vec<Curve> {
    let tolerance = partition.tolerance();
    let faces = partition.faces_near(curve.extent()).filter(|face| !clipped.contains(face));
    let crossings = faces.flat_map(|face| partition.face(face).cuts(curve, tolerance));
    let marks = points.iter().filter_map(|at| curve.passes(*at, 4.0 * tolerance));
    curve.split(crossings.chain(marks).collect(), tolerance)
}

impl Arrangement {
    pub fn new(
        partition: &Partition,
        index: usize,
        neighbours: &[usize],
    ) -> Result<Self, BoundaryError> {
        let (face, tolerance) = (partition.face(index), partition.tolerance());
        let mut curves: Vec<_> = face.edges().into_iter().map(|edge| (edge.curve, index)).collect();
        let mut touches: Vec<DVec3> = Vec::new();
        for &neighbour in neighbours {
            let other = partition.face(neighbour);
            for edge in other
                .edges_near(&face.extent, tolerance)
                .iter()
                .filter(|edge| edge.curve.lies_on(&face.surface, tolerance))
            {
                curves.extend(
                    clip(&edge.curve, face, tolerance).into_iter().map(|it| (it, neighbour)),
                );
            }
            let [a, b] = [index.min(neighbour), index.max(neighbour)];
            let meeting =
                intersect(partition.face(a), partition.face(b), tolerance).map_err(|stalled| {
                    BoundaryError::grazing([a, b].map(|it| partition.id_of(it)), stalled.0)
                })?;
            let shared = meeting.curves.iter().flat_map(|curve| clip(curve, other, tolerance));
            curves.extend(
                shared.flat_map(|curve| clip(&curve, face, tolerance)).map(|it| (it, neighbour)),
            );
            let is_shared =
                |at: &DVec3| [face, other].iter().all(|it| it.holds(*at, 2.0 * tolerance));
            touches.extend(meeting.touches.into_iter().filter(is_shared));
        }
        let (mut pieces, mut extents) = (Vec::<(Curve, usize)>::new(), Vec::new());
        for (source, (curve, neighbour)) in curves.iter().enumerate() {
            let earlier = pieces.len();
            for piece in divide(partition, curve, [index, *neighbour], &touches) {
                let inner = [GENERIC, 0.8].map(|fraction| piece.point(fraction));
                let repeats = |k: usize| {
                    overlaps(&extents[k], &Extent { min: inner[0], max: inner[0] }, 3.0 * tolerance)
                        && inner.iter().all(|at| pieces[k].0.passes(*at, 3.0 * tolerance).is_some())
                };
                if !(0..earlier).any(repeats) {
                    extents.push(piece.extent());
                    pieces.push((piece, source));
                }
            }
        }
        Ok(Self { pieces, touches })
    }

    pub fn borders(&self, partition: &Partition, index: usize) -> Vec<Border> {
        let border = |(curve, source): &(Curve, usize)| {
            let (at, tangent) = curve.heading(curve.parameter(GENERIC));
            let wings = wings(partition, index, at, tangent);
            let (all, left) = (
                wings.iter().collect::<Vec<_>>(),
                partition.face(index).surface.normal(at).cross(tangent),
            );
            let beside = [left, -left].map(|direction| {
                let wing = wings
                    .iter()
                    .find(|wing| wing.face == index && wing.direction.dot(direction) > 0.0)?;
                Some((wing.interface, wing.side(&all, partition)))
            });
            let is_unchanged =
                beside[0] == beside[1] && beside[0].is_none_or(|(_, side)| side == Side::Smooth);
            (!is_unchanged).then(|| Border { curve: curve.clone(), source: *source, beside })
        };
        self.pieces.iter().filter_map(border).collect()
    }
}

/// The interfaces that leave a point of a curve on a face. There are none unless that face has one.
fn wings(partition: &Partition, index: usize, at: DVec3, tangent: DVec3) -> Vec<Wing> {
    let tolerance = partition.tolerance();
    let others = partition.faces_through(at, 2.0 * tolerance).filter(|face| *face != index);
    let with_normal = |face| (face, partition.face(face).surface.normal(at));
    let faces: Vec<_> = [index].into_iter().chain(others).map(with_normal).collect();

    // Each is sampled far enough from the curve to have left those that it crosses or grazes.
    let mut reach = 8.0 * tolerance;
    for (k, &(a, m)) in faces.iter().enumerate() {
        for &(b, n) in &faces[..k] {
            let is_own_joint = partition.part_of(a) == partition.part_of(b) && m.dot(n) > 0.0;
            if is_own_joint || m.dot(n).abs() < 0.8 {
                continue;
            }
            let (a, b) = (partition.face(a), partition.face(b));
            let gap = |reach: f64| {
                b.surface.distance(a.surface.project(at + m.cross(tangent) * reach)).abs()
            };
            let furthest = a.size().min(b.size()) / 100.0;
            if gap(furthest) > 5.0 * tolerance {
                while reach < furthest && gap(reach).min(gap(-reach)) < 5.0 * tolerance {
                    reach *= 2.0;
                }
            }
        }
    }
    let mut wings = Vec::new();
    for (face, normal) in faces {
        for direction in [1.0, -1.0].map(|sign| normal.cross(tangent).normalize() * sign) {
            let sample = partition.face(face).surface.project(at + direction * reach);
            wings.extend(partition.interface_within(face, sample).map(|interface| Wing {
                face,
                interface,
                direction,
                normal: if interface.is_reversed { -normal } else { normal },
            }));
        }
        if wings.is_empty() {
            break;
        }
    }
    wings
}
