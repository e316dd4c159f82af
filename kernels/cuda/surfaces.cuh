// How a line approaches, ends on and crosses the bodies' surfaces. compute/src/bem/tracing.rs gives
// the rules, and is the CPU version.
#pragma once
#include "patch.cuh"

namespace bodies {

// A line's head.
struct Course {
    // The bend is the change of the direction for each unit of length.
    float3 at, direction, bend;
    // The length over which the field has proved smooth, the longest that the next step could be, and
    // the optical depth that a line of E may still cross.
    float stride, step, depth;
    unsigned crossings;
};

// What a line does next.
struct Move {
    enum Kind { STEP, APPROACH, CROSS, END } kind;
    // A step's greatest length, or the optical depth of a crossing.
    float amount = 0;
    // A hop, or the way to the last knot with the direction there.
    float3 offset = {}, direction = {};
    int end = END_UNFINISHED;
};

// A patch or the ground plane, as a line sees it. `inward` points through it, away from the line.
struct Face {
    float distance = INFINITY;
    float3 offset = {}, inward = {};
    bool is_metal = false;
    int end = END_UNFINISHED;
    float contrast = 0, width = 0, skin = 0;

    DEVICE bool exists() const { return distance < INFINITY; }
    DEVICE Move arrival(float3 direction) const { return {Move::END, 0, offset, direction, end}; }
};

DEVICE Face nearer(const Face& one, const Face& other) { return other.distance < one.distance ? other : one; }

DEVICE Face face_of(const Found& found, unsigned side, float3 at) {
    if (!found.patch) return {};
    const LocalPatch& patch = *found.patch;
    const float sign = side == 0 ? 1 : -1, skin = fmaxf(patch.skin, MIN_SKIN * length(at));
    return {found.distance, found.offset, found.normal * -sign, patch.kind == METAL, patch.ends[side], patch.contrast * sign, patch.width, skin};
}

DEVICE Face plane(const Bodies& all, float3 at) {
    if (all.mirror.end == 0) return {};
    const float3 inward = all.mirror.normal * -1;
    const float distance = fmaxf(dot(at, all.mirror.normal) - all.mirror.height, 0);
    return {distance, inward * distance, inward, true, all.mirror.end, 0, 0, fmaxf(MAX_SKIN, MIN_SKIN * length(at))};
}

// The first face that a ray meets within `range`.
__device__ __noinline__ Face first(const Bodies& all, unsigned kinds, float3 at, float3 direction, float range) {
    const Found hit = cast(all, kinds, at, direction, range);
    const Face patch = face_of(hit, dot(hit.normal, direction) > 0, at);
    Face ground = plane(all, at);
    const float cosine = dot(ground.inward, direction);
    ground.distance /= cosine, ground.offset = direction * ground.distance;
    return kinds & METAL && cosine > 0 && ground.distance <= range ? nearer(patch, ground) : patch;
}

// Hops through any faces, unless the line ends on one.
DEVICE Move cross_faces(const Bodies& all, const Course& course, float3 hop) {
    const float growth = 1u << min(max(course.crossings, USUAL_CROSSINGS) - USUAL_CROSSINGS, 16u);
    hop = hop * clamp(MAX_CORNER_HOP / length(hop), 1, growth);
    Face met = first(all, METAL, course.at, normalize(hop), length(hop));
    if (!met.exists()) met = first(all, INTERFACE, course.at, normalize(hop), length(hop));
    if (met.exists() && (met.is_metal || met.contrast >= course.depth)) return met.arrival(course.direction);
    return {Move::CROSS, fmaxf(met.contrast, 0), hop};
}

// Ends on a face that is within two skins, or crosses it.
DEVICE Move reach(const Bodies& all, const Course& course, const Face& face) {
    if (face.is_metal) return face.arrival(course.direction);
    const float through = dot(face.offset, face.inward) + face.skin, cosine = dot(face.inward, course.direction);
    const float run = fminf(through / fmaxf(cosine, 1e-6f), fmaxf(MAX_GLANCE * course.stride, through));
    const float3 hop = mul_add(course.direction, run, face.inward * fmaxf(through - run * cosine, 0));
    return cross_faces(all, course, hop);
}

// Ends on metal by a parabola, or hops up to any other face. It gives a step if it can't.
DEVICE Move span(const Bodies& all, const Course& course, const Face& face, float tolerance) {
    const float sine = length(face.inward - course.direction);
    if (face.is_metal && (sine > MAX_LANDING_SINE || sine * face.distance > tolerance * course.stride)) return {Move::STEP};
    const float3 aim = normalize(course.direction + (face.is_metal ? face.inward : course.bend * (face.distance / 2)));
    const Face met = first(all, ANY_KIND, course.at, aim, (face.is_metal ? 1.1f : 1.5f) * face.distance);
    if (!met.exists() || met.is_metal != face.is_metal) return {Move::STEP};
    if (met.is_metal) return length(met.inward - aim) < MAX_LANDING_SINE ? met.arrival(met.inward) : Move{Move::STEP};
    const float run = met.distance - met.skin / dot(met.inward, aim);
    return run > 0 ? Move{Move::APPROACH, 0, aim * run} : Move{Move::STEP};
}

// The line's next move, and its distance from any surface.
__device__ __noinline__ Move next_move(const Bodies& all, const Course course, float tolerance, float& clearance) {
    const float3 at = course.at, direction = course.direction;
    const Found found = nearest(all, 0, ANY_KIND, at, true);
    const Face patch = face_of(found, found.side(), at), near = nearer(patch, plane(all, at));
    clearance = fmaxf(near.distance, near.skin);
    if (!near.exists()) return {Move::STEP, INFINITY};
    if (course.stride == 0) {
        const Found wall = nearest(all, 0, METAL | INTERFACE, at, false);
        const int end = wall.patch ? wall.patch->void_ends[wall.side()] : END_UNFINISHED;
        if (end != END_UNFINISHED) return {Move::END, 0, {}, direction, end};
    }
    const float toward = dot(near.offset, direction);
    if (near.distance <= 2 * near.skin && (toward > 0 || near.distance == 0)) return reach(all, course, near);
    const float corner = fmaxf(CORNER_SKINS * near.skin, MIN_CORNER * length(at));
    if (!near.is_metal && near.distance < corner && course.step < near.skin) return cross_faces(all, course, direction * (2 * corner));
    // Step-size control can't detect a distant body, nor at a seed how near an edge is.
    float step = course.step;
    if (patch.exists()) {
        const float ahead = distance_ahead(patch.offset, direction, GRAZING_COSINE);
        step = fminf(step, fmaxf(MAX_FAR_APPROACH * fmaxf(ahead, 1), patch.width));
        if (course.stride == 0) step = fminf(step, fmaxf(ahead, patch.width));
    }
    const float range = fmaxf(step / SURFACE_APPROACH, MAX_SPAN * course.stride), head_on = near.distance * near.distance / toward;
    const Face face = range > 0.7f * near.distance ? first(all, ANY_KIND, at, direction, range) : Face{};
    if (toward > RADIAL_COSINE * near.distance && face.distance > 2 * head_on) step = fminf(step, fmaxf(MAX_APPROACH * head_on, near.skin));
    if (!face.exists()) return {Move::STEP, step};
    if (face.distance <= 2 * face.skin) return reach(all, course, face);
    if (face.distance <= MAX_SPAN * course.stride) {
        const Move move = span(all, course, face, tolerance);
        if (move.kind != Move::STEP) return move;
    }
    // A line turns to meet metal squarely, and may be turning towards any other face.
    const float cosine = dot(face.inward, direction);
    const float turning = face.distance * fmaxf(dot(course.bend, face.inward), 0) / (2 * cosine + 1e-9f);
    return {Move::STEP, fminf(step, SURFACE_APPROACH * fmaxf(face.is_metal ? cosine : 1 / (1 + turning), 0.5f) * face.distance)};
}

DEVICE bool holds(const Bodies& all, const ChargedVolume& volume, float3 at) {
    return length(at - volume.centre) <= volume.radius && nearest(all, volume.node, VOLUME, at, false).side() == 1;
}

// Keeps a step within the length over which space charge changes the field by its own size.
DEVICE float step_in_space_charge(const Bodies& all, float3 at, float magnitude, float step, float clearance) {
    const float change = MAX_FIELD_CHANGE * magnitude / all.field_scale;
    bool is_long = false;
    for (unsigned k = 0; k < all.volume_count; ++k) is_long |= fabsf(all.volumes[k].divergence) * step > change;
    if (!is_long) return step;
    float divergence = 0;
    for (unsigned k = 0; k < all.volume_count; ++k) divergence += holds(all, all.volumes[k], at) ? all.volumes[k].divergence : 0;
    return fminf(step, fmaxf(change / fabsf(divergence), fminf(clearance, SURFACE_TOLERANCE)));
}

// What a line remembers of its way among the surfaces.
struct Passage {
    // As in a `Course`. The stride is zero at a seed.
    float stride = 0;
    float3 bend = {};
    // The next move, unless it is zero, and whether it crosses a face.
    float3 hop = {};
    bool crosses = false;
    // The distance from any surface.
    float clearance = 0;
    // Where it began to cross faces, and how often it has done so near there.
    float3 first_crossing = {};
    unsigned crossings = 0;

