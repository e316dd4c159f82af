//! Where lines end in a field on a grid: on a molecule's surface, on the ions that screen it, and at
//! the faces of a given potential. `kernels/cuda/grid_field.cuh` is the CUDA version.

use fearless_simd::prelude::*;
use glam::DVec3;
use kernels::grid_field::{CLEARANCE_STEPS, FREE_STEPS, ION_RADIUS, LANDING_STEPS, SALT_LENGTHS};

use super::grid_field::{GridField, Interior};
use super::surface::MolecularSurface;
use crate::lines::End;
use crate::scene::Frame;
use crate::simd::{Vectors, lanes_of};

/// What lies ahead of a line, in the scene's unit of length.
#[derive(Clone, Copy)]
pub(crate) struct Approach {
    pub max_step: f64,
    /// The length over which the field changes.
    pub clearance: f64,
    /// The line's end and its last point, if it has arrived.
    pub landing: Option<(End, DVec3)>,
}

/// The field is smooth across the surface, so a step may end just under it. That ends the line.
fn approach_surface(surface: &MolecularSurface, at: DVec3, direction: DVec3) -> Approach {
    let ((depth, inwards), step, extent) =
        (surface.depth(at), surface.step(), surface.lattice().extent());
    let distance = at.distance(at.clamp(extent.min, extent.max)) - depth.min(0.0);
    let (rate, least) = (inwards.dot(direction), f64::from(LANDING_STEPS) * step);
    let beyond = if rate > 0.0 {
        (distance * (rate.recip() - 1.0) + least).max(least).min(step)
    } else {
        step
    };
    let is_shallow = depth < step && inwards.length_squared() > 0.25;
    let last = if is_shallow { at - inwards * (depth / inwards.length_squared()) } else { at };
    Approach {
        max_step: distance + beyond,
        clearance: distance + f64::from(CLEARANCE_STEPS) * step,
        landing: (depth > 0.0 && (rate > 0.0 || !is_shallow)).then_some((End::Surface, last)),
    }
}

impl GridField {
    /// The field of [`Self::at`] over `unit`, at the `live` lanes' points in a frame.
    #[inline(always)]
    pub(crate) fn fields<S: Simd>(
        &self,
        at: &Vectors<S>,
        live: u64,
        frame: Frame,
        unit: f64,
    ) -> Vectors<S> {
        let factor = -(self.scene.units.length.metres() * unit).recip();
        let mut fields = self.potential.gradients(at, live, frame, factor);
        if !self.is_bounded() {
            let (low, high) =
                (frame.local_from_scene(self.extent.min), frame.local_from_scene(self.extent.max));
            let is_below = at.x.simd_lt(low.x) | at.y.simd_lt(low.y) | at.z.simd_lt(low.z);
            let is_above = at.x.simd_gt(high.x) | at.y.simd_gt(high.y) | at.z.simd_gt(high.z);
            for lane in lanes_of((is_below | is_above).to_bitmask() & live) {
                let field = self.at(frame.scene_from_local(at.lane(lane))).field;
                fields.set_lane(lane, (field / unit).as_vec3());
            }
        }
        fields
    }

    pub(crate) fn approach(&self, at: DVec3, direction: DVec3) -> Approach {
        let [max_step, clearance, least] =
            [FREE_STEPS, CLEARANCE_STEPS, LANDING_STEPS].map(|it| f64::from(it) * self.step());
        let ahead = match &self.surface {
            Some(surface) => approach_surface(surface, at, direction),
            None => Approach { max_step, clearance, landing: None },
        };
        if !self.is_bounded() || ahead.landing.is_some() {
            return ahead;
        }
        let (offset, half) = (at - self.extent.centre(), self.extent.max - self.extent.centre());
        let runs = (half.copysign(direction) - offset) / direction;
        let exit = runs.x.min(runs.y).min(runs.z);
        let has_left = exit <= 0.0 || (offset.abs() - half).max_element() > least;
        let last = if (-self.step()..=0.0).contains(&exit) { at + direction * exit } else { at };
        Approach {
            max_step: ahead.max_step.min(exit.max(0.0) + least),
            landing: has_left.then_some((End::Infinity, last)),
            ..ahead
        }
    }

    /// The field's convergence on the ions' charge, in V/m for each of the scene's units of length.
    pub(crate) fn convergence(&self, at: DVec3) -> f64 {
        let Some(surface) = self.surface.as_ref().filter(|_| self.kappa > 0.0) else { return 0.0 };
        let depth = surface.depth(at).0 + f64::from(ION_RADIUS) * self.scene.angstrom();
        let ions = (0.5 - depth / surface.step()).clamp(0.0, 1.0);
        if ions == 0.0 {
            return 0.0;
        }
        let volts = self.at(at).potential;
        let volts =
            self.nonlinear_volts().map_or(volts, |thermal| thermal * (volts / thermal).sinh());
        ions * volts * self.kappa.powi(2) / self.scene.units.length.metres()
    }

    /// kT/e, if the ions follow the nonlinear equation.
    pub(crate) fn nonlinear_volts(&self) -> Option<f64> {
        let solvent = self.scene.solvent;
        (solvent.nonlinear && self.scene.is_solvated()).then(|| solvent.thermal_voltage())
    }

    /// The size that the salt has as a space charge, in the scene's unit.
    pub(crate) fn salt_size(&self) -> f64 {
        f64::from(SALT_LENGTHS) / self.kappa
    }

    /// The charge whose potential is about the grid's at this distance, in the scene's units.
    pub(crate) fn typical_charge(&self, distance: f64) -> f64 {
        let values = &self.potential.coefficients;
        let sample = values.iter().step_by((values.len() >> 12) | 1);
        let volts =
            f64::from(sample.fold(0.0, |largest, it| it.abs().max(largest))) * self.potential.unit;
        volts * distance / (self.scene.unit_field() * self.scene.units.length.metres())
    }

    /// The host memory that it holds.
    pub(crate) fn kept_bytes(&self) -> u64 {
        let depths = self.surface.as_ref().map_or(0, |it| size_of_val(&*it.depths));
        let interior = match &self.interior {
            Interior::Solved { cavity, .. } => {
                depths + cavity.sources.iter().map(|it| size_of_val(&**it)).sum::<usize>()
            }
            Interior::Given(whole) => whole.as_ref().map_or(0, |it| size_of_val(&*it.coefficients)),
        };
        self.tracer_bytes() + (depths + interior) as u64
    }

    /// The memory that a tracer reads.
    pub(crate) fn tracer_bytes(&self) -> u64 {
        let values = self.potential.coefficients.len()
            + self.surface.as_ref().map_or(0, |it| it.depths.len());
        (size_of::<kernels::grid_field::GridField>() + 4 * values) as u64
    }
}
