// A stable merge-path sort of 64-bit keys with 32-bit values, for any length. Each block sorts a
// tile in shared memory, and then each pass merges pairs of runs, one tile of output per block.
#include "common.cuh"

using Key = unsigned long long;

// A merge may read a thread's worth of keys past the end, and ignores them.
struct Tile {
    Key keys[SORT_TILE + SORT_ITEMS + 1];
    unsigned values[SORT_TILE + SORT_ITEMS + 1];
};

// A thread's items, which constant indexes keep in registers.
struct Items {
    Key keys[SORT_ITEMS];
    unsigned values[SORT_ITEMS];

    // Odd-even transposition sort, which is stable.
    DEVICE void sort() {
#pragma unroll
        for (unsigned round = 0; round < SORT_ITEMS; ++round) {
#pragma unroll
            for (unsigned k = round % 2; k + 1 < SORT_ITEMS; k += 2) {
                const Key key = keys[k];
                const unsigned value = values[k];
                if (keys[k + 1] < key)
                    keys[k] = keys[k + 1], values[k] = values[k + 1], keys[k + 1] = key, values[k + 1] = value;
            }
        }
    }

    // Takes the items from `diagonal` on in the merge of the tile's runs [first, middle) and
    // [middle, end).
    DEVICE void merge(const Tile& tile, unsigned first, unsigned middle, unsigned end, unsigned diagonal) {
        unsigned low = diagonal - min(diagonal, end - middle), high = min(diagonal, middle - first);
        while (low < high) {
            const unsigned mid = (low + high) / 2;
            if (tile.keys[first + mid] <= tile.keys[middle + diagonal - 1 - mid]) low = mid + 1;
            else high = mid;
        }
        unsigned left = first + low, right = middle + diagonal - low;
        Key left_key = tile.keys[left], right_key = tile.keys[right];
#pragma unroll
        for (unsigned k = 0; k < SORT_ITEMS; ++k) {
            const bool from_right = right < end && (left >= middle || right_key < left_key);
            const unsigned taken = from_right ? right++ : left++;
            keys[k] = from_right ? right_key : left_key;
            values[k] = tile.values[taken];
            const Key next = tile.keys[taken + 1];
            if (from_right) right_key = next;
            else left_key = next;
        }
    }

    // Stores in a blocked arrangement: each thread's items are contiguous.
    DEVICE void store(Tile& tile) const {
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < SORT_ITEMS; ++k)
            tile.keys[threadIdx.x * SORT_ITEMS + k] = keys[k], tile.values[threadIdx.x * SORT_ITEMS + k] = values[k];
        __syncthreads();
    }
};

// Fills the tile from two ranges of the input, and pads it with the largest key. All loads are
// issued before the first is used.
DEVICE void load(Tile& tile, Pairs from, unsigned left, unsigned left_count, unsigned right, unsigned count) {
    Items items;
#pragma unroll
    for (unsigned k = 0; k < SORT_ITEMS; ++k) {
        const unsigned slot = k * SORT_BLOCK + threadIdx.x;
        const unsigned index = slot < left_count ? left + slot : right + slot - left_count;
        items.keys[k] = slot < count ? __ldg(from.keys + index) : ~Key(0);
        items.values[k] = slot < count ? __ldg(from.values + index) : 0;
    }
#pragma unroll
    for (unsigned k = 0; k < SORT_ITEMS; ++k)
        tile.keys[k * SORT_BLOCK + threadIdx.x] = items.keys[k], tile.values[k * SORT_BLOCK + threadIdx.x] = items.values[k];
    __syncthreads();
}

DEVICE void write_out(const Items& items, Tile& tile, const SortPass& pass) {
    items.store(tile);
#pragma unroll
    for (unsigned k = 0; k < SORT_ITEMS; ++k) {
        const unsigned slot = k * SORT_BLOCK + threadIdx.x, index = blockIdx.x * SORT_TILE + slot;
        if (index < pass.count) pass.to.keys[index] = tile.keys[slot], pass.to.values[index] = tile.values[slot];
    }
}

