//! Fluxline's CUDA kernels, and the layouts that they share with Rust.
//!
//! The PTX is committed so that building needs no CUDA toolkit. `build-ptx.sh` makes it anew.

pub mod far_field;
pub mod layout;
pub mod sort;
pub mod trace;

/// Every shared constant and struct as CUDA C++, which the sources include as `layouts.cuh`.
pub fn cuda_header() -> String {
    let parts = [
        "#pragma once\nstruct Source;\n".into(),
        far_field::header(),
        sort::header(),
        trace::header(),
    ];
    parts.concat()
}
