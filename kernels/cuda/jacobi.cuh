// Jacobi relaxation with temporal blocking: several sweeps for one read and one write of memory.
// The twin is compute/src/poisson/cpu/jacobi.rs.
//
// A block marches its tile through the grid a slice at a time: row by row in 2D, and layer by layer
// in 3D. Each sweep runs one slice behind the last. A thread keeps its nodes in the slices before
// and after in registers, and finds those to its sides in shared memory, which is double-buffered so
// that a step needs one barrier. It assumes a nearest-neighbour stencil that gives no weight to
// anything outside the grid.
#pragma once
#include "common.cuh"

// A node's neighbours along each axis.
template <class T, int D> struct Stencil {
    T prev[D], next[D];
};

// One node's equation on a uniform grid.
template <class T, int D> struct UniformRow {
    T source;

    static DEVICE UniformRow load(const LevelArrays&, const T* sources, int node) { return {__ldg(sources + node)}; }

    DEVICE T residual(T value, const Stencil<T, D>& stencil) const {
        T sum = source;
#pragma unroll
        for (int axis = 0; axis < D; ++axis) sum += stencil.prev[axis] + stencil.next[axis];
        return sum - T(2 * D) * value;
    }

    DEVICE T relaxed(T value, T residual, T damping) const {
        return source == source ? value + damping * T(0.5 / D) * residual : value;
    }
};

// One node's equation on a level of multigrid.
template <class T, int D> struct StoredRow {
    T source, dirichlet;
    Stencil<T, D> couplings;

    static DEVICE StoredRow load(const LevelArrays& level, const T* sources, int node) {
        const float* along[] = {level.along_x, level.along_y, level.along_z};
        const int strides[] = {1, int(level.columns), int(level.columns * level.rows)};
        StoredRow row = {__ldg(sources + node), __ldg(level.dirichlet + node)};
#pragma unroll
        for (int axis = 0; axis < D; ++axis) {
            row.couplings.prev[axis] = __ldg(along[axis] + node - strides[axis]);
            row.couplings.next[axis] = __ldg(along[axis] + node);
        }
        return row;
    }

    // The row times the vector, from differences, to avoid cancellation.
    DEVICE T outflow(T value, const Stencil<T, D>& stencil) const {
        T sum = dirichlet * value;
#pragma unroll
        for (int axis = 0; axis < D; ++axis) {
            sum += couplings.prev[axis] * (value - stencil.prev[axis]);
            sum += couplings.next[axis] * (value - stencil.next[axis]);
        }
        return sum;
    }

    DEVICE T residual(T value, const Stencil<T, D>& stencil) const { return source - outflow(value, stencil); }

    // A node in metal has no row, and no residual.
    DEVICE T relaxed(T value, T residual, T damping) const {
        T diagonal = dirichlet;
#pragma unroll
        for (int axis = 0; axis < D; ++axis) diagonal += couplings.prev[axis] + couplings.next[axis];
        return diagonal > 0 ? value + damping * residual / diagonal : value;
    }
};

enum class Mode {
    // From one buffer to the other.
    Plain,
    // Before restriction. It starts from zero, so its first sweep needs no neighbours
    // and no halo, and its last stage leaves the residual in the level's scratch buffer.
    Presmooth,
    // After the coarse correction. The coarser level's estimate is added first.
    Postsmooth,
};

template <int D> struct Tile {
    static constexpr int WIDTH = D == 2 ? TILE_WIDTH_2D : TILE_WIDTH_3D, HEIGHT = D == 2 ? 1 : TILE_HEIGHT_3D;
    static constexpr int THREADS = WIDTH * HEIGHT;
};

// A thread's node in each slice, and the slices that its block finishes.
template <int D, int HALO> struct TileThread {
    int x, y, first, end, slices, stride;
    bool is_in_grid, is_in_core;

    DEVICE explicit TileThread(const Sweeps& sweeps) {
        constexpr int WIDTH = Tile<D>::WIDTH, HEIGHT = Tile<D>::HEIGHT, SIDE_HALO = D == 2 ? 0 : HALO;
        const int columns = sweeps.level.columns, rows = D == 2 ? 1 : sweeps.level.rows;
        const int across = div_ceil(columns, WIDTH - 2 * HALO), down = div_ceil(rows, HEIGHT - 2 * SIDE_HALO);
        const int i = threadIdx.x % WIDTH, j = threadIdx.x / WIDTH, block = blockIdx.x;
        x = block % across * (WIDTH - 2 * HALO) - HALO + i;
        y = block / across % down * (HEIGHT - 2 * SIDE_HALO) - SIDE_HALO + j;
        slices = D == 2 ? sweeps.level.rows : sweeps.level.layers;
        stride = columns * rows;
        first = block / (across * down) * sweeps.depth;
        end = min(first + int(sweeps.depth), slices);
        is_in_grid = x >= 0 && x < columns && y >= 0 && y < rows;
        is_in_core = is_in_grid && i >= HALO && i < WIDTH - HALO && j >= SIDE_HALO && j < HEIGHT - SIDE_HALO;
    }

    DEVICE bool reads(int slice) const { return is_in_grid && slice >= 0 && slice < min(end + HALO, slices); }
    DEVICE bool writes(int slice) const { return is_in_core && slice >= first && slice < end; }
};

