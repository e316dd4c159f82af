//! The CUDA backend.

use super::{Backend, Fault};
use crate::device::Device;

pub(crate) fn device_count() -> Result<u32, Fault> {
    Err(Fault::Unavailable("this build has no CUDA kernels".into()))
}

pub(crate) fn open(_: u32) -> Result<Box<dyn Backend>, Fault> {
    Err(Fault::Unavailable("this build has no CUDA kernels".into()))
}

pub(crate) fn describe(ordinal: u32) -> Result<Device, Fault> {
    open(ordinal)?.describe()
}
