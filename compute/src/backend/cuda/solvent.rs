//! Uploads a molecule's solution in the layout that `kernels/cuda/solvent.cuh` reads.

use kernels::layout::Ptr;
use kernels::solvent as gpu;

use super::driver::Stream;
use crate::device::Result;
use crate::job::Job;
use crate::solvent::{ANGSTROM, VOLTS};
use crate::spline::{Axis, Spline};

/// Writes the header and then the two splines' coefficients, if the job is in a solvent.
pub(super) fn upload(stream: &Stream, job: &Job, to: Ptr<gpu::Solvent>) -> Result {
    let Some(solvation) = job.field.solvation() else { return Ok(()) };
    let (core, domain, frame) = (&solvation.cavity.core, &solvation.domain, job.charges.frame);
    let mut next: Ptr<f32> = to.offset(1).cast();
    let mut spline = |from: &Spline| -> Result<gpu::Spline> {
        let coefficients = next;
        stream.upload(coefficients, &from.coefficients)?;
        next = next.offset(from.coefficients.len());
        let [x, y, z] = from.axes.map(|Axis { core, step, margin, growth }| gpu::SplineAxis {
            core: core as u32,
            margin: margin as u32,
            step: step as f32,
            growth: growth as f32,
        });
        Ok(gpu::Spline { coefficients, x, y, z })
    };
    let solvent = job.field.scene().solvent;
    let header = gpu::Solvent {
        potential: spline(&solvation.regular)?,
        depth: spline(&solvation.cavity.depth)?,
        origin: frame.local_from_scene(core.origin).into(),
        scale: (frame.scale * core.scale) as f32,
        centre: domain.centre.as_vec3().into(),
        half: (solvation.regular.corners()[1] - domain.centre).as_vec3().into(),
        field_scale: (VOLTS / ANGSTROM / job.charges.field_unit) as f32,
        kappa: domain.kappa as f32,
        thermal: if solvent.nonlinear { (VOLTS / solvent.thermal_voltage()) as f32 } else { 0.0 },
        padding: 0,
    };
    stream.upload(to, &[header])
}