extern "C" __global__ void __launch_bounds__(SORT_BLOCK, 4) sort_tiles(const SortPass pass) {
    __shared__ Tile tile;
    const unsigned start = blockIdx.x * SORT_TILE, count = min(SORT_TILE, pass.count - start);
    load(tile, pass.from, start, count, 0, count);
    Items items;
#pragma unroll
    for (unsigned k = 0; k < SORT_ITEMS; ++k)
        items.keys[k] = tile.keys[threadIdx.x * SORT_ITEMS + k], items.values[k] = tile.values[threadIdx.x * SORT_ITEMS + k];
    items.sort();
#pragma unroll 1
    for (unsigned threads = 1; threads < SORT_BLOCK; threads *= 2) {
        items.store(tile);
        const unsigned first = (threadIdx.x & ~(2 * threads - 1)) * SORT_ITEMS, run = threads * SORT_ITEMS;
        items.merge(tile, first, first + run, first + 2 * run, threadIdx.x * SORT_ITEMS - first);
    }
    write_out(items, tile, pass);
}

// The merge-path search: how many of the first `diagonal` merged items come from the left run. The
// lanes of a warp probe in parallel, since each round waits for global memory.
DEVICE unsigned merge_path(const Key* left, unsigned left_count, unsigned right_count, unsigned diagonal) {
    const Key* right = left + left_count;
    unsigned low = diagonal - min(diagonal, right_count), high = min(diagonal, left_count);
    while (low < high) {
        const unsigned stride = div_ceil(high - low, SEARCH_PROBES), probe = low + lane() * stride;
        const bool taken = probe < high && __ldg(left + probe) <= __ldg(right + diagonal - 1 - probe);
        const unsigned passed = __popc(__ballot_sync(ALL_LANES, taken));
        high = min(high, low + passed * stride);
        if (passed > 0) low += (passed - 1) * stride + 1;
    }
    return low;
}

extern "C" __global__ void __launch_bounds__(SORT_BLOCK, 5) merge_runs(const SortPass pass) {
    __shared__ Tile tile;
    __shared__ unsigned from_left[2];
    const unsigned start = blockIdx.x * SORT_TILE, count = min(SORT_TILE, pass.count - start);
    const unsigned diagonal = start % (2 * pass.run), first = start - diagonal;
    const unsigned left_count = min(pass.run, pass.count - first);
    const unsigned right_count = min(pass.run, pass.count - first - left_count), warp = threadIdx.x / WARP;
    if (warp < 2) {
        const unsigned split = merge_path(pass.from.keys + first, left_count, right_count, diagonal + warp * count);
        if (lane() == 0) from_left[warp] = split;
    }
    __syncthreads();
    const unsigned middle = from_left[1] - from_left[0];
    load(tile, pass.from, first + from_left[0], middle, first + left_count + diagonal - from_left[0], count);
    Items items;
    items.merge(tile, 0, middle, count, min(threadIdx.x * SORT_ITEMS, count));
    write_out(items, tile, pass);
}

// The lowest 21 bits, each followed by two zeros.
DEVICE Key spread(float value, float low) {
    Key bits = unsigned(fminf(fmaxf((value - low) / ROOT_SIDE, 0), 1) * (1u << MAX_LEVEL));
    bits = (bits | bits << 32) & 0x001f00000000ffff;
    bits = (bits | bits << 16) & 0x001f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & 0x1249249249249249;
}

// Each point's Morton code in the far field's root, paired with its index. compute/src/morton.rs is
// the CPU version.
extern "C" __global__ void morton_keys(const MortonArgs pass) {
    const unsigned index = thread_in_grid();
    if (index >= pass.count) return;
    const float4 at = pass.points[index];
    pass.to.keys[index] = spread(at.x, ROOT_LOW_XY) | spread(at.y, ROOT_LOW_XY) << 1 | spread(at.z, ROOT_LOW_Z) << 2;
    pass.to.values[index] = index;
}
