//! A scene whose charges are atoms.

use glam::DVec3;

use super::{Extent, Medium, Model, Scene, SolventError};

impl Scene {
    /// Whether its charges are atoms in a solvent.
    pub fn is_solvated(&self) -> bool {
        self.solvent.medium != Medium::Vacuum
    }

    /// The bounding box of the sources, and in a solvent of the surface round them too.
    pub fn outer_extent(&self) -> Extent {
        let extent = self.extent();
        if !self.is_solvated() || extent.is_empty() {
            return extent;
        }
        let radius = self.radii.iter().copied().fold(1e-10 / self.units.length.metres(), f64::max);
        Extent { min: extent.min - radius, max: extent.max + radius }
    }

    /// A charge's radius, which is zero unless it is an atom.
    pub fn radius(&self, charge: usize) -> f64 {
        self.radii.get(charge).copied().unwrap_or_default()
    }

    pub(super) fn validate_molecule(&self) -> Result<(), SolventError> {
        let (radii, charges) = (self.radii.len(), self.charges.len());
        if radii > charges {
            return Err(SolventError::RadiusCount { radii, charges });
        }
        if let Some(k) = self.radii.iter().position(|radius| !(0.0..f64::INFINITY).contains(radius))
        {
            return Err(SolventError::BadRadius(k + 1));
        }
        self.solvent.validate()?;
        if !self.is_solvated() {
            return Ok(());
        }
        let others = [
            ("any model but 3d", self.model != Model::ThreeD),
            ("charged shapes", !self.shapes.is_empty()),
            ("conductors, dielectrics or space charge", !self.bodies.is_empty()),
            ("a background field", self.background_field != DVec3::ZERO),
            ("a permittivity of the scene's own", self.bodies.medium != 1.0),
        ];
        match others.into_iter().find(|(_, is_there)| *is_there) {
            Some((other, _)) => Err(SolventError::NotAtoms(other)),
            None if radii == 0 && charges > 0 => Err(SolventError::NoRadii),
            None => Ok(()),
        }
    }
}
