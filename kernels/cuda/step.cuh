// One step of one line. compute/src/backend/cpu/step.rs is the CPU version, with state.rs and
// extended.rs beside it and the scalar rules in compute/src/field/line_rules.rs.
//
// Adaptive Dormand-Prince 5(4) on the field's unit direction, so the parameter is arc length. The
// last stage is the next step's first (FSAL). Step-size control bounds both the embedded error
// estimate and the drawn cubic's distance from the dense output. The method assumes a smooth field,
// so `detect_events` keeps each step short of charges and surfaces. Where one charge dominates, the
// step takes its integrating factor, which the CPU version explains.
#pragma once
#include "sum.cuh"
// Shapes, bodies and grids have builds of their own, so that other scenes lose no speed.
#ifdef EXTENDED
#include "bodies.cuh"
#include "grid_field.cuh"
#include "shapes.cuh"
#include "surfaces.cuh"

enum Build { WITH_SHAPES, WITH_BODIES, WITH_GRID };
constexpr bool IS_ON_GRID = EXTENDED == WITH_GRID;

DEVICE bool has_bodies(const Pass& pass) { return EXTENDED == WITH_BODIES && pass.bodies; }
#endif

// As `Knot::new`. A NaN direction, as at a null, becomes the x axis.
DEVICE PackedKnot make_knot(float3 at, float3 tangent) {
    const float3 t = tangent * (1 / (fabsf(tangent.x) + fabsf(tangent.y) + fabsf(tangent.z)));
    if (!(fabsf(t.x + t.y + t.z) < 2)) return {at, unsigned(TANGENT_SCALE)};
    const float u = t.y < 0 ? copysignf(1 - fabsf(t.z), t.x) : t.x;
    const float v = t.y < 0 ? copysignf(1 - fabsf(t.x), t.z) : t.z;
    const auto snorm = [](float value) { return unsigned(__float2int_rn(value * TANGENT_SCALE)) & 0xffff; };
    return {at, snorm(u) | snorm(v) << 16};
}

// A line's state between steps.
struct LineState {
    // The direction of tracing is the field's times `sign`.
    float3 at, direction;
    float sign, step;
    // The distance to the nearest charge or surface, and the error that rounding alone puts into
    // the direction here.
    float clearance, noise;
    // Where a charge dominates, the direction of its field, and the reciprocal of its distance, which is
    // negative for a sink. Both are zero elsewhere.
    float3 radial = {0, 0, 0};
    float inv_radius = 0;
    // The compensation term (Kahan) of `at`. Just outside a charge, rounding alone would turn a line by
    // more than its tolerance.
    float3 residual = {0, 0, 0};
    // The previous knot and its direction, or this knot's position if it may not be merged away.
    float3 anchor = at, anchor_direction = direction;
    // The optical depth of space charge that the line may still cross, and the attenuation
    // coefficient here.
    float optical_depth = 0, attenuation = 0;
    // The field's magnitude, and the order of the null that the last step led near, or zero.
    float magnitude = 0, null_order = 0;
#ifdef EXTENDED
    bodies::Passage passage;
#endif

    // The f32 point that a step along `slope` reaches, and its rounding error.
    DEVICE float3 advance(float3 slope, float3& rounded_off) const {
        const float3 delta = mul_add(slope, step, residual), point = at + delta;
        rounded_off = at - point + delta;
        return point;
    }

    // The integrating factor, a fraction `time` into the step.
    DEVICE float factor(float time) const { return fmaf(step * inv_radius, time, 1); }

    // The mean slope up to there, from the weighted sum of the rates.
    DEVICE float3 chord(float3 sum, float time) const { return mul_add(sum, factor(time), radial * time); }

    // Corrects a direction from the rounded point to the exact one, by the dominant charge's field.
    DEVICE float3 correct_direction(float3 rounded, float3 rounded_off, float time) const {
        return mul_add(rounded_off, inv_radius / factor(time), rounded);
    }

