//! A few tagged points that fix a body's shape and place, for finding its symmetries.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{DMat3, DVec2, DVec3};

use super::solid::{Geometry, Solid};
use crate::scene::model::Model;

/// A motion takes one body onto another if it takes each landmark onto one that is alike.
#[derive(Clone, Copy, Debug)]
pub struct Landmark {
    /// From the mean of the body's own landmarks.
    pub at: DVec3,
    kind: u64,
    /// A radius or a depth, and the wall.
    lengths: DVec2,
}

impl Landmark {
    /// One that is like every other of its sort.
    pub fn plain(at: DVec3) -> Self {
        Self { at, kind: 0, lengths: DVec2::ZERO }
    }

    /// Whether `image` takes each of `from` to within `tolerance` of a like one of `to`.
    pub fn all_map(
        from: &[Self],
        to: &[Self],
        image: impl Fn(DVec3) -> DVec3,
        tolerance: f64,
    ) -> bool {
        let has_image = |(index, mark): (usize, &Self)| {
            let at = image(mark.at);
            to[index..].iter().chain(&to[..index]).any(|other| {
                mark.kind == other.kind
                    && at.distance_squared(other.at) <= tolerance * tolerance
                    && mark.lengths.abs_diff_eq(other.lengths, tolerance)
            })
        };
        from.len() == to.len() && from.iter().enumerate().all(has_image)
    }
}

impl Solid {
    /// The mean of its own landmarks, and those with its cuts' as offsets from there. A plane has
    /// none.
    pub fn landmarks(&self, model: Model) -> (DVec3, Vec<Landmark>) {
        let (origin, rotation) = (self.origin(model), self.scene_from_body());
        let mut marks = self.own_landmarks((origin, rotation), model, false);
        let middle = mean(&marks);
        let reach = |mark: &Landmark| mark.at.distance(middle) + mark.lengths.x;
        let size = marks.iter().map(reach).fold(0.0, f64::max);
        for cut in &self.cuts {
            let (at, rotation) = self.scene_from_cut(cut, model);
            let (offset, mut own) = (at - origin, cut.own_landmarks((at, rotation), model, true));
            if cut.geometry == Geometry::Plane {
                let up = rotation.y_axis;
                let foot = middle + up * up.dot(offset - middle);
                let mark = |(at, kind)| Landmark { at, kind, lengths: DVec2::ZERO };
                marks.extend([(foot, 0), (foot + up * size, 1)].map(mark));
                continue;
            }
            // Its middle keeps two cuts from passing for two others with the same corners.
            own.push(Landmark { at: mean(&own), kind: 2, lengths: DVec2::ZERO });
            marks.extend(own.into_iter().map(|mark| Landmark { at: mark.at + offset, ..mark }));
        }
        marks.iter_mut().for_each(|mark| mark.at -= middle);
        (origin + middle, marks)
    }

    /// Whether it is its own mirror image in the plane z = 0.
    pub fn is_mirrored(&self) -> bool {
        if self.geometry == Geometry::Plane {
            return self.scene_from_body().y_axis.z == 0.0;
        }
        let (middle, marks) = self.landmarks(Model::ThreeD);
        let size = marks.iter().map(|it| it.at.length() + it.lengths.x).fold(0.0, f64::max);
        let image = |at: DVec3| at.with_z(-2.0 * middle.z - at.z);
        Landmark::all_map(&marks, &marks, image, 1e-9 * size)
    }

    /// As offsets from its origin, along the scene's axes.
    fn own_landmarks(&self, place: (DVec3, DMat3), model: Model, is_cut: bool) -> Vec<Landmark> {
        let (origin, rotation) = place;
        // `2d` ignores the depth of what stands upright in its plane.
        let is_upright =
            model == Model::TwoD && origin.z == 0.0 && rotation.z_axis.z.abs() > 1.0 - 1e-12;
        let deep = if is_upright { 0.0 } else { 1.0 };
        let mut identity = DefaultHasher::new();
        (self.geometry.name(), is_cut, self.is_sheet(), self.wall.is_some()).hash(&mut identity);
        let mark = |at: DVec3, length: f64, tag: u64| {
            let mut kind = identity.clone();
            tag.hash(&mut kind);
            let lengths = DVec2::new(length, self.wall.unwrap_or(0.0));
            Landmark { at: rotation * at, kind: kind.finish(), lengths }
        };
        let corners = |size: DVec3| {
            let signs =
                |k: u32| DVec3::from([1, 2, 4].map(|bit| if k & bit == 0 { 0.5 } else { -0.5 }));
            (0..8).map(|k| mark(signs(k) * size.with_z(size.z * deep), 0.0, 0)).collect()
        };
        let ends = |half: DVec3, radius| vec![mark(half, radius, 0), mark(-half, radius, 0)];
        match &self.geometry {
            Geometry::Plane => Vec::new(),
            Geometry::Sphere { radius } => vec![mark(DVec3::ZERO, *radius, 0)],
            Geometry::Box { size } => corners(*size),
            Geometry::Plate { width, depth } => corners(DVec3::new(*width, 0.0, *depth)),
            Geometry::Cylinder { radius, length } => ends(DVec3::Z * length * deep / 2.0, *radius),
            Geometry::Disc { radius } => ends(DVec3::Y * radius, *radius),
            Geometry::Torus { radius, tube_radius } => ends(DVec3::Y * tube_radius, *radius),
            Geometry::Polygon { corners, depth } => {
                let points =
                    corners.sides().into_iter().flat_map(|it| [(it.from, 0), (it.point(0.5), 1)]);
                points.map(|(at, tag)| mark(at.extend(0.0), depth * deep, tag)).collect()
            }
            Geometry::Cone { .. } | Geometry::Revolved { .. } => {
                let sides = self.meridian().into_iter().flat_map(|meridian| meridian.sides);
                let points = sides.flat_map(|it| [(it.from, 0), (it.point(0.5), 1), (it.to, 0)]);
                let mut marks: Vec<_> =
                    points.map(|(at, tag)| mark(DVec3::Y * at.y, at.x, tag)).collect();
                // A flat profile has all its points at one height, which gives no axis.
                let middle = rotation.transpose_mul_vec3(mean(&marks));
                let radius = marks.iter().map(|it| it.lengths.x).fold(0.0, f64::max);
                marks.extend([radius, -radius].map(|up| mark(middle + DVec3::Y * up, 0.0, 2)));
                marks
            }
            Geometry::Mesh { mesh, scale } => {
                let (middle, half) =
                    (mesh.extent().centre(), (mesh.extent().max - mesh.extent().min) / 2.0);
                let face = |k: usize| {
                    let (axis, sign) = (k / 2, [1.0, -1.0][k % 2]);
                    let tag = if mesh.mirrors()[axis] { 2 * axis } else { k };
                    mark(
                        (middle + DVec3::AXES[axis] * half * sign) * scale,
                        0.0,
                        mesh.digest() ^ tag as u64,
                    )
                };
                (0..6).map(face).collect()
            }
        }
    }
}

fn mean(marks: &[Landmark]) -> DVec3 {
    marks.iter().map(|mark| mark.at).sum::<DVec3>() / marks.len().max(1) as f64
}
