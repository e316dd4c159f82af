// The fields of shapes, and the way to the nearest. compute/src/laws/shapes_f32.rs is the CPU version,
// and explains the forms.
#pragma once
#include "common.cuh"

namespace shapes {

constexpr float PI = 3.14159265f;

// |a||b| + a·b, for the offsets from the ends of a segment.
DEVICE float excess(float product, float across, float along, float half) {
    const float inner = fmaf(along - half, along + half, across);
    return inner < 0 ? 4 * half * half * across / (product - inner) : product + inner;
}

DEVICE float3 rod(float3 at) {
    const float across = fmaf(at.x, at.x, at.y * at.y);
    const float top = sqrtf(fmaf(at.z - 1, at.z - 1, across)), bottom = sqrtf(fmaf(at.z + 1, at.z + 1, across));
    const float sum = top + bottom, product = top * bottom, radial = sum / (product * excess(product, across, at.z, 1));
    return {at.x * radial, at.y * radial, 2 * at.z / (product * sum)};
}

// Bulirsch's general complete elliptic integral, given the square root of its p.
struct Elliptic {
    float pole, cos_weight, sin_weight;

    DEVICE Elliptic(float root_p, float a, float b) : pole(root_p), cos_weight(a), sin_weight(b / root_p) {}

    DEVICE void advance(float product) {
        const float inverse = 1 / pole, ratio = product * inverse, before = cos_weight;
        cos_weight = fmaf(sin_weight, inverse, before), sin_weight = 2 * fmaf(before, ratio, sin_weight), pole += ratio;
    }

