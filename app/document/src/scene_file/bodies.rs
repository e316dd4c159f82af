//! A scene file's `[[conductor]]`, `[[dielectric]]` and `[[space_charge]]` tables.

use compute::scene::{
    BoundaryCondition, Conductor, Corner, Dielectric, Geometry, Profile, Solid, SpaceCharge,
};
use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::meshes;
use crate::point::Point;

/// A shell's wall when none is given, as a fraction of its radius.
const DEFAULT_WALL: f64 = 0.05;
/// A torus's tube when none is given, as a fraction of its radius.
const DEFAULT_TUBE: f64 = 0.25;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    #[default]
    #[serde(alias = "circle")]
    Sphere,
    Shell,
    #[serde(alias = "rectangle")]
    Box,
    Cylinder,
    Plate,
    Disc,
    Plane,
    Polygon,
    Revolved,
    Torus,
    Cone,
    Mesh,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected degrees about z, or a list of degrees about x, y and z")]
enum Rotation {
    AboutZ(f64),
    AboutEach(DVec3),
}

/// The keys of every kind of body. Reading takes each as it is used, and refuses any left over.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct BodyEntry {
    shape: Shape,
    at: Option<Point>,
    radius: Option<f64>,
    tube_radius: Option<f64>,
    top_radius: Option<f64>,
    length: Option<f64>,
    height: Option<f64>,
    size: Option<Vec<f64>>,
    points: Option<Vec<DVec2>>,
    arcs: Option<Vec<f64>>,
    open: Option<bool>,
    depth: Option<f64>,
    file: Option<String>,
    copy: Option<String>,
    scale: Option<f64>,
    thickness: Option<f64>,
    rotation: Option<Rotation>,
    potential: Option<f64>,
    charge: Option<f64>,
    permittivity: Option<f64>,
    label: Option<String>,
    cut: Option<BodyTables<Solid>>,
}

impl BodyEntry {
    fn of(solid: Solid) -> Self {
        let mut entry = Self {
            at: Some(solid.at.into()),
            thickness: solid.wall,
            rotation: match solid.rotation {
                DVec3::ZERO => None,
                DVec3 { x: 0.0, y: 0.0, z } => Some(Rotation::AboutZ(z)),
                each => Some(Rotation::AboutEach(each)),
            },
            label: Some(solid.label).filter(|label| !label.is_empty()),
            cut: (!solid.cuts.is_empty()).then(|| solid.cuts.into()),
            ..Self::default()
        };
        match solid.geometry {
            Geometry::Sphere { radius } => {
                entry.shape = if solid.wall.is_some() { Shape::Shell } else { Shape::Sphere };
                entry.radius = Some(radius);
            }
            Geometry::Box { size } => {
                (entry.shape, entry.size) = (Shape::Box, Some(size.to_array().into()))
            }
            Geometry::Cylinder { radius, length } => {
                (entry.shape, entry.radius, entry.length) =
                    (Shape::Cylinder, Some(radius), Some(length));
            }
            Geometry::Plate { width, depth } => {
                (entry.shape, entry.size) = (Shape::Plate, Some(vec![width, depth]))
            }
            Geometry::Disc { radius } => (entry.shape, entry.radius) = (Shape::Disc, Some(radius)),
            Geometry::Plane => entry.shape = Shape::Plane,
            Geometry::Polygon { corners, depth } => {
                (entry.shape, entry.depth) = (Shape::Polygon, Some(depth));
                entry.set_profile(&corners);
            }
            Geometry::Revolved { profile } => {
                (entry.shape, entry.open) = (Shape::Revolved, profile.is_open.then_some(true));
                entry.set_profile(&profile);
            }
            Geometry::Torus { radius, tube_radius } => {
                (entry.shape, entry.radius, entry.tube_radius) =
                    (Shape::Torus, Some(radius), Some(tube_radius));
            }
            Geometry::Cone { radius, top_radius, height } => {
                (entry.shape, entry.radius) = (Shape::Cone, Some(radius));
                (entry.top_radius, entry.height) = (Some(top_radius), Some(height));
            }
            Geometry::Mesh { mesh, scale } => {
                (entry.shape, entry.scale) = (Shape::Mesh, Some(scale));
                (entry.file, entry.copy) =
                    (Some(mesh.name().into()), Some(meshes::copy_name(&mesh)));
            }
        }
        entry
    }

