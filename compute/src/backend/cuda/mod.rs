//! The CUDA backend, through the driver API and committed PTX. All of the crate's `unsafe` is here.
//!
//! Without the `cuda` feature there are no devices, but jobs can still be planned for one.
#![allow(unsafe_code)]

mod bodies;
mod model;

#[cfg(feature = "cuda")]
mod allocator;
#[cfg(feature = "cuda")]
mod cells;
#[cfg(feature = "cuda")]
mod driver;
#[cfg(feature = "cuda")]
mod grid_field;
#[cfg(feature = "cuda")]
mod jacobi;
#[cfg(feature = "cuda")]
mod pass;
#[cfg(feature = "cuda")]
mod pipeline;
#[cfg(feature = "cuda")]
mod poisson;
#[cfg(feature = "cuda")]
mod properties;
#[cfg(feature = "cuda")]
mod resident;
#[cfg(feature = "cuda")]
mod seeds;
#[cfg(feature = "cuda")]
mod sort;
#[cfg(feature = "cuda")]
pub(crate) mod tracer;
#[cfg(feature = "cuda")]
mod tree;
#[cfg(not(feature = "cuda"))]
mod unavailable;
#[cfg(feature = "cuda")]
mod upload;

pub(crate) use model::{MODEL, with_upload_sizes};
#[cfg(not(feature = "cuda"))]
pub(crate) use unavailable::*;
#[cfg(feature = "cuda")]
pub(crate) use {
    jacobi::sweeper,
    poisson::multigrid,
    properties::{check_capability, device_count, properties},
    tracer::{load_kernels, open},
};
