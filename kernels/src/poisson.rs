//! What the Poisson solver's kernels take.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        /// A Jacobi tile's side, with its halo. Each sweep spoils one more ring of the halo, so a
        /// pass over memory can do as many sweeps as the halo is wide.
        JACOBI_TILE: u32 = 64;
        JACOBI_HALO: u32 = 8;
        /// The cells of a column that one thread keeps in registers.
        JACOBI_STRIP: u32 = 16;
        JACOBI_BLOCK: u32 = JACOBI_TILE * JACOBI_TILE / JACOBI_STRIP;

        MULTIGRID_BLOCK: u32 = 256;
        /// The most blocks that share a sum. The host adds their parts, in order.
        MOST_PARTS: u32 = 2048;
    }

    /// The arrays hold f32 or f64, as the kernel's name says. A source of NaN marks a held cell.
    struct Sweeps {
        from: Ptr<u8>,
        to: Ptr<u8>,
        source: Ptr<u8>,
        columns: u32,
        rows: u32,
        count: u32,
        padding: u32,
    }

    /// One level's arrays, each from its first node. There is padding before and after.
    struct Level {
        /// To the next node along each axis. A flat level has null for z.
        along_x: Ptr<f32>,
        along_y: Ptr<f32>,
        along_z: Ptr<f32>,
        leaks: Ptr<f32>,
        right: Ptr<f32>,
        estimate: Ptr<f32>,
        spare: Ptr<f32>,
        /// For x, then y, then z: each cell's parent, and where each parent's children begin and end.
        parents: Ptr<u32>,
        children: Ptr<u32>,
        columns: u32,
        rows: u32,
        layers: u32,
        nodes: u32,
    }

    /// The arguments of every multigrid kernel.
    struct Stage {
        level: Level,
        coarser: Level,
        direction: Ptr<f32>,
        solution: Ptr<f64>,
        /// Each block's part of a sum.
        parts: Ptr<f32>,
        /// The damping, the share of the direction to keep, or the step.
        factor: f32,
        padding: u32,
    }
}
