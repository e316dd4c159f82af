//! The Morton curve, along which points that are close in space are mostly close in order.

use glam::UVec3;

/// Interleaves three 21-bit numbers.
#[inline]
pub(crate) fn morton_code(cell: UVec3) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    let spread = |n: u32| STEPS.iter().fold(u64::from(n), |n, (by, mask)| (n | n << by) & mask);
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}
