// What the tracer asks of solved bodies. The twins are in compute/src/: geometry/, and in poisson/
// tracing.rs, response.rs and table.rs.
#pragma once
#include "common.cuh"

DEVICE float3 out_of(const Turn& turn, float3 own) { return mul_add(turn.z, own.z, mul_add(turn.y, own.y, turn.x * own.x)); }
DEVICE float3 into(const Turn& turn, float3 v) { return {dot(turn.x, v), dot(turn.y, v), dot(turn.z, v)}; }

// The closest part of a surface: its distance, negative inside, and the unit vector out of the body.
struct Nearest {
    float distance;
    float3 normal;
};

DEVICE Nearest away_from(float3 offset, float radius) {
    const float reach = length(offset);
    return {reach - radius, reach > 0 ? offset * (1 / reach) : float3{1, 0, 0}};
}

DEVICE Nearest between(float3 at, float3 axis, float half) {
    const float along = dot(at, axis);
    return {fabsf(along) - half, axis * copysignf(1, along)};
}

// The surface of what two solids share, when their surfaces meet at right angles.
DEVICE Nearest common(Nearest a, Nearest b) {
    if (a.distance > 0 && b.distance > 0) return away_from(mul_add(a.normal, a.distance, b.normal * b.distance), 0);
    return a.distance > b.distance ? a : b;
}

DEVICE Nearest nearest_side(const float2* corners, unsigned count, float3 at) {
    float3 offset = {FAR_AWAY, 0, 0};
    bool is_inside = false;
    for (unsigned k = 0; k < count; ++k) {
        const float2 a = corners[k], b = corners[k + 1 < count ? k + 1 : 0];
        const float3 side = {b.x - a.x, b.y - a.y, 0}, from_a = {at.x - a.x, at.y - a.y, 0};
        const float3 from_side = mul_add(side, -fminf(fmaxf(dot(from_a, side) / dot(side, side), 0), 1), from_a);
        if (dot(from_side, from_side) < dot(offset, offset)) offset = from_side;
        is_inside ^= (a.y > at.y) != (b.y > at.y) && (side.x * from_a.y > side.y * from_a.x) == (side.y > 0);
    }
    const Nearest found = away_from(offset, 0);
    return is_inside ? Nearest{-found.distance, found.normal * -1} : found;
}

DEVICE Nearest nearest_of(const Bodies& bodies, const Primitive& solid, float3 at) {
    const float3 half = solid.half;
    if (solid.kind == BALL) return away_from(at, half.x);
    if (solid.kind == GROUND) return {at.y, {0, 1, 0}};
    const Nearest sides = solid.kind == BRICK  ? common(between(at, {1, 0, 0}, half.x), between(at, {0, 1, 0}, half.y))
                          : solid.kind == DRUM ? away_from({at.x, at.y, 0}, half.x)
                                               : nearest_side(bodies.corners + solid.first_corner, solid.corners, at);
    return common(sides, between(at, {0, 0, 1}, half.z));
}

__device__ __noinline__ Nearest nearest_of(const Bodies& bodies, const PlacedSolid& hull, float3 at) {
    const float3 own = into(hull.turn, at - hull.centre);
    Nearest found = nearest_of(bodies, hull.outer, own);
    if (hull.hollow.kind != NOTHING) {
        const Nearest inner = nearest_of(bodies, hull.hollow, own);
        found = common(found, {-inner.distance, inner.normal * -1});
    }
    return {found.distance, out_of(hull.turn, found.normal)};
}

DEVICE float3 on_grid(const Bodies& bodies, float3 at) {
    if (bodies.is_flat) at.z = bodies.origin.z;
    return into(bodies.turn, at - bodies.origin) * bodies.stretch;
}

// One more than the place of the last of these hulls that holds a point, or 0.
DEVICE unsigned last_holding(const Bodies& bodies, const PlacedSolid* hulls, unsigned count, float3 at) {
    while (count > 0 && nearest_of(bodies, hulls[count - 1], at).distance > 0) --count;
    return count;
}

DEVICE unsigned zone_at(const Bodies& bodies, float3 at) {
    const PlacedSolid* dielectrics = bodies.hulls + bodies.conductors;
    const PlacedSolid* cavities = dielectrics + bodies.dielectrics + bodies.space_charges;
    unsigned zone = last_holding(bodies, dielectrics, bodies.dielectrics, at) +
                    (bodies.dielectrics + 1) * last_holding(bodies, cavities, bodies.cavities, at);
    for (unsigned k = 0; k < bodies.sides; ++k) {
        zone = 3 * zone + (nearest_of(bodies, cavities[bodies.cavities + k], at).distance <= 0);
    }
    return zone;
}

// The field is `weight` times the sources' own, plus the rest.
struct Response {
    float weight;
    float3 field;
};

// The node at or before a coordinate, and the share of the way from it to the next.
DEVICE unsigned locate(const float* nodes, unsigned count, float at, float& share) {
    unsigned low = 0;
    for (unsigned high = count - 1; high - low > 1;) {
        const unsigned middle = (low + high) / 2;
        if (__ldg(nodes + middle) <= at) low = middle;
        else high = middle;
    }
    share = count > 1 ? fminf(fmaxf((at - nodes[low]) / (nodes[low + 1] - nodes[low]), 0), 1) : 0;
    return low;
}

