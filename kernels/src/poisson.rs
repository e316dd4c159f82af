//! What the Poisson solver's kernels take.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        /// A Jacobi tile is a strip of a row in a 2D grid and a rectangle of a layer in a 3D one,
        /// with a thread to each node. These sizes include its halo.
        TILE_WIDTH_2D: u32 = 128;
        TILE_WIDTH_3D: u32 = 32;
        TILE_HEIGHT_3D: u32 = 16;
        /// The sweeps in one pass over a uniform grid. Each spoils one more ring of the halo.
        SWEEPS_2D: u32 = 8;
        SWEEPS_3D: u32 = 3;
        /// The halo of a pass that smooths a level of multigrid.
        SMOOTHER_HALO: u32 = 2;

        MULTIGRID_BLOCK: u32 = 256;
        /// The most blocks in a reduction. The host adds their partial sums, in order.
        MAX_PARTIAL_SUMS: u32 = 2048;
        /// In place of an axis: across the whole of a coarse cell, and not one face.
        WHOLE_CELL: u32 = 3;
    }

    /// One level's arrays, each from its first node. There is padding before and after. A uniform
    /// grid has only its size.
    struct LevelArrays {
        /// To the next node along each axis. A 2D level has null for z.
        along_x: Ptr<f32>,
        along_y: Ptr<f32>,
        along_z: Ptr<f32>,
        /// What fixed potentials add to the diagonal.
        dirichlet: Ptr<f32>,
        rhs: Ptr<f32>,
        estimate: Ptr<f32>,
        scratch: Ptr<f32>,
        /// For x, then y, then z: each cell's parent, and where each parent's children begin and
        /// end.
        parents: Ptr<u32>,
        children: Ptr<u32>,
        columns: u32,
        rows: u32,
        layers: u32,
        nodes: u32,
    }

    /// One pass of Jacobi sweeps. The arrays hold f32 or f64, as the kernel's name says.
    struct Sweeps {
        from: Ptr<u8>,
        to: Ptr<u8>,
        /// On a uniform grid, NaN marks a fixed node.
        source: Ptr<u8>,
        level: LevelArrays,
        coarser: LevelArrays,
        /// Of the even sweeps and of the odd ones.
        damping: [f32; 2],
        count: u32,
        /// The rows of a 2D grid, or the layers of a 3D one, that each tile finishes.
        depth: u32,
    }

    /// The finest level's couplings, as if no surface cut them.
    struct Assembly {
        level: LevelArrays,
        /// An index among the permittivities, or anything larger where there is no unknown.
        material: Ptr<u16>,
        permittivities: Ptr<f32>,
        /// For x, then y, then z: each cell's width, and the inverse of the step to the next node.
        widths: Ptr<f32>,
        inverse_steps: Ptr<f32>,
        regions: u32,
        padding: u32,
    }

    /// One value of an array that is otherwise regular.
    struct Patch {
        node: u32,
        value: f32,
    }

    struct Patching {
        to: Ptr<f32>,
        patches: Ptr<Patch>,
        count: u32,
        padding: u32,
    }

    /// Sums an array of one level into one of the next, over each cell or over its far face.
    struct Restriction {
        from: Ptr<f32>,
        to: Ptr<f32>,
        /// For a face, its factor in each cell along the axis.
        step_ratios: Ptr<f32>,
        level: LevelArrays,
        coarser: LevelArrays,
        axis: u32,
        padding: u32,
    }

    /// The arguments of the steps of conjugate gradients, on the finest level.
    struct CgStep {
        level: LevelArrays,
        direction: Ptr<f32>,
        solution: Ptr<f64>,
        /// Each block's part of a sum.
        partial_sums: Ptr<f32>,
        /// Beta for `update_direction`, and alpha for `advance`.
        factor: f32,
        padding: u32,
    }
}
