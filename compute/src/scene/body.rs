//! Conductors, dielectrics and space charges.

use glam::{DMat3, DVec2, DVec3};

use super::model::Model;
use super::source_id::SourceId;

/// The most bodies of all kinds that one scene may hold.
pub const MAX_BODIES: usize = 64;
/// The most corners that one polygon may have.
pub const MAX_CORNERS: usize = 256;
/// The largest relative permittivity, and the inverse of the smallest.
pub const MAX_PERMITTIVITY: f64 = 1e6;

/// A body's geometry before it is rotated, in the scene's unit of length. Plates, discs and the
/// plane face along y, so that the plane of the drawing cuts across them.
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
    /// A ground plane: everything below y = 0.
    Plane,
    /// A simple polygon, extruded along z.
    Polygon {
        /// In order round it, relative to the body's position.
        corners: Vec<DVec2>,
        /// Along z.
        depth: f64,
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
    /// A name to show beside it. It may be empty.
    pub label: String,
}

/// Which of a conductor's potential and charge is given. The solver finds the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoundaryCondition {
    /// A fixed potential in volts: a Dirichlet condition.
    Fixed(f64),
    /// An isolated conductor with this total charge, in the scene's unit.
    Floating(f64),
}

/// A perfect conductor, whose surface is an equipotential.
#[derive(Clone, Debug, PartialEq)]
pub struct Conductor {
    /// The space that it fills.
    pub solid: Solid,
    /// Its potential or its charge.
    pub boundary: BoundaryCondition,
}

/// A linear, isotropic, uniform dielectric.
#[derive(Clone, Debug, PartialEq)]
pub struct Dielectric {
    /// The space that it fills.
    pub solid: Solid,
    /// Relative to vacuum.
    pub permittivity: f64,
}

/// Charge spread evenly through a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct SpaceCharge {
    /// The space that it fills.
    pub solid: Solid,
    /// The total, in the scene's unit.
    pub charge: f64,
}

/// Everything in a scene that needs Poisson's equation solved.
///
/// Where bodies overlap, a conductor displaces everything else, and of two dielectrics the smaller
/// displaces the larger.
#[derive(Clone, Debug, PartialEq)]
pub struct Bodies {
    /// The relative permittivity of the space between the bodies.
    pub medium: f64,
    /// At most one of them is a ground plane.
    pub conductors: Vec<Conductor>,
    /// Regions whose permittivity differs from the medium's.
    pub dielectrics: Vec<Dielectric>,
    /// Regions of uniform charge density.
    pub space_charges: Vec<SpaceCharge>,
}

/// Why a scene's bodies are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BodyError {
    /// There are this many, which is more than [`MAX_BODIES`].
    #[error("the scene has {0} bodies, and the limit is {MAX_BODIES}")]
    TooMany(usize),
    /// The medium's permittivity is out of range: see [`MAX_PERMITTIVITY`].
    #[error("the medium's permittivity must lie between 1e-6 and 1e6")]
    Medium,
    /// One body is invalid. The text continues a sentence that begins with its name.
    #[error("{0} {1}")]
    Invalid(SourceId, &'static str),
}

impl Default for Bodies {
    fn default() -> Self {
        Self { medium: 1.0, conductors: vec![], dielectrics: vec![], space_charges: vec![] }
    }
}

impl Bodies {
    /// The number of bodies of all kinds.
    pub fn len(&self) -> usize {
        self.conductors.len() + self.dielectrics.len() + self.space_charges.len()
    }

    /// Whether there are no bodies, and so nothing to solve.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every body's id and solid: conductors, then space charges, then dielectrics.
    pub fn solids(&self) -> impl Iterator<Item = (SourceId, &Solid)> {
        let conductors = self.conductors.iter().map(|body| &body.solid);
        let space_charges = self.space_charges.iter().map(|body| &body.solid);
        let dielectrics = self.dielectrics.iter().map(|body| &body.solid);
        ((0..).map(SourceId::Conductor).zip(conductors))
            .chain((0..).map(SourceId::SpaceCharge).zip(space_charges))
            .chain((0..).map(SourceId::Dielectric).zip(dielectrics))
    }

    /// The ground plane's index among the conductors.
    pub fn plane(&self) -> Option<usize> {
        self.conductors.iter().position(|body| body.solid.geometry == Geometry::Plane)
    }