    // The rate that is integrated in place of the direction at a stage.
    DEVICE float3 rate(float3 slope, float3 sum, float time) const {
        return mul_add(sum, -step * inv_radius, slope - radial) * (1 / factor(time));
    }

    // Its inverse, which saves registers.
    DEVICE float3 slope(float3 rate, float3 sum, float time) const { return mul_add(sum, step * inv_radius, mul_add(rate, factor(time), radial)); }

    // The error per unit length of one Hermite cubic from the anchor to `end`, without this knot.
    // The error varies as 16 t²(1 − t)², so the deviation at this knot gives its maximum. NaN if
    // this knot may not be merged away.
    DEVICE float merge_error(float3 end, float3 end_direction) const {
        const float3 before = at - anchor, span = end - anchor;
        const float t = length(before) / (length(before) + length(end - at)), s = 1 - t, chord = length(span);
        const float3 tangent_term = (anchor_direction * s - end_direction * t) * (chord * t * s);
        const float3 deviation = mul_add(span, t * t * (3 - 2 * t), tangent_term) - before;
        return length(mul_add(direction, -dot(deviation, direction), deviation)) / (chord * (t * s) * (t * s) * 16);
    }

    DEVICE PackedKnot knot() const { return make_knot(at, direction * sign); }
};

DEVICE float initial_optical_depth(LocalSeed seed) {
    return -logf(((seed.flags >> TRANSMITTANCE_SHIFT) + 0.5f) / (1u << (32 - TRANSMITTANCE_SHIFT)));
}

// The outcome of one attempted step.
struct StepResult {
    bool accepted = false;
    // Whether the new knot replaces the previous one.
    bool merged = false;
    int end = END_UNFINISHED;
    // Whether the last knot lies beyond the current point, and if so that knot.
    bool has_final_knot = false;
    PackedKnot final_knot = {};
};

// The field and the nearest charge at the end of a step.
struct Evaluation {
    LineState state;
    FieldSum sum;
    // The offset from the nearest charge, its charge, and its field's magnitude over the total's.
    float3 offset;
    float q, dominance, inv_magnitude;
};

// The field of the sources' images in a ground plane. The whole block takes the same branch.
template <class Evaluator>
DEVICE float3 image_sum(const Pass& pass, Evaluator& evaluator, float3 at, bool live) {
#ifdef EXTENDED
    if (has_bodies(pass) && pass.bodies->mirror.end != 0) {
        const float3 mirrored = bodies::mirrored(pass.bodies->mirror, at);
        float3 field = evaluator.template sum<false>(mirrored, live).field;
        if (live) field = field + shapes::field(pass.extended, mirrored).field;
        return bodies::of_images(pass.bodies->mirror, field);
    }
#endif
    return {0, 0, 0};
}

// Adds the background, and any shapes and bodies, which also give the noise in their part. The whole
// warp must call it.
DEVICE float3 total_field(const Pass& pass, float3 point_field, float3 image_field, float3 at, bool live, float& noise) {
    float3 field = point_field + pass.params.background;
#ifdef EXTENDED
    if (live && !IS_ON_GRID) {
        const shapes::Reading of_shapes = shapes::field(pass.extended, at);
        field = field + image_field + of_shapes.field, noise = of_shapes.terms * SHAPE_NOISE;
    }
    if (live && IS_ON_GRID) field = grid_field::field(*pass.grid_field, at);
    if (has_bodies(pass)) {
        const bodies::Reading total = bodies::total_field(*pass.bodies, at, field, live);
        field = total.field, noise += total.terms * PATCH_NOISE;
    }
#endif
    return field;
}

