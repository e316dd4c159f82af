//! Rods, rings, discs and plates that carry an evenly spread charge.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3};

use super::frame::Extent;
use super::model::Model;

/// The most shapes in one scene. Seeding samples the field of each at every other, so its work
/// grows as the square.
pub const MAX_SHAPES: usize = 100;

/// The kind and size of a [`Shape`], in the scene's unit of length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A line segment along the axis.
    Rod {
        /// From end to end.
        length: f64,
    },
    /// A circle about the axis.
    Ring {
        /// From the axis to the wire.
        radius: f64,
    },
    /// A filled circle about the axis.
    Disc {
        /// From the axis to the rim.
        radius: f64,
    },
    /// A filled rectangle at right angles to the axis.
    Plate {
        /// The side that lies in the plane z = 0.
        width: f64,
        /// The other side.
        depth: f64,
    },
}

/// A thin object with a fixed, uniform charge.
///
/// In the `2d` model it is the cross-section of something infinite along z: a rod or a plate is a
/// strip, a ring is a tube and a disc is a solid cylinder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Its kind and size.
    pub form: Form,
    /// The total charge in the scene's unit, or in `2d` the charge on each metre along z.
    pub q: f64,
    /// The centre.
    pub at: DVec3,
    /// Along a rod, and at right angles to the others. Its length does not matter.
    pub axis: DVec3,
}

impl Form {
    /// Its name in scene files, such as "rod".
    pub fn name(self) -> &'static str {
        match self {
            Self::Rod { .. } => "rod",
            Self::Ring { .. } => "ring",
            Self::Disc { .. } => "disc",
            Self::Plate { .. } => "plate",
        }
    }

    /// Half the size along each column of [`Shape::basis`].
    pub fn half_size(self) -> DVec3 {
        match self {
            Self::Rod { length } => DVec3::new(0.0, 0.0, length / 2.0),
            Self::Ring { radius } | Self::Disc { radius } => DVec3::new(radius, radius, 0.0),
            Self::Plate { width, depth } => DVec3::new(width / 2.0, depth / 2.0, 0.0),
        }
    }

    /// Whether it is a ring or a disc.
    pub fn is_round(self) -> bool {
        matches!(self, Self::Ring { .. } | Self::Disc { .. })
    }

    /// Whether the charge covers the inside of the outline, and not only the outline.
    pub fn is_filled(self) -> bool {
        matches!(self, Self::Disc { .. } | Self::Plate { .. })
    }
}

impl Shape {
    pub(super) fn is_valid(&self) -> bool {
        let sizes = match self.form {
            Form::Rod { length } => [length; 2],
            Form::Ring { radius } | Form::Disc { radius } => [radius; 2],
            Form::Plate { width, depth } => [width, depth],
        };
        sizes.iter().all(|size| size.is_normal() && *size > 0.0)
            && self.q.is_finite()
            && self.at.is_finite()
            && self.axis.try_normalize().is_some()
    }

    /// Unit vectors along the width, the depth and the axis.
    pub fn basis(&self) -> DMat3 {
        let axis = self.axis.normalize_or(DVec3::X);
        let width = DVec3::Z.cross(axis).normalize_or(DVec3::X);
        DMat3::from_cols(width, axis.cross(width), axis)
    }

    /// The shape as `model` takes it. In `2d` it is a rod in the plane, or faces along z.
    pub fn in_model(&self, model: Model) -> Self {
        if model != Model::TwoD {
            return *self;
        }
        let (form, axis) = match self.form {
            Form::Rod { .. } => (self.form, self.axis.with_z(0.0).normalize_or(DVec3::X)),
            Form::Plate { width, .. } => (Form::Rod { length: width }, self.basis().x_axis),
            Form::Ring { .. } | Form::Disc { .. } => (self.form, DVec3::Z),
        };
        Self { form, q: self.q, at: self.at.with_z(0.0), axis }
    }

    /// A rod's two ends, or the corners of the closed polygon that draws any other shape.
    pub fn outline(&self) -> Vec<DVec3> {
        const ROUND_CORNERS: u32 = 96;
        let corners = match self.form {
            Form::Rod { .. } => vec![DVec3::NEG_Z, DVec3::Z],
            Form::Plate { .. } => [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
                .map(|(x, y)| DVec3::new(x, y, 0.0))
                .to_vec(),
            Form::Ring { .. } | Form::Disc { .. } => (0..ROUND_CORNERS)
                .map(|k| (TAU * f64::from(k) / f64::from(ROUND_CORNERS)).sin_cos())
                .map(|(sin, cos)| DVec3::new(cos, sin, 0.0))
                .collect(),
        };
        let (basis, half) = (self.basis(), self.form.half_size());
        corners.into_iter().map(|corner| self.at + basis * (corner * half)).collect()
    }

    /// The bounding box of its outline.
    pub fn extent(&self) -> Extent {
        Extent::of(self.outline())
    }
}
