//! The space that a body fills: its shape, its place and the parts cut out of it.

use std::sync::Arc;

use glam::{DMat3, DVec2, DVec3};

use super::mesh::Mesh;
use super::profile::Profile;
use crate::scene::model::Model;

/// The most cuts that one body may have.
pub const MAX_CUTS: usize = 256;

/// A body's geometry before it is rotated, in the scene's unit of length. Plates, discs, the
/// plane and revolved shapes face along y, so that the plane of the drawing cuts across them.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// A sphere, or in `2d` a circle.
    Sphere {
        /// From the centre to the outer surface.
        radius: f64,
    },
    /// A rectangular box.
    Box {
        /// Its side along each axis. One may be zero, which makes a sheet.
        size: DVec3,
    },
    /// A cylinder whose axis runs along z.
    Cylinder {
        /// From the axis to the outer surface.
        radius: f64,
        /// From end to end.
        length: f64,
    },
    /// A rectangular sheet with no thickness.
    Plate {
        /// Along x.
        width: f64,
        /// Along z.
        depth: f64,
    },
    /// A round sheet with no thickness.
    Disc {
        /// From the centre to the rim.
        radius: f64,
    },
    /// Everything below y = 0: a ground plane, or a dielectric half-space.
    Plane,
    /// A simple polygon, whose sides may be arcs, extruded along z.
    Polygon {
        /// In order round it, relative to the body's position.
        corners: Profile,
        /// Along z.
        depth: f64,
    },
    /// A profile turned about y. An open one makes a sheet.
    Revolved {
        /// Its x is the radius, which is never negative, and its y is the height.
        profile: Profile,
    },
    /// A ring about y.
    Torus {
        /// From the axis to the middle of the tube.
        radius: f64,
        /// Less than `radius`.
        tube_radius: f64,
    },
    /// A cone about y, with its origin halfway up.
    Cone {
        /// Of the base.
        radius: f64,
        /// Zero for a sharp tip.
        top_radius: f64,
        /// From the base to the top.
        height: f64,
    },
    /// The inside of a closed surface of triangles.
    Mesh {
        /// Shared between the copies of a scene.
        mesh: Arc<Mesh>,
        /// The scene's lengths in one of the mesh's.
        scale: f64,
    },
}

/// The space that a body fills. The `2d` model takes its cross-section through `at`.
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    /// Its form and size.
    pub geometry: Geometry,
    /// The position of the geometry's origin, in scene coordinates.
    pub at: DVec3,
    /// Degrees about x, then y, then z.
    pub rotation: DVec3,
    /// The thickness of the wall, inwards, that makes a sphere or a box a closed shell and a
    /// cylinder an open tube.
    pub wall: Option<f64>,
    /// The parts that are cut out of it. Each is placed from its middle, in its own axes, and
    /// turns with the body. None is a sheet or has cuts of its own.
    pub cuts: Vec<Solid>,
    /// A name to show beside it. It may be empty.
    pub label: String,
}

