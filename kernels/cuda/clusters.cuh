// Finds the clusters that stand for the charges in the upper levels of the far field, and makes their
// proxies. compute/src/far_field/cpu/clusters.rs is the CPU version.
#pragma once
#include "common.cuh"

// The highest level at which this thread's charge is not in the last one's cell.
DEVICE unsigned boundary_level(const ClusterArgs& args) {
    const unsigned index = thread_in_grid();
    if (index == 0 || index >= args.source_count) return MAX_LEVEL;
    return (__clzll(args.codes[index - 1] ^ args.codes[index]) - (64 - 3 * MAX_LEVEL)) / 3 + 1;
}

extern "C" __global__ void count_boundaries(const ClusterArgs args) {
    __shared__ unsigned counts[MAX_CLUSTER_LEVEL + 1];
    const bool has_count = threadIdx.x <= MAX_CLUSTER_LEVEL;
    if (has_count) counts[threadIdx.x] = 0;
    __syncthreads();
    if (const unsigned level = boundary_level(args); level <= MAX_CLUSTER_LEVEL) atomicAdd(counts + level, 1);
    __syncthreads();
    if (has_count && counts[threadIdx.x] > 0) atomicAdd(args.boundaries + threadIdx.x, counts[threadIdx.x]);
}

// Lists each cluster's first charge, in no order.
extern "C" __global__ void list_clusters(const ClusterArgs args) {
    if (thread_in_grid() == 0 || boundary_level(args) <= args.level) args.clusters[atomicAdd(args.boundaries, 1)].first = thread_in_grid();
}

// The polynomials that are 1 at one node and 0 at the others.
struct LagrangeBasis {
    float values[PROXY_NODES];

    DEVICE explicit LagrangeBasis(float position) {
#pragma unroll
        for (unsigned node = 0; node < PROXY_NODES; ++node) {
            values[node] = NODE_WEIGHTS[node];
#pragma unroll
            for (unsigned by = 1; by < PROXY_NODES; ++by) values[node] *= position - NODE_POSITIONS[(node + by) % PROXY_NODES];
        }
    }
};

// The middle of the warp's ranges along one axis, and half of their length.
DEVICE float2 middle_and_half(float low, float high) {
    for (unsigned partner = 1; partner < WARP; partner *= 2) {
        low = fminf(low, __shfl_xor_sync(ALL_LANES, low, partner)), high = fmaxf(high, __shfl_xor_sync(ALL_LANES, high, partner));
    }
    return {(low + high) / 2, (high - low) / 2};
}

// A warp to each cluster. It shares each charge among a grid of proxies in the charges' bounding box, by
// the Lagrange basis of that grid.
extern "C" __global__ void __launch_bounds__(WARP) make_proxies(const ClusterArgs args) {
    const unsigned first = args.clusters[blockIdx.x].first, end = args.clusters[blockIdx.x + 1].first;
    float3 low = load_source(args.sources, first).at, high = low;
#pragma unroll 8
    for (unsigned index = first + lane(); index < end; index += WARP) {
        const float3 at = load_source(args.sources, index).at;
        low = {fminf(low.x, at.x), fminf(low.y, at.y), fminf(low.z, at.z)};
        high = {fmaxf(high.x, at.x), fmaxf(high.y, at.y), fmaxf(high.z, at.z)};
    }
    const float2 x = middle_and_half(low.x, high.x), y = middle_and_half(low.y, high.y), z = middle_and_half(low.z, high.z);
    const auto basis = [](float value, float2 range) { return LagrangeBasis(range.y > 0 ? (value - range.x) / range.y : 0); };

    constexpr unsigned LAYER = PROXY_NODES * PROXY_NODES;
    float sums[PROXIES] = {};
#pragma unroll 2
    for (unsigned index = first + lane(); index < end; index += WARP) {
        const Source source = load_source(args.sources, index);
        const LagrangeBasis along_x = basis(source.at.x, x), along_y = basis(source.at.y, y), along_z = basis(source.at.z, z);
#pragma unroll
        for (unsigned k = 0; k < PROXIES; ++k) {
            const float in_row = source.q * along_z.values[k / LAYER] * along_y.values[k / PROXY_NODES % PROXY_NODES];
            sums[k] = fmaf(in_row, along_x.values[k % PROXY_NODES], sums[k]);
        }
    }
    reduce_scatter_warp(sums);
#pragma unroll
    for (unsigned own = 0; own < PROXIES / WARP; ++own) {
        const unsigned k = lane() * (PROXIES / WARP) + own;
        const auto node = [k](unsigned stride, float2 range) { return fmaf(NODE_POSITIONS[k / stride % PROXY_NODES], range.y, range.x); };
        args.proxies[blockIdx.x * PROXIES + k] = {{node(1, x), node(PROXY_NODES, y), node(LAYER, z)}, sums[own]};
    }
    const float side = ROOT_SIDE / (1u << args.level);
    const auto centre = [side](float2 range, float low) { return fmaf(floorf((range.x - low) / side) + 0.5f, side, low); };
    if (lane() == 0) args.clusters[blockIdx.x].centre = {centre(x, ROOT_LOW_XY), centre(y, ROOT_LOW_XY), args.two_d ? 0 : centre(z, ROOT_LOW_Z)};
}
