//! Times the merge sort on the first CUDA device, at the sizes that `ceilings.cu` gives CUB.

// The sort is private to the library, so its source is compiled again here.
#![allow(unsafe_code, unused)]

#[path = "../src/backend/cuda"]
mod cuda {
    mod driver;
    mod properties;
    pub mod sort;
}
#[path = "../src/device.rs"]
mod device;

use cuda::sort::sort_pairs;
use device::DeviceError;

fn main() -> Result<(), DeviceError> {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [1 << 20, 1 << 24] {
        let mut time_one = |_| {
            let mut keys: Vec<_> = (0..count).map(|_| random.u64(..)).collect();
            let time = sort_pairs(&mut keys, &mut (0..count).collect::<Vec<_>>())?;
            assert!(keys.is_sorted());
            Ok(time)
        };
        let mut times = (0..7).map(&mut time_one).collect::<Result<Vec<_>, DeviceError>>()?;
        times.sort();
        println!("merge sort, {count:8} u64 + u32 {:8.3} ms", times[3].as_secs_f64() * 1e3);
    }
    Ok(())
}
