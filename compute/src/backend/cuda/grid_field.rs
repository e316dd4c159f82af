//! Uploads a field on a grid, in the layout that `kernels/cuda/grid_field.cuh` reads.

use bytemuck::Zeroable;
use kernels::grid_field as gpu;
use kernels::layout::Ptr;

use super::driver::Stream;
use crate::device::Result;
use crate::job::Job;
use crate::spline::{Axis, Spline};

/// Writes the header and then the splines' coefficients, if the job's field is on a grid.
pub(super) fn upload(stream: &Stream, job: &Job, to: Ptr<gpu::GridField>) -> Result {
    let Some(grid) = job.field.grid_field() else { return Ok(()) };
    let (frame, mut next) = (job.charges.frame, to.offset(1).cast::<f32>());
    let mut spline = |from: &Spline, unit: f64| -> Result<gpu::Spline> {
        let coefficients = next;
        stream.upload(coefficients, &from.coefficients)?;
        next = next.offset(from.coefficients.len());
        let [x, y, z] = from.axes.map(|Axis { core, step, margin, growth }| gpu::SplineAxis {
            core: core as u32,
            margin: margin as u32,
            step: (step / frame.scale) as f32,
            growth: growth as f32,
        });
        let (origin, unit) =
            (frame.local_from_scene(from.origin).into(), (from.unit / unit) as f32);
        Ok(gpu::Spline { coefficients, x, y, z, origin, unit })
    };
    let volts = job.charges.field_unit * frame.scale * job.field.scene().units.length.metres();
    let header = gpu::GridField {
        potential: spline(&grid.potential, volts)?,
        depth: match grid.surface() {
            Some(surface) => spline(&surface.spline, frame.scale)?,
            None => Zeroable::zeroed(),
        },
        centre: frame.local_from_scene(grid.extent().centre()).into(),
        half: ((grid.extent().max - grid.extent().centre()) / frame.scale).as_vec3().into(),
        kappa: (grid.kappa * frame.scale) as f32,
        thermal: grid.nonlinear_volts().map_or(0.0, |thermal| (volts / thermal) as f32),
        is_bounded: grid.is_bounded().into(),
        padding: 0,
    };
    stream.upload(to, &[header])
}
