//! The backend's entry points in a build without the `cuda` feature. Each gives the same error.

pub(crate) use {check_capability as load_kernels, open as properties, sweeper as multigrid};

use crate::device::DeviceError;

pub(crate) fn device_count<T>() -> Result<T, DeviceError> {
    Err(DeviceError::Unavailable("this build has no CUDA support".into()))
}

pub(crate) fn check_capability(_ordinal: u32) -> Result<(), DeviceError> {
    device_count()
}

pub(crate) fn open<T>(_ordinal: u32) -> Result<T, DeviceError> {
    device_count()
}

pub(crate) fn sweeper<T, Problem>(_ordinal: u32, _: &Problem) -> crate::poisson::Result<T> {
    Ok(device_count()?)
}
