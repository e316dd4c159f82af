#!/usr/bin/env bash
# Compiles cuda/ into ptx/, or into the folder given. It needs nvcc 12.0 on the PATH: later versions
# emit PTX that early CUDA 12 drivers refuse. The output is byte-reproducible.
set -euo pipefail
out=$(realpath "${1:-$(dirname "$0")/ptx}")
cd "$(dirname "$0")"
include=$(mktemp -d)
trap 'rm -r "$include"' EXIT
cargo run --quiet -p fluxline-kernels --example header > "$include/layouts.cuh"

# compile OUTPUT SOURCE ARCHITECTURE [FLAG...]
compile() {
    nvcc --ptx -std=c++17 -O3 -ftz=true -prec-div=false -prec-sqrt=false -Werror all-warnings \
        -I "$include" -arch="compute_$3" "${@:4}" -o "$out/$1.ptx" "cuda/$2.cu"
}

compile trace trace 80 -DDIRECT -DTEAMS -DFAR_FIELD
compile trace_before_sm80 trace 60 -DDIRECT -DTEAMS -DFAR_FIELD
compile trace_grid trace 60 -DEXTENDED=WITH_GRID -DDIRECT
for method in direct teams far_field; do
    compile "trace_shapes_$method" trace 60 -DEXTENDED=WITH_SHAPES "-D${method^^}"
    compile "trace_bodies_$method" trace 60 -DEXTENDED=WITH_BODIES "-D${method^^}"
done
compile pack pack 60
compile panel_sums panel_sums 60
compile poisson poisson 60
compile sort sort 60
compile tree tree 60
