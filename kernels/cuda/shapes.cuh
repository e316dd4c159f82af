// Closed forms, in f64, for the field of a unit charge of each shape in its own axes.
// compute/src/laws/closed_forms.rs is the CPU version.
#pragma once
#include "common.cuh"

namespace shapes {

constexpr double PI = 3.14159265358979323846;

DEVICE double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE double3 operator*(double3 a, double s) { return {a.x * s, a.y * s, a.z * s}; }
DEVICE double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE double length(double3 a) { return sqrt(dot(a, a)); }

// Bulirsch's general complete elliptic integral, given the square root of its p.
__device__ __noinline__ double cel(double kc, double root_p, double a, double b) {
    double cos_weight = a, sin_weight = b / root_p, pole = root_p, arithmetic = 1, geometric = kc;
    for (unsigned iteration = 0; iteration < MAX_AGM_ITERATIONS; ++iteration) {
        const double product = arithmetic * geometric, ratio = product / pole, before = cos_weight;
        cos_weight += sin_weight / pole;
        sin_weight = 2 * (sin_weight + before * ratio);
        pole += ratio;
        const bool converged = fabs(arithmetic - geometric) <= arithmetic * AGM_TOLERANCE;
        arithmetic += geometric;
        if (converged) break;
        geometric = 2 * sqrt(product);
    }
    return PI / 2 * (sin_weight + cos_weight * arithmetic) / (arithmetic * (arithmetic + pole));
}

DEVICE double3 rod(double half, double3 at) {
    const double3 from_top = {at.x, at.y, at.z - half}, from_bottom = {at.x, at.y, at.z + half};
    const double top = length(from_top), bottom = length(from_bottom), sum = top + bottom;
    return (from_top * (1 / top) + from_bottom * (1 / bottom)) * (2 / ((sum - 2 * half) * (sum + 2 * half)));
}

DEVICE double3 ring_or_disc(bool is_disc, double radius, double3 at) {
    const double from_axis = length({at.x, at.y, 0});
    const double furthest = length({from_axis + radius, 0, at.z});
    const double kc = length({from_axis - radius, 0, at.z}) / furthest;
    double radial, axial;
    if (is_disc) {
        const double round_rim = 4 * radius / furthest, area = PI * radius * radius;
        double inset = (radius - from_axis) / (radius + from_axis);
        inset = copysign(fmax(fabs(inset), MIN_INSET), inset);
        const double overhead = inset > 0 && at.z != 0 ? copysign(2 * PI, at.z) : 0;
        radial = round_rim * cel(kc, 1, -1, 1) / area;
        axial = (overhead - at.z / (radius + from_axis) * round_rim * cel(kc, fabs(inset), 1, inset)) / area;
    } else {
        const double scale = 2 / (PI * furthest * furthest * furthest);
        radial = scale * cel(kc, kc, from_axis + radius, from_axis - radius);
        axial = scale * cel(kc, kc, at.z, at.z);
    }
    const double outward = from_axis > 0 ? radial / from_axis : 0;
    return {at.x * outward, at.y * outward, axial};
}

DEVICE double3 plate(double3 half, double3 at) {
    const double3 a = at - half, c = at + half, b = {c.x, a.y, at.z}, d = {a.x, c.y, at.z};
    const double ra = length(a), rb = length(b), rc = length(c), rd = length(d);
    // The difference of two opposite edges' potentials, under one logarithm.
    const auto edges = [](double side, double near, double far) {
        return log((near + side) * (far - side) / ((near - side) * (far + side)));
    };
    const double area = 4 * half.x * half.y, height = at.z * area, diagonal = ra * rc + dot(a, c);
    const double first = diagonal * rb + dot(a, b) * rc + dot(b, c) * ra;
    const double second = diagonal * rd + dot(a, d) * rc + dot(d, c) * ra;
    const double solid_angle = at.z == 0 ? 0 : 2 * atan2(height * (first + second), first * second - height * height);
    return double3{edges(2 * half.y, rd + ra, rb + rc), edges(2 * half.x, ra + rb, rc + rd), solid_angle} * (1 / area);
}

DEVICE double3 strip(double half, double3 at) {
    const double subtended = at.x == 0 ? 0 : atan2(2 * half * at.x, dot(at, at) - half * half);
    const double ends = log(length({at.x, 0, at.z + half}) / length({at.x, 0, at.z - half}));
    return double3{subtended, 0, ends} * (0.5 / half);
}

DEVICE double3 unit_field(const LocalShape& shape, double3 at) {
    const double squared = dot(at, at), size = fmax(shape.half.x, fmax(shape.half.y, shape.half.z));
    const double pointlike = shape.form >= FORM_TUBE ? size : POINTLIKE_BEYOND * size;
    if (squared >= pointlike * pointlike) {
        return at * (1 / (shape.form >= FORM_STRIP ? squared : squared * sqrt(squared)));
    }
    switch (shape.form) {
        case FORM_ROD: return rod(size, at);
        case FORM_PLATE: return plate(shape.half, at);
        case FORM_STRIP: return strip(size, at);
        case FORM_TUBE: return {0, 0, 0};
        case FORM_BAR: return at * (1 / (size * size));
        default: return ring_or_disc(shape.form == FORM_DISC, size, at);
    }
}

DEVICE double3 offset_to_surface(const LocalShape& shape, double3 at) {
    const double3 half = shape.half;
    if (shape.form == FORM_ROD || shape.form == FORM_STRIP || shape.form == FORM_PLATE) {
        const auto within = [](double value, double limit) { return fmin(fmax(value, -limit), limit); };
        return double3{within(at.x, half.x), within(at.y, half.y), within(at.z, half.z)} - at;
    }
    const double3 level = {at.x, at.y, 0};
    const double from_axis = length(level);
    if (shape.form == FORM_DISC && from_axis <= half.x) return level - at;
    return (from_axis > 0 ? level * (half.x / from_axis) : double3{half.x, 0, 0}) - at;
}

DEVICE double3 own_from_local(const LocalShape& shape, float3 at) {
    double3 offset = double3{at.x, at.y, at.z} - shape.at;
    if (shape.form >= FORM_STRIP) offset.z = 0;
    return {dot(offset, shape.width), dot(offset, shape.depth), dot(offset, shape.axis)};
}

DEVICE double3 local_from_own(const LocalShape& shape, double3 own) {
    return shape.width * own.x + shape.depth * own.y + shape.axis * own.z;
}

DEVICE float3 to_float3(double3 a) { return {float(a.x), float(a.y), float(a.z)}; }

// The CPU version is `Field::extended_field`.
__device__ __noinline__ float3 field(const LocalShape* shape, float3 at) {
    double3 sum = {0, 0, 0};
    for (; shape && shape->form != FORM_NONE; ++shape) {
        sum = sum + local_from_own(*shape, unit_field(*shape, own_from_local(*shape, at))) * shape->q;
    }
    return to_float3(sum);
}

// The CPU version is `PlacedShape::offset_ahead`.
DEVICE float3 offset_ahead(const LocalShape& shape, float3 at, float3 direction) {
    const double3 own = own_from_local(shape, at);
    const double inside = shape.half.x * shape.half.x - dot(own, own);
    if (shape.form == FORM_TUBE && inside > 0) {
        const double outwards = (at.x - shape.at.x) * direction.x + (at.y - shape.at.y) * direction.y;
        return direction * float(sqrt(outwards * outwards + inside) - outwards);
    }
    return to_float3(local_from_own(shape, offset_to_surface(shape, own)));
}

// The offset to the shape that a line would reach first and its end code, or END_UNFINISHED if there
// is none: among the volumes, which lines enter, or else among the others, on which they end. The
// CPU versions are `LineRules::interface` and `Field::nearest_surface`.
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
        const double3 own = own_from_local(*shape, at);
        const double radius = shape->half.x, sink = -2 * sign * shape->q / (radius * radius);
        if (dot(own, own) >= radius * radius) continue;
        found.sink += float(sink);
        if (sink > 0) found.size = float(radius), found.end = shape->end;
    }
    return found;
}

}  // namespace shapes