impl Geometry {
    /// Its name in scene files, such as "sphere".
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sphere { .. } => "sphere",
            Self::Box { .. } => "box",
            Self::Cylinder { .. } => "cylinder",
            Self::Plate { .. } => "plate",
            Self::Disc { .. } => "disc",
            Self::Plane => "plane",
            Self::Polygon { .. } => "polygon",
            Self::Revolved { .. } => "revolved",
            Self::Torus { .. } => "torus",
            Self::Cone { .. } => "cone",
            Self::Mesh { .. } => "mesh",
        }
    }

    /// The thickness at which a wall would fill the body, if it can be hollow.
    pub fn max_wall(&self) -> Option<f64> {
        match self {
            Self::Sphere { radius } | Self::Cylinder { radius, .. } => Some(*radius),
            Self::Box { size } => Some(size.min_element() / 2.0),
            _ => None,
        }
    }

    /// Multiplies every length.
    pub fn scale(&mut self, factor: f64) {
        let lengths = match self {
            Self::Sphere { radius } | Self::Disc { radius } => vec![radius],
            Self::Box { size } => vec![&mut size.x, &mut size.y, &mut size.z],
            Self::Cylinder { radius, length } => vec![radius, length],
            Self::Plate { width, depth } => vec![width, depth],
            Self::Plane => Vec::new(),
            Self::Polygon { corners, depth } => {
                corners.scale(factor);
                vec![depth]
            }
            Self::Revolved { profile } => return profile.scale(factor),
            Self::Torus { radius, tube_radius } => vec![radius, tube_radius],
            Self::Cone { radius, top_radius, height } => vec![radius, top_radius, height],
            Self::Mesh { scale, .. } => vec![scale],
        };
        lengths.into_iter().for_each(|length| *length *= factor);
    }

    fn has_size(&self) -> bool {
        let positive = |size: &f64| (1e-100..1e100).contains(size);
        match self {
            Self::Sphere { radius } | Self::Disc { radius } => positive(radius),
            Self::Cylinder { radius: a, length: b } | Self::Plate { width: a, depth: b } => {
                positive(a) && positive(b)
            }
            // One side may be zero, which makes a plate.
            Self::Box { size } => {
                let sides = size.to_array();
                sides.iter().all(|side| *side == 0.0 || positive(side))
                    && sides.iter().filter(|side| **side == 0.0).count() <= 1
            }
            Self::Plane => true,
            Self::Polygon { corners, depth } => {
                positive(depth) && corners.iter().all(DVec2::is_finite) && corners.reach() < 1e100
            }
            Self::Revolved { profile } => {
                profile.iter().all(DVec2::is_finite) && profile.reach() < 1e100
            }
            Self::Torus { radius, tube_radius } => positive(radius) && positive(tube_radius),
            Self::Cone { radius, top_radius, height } => {
                positive(radius) && positive(height) && (*top_radius == 0.0 || positive(top_radius))
            }
            Self::Mesh { mesh, scale } => positive(&(scale * mesh.extent().radius())),
        }
    }
}

impl Solid {
    /// A filled, unrotated solid with no label.
    pub fn new(geometry: Geometry, at: DVec3) -> Self {
        Self {
            geometry,
            at,
            rotation: DVec3::ZERO,
            wall: None,
            cuts: Vec::new(),
            label: String::new(),
        }
    }

    /// Multiplies every length, and its position.
    pub fn scale(&mut self, factor: f64) {
        self.geometry.scale(factor);
        (self.at, self.wall) = (self.at * factor, self.wall.map(|wall| wall * factor));
        self.cuts.iter_mut().for_each(|cut| cut.scale(factor));
    }

    /// Where its geometry's origin lies. `2d` moves its middle into the plane z = 0.
    pub fn origin(&self, model: Model) -> DVec3 {
        if model == Model::TwoD { self.at.with_z(0.0 - self.to_middle().z) } else { self.at }
    }

    /// From its origin to its middle. They differ for a mesh, whose middle is that of its box.
    pub fn to_middle(&self) -> DVec3 {
        match &self.geometry {
            Geometry::Mesh { mesh, scale } => {
                self.scene_from_body() * mesh.extent().centre() * *scale
            }
            _ => DVec3::ZERO,
        }
    }

    /// The origin of one of its cuts in the scene, and the rotation from that cut's axes.
    pub fn scene_from_cut(&self, cut: &Solid, model: Model) -> (DVec3, DMat3) {
        let rotation = self.scene_from_body();
        (
            self.origin(model) + self.to_middle() + rotation * cut.at,
            rotation * cut.scene_from_body(),
        )
    }

    /// The rotation from the geometry's axes to the scene's.
    pub fn scene_from_body(&self) -> DMat3 {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        let m = DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
        // Right angles come out exact, so that a body that should be square to the axes is.
        DMat3::from_cols_array(&m.to_cols_array().map(|v| if v.abs() < 1e-15 { 0.0 } else { v }))
    }