// The coarser level's estimate in the cell that a node belongs to.
template <int D> DEVICE float prolonged(const Sweeps& sweeps, int x, int y, int slice) {
    const LevelArrays &level = sweeps.level, &coarser = sweeps.coarser;
    const unsigned *xs = level.parents, *ys = xs + level.columns, *zs = ys + level.rows;
    const unsigned row = D == 2 ? __ldg(ys + slice) : __ldg(ys + y) + coarser.rows * __ldg(zs + slice);
    return __ldg(coarser.estimate + __ldg(xs + x) + coarser.columns * row);
}

template <class T, int D, template <class, int> class RowOf, int STAGES, Mode MODE>
DEVICE void jacobi(const Sweeps& sweeps) {
    using Row = RowOf<T, D>;
    constexpr int THREADS = Tile<D>::THREADS, MARGIN = D == 2 ? 1 : Tile<D>::WIDTH;
    constexpr int TILE_LEN = STAGES * THREADS + 2 * MARGIN;
    // What lies around a tile reaches only its halo, but it must be a number.
    __shared__ T tiles[2][TILE_LEN];
    for (int k = threadIdx.x; k < TILE_LEN; k += THREADS) tiles[0][k] = tiles[1][k] = 0;
    __syncthreads();
    const auto own = [&](int buffer, int stage) { return tiles[buffer] + MARGIN + stage * THREADS + threadIdx.x; };

    const TileThread<D, STAGES> thread(sweeps);
    const auto node = [&](int slice) { return thread.x + int(sweeps.level.columns) * thread.y + thread.stride * slice; };
    const auto damping = [&](unsigned sweep) {
        return T(sweep >= sweeps.count ? 0 : sweep % 2 ? sweeps.damping.y : sweeps.damping.x);
    };
    T *to = reinterpret_cast<T*>(sweeps.to), fetched, added;
    Row fetched_row;
    const auto fetch = [&](int slice) {
        fetched = added = 0, fetched_row = {};
        if (!thread.reads(slice)) return;
        fetched_row = Row::load(sweeps.level, reinterpret_cast<const T*>(sweeps.source), node(slice));
        if (MODE != Mode::Presmooth) fetched = __ldg(reinterpret_cast<const T*>(sweeps.from) + node(slice));
        if (MODE == Mode::Postsmooth) added = prolonged<D>(sweeps, thread.x, thread.y, slice);
    };

    // What each stage takes in: at its own slice, and at the one before.
    T centre[STAGES] = {}, before[STAGES] = {};
    Row rows[STAGES] = {};
    const auto step = [&](int slice, int buffer) {
        const Row row = fetched_row;
        T after = MODE == Mode::Presmooth ? row.relaxed(0, row.source, damping(0))
                  : MODE == Mode::Postsmooth ? fetched + added : fetched;
        fetch(slice + 1);
        T residual;
#pragma unroll
        for (int stage = 0; stage < STAGES; ++stage) {
            const T* beside = own(buffer, stage);
            Stencil<T, D> stencil = {{beside[-1], beside[-MARGIN]}, {beside[1], beside[MARGIN]}};
            stencil.prev[D - 1] = before[stage], stencil.next[D - 1] = after;
            before[stage] = centre[stage], centre[stage] = after;
            residual = rows[stage].residual(before[stage], stencil);
            after = rows[stage].relaxed(before[stage], residual, damping(stage + (MODE == Mode::Presmooth)));
        }
#pragma unroll
        for (int stage = 0; stage < STAGES; ++stage) *own(1 - buffer, stage) = centre[stage];
#pragma unroll
        for (int stage = STAGES - 1; stage > 0; --stage) rows[stage] = rows[stage - 1];
        rows[0] = row;
        if (thread.writes(slice - STAGES)) {
            to[node(slice - STAGES)] = MODE == Mode::Presmooth ? before[STAGES - 1] : after;
            if (MODE == Mode::Presmooth) sweeps.level.scratch[node(slice - STAGES)] = residual;
        }
        __syncthreads();
    };

    // Unrolled, the queues pass through their registers with no copying.
    constexpr int UNROLLED = STAGES % 2 == 0 ? STAGES : 2;
    fetch(thread.first - STAGES);
    for (int slice = thread.first - STAGES; slice < thread.end + STAGES; slice += UNROLLED) {
#pragma unroll
        for (int k = 0; k < UNROLLED; ++k) step(slice + k, k % 2);
    }
}
