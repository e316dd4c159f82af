// Sources that are not points: the twins of `Job::extended_field` and `Job::nearest_surface`.
// Only the kernels built with EXTENDED include this, so other scenes lose no speed.
#pragma once
#include "shapes.cuh"

__device__ __noinline__ float3 extended_field(const unsigned char* list, float3 at) {
    return shapes::field_of_all(reinterpret_cast<const LocalShape*>(list), at);
}

// The way to the nearest surface that ends a line, and that end, or END_UNFINISHED if there is none.
__device__ __noinline__ int nearest_surface(const unsigned char* list, float3 at, bool, float3& offset) {
    return shapes::nearest_of_all(reinterpret_cast<const LocalShape*>(list), at, offset);
}
