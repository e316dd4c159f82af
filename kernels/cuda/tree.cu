// Builds the far field's octree top-down, with P2L and L2L. compute/src/far_field/ describes the
// method and runs the levels, and cpu/tree.rs there is the CPU version. A warp takes one chunk of a
// splitting cell's near list. It expands the shell, and distributes the rest among the eight children.
#include "clusters.cuh"
#include "expansion.cuh"

#define KERNEL extern "C" __global__ void __launch_bounds__(BUILD_BLOCK, 4)

constexpr unsigned OCTANTS = 8;

// Puts the charges in their sorted order, followed by padding.
KERNEL gather_sources(const GatherArgs gather) {
    const unsigned index = thread_in_grid();
    if (index < gather.count) {
        const unsigned from = gather.order[index];
        gather.sources[index] = gather.unsorted[from];
        gather.ids[index] = gather.unsorted_ids ? gather.unsorted_ids[from] : from;
    } else if (index == gather.count) {
        gather.sources[index] = {{FAR_AWAY, FAR_AWAY, FAR_AWAY}, 0};
    }
}

// Makes the root, which every charge is near, and the tasks that split it.
KERNEL init_root(const SplitArgs split) {
    const unsigned index = thread_in_grid();
    if (index < split.source_count) split.pending[index] = index;
    if (index < split.task_count) split.tasks[index] = {0, index, 0, split.task_count};
    if (index < TERMS) split.tree.expansions[index] = 0;
    if (index > 0) return;
    constexpr float HALF = ROOT_SIDE / 2;
    split.cell_info[0] = {{ROOT_LOW_XY + HALF, ROOT_LOW_XY + HALF, ROOT_LOW_Z + HALF}, 0};
    split.first_tasks[0] = 0;
    split.tree.children[0] = split.first_cell, split.tree.lists[0] = {0, split.source_count};
    split.tree.children[MULTIPOLE_CELL] = 0, split.tree.lists[MULTIPOLE_CELL] = {0, 0};
}

// The side is a power of two, so `count_near` and `p2l` round this alike.
DEVICE float3 in_child_units(const SplitArgs& split, float3 at, float3 centre) { return (at - centre) * split.inv_side; }
DEVICE bool is_near(const SplitArgs& split, float3 offset) {
    const float radius = split.clusters ? NEAR_RADIUS * CLUSTER_MARGIN : NEAR_RADIUS;
    return dot(offset, offset) < radius * radius;
}

// The point that decides which cells an entry is near: its own, or a proxy's cluster's centre.
DEVICE float3 position_of(const SplitArgs& split, unsigned entry, float3 own) { return split.clusters ? split.clusters[entry / PROXIES].centre : own; }

// The charges that are listed for a proxy: all of its cluster's, if it is the first.
DEVICE NearList opened(const SplitArgs& split, unsigned proxy) {
    const Cluster* cluster = split.clusters + proxy / PROXIES;
    return {cluster->first, proxy % PROXIES == 0 ? cluster[1].first - cluster->first : 0};
}

// A warp's task, and its chunk of the near list.
struct WarpTask {
    unsigned index;
    Task task;
    const unsigned* entries;
    unsigned count, first_child;
    float3 centre;

    DEVICE explicit WarpTask(const SplitArgs& split) : index(thread_in_grid() / WARP), task(split.tasks[index]) {
        const NearList list = split.tree.lists[task.parent];
        entries = split.pending + list.start + task.part * TASK_ENTRIES;
        count = min(TASK_ENTRIES, list.count - task.part * TASK_ENTRIES);
        first_child = split.tree.children[task.parent];
        centre = split.cell_info[task.parent].centre;
    }

    DEVICE static bool exists(const SplitArgs& split) { return thread_in_grid() / WARP < split.task_count; }

    // Past the chunk's end, the padding charge or the distant cluster.
    DEVICE unsigned entry(const SplitArgs& split, unsigned position) const {
        return position < count ? entries[position] : split.source_count;
    }

    // A charge's offset from the splitting cell, in that cell's sides.
    DEVICE float3 offset(const SplitArgs& split, float3 at) const {
        return in_child_units(split, at, {centre.x, centre.y, split.two_d ? 0 : centre.z}) * 0.5f;
    }

    DEVICE bool is_inner(const SplitArgs& split, float3 at) const { return is_near(split, offset(split, at) * (1 / INNER_FRACTION)); }

    DEVICE float3 centre_of(const SplitArgs& split, unsigned octant) const {
        const float3 corner = {(octant & 1) - 0.5f, (octant >> 1 & 1) - 0.5f, (octant >> 2) - 0.5f};
        return mul_add(corner, split.side, centre);
    }

