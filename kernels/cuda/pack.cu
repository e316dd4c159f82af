// Stream compaction of a pass's step log into contiguous lines, each running along the field: a
// prefix sum of the knot counts, then a scatter. `Chunk::pack` in compute/src/backend/cpu/trace.rs
// is the CPU version.
#include "common.cuh"

// There is nothing to pack while the tracer has to be launched again.
DEVICE bool is_traced(const Pass& pass) { return pass.progress->next_launch <= pass.launch; }

// An inclusive scan of the knot counts. It also finds the first line that is unfinished or does not
// fit.
extern "C" __global__ void __launch_bounds__(PACK_BLOCK) scan_knot_counts(const Pass pass) {
    __shared__ unsigned in_earlier_blocks[PACK_BLOCK / WARP], in_warps[PACK_BLOCK / WARP];
    if (!is_traced(pass)) return;
    const unsigned line = thread_in_grid(), warp = threadIdx.x / WARP;
    const LineSummary summary = line < pass.lines ? pass.summaries[line] : LineSummary{0, 0};
    unsigned earlier = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += PACK_BLOCK) earlier += pass.block_knots[block];
    earlier = warp_inclusive_scan(earlier);
    unsigned prefix = warp_inclusive_scan(summary.cumulative_knots);
    if (lane() == WARP - 1) in_earlier_blocks[warp] = earlier, in_warps[warp] = prefix;
    __syncthreads();
    for (unsigned other = 0; other < PACK_BLOCK / WARP; ++other)
        prefix += in_earlier_blocks[other] + (other < warp ? in_warps[other] : 0);
    if (line >= pass.lines) return;
    pass.summaries[line].cumulative_knots = prefix;
    if (summary.end == END_UNFINISHED || prefix > pass.packed_capacity)
        atomicMax(&pass.progress->lines_left, pass.lines - line);
}

// One thread tells the host what there is to copy. A memcpy would queue behind the previous pass's
// download.
extern "C" __global__ void report_progress(const Pass pass) {
    Progress progress = *pass.progress;
    const unsigned lines = pass.lines - progress.lines_left;
    progress.knots = lines > 0 ? pass.summaries[lines - 1].cumulative_knots : 0;
    *pass.report = progress;
}

// A line's range in the packed knots.
struct LineRange {
    unsigned start, count;
    bool against;

    DEVICE LineRange(const Pass& pass, unsigned line)
        : start(line > 0 ? pass.summaries[line - 1].cumulative_knots : 0),
          count(pass.summaries[line].cumulative_knots - start),
          against(pass.seeds[line].flags & FLAG_AGAINST) {}

    DEVICE unsigned index(unsigned ordinal) const { return start + (against ? count - 1 - ordinal : ordinal); }
};

extern "C" __global__ void __launch_bounds__(PACK_BLOCK) pack_knots(const Pass pass) {
    if (!is_traced(pass)) return;
    const unsigned lines = pass.lines - pass.progress->lines_left, threads = gridDim.x * PACK_BLOCK;
    for (unsigned line = thread_in_grid(); line < lines; line += threads) {
        const LineRange range(pass, line);
        if (range.count == 0) continue;
        pass.packed[range.index(0)] = pass.ends[2 * line];
        pass.packed[range.index(range.count - 1)] = pass.ends[2 * line + 1];
    }
    const unsigned slots = min(pass.progress->log_used, pass.log_capacity);
    for (unsigned slot = thread_in_grid(); slot < slots; slot += threads) {
        const unsigned owner = pass.log_owner[slot];
        const unsigned line = owner >> ORDINAL_BITS, ordinal = owner % (1u << ORDINAL_BITS);
        if (line >= lines) continue;
        const float2 xy = pass.log_xy[slot];
        const PackedKnot knot = {{xy.x, xy.y, pass.log_z[slot]}, pass.log_tangent[slot]};
        const LineRange range(pass, line);
        if (ordinal + 1 < range.count) pass.packed[range.index(ordinal)] = knot;
    }
}
