// Sources that are not points: the twins of `Job::extended_field` and `Job::nearest_surface`.
// Only the kernels built with EXTENDED include this, so other scenes lose no speed.
#pragma once
#include "common.cuh"

__device__ __noinline__ float3 extended_field(const unsigned char*, float3) { return {0, 0, 0}; }

// The way to the nearest surface that ends a line, and that end, or END_UNFINISHED if there is none.
__device__ __noinline__ int nearest_surface(const unsigned char*, float3, bool, float3&) {
    return END_UNFINISHED;
}