    // What a child's distances are measured from. In `2d`, one that is off the plane gets no near charge.
    DEVICE float3 origin_of(const SplitArgs& split, unsigned octant) const {
        const float3 own = centre_of(split, octant);
        return {own.x, own.y, !split.two_d ? own.z : fabsf(own.z) < split.side / 2 ? 0 : 4 * ROOT_SIDE};
    }
};

// Adds a charge at `offset` from a cell with this side, by inverting it in the unit sphere. An
// expansion is of the potential times the side. Lines don't need its constant term in `2d`.
template <int COUNT>
DEVICE void add_charge(const SplitArgs& split, float (&sums)[COUNT], float3 offset, float q, float side) {
    const float inv_distance = rsqrtf(dot(offset, offset)), inversion = inv_distance * inv_distance;
    accumulate(sums, offset * inversion, inversion, q * (split.two_d ? side : inv_distance));
}

// Each of the root's tasks sums its charges' part of the multipole expansion.
KERNEL p2m(const SplitArgs split) {
    if (!WarpTask::exists(split)) return;
    const WarpTask work(split);
    float sums[TERMS] = {};
    for (unsigned position = lane(); position < work.count; position += WARP) {
        const Source source = load_source(split.sources, work.entries[position]);
        accumulate(sums, source.at, dot(source.at, source.at), source.q);
    }
    reduce_scatter_warp(sums);
    reinterpret_cast<float2*>(split.partials)[thread_in_grid()] = {sums[0], sums[1]};
}

KERNEL reduce_multipole(const SplitArgs split) {
    if (threadIdx.x >= TERMS) return;
    float sum = 0;
#pragma unroll 16
    for (unsigned task = 0; task < split.task_count; ++task) sum += __ldg(split.partials + task * TERMS + threadIdx.x);
    split.tree.expansions[MULTIPOLE_CELL * TERMS + threadIdx.x] = sum * split.normalisation[split.two_d * SHELL_TERMS + threadIdx.x];
}

KERNEL count_near(const SplitArgs split) {
    if (!WarpTask::exists(split)) return;
    const WarpTask work(split);
    unsigned count = 0;
    for (unsigned first = 0; first < work.count; first += WARP) {
        const unsigned entry = work.entry(split, first + lane());
        const float3 at = position_of(split, entry, load_source(split.sources, entry).at);
        if (!__any_sync(ALL_LANES, work.is_inner(split, at))) continue;
        // A row of proxies is near as a whole.
        const unsigned members = split.opens_clusters ? opened(split, entry - lane()).count : 0;
#pragma unroll
        for (unsigned octant = 0; octant < OCTANTS; ++octant) {
            const unsigned near = __ballot_sync(ALL_LANES, is_near(split, in_child_units(split, at, work.origin_of(split, octant))));
            if (lane() == octant) count += split.opens_clusters && near ? members : __popc(near);
        }
    }
    if (lane() >= OCTANTS) return;
    split.counts[work.index * 2 * OCTANTS + lane()] = count;
    if (work.task.part == 0) split.cell_info[work.first_child + lane()] = {work.centre_of(split, lane()), work.task.parent};
}

// One thread per cell. The offsets allocated depend on timing, but their contents do not.
KERNEL allocate_cells(const SplitArgs split) {
    const bool exists = thread_in_grid() < split.cell_count;
    const unsigned cell = split.first_cell + thread_in_grid();
    unsigned count = 0;
    if (exists) {
        const unsigned first_task = split.first_tasks[split.cell_info[cell].parent], parts = split.tasks[first_task].parts;
        unsigned* counts = split.counts + first_task * 2 * OCTANTS + cell % OCTANTS;
#pragma unroll 32
        for (unsigned part = 0; part < parts; ++part) {
            counts[part * 2 * OCTANTS + OCTANTS] = count;
            count += __ldg(counts + part * 2 * OCTANTS);
        }
    }
    const bool splits = count > split.leaf_size;
    const unsigned parts = splits ? div_ceil(count, TASK_ENTRIES) : 0;
    const unsigned in_near = warp_aggregated_add(&split.usage->near, splits ? 0 : div_ceil(count, LIST_ALIGNMENT) * LIST_ALIGNMENT);
    const unsigned in_pending = warp_aggregated_add(&split.usage->pending, splits ? count : 0);
    const unsigned first_child = warp_aggregated_add(&split.usage->cells, splits ? OCTANTS : 0);
    const unsigned first_task = warp_aggregated_add(&split.usage->tasks, parts);
    const unsigned first_partial = warp_aggregated_add(&split.usage->partials, splits ? parts - 1 : 0);
    if (!exists) return;
    split.tree.children[cell] = splits ? first_child : 0;
    split.tree.lists[cell] = {splits ? in_pending : in_near, count};
    split.first_tasks[cell] = first_task;
    for (unsigned part = 0; part < parts && first_task + part < split.task_capacity; ++part)
        split.next_tasks[first_task + part] = {cell, part, first_partial, parts};
}