    pub(super) fn validate(&self, model: Model) -> Result<(), BodyError> {
        if self.len() > MAX_BODIES {
            return Err(BodyError::TooMany(self.len()));
        }
        if !is_permittivity(self.medium) {
            return Err(BodyError::Medium);
        }
        self.solids().try_for_each(|(id, solid)| {
            let problem = solid.problem(model).or_else(|| self.material_problem(id, solid));
            problem.map_or(Ok(()), |problem| Err(BodyError::Invalid(id, problem)))
        })
    }

    fn material_problem(&self, id: SourceId, solid: &Solid) -> Option<&'static str> {
        use BoundaryCondition::{Fixed, Floating};
        let is_plane = solid.geometry == Geometry::Plane;
        match id {
            SourceId::Conductor(k) => match self.conductors[k as usize].boundary {
                Fixed(value) | Floating(value) if !value.is_finite() => {
                    Some("has a potential or charge that is not a finite number")
                }
                Floating(_) if is_plane => {
                    Some("is an endless plane, which takes a potential and not a charge")
                }
                _ if is_plane && self.plane() != Some(k as usize) => {
                    Some("is a second ground plane; a scene can have one, so use a large plate")
                }
                _ => None,
            },
            _ if is_plane => Some("is a plane, which only a conductor can be; use a large box"),
            _ if solid.is_sheet() => Some("has no thickness, which only a conductor can lack"),
            SourceId::Dielectric(k) => {
                (!is_permittivity(self.dielectrics[k as usize].permittivity))
                    .then_some("needs a permittivity between 1e-6 and 1e6")
            }
            SourceId::SpaceCharge(k) => (!self.space_charges[k as usize].charge.is_finite())
                .then_some("has a charge that is not a finite number"),
            SourceId::Charge(_) | SourceId::Shape(_) => None,
        }
    }
}

fn is_permittivity(value: f64) -> bool {
    (MAX_PERMITTIVITY.recip()..=MAX_PERMITTIVITY).contains(&value)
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
                positive(depth) && corners.iter().all(|corner| corner.is_finite())
            }
        }
    }
}

impl Solid {
    /// A filled, unrotated solid with no label.
    pub fn new(geometry: Geometry, at: DVec3) -> Self {
        Self { geometry, at, rotation: DVec3::ZERO, wall: None, label: String::new() }
    }

    /// The rotation from the geometry's axes to the scene's.
    pub fn scene_from_body(&self) -> DMat3 {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        let m = DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
        // Right angles come out exact, so that a body that should be square to the axes is.
        DMat3::from_cols_array(&m.to_cols_array().map(|v| if v.abs() < 1e-15 { 0.0 } else { v }))
    }

    /// Whether it has no thickness.
    pub fn is_sheet(&self) -> bool {
        match self.geometry {
            Geometry::Plate { .. } | Geometry::Disc { .. } => true,
            Geometry::Box { size } if size.min_element() == 0.0 => true,
            _ => self.wall == Some(0.0),
        }
    }

    /// What is wrong with it, if anything, as the rest of a sentence that begins with its name.
    pub fn problem(&self, model: Model) -> Option<&'static str> {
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
            (Geometry::Polygon { corners, .. }, ..) => polygon_problem(corners),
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

/// The sides of a closed polygon.
pub(crate) fn sides(corners: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> + Clone {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// Positive if the corners run anticlockwise.
pub(crate) fn signed_area(corners: &[DVec2]) -> f64 {
    sides(corners).map(|(a, b)| a.perp_dot(b)).sum::<f64>() / 2.0
}

fn polygon_problem(corners: &[DVec2]) -> Option<&'static str> {
    if !(3..=MAX_CORNERS).contains(&corners.len()) {
        return Some("needs from 3 to 256 points");
    }
    let straddles = |(a, b): (DVec2, DVec2), (c, d): (DVec2, DVec2)| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
    };
    let cross = |one, other| straddles(one, other) && straddles(other, one);
    if sides(corners).any(|one| sides(corners).any(|other| cross(one, other))) {
        return Some("is a polygon whose sides cross; list its points in order round it");
    }
    let longest = sides(corners).map(|(a, b)| a.distance_squared(b)).fold(0.0, f64::max);
    (signed_area(corners).abs() <= 1e-9 * longest).then_some("is a polygon with no area")
}
