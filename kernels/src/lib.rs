//! Fluxline's CUDA kernels, and the layouts that they share with Rust.
//!
//! The PTX is committed so that building needs no CUDA toolkit. `build-ptx.sh` regenerates it.

pub mod bodies;
pub mod far_field;
pub mod grid_field;
pub mod layout;
pub mod pass;
pub mod poisson;
pub mod shapes;
pub mod sort;
pub mod trace;

/// The compiled kernels, one module of PTX each.
pub mod ptx {
    /// For compute capability 8.0 and later, whose tiles are copied asynchronously.
    pub static TRACE: &str = include_str!("../ptx/trace.ptx");
    pub static TRACE_BEFORE_SM80: &str = include_str!("../ptx/trace_before_sm80.ptx");
    /// For scenes with shapes, by direct sum, by teams and by the far field. The driver compiles a whole
    /// module at its first use, so each holds only what one job needs.
    pub static TRACE_SHAPES: [&str; 3] = [
        include_str!("../ptx/trace_shapes_direct.ptx"),
        include_str!("../ptx/trace_shapes_teams.ptx"),
        include_str!("../ptx/trace_shapes_far_field.ptx"),
    ];
    /// The same for scenes with bodies, and perhaps shapes.
    pub static TRACE_BODIES: [&str; 3] = [
        include_str!("../ptx/trace_bodies_direct.ptx"),
        include_str!("../ptx/trace_bodies_teams.ptx"),
        include_str!("../ptx/trace_bodies_far_field.ptx"),
    ];
    /// For a field on a grid.
    pub static TRACE_GRID: &str = include_str!("../ptx/trace_grid.ptx");
    pub static PACK: &str = include_str!("../ptx/pack.ptx");
    pub static PANEL_SUMS: &str = include_str!("../ptx/panel_sums.ptx");
    pub static POISSON: &str = include_str!("../ptx/poisson.ptx");
    pub static SORT: &str = include_str!("../ptx/sort.ptx");
    pub static TREE: &str = include_str!("../ptx/tree.ptx");
}

/// The minimum compute capability that the PTX runs on.
pub const MIN_CAPABILITY: (i32, i32) = (6, 0);

/// Every shared constant and struct as CUDA C++, which the sources include as `layouts.cuh`.
pub fn cuda_header() -> String {
    // A struct follows those that it names.
    let parts = [
        "#pragma once\ntemplate <class T, int N> using Array = T[N];\n".into(),
        trace::header(),
        bodies::header(),
        far_field::header(),
        poisson::header(),
        shapes::header(),
        grid_field::header(),
        sort::header(),
        pass::header(),
    ];
    parts.concat()
}
