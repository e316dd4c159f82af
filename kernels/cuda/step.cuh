// One step of one line. compute/src/backend/cpu/step.rs is its twin, and the constants are shared.
#pragma once
#include "sum.cuh"
#ifdef EXTENDED
#include "bodies.cuh"
#include "extended.cuh"
#endif

// As `Knot::new`. A direction that is no number, as at a null, becomes the x axis.
DEVICE PackedKnot make_knot(float3 at, float3 tangent) {
    const float3 t = tangent * (1 / (fabsf(tangent.x) + fabsf(tangent.y) + fabsf(tangent.z)));
    if (!(fabsf(t.x + t.y + t.z) < 2)) return {at, unsigned(TANGENT_SCALE)};
    const float u = t.y < 0 ? copysignf(1 - fabsf(t.z), t.x) : t.x;
    const float v = t.y < 0 ? copysignf(1 - fabsf(t.x), t.z) : t.z;
    const auto snorm = [](float value) { return unsigned(__float2int_rn(value * TANGENT_SCALE)) & 0xffff; };
    return {at, snorm(u) | snorm(v) << 16};
}

// Where a line stands between steps.
struct Head {
    // The direction is the way that the line is traced: the field's times `sign`.
    float3 at, direction;
    float sign, step;
    // The distance to the nearest charge or surface, and the error that rounding alone puts into
    // the direction here.
    float clearance, noise;
    // The distance from a charge that the line is leaving, and what rounding has taken off `at`.
    // Just outside a charge, rounding alone would turn a line by more than its tolerance.
    float from_source = FAR_AWAY;
    float3 residual = {0, 0, 0};
    // The knot before this one and its direction, or this one's place if this one must stay.
    float3 anchor = at, anchor_direction = direction;
    // How much more the logarithm of its flux may fall in clouds, and how fast it falls here.
    float stamina = 0, drain = 0;

    // The f32 point that a step along `slope` reaches, and what rounding took off it.
    DEVICE float3 reach(float3 slope, float3& rounded_off) const {
        const float3 way = mul_add(slope, step, residual), point = at + way;
        rounded_off = at - point + way;
        return point;
    }

    // The direction at the exact point, from that at the rounded one, `time` into the step.
    DEVICE float3 unrounded(float3 found, float3 rounded_off, float time) const {
        return mul_add(rounded_off, 1 / fmaf(step, time, from_source), found);
    }

    // The error for each unit of its length of one cubic from the anchor to `end`, without this knot.
    // A cubic's error peaks in its middle and falls off as 16 t^2 (1 - t)^2, so the miss at this knot
    // tells the worst. It is no number if this knot must stay.
    DEVICE float error_without(float3 end, float3 end_direction) const {
        const float3 before = at - anchor, whole = end - anchor;
        const float t = length(before) / (length(before) + length(end - at)), s = 1 - t, chord = length(whole);
        const float3 bow = (anchor_direction * s - end_direction * t) * (chord * t * s);
        const float3 miss = mul_add(whole, t * t * (3 - 2 * t), bow) - before;
        return length(mul_add(direction, -dot(miss, direction), miss)) / (chord * (t * s) * (t * s) * 16);
    }

    DEVICE PackedKnot knot() const { return make_knot(at, direction * sign); }
};

DEVICE float stamina_of(Start start) {
    return -logf(((start.flags >> FLUX_LEFT_SHIFT) + 0.5f) / (1u << (32 - FLUX_LEFT_SHIFT)));
}

// What a step did.
struct Move {
    bool advanced = false;
    // Whether the new knot takes the place of the last.
    bool merged = false;
    int end = END_UNFINISHED;
    // Whether the last knot lies beyond the head, and if so that knot.
    bool goes_beyond = false;
    PackedKnot beyond = {};
};

// What lies round the point that a line has just reached.
struct Arrival {
    Head head;
    Sum sum;
    // The way from the nearest charge, its size, and its field's strength over the whole field's.
    float3 away;
    float q, own_share, per_strength;
};

// The field of the sources' images in a ground plane. The whole block takes the same branch.
template <class Summer> DEVICE float3 images(const Pass& pass, Summer& summer, float3 at, bool live) {
#ifdef EXTENDED
    if (pass.bodies && pass.bodies->has_plane) {
        const float3 up = pass.bodies->turn.y, mirrored = mul_add(up, -2 * dot(at - pass.bodies->origin, up), at);
        float3 field = summer.template sum<false>(mirrored, live).field;
        if (live) field = field + extended_field(pass.extended, mirrored);
        return up * (2 * dot(field, up)) - field;
    }
#endif
    return {0, 0, 0};
}

