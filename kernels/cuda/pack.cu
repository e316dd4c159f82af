// Turns a pass's step log into whole lines, one after another and each running along the field.
#include "common.cuh"

// Makes each tail's count a running one, and finds the first line that can't leave with this pass.
extern "C" __global__ void __launch_bounds__(PACK_BLOCK) count_knots(const Pass pass) {
    __shared__ unsigned in_earlier_blocks[PACK_BLOCK / WARP], in_warps[PACK_BLOCK / WARP];
    const unsigned line = thread_in_grid(), warp = threadIdx.x / WARP;
    const Tail tail = line < pass.lines ? pass.tails[line] : Tail{0, 0};
    unsigned earlier = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += PACK_BLOCK) earlier += pass.block_knots[block];
    earlier = warp_running_sum(earlier);
    unsigned so_far = warp_running_sum(tail.knots_so_far);
    if (lane() == WARP - 1) in_earlier_blocks[warp] = earlier, in_warps[warp] = so_far;
    __syncthreads();
    for (unsigned other = 0; other < PACK_BLOCK / WARP; ++other)
        so_far += in_earlier_blocks[other] + (other < warp ? in_warps[other] : 0);
    if (line >= pass.lines) return;
    pass.tails[line].knots_so_far = so_far;
    if (tail.end == END_UNFINISHED || so_far > pass.packed_capacity)
        atomicMax(&pass.progress->lines_left, pass.lines - line);
}

// One thread tells the host what there is to copy. A copy of its own would queue behind the last
// pass's lines.
extern "C" __global__ void report(const Pass pass) {
    Progress progress = *pass.progress;
    const unsigned lines = pass.lines - progress.lines_left;
    progress.knots = lines > 0 ? pass.tails[lines - 1].knots_so_far : 0;
    *pass.report = progress;
}

// Where a line's knots go.
struct Place {
    unsigned start, count;
    bool against;

    DEVICE Place(const Pass& pass, unsigned line)
        : start(line > 0 ? pass.tails[line - 1].knots_so_far : 0),
          count(pass.tails[line].knots_so_far - start),
          against(pass.starts[line].flags & FLAG_AGAINST) {}

    DEVICE unsigned of(unsigned ordinal) const { return start + (against ? count - 1 - ordinal : ordinal); }
};

extern "C" __global__ void __launch_bounds__(PACK_BLOCK) pack_knots(const Pass pass) {
    const unsigned lines = pass.lines - pass.progress->lines_left, threads = gridDim.x * PACK_BLOCK;
    for (unsigned line = thread_in_grid(); line < lines; line += threads) {
        const Place place(pass, line);
        if (place.count == 0) continue;
        pass.packed[place.of(0)] = pass.ends[2 * line];
        pass.packed[place.of(place.count - 1)] = pass.ends[2 * line + 1];
    }
    const unsigned slots = min(pass.progress->log_used, pass.log_capacity);
    for (unsigned slot = thread_in_grid(); slot < slots; slot += threads) {
        const unsigned owner = pass.log_owner[slot];
        const unsigned line = owner >> ORDINAL_BITS, ordinal = owner % (1u << ORDINAL_BITS);
        if (line >= lines) continue;
        const float2 xy = pass.log_xy[slot];
        const PackedKnot knot = {{xy.x, xy.y, pass.log_z[slot]}, pass.log_tangent[slot]};
        const Place place(pass, line);
        if (ordinal + 1 < place.count) pass.packed[place.of(ordinal)] = knot;
    }
}
