// Traces a pass's lines into the step log, with persistent threads: a lane whose line ends takes
// the next from a global counter. pack.cu then compacts the log into whole lines.
// compute/src/backend/cpu/trace.rs is the CPU version.
//
// A display's watchdog resets the GPU if a launch takes 2 s, and one long line among many charges
// can take far longer. So a launch watches the clock. When its time is up, threads save their state
// and exit, and the host launches again. That changes no bit of any line.
#include "lookup.cuh"
#include "step.cuh"

// A writer's position in the step log. The log is a step-major structure of arrays: a row holds one
// step of one writer's lines, so a warp's stores coalesce whichever lines its lanes hold. PITCH is
// a row's width: a warp, or the one thread that writes for a team.
template <unsigned PITCH> class LogCursor {
  public:
    bool full = false;

    // Marks the unused rows of the last chunk as empty.
    DEVICE void close(const Pass& pass) {
        for (; next < end; next += PITCH) pass.log_owner[next + lane()] = NO_OWNER;
    }

    // Writes a row, unless no lane has a knot for it. A merge first erases the lane's last knot.
    DEVICE void write(const Pass& pass, unsigned owner, PackedKnot knot, bool merged) {
        if (merged) pass.log_owner[last_kept] = NO_OWNER;
        if (!(PITCH == WARP ? __any_sync(ALL_LANES, owner != NO_OWNER) : owner != NO_OWNER)) return;
        if (next == end && !claim_chunk(pass)) return;
        const unsigned slot = next + lane();
        next += PITCH;
        pass.log_xy[slot] = {knot.at.x, knot.at.y};
        pass.log_z[slot] = knot.at.z;
        pass.log_tangent[slot] = knot.tangent;
        pass.log_owner[slot] = owner;
        if (owner != NO_OWNER) last_kept = slot;
    }

  private:
    unsigned next = 0, end = 0, last_kept = 0;

    DEVICE bool claim_chunk(const Pass& pass) {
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
        const bool dropped = (flags & FLAG_MUST_ESCAPE) && result.end != END_INFINITY && result.end != END_SOLVENT;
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
    pass.initial_states[line] = {state.direction * state.magnitude, state.step, state.clearance, state.noise, state.radial, state.inv_radius, result.end};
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
            const float inv_magnitude = rsqrtf(dot(from.field, from.field));
            state = {seed.at, from.field * inv_magnitude, sign, from.step, from.clearance, from.noise, from.radial, from.inv_radius};
            state.optical_depth = initial_optical_depth(seed), state.magnitude = 1 / inv_magnitude;
            live = from.end == END_UNFINISHED;
#ifdef EXTENDED
            // A seed on a face starts with a hop, which is too rare to be worth a place in its record.
            state.passage.clearance = from.clearance;
            if (live && has_bodies(pass) && from.clearance <= 2 * fmaxf(MAX_SKIN, MIN_SKIN * length(seed.at))) {
                state.passage.look_ahead(*pass.bodies, state.at, state.direction, state.magnitude, state.step, state.optical_depth, pass.params);
            }
#endif
        }
        if (first + __popc(idle) >= pass.lines) return false;
    }
    return true;
}

// All that a thread carries from one step to the next.
template <unsigned PITCH> struct Checkpoint {
    LineState state = {};
    ActiveLine active = {};
    LogCursor<PITCH> log;
    // A team's count of barriers.
    unsigned rounds = 0;
    bool live = false, more = false;

    DEVICE static Checkpoint& saved(const Pass& pass, unsigned index) {
        static_assert(sizeof(Checkpoint) <= 4 * CHECKPOINT_WORDS);
        return reinterpret_cast<Checkpoint*>(pass.checkpoints)[index];
    }
};

struct Deadline {
    const unsigned start = clock();

    DEVICE bool has_passed(const Pass& pass) const { return unsigned(clock()) - start > pass.max_cycles; }
};