// Adds the background, and any shapes and bodies.
DEVICE float3 whole_field(const Pass& pass, float3 of_points, float3 of_images, float3 at, bool live) {
    float3 field = of_points + pass.rules.background;
#ifdef EXTENDED
    if (live) field = field + of_images + extended_field(pass.extended, at);
    if (live && pass.bodies) field = among_bodies(*pass.bodies, at, field);
#endif
    return field;
}

template <class Summer> DEVICE Arrival arrive(const Pass& pass, Summer& summer, Head head, bool live) {
    const float3 of_images = images(pass, summer, head.at, live);
    const Sum sum = summer.template sum<true>(head.at, live);
    const float3 field = whole_field(pass, sum.field, of_images, head.at, live), place = placed(pass.rules, head.at);
    const Source nearest = sum.index == NO_SOURCE ? Source{place, 0} : load_source(pass.sources, sum.index);
    const float per_strength = rsqrtf(dot(field, field)), per_distance = rsqrtf(sum.nearest);
    const float own_share = fabsf(nearest.q) * per_distance * (pass.rules.two_d ? 1 : per_distance) * per_strength;
    head.direction = field * (head.sign * per_strength);
    head.clearance = sum.nearest * per_distance;
    head.noise = fmaf(own_share, SUM_NOISE, length(head.at) * POSITION_NOISE * per_distance);
    return {head, sum, place - nearest.at, nearest.q, own_share, per_strength};
}

#ifdef EXTENDED
// The longest step towards a surface that is so far ahead.
DEVICE float approach(float ahead) { return fminf(ahead * APPROACH, FAR_APPROACH * fmaxf(ahead, 1)); }

// Brings a line up to a dielectric's surface, and then lets one short step cross it whatever the
// error, since the line has a true corner there. Returns the surface's distance.
DEVICE float meet_interface(const Pass& pass, Head& head) {
    float3 offset;
    if (!pass.bodies || first_ahead(*pass.bodies, false, head.at, head.direction, offset) < 0) return FAR_AWAY;
    const float distance = length(offset), ahead = run_to(offset, head.direction, GRAZING_AN_INTERFACE);
    if (distance <= SURFACE_SKIN) head.noise = 1;
    head.step = fminf(head.step, fmaxf(approach(ahead), SURFACE_SKIN));
    head.clearance = fminf(head.clearance, fmaxf(distance, SURFACE_SKIN));
    return distance;
}

// The shape or conductor on which a line would first end, and the way to it.
DEVICE int surface_ahead(const Pass& pass, const Head& head, float3& offset) {
    const int shape = nearest_surface(pass.extended, head.at, head.sign < 0, offset);
    float3 to_metal;
    const int metal = pass.bodies ? first_ahead(*pass.bodies, true, head.at, head.direction, to_metal) : -1;
    const auto run = [&](float3 way) { return run_to(way, head.direction, GRAZING); };
    if (metal < 0 || (shape != END_UNFINISHED && run(offset) <= run(to_metal))) return shape;
    offset = to_metal;
    return END_FIRST_BODY - metal;
}

// Ends a line on the nearest surface or keeps its next step short of it. Returns the surface's distance.
DEVICE float meet_surface(const Pass& pass, Head& head, Move& move) {
    float3 offset;
    const float to_interface = meet_interface(pass, head);
    const int end = surface_ahead(pass, head, offset);
    if (end == END_UNFINISHED) return to_interface;
    const float distance = length(offset), toward = distance > 0 ? dot(offset, head.direction) / distance : 1;
    const float ahead = distance / fmaxf(toward, GRAZING);
    if (distance <= SURFACE_SKIN && toward > 0) {
        move.end = end, move.goes_beyond = distance > 0;
        move.beyond = make_knot(head.at + (toward > GRAZING ? head.direction * ahead : offset), head.direction * head.sign);
    }
    head.step = fminf(head.step, fmaxf(approach(ahead), SURFACE_SKIN / 2));
    head.clearance = fminf(head.clearance, fmaxf(distance, SURFACE_SKIN));
    return fminf(distance, to_interface);
}

