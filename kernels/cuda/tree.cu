// Builds the far field's octree top-down, with P2L and L2L. compute/src/far_field/ describes the
// method and runs the levels, and cpu/tree.rs there is the CPU version. A warp takes one chunk of a
// splitting cell's near list, and distributes it among the eight children.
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

    // Past the chunk's end, the padding charge.
    DEVICE unsigned entry(const SplitArgs& split, unsigned position) const {
        return position < count ? entries[position] : split.source_count;
    }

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

// The side is a power of two, so `count_near` and `p2l` round this alike.
DEVICE float3 in_cell_units(const SplitArgs& split, float3 at, float3 centre) { return (at - centre) * split.inv_side; }
DEVICE bool is_near(float3 offset) { return dot(offset, offset) < NEAR_RADIUS * NEAR_RADIUS; }

// One round of a butterfly reduce-scatter over the first COUNT sums: each lane keeps one half, and
// adds its partner's part of that half.
template <int COUNT> DEVICE void reduce_scatter(float (&sums)[TERMS], unsigned partner) {
    const bool upper = lane() & partner;
#pragma unroll
    for (int k = 0; k < COUNT / 2; ++k) {
        const float low = sums[k], high = sums[k + COUNT / 2];
        sums[k] = (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, partner);
    }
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
    reduce_scatter<TERMS>(sums, 16), reduce_scatter<TERMS / 2>(sums, 8), reduce_scatter<TERMS / 4>(sums, 4);
    reduce_scatter<TERMS / 8>(sums, 2), reduce_scatter<TERMS / 16>(sums, 1);
    reinterpret_cast<float2*>(split.partials)[thread_in_grid()] = {sums[0], sums[1]};
}

KERNEL reduce_multipole(const SplitArgs split) {
    if (threadIdx.x >= TERMS) return;
    float sum = 0;
#pragma unroll 16
    for (unsigned task = 0; task < split.task_count; ++task) sum += __ldg(split.partials + task * TERMS + threadIdx.x);
    split.tree.expansions[MULTIPOLE_CELL * TERMS + threadIdx.x] = sum * split.tables[split.two_d * TERMS + threadIdx.x];
}

KERNEL count_near(const SplitArgs split) {
    if (!WarpTask::exists(split)) return;
    const WarpTask work(split);
    unsigned count = 0;
    for (unsigned first = 0; first < work.count; first += WARP) {
        const float3 at = load_source(split.sources, work.entry(split, first + lane())).at;
#pragma unroll
        for (unsigned octant = 0; octant < OCTANTS; ++octant) {
            const unsigned near = __ballot_sync(ALL_LANES, is_near(in_cell_units(split, at, work.origin_of(split, octant))));
            if (lane() == octant) count += __popc(near);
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
#pragma unroll 16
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

// Four lanes per child, each taking every fourth charge. Near charges are compacted into the
// child's list, and the rest go into its local expansion.
KERNEL p2l(const SplitArgs split) {
    if (!WarpTask::exists(split)) return;
    const WarpTask work(split);
    constexpr unsigned PHASES = WARP / OCTANTS;
    const unsigned octant = lane() % OCTANTS, phase = lane() / OCTANTS, cell = work.first_child + octant;
    const unsigned same_child = 0x01010101u << octant;
    const float3 centre = work.origin_of(split, octant);
    const NearList list = split.tree.lists[cell];
    const bool leaf = split.tree.children[cell] == 0;
    unsigned* entries = (leaf ? split.tree.near : split.next_pending) + list.start;
    if (leaf && work.task.part == 0 && list.count % LIST_ALIGNMENT + phase < LIST_ALIGNMENT && list.count % LIST_ALIGNMENT > 0)
        entries[list.count + phase] = split.source_count;
    entries += split.counts[work.index * 2 * OCTANTS + OCTANTS + octant];

    float sums[TERMS] = {};
    for (unsigned first = 0; first < work.count; first += WARP) {
        const unsigned held_index = work.entry(split, first + lane());
        const Source held = load_source(split.sources, held_index);
        const unsigned rounds = div_ceil(min(WARP, work.count - first), PHASES);
#pragma unroll 1
        for (unsigned round = 0; round < rounds; ++round) {
            const auto shuffle = [=](auto value) { return __shfl_sync(ALL_LANES, value, round * PHASES + phase); };
            const float3 offset = in_cell_units(split, {shuffle(held.at.x), shuffle(held.at.y), shuffle(held.at.z)}, centre);
            const float q = shuffle(held.q);
            const unsigned index = shuffle(held_index);
            const bool near = is_near(offset);
            const unsigned listed = __ballot_sync(ALL_LANES, near);
            if (near) entries[__popc(listed & same_child & lanemask_lt())] = index;
            entries += __popc(listed & same_child);
            const float inv_distance = near ? 0 : rsqrtf(dot(offset, offset));
            // An expansion is of the potential times the side. Lines don't need its constant term.
            const float inversion = inv_distance * inv_distance, weight = q * (split.two_d ? split.side : inv_distance);
            if (listed != ALL_LANES) accumulate(sums, offset * inversion, inversion, weight);
        }
    }
    reduce_scatter<TERMS>(sums, 2 * OCTANTS), reduce_scatter<TERMS / 2>(sums, OCTANTS);
    const size_t partial = size_t(work.task.first_partial + work.task.part - 1) * OCTANTS + octant;
    float* all = work.task.part == 0 ? split.tree.expansions + size_t(cell) * TERMS : split.partials + partial * TERMS;
    float4* output = reinterpret_cast<float4*>(all + phase * (TERMS / PHASES));
#pragma unroll
    for (int k = 0; k < TERMS / PHASES; k += 4) output[k / 4] = {sums[k], sums[k + 1], sums[k + 2], sums[k + 3]};
}

// One thread per term: adds the tasks' partial expansions in order, and then the parent's
// translated expansion. It is latency-bound, so it runs at a higher occupancy than the rest.
extern "C" __global__ void __launch_bounds__(BUILD_BLOCK, 12) l2l(const SplitArgs split) {
    const unsigned index = threadIdx.x % TERMS, nth = blockIdx.x * (BUILD_BLOCK / TERMS) + threadIdx.x / TERMS;
    if (nth >= split.cell_count) return;
    const unsigned cell = split.first_cell + nth, octant = cell % OCTANTS, parent = split.cell_info[cell].parent;
    const Task task = split.tasks[split.first_tasks[parent]];
    float* output = split.tree.expansions + size_t(cell) * TERMS + index;
    const float* partials = split.partials + (size_t(task.first_partial) * OCTANTS + octant) * TERMS + index;
    float sum = *output;
#pragma unroll 8
    for (unsigned part = 1; part < task.parts; ++part) sum += __ldg(partials + size_t(part - 1) * OCTANTS * TERMS);
    sum *= split.tables[split.two_d * TERMS + index];
    const float* shift = split.tables + (2 + octant * TERMS) * TERMS + index;
    const float4* parent_terms = reinterpret_cast<const float4*>(split.tree.expansions + size_t(parent) * TERMS);
#pragma unroll 4
    for (int k = 0; k < TERMS; k += 4) {
        const float4 four = parent_terms[k / 4];
        sum = fmaf(four.x, __ldg(shift + k * TERMS), fmaf(four.y, __ldg(shift + (k + 1) * TERMS), sum));
        sum = fmaf(four.z, __ldg(shift + (k + 2) * TERMS), fmaf(four.w, __ldg(shift + (k + 3) * TERMS), sum));
    }
    *output = sum;
}
