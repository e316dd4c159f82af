//! The merge sort's tuning constants and kernel arguments.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        SORT_BLOCK: u32 = 256;
        /// Items per thread. An odd count avoids shared-memory bank conflicts.
        SORT_ITEMS: u32 = 9;
        SORT_TILE: u32 = SORT_BLOCK * SORT_ITEMS;
        /// Points that one round of the merge-path search probes.
        SEARCH_PROBES: u32 = 16;
    }

    /// Keys, and the values that move with them.
    struct Pairs {
        keys: Ptr<u64>,
        values: Ptr<u32>,
    }

    /// The arguments of `morton_keys`, which reads only each point's x, y and z.
    struct MortonArgs {
        points: Ptr<[f32; 4]>,
        to: Pairs,
        count: u64,
    }

    /// The arguments of one pass of the sort.
    struct SortPass {
        from: Pairs,
        to: Pairs,
        count: u32,
        /// The length of the runs that are sorted already.
        run: u32,
    }
}
