//! Times the merge sort on the first CUDA device, at the sizes that `ceilings.cu` gives CUB.

use fluxline_compute::run::RunError;
use fluxline_compute::sort_pairs_on_card;

fn main() -> Result<(), RunError> {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [1 << 20, 1 << 24] {
        let mut time_one = |_| {
            let mut keys: Vec<_> = (0..count).map(|_| random.u64(..)).collect();
            let time = sort_pairs_on_card(0, &mut keys, &mut (0..count).collect::<Vec<_>>())?;
            assert!(keys.is_sorted());
            Ok(time)
        };
        let mut times = (0..7).map(&mut time_one).collect::<Result<Vec<_>, RunError>>()?;
        times.sort();
        println!("merge sort, {count:8} u64 + u32 {:8.3} ms", times[3].as_secs_f64() * 1e3);
    }
    Ok(())
}