// Ends a line that is stuck on a conductor that is close enough.
DEVICE void reach_edge(const Pass& pass, const Head& head, Move& move) {
    float3 offset;
    const int end = surface_ahead(pass, head, offset);
    if (end > END_FIRST_BODY || !(length(offset) < EDGE_REACH)) return;
    move.end = end, move.goes_beyond = true, move.beyond = make_knot(head.at + offset, offset * head.sign);
}

// Takes from a line what clouds absorbed along its last step, and ends it once that is all it had.
DEVICE void meet_cloud(const Pass& pass, Arrival& arrival, float step, Move& move) {
    if (!pass.bodies || pass.bodies->space_charges == 0 || move.end != END_UNFINISHED) return;
    Head& head = arrival.head;
    const Absorption found = absorption(*pass.bodies, head.at, head.sign);
    const float drain = found.sink * arrival.per_strength;
    head.stamina -= (head.drain + drain) * (step / 2), head.drain = drain;
    if (!(drain > 0)) return;
    if (head.stamina <= DRAINED) move.end = END_FIRST_BODY - found.body;
    const float due = fminf(head.stamina, DRAIN_IN_A_STEP) / drain;
    head.step = fminf(head.step, fmaxf(fminf(due, found.size * CLOUD_IN_A_STEP), SURFACE_SKIN));
}
#else
DEVICE float meet_surface(const Pass&, Head&, Move&) { return FAR_AWAY; }
DEVICE void reach_edge(const Pass&, const Head&, Move&) {}
DEVICE void meet_cloud(const Pass&, Arrival&, float, Move&) {}
#endif

// Runs a line to its sink's capture sphere. Close to a charge a line leaves the straight way by the cube
// of the distance (the square in 2D), so the chord and the tangent give its last direction.
DEVICE void land(const Rules& rules, Arrival& arrival, float distance, Move& move) {
    Head& head = arrival.head;
    float3 last = arrival.away * (-(rules.two_d ? 2 : 3) / distance) - head.direction;
    last = last * rsqrtf(dot(last, last));
    const float3 end = mul_add(last, -rules.capture_radius, head.at - arrival.away);
    if (head.error_without(end, last) < rules.accuracy.merge_tolerance) head.at = end, head.direction = last;
    else move.goes_beyond = true, move.beyond = make_knot(end, last * head.sign);
}

// Limits the next step, and ends the line if it has reached something.
DEVICE void settle(const Pass& pass, Arrival& arrival, Move& move) {
    const Rules& rules = pass.rules;
    Head& head = arrival.head;
    const float distance = head.clearance, second = sqrtf(arrival.sum.second);
    const float toward = -dot(arrival.away, head.direction) / distance;

    const float3 from_centre = head.at - rules.bounds_centre;
    const float room = rules.bounds_radius * rules.bounds_radius - dot(from_centre, from_centre);
    const float outward = dot(from_centre, head.direction), radius = length(head.at);
    const float to_bounds = sqrtf(fmaf(outward, outward, room)) - outward + rules.bounds_radius * 1e-3f;
    const bool leaving_scene = radius > SCENE_RADIUS && dot(head.at, head.direction) > radius * HEAD_ON;
    const float limit = toward < -HEAD_ON ? fminf(distance * rules.accuracy.retreat, second * APPROACH) : distance * APPROACH;
    head.from_source = toward < -HEAD_ON ? distance : FAR_AWAY;
    const bool slow = head.step < distance * SLOW_STEP && arrival.own_share > 1 / WEAK_FIELD;
    head.step = fminf(fminf(head.step, leaving_scene ? radius * rules.accuracy.retreat : limit), to_bounds);

    const bool absorbs = arrival.q * head.sign < 0, lost = !(arrival.own_share < 1 / LOST_FIELD);
    if (!(room > 0)) {
        move.end = END_INFINITY;
    } else if (distance <= rules.capture_radius && (absorbs || (toward > HEAD_ON && arrival.q != 0))) {
        move.end = pass.source_ids[arrival.sum.index];
    } else if (lost || slow) {
        move.end = lost && radius > 4 * SCENE_RADIUS ? END_GAVE_UP : END_NULL;
    } else {
        const float others = fminf(second, meet_surface(pass, head, move));
        const bool alone = fabsf(arrival.own_share - 1) < LANDING_SHARE && others > distance * rules.accuracy.landing_room;
        if (absorbs && alone && toward > rules.accuracy.landing_cosine && move.end == END_UNFINISHED) {
            move.end = pass.source_ids[arrival.sum.index];
            land(rules, arrival, distance, move);
        }
    }
}

