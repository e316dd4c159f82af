//! The Morton curve, along which points that are close in space are mostly close in order.

use glam::UVec3;
use rayon::prelude::*;

/// Codes that one task sorts into buckets.
const PART: usize = 1 << 14;
/// One for each value of a code's first nine bits.
const BUCKETS: usize = 1 << 9;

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

/// The codes of `count` points in order, each with its point's index.
///
/// A bucket sort comes first, since a quicksort's first partitions leave most threads idle.
pub(crate) fn morton_order(count: usize, code: impl Fn(usize) -> u64 + Sync) -> Vec<(u64, u32)> {
    let entry = |index: usize| (code(index), index as u32);
    let bucket = |entry: &(u64, u32)| (entry.0 >> (63 - BUCKETS.ilog2())) as usize;
    if count <= PART {
        let mut all: Vec<_> = (0..count).map(entry).collect();
        all.sort_unstable_by_key(|entry| entry.0);
        return all;
    }
    let (mut parts, mut all) = (vec![(0, 0); count], vec![(0, 0); count]);
    // Where each bucket starts in each part, and where the last ends.
    let starts = parts.par_chunks_mut(PART).zip(all.par_chunks_mut(PART)).enumerate();
    let starts = starts.map(|(part, (sorted, unsorted))| {
        let mut ends = [0; BUCKETS + 1];
        for (slot, index) in unsorted.iter_mut().zip(part * PART..) {
            *slot = entry(index);
            ends[bucket(slot)] += 1;
        }
        (1..=BUCKETS).for_each(|bucket| ends[bucket] += ends[bucket - 1]);
        for entry in &*unsorted {
            ends[bucket(entry)] -= 1;
            sorted[ends[bucket(entry)]] = *entry;
        }
        ends
    });
    let starts: Vec<_> = starts.collect();
    let pieces = |bucket: usize| {
        parts.chunks(PART).zip(&starts).map(move |(part, own)| &part[own[bucket]..own[bucket + 1]])
    };
    let mut rest = &mut all[..];
    let buckets =
        (0..BUCKETS).flat_map(|bucket| rest.split_off_mut(..pieces(bucket).map(<[_]>::len).sum()));
    buckets.collect::<Vec<_>>().into_par_iter().enumerate().for_each(|(bucket, entries)| {
        entries.iter_mut().zip(pieces(bucket).flatten()).for_each(|(slot, entry)| *slot = *entry);
        entries.par_sort_unstable_by_key(|entry| entry.0);
    });
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_a_plain_sort() {
        let mut random = fastrand::Rng::with_seed(3);
        for (count, bits) in
            [(0, 63), (100, 63), (PART + 1, 63), (3 * PART, 63), (2 * PART + 7, 40)]
        {
            let codes: Vec<u64> = (0..count).map(|_| random.u64(..1 << bits)).collect();
            let mut expected: Vec<_> = codes.iter().copied().zip(0..).collect();
            expected.sort_unstable();
            assert_eq!(morton_order(count, |index| codes[index]), expected);
        }
    }
}
