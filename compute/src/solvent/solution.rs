//! A molecule's field in its solvent, at any point.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::atoms::{ION_RADIUS, elementary_charges};
use super::cavity::Cavity;
use super::domain::Domain;
use crate::sample::Sample;
use crate::scene::{ChargeUnit, EPSILON_0, Scene};
use crate::spline::Spline;

/// The metres in an ångström.
pub(crate) const ANGSTROM: f64 = 1e-10;
/// The volts in one e/Å.
pub(crate) const VOLTS: f64 = 1.602_176_634e-19 / (4.0 * PI * EPSILON_0 * ANGSTROM);

/// The solution of the Poisson–Boltzmann equation for a scene. Points are in scene coordinates.
pub struct Solvation {
    pub(super) scene: Arc<Scene>,
    pub(crate) cavity: Arc<Cavity>,
    pub(crate) domain: Domain,
    /// In e/Å, at ångströms from the core's first node.
    pub(crate) regular: Spline,
    /// The sum of the atoms' charges times the regular part, in e²/Å.
    pub(super) regular_work: f64,
    pub(super) corners: [DVec3; 2],
    pub(super) is_preview: bool,
}

impl std::fmt::Debug for Solvation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Solvation").field("core", &self.cavity.core).finish_non_exhaustive()
    }
}

impl Solvation {
    /// Whether it is the coarse first answer.
    pub fn is_preview(&self) -> bool {
        self.is_preview
    }

    /// The grid's step round the molecule, in the scene's unit of length.
    pub fn step(&self) -> f64 {
        f64::from(self.cavity.core.step) / self.cavity.core.scale
    }

    /// How far a point is under the solvent-excluded surface in the scene's unit, and the gradient
    /// of that. It is negative in the solvent, and levels off about a step or two to either side.
    pub fn depth(&self, at: DVec3) -> (f64, DVec3) {
        let core = &self.cavity.core;
        let (depth, gradient) = self.cavity.depth.at(core.local_from_scene(at));
        (depth / core.scale, gradient)
    }

    /// Whether a point is in the molecule.
    pub fn is_inside(&self, at: DVec3) -> bool {
        self.depth(at).0 > 0.0
    }

    /// The field and the potential in the solvent, continued smoothly under the surface. This is
    /// what lines follow, and what colours the surface.
    pub fn in_solvent(&self, at: DVec3) -> Sample {
        let (at, domain) = (self.cavity.core.local_from_scene(at), &self.domain);
        let offset = at - domain.centre;
        let beyond = (offset.abs() / (self.corners[1] - domain.centre)).max_element();
        if beyond <= 1.0 {
            return in_si(self.regular.at(at));
        }
        let edge = domain.centre + offset / beyond;
        let potential = self.regular.at(edge).0 * domain.decay(edge, at);
        let (outwards, distance) = offset.normalize_and_length();
        in_si((potential, -outwards * potential * (domain.kappa + distance.recip())))
    }

    /// Whether the potential among the nearest ions is widely above kT/e, where the linear equation
    /// overstates it.
    pub fn needs_nonlinear(&self) -> bool {
        let (Cavity { core, sources, .. }, solvent) = (&*self.cavity, self.scene.solvent);
        let points = sources.iter().step_by(sources.len() / 1000 + 1).filter_map(|(at, _)| {
            let at = core.scene_from_local((at * core.step).as_dvec3());
            let at = at - self.depth(at).1.try_normalize()? * (f64::from(ION_RADIUS) / core.scale);
            (self.depth(at).0 * core.scale < -0.8 * f64::from(ION_RADIUS)).then_some(at)
        });
        let sizes: Vec<_> = points.map(|at| self.in_solvent(at).potential.abs()).collect();
        let high = sizes.iter().filter(|volts| **volts > 1.5 * solvent.thermal_voltage()).count();
        !solvent.nonlinear && solvent.salt > 0.0 && 4 * high > sizes.len()
    }

    /// The whole field. `coulomb` gives the atoms' own in a vacuum, and is called only inside.
    pub(crate) fn total(
        &self,
        at: DVec3,
        is_at_atom: bool,
        coulomb: impl FnOnce() -> Option<Sample>,
    ) -> Option<Sample> {
        if !(is_at_atom || self.is_inside(at)) {
            return Some(self.in_solvent(at));
        }
        Some(coulomb()? * self.scene.solvent.solute_permittivity.recip() + self.reaction(at))
    }

    /// What the solvent adds at a point in the molecule.
    pub(crate) fn reaction(&self, at: DVec3) -> Sample {
        let harmonic = self.cavity.harmonic.at(self.cavity.core.local_from_scene(at));
        in_si(harmonic) * self.scene.solvent.solute_permittivity.recip() + self.in_solvent(at)
    }

    /// The solvation energy in joules: the work to move the molecule into its solvent, from a medium
    /// of its own permittivity with no salt. It is `None` for the nonlinear equation.
    pub fn reaction_energy(&self) -> Option<f64> {
        let (solvent, Cavity { core, harmonic, .. }) = (self.scene.solvent, &*self.cavity);
        let parts = self.scene.charges.par_chunks(1 << 10).map(|atoms| {
            atoms.iter().map(|it| it.q * harmonic.at(core.local_from_scene(it.at)).0).sum::<f64>()
        });
        // Parts are added in order, so that the sum doesn't depend on the number of threads.
        let sum = parts.collect::<Vec<_>>().iter().sum::<f64>() * elementary_charges(&self.scene);
        let work = sum / solvent.solute_permittivity + self.regular_work;
        let joules = work / 2.0 * VOLTS * ChargeUnit::Elementary.coulombs();
        (!solvent.nonlinear || solvent.salt == 0.0).then_some(joules)
    }
}

/// From a potential in e/Å and its gradient.
fn in_si((potential, gradient): (f64, DVec3)) -> Sample {
    Sample { field: gradient * (-VOLTS / ANGSTROM), potential: potential * VOLTS }
}