template <class Evaluator>
DEVICE Evaluation evaluate(const Pass& pass, Evaluator& evaluator, LineState state, bool live) {
    const float3 image_field = image_sum(pass, evaluator, state.at, live);
    const FieldSum sum = evaluator.template sum<true>(state.at, live);
    float noise = 0;
    const float3 field = total_field(pass, sum.field, image_field, state.at, live, noise), point = project_2d(pass.params, state.at);
    const Source nearest = sum.index == NO_SOURCE ? Source{point, 0} : load_source(pass.sources, sum.index);
    const float inv_magnitude = rsqrtf(dot(field, field)), inv_distance = rsqrtf(sum.nearest_sq);
    const float dominance = fabsf(nearest.q) * inv_distance * (pass.params.two_d ? 1 : inv_distance) * inv_magnitude;
    state.direction = field * (state.sign * inv_magnitude), state.magnitude = 1 / inv_magnitude;
    state.clearance = sum.nearest_sq * inv_distance;
    state.noise = fmaf(dominance, SUM_NOISE, length(state.at) * POSITION_NOISE * inv_distance);
#ifdef EXTENDED
    if (noise > 0) state.noise += fminf(noise * inv_magnitude, MAX_BODY_NOISE);
#endif
    return {state, sum, point - nearest.at, nearest.q, dominance, inv_magnitude};
}

#ifdef EXTENDED
// The longest step towards a surface that is this far ahead.
DEVICE float max_step_towards(float ahead) { return fminf(ahead * MAX_APPROACH, MAX_FAR_APPROACH * fmaxf(ahead, 1)); }

// Limits steps up to the surface of a shape that fills a volume, and then lets one short step cross
// it whatever the error. Returns its distance.
DEVICE float detect_interface(const Pass& pass, LineState& state) {
    float3 offset;
    if (shapes::nearest_surface(pass.extended, true, state.at, state.direction, offset) == END_UNFINISHED) return FAR_AWAY;
    const float distance = length(offset), ahead = distance_ahead(offset, state.direction, INTERFACE_GRAZING_COSINE);
    if (distance <= SURFACE_TOLERANCE) state.noise = 1;
    state.step = fminf(state.step, fmaxf(max_step_towards(ahead), SURFACE_TOLERANCE));
    state.clearance = fminf(state.clearance, fmaxf(distance, SURFACE_TOLERANCE));
    return distance;
}

// Ends a line on the nearest shape or keeps its next step short of it. Returns the shape's distance.
DEVICE float detect_shape(const Pass& pass, LineState& state, StepResult& result) {
    float3 offset;
    const float to_interface = detect_interface(pass, state);
    const int end = shapes::nearest_surface(pass.extended, false, state.at, state.direction, offset);
    if (end == END_UNFINISHED) return to_interface;
    const float distance = length(offset), cosine = distance > 0 ? dot(offset, state.direction) / distance : 1;
    const float ahead = distance / fmaxf(cosine, GRAZING_COSINE);
    if (distance <= SURFACE_TOLERANCE && cosine > 0) {
        result.end = end, result.has_final_knot = distance > 0;
        const float3 rest = cosine > GRAZING_COSINE ? state.direction * ahead : offset;
        result.final_knot = make_knot(state.at + rest, state.direction * state.sign);
    }
    state.step = fminf(state.step, fmaxf(max_step_towards(ahead), SURFACE_TOLERANCE / 2));
    state.clearance = fminf(state.clearance, fmaxf(distance, SURFACE_TOLERANCE));
    state.noise += (length(state.at) + SCENE_RADIUS) * POSITION_NOISE / fmaxf(distance, SURFACE_TOLERANCE);
    return fminf(distance, to_interface);
}

// Ends the line if this move does.
DEVICE void arrive(const LineState& state, const bodies::Move& move, StepResult& result) {
    if (move.kind != bodies::Move::END) return;
    result.end = move.end, result.has_final_knot = length(move.offset) > 0;
    result.final_knot = make_knot(state.at + move.offset, move.direction * state.sign);
}