    DEVICE float value(float mean) const { return PI / 2 * fmaf(cos_weight, mean, sin_weight) / (mean * (mean + pole)); }
};

DEVICE float3 ring_or_disc(bool is_disc, float3 at) {
    const float from_axis = length({at.x, at.y, 0}), furthest = length({from_axis + 1, 0, at.z});
    const float kc = length({from_axis - 1, 0, at.z}) / furthest;
    const float inset = copysignf(fmaxf(fabsf(1 - from_axis) / (1 + from_axis), MIN_INSET), 1 - from_axis);
    Elliptic first = is_disc ? Elliptic(1, -1, 1) : Elliptic(kc, from_axis + 1, from_axis - 1);
    Elliptic second = is_disc ? Elliptic(fabsf(inset), 1, inset) : Elliptic(kc, at.z, at.z);
    float arithmetic = 1, geometric = kc;
#pragma unroll 1
    for (unsigned round = 0; round < AGM_ROUNDS; ++round) {
        const float product = arithmetic * geometric;
        first.advance(product), second.advance(product);
        arithmetic += geometric, geometric = 2 * sqrtf(product);
    }
    const float scale = is_disc ? 4 / (PI * furthest) : 2 / (PI * furthest * furthest * furthest);
    const float outward = from_axis > 0 ? scale * first.value(arithmetic) / from_axis : 0;
    const float axial = scale * second.value(arithmetic), overhead = inset > 0 && at.z != 0 ? copysignf(2, at.z) : 0;
    return {at.x * outward, at.y * outward, is_disc ? overhead - at.z / (1 + from_axis) * axial : axial};
}

DEVICE float3 disc_series(float3 at) {
    const float inverse = rsqrtf(dot(at, at)), cosine = at.z * inverse;
    // The derivatives of two consecutive Legendre polynomials.
    float lower = 0, upper = 1, power = inverse * inverse, outward = 0, axial = 0;
#pragma unroll
    for (int k = 0; k < sizeof(DISC_MOMENTS) / sizeof(float); ++k) {
        outward = fmaf(power * DISC_MOMENTS[k], upper, outward), axial = fmaf(power * DISC_MOMENTS[k], lower, axial);
        power *= inverse * inverse;
#pragma unroll
        for (int n = 2 * k + 1; n <= 2 * k + 2; ++n) {
            const float next = cosine * upper * ((2.f * n + 1) / n) - lower * ((n + 1.f) / n);
            lower = upper, upper = next;
        }
    }
    return at * (outward * inverse) - float3{0, 0, axial};
}

// The difference of the potentials of two opposite edges.
DEVICE float across_edges(float4 r, float3 near, float moment, float half) {
    const float further = 4 * moment * (1 / (r.x + r.z) + 1 / (r.y + r.w));
    const float gap = excess(r.x * r.y, fmaf(near.x, near.x, near.z * near.z), near.y, half);
    return log1pf(further * 2 * half * (r.x + r.y + 2 * half) / (gap * (r.z + r.w + 2 * half)));
}

// The rise and the run of the solid angle of the rectangle from the point's foot to an edge.
DEVICE float2 strip_angle(float3 near, float3 far, float to_near, float to_far) {
    return {near.z * near.x * (far.y * to_near - near.y * to_far), near.z * near.z * to_near * to_far + near.x * near.x * near.y * far.y};
}

DEVICE float3 plate(float3 half, float3 at) {
    const float x = fabsf(at.x), y = fabsf(at.y), z = fabsf(at.z), area = 4 * half.x * half.y;
    const float3 a = {x - half.x, y - half.y, z}, c = {x + half.x, y + half.y, z}, b = {c.x, a.y, z}, d = {a.x, c.y, z};
    const float ra = length(a), rb = length(b), rc = length(c), rd = length(d);
    const float along_x = across_edges({ra, rd, rb, rc}, {a.x, y, z}, x * half.x, half.y);
    const float along_y = across_edges({ra, rb, rd, rc}, {a.y, x, z}, y * half.y, half.x);
    const bool is_close = dot(at, at) < PLATE_CLOSE * PLATE_CLOSE;
    const float diagonal = ra * rc + dot(a, c);
    float2 first = {z * area, diagonal * rb + dot(a, b) * rc + dot(b, c) * ra};
    float2 second = {z * area, diagonal * rd + dot(a, d) * rc + dot(d, c) * ra};
    if (is_close) first = strip_angle(b, c, rb, rc), second = strip_angle(a, d, ra, rd), second.x = -second.x;
    const float solid_angle = z > 0 ? (is_close ? 1 : 2) * (atan2f(first.x, first.y) + atan2f(second.x, second.y)) : 0;
    return float3{copysignf(along_x, at.x), copysignf(along_y, at.y), copysignf(solid_angle, at.z)} * (1 / area);
}

DEVICE float3 strip(float3 at) {
    const float z = fabsf(at.z), across = at.x * at.x;
    const float subtended = at.x == 0 ? 0 : atan2f(2 * at.x, fmaf(z - 1, z + 1, across));
    return {subtended / 2, 0, copysignf(log1pf(4 * z / fmaf(z - 1, z - 1, across)), at.z) / 4};
}

// That of a unit charge on a shape of unit size.
DEVICE float3 unit_field(const LocalShape& shape, float3 at) {
    const float squared = dot(at, at), pointlike = shape.form >= FORM_TUBE ? 1 : POINTLIKE_BEYOND;
    if (squared >= pointlike * pointlike) return at * (1 / (shape.form >= FORM_STRIP ? squared : squared * sqrtf(squared)));
    if (shape.form == FORM_DISC && squared > DISC_SERIES_BEYOND * DISC_SERIES_BEYOND) return disc_series(at);
    switch (shape.form) {
        case FORM_ROD: return rod(at);
        case FORM_PLATE: return plate(shape.half, at);
        case FORM_STRIP: return strip(at);
        case FORM_TUBE: return {0, 0, 0};
        case FORM_BAR: return at;
        default: return ring_or_disc(shape.form == FORM_DISC, at);
    }
}

// In the shape's own axes and in units of its size.
DEVICE float3 own_from_local(const LocalShape& shape, float3 at) {
    float3 offset = (at - shape.at) * (1 / shape.size);
    if (shape.form >= FORM_STRIP) offset.z = 0;
    return {dot(offset, shape.width), dot(offset, shape.depth), dot(offset, shape.axis)};
}

DEVICE float3 local_from_own(const LocalShape& shape, float3 own) {
    return mul_add(shape.axis, own.z, mul_add(shape.depth, own.y, shape.width * own.x));
}

// The shapes' field, and the size of the terms that made it.
struct Reading {
    float3 field;
    float terms;
};

__device__ __noinline__ Reading field(const LocalShape* shape, float3 at) {
    Reading sum = {};
    for (; shape && shape->form != FORM_NONE; ++shape) {
        const float3 unit = unit_field(*shape, own_from_local(*shape, at));
        sum.field = mul_add(local_from_own(*shape, unit), shape->strength, sum.field);
        sum.terms = fmaf(fabsf(unit.x) + fabsf(unit.y) + fabsf(unit.z), fabsf(shape->strength), sum.terms);
    }
    return sum;
}

DEVICE float3 offset_ahead(const LocalShape& shape, float3 at, float3 direction) {
    const float3 own = own_from_local(shape, at), half = shape.half, level = {own.x, own.y, 0};
    const float from_axis = length(level);
    float3 nearest = from_axis > 0 ? level * (1 / from_axis) : float3{1, 0, 0};
    if (shape.form == FORM_ROD || shape.form == FORM_STRIP || shape.form == FORM_PLATE) {
        const auto within = [](float value, float limit) { return fminf(fmaxf(value, -limit), limit); };
        nearest = {within(own.x, half.x), within(own.y, half.y), within(own.z, half.z)};
    } else if (shape.form == FORM_DISC && from_axis < 1) {
        nearest = level;
    } else if (shape.form == FORM_TUBE && from_axis < 1) {
        // Inside a tube the wall curves round to meet the line.
        const float outwards = dot(local_from_own(shape, level), direction);
        return direction * ((sqrtf(fmaf(1 - from_axis, 1 + from_axis, outwards * outwards)) - outwards) * shape.size);
    }
    return local_from_own(shape, nearest - own) * shape.size;
}

// The offset to the shape that a line would reach first and its end code, or END_UNFINISHED if there
// is none: among the volumes, which lines enter, or else among the others, on which they end. The
// CPU versions are `LineRules::interface` and `shapes_f32::shape_ahead`.
__device__ __noinline__ int nearest_surface(const LocalShape* shape, bool volumes, float3 at, float3 direction, float3& offset) {
    int end = END_UNFINISHED;
    float shortest = 0;
    for (; shape && shape->form != FORM_NONE; ++shape) {
        if ((shape->form == FORM_BAR) != volumes) continue;
        const float3 to_shape = offset_ahead(*shape, at, direction);
        const float ahead = distance_ahead(to_shape, direction, volumes ? INTERFACE_GRAZING_COSINE : GRAZING_COSINE);
        if (end == END_UNFINISHED || ahead < shortest) end = shape->end, shortest = ahead, offset = to_shape;
    }
    return end;
}

// How fast the field converges, and the size and end code of a volume that is the cause.
struct Absorption {
    float sink, size;
    int end;
};

// The CPU version is `LineRules::absorption`.
__device__ __noinline__ Absorption absorption(const LocalShape* shape, float3 at, float sign) {
    Absorption found = {};
    for (; shape && shape->form != FORM_NONE; ++shape) {
        if (shape->form != FORM_BAR) continue;
        const float3 own = own_from_local(*shape, at);
        const float sink = -2 * sign * shape->strength / shape->size;
        if (dot(own, own) >= 1) continue;
        found.sink += sink;
        if (sink > 0) found.size = shape->size, found.end = shape->end;
    }
    return found;
}

}  // namespace shapes
