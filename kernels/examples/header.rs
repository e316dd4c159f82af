//! Prints `layouts.cuh` for `build-ptx.sh`.

fn main() {
    print!("{}", fluxline_kernels::cuda_header());
}