// Ends a line on a molecule's surface or a grid's face, or limits its next step.
DEVICE float detect_in_grid(const GridField& grid, LineState& state, StepResult& result) {
    const grid_field::Approach ahead = grid_field::approach(grid, state.at, state.direction);
    state.step = fminf(state.step, ahead.max_step), state.clearance = fminf(state.clearance, ahead.clearance);
    if (ahead.end != END_UNFINISHED) result.end = ahead.end, state.at = ahead.landing;
    return ahead.clearance;
}

// Ends a line on a shape or a body, or keeps its next move short of them. Returns the distance to the
// nearest surface.
DEVICE float detect_surface(const Pass& pass, LineState& state, StepResult& result) {
    if (IS_ON_GRID) return detect_in_grid(*pass.grid_field, state, result);
    const float to_shape = detect_shape(pass, state, result);
    if (!has_bodies(pass) || result.end != END_UNFINISHED) return to_shape;
    arrive(state, state.passage.look_ahead(*pass.bodies, state.at, state.direction, state.magnitude, state.step, state.optical_depth, pass.params), result);
    state.clearance = fminf(state.clearance, state.passage.clearance);
    return fminf(to_shape, state.passage.clearance);
}

// Whether a step is short only because a body's surface is near.
DEVICE bool is_by_surface(const Pass& pass, const LineState& state) { return has_bodies(pass) && state.step >= state.passage.clearance * SLOW_STEP; }

// Whether the line is still where it crossed a face. The solve's error can make a null there.
DEVICE bool has_just_crossed(const LineState& state) { return state.passage.crossings > 0; }

// The direction of the line's hop, whose length becomes its step. It is zero if it takes a step.
DEVICE float3 start_hop(LineState& state, bool& crosses) {
    if (!state.passage.hops(state.step)) return {0, 0, 0};
    state.step = length(state.passage.hop), crosses = state.passage.crosses;
    return state.passage.hop * (1 / state.step);
}

// Overrules the integrator on a hop, or on a step that goes through a surface.
DEVICE void review(const Pass& pass, LineState& from, LineState& to, float step, bool is_hop, bool& accepted) {
    if (!has_bodies(pass)) return;
    const float tolerance = pass.params.accuracy.step_tolerance + from.noise;
    from.passage.review(*pass.bodies, is_hop, {from.at, to.at}, {from.direction, to.direction}, step, tolerance, accepted, from.step);
    to.passage = from.passage;
}

// What space charges and the shapes that fill a volume do to a line together.
DEVICE shapes::Absorption absorption_at(const Pass& pass, const LineState& state) {
    if (IS_ON_GRID) {
        const GridField& grid = *pass.grid_field;
        return {state.sign * grid_field::convergence(grid, state.at), SALT_LENGTHS / grid.kappa, END_SOLVENT};
    }
    const shapes::Absorption of_shapes = shapes::absorption(pass.extended, state.at, state.sign);
    if (!has_bodies(pass) || pass.bodies->volume_count == 0) return of_shapes;
    const bodies::Absorption of_bodies = bodies::absorption(*pass.bodies, state.at, state.sign);
    const float sink = of_bodies.sink + of_shapes.sink;
    if (of_bodies.size > 0) return {sink, of_bodies.size, of_bodies.end};
    return {sink, of_shapes.size, of_shapes.end};
}

// Gives an end at a null to any space charge that is absorbing the line.
DEVICE void amend_end(const Pass& pass, const LineState& state, StepResult& result) {
    if (result.end != END_NULL) return;
    const shapes::Absorption absorbed = absorption_at(pass, state);
    if (absorbed.sink > 0) result.end = absorbed.end;
}

// Ends a stalled line on a conductor, if one is close enough.
DEVICE void snap_to_conductor(const Pass& pass, const LineState& state, StepResult& result) {
    if (has_bodies(pass)) arrive(state, bodies::stalled_on(*pass.bodies, state.at), result);
}

