//! A scene made ready to be asked for its field.

use std::sync::Arc;

use glam::DVec3;

use crate::lines::End;
use crate::scene::{Extent, Frame, Model, Scene, SceneError};

/// The field and the potential at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// In V/m.
    pub field: DVec3,
    /// In volts. It is zero at infinity; in `2d`, one length unit from a lone charge. A background
    /// field's share is zero at the origin.
    pub potential: f64,
}

/// A valid scene, with whatever has been worked out from it. Seeding, tracing and analysis share one.
#[derive(Debug)]
pub struct Field {
    scene: Arc<Scene>,
    extent: Extent,
}

impl Field {
    pub fn new(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        Ok(Self { extent: scene.extent(), scene })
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

    /// Whether there are sources other than point charges and the background.
    pub(crate) fn is_extended(&self) -> bool {
        false
    }

    /// The field of those sources in V/m.
    pub(crate) fn extended_field(&self, _at: DVec3) -> DVec3 {
        DVec3::ZERO
    }

    /// The way to the nearest surface that ends a line traced along the field, or `against` it.
    pub(crate) fn nearest_surface(&self, _at: DVec3, _against: bool) -> Option<(DVec3, End)> {
        None
    }

    /// The exact sum over every source at a point in scene coordinates, or `None` on a charge.
    pub fn sample(&self, at: DVec3) -> Option<Sample> {
        let scene = &*self.scene;
        let mut sum = Sample::default();
        for charge in scene.charges.iter().filter(|charge| charge.q != 0.0) {
            let offset = scene.place(at - charge.at);
            let distance = offset.length();
            if scene.model == Model::TwoD {
                sum.field += offset * (charge.q / (distance * distance));
                sum.potential -= charge.q * distance.ln();
            } else {
                sum.field += offset * (charge.q / distance.powi(3));
                sum.potential += charge.q / distance;
            }
        }
        let background = scene.place(scene.background_field);
        let field = sum.field * scene.unit_field() + background;
        let potential =
            (sum.potential * scene.unit_field() - background.dot(at)) * scene.units.length.metres();
        (field.is_finite() && potential.is_finite()).then_some(Sample { field, potential })
    }
}