DEVICE Response from_table(const Bodies& bodies, float3 at) {
    float3 share;
    const unsigned x = locate(bodies.nodes, bodies.columns, at.x, share.x);
    const unsigned y = locate(bodies.nodes + bodies.columns, bodies.rows, at.y, share.y);
    const unsigned z = locate(bodies.nodes + bodies.columns + bodies.rows, bodies.layers, at.z, share.z);
    const unsigned zone = zone_at(bodies, at);
    Response sum = {0, {0, 0, 0}};
    float total = 1e-30f;
    for (unsigned corner = 0; corner < (bodies.is_flat ? 4 : 8); ++corner) {
        const unsigned i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        const Entry* own = bodies.entries + (x + i + bodies.columns * (y + j + bodies.rows * (z + k)));
        const Entry* entry = own;
        while (entry->zone != zone && entry->next != 0) entry = bodies.entries + entry->next;
        if (entry->zone != zone) entry = own;
        if (entry->zone == NO_ZONE) continue;
        const float part = (i ? share.x : 1 - share.x) * (j ? share.y : 1 - share.y) * (k ? share.z : 1 - share.z);
        sum = {fmaf(entry->weight, part, sum.weight), mul_add(entry->field, part, sum.field)};
        total += part;
    }
    return {sum.weight / total, sum.field * (1 / total)};
}

// The gathered charges come with their images.
DEVICE Response from_gathered(const Bodies& bodies, float3 at) {
    float3 field = {0, 0, 0};
    for (unsigned k = 0; k < bodies.gathered_count; ++k) {
        const Source charge = load_source(bodies.gathered, k);
        const float3 away = at - charge.at;
        const float inverse = rsqrtf(dot(away, away));
        field = mul_add(away, charge.q * inverse * inverse * (bodies.is_flat ? 1 : inverse), field);
    }
    return {bodies.open_weight, field};
}

__device__ __noinline__ Response response_at(const Bodies& bodies, float3 at) {
    const float3 under = bodies.low - at, over = at - bodies.high;
    const float beyond = fmaxf(fmaxf(fmaxf(under.x, over.x), fmaxf(under.y, over.y)), fmaxf(under.z, over.z));
    const float progress = fminf(fmaxf((beyond - GATHERED_FROM) / (TABLE_UNTIL - GATHERED_FROM), 0), 1);
    const float far = bodies.columns == 0 ? 1 : progress * progress * (3 - 2 * progress);
    const Response inner = far < 1 ? from_table(bodies, at) : Response{};
    const Response outer = far > 0 ? from_gathered(bodies, at) : Response{};
    return {inner.weight * (1 - far) + outer.weight * far, mul_add(inner.field, 1 - far, outer.field * far)};
}

// The field of the sources at a point, with what the bodies make of it.
DEVICE float3 among_bodies(const Bodies& bodies, float3 point, float3 of_sources) {
    const Response response = response_at(bodies, on_grid(bodies, point));
    float3 rest = out_of(bodies.turn, response.field) * bodies.field_scale;
    if (bodies.is_mirrored && point.z == 0) rest.z = 0;
    return mul_add(of_sources, response.weight, rest) * (1 / fmaxf(response.weight, FAINTEST_WEIGHT));
}

// How fast that field converges in clouds for a line of this sign, and a cloud that is its cause.
struct Absorption {
    float sink, size;
    int body;
};

__device__ __noinline__ Absorption absorption(const Bodies& bodies, float3 point, float sign) {
    const PlacedSolid *dielectrics = bodies.hulls + bodies.conductors, *clouds = dielectrics + bodies.dielectrics;
    const float3 at = on_grid(bodies, point);
    Absorption found = {};
    for (unsigned k = 0; k < bodies.space_charges; ++k) {
        if (nearest_of(bodies, clouds[k], at).distance > 0) continue;
        found.sink -= sign * clouds[k].filling;
        if (sign * clouds[k].filling >= 0) continue;
        const float3 half = clouds[k].outer.half;
        found.size = fmaxf(half.x, half.y) / bodies.stretch, found.body = bodies.conductors + k;
    }
    if (found.sink <= 0) return {};
    const unsigned dielectric = last_holding(bodies, dielectrics, bodies.dielectrics, at);
    const float permittivity = dielectric > 0 ? dielectrics[dielectric - 1].filling : 1;
    found.sink *= bodies.field_scale * bodies.stretch / (permittivity * fmaxf(response_at(bodies, at).weight, FAINTEST_WEIGHT));
    return found;
}

// How far a line with this heading can run before it may meet the surface that `way` leads to.
DEVICE float run_to(float3 way, float3 heading, float grazing) {
    const float distance = length(way);
    return distance > 0 ? distance / fmaxf(dot(way, heading) / distance, grazing) : 0;
}

// Which of some hulls a line may reach first, or -1, and the way there. In metal the way is zero.
__device__ __noinline__ int first_ahead(const Bodies& bodies, bool is_metal, float3 point, float3 heading, float3& way) {
    const PlacedSolid* hulls = bodies.hulls + (is_metal ? 0 : bodies.conductors);
    const int count = is_metal ? bodies.conductors : bodies.dielectrics + bodies.space_charges;
    const float3 at = on_grid(bodies, point);
    int first = -1;
    float shortest = FAR_AWAY;
    for (int k = 0; k < count; ++k) {
        const Nearest found = nearest_of(bodies, hulls[k], at);
        const float distance = is_metal ? fmaxf(found.distance, 0) : found.distance;
        const float3 offset = out_of(bodies.turn, found.normal) * (-distance / bodies.stretch);
        const float run = run_to(offset, heading, is_metal ? GRAZING : GRAZING_AN_INTERFACE);
        if (run < shortest) shortest = run, way = offset, first = k;
    }
    return first;
}
