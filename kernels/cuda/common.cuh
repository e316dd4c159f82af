// Vector arithmetic and warp helpers.
#pragma once
#include "layouts.cuh"

#define DEVICE __device__ __forceinline__

constexpr unsigned WARP = 32, ALL_LANES = ~0u;

DEVICE float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }

DEVICE float3 mul_add(float3 a, float s, float3 base) {
    return {fmaf(a.x, s, base.x), fmaf(a.y, s, base.y), fmaf(a.z, s, base.z)};
}

DEVICE float dot(float3 a, float3 b, float extra = 0) {
    return fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, extra)));
}

DEVICE float length(float3 a) { return sqrtf(dot(a, a)); }

DEVICE unsigned lane() { return threadIdx.x % WARP; }
DEVICE unsigned lanemask_lt() { return (1u << lane()) - 1; }
DEVICE unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE unsigned div_ceil(unsigned count, unsigned size) { return (count + size - 1) / size; }

// One 16-byte load through the read-only cache.
DEVICE Source load_source(const Source* sources, unsigned index) {
    const float4 words = __ldg(reinterpret_cast<const float4*>(sources) + index);
    return {{words.x, words.y, words.z}, words.w};
}

// The sum of `value` over this lane and those below it.
DEVICE unsigned warp_inclusive_scan(unsigned value) {
    for (unsigned delta = 1; delta < WARP; delta *= 2) {
        const unsigned below = __shfl_up_sync(ALL_LANES, value, delta);
        if (lane() >= delta) value += below;
    }
    return value;
}

// An `atomicAdd` for each lane, aggregated into one atomic for the warp.
DEVICE unsigned warp_aggregated_add(unsigned* counter, unsigned amount) {
    const unsigned end = warp_inclusive_scan(amount);
    const unsigned base = lane() == WARP - 1 && end > 0 ? atomicAdd(counter, end) : 0;
    return __shfl_sync(ALL_LANES, base, WARP - 1) + end - amount;
}

// One round of a butterfly reduce-scatter over the first COUNT sums: each lane keeps one half, and
// adds its partner's part of that half.
template <int COUNT, int ALL> DEVICE void reduce_scatter(float (&sums)[ALL], unsigned partner) {
    const bool upper = lane() & partner;
#pragma unroll
    for (int k = 0; k < COUNT / 2; ++k) {
        const float low = sums[k], high = sums[k + COUNT / 2];
        sums[k] = (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, partner);
    }
}

// Leaves each lane the warp's totals of its own share of the sums, at the front.
template <int COUNT> DEVICE void reduce_scatter_warp(float (&sums)[COUNT]) {
    reduce_scatter<COUNT>(sums, 16), reduce_scatter<COUNT / 2>(sums, 8), reduce_scatter<COUNT / 4>(sums, 4);
    reduce_scatter<COUNT / 8>(sums, 2), reduce_scatter<COUNT / 16>(sums, 1);
}

// How far a line with this direction can run before it may meet the surface that `to_surface` leads to.
DEVICE float distance_ahead(float3 to_surface, float3 direction, float grazing) {
    const float distance = length(to_surface);
    return distance > 0 ? distance / fmaxf(dot(to_surface, direction) / distance, grazing) : 0;
}