// Subtracts the last step's optical depth, by the trapezoidal rule, and ends the line if none is
// left. So lines end throughout space charge, in proportion to its density.
DEVICE void attenuate(const Pass& pass, Evaluation& eval, float step, StepResult& result) {
    LineState& state = eval.state;
    const shapes::Absorption absorbed = absorption_at(pass, state);
    const float attenuation = fmaxf(absorbed.sink, 0) * eval.inv_magnitude, before = state.attenuation;
    state.optical_depth -= (before + attenuation) * (step / 2), state.attenuation = attenuation;
    if (!(attenuation > 0)) return;
    if (state.optical_depth <= MIN_OPTICAL_DEPTH) result.end = absorbed.end;
    // Attenuation grows as the field fades, and a step that ignored that would overshoot.
    const float growth = before > 0 ? fmaxf(attenuation - before, 0) / step : 0;
    const float allowed = fminf(state.optical_depth, MAX_DEPTH_STEP);
    const float depth_limit = allowed / (attenuation + growth * allowed / (2 * attenuation));
    state.step = fminf(state.step, fmaxf(fminf(depth_limit, absorbed.size * SPACE_CHARGE_STEP), SURFACE_TOLERANCE));
}
#else
DEVICE float detect_surface(const Pass&, LineState&, StepResult&) { return FAR_AWAY; }
DEVICE bool is_by_surface(const Pass&, const LineState&) { return false; }
DEVICE bool has_just_crossed(const LineState&) { return false; }
DEVICE float3 start_hop(LineState&, bool&) { return {0, 0, 0}; }
DEVICE void review(const Pass&, LineState&, LineState&, float, bool, bool&) {}
DEVICE void amend_end(const Pass&, const LineState&, StepResult&) {}
DEVICE void snap_to_conductor(const Pass&, const LineState&, StepResult&) {}
DEVICE void attenuate(const Pass&, Evaluation&, float, StepResult&) {}
#endif

// Extends a line to its sink's capture sphere. Near a charge a line deviates from a radius as the
// cube of the distance (the square in 2D), so the chord and the tangent give its last direction.
DEVICE void extrapolate_to_sink(const TraceParams& params, Evaluation& eval, float distance, StepResult& result) {
    LineState& state = eval.state;
    float3 last = eval.offset * (-(params.two_d ? 2 : 3) / distance) - state.direction;
    last = last * rsqrtf(dot(last, last));
    const float3 end = mul_add(last, -params.capture_radius, state.at - eval.offset);
    if (state.merge_error(end, last) < params.accuracy.merge_tolerance) state.at = end, state.direction = last;
    else result.has_final_knot = true, result.final_knot = make_knot(end, last * state.sign);
}

