// What the tracer asks of solved bodies. The twins are in compute/src/: scene/geometry/, and in
// poisson/ tracing.rs, response.rs and table.rs.
#pragma once
#include "common.cuh"

DEVICE float3 to_parent(const Rotation& axes, float3 v) { return mul_add(axes.z, v.z, mul_add(axes.y, v.y, axes.x * v.x)); }
DEVICE float3 to_local(const Rotation& axes, float3 v) { return {dot(axes.x, v), dot(axes.y, v), dot(axes.z, v)}; }

// The closest part of a surface: its distance, negative inside, and the unit vector out of the body.
struct Nearest {
    float distance;
    float3 normal;
};

DEVICE Nearest nearest_on_sphere(float3 offset, float radius) {
    const float distance = length(offset);
    return {distance - radius, distance > 0 ? offset * (1 / distance) : float3{1, 0, 0}};
}

DEVICE Nearest nearest_on_slab(float3 at, float3 axis, float half) {
    const float along = dot(at, axis);
    return {fabsf(along) - half, axis * copysignf(1, along)};
}

// The surface of the intersection of two solids, when their surfaces meet at right angles.
DEVICE Nearest intersect(Nearest a, Nearest b) {
    if (a.distance > 0 && b.distance > 0) return nearest_on_sphere(mul_add(a.normal, a.distance, b.normal * b.distance), 0);
    return a.distance > b.distance ? a : b;
}

DEVICE Nearest nearest_on_polygon(const float2* corners, unsigned count, float3 at) {
    float3 offset = {FAR_AWAY, 0, 0};
    bool is_inside = false;
    for (unsigned k = 0; k < count; ++k) {
        const float2 a = corners[k], b = corners[k + 1 < count ? k + 1 : 0];
        const float3 side = {b.x - a.x, b.y - a.y, 0}, from_a = {at.x - a.x, at.y - a.y, 0};
        const float3 from_side = mul_add(side, -fminf(fmaxf(dot(from_a, side) / dot(side, side), 0), 1), from_a);
        if (dot(from_side, from_side) < dot(offset, offset)) offset = from_side;
        is_inside ^= (a.y > at.y) != (b.y > at.y) && (side.x * from_a.y > side.y * from_a.x) == (side.y > 0);
    }
    const Nearest found = nearest_on_sphere(offset, 0);
    return is_inside ? Nearest{-found.distance, found.normal * -1} : found;
}

DEVICE Nearest nearest_of(const Bodies& bodies, const Primitive& primitive, float3 at) {
    const float3 half = primitive.half;
    if (primitive.kind == KIND_SPHERE) return nearest_on_sphere(at, half.x);
    if (primitive.kind == KIND_HALF_SPACE) return {at.y, {0, 1, 0}};
    const Nearest sides =
        primitive.kind == KIND_BOX ? intersect(nearest_on_slab(at, {1, 0, 0}, half.x), nearest_on_slab(at, {0, 1, 0}, half.y))
        : primitive.kind == KIND_CYLINDER ? nearest_on_sphere({at.x, at.y, 0}, half.x)
        : nearest_on_polygon(bodies.corners + primitive.first_corner, primitive.corners, at);
    return intersect(sides, nearest_on_slab(at, {0, 0, 1}, half.z));
}

__device__ __noinline__ Nearest nearest_of(const Bodies& bodies, const PlacedSolid& solid, float3 at) {
    const float3 own = to_local(solid.rotation, at - solid.centre);
    Nearest found = nearest_of(bodies, solid.outer, own);
    if (solid.inner.kind != KIND_NONE) {
        const Nearest inner = nearest_of(bodies, solid.inner, own);
        found = intersect(found, {-inner.distance, inner.normal * -1});
    }
    return {found.distance, to_parent(solid.rotation, found.normal)};
}

DEVICE float3 to_grid(const Bodies& bodies, float3 at) {
    if (bodies.is_two_d) at.z = bodies.origin.z;
    return to_local(bodies.rotation, at - bodies.origin) * bodies.scale;
}

// One more than the index of the last of these solids that holds a point, or 0.
DEVICE unsigned last_containing(const Bodies& bodies, const PlacedSolid* solids, unsigned count, float3 at) {
    while (count > 0 && nearest_of(bodies, solids[count - 1], at).distance > 0) --count;
    return count;
}

DEVICE unsigned zone_at(const Bodies& bodies, float3 at) {
    const PlacedSolid* dielectrics = bodies.solids + bodies.conductors;
    const PlacedSolid* cavities = dielectrics + bodies.dielectrics + bodies.space_charges;
    unsigned zone = last_containing(bodies, dielectrics, bodies.dielectrics, at) +
                    (bodies.dielectrics + 1) * last_containing(bodies, cavities, bodies.cavities, at);
    for (unsigned k = 0; k < bodies.sides; ++k) {
        zone = 3 * zone + (nearest_of(bodies, cavities[bodies.cavities + k], at).distance <= 0);
    }
    return zone;
}

// The field is `weight` times the sources' own, plus the rest.
struct ResponseSample {
    float weight;
    float3 field;
};

// The node at or before a coordinate, and the fraction `t` of the way from it to the next.
DEVICE unsigned locate(const float* nodes, unsigned count, float at, float& t) {
    unsigned low = 0;
    for (unsigned high = count - 1; high - low > 1;) {
        const unsigned middle = (low + high) / 2;
        if (__ldg(nodes + middle) <= at) low = middle;
        else high = middle;
    }
    t = count > 1 ? fminf(fmaxf((at - nodes[low]) / (nodes[low + 1] - nodes[low]), 0), 1) : 0;
    return low;
}

