// Traces a pass's lines into the step log, with persistent threads: a lane whose line ends takes
// the next from a global counter. pack.cu then compacts the log into whole lines.
// compute/src/backend/cpu/trace.rs is the CPU version.
#include "lookup.cuh"
#include "step.cuh"

// A writer's position in the step log. The log is a step-major structure of arrays: a row holds one
// step of one writer's lines, so a warp's stores coalesce whichever lines its lanes hold. PITCH is
// a row's width: a warp, or the one thread that writes for a team.
template <unsigned PITCH> class LogCursor {
  public:
    DEVICE explicit LogCursor(const Pass& pass) : pass(pass) {}

    // Marks the unused rows of the last chunk as empty.
    DEVICE ~LogCursor() {
        for (; next < end; next += PITCH) pass.log_owner[next + lane()] = NO_OWNER;
    }

    bool full = false;

    // Writes a row, unless no lane has a knot for it. A merge first erases the lane's last knot.
    DEVICE void write(unsigned owner, PackedKnot knot, bool merged) {
        if (merged) pass.log_owner[last_kept] = NO_OWNER;
        if (!(PITCH == WARP ? __any_sync(ALL_LANES, owner != NO_OWNER) : owner != NO_OWNER)) return;
        if (next == end && !claim_chunk()) return;
        const unsigned slot = next + lane();
        next += PITCH;
        pass.log_xy[slot] = {knot.at.x, knot.at.y};
        pass.log_z[slot] = knot.at.z;
        pass.log_tangent[slot] = knot.tangent;
        pass.log_owner[slot] = owner;
        if (owner != NO_OWNER) last_kept = slot;
    }

  private:
    const Pass& pass;
    unsigned next = 0, end = 0, last_kept = 0;

    DEVICE bool claim_chunk() {
        unsigned first = lane() == 0 ? atomicAdd(&pass.progress->log_used, LOG_CHUNK_ROWS * PITCH) : 0;
        if (PITCH == WARP) first = __shfl_sync(ALL_LANES, first, 0);
        full = first >= pass.log_capacity;
        if (!full) next = first, end = first + LOG_CHUNK_ROWS * PITCH;
        return !full;
    }
};

// Which line a thread holds, and how far it has come.
struct ActiveLine {
    unsigned line, flags, knots = 1, steps = 0;

    DEVICE void begin(const Pass& pass, const LineState& state, const StepResult& result) const {
        pass.ends[2 * line] = state.knot();
        if (result.end == END_UNFINISHED) pass.summaries[line] = {0, END_UNFINISHED};
        else finish(pass, state.knot(), result);
    }

    DEVICE bool is_on_last_step() const { return steps + 1 == MAX_STEPS; }

    // Counts a step, and returns the new point's owner if it is an interior knot of the line.
    DEVICE unsigned count_step(const StepResult& result) {
        ++steps;
        knots -= result.merged;
        const bool inner = result.accepted && (result.end == END_UNFINISHED || result.has_final_knot);
        return inner ? line << ORDINAL_BITS | knots++ : NO_OWNER;
    }

    DEVICE void finish(const Pass& pass, PackedKnot knot, const StepResult& result) const {
        const bool dropped = (flags & FLAG_MUST_ESCAPE) && result.end != END_INFINITY;
        const unsigned total = dropped ? 0 : max(knots + (result.accepted || result.has_final_knot), 2u);
        pass.ends[2 * line + 1] = result.has_final_knot ? result.final_knot : knot;
        pass.summaries[line] = {total, result.end};
        atomicAdd(pass.block_knots + line / PACK_BLOCK, total);
    }
};

DEVICE unsigned line_at(const Pass& pass, unsigned ticket) { return pass.order ? pass.order[ticket] : ticket; }

