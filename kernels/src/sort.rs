//! The merge sort's shape.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        SORT_BLOCK: u32 = 256;
        /// An odd count keeps threads off each other's shared-memory banks.
        SORT_ITEMS: u32 = 9;
        SORT_TILE: u32 = SORT_BLOCK * SORT_ITEMS;
        /// Places along the merge path that one round of its search tries.
        SEARCH_PROBES: u32 = 16;
    }

    /// Keys, and the values that move with them.
    struct Pairs {
        keys: Ptr<u64>,
        values: Ptr<u32>,
    }

    /// The arguments for keying points, of which only x, y and z are read.
    struct MortonPass {
        points: Ptr<[f32; 4]>,
        to: Pairs,
        count: u64,
    }

    /// The arguments of one pass.
    struct SortPass {
        from: Pairs,
        to: Pairs,
        count: u32,
        /// The length of the runs that are sorted already.
        run: u32,
    }
}