DEVICE ResponseSample from_table(const Bodies& bodies, float3 at) {
    float3 t;
    const unsigned x = locate(bodies.nodes, bodies.columns, at.x, t.x);
    const unsigned y = locate(bodies.nodes + bodies.columns, bodies.rows, at.y, t.y);
    const unsigned z = locate(bodies.nodes + bodies.columns + bodies.rows, bodies.layers, at.z, t.z);
    const unsigned zone = zone_at(bodies, at);
    ResponseSample sum = {0, {0, 0, 0}};
    float total = 1e-30f;
    for (unsigned corner = 0; corner < (bodies.is_two_d ? 4 : 8); ++corner) {
        const unsigned i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        const Entry* own = bodies.entries + (x + i + bodies.columns * (y + j + bodies.rows * (z + k)));
        const Entry* entry = own;
        while (entry->zone != zone && entry->next != 0) entry = bodies.entries + entry->next;
        if (entry->zone != zone) entry = own;
        if (entry->zone == NO_ZONE) continue;
        const float weight = (i ? t.x : 1 - t.x) * (j ? t.y : 1 - t.y) * (k ? t.z : 1 - t.z);
        sum = {fmaf(entry->weight, weight, sum.weight), mul_add(entry->field, weight, sum.field)};
        total += weight;
    }
    return {sum.weight / total, sum.field * (1 / total)};
}

// The proxy charges come with their images.
DEVICE ResponseSample from_proxies(const Bodies& bodies, float3 at) {
    float3 field = {0, 0, 0};
    for (unsigned k = 0; k < bodies.proxy_count; ++k) {
        const Source charge = load_source(bodies.proxies, k);
        const float3 away = at - charge.at;
        const float inverse = rsqrtf(dot(away, away));
        field = mul_add(away, charge.q * inverse * inverse * (bodies.is_two_d ? 1 : inverse), field);
    }
    return {bodies.exterior_weight, field};
}

__device__ __noinline__ ResponseSample response_at(const Bodies& bodies, float3 at) {
    const float3 under = bodies.low - at, over = at - bodies.high;
    const float beyond = fmaxf(fmaxf(fmaxf(under.x, over.x), fmaxf(under.y, over.y)), fmaxf(under.z, over.z));
    const float progress = fminf(fmaxf((beyond - PROXIES_FROM) / (TABLE_UNTIL - PROXIES_FROM), 0), 1);
    const float far = bodies.columns == 0 ? 1 : progress * progress * (3 - 2 * progress);
    const ResponseSample inner = far < 1 ? from_table(bodies, at) : ResponseSample{};
    const ResponseSample outer = far > 0 ? from_proxies(bodies, at) : ResponseSample{};
    return {inner.weight * (1 - far) + outer.weight * far, mul_add(inner.field, 1 - far, outer.field * far)};
}

// The field of the sources at a point, with what the bodies make of it.
DEVICE float3 among_bodies(const Bodies& bodies, float3 point, float3 of_sources) {
    const ResponseSample response = response_at(bodies, to_grid(bodies, point));
    float3 rest = to_parent(bodies.rotation, response.field) * bodies.field_scale;
    if (bodies.is_mirrored && point.z == 0) rest.z = 0;
    return mul_add(of_sources, response.weight, rest) * (1 / fmaxf(response.weight, MIN_SOURCE_WEIGHT));
}

// How fast that field converges in space charge, for a line of this sign, and a body that causes it.
struct Absorption {
    float sink, size;
    int body;
};

__device__ __noinline__ Absorption absorption(const Bodies& bodies, float3 point, float sign) {
    const PlacedSolid* dielectrics = bodies.solids + bodies.conductors;
    const PlacedSolid* space_charges = dielectrics + bodies.dielectrics;
    const float3 at = to_grid(bodies, point);
    Absorption found = {};
    for (unsigned k = 0; k < bodies.space_charges; ++k) {
        if (nearest_of(bodies, space_charges[k], at).distance > 0) continue;
        found.sink -= sign * space_charges[k].coefficient;
        if (sign * space_charges[k].coefficient >= 0) continue;
        const float3 half = space_charges[k].outer.half;
        found.size = fmaxf(half.x, half.y) / bodies.scale, found.body = bodies.conductors + k;
    }
    if (found.sink <= 0) return {};
    const unsigned dielectric = last_containing(bodies, dielectrics, bodies.dielectrics, at);
    const float permittivity = dielectric > 0 ? dielectrics[dielectric - 1].coefficient : 1;
    found.sink *= bodies.field_scale * bodies.scale / (permittivity * fmaxf(response_at(bodies, at).weight, MIN_SOURCE_WEIGHT));
    return found;
}

// Which of some solids a line may reach first, or -1, and the offset to it, which is zero in metal.
__device__ __noinline__ int first_ahead(const Bodies& bodies, bool is_metal, float3 point, float3 direction, float3& to_body) {
    const PlacedSolid* solids = bodies.solids + (is_metal ? 0 : bodies.conductors);
    const int count = is_metal ? bodies.conductors : bodies.dielectrics + bodies.space_charges;
    const float3 at = to_grid(bodies, point);
    int first = -1;
    float shortest = FAR_AWAY;
    for (int k = 0; k < count; ++k) {
        const Nearest found = nearest_of(bodies, solids[k], at);
        const float distance = is_metal ? fmaxf(found.distance, 0) : found.distance;
        const float3 offset = to_parent(bodies.rotation, found.normal) * (-distance / bodies.scale);
        const float ahead = distance_ahead(offset, direction, is_metal ? GRAZING_COSINE : INTERFACE_GRAZING_COSINE);
        if (ahead < shortest) shortest = ahead, to_body = offset, first = k;
    }
    return first;
}