// A task's charges in shared memory. Those inside the shell come first, in their order.
struct Partition {
    Source sources[TASK_ENTRIES];
    unsigned indexes[TASK_ENTRIES];

    // Returns how many are inside. All loads are issued before any is used.
    DEVICE unsigned load(const SplitArgs& split, const WarpTask& work) {
        constexpr unsigned ROWS = TASK_ENTRIES / WARP;
        unsigned own_indexes[ROWS], inner = 0;
        Source own[ROWS];
#pragma unroll
        for (unsigned row = 0; row < ROWS; ++row) own_indexes[row] = work.entry(split, row * WARP + lane());
#pragma unroll
        for (unsigned row = 0; row < ROWS; ++row) own[row] = load_source(split.sources, own_indexes[row]);
#pragma unroll
        for (unsigned row = 0; row < ROWS; ++row) {
            const unsigned position = row * WARP + lane();
            const bool is_inner = work.is_inner(split, position_of(split, own_indexes[row], own[row].at));
            const unsigned inside = __ballot_sync(ALL_LANES, is_inner), rank = inner + __popc(inside & lanemask_lt());
            const unsigned slot = is_inner ? rank : work.count - 1 - (position - rank);
            if (position < work.count) sources[slot] = own[row], indexes[slot] = own_indexes[row];
            inner += __popc(inside);
        }
        __syncwarp();
        return inner;
    }
};

// A lane to each charge.
DEVICE void expand_shell(const SplitArgs& split, const WarpTask& work, const Partition& charges, unsigned inner) {
    float sums[SHELL_TERMS] = {};
#pragma unroll 1
    for (unsigned position = inner + lane(); position < work.count; position += WARP) {
        const Source source = charges.sources[position];
        const float3 offset = work.offset(split, source.at);
        add_charge(split, sums, offset, source.q, 2 * split.side);
    }
    if (inner < work.count) {
        reduce_scatter<SHELL_TERMS>(sums, 16), reduce_scatter<SHELL_TERMS / 2>(sums, 8);
        reduce_scatter<SHELL_TERMS / 4>(sums, 4), reduce_scatter<SHELL_TERMS / 8>(sums, 2);
    }
    constexpr int EACH = SHELL_TERMS / 16;
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
        const float sum = sums[k] + __shfl_xor_sync(ALL_LANES, sums[k], 1);
        if (lane() % 2 == 0) split.shells[size_t(work.index) * SHELL_TERMS + lane() / 2 * EACH + k] = sum;
    }
}

// Writes the charges of the task's clusters to the lists of the children that they are near. Each of the
// first eight lanes gives a child's origin, and where the task's part of its list starts.
DEVICE void open_clusters(const SplitArgs& split, const WarpTask& work, float3 origin, unsigned* entries) {
    for (unsigned position = 0; position < work.count; position += PROXIES) {
        const unsigned proxy = work.entries[position];
        const NearList charges = opened(split, proxy);
        const bool near = lane() < OCTANTS && is_near(split, in_child_units(split, position_of(split, proxy, {}), origin));
        for (unsigned children = __ballot_sync(ALL_LANES, near); children != 0; children &= children - 1) {
            unsigned* list = reinterpret_cast<unsigned*>(__shfl_sync(ALL_LANES, reinterpret_cast<size_t>(entries), __ffs(children) - 1));
            for (unsigned k = lane(); k < charges.count; k += WARP) list[k] = charges.start + k;
        }
        if (near) entries += charges.count;
    }
}

