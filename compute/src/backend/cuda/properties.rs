//! What the driver tells of a device without a context, which would take some of its memory.

use cudarc::driver::result::device;
use cudarc::driver::sys::CUdevice_attribute as Attribute;

use super::driver::device_count;
use crate::backend::Fault;
use crate::device::{Device, DeviceId};

/// Everything but the free memory, which is left at zero.
pub(crate) fn properties(ordinal: u32) -> Result<Device, Fault> {
    let last = device_count()? - 1;
    if ordinal > last {
        return Err(Fault::Unavailable(format!(
            "there is no device {ordinal}: the last is {last}"
        )));
    }
    let handle = device::get(ordinal as i32)?;
    // SAFETY: the driver has just given this handle.
    let number =
        |attribute| unsafe { device::get_attribute(handle, attribute) }.map(|value| value as u32);
    // SAFETY: as above.
    let total_bytes = unsafe { device::total_mem(handle) }? as u64;
    let major = number(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = number(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let hex =
        format!("{:032x}", u128::from_be_bytes(bytemuck::cast(device::get_uuid(handle)?.bytes)));
    Ok(Device {
        id: DeviceId::Cuda(ordinal),
        name: device::get_name(handle)?,
        // As nvidia-smi prints it, and CUDA_VISIBLE_DEVICES takes it.
        uuid: ["GPU", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"),
        capability: format!("{major}.{minor}"),
        clock_mhz: number(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
        memory_clock_mhz: number(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? / 1000,
        multiprocessors: number(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        total_bytes,
        free_bytes: 0,
        copy_engines: number(Attribute::CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)?,
        integrated: number(Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
        maps_host_memory: number(Attribute::CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)? != 0,
    })
}
