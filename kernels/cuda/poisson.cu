// The Poisson solver's kernels. The twins are in compute/src/poisson/cpu/.
#include "jacobi.cuh"

#define JACOBI(name, T, D, Row, stages, mode)                                                  \
    extern "C" __global__ void __launch_bounds__(Tile<D>::THREADS) name(const Sweeps sweeps) { \
        jacobi<T, D, Row, stages, Mode::mode>(sweeps);                                         \
    }

JACOBI(jacobi_2d_f32, float, 2, UniformRow, SWEEPS_2D, Plain)
JACOBI(jacobi_2d_f64, double, 2, UniformRow, SWEEPS_2D, Plain)
JACOBI(jacobi_3d_f32, float, 3, UniformRow, SWEEPS_3D, Plain)
JACOBI(jacobi_3d_f64, double, 3, UniformRow, SWEEPS_3D, Plain)
JACOBI(jacobi_2d_presmooth, float, 2, StoredRow, SMOOTHER_HALO, Presmooth)
JACOBI(jacobi_2d_postsmooth, float, 2, StoredRow, SMOOTHER_HALO, Postsmooth)
JACOBI(jacobi_3d_presmooth, float, 3, StoredRow, SMOOTHER_HALO, Presmooth)
JACOBI(jacobi_3d_postsmooth, float, 3, StoredRow, SMOOTHER_HALO, Postsmooth)

#define KERNEL extern "C" __global__ void __launch_bounds__(MULTIGRID_BLOCK)

DEVICE uint3 coords_of(const LevelArrays& level, unsigned node) {
    const unsigned row = node / level.columns;
    return {node % level.columns, row % level.rows, row / level.rows};
}

KERNEL assemble(const Assembly assembly) {
    const LevelArrays& level = assembly.level;
    const unsigned node = thread_in_grid();
    if (node >= level.nodes) return;
    // The grid's edge has no unknowns, so any other node has all of its neighbours.
    const unsigned material = assembly.material[node];
    if (material >= assembly.regions) return;
    const uint3 coords = coords_of(level, node);
    const unsigned cells[] = {coords.x, level.columns + coords.y, level.columns + level.rows + coords.z};
    const unsigned strides[] = {1, level.columns, level.columns * level.rows};
    float* const along[] = {level.along_x, level.along_y, level.along_z};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
        if (!along[axis] || assembly.material[node + strides[axis]] != material) continue;
        const float area = assembly.widths[cells[(axis + 1) % 3]] * assembly.widths[cells[(axis + 2) % 3]];
        along[axis][node] = assembly.permittivities[material] * area * assembly.inverse_steps[cells[axis]];
    }
}

KERNEL patch(const Patching patching) {
    if (thread_in_grid() >= patching.count) return;
    const Patch patch = patching.patches[thread_in_grid()];
    patching.to[patch.node] = patch.value;
}

// One thread for each node of the coarser level.
KERNEL restrict_level(const Restriction restriction) {
    const LevelArrays &level = restriction.level, &coarser = restriction.coarser;
    const unsigned parent = thread_in_grid();
    if (parent >= coarser.nodes) return;
    const uint3 coords = coords_of(coarser, parent);
    const unsigned cells[] = {coords.x, coords.y, coords.z};
    const unsigned lists[] = {0, coarser.columns + 1, coarser.columns + coarser.rows + 2};
    unsigned first[3], end[3];
    float sum = 0, factor = 1;
#pragma unroll
    for (unsigned axis = 0; axis < 3; ++axis) {
        const unsigned* children = level.children + lists[axis] + cells[axis];
        end[axis] = children[1], first[axis] = axis == restriction.axis ? end[axis] - 1 : children[0];
        if (axis == restriction.axis) factor = restriction.step_ratios[cells[axis]];
    }
#pragma unroll
    for (unsigned child = 0; child < 8; ++child) {
        const unsigned x = first[0] + (child & 1), y = first[1] + (child >> 1 & 1), z = first[2] + (child >> 2);
        if (x < end[0] && y < end[1] && z < end[2]) sum += __ldg(restriction.from + x + level.columns * (y + level.rows * z));
    }
    restriction.to[parent] = sum * factor;
}

// Adds up `term` over every node, into one partial sum for each block.
template <class Term> DEVICE void sum_over_nodes(const CgStep& cg, Term term) {
    __shared__ float of_warps[MULTIGRID_BLOCK / WARP];
    float sum = 0;
    for (unsigned node = thread_in_grid(); node < cg.level.nodes; node += gridDim.x * MULTIGRID_BLOCK) {
        sum += term(node);
    }
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, distance);
    if (lane() == 0) of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned warp = 1; warp < MULTIGRID_BLOCK / WARP; ++warp) sum += of_warps[warp];
    cg.partial_sums[blockIdx.x] = sum;
}

KERNEL energy(const CgStep cg) {
    sum_over_nodes(cg, [&](unsigned node) { return cg.level.estimate[node] * cg.level.rhs[node]; });
}

KERNEL update_direction(const CgStep cg) {
    const unsigned node = thread_in_grid();
    if (node >= cg.level.nodes) return;
    cg.direction[node] = cg.factor * cg.direction[node] + cg.level.estimate[node];
}

template <int D> DEVICE float outflow(const LevelArrays& level, const float* values, int node) {
    const int strides[] = {1, int(level.columns), int(level.columns * level.rows)};
    Stencil<float, D> stencil;
#pragma unroll
    for (int axis = 0; axis < D; ++axis) {
        stencil.prev[axis] = __ldg(values + node - strides[axis]), stencil.next[axis] = __ldg(values + node + strides[axis]);
    }
    return StoredRow<float, D>::load(level, values, node).outflow(__ldg(values + node), stencil);
}

// Leaves the matrix times the direction in the scratch buffer.
KERNEL curvature(const CgStep cg) {
    const LevelArrays& level = cg.level;
    sum_over_nodes(cg, [&](unsigned node) {
        const float product = level.along_z ? outflow<3>(level, cg.direction, node) : outflow<2>(level, cg.direction, node);
        level.scratch[node] = product;
        return product * cg.direction[node];
    });
}

KERNEL advance(const CgStep cg) {
    const unsigned node = thread_in_grid();
    if (node >= cg.level.nodes) return;
    cg.solution[node] += double(cg.factor) * cg.direction[node];
    cg.level.rhs[node] -= cg.factor * cg.level.scratch[node];
}
