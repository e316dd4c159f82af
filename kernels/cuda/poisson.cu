// Jacobi relaxation and the stages of multigrid. The twins are in compute/src/poisson/: uniform.rs
// and cpu.rs.
#include "common.cuh"

// Several sweeps of one tile for one read and one write of memory. A thread keeps a strip of a column
// in registers, so only its neighbours to the sides and at the strip's ends come from shared memory.
template <class T> DEVICE void jacobi(const Sweeps& sweeps) {
    constexpr int TILE = JACOBI_TILE, HALO = JACOBI_HALO, STRIP = JACOBI_STRIP, CORE = TILE - 2 * HALO;
    __shared__ T tile[TILE + 2][TILE + 2];
    const T* from = reinterpret_cast<const T*>(sweeps.from);
    const T* sources = reinterpret_cast<const T*>(sweeps.source);
    const int column = threadIdx.x % TILE, first_row = threadIdx.x / TILE * STRIP;
    const int columns = sweeps.columns, rows = sweeps.rows, tiles_across = div_ceil(columns, CORE);
    const int x = int(blockIdx.x) % tiles_across * CORE - HALO + column;
    const int first_y = int(blockIdx.x) / tiles_across * CORE - HALO + first_row;

    T value[STRIP], source[STRIP];
    const auto is_in_grid = [&](int k) { return x >= 0 && x < columns && first_y + k >= 0 && first_y + k < rows; };
#pragma unroll
    for (int k = 0; k < STRIP; ++k) {
        value[k] = is_in_grid(k) ? from[(first_y + k) * columns + x] : T(0);
        source[k] = is_in_grid(k) ? sources[(first_y + k) * columns + x] : T(0);
    }
    unsigned is_held = 0;
#pragma unroll
    for (int k = 0; k < STRIP; ++k) is_held |= unsigned(source[k] != source[k]) << k;
    // What lies round the tile reaches only the halo, but it must be a number.
    for (int k = threadIdx.x; k < TILE + 2; k += JACOBI_BLOCK) {
        tile[0][k] = tile[TILE + 1][k] = tile[k][0] = tile[k][TILE + 1] = T(0);
    }

    for (unsigned sweep = 0; sweep < sweeps.count; ++sweep) {
#pragma unroll
        for (int k = 0; k < STRIP; ++k) tile[first_row + k + 1][column + 1] = value[k];
        __syncthreads();
        T below = tile[first_row][column + 1];
#pragma unroll
        for (int k = 0; k < STRIP; ++k) {
            const T* row = tile[first_row + k + 1] + column;
            const T above = k + 1 < STRIP ? value[(k + 1) % STRIP] : tile[first_row + STRIP + 1][column + 1];
            const T mean = T(0.25) * ((row[0] + row[2]) + (below + above) + source[k]);
            below = value[k];
            if (!(is_held >> k & 1)) value[k] = mean;
        }
        __syncthreads();
    }

    if (column < HALO || column >= TILE - HALO) return;
#pragma unroll
    for (int k = 0; k < STRIP; ++k) {
        if (first_row + k >= HALO && first_row + k < TILE - HALO && is_in_grid(k)) {
            reinterpret_cast<T*>(sweeps.to)[(first_y + k) * columns + x] = value[k];
        }
    }
}

extern "C" __global__ void __launch_bounds__(JACOBI_BLOCK) jacobi_f32(const Sweeps sweeps) { jacobi<float>(sweeps); }
extern "C" __global__ void __launch_bounds__(JACOBI_BLOCK) jacobi_f64(const Sweeps sweeps) { jacobi<double>(sweeps); }

// What the stencil finds at one node.
struct Balance {
    // The row of the matrix times the vector, as differences, which keep their digits.
    float outflow, diagonal;

    // A node in metal has no row, and nothing to balance.
    DEVICE float correction(float unbalanced) const { return diagonal > 0 ? unbalanced / diagonal : 0; }
};

DEVICE Balance balance(const Level& level, const float* values, int node) {
    const float value = __ldg(values + node), leak = __ldg(level.leaks + node);
    Balance sum = {leak * value, leak};
    const auto arms = [&](const float* couplings, int stride) {
        const float back = __ldg(couplings + node - stride), on = __ldg(couplings + node);
        sum.outflow += back * (value - __ldg(values + node - stride)) + on * (value - __ldg(values + node + stride));
        sum.diagonal += back + on;
    };
    arms(level.along_x, 1);
    arms(level.along_y, level.columns);
    if (level.along_z) arms(level.along_z, level.columns * level.rows);
    return sum;
}