    fn set_profile(&mut self, profile: &Profile) {
        let arcs: Vec<f64> = profile.corners.iter().map(|corner| corner.arc).collect();
        self.points = Some(profile.iter().collect());
        self.arcs = arcs.iter().any(|arc| *arc != 0.0).then_some(arcs);
    }

    fn take_profile(&mut self, missing: &str) -> Result<Profile, String> {
        let points = self.points.take().ok_or(missing)?;
        let arcs = self.arcs.take().unwrap_or(vec![0.0; points.len()]);
        if !(arcs.len()..=arcs.len() + 1).contains(&points.len()) {
            return Err(
                "`arcs` must give the degrees of each side in turn, with 0 for a straight one"
                    .into(),
            );
        }
        let corners = points.into_iter().zip(arcs.into_iter().chain([0.0]));
        Ok(Profile {
            corners: corners.map(|(at, arc)| Corner { at, arc }).collect(),
            is_open: false,
        })
    }

    fn take_geometry(&mut self) -> Result<Geometry, String> {
        let mut radius = || self.radius.take().unwrap_or(1.0);
        Ok(match self.shape {
            Shape::Sphere => Geometry::Sphere { radius: radius() },
            Shape::Shell => {
                let radius = radius();
                self.thickness.get_or_insert(DEFAULT_WALL * radius);
                Geometry::Sphere { radius }
            }
            Shape::Disc => Geometry::Disc { radius: radius() },
            Shape::Cylinder => {
                let radius = radius();
                Geometry::Cylinder { radius, length: self.length.take().unwrap_or(2.0 * radius) }
            }
            Shape::Box | Shape::Plate => {
                match (self.shape, &self.size.take().unwrap_or(vec![1.0; 2])[..]) {
                    (Shape::Plate, &[width, depth]) => Geometry::Plate { width, depth },
                    (_, &[x, y]) => Geometry::Box { size: DVec3::new(x, y, x.max(y)) },
                    (_, &[x, y, z]) => Geometry::Box { size: DVec3::new(x, y, z) },
                    _ => return Err("`size` must be a list of two or three lengths".into()),
                }
            }
            Shape::Plane => Geometry::Plane,
            Shape::Polygon => {
                let missing = "a polygon needs `points`, such as [[0, 0], [1, 0], [0, 1]]";
                let corners = self.take_profile(missing)?;
                let diameter =
                    corners.iter().map(|at| at.distance(corners.corners[0].at)).fold(0.0, f64::max);
                Geometry::Polygon { corners, depth: self.depth.take().unwrap_or(diameter) }
            }
            Shape::Revolved => {
                let missing = "a revolved body needs `points` as [radius, height] pairs, such as [[0, 0], [1, 0], [0, 2]]";
                let profile = self.take_profile(missing)?;
                let is_line = matches!(profile.corners[..], [a, b] if a.arc == 0.0 && b.arc == 0.0);
                Geometry::Revolved {
                    profile: Profile { is_open: self.open.take().unwrap_or(is_line), ..profile },
                }
            }
            Shape::Torus => {
                let radius = radius();
                Geometry::Torus {
                    radius,
                    tube_radius: self.tube_radius.take().unwrap_or(DEFAULT_TUBE * radius),
                }
            }
            Shape::Cone => {
                let (radius, top_radius) = (radius(), self.top_radius.take().unwrap_or(0.0));
                Geometry::Cone {
                    radius,
                    top_radius,
                    height: self.height.take().unwrap_or(2.0 * radius),
                }
            }
            Shape::Mesh => {
                let file =
                    self.file.take().ok_or("a mesh needs `file`, the name of an STL file")?;
                let mesh = meshes::placeholder(&file, &self.copy.take().unwrap_or_default());
                Geometry::Mesh { mesh, scale: self.scale.take().unwrap_or(1.0) }
            }
        })
    }