// Readies a line at its seed.
template <class Summer> DEVICE Move launch(const Pass& pass, Summer& summer, Start start, Head& head, bool live) {
    head = {start.at, {0, 0, 0}, start.flags & FLAG_AGAINST ? -1.f : 1.f, FAR_AWAY, 0, 0};
    head.stamina = stamina_of(start);
    Arrival arrival = arrive(pass, summer, head, live);
    Move move;
    if (live) settle(pass, arrival, move);
    head = arrival.head;
    return move;
}

template <int COUNT> DEVICE float3 weighted(const float* weights, const float3 (&slopes)[7]) {
    float3 sum = {0, 0, 0};
#pragma unroll
    for (int k = 0; k < COUNT; ++k) sum = mul_add(slopes[k], weights[k], sum);
    return sum;
}

// Tries a Dormand-Prince step. Lanes that aren't live take part in the summer's barriers alone.
template <class Summer> DEVICE Move advance(const Pass& pass, Summer& summer, Head& head, bool live, bool is_last) {
    float3 slopes[7] = {head.direction};
    // One copy of the sum serves five stages, which keeps the loop inside the instruction cache.
#pragma unroll 1
    for (int stage = 1; stage < 6; ++stage) {
        float3 residual;
        const float3 at = head.reach(weighted<5>(STAGE_WEIGHTS + 6 * (stage - 1), slopes), residual);
        const float3 of_images = images(pass, summer, at, live);
        const float3 field = whole_field(pass, summer.template sum<false>(at, live).field, of_images, at, live);
        const float3 direction = field * (head.sign * rsqrtf(dot(field, field)));
        const float3 slope = head.unrounded(direction, residual, STAGE_TIMES[stage]);
#pragma unroll
        for (int k = 1; k < 6; ++k) if (k == stage) slopes[k] = slope;
    }
    const float3 chord = weighted<6>(STAGE_WEIGHTS + 30, slopes);
    Head next = head;
    next.at = head.reach(chord, next.residual);
    Arrival arrival = arrive(pass, summer, next, live);
    slopes[6] = arrival.head.direction = head.unrounded(arrival.head.direction, next.residual, 1);
    Move move;
    if (!live) return move;

    // How far the middle of the drawn cubic lies to the side of the line's own middle.
    const float3 bowed = mul_add(slopes[0] - slopes[6], length(chord) * 0.125f, weighted<7>(SAG_WEIGHTS, slopes));
    const float sag = length(mul_add(chord, -dot(bowed, chord) / dot(chord, chord), bowed));
    const float drift = length(weighted<7>(ERROR_WEIGHTS, slopes)), noise = fmaxf(head.noise, arrival.head.noise);
    const Accuracy& accuracy = pass.rules.accuracy;
    const float error = fmaxf(drift / (noise + accuracy.step_tolerance), sag / (noise + accuracy.curve_tolerance)) *
                        head.step / fmaxf(head.step, head.clearance * SHORTEST_ALLOWANCE);
    // A late stage that turns back has overshot a null.
    const bool sound = dot(slopes[0], slopes[5]) > 0 && dot(slopes[0], slopes[6]) > 0 && drift >= 0;
    const float growth = fminf(fmaxf(STEP_SAFETY * rsqrtf(sqrtf(error)), MIN_GROWTH), MAX_GROWTH);
    const float step = head.step;
    head.step *= sound ? growth : MIN_GROWTH;
    // Closing in on a charge, the field's features shrink with the distance.
    arrival.head.step = head.step * fminf(arrival.head.clearance / head.clearance, 1);
    move.advanced = sound && error <= 1;
    if (move.advanced) {
        const float merge_error = head.error_without(arrival.head.at, arrival.head.direction);
        move.merged = merge_error < accuracy.merge_tolerance;
        if (!(merge_error < accuracy.merge_tolerance * MERGE_AGAIN)) {
            arrival.head.anchor = move.merged ? arrival.head.at : head.at;
            arrival.head.anchor_direction = head.direction;
        }
        settle(pass, arrival, move);
        meet_cloud(pass, arrival, step, move);
        head = arrival.head;
    }
    if (move.end != END_UNFINISHED) return move;
    if (head.step < head.clearance * STALLED_STEP) move.end = END_NULL;
    else if (is_last || head.step < length(head.at) * SHORTEST_STEP) move.end = END_GAVE_UP;
    if (move.end != END_UNFINISHED) reach_edge(pass, head, move);
    return move;
}