// Ends the line at the bounds, a charge, a null or a surface, and limits its next step.
DEVICE void detect_events(const Pass& pass, Evaluation& eval, StepResult& result) {
    const TraceParams& params = pass.params;
    LineState& state = eval.state;
    const float distance = state.clearance, second = sqrtf(eval.sum.second_sq);
    const float cosine = -dot(eval.offset, state.direction) / distance;

    const float3 from_centre = state.at - params.bounds_centre;
    const float bounds_margin = params.bounds_radius * params.bounds_radius - dot(from_centre, from_centre);
    const float outward = dot(from_centre, state.direction), radius = length(state.at);
    const float to_bounds = sqrtf(fmaf(outward, outward, bounds_margin)) - outward + params.bounds_radius * 1e-3f;
    const bool leaving_scene = radius > SCENE_RADIUS && dot(state.at, state.direction) > radius * RADIAL_COSINE;
    const float inv_radius = copysignf(1 / distance, eval.q * state.sign);
    const float3 radial = (eval.offset + state.residual) * inv_radius;
    const float stray = length(mul_add(radial, -eval.dominance, state.direction));
    const bool is_dominated = stray < MAX_STRAY_FIELD;
    state.radial = is_dominated ? radial : float3{0, 0, 0}, state.inv_radius = is_dominated ? inv_radius : 0;
    const float growth = is_dominated ? fminf(DOMINATED_STEP * rsqrtf(stray), params.accuracy.max_dominated_step) : params.accuracy.max_outward_step;
    const float limit = cosine < -RADIAL_COSINE ? fminf(distance * growth, second * MAX_APPROACH) : distance * MAX_APPROACH;
    const bool slow = state.step < distance * SLOW_STEP && eval.dominance > 1 / WEAK_FIELD && !is_by_surface(pass, state);
    state.step = fminf(fminf(state.step, leaving_scene ? radius * params.accuracy.max_outward_step : limit), to_bounds);

    const bool absorbs = eval.q * state.sign < 0, below_noise = !(eval.dominance < 1 / NOISE_FLOOR);
    if (!(bounds_margin > 0)) {
        result.end = END_INFINITY;
    } else if (distance <= params.capture_radius && (absorbs || (cosine > RADIAL_COSINE && eval.q != 0))) {
        result.end = pass.source_ids[eval.sum.index];
    } else if (below_noise || slow) {
        result.end = below_noise && radius > 4 * SCENE_RADIUS ? END_GAVE_UP : END_NULL;
    } else {
        const float others = fminf(second, detect_surface(pass, state, result));
        const bool isolated = fabsf(eval.dominance - 1) < SINK_FIELD_TOLERANCE &&
                              others > distance * params.accuracy.sink_isolation;
        if (absorbs && isolated && cosine > params.accuracy.sink_cosine && result.end == END_UNFINISHED) {
            result.end = pass.source_ids[eval.sum.index];
            extrapolate_to_sink(params, eval, distance, result);
        }
    }
}

// The field at one point of a step.
struct Stage {
    float3 direction;
    float magnitude;
};

// The length over which the field changes by a factor of e between two stages, and the sine of the
// angle between the line and the way to a null.
DEVICE float2 decay(Stage from, Stage to, float run) {
    const float loss = __logf(from.magnitude / to.magnitude), turn = length(from.direction - to.direction);
    const float inv_change = rsqrtf(loss * loss + turn * turn);
    return {run * inv_change, turn * inv_change};
}

// Ends the line at a null after a step of this length from `from`, and moves it there, or else
// keeps its next step short of it. `FieldChange` in line_rules.rs explains the method.
DEVICE void detect_null(const TraceParams& params, const LineState& from, Stage within, float step, Evaluation& eval, StepResult& result) {
    LineState& state = eval.state;
    const float ratio = from.magnitude * eval.inv_magnitude, reach = fminf(from.clearance, state.clearance) * NEAR_NULL;
    const float3 fall = from.direction * ratio - state.direction;
    const float fall_sq = dot(fall, fall);
    const bool is_near = dot(fall, state.direction) > 0 && step * step < reach * reach * fall_sq && from.noise < 1 && fmaf(step, from.inv_radius, 1) < MAX_NULL_SPREAD;
    state.null_order = is_near;
    if (!is_near || result.end != END_UNFINISHED) return;
    state.step = fminf(state.step, step * fmaxf(NULL_APPROACH * rsqrtf(fall_sq), NULL_MIN_GROWTH));
    if (!(step < reach)) return;

    const float2 early = decay({from.direction, from.magnitude}, within, step * STAGE_TIMES[2]);
    const float2 late = decay(within, {state.direction, state.magnitude}, step * (1 - STAGE_TIMES[2]));
    const float fitted = rintf(step / 2 * sqrtf(1 - early.y * late.y) / (early.x - late.x) - NULL_ORDER_BIAS);
    const bool fits = early.y < NULL_FIT_SINE;
    if (fits && fitted >= 2 && fitted <= MAX_NULL_ORDER) state.null_order = fitted;
    const float order = state.null_order;
    if (from.null_order == 0 || fabsf(order - from.null_order) > order * NULL_ORDER_TOLERANCE) return;
    float power = order + 1;
    if (early.y < FAN_FIT_SINE && order == 1 && !params.two_d && late.x < early.x) {
        power = fminf(fmaxf(__logf(late.y / early.y) / __logf(early.x / late.x), 2), MAX_FAN_POWER);
    }

    const float3 turned = mul_add(from.direction - state.direction, 1 / order, state.direction);
    const float3 root = turned * (__powf(ratio, 1 / order) * rsqrtf(dot(turned, turned))) - state.direction;
    const float inv_root = rsqrtf(dot(root, root)), cosine = dot(root, state.direction) * inv_root;
    const float sine = sqrtf(1 - cosine * cosine), distance = step * inv_root;
    const float nearness = distance / (distance + state.clearance);
    const bool turns_corner = late.y > early.y && sine > NULL_MIN_TURN_SINE && fmaxf(sine, NULL_TURN_SINE) * __powf(nearness, power) < NULL_AIM;
    if (!(turns_corner || __powf(nearness, order) < NULL_ARRIVAL)) return;
    const float3 ahead = state.direction * cosine;
    state.at = mul_add(mul_add(root * inv_root - ahead, order / (power - 1), ahead), distance, state.at);
    state.direction = from.direction, result.end = END_NULL;
}