// A line's first field evaluation has a kernel of its own, so that a refilled lane can step with
// the rest of its warp at once.
template <class Evaluator> DEVICE void init_lines(const Pass& pass) {
    Evaluator evaluator(pass);
    const bool live = thread_in_grid() < pass.lines;
    const unsigned line = line_at(pass, live ? thread_in_grid() : 0);
    const LocalSeed seed = pass.seeds[line];
    LineState state;
    const StepResult result = init_line(pass, evaluator, seed, state, live);
    if (!live) return;
    ActiveLine{line, seed.flags}.begin(pass, state, result);
    pass.initial_states[line] = {state.direction, state.step, state.clearance, state.noise, state.source_distance, result.end};
}

// Gives each idle lane the next unfinished line. Returns whether the pass has more.
DEVICE bool refill_lanes(const Pass& pass, ActiveLine& active, LineState& state, bool& live) {
    while (const unsigned idle = __ballot_sync(ALL_LANES, !live)) {
        unsigned first = lane() == 0 ? atomicAdd(&pass.progress->lines_taken, __popc(idle)) : 0;
        first = __shfl_sync(ALL_LANES, first, 0);
        const unsigned ticket = first + __popc(idle & lanemask_lt());
        if (!live && ticket < pass.lines) {
            const unsigned line = line_at(pass, ticket);
            const InitialState from = pass.initial_states[line];
            const LocalSeed seed = pass.seeds[line];
            const float sign = seed.flags & FLAG_AGAINST ? -1 : 1;
            active = {line, seed.flags};
            state = {seed.at, from.direction, sign, from.step, from.clearance, from.noise, from.source_distance};
            state.optical_depth = initial_optical_depth(seed);
            live = from.end == END_UNFINISHED;
        }
        if (first + __popc(idle) >= pass.lines) return false;
    }
    return true;
}

// One line per lane. Once the log is full the rest stay unfinished, for a later pass.
template <class Evaluator> DEVICE void trace_lines(const Pass& pass) {
    Evaluator evaluator(pass);
    LogCursor<WARP> log(pass);
    ActiveLine active = {};
    LineState state = {};
    bool live = false, more = true;
    while (true) {
        more = more && refill_lanes(pass, active, state, live);
        if (!evaluator.any(live)) return;
        const StepResult result = try_step(pass, evaluator, state, live, active.is_on_last_step());
        const PackedKnot knot = state.knot();
        log.write(live ? active.count_step(result) : NO_OWNER, knot, result.merged);
        if (log.full) live = more = false;
        if (live && result.end != END_UNFINISHED) active.finish(pass, knot, result), live = false;
    }
}

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS_PER_SM)

KERNEL init_direct(const Pass pass) { init_lines<TileEvaluator>(pass); }
KERNEL trace_direct(const Pass pass) { trace_lines<TileEvaluator>(pass); }
KERNEL init_far_field(const Pass pass) { init_lines<FarFieldEvaluator>(pass); }
KERNEL trace_far_field(const Pass pass) { trace_lines<FarFieldEvaluator>(pass); }

// One line per team. Every thread takes the same steps, and one logs them.
KERNEL trace_teams(const Pass pass) {
    TeamEvaluator evaluator(pass);
    LogCursor<1> log(pass);
    const bool writes = evaluator.rank() == 0 && threadIdx.x == 0;
    for (unsigned line = evaluator.team(); line < pass.lines; line += gridDim.x / pass.team_size) {
        const LocalSeed seed = pass.seeds[line];
        ActiveLine active = {line, seed.flags};
        LineState state;
        StepResult result = init_line(pass, evaluator, seed, state, true);
        if (writes) active.begin(pass, state, result);
        while (result.end == END_UNFINISHED) {
            result = try_step(pass, evaluator, state, true, active.is_on_last_step());
            const unsigned owner = active.count_step(result);
            if (writes && !log.full) log.write(owner, state.knot(), result.merged);
            if (writes && !log.full && result.end != END_UNFINISHED) active.finish(pass, state.knot(), result);
        }
    }
}
