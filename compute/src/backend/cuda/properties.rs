//! What the driver tells of a device without a context, which would take some of its memory.

use std::sync::LazyLock;

use cudarc::driver::CudaContext;
use cudarc::driver::result::device;
use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute};

use crate::device::{Device, DeviceId};
use crate::device::{DeviceError, Result};

/// CUDA 12.0, whose PTX the kernels are. cudarc also panics at a call that a driver is too old for.
const MIN_DRIVER_VERSION: i32 = 12_000;

/// How many CUDA devices there are, which is at least one, or why there are none.
pub(crate) fn device_count() -> Result<u32> {
    static COUNT: LazyLock<Result<u32>> = LazyLock::new(|| {
        let unavailable = |cause: &str| Err(DeviceError::Unavailable(cause.into()));
        // SAFETY: this only loads the driver's library. cudarc would panic if it were missing.
        if !unsafe { sys::is_culib_present() } {
            return unavailable("no NVIDIA driver is installed");
        }
        let mut version = 0;
        // SAFETY: the driver writes one number, and needs no `cuInit` for that.
        let asked = unsafe { sys::cuDriverGetVersion(&mut version) }.result();
        match asked.and_then(|()| CudaContext::device_count()).map_err(DeviceError::from) {
            Err(error) => unavailable(&format!("the NVIDIA driver says: {error}")),
            Ok(0) => unavailable("the NVIDIA driver finds no device"),
            Ok(_) if version < MIN_DRIVER_VERSION => {
                unavailable("the NVIDIA driver is older than CUDA 12 (version 525)")
            }
            Ok(count) => Ok(count as u32),
        }
    });
    COUNT.clone()
}

/// Whether there is such a device, and the kernels run on it.
pub(crate) fn check_capability(ordinal: u32) -> Result {
    let (major, minor) = kernels::MIN_CAPABILITY;
    if capability(handle(ordinal)?)? < (major, minor) {
        let cause = format!("device {ordinal} is older than compute capability {major}.{minor}");
        return Err(DeviceError::Unavailable(cause));
    }
    Ok(())
}

fn handle(ordinal: u32) -> Result<CUdevice> {
    let last = device_count()? - 1;
    if ordinal > last {
        return Err(DeviceError::Unavailable(format!(
            "there is no device {ordinal}: the last is {last}"
        )));
    }
    Ok(device::get(ordinal as i32)?)
}

fn attribute(handle: CUdevice, attribute: Attribute) -> Result<i32> {
    // SAFETY: every handle here comes from the driver.
    Ok(unsafe { device::get_attribute(handle, attribute) }?)
}

fn capability(handle: CUdevice) -> Result<(i32, i32)> {
    let major = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok((major, attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?))
}

/// Everything but the free memory, which is left at zero.
pub(crate) fn properties(ordinal: u32) -> Result<Device> {
    let handle = handle(ordinal)?;
    let number = |which| attribute(handle, which).map(|value| value as u32);
    // SAFETY: the driver has just given this handle.
    let total_bytes = unsafe { device::total_mem(handle) }? as u64;
    let (major, minor) = capability(handle)?;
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
