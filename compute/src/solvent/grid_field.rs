//! A field on a grid, at any point.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::atoms::{ION_RADIUS, VOLTS, elementary_charges};
use super::cavity::Cavity;
use super::surface::MolecularSurface;
use crate::sample::Sample;
use crate::scene::{ChargeUnit, Extent, Scene};
use crate::spline::Spline;

/// The solution of the Poisson–Boltzmann equation for a scene, or the potential that it was given.
/// Points and lengths are the scene's.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct GridField {
    #[serde(skip)]
    pub(crate) scene: Arc<Scene>,
    /// In volts. Of a solution, it is the regular part.
    pub(crate) potential: Spline,
    pub(super) extent: Extent,
    pub(super) surface: Option<Arc<MolecularSurface>>,
    /// The inverse of the Debye length. It is zero where there is no surface.
    pub(crate) kappa: f64,
    pub(super) interior: Interior,
}

/// What is known of the inside of the molecule.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) enum Interior {
    Solved {
        cavity: Arc<Cavity>,
        /// The sum of the atoms' charges times the regular part, in e²/Å.
        regular_work: f64,
        is_preview: bool,
    },
    /// The spline through all of the given values, if there is a molecule.
    Given(Option<Spline>),
}

/// Whether a given potential is the molecule's at a point. Another program's surface is blurred by
/// its grid, so this reaches a quarter of an ångström past ours.
pub(super) fn is_covered(surface: &MolecularSurface, at: DVec3) -> bool {
    let extent = surface.lattice().extent();
    at.clamp(extent.min, extent.max) == at && surface.depth(at).0 * surface.core.scale > -0.25
}

impl std::fmt::Debug for GridField {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("GridField").field("potential", &self.potential).finish_non_exhaustive()
    }
}

impl GridField {
    /// Whether it is the coarse first answer.
    pub fn is_preview(&self) -> bool {
        matches!(self.interior, Interior::Solved { is_preview: true, .. })
    }

    /// The molecule's, if there are atoms. Solutions that differ only in their solvent may share it.
    pub fn surface(&self) -> Option<&Arc<MolecularSurface>> {
        self.surface.as_ref()
    }

    /// The box round the grid.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Whether nothing is known outside that box, as for a given potential.
    pub fn is_bounded(&self) -> bool {
        self.cavity().is_none()
    }

    /// The field and the potential outside the molecule, continued smoothly under its surface. This
    /// is what lines follow, and what colours the surface.
    #[inline]
    pub fn at(&self, at: DVec3) -> Sample {
        let centre = self.extent.min.midpoint(self.extent.max);
        let (offset, half) = (at - centre, self.extent.max - centre);
        if self.is_bounded() || offset.abs().cmple(half).all() {
            return self.in_si(self.potential.at(at));
        }
        // Past the grid, the molecule is one screened point charge.
        let beyond = (offset.abs() / half).max_element();
        let (outwards, distance) = offset.normalize_and_length();
        let decay = (self.kappa * (distance / beyond - distance)).exp() / beyond;
        let potential = self.potential.at(centre + offset / beyond).0 * decay;
        self.in_si((potential, -outwards * potential * (self.kappa + distance.recip())))
    }

    /// Whether the potential among the nearest ions is widely above kT/e, where the linear equation
    /// overstates it.
    pub fn needs_nonlinear(&self) -> bool {
        let Some(cavity) = self.cavity() else { return false };
        let (Cavity { surface, sources, .. }, solvent) = (&**cavity, self.scene.solvent);
        let height = f64::from(ION_RADIUS) * self.scene.angstrom();
        let stride = sources.iter().map(Vec::len).sum::<usize>() / 1000 + 1;
        let points = sources.iter().flatten().step_by(stride).filter_map(|(at, _)| {
            let at = surface.core.origin + at.as_dvec3() * surface.step();
            let at = at - surface.depth(at).1.try_normalize()? * height;
            (surface.depth(at).0 < -0.8 * height).then_some(at)
        });
        let sizes: Vec<_> = points.map(|at| self.at(at).potential.abs()).collect();
        let high = sizes.iter().filter(|volts| **volts > 1.5 * solvent.thermal_voltage()).count();
        !solvent.nonlinear && solvent.salt > 0.0 && 4 * high > sizes.len()
    }

    /// Whether [`Self::total`] needs the atoms' own field at a point.
    pub(crate) fn needs_coulomb(&self, at: DVec3) -> bool {
        self.cavity().is_some_and(|it| it.surface.contains(at))
    }

    /// The whole field, where it is known. `coulomb` gives the atoms' own in a vacuum, which for a
    /// point that `is_at_atom` leaves that atom out.
    pub(crate) fn total(
        &self,
        at: DVec3,
        is_at_atom: bool,
        coulomb: impl FnOnce() -> Option<Sample>,
    ) -> Option<Sample> {
        let Some(cavity) = self.cavity() else {
            let outside = (self.extent.min - at).max(at - self.extent.max).max_element();
            return (!is_at_atom && outside <= 1e-4 * self.step()).then(|| {
                match (&self.interior, &self.surface) {
                    (Interior::Given(Some(whole)), Some(surface)) if is_covered(surface, at) => {
                        self.in_si(whole.at(at))
                    }
                    _ => self.at(at),
                }
            });
        };
        if !(is_at_atom || cavity.surface.contains(at)) {
            return Some(self.at(at));
        }
        let in_cavity = coulomb()? + self.in_si(cavity.harmonic.at(at));
        Some(in_cavity * self.scene.solvent.solute_permittivity.recip() + self.at(at))
    }

    /// The solvation energy in joules: the work to move the molecule into its solvent, from a medium
    /// of its own permittivity with no salt. It is `None` for the nonlinear equation, and for a given
    /// potential.
    pub fn reaction_energy(&self) -> Option<f64> {
        let Interior::Solved { cavity, regular_work, .. } = &self.interior else { return None };
        let solvent = self.scene.solvent;
        let parts =
            self.scene.charges.par_chunks(1 << 10).map(|atoms| {
                atoms.iter().map(|it| it.q * cavity.harmonic.at(it.at).0).sum::<f64>()
            });
        // Parts are added in order, so that the sum doesn't depend on the number of threads.
        let sum = parts.collect::<Vec<_>>().iter().sum::<f64>() * elementary_charges(&self.scene);
        let work = sum / solvent.solute_permittivity + regular_work * VOLTS;
        let joules = work / 2.0 * ChargeUnit::Elementary.coulombs();
        (!solvent.nonlinear || solvent.salt == 0.0).then_some(joules)
    }

    /// That of a solution.
    pub(super) fn cavity(&self) -> Option<&Arc<Cavity>> {
        match &self.interior {
            Interior::Solved { cavity, .. } => Some(cavity),
            Interior::Given(_) => None,
        }
    }

    /// The shortest distance between nodes.
    pub(crate) fn step(&self) -> f64 {
        let [x, y, z] = self.potential.axes;
        x.step.min(y.step).min(z.step)
    }

    /// From a potential and its gradient.
    #[inline]
    fn in_si(&self, (potential, gradient): (f64, DVec3)) -> Sample {
        Sample { field: gradient * -self.scene.units.length.metres().recip(), potential }
    }
}
