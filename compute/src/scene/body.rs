//! Conductors, dielectrics and clouds of space charge.

use std::fmt;

use glam::{DMat3, DVec2, DVec3};

use super::Model;

/// The most bodies of all kinds that one scene may hold.
pub const MAX_BODIES: usize = 64;
/// The most corners that one polygon may have.
pub const MAX_CORNERS: usize = 256;
/// The largest relative permittivity, and the inverse of the smallest.
pub const MAX_PERMITTIVITY: f64 = 1e6;

/// A body's form before it is turned. Plates, discs and the plane face along y, so that the plane
/// of the drawing cuts across them.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    Sphere {
        radius: f64,
    },
    Box {
        size: DVec3,
    },
    /// The axis runs along z.
    Cylinder {
        radius: f64,
        length: f64,
    },
    /// A sheet with no thickness: `width` along x and `depth` along z.
    Plate {
        width: f64,
        depth: f64,
    },
    /// A round sheet with no thickness.
    Disc {
        radius: f64,
    },
    /// Everything below y = 0.
    Plane,
    /// Corners relative to the body's position, drawn out along z.
    Polygon {
        corners: Vec<DVec2>,
        depth: f64,
    },
}

/// The space that a body fills. The `2d` model takes its cross-section through `at`.
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    pub geometry: Geometry,
    pub at: DVec3,
    /// Degrees about x, then y, then z.
    pub rotation: DVec3,
    /// The thickness of the wall, inwards, that makes a sphere or a box a closed shell and a
    /// cylinder an open tube.
    pub wall: Option<f64>,
    pub label: String,
}

/// What is known of a conductor beforehand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoundaryCondition {
    /// Volts.
    Fixed(f64),
    /// The charge of an isolated conductor, in the scene's units.
    Floating(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conductor {
    pub solid: Solid,
    pub held: BoundaryCondition,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dielectric {
    pub solid: Solid,
    /// Relative to vacuum.
    pub permittivity: f64,
}

/// Charge spread evenly through a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct SpaceCharge {
    pub solid: Solid,
    /// The whole charge, in the scene's units.
    pub charge: f64,
}

/// Everything in a scene that needs Poisson's equation solved.
///
/// Lines name conductor `k` as `End::Body(k)` and cloud `k` as `End::Body(conductors.len() + k)`.
/// Metal displaces everything else, and of two dielectrics the smaller displaces the larger.
#[derive(Clone, Debug, PartialEq)]
pub struct Bodies {
    /// The relative permittivity of the space between the bodies.
    pub medium: f64,
    pub conductors: Vec<Conductor>,
    pub dielectrics: Vec<Dielectric>,
    pub space_charges: Vec<SpaceCharge>,
}

/// A body's place in [`Bodies`]. It prints as users count, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyId {
    Conductor(usize),
    Dielectric(usize),
    SpaceCharge(usize),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BodyError {
    #[error("the scene has {0} bodies, and the limit is {MAX_BODIES}")]
    TooMany(usize),
    #[error("the medium's permittivity must lie between 1e-6 and 1e6")]
    Medium,
    #[error("{0} {1}")]
    Invalid(BodyId, &'static str),
}

impl fmt::Display for BodyId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conductor(index) => write!(out, "conductor {}", index + 1),
            Self::Dielectric(index) => write!(out, "dielectric {}", index + 1),
            Self::SpaceCharge(index) => write!(out, "space charge {}", index + 1),
        }
    }
}

impl Default for Bodies {
    fn default() -> Self {
        Self { medium: 1.0, conductors: Vec::new(), dielectrics: Vec::new(), space_charges: Vec::new() }
    }
}