// A block is one warp, since tasks differ in length. Inside the shell, four lanes serve each child and
// take every fourth charge. Near charges are compacted into the child's list, and the rest go into
// its local expansion.
extern "C" __global__ void __launch_bounds__(WARP, 12) p2l(const SplitArgs split) {
    __shared__ Partition charges;
    const WarpTask work(split);
    constexpr unsigned PHASES = WARP / OCTANTS;
    const unsigned octant = lane() % OCTANTS, phase = lane() / OCTANTS, cell = work.first_child + octant;
    const unsigned same_child = 0x01010101u << octant;
    const float3 centre = work.origin_of(split, octant);
    const NearList list = split.tree.lists[cell];
    const bool leaf = split.tree.children[cell] == 0;
    const unsigned earlier = split.counts[work.index * 2 * OCTANTS + OCTANTS + octant], inner = charges.load(split, work);
    unsigned* entries = (leaf ? split.tree.near : split.next_pending) + list.start;
    if (leaf && work.task.part == 0 && list.count % LIST_ALIGNMENT + phase < LIST_ALIGNMENT && list.count % LIST_ALIGNMENT > 0)
        entries[list.count + phase] = split.clusters ? split.clusters[split.source_count / PROXIES].first : split.source_count;
    entries += earlier;
    if (split.opens_clusters) open_clusters(split, work, centre, entries);

    float sums[TERMS] = {};
#pragma unroll 1
    for (unsigned first = 0; first < inner; first += PHASES) {
        const unsigned position = min(first + phase, inner - 1);
        const Source source = charges.sources[position];
        const float3 offset = in_child_units(split, source.at, centre);
        const unsigned entry = charges.indexes[position];
        const bool exists = first + phase < inner, near = is_near(split, split.clusters ? in_child_units(split, position_of(split, entry, {}), centre) : offset);
        const unsigned listed = __ballot_sync(ALL_LANES, exists && near);
        if (exists && near && !split.opens_clusters) entries[__popc(listed & same_child & lanemask_lt())] = entry;
        entries += __popc(listed & same_child);
        if (exists && !near) add_charge(split, sums, offset, source.q, split.side);
    }
    reduce_scatter<TERMS>(sums, 2 * OCTANTS), reduce_scatter<TERMS / 2>(sums, OCTANTS);
    const size_t partial = size_t(work.task.first_partial + work.task.part - 1) * OCTANTS + octant;
    float* all = work.task.part == 0 ? split.tree.expansions + size_t(cell) * TERMS : split.partials + partial * TERMS;
    float4* output = reinterpret_cast<float4*>(all + phase * (TERMS / PHASES));
#pragma unroll
    for (int k = 0; k < TERMS / PHASES; k += 4) output[k / 4] = {sums[k], sums[k + 1], sums[k + 2], sums[k + 3]};
    expand_shell(split, work, charges, inner);
}

// A block to each splitting cell, and a thread to each term of each child. It adds the tasks' partial
// expansions in order, and then the cell's own, translated as `Tables` describes.
extern "C" __global__ void __launch_bounds__(OCTANTS * TERMS, 3) l2l(const SplitArgs split) {
    __shared__ float parent_terms[SHELL_TERMS], by_parity[OCTANTS][TERMS];
    const unsigned index = threadIdx.x % TERMS, octant = threadIdx.x / TERMS, first_child = split.first_cell + blockIdx.x * OCTANTS;
    const unsigned parent = split.cell_info[first_child].parent, first_task = split.first_tasks[parent];
    const Task task = split.tasks[first_task];
    const bool has_shell = threadIdx.x < SHELL_TERMS;
    float* output = split.tree.expansions + size_t(first_child) * TERMS + threadIdx.x;
    const float* partials = split.partials + size_t(task.first_partial) * OCTANTS * TERMS + threadIdx.x;
    const float* shells = split.shells + size_t(first_task) * SHELL_TERMS + (has_shell ? threadIdx.x : 0);
    float sum = *output, shell = __ldg(shells);
#pragma unroll 12
    for (unsigned part = 1; part < task.parts; ++part) {
        sum += __ldg(partials + size_t(part - 1) * OCTANTS * TERMS);
        shell += __ldg(shells + size_t(part) * SHELL_TERMS);
    }
    const float* normalisation = split.normalisation + split.two_d * SHELL_TERMS;
    const float own = threadIdx.x < TERMS ? split.tree.expansions[size_t(parent) * TERMS + index] : 0;
    if (has_shell) parent_terms[threadIdx.x] = fmaf(shell, normalisation[threadIdx.x], own);
    __syncthreads();

    // Here `octant` stands for a parity.
    float shifted = 0;
#pragma unroll
    for (unsigned k = 0; k < TERMS_OF_PARITY; ++k) {
        const unsigned row = octant * TERMS_OF_PARITY + k;
        shifted = fmaf(parent_terms[__ldg(split.shifted_terms + row)], __ldg(split.shifts + row * TERMS + index), shifted);
    }
    by_parity[octant][index] = shifted;
    __syncthreads();

    sum *= normalisation[index];
    const unsigned own_parity = split.parities[index];
#pragma unroll
    for (unsigned parity = 0; parity < OCTANTS; ++parity) {
        sum += __popc(octant & (parity ^ own_parity)) % 2 ? -by_parity[parity][index] : by_parity[parity][index];
    }
    *output = sum;
}
