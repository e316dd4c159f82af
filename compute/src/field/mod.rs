//! A scene made ready to be asked for its field.

mod reach;

use std::ops::{Add, AddAssign, Mul};
use std::sync::Arc;

use glam::DVec3;

use crate::lines::End;
use crate::scene::{Extent, Frame, Scene, SceneError};
use crate::shapes::{PlacedShape, point_law};

/// The field and the potential at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// In V/m.
    pub field: DVec3,
    /// In volts. It is zero at infinity; in `2d`, one length unit from a lone charge. A background
    /// field's share is zero at the origin.
    pub potential: f64,
}

impl Sample {
    pub(crate) fn finite(self) -> Option<Self> {
        (self.field.is_finite() && self.potential.is_finite()).then_some(self)
    }
}

impl Add for Sample {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { field: self.field + other.field, potential: self.potential + other.potential }
    }
}

impl AddAssign for Sample {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Sample {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self { field: self.field * factor, potential: self.potential * factor }
    }
}

/// How far a point is from the nearest thing on which a line can end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clearance {
    pub distance: f64,
    pub of: End,
}

/// A valid scene, with whatever has been worked out from it. Seeding, tracing and analysis share one.
#[derive(Debug)]
pub struct Field {
    scene: Arc<Scene>,
    extent: Extent,
    unit_field: f64,
    shapes: Vec<PlacedShape>,
}

impl Field {
    pub fn new(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        let shapes =
            scene.shapes.iter().map(|shape| PlacedShape::new(shape, scene.model)).collect();
        Ok(Self { extent: scene.extent(), unit_field: scene.unit_field(), shapes, scene })
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn frame(&self) -> Frame {
        Frame::around(self.extent)
    }

    /// How far from the frame's centre lines are followed by default.
    pub fn reach(&self) -> f64 {
        reach::in_radii(self) * self.extent.radius()
    }

    /// The exact sum over every source at a point in scene coordinates, or `None` on a charge.
    pub fn sample(&self, at: DVec3) -> Option<Sample> {
        self.sample_without(at, None)
    }

    /// The same without one of the scene's sources, to give what acts on that source.
    pub(crate) fn sample_without(&self, at: DVec3, without: Option<usize>) -> Option<Sample> {
        self.of_sources(at, without).finite()
    }

    /// The field alone, which is quicker.
    pub(crate) fn strength(&self, at: DVec3) -> Option<DVec3> {
        Some(self.of_sources(at, None).field).filter(|field| field.is_finite())
    }

    /// What the charges, the shapes and the background give. It is always inlined, so that a caller
    /// who wants no potential takes no logarithms.
    #[inline(always)]
    fn of_sources(&self, at: DVec3, without: Option<usize>) -> Sample {
        let (scene, mut sum) = (&*self.scene, Sample::default());
        for (index, charge) in scene.charges.iter().enumerate() {
            if charge.q != 0.0 && Some(index) != without {
                sum += point_law(scene.model, scene.place(at - charge.at)) * charge.q;
            }
        }
        let shape = without.and_then(|index| index.checked_sub(scene.charges.len()));
        self.in_si(sum) + self.of_shapes(at, shape) + self.of_background(at)
    }

    #[inline(always)]
    pub(crate) fn of_shapes(&self, at: DVec3, without: Option<usize>) -> Sample {
        let shapes = self.charged_shapes().filter(|(index, _)| Some(*index) != without);
        self.in_si(shapes.fold(Sample::default(), |sum, (_, shape)| sum + shape.sample(at)))
    }

    #[inline(always)]
    pub(crate) fn of_background(&self, at: DVec3) -> Sample {
        let field = self.scene.place(self.scene.background_field);
        Sample { field, potential: -field.dot(at) * self.scene.units.length.metres() }
    }

    #[inline(always)]
    fn in_si(&self, sample: Sample) -> Sample {
        let potential = sample.potential * self.scene.units.length.metres();
        Sample { potential, ..sample } * self.unit_field
    }

    pub(crate) fn shapes(&self) -> &[PlacedShape] {
        &self.shapes
    }

    /// A shape with no charge has no effect on anything.
    pub(crate) fn charged_shapes(&self) -> impl Iterator<Item = (usize, &PlacedShape)> {
        self.shapes.iter().enumerate().filter(|(_, shape)| shape.q != 0.0)
    }

    /// Whether there are sources other than point charges and the background.
    pub fn is_extended(&self) -> bool {
        !self.shapes.is_empty()
    }

    /// The field of those sources in V/m.
    pub(crate) fn extended_field(&self, at: DVec3) -> DVec3 {
        self.of_shapes(at, None).field
    }

    /// The way to the nearest surface that ends a line traced along the field, or `against` it.
    pub(crate) fn nearest_surface(&self, at: DVec3, _against: bool) -> Option<(DVec3, End)> {
        let way = |(index, shape): (usize, &PlacedShape)| {
            (shape.offset_to_surface(at), End::Charge((self.scene.charges.len() + index) as u32))
        };
        self.charged_shapes()
            .map(way)
            .min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()))
    }

    pub(crate) fn surface_clearance(&self, at: DVec3) -> Option<Clearance> {
        self.nearest_surface(at, false).map(|(way, of)| Clearance { distance: way.length(), of })
    }

    /// The nearest charge or surface, if there is any.
    pub(crate) fn clearance(&self, at: DVec3) -> Option<Clearance> {
        let (mut least, mut nearest) = (f64::INFINITY, None);
        for (index, charge) in self.scene.charges.iter().enumerate() {
            let squared = self.scene.place(at - charge.at).length_squared();
            if squared < least && charge.q != 0.0 {
                (least, nearest) = (squared, Some(End::Charge(index as u32)));
            }
        }
        let to_charge = nearest.map(|of| Clearance { distance: least.sqrt(), of });
        to_charge
            .into_iter()
            .chain(self.surface_clearance(at))
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
