//! How lines meet a molecule: its surface ends them, and so do the ions that screen it.
//! `kernels/cuda/solvent.cuh` is the CUDA version.

use glam::DVec3;
use kernels::solvent::{CLEARANCE_STEPS, ION_RADIUS, LANDING_STEPS, SALT_LENGTHS};

use super::cavity::Cavity;
use super::solution::Solvation;

/// The molecule as a line sees it, in the scene's unit of length.
#[derive(Clone, Copy)]
pub(crate) struct Approach {
    pub max_step: f64,
    /// The length over which the field changes.
    pub clearance: f64,
    /// The line's end, if it has reached the surface.
    pub landing: Option<DVec3>,
}

impl Solvation {
    /// The field is smooth across the surface, so a step may end just under it. That ends the line.
    pub(crate) fn approach(&self, at: DVec3, direction: DVec3) -> Approach {
        let (core, centre, step) = (&self.cavity.core, self.domain.centre, self.step());
        let (depth, inwards) = self.depth(at);
        let to_core = ((core.local_from_scene(at) - centre).abs() - centre).max(DVec3::ZERO);
        let (distance, rate) =
            (to_core.length() / core.scale - depth.min(0.0), inwards.dot(direction));
        let beyond = distance * (rate.recip() - 1.0) + f64::from(LANDING_STEPS) * step;
        let is_shallow = depth < step && inwards.length_squared() > 0.25;
        let landing = (depth > 0.0 && (rate > 0.0 || !is_shallow)).then(|| {
            if is_shallow { at - inwards * (depth / inwards.length_squared()) } else { at }
        });
        Approach {
            max_step: distance
                + if rate > 0.0 {
                    beyond.clamp(f64::from(LANDING_STEPS) * step, step)
                } else {
                    step
                },
            clearance: distance + f64::from(CLEARANCE_STEPS) * step,
            landing,
        }
    }

    /// The field's convergence on the ions' charge, in V/m for each of the scene's units of length.
    pub(crate) fn convergence(&self, at: DVec3) -> f64 {
        let (scale, solvent) = (self.cavity.core.scale, &self.scene.solvent);
        let ions = (0.5 - (self.depth(at).0 + f64::from(ION_RADIUS) / scale) / self.step())
            .clamp(0.0, 1.0);
        if ions == 0.0 || solvent.salt == 0.0 {
            return 0.0;
        }
        let (volts, thermal) = (self.in_solvent(at).potential, solvent.thermal_voltage());
        let volts = if solvent.nonlinear { thermal * (volts / thermal).sinh() } else { volts };
        ions * volts * (self.domain.kappa * scale).powi(2) / self.scene.units.length.metres()
    }

    /// The size that the salt has as a space charge, in the scene's unit.
    pub(crate) fn salt_size(&self) -> f64 {
        f64::from(SALT_LENGTHS) / (self.domain.kappa * self.cavity.core.scale)
    }

    /// Points all over the surface, about a step apart, in scene coordinates.
    pub(crate) fn surface_points(&self) -> impl Iterator<Item = DVec3> {
        let Cavity { core, sources, on_surface, .. } = &*self.cavity;
        let points = sources[..*on_surface].iter();
        points.map(|(at, _)| core.scene_from_local(at.as_dvec3() * f64::from(core.step)))
    }

    /// The host memory that the solution holds.
    pub(crate) fn kept_bytes(&self) -> u64 {
        let arrays = 4 * (self.regular.coefficients.len() + 3 * self.cavity.depths.len());
        (arrays + size_of_val(&*self.cavity.sources)) as u64
    }

    /// The memory that a tracer reads.
    pub(crate) fn tracer_bytes(&self) -> u64 {
        let values = self.regular.coefficients.len() + self.cavity.depth.coefficients.len();
        (size_of::<kernels::solvent::Solvent>() + 4 * values) as u64
    }
}