// One line per lane. Once the log is full the rest stay unfinished, for a later pass.
template <class Evaluator> DEVICE void trace_lines(const Pass& pass) {
    Evaluator evaluator(pass);
    const Deadline deadline = {};
    Checkpoint<WARP> own;
    if (pass.launch == 0) own.more = true;
    else if (pass.suspended[thread_in_grid() / WARP] == pass.launch) own = own.saved(pass, thread_in_grid());
    auto& [state, active, log, rounds, live, more] = own;
    unsigned warp_steps = 0, lane_steps = 0;
    bool is_late = false;
    while (!is_late) {
        more = more && refill_lanes(pass, active, state, live);
        if (!evaluator.any(live)) break;
        ++warp_steps, lane_steps += __popc(__ballot_sync(ALL_LANES, live));
        const StepResult result = try_step(pass, evaluator, state, live, active.is_on_last_step());
        const PackedKnot knot = state.knot();
        log.write(pass, live ? active.count_step(result) : NO_OWNER, knot, result.merged);
        if (log.full) live = more = false;
        if (live && result.end != END_UNFINISHED) active.finish(pass, knot, result), live = false;
        is_late = evaluator.any(deadline.has_passed(pass));
    }
    if (is_late) own.saved(pass, thread_in_grid()) = own;
    else log.close(pass);
    if (lane() != 0) return;
    if (is_late) pass.suspended[thread_in_grid() / WARP] = pass.progress->next_launch = pass.launch + 1;
    atomicAdd(&pass.progress->warp_steps, warp_steps);
    atomicAdd(&pass.progress->lane_steps, lane_steps);
}

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS_PER_SM)

#ifdef DIRECT
KERNEL init_direct(const Pass pass) { init_lines<TileEvaluator>(pass); }
KERNEL trace_direct(const Pass pass) { trace_lines<TileEvaluator>(pass); }
#endif

#ifdef FAR_FIELD
KERNEL init_far_field(const Pass pass) { init_lines<FarFieldEvaluator>(pass); }
KERNEL trace_far_field(const Pass pass) { trace_lines<FarFieldEvaluator>(pass); }
#endif

#ifdef TEAMS
// One line per team. Every thread takes the same steps, and one logs them.
KERNEL trace_teams(const Pass pass) {
    TeamEvaluator evaluator(pass);
    const Deadline deadline = {};
    const unsigned team = evaluator.team();
    const bool writes = evaluator.rank() == 0 && threadIdx.x == 0;
    Checkpoint<1> own;
    if (pass.launch == 0) own.active.line = team;
    else own = own.saved(pass, team);
    auto& [state, active, log, rounds, live, more] = own;
    if (active.line >= pass.lines) return;
    evaluator.rounds = rounds;
    for (bool is_late = false; active.line < pass.lines && !is_late;) {
        // The writer's clock decides for the team. The step's barriers publish its word.
        const unsigned round = evaluator.rounds + 1;
        if (writes && deadline.has_passed(pass)) atomicExch(pass.suspended + team, round);
        StepResult result;
        if (live) {
            result = try_step(pass, evaluator, state, true, active.is_on_last_step());
            const unsigned owner = active.count_step(result);
            if (writes && !log.full) log.write(pass, owner, state.knot(), result.merged);
            if (writes && !log.full && result.end != END_UNFINISHED) active.finish(pass, state.knot(), result);
        } else {
            const LocalSeed seed = pass.seeds[active.line];
            active = {active.line, seed.flags};
            result = init_line(pass, evaluator, seed, state, true);
            if (writes) active.begin(pass, state, result);
        }
        live = result.end == END_UNFINISHED;
        if (!live) active.line += gridDim.x / pass.team_size;
        is_late = __ldcg(pass.suspended + team) == round;
    }
    if (!writes) return;
    if (active.line < pass.lines) pass.progress->next_launch = pass.launch + 1;
    else log.close(pass);
    rounds = evaluator.rounds;
    own.saved(pass, team) = own;
}
#endif