impl Bodies {
    pub fn len(&self) -> usize {
        self.conductors.len() + self.dielectrics.len() + self.space_charges.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Conductors, then clouds, then dielectrics, which is how lines number them.
    pub fn solids(&self) -> impl Iterator<Item = (BodyId, &Solid)> {
        let conductors = self.conductors.iter().enumerate();
        let (clouds, dielectrics) = (self.space_charges.iter(), self.dielectrics.iter());
        (conductors.map(|(k, body)| (BodyId::Conductor(k), &body.solid)))
            .chain(clouds.enumerate().map(|(k, body)| (BodyId::SpaceCharge(k), &body.solid)))
            .chain(dielectrics.enumerate().map(|(k, body)| (BodyId::Dielectric(k), &body.solid)))
    }

    /// The ground plane's place among the conductors.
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
            let fault = solid.fault(model).or_else(|| self.fault_of_matter(id, solid));
            fault.map_or(Ok(()), |fault| Err(BodyError::Invalid(id, fault)))
        })
    }

    fn fault_of_matter(&self, id: BodyId, solid: &Solid) -> Option<&'static str> {
        let is_plane = solid.geometry == Geometry::Plane;
        match id {
            BodyId::Conductor(k) => match self.conductors[k].held {
                BoundaryCondition::Fixed(value) | BoundaryCondition::Floating(value) if !value.is_finite() => {
                    Some("has a potential or charge that is not a finite number")
                }
                BoundaryCondition::Floating(_) if is_plane => {
                    Some("is an endless plane, which takes a potential and not a charge")
                }
                _ if is_plane && self.plane() != Some(k) => {
                    Some("is a second ground plane; a scene can have one, so use a large plate")
                }
                _ => None,
            },
            _ if is_plane => Some("is a plane, which only a conductor can be; use a large box"),
            _ if solid.is_sheet() => Some("has no thickness, which only a conductor can lack"),
            BodyId::Dielectric(k) => (!is_permittivity(self.dielectrics[k].permittivity))
                .then_some("needs a permittivity between 1e-6 and 1e6"),
            BodyId::SpaceCharge(k) => (!self.space_charges[k].charge.is_finite())
                .then_some("has a charge that is not a finite number"),
        }
    }
}

fn is_permittivity(value: f64) -> bool {
    (MAX_PERMITTIVITY.recip()..=MAX_PERMITTIVITY).contains(&value)
}

impl Geometry {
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
    pub fn thickest_wall(&self) -> Option<f64> {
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
    pub fn new(geometry: Geometry, at: DVec3) -> Self {
        Self { geometry, at, rotation: DVec3::ZERO, wall: None, label: String::new() }
    }

    pub fn scene_from_body(&self) -> DMat3 {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        let turn =
            DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
        // Right angles come out exact, so that a body that should be square to the axes is.
        DMat3::from_cols_array(&turn.to_cols_array().map(|v| if v.abs() < 1e-15 { 0.0 } else { v }))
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
    pub fn fault(&self, model: Model) -> Option<&'static str> {
        if !(self.at.is_finite() && self.rotation.is_finite()) {
            return Some("has a position or rotation that is not a finite number");
        }
        if !self.geometry.has_size() {
            return Some("needs sizes that are finite and above zero");
        }
        let is_tilted = self.scene_from_body().z_axis.z.abs() < 1.0 - 1e-12;
        let lies_flat = |normal: DVec3| (self.scene_from_body() * normal).z.abs() > 1.0 - 1e-9;
        match (&self.geometry, self.wall, self.geometry.thickest_wall()) {
            (_, Some(_), None) => Some("has a wall, but only a sphere, box or cylinder is hollow"),
            (_, Some(wall), Some(most)) if !(0.0..most).contains(&wall) => {
                Some("needs a wall thickness from zero up to less than half its width")
            }
            (Geometry::Polygon { .. }, ..) if is_tilted => {
                Some("is a polygon, which lies in the plane and turns only about z")
            }
            (Geometry::Polygon { corners, .. }, ..) => fault_of_polygon(corners),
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

fn fault_of_polygon(corners: &[DVec2]) -> Option<&'static str> {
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
