//! Launches the merge sort, which puts charges and seeds in Morton order.

use kernels::layout::Ptr;
use kernels::ptx;
use kernels::sort::{MortonArgs, Pairs, SORT_BLOCK, SORT_TILE, SortPass};

use super::driver::{CudaDevice, DeviceMemory, Kernel, LaunchConfig, Stream};
use crate::device::Result;

/// Two sets of a key and a value.
const SCRATCH_BYTES_PER_ITEM: usize = 2 * (8 + 4);

pub(super) struct Sorter {
    morton_keys: Kernel,
    sort_tiles: Kernel,
    merge_runs: Kernel,
}

impl Sorter {
    pub fn load(gpu: &CudaDevice) -> Result<Self> {
        Ok(Self {
            morton_keys: gpu.kernel(ptx::SORT, "morton_keys")?,
            sort_tiles: gpu.kernel(ptx::SORT, "sort_tiles")?,
            merge_runs: gpu.kernel(ptx::SORT, "merge_runs")?,
        })
    }

    /// Queues a sort of points along the Morton curve, and returns where their codes and indexes
    /// will be.
    pub fn morton_order(
        &self,
        stream: &Stream,
        points: Ptr<[f32; 4]>,
        count: u32,
        scratch: &DeviceMemory,
    ) -> Result<Pairs> {
        let sets = sets(scratch, count);
        let pass = MortonArgs { points, to: sets[0], count: count.into() };
        // SAFETY: the kernel takes a `MortonArgs`, which points to device memory alone.
        unsafe {
            stream.launch(&self.morton_keys, LaunchConfig::covering(count, SORT_BLOCK), pass)
        }?;
        self.sort(stream, sets, count)
    }

    /// Queues a sort of the first set, and returns the set that will hold the result.
    fn sort(&self, stream: &Stream, [mut from, mut to]: [Pairs; 2], count: u32) -> Result<Pairs> {
        let grid = LaunchConfig::new(count.div_ceil(SORT_TILE), SORT_BLOCK);
        let runs = std::iter::successors(Some(SORT_TILE), |run| run.checked_mul(2));
        let merges = runs.take_while(|&run| run < count).map(|run| (&self.merge_runs, run));
        for (kernel, run) in [(&self.sort_tiles, 1)].into_iter().chain(merges) {
            // SAFETY: both kernels take a `SortPass`, which points to device memory alone.
            unsafe { stream.launch(kernel, grid, SortPass { from, to, count, run }) }?;
            (from, to) = (to, from);
        }
        Ok(from)
    }
}

fn sets(scratch: &DeviceMemory, count: u32) -> [Pairs; 2] {
    let count = count as usize;
    assert!(count <= scratch.capacity::<[u8; SCRATCH_BYTES_PER_ITEM]>());
    let (keys, values) =
        (scratch.ptr::<u64>(), scratch.ptr::<u64>().offset(2 * count).cast::<u32>());
    [0, count].map(|first| Pairs { keys: keys.offset(first), values: values.offset(first) })
}

/// Sorts keys stably on the first device, moving their values with them, for the test and the
/// benchmark. Returns the time that the kernels took, without the copies.
#[cfg(test)]
pub fn sort_pairs(keys: &mut [u64], values: &mut [u32]) -> Result<std::time::Duration> {
    assert!(keys.len() == values.len() && keys.len() <= 1 << 30);
    let (gpu, count) = (CudaDevice::open(0)?, keys.len() as u32);
    if count == 0 {
        return Ok(Default::default());
    }
    let (sorter, stream) = (Sorter::load(&gpu)?, gpu.stream()?);
    let scratch = gpu.allocate(keys.len() * SCRATCH_BYTES_PER_ITEM)?;
    let sets = sets(&scratch, count);
    stream.upload(sets[0].keys, keys)?;
    stream.upload(sets[0].values, values)?;
    let began = stream.record_event()?;
    let sorted = sorter.sort(&stream, sets, count)?;
    let time = stream.record_event()?.elapsed_since(&began)?;
    stream.download(keys, sorted.keys)?;
    stream.download(values, sorted.values)?;
    Ok(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a CUDA device"]
    fn sorts_as_the_standard_library_does() {
        let (mut random, tile) = (fastrand::Rng::with_seed(7), SORT_TILE as usize);
        for count in [0, 1, 2, 33, tile - 1, tile, tile + 1, 3 * tile, 4 * tile + 5, 70_001] {
            // Few distinct keys show up any loss of stability, and the largest is also the padding.
            for spread in [0, 6, u64::MAX] {
                let mut keys: Vec<_> = (0..count).map(|_| !random.u64(..=spread)).collect();
                let mut values: Vec<_> = (0..count as u32).collect();
                let mut expected: Vec<_> = keys.iter().copied().zip(0..).collect();
                expected.sort_by_key(|pair| pair.0);
                sort_pairs(&mut keys, &mut values).unwrap();
                assert!(keys.into_iter().zip(values).eq(expected), "{count} keys within {spread}");
            }
        }
    }
}
