//! A scene whose charges are atoms.

use glam::DVec3;

use super::{Extent, LengthUnit, Medium, Model, PotentialUnit, Scene, SolventError};

impl Scene {
    /// Whether its field is that of atoms in a solvent, by the Poisson–Boltzmann equation.
    pub fn is_solvated(&self) -> bool {
        self.solvent.medium != Medium::Vacuum && self.potential.is_none()
    }

    /// Whether its field is solved or given on a grid. Lines then stay outside any atoms.
    pub fn is_on_grid(&self) -> bool {
        self.is_solvated() || self.potential.is_some()
    }

    /// Whether it has atoms, a solvent or a given potential, and so follows chemistry's conventions.
    pub fn is_molecular(&self) -> bool {
        !self.radii.is_empty() || self.is_on_grid()
    }

    /// Whether its potential is in kT/e on a molecule's scale, as that of APBS is. Any scene can be
    /// written in that unit.
    pub fn is_thermal(&self) -> bool {
        let is_given_so =
            self.potential.as_ref().is_some_and(|it| it.unit() == PotentialUnit::Thermal);
        self.is_solvated() || is_given_so && self.angstrom() > 1e-3
    }

    /// Whether such a potential is given without its atoms, which show in it as peaks far above kT/e.
    /// It looks at every node.
    pub fn has_unlisted_atoms(&self) -> bool {
        let grid = self.potential.as_ref().filter(|_| self.is_thermal() && self.charges.is_empty());
        grid.map(|grid| grid.values()).is_some_and(|values| {
            let above = |size: f32| values.iter().filter(|value| value.abs() > size).count();
            above(20.0) > 0 && above(1.0) < values.len() / 2
        })
    }

    /// An ångström in its unit of length.
    pub fn angstrom(&self) -> f64 {
        LengthUnit::Angstrom.metres() / self.units.length.metres()
    }

    /// The bounding box of the sources, and of any molecular surface round them.
    pub fn outer_extent(&self) -> Extent {
        let extent = self.extent();
        if !self.is_on_grid() || self.charges.is_empty() {
            return extent;
        }
        let radius = self.radii.iter().copied().fold(self.angstrom(), f64::max);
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
        if !self.is_on_grid() {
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
            Some((other, _)) if self.potential.is_some() => Err(SolventError::BesideGrid(other)),
            None if radii == 0 && charges > 0 && self.potential.is_some() => {
                Err(SolventError::BesideGrid("charges that are not atoms"))
            }
            Some((other, _)) => Err(SolventError::NotAtoms(other)),
            None if radii == 0 && charges > 0 => Err(SolventError::NoRadii),
            None => Ok(()),
        }
    }
}