    /// One of its cuts as a solid in the scene's coordinates.
    pub fn cut_in_scene(&self, cut: &Solid, model: Model) -> Solid {
        let (at, rotation) = self.scene_from_cut(cut, model);
        let (z, y, x) = rotation.to_euler(glam::EulerRot::ZYX);
        Solid { at, rotation: DVec3::new(x, y, z).map(f64::to_degrees), ..cut.clone() }
    }

    /// Whether it has no thickness.
    pub fn is_sheet(&self) -> bool {
        match self.geometry {
            Geometry::Plate { .. } | Geometry::Disc { .. } => true,
            Geometry::Box { size } if size.min_element() == 0.0 => true,
            Geometry::Revolved { ref profile } => profile.is_open,
            _ => self.wall == Some(0.0),
        }
    }

    /// As [`Solid::problem`], for one that is cut out of another.
    pub fn problem_as_cut(&self) -> Option<&'static str> {
        match self.problem(Model::ThreeD) {
            None if !self.cuts.is_empty() => Some("has cuts of its own, which a cut cannot have"),
            None if self.is_sheet() => Some("has no thickness, so it would remove nothing"),
            problem => problem,
        }
    }

    /// What is wrong with it, apart from its cuts, as the rest of a sentence that begins with its
    /// name.
    pub fn problem(&self, model: Model) -> Option<&'static str> {
        if self.cuts.len() > MAX_CUTS {
            return Some("has more than the limit of 256 cuts");
        }
        if !(self.at.is_finite() && self.rotation.is_finite()) {
            return Some("has a position or rotation that is not a finite number");
        }
        if !self.geometry.has_size() {
            return Some("needs sizes that are finite and above zero");
        }
        let is_tilted = self.scene_from_body().z_axis.z.abs() < 1.0 - 1e-12;
        let lies_flat = |normal: DVec3| (self.scene_from_body() * normal).z.abs() > 1.0 - 1e-9;
        match (&self.geometry, self.wall, self.geometry.max_wall()) {
            (_, Some(_), None) => Some("has a wall, but only a sphere, box or cylinder is hollow"),
            (_, Some(wall), Some(max)) if !(0.0..max).contains(&wall) => {
                Some("needs a wall thickness from zero up to less than half its width")
            }
            (Geometry::Polygon { .. }, ..) if is_tilted => {
                Some("is a polygon, which lies in the plane and turns only about z")
            }
            (Geometry::Polygon { corners, .. }, ..) if corners.is_open => {
                Some("is a polygon, which cannot be open")
            }
            (Geometry::Polygon { corners, .. }, ..) => corners.problem(),
            (Geometry::Revolved { profile }, ..) => {
                profile.problem().or_else(|| axis_problem(profile))
            }
            (Geometry::Torus { radius, tube_radius }, ..) if tube_radius >= radius => {
                Some("is a torus, whose tube needs a smaller radius than its ring")
            }
            (Geometry::Plane, ..) if !self.cuts.is_empty() => {
                Some("is an endless plane, which cannot be cut; use a large box or plate")
            }
            (Geometry::Plane, ..) if model == Model::TwoD && is_tilted => {
                Some("is a plane, which in the 2d model turns only about z")
            }
            (Geometry::Plate { .. } | Geometry::Disc { .. }, ..)
                if model == Model::TwoD && lies_flat(DVec3::Y) =>
            {
                Some("lies flat in the plane, so it has no cross-section in the 2d model")
            }
            _ => None,
        }
    }
}

fn axis_problem(profile: &Profile) -> Option<&'static str> {
    let sides = profile.sides();
    let support = |along| sides.iter().map(|side| side.support(along)).fold(0.0, f64::max);
    if profile.iter().any(|at| at.x < 0.0) || support(DVec2::NEG_X) > 1e-9 * profile.reach() {
        return Some("has a profile that crosses its axis; no radius may be negative");
    }
    (support(DVec2::X) == 0.0).then_some("has a profile that lies along its axis")
}