    /// `kind` is what the body is, as in "a dielectric". Its own keys must have been taken.
    fn into_solid(mut self, kind: &str) -> Result<Solid, String> {
        let geometry = self.take_geometry()?;
        let noun = if self.shape == Shape::Revolved { " body" } else { "" };
        let shape = format!("a {}{noun}", geometry.name());
        let unused = [
            ("radius", self.radius.is_some(), &*shape),
            ("length", self.length.is_some(), &shape),
            ("size", self.size.is_some(), &shape),
            ("points", self.points.is_some(), &shape),
            ("tube_radius", self.tube_radius.is_some(), &shape),
            ("top_radius", self.top_radius.is_some(), &shape),
            ("height", self.height.is_some(), &shape),
            ("arcs", self.arcs.is_some(), &shape),
            ("open", self.open.is_some(), &shape),
            ("file", self.file.is_some(), &shape),
            ("copy", self.copy.is_some(), &shape),
            ("scale", self.scale.is_some(), &shape),
            ("depth", self.depth.is_some(), &shape),
            ("potential", self.potential.is_some(), kind),
            ("charge", self.charge.is_some(), kind),
            ("permittivity", self.permittivity.is_some(), kind),
        ];
        if let Some((key, _, owner)) = unused.into_iter().find(|(_, is_unused, _)| *is_unused) {
            return Err(format!("{owner} has no `{key}`"));
        }
        let rotation = match self.rotation {
            None => DVec3::ZERO,
            Some(Rotation::AboutZ(degrees)) => DVec3::new(0.0, 0.0, degrees),
            Some(Rotation::AboutEach(degrees)) => degrees,
        };
        let at = self.at.map_or(DVec3::ZERO, Into::into);
        let label = self.label.unwrap_or_default();
        let cuts = self.cut.map(Vec::from).unwrap_or_default();
        Ok(Solid { geometry, at, rotation, wall: self.thickness, cuts, label })
    }
}

/// One kind of body as a table.
pub(super) trait BodyKind: Clone {
    fn from_entry(entry: BodyEntry) -> Result<Self, String>;
    fn into_entry(self) -> BodyEntry;
}

/// A cut.
impl BodyKind for Solid {
    fn from_entry(entry: BodyEntry) -> Result<Self, String> {
        entry.into_solid("a cut")
    }

    fn into_entry(self) -> BodyEntry {
        BodyEntry::of(self)
    }
}

impl BodyKind for Conductor {
    fn from_entry(mut entry: BodyEntry) -> Result<Self, String> {
        let boundary = match (entry.potential.take(), entry.charge.take()) {
            (Some(_), Some(_)) => {
                return Err("a conductor takes `potential` or `charge`, not both".into());
            }
            (None, Some(charge)) => BoundaryCondition::Floating(charge),
            (volts, None) => BoundaryCondition::Fixed(volts.unwrap_or(0.0)),
        };
        Ok(Self { solid: entry.into_solid("a conductor")?, boundary })
    }

    fn into_entry(self) -> BodyEntry {
        match self.boundary {
            BoundaryCondition::Fixed(volts) => {
                BodyEntry { potential: Some(volts), ..BodyEntry::of(self.solid) }
            }
            BoundaryCondition::Floating(charge) => {
                BodyEntry { charge: Some(charge), ..BodyEntry::of(self.solid) }
            }
        }
    }
}

impl BodyKind for Dielectric {
    fn from_entry(mut entry: BodyEntry) -> Result<Self, String> {
        let permittivity = entry.permittivity.take().unwrap_or(1.0);
        Ok(Self { solid: entry.into_solid("a dielectric")?, permittivity })
    }

    fn into_entry(self) -> BodyEntry {
        BodyEntry { permittivity: Some(self.permittivity), ..BodyEntry::of(self.solid) }
    }
}

impl BodyKind for SpaceCharge {
    fn from_entry(mut entry: BodyEntry) -> Result<Self, String> {
        let charge = entry.charge.take().ok_or("space charge needs its `charge`")?;
        Ok(Self { solid: entry.into_solid("space charge")?, charge })
    }

    fn into_entry(self) -> BodyEntry {
        BodyEntry { charge: Some(self.charge), ..BodyEntry::of(self.solid) }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "BodyEntry", into = "BodyEntry", bound = "T: BodyKind")]
struct Table<T>(T);

impl<T: BodyKind> TryFrom<BodyEntry> for Table<T> {
    type Error = String;

    fn try_from(entry: BodyEntry) -> Result<Self, String> {
        T::from_entry(entry).map(Self)
    }
}

impl<T: BodyKind> From<Table<T>> for BodyEntry {
    fn from(table: Table<T>) -> Self {
        table.0.into_entry()
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent, bound = "T: BodyKind")]
pub(super) struct BodyTables<T>(Vec<Table<T>>);

impl<T> From<Vec<T>> for BodyTables<T> {
    fn from(bodies: Vec<T>) -> Self {
        Self(bodies.into_iter().map(Table).collect())
    }
}

impl<T> From<BodyTables<T>> for Vec<T> {
    fn from(tables: BodyTables<T>) -> Self {
        tables.0.into_iter().map(|table| table.0).collect()
    }
}
