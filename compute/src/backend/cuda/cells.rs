//! Fits a job's cells to direct sums that the GPU does.

use kernels::bodies::PanelSums;
use kernels::ptx::PANEL_SUMS;
use kernels::trace::BLOCK;

use super::bodies::{self, SUMS_PER_FIT};
use super::driver::{CudaDevice, DeviceMemory, LaunchConfig, Stream};
use crate::bem::Cells;
use crate::cancel::Cancel;
use crate::device::Result;
use crate::job::Job;

/// A launch of this many sums is far too short for a display's watchdog.
const MAX_LAUNCH: usize = 1 << 16;

/// Copies any solved bodies to `memory`, with their cells.
pub(super) fn load_bodies(
    gpu: &CudaDevice,
    stream: &Stream,
    memory: &DeviceMemory,
    job: &Job,
    cancel: &Cancel,
) -> Result {
    let upload = |cells: &Cells| -> Result<usize> {
        let Some(upload) = bodies::pack(job, cells, memory.ptr()) else { return Ok(0) };
        for (offset, bytes) in &upload.parts {
            stream.upload(memory.ptr::<u8>().offset(*offset), bytes)?;
        }
        Ok(upload.end)
    };
    let used = upload(&Cells::default())?;
    if job.cell_capacity(SUMS_PER_FIT) == 0 {
        return Ok(());
    }
    // The points go where the cells will be.
    let points = memory.ptr::<u8>().offset(used).cast();
    let room = (memory.capacity::<u8>() - used) / size_of::<[f32; 4]>();
    let kernel = gpu.kernel(PANEL_SUMS, "sum_panels")?;
    let launch = |part: &mut [[f32; 4]]| {
        stream.upload(points, part)?;
        let arguments = PanelSums { bodies: memory.ptr(), points, count: part.len() as u64 };
        // SAFETY: the kernel takes this struct, which points only to the device's memory.
        unsafe {
            stream.launch(&kernel, LaunchConfig::covering(32 * part.len() as u32, BLOCK), arguments)
        }?;
        stream.download(part, points)
    };
    // A failed launch fails the upload that follows too.
    let sums =
        |all: &mut [[f32; 4]]| all.chunks_mut(room.min(MAX_LAUNCH)).try_for_each(launch).is_ok();
    upload(&job.cells(SUMS_PER_FIT, Some(&sums), &|| cancel.is_cancelled())).map(drop)
}