// Adds up `term` over every node, into one part for each block.
template <class Term> DEVICE void sum_over_nodes(const Stage& stage, Term term) {
    __shared__ float of_warps[MULTIGRID_BLOCK / WARP];
    float sum = 0;
    for (unsigned node = thread_in_grid(); node < stage.level.nodes; node += gridDim.x * MULTIGRID_BLOCK) {
        sum += term(node);
    }
    for (unsigned reach = WARP / 2; reach > 0; reach /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, reach);
    if (lane() == 0) of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned warp = 1; warp < MULTIGRID_BLOCK / WARP; ++warp) sum += of_warps[warp];
    stage.parts[blockIdx.x] = sum;
}

#define STAGE extern "C" __global__ void __launch_bounds__(MULTIGRID_BLOCK)

STAGE first_sweep(const Stage stage) {
    const Level& level = stage.level;
    const unsigned node = thread_in_grid();
    if (node >= level.nodes) return;
    level.estimate[node] = stage.factor * balance(level, level.right, node).correction(level.right[node]);
}

STAGE sweep(const Stage stage) {
    const Level& level = stage.level;
    const unsigned node = thread_in_grid();
    if (node >= level.nodes) return;
    const Balance at = balance(level, level.estimate, node);
    level.spare[node] = level.estimate[node] + stage.factor * at.correction(level.right[node] - at.outflow);
}

// One thread for each node of the coarser level.
STAGE restrict_residual(const Stage stage) {
    const Level &level = stage.level, &coarser = stage.coarser;
    const unsigned parent = thread_in_grid();
    if (parent >= coarser.nodes) return;
    const unsigned row = parent / coarser.columns;
    const unsigned* xs = level.children + parent % coarser.columns;
    const unsigned* ys = level.children + coarser.columns + 1 + row % coarser.rows;
    const unsigned* zs = level.children + coarser.columns + coarser.rows + 2 + row / coarser.rows;
    const unsigned x = xs[0], y = ys[0], z = zs[0], wide = xs[1] - x, tall = ys[1] - y, deep = zs[1] - z;
    float sum = 0;
#pragma unroll
    for (unsigned child = 0; child < 8; ++child) {
        const unsigned i = child & 1, j = child >> 1 & 1, k = child >> 2;
        if (i >= wide || j >= tall || k >= deep) continue;
        const unsigned node = x + i + level.columns * (y + j + level.rows * (z + k));
        sum += __ldg(level.right + node) - balance(level, level.estimate, node).outflow;
    }
    coarser.right[parent] = sum;
}

STAGE prolong(const Stage stage) {
    const Level &level = stage.level, &coarser = stage.coarser;
    const unsigned node = thread_in_grid();
    if (node >= level.nodes) return;
    const unsigned row = node / level.columns, x = level.parents[node % level.columns];
    const unsigned y = level.parents[level.columns + row % level.rows];
    const unsigned z = level.parents[level.columns + level.rows + row / level.rows];
    level.estimate[node] += coarser.estimate[x + coarser.columns * (y + coarser.rows * z)];
}

STAGE energy(const Stage stage) {
    sum_over_nodes(stage, [&](unsigned node) { return stage.level.estimate[node] * stage.level.right[node]; });
}

STAGE turn(const Stage stage) {
    const unsigned node = thread_in_grid();
    if (node >= stage.level.nodes) return;
    stage.direction[node] = stage.factor * stage.direction[node] + stage.level.estimate[node];
}

// Leaves the matrix times the direction in the spare buffer.
STAGE curvature(const Stage stage) {
    sum_over_nodes(stage, [&](unsigned node) {
        const float outflow = balance(stage.level, stage.direction, node).outflow;
        stage.level.spare[node] = outflow;
        return outflow * stage.direction[node];
    });
}

STAGE advance(const Stage stage) {
    const unsigned node = thread_in_grid();
    if (node >= stage.level.nodes) return;
    stage.solution[node] += double(stage.factor) * stage.direction[node];
    stage.level.right[node] -= stage.factor * stage.level.spare[node];
}