// Evaluates the field at a line's seed, which gives its first stage and step size.
template <class Evaluator>
DEVICE StepResult init_line(const Pass& pass, Evaluator& evaluator, LocalSeed seed, LineState& state, bool live) {
    state = {seed.at, {0, 0, 0}, seed.flags & FLAG_AGAINST ? -1.f : 1.f, FAR_AWAY, 0, 0};
    state.optical_depth = initial_optical_depth(seed);
    Evaluation eval = evaluate(pass, evaluator, state, live);
    StepResult result;
    if (live) detect_events(pass, eval, result);
    state = eval.state;
    return result;
}

template <int COUNT> DEVICE float3 weighted_sum(const float* weights, const float3 (&rates)[7]) {
    float3 sum = {0, 0, 0};
#pragma unroll
    for (int k = 0; k < COUNT; ++k) sum = mul_add(rates[k], weights[k], sum);
    return sum;
}

// Tries a Dormand-Prince step. Lanes that aren't live take part in the evaluator's barriers alone.
template <class Evaluator>
DEVICE StepResult try_step(const Pass& pass, Evaluator& evaluator, LineState& state, bool live, bool is_last) {
    bool crosses = false;
    const float3 aim = start_hop(state, crosses);
    const bool is_hop = dot(aim, aim) > 0, is_stepping = live && !is_hop;
    float3 rates[7] = {state.direction - state.radial}, slope;
    // The inverse magnitudes of the weakest stage's field, and of the third's.
    float inv_weakest = 0, inv_within = 0;
    // One copy of the sum serves five stages, which keeps the loop inside the instruction cache.
#pragma unroll 1
    for (int stage = 1; stage < 6; ++stage) {
        float3 residual;
        const float time = STAGE_TIMES[stage];
        const float3 sum = weighted_sum<5>(STAGE_WEIGHTS + 6 * (stage - 1), rates);
        const float3 at = state.advance(state.chord(sum, time), residual);
        const float3 image_field = image_sum(pass, evaluator, at, is_stepping);
        float noise = 0;
        const float3 field = total_field(pass, evaluator.template sum<false>(at, is_stepping).field, image_field, at, is_stepping, noise);
        const float inv_magnitude = rsqrtf(dot(field, field));
        const float3 direction = field * (state.sign * inv_magnitude);
        inv_weakest = fmaxf(inv_weakest, inv_magnitude);
        if (stage == 2) inv_within = inv_magnitude;
        slope = state.correct_direction(direction, residual, time);
        const float3 rate = state.rate(slope, sum, time);
#pragma unroll
        for (int k = 1; k < 6; ++k) if (k == stage) rates[k] = rate;
    }
    const bool turns_back = !(dot(state.direction, slope) > 0);
    const float3 sum = weighted_sum<6>(STAGE_WEIGHTS + 30, rates), chord = is_hop ? aim : state.chord(sum, 1);
    LineState next = state;
    next.at = state.advance(chord, next.residual);
    Evaluation eval = evaluate(pass, evaluator, next, live);
    eval.state.direction = state.correct_direction(eval.state.direction, next.residual, 1);
    rates[6] = state.rate(eval.state.direction, sum, 1);
    StepResult result;
    if (!live) return result;

    // The distance of the drawn cubic's midpoint from the dense output's, across the chord.
    const float3 bulge = mul_add(sum, state.step * state.inv_radius / 4, weighted_sum<7>(MIDPOINT_WEIGHTS, rates) * state.factor(0.5f));
    const float3 gap = mul_add(state.direction - eval.state.direction, length(chord) * 0.125f, bulge);
    const float curve_error = length(mul_add(chord, -dot(gap, chord) / dot(chord, chord), gap));
    const float step_error = length(weighted_sum<7>(ERROR_WEIGHTS, rates)) * state.factor(1), noise = fmaxf(state.noise, eval.state.noise);
    const Accuracy& accuracy = pass.params.accuracy;
    const float error = fmaxf(step_error / (noise + accuracy.step_tolerance), curve_error / (noise + accuracy.curve_tolerance)) *
                        state.step / fmaxf(state.step, state.clearance * MIN_ERROR_LENGTH);
    // A step that turns back, or across which the field all but vanishes, has overshot a null.
    const float spread = fmaxf(state.factor(1) / MAX_NULL_SPREAD, 1);
    const float least = fmaxf(fminf(state.magnitude, eval.state.magnitude) * MAX_DIP, state.magnitude * MAX_FALL / (spread * spread));
    const bool dips = least * inv_weakest > 1 && state.step > state.clearance * MIN_ERROR_LENGTH && state.noise < 1;
    const bool valid = !turns_back && dot(state.direction, eval.state.direction) > 0 && step_error >= 0 && !dips;
    const float growth = fminf(fmaxf(STEP_SAFETY * rsqrtf(sqrtf(error)), MIN_GROWTH), MAX_GROWTH);
    const float step = state.step;
    const float3 within = state.slope(rates[2], weighted_sum<2>(STAGE_WEIGHTS + 6, rates), STAGE_TIMES[2]);
    state.step *= valid ? growth : MIN_GROWTH;
    result.accepted = valid && error <= 1;
    review(pass, state, eval.state, step, is_hop, result.accepted);
    // Near a charge, the field's length scale shrinks with the distance.
    eval.state.step = state.step * fminf(eval.state.clearance / state.clearance, 1);
    if (result.accepted) {
        const float merge_error = state.merge_error(eval.state.at, eval.state.direction);
        result.merged = merge_error < accuracy.merge_tolerance;
        if (!(merge_error < accuracy.merge_tolerance * REMERGE_FRACTION)) {
            eval.state.anchor = result.merged ? eval.state.at : state.at;
            eval.state.anchor_direction = state.direction;
        }
        // The knots on the two sides of a face both stay.
        if (crosses) result.merged = false, eval.state.anchor = eval.state.at;
        detect_events(pass, eval, result);
        if (is_hop || has_just_crossed(eval.state)) eval.state.null_order = 0;
        else detect_null(pass.params, state, {within, 1 / inv_within}, step, eval, result);
        if (result.end != END_UNFINISHED) amend_end(pass, eval.state, result);
        else attenuate(pass, eval, step, result);
        state = eval.state;
    }
    if (result.end != END_UNFINISHED) return result;
    if (state.step < state.clearance * STALLED_STEP) result.end = END_NULL;
    else if (is_last || state.step < length(state.at) * MIN_STEP) result.end = END_GAVE_UP;
    const bool is_at_null = result.end == END_NULL && state.null_order > 0;
    if (result.end != END_UNFINISHED && !is_at_null) snap_to_conductor(pass, state, result);
    return result;
}