    // Plans a hop or keeps `step` short of a surface, unless the move that it gives is an end.
    DEVICE Move look_ahead(const Bodies& all, float3 at, float3 direction, float magnitude, float& step, float& depth, const TraceParams& params) {
        if (crossings == 0 || length(at - first_crossing) > MAX_CORNER_HOP) first_crossing = at, crossings = 0;
        const Course course = {in_model(all, at), direction, bend, stride, step, params.ends_on_dielectrics ? depth : INFINITY, crossings};
        const Move move = next_move(all, course, params.accuracy.curve_tolerance, clearance);
        if (move.kind == Move::STEP) step = fminf(step, move.amount);
        const float longest = step_in_space_charge(all, course.at, magnitude, step, clearance);
        if (longest < step) step = longest, stride = fminf(stride, longest);
        if (move.kind == Move::CROSS && params.ends_on_dielectrics) depth -= move.amount;
        hop = move.offset, crosses = move.kind == Move::CROSS, crossings += crosses;
        return move;
    }

    // Whether the planned hop stands. A null or space charge may since have asked for a shorter step.
    DEVICE bool hops(float step) const { return length(hop) > 0 && (crosses || length(hop) <= step); }

    // Judges a hop, or refuses a step that goes through a surface. Each has its ends and its
    // directions there.
    DEVICE void review(const Bodies& all, bool is_hop, const float3 (&ends)[2], const float3 (&directions)[2], float step, float tolerance,
                       bool& accepted, float& next_step) {
        const float3 offset = hop, chord = ends[1] - ends[0];
        hop = {};
        if (is_hop) {
            // A parabola ends with the mirror image of its first direction in its chord.
            const float miss = length(directions[1] + directions[0] - offset * (2 / step));
            accepted = crosses || miss <= fminf(MAX_HOP_MISS, HOP_TOLERANCE * tolerance * stride / step);
            next_step = !accepted ? SURFACE_APPROACH * step : stride > 0 ? stride : FAR_AWAY;
            if (crosses) bend = {};
            return;
        }
        const Face face = length(chord) > 0.7f * clearance ? first(all, ANY_KIND, in_model(all, ends[0]), normalize(chord), length(chord)) : Face{};
        if (face.exists()) accepted = false, next_step = step * fmaxf(MAX_APPROACH * face.distance / length(chord), MIN_GROWTH);
        if (accepted) stride = fmaxf(step, STRIDE_MEMORY * stride), bend = (directions[1] - directions[0]) * (1 / step);
    }
};

// The end on metal of a line that can make no progress beside it, or else a step.
DEVICE Move stalled_on(const Bodies& all, float3 point) {
    const float3 at = in_model(all, point);
    const Found found = nearest(all, 0, METAL, at, false);
    const Face face = nearer(face_of(found, found.side(), at), plane(all, at));
    return face.distance < STALL_SKINS * face.skin ? face.arrival(face.inward) : Move{Move::STEP};
}

// How fast the field converges for a line of this sign, and a space charge that causes it.
struct Absorption {
    float sink, size;
    int end;
};

__device__ __noinline__ Absorption absorption(const Bodies& all, float3 point, float sign) {
    const float3 at = in_model(all, point);
    Absorption found = {};
    for (unsigned k = 0; k < all.volume_count; ++k) {
        const ChargedVolume& volume = all.volumes[k];
        if (!holds(all, volume, at)) continue;
        found.sink -= sign * volume.divergence * all.field_scale;
        if (sign * volume.divergence < 0) found.size = volume.size, found.end = volume.end;
    }
    return found;
}

}  // namespace bodies
