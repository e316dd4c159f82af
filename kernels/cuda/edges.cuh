// Reads the cells round sharp edges. compute/src/bem/fast/edges gives the method, and chart.rs and
// read.rs there are the CPU version.
#pragma once
#include "patch.cuh"

namespace bodies {

DEVICE const SharpEdge& nearest_edge(const Bodies& all, float3 at) {
    unsigned nearest = 0;
    float least = INFINITY;
#pragma unroll 2
    for (unsigned index = 0; index < all.edge_count; ++index) {
        const SharpEdge& edge = all.edges[index];
        const float3 away = at - edge.origin;
        const float along = dot(away, edge.axes[2]), past = fmaxf(fabsf(along) - edge.half_length, 0);
        const float across = length(mul_add(edge.axes[2], -along, away)) - edge.radius;
        const float remoteness = fmaf(past * PAST_END_WEIGHT, past, across * across);
        if (remoteness < least) least = remoteness, nearest = index;
    }
    return all.edges[nearest];
}

// A point's coordinates along an edge, round it and away from it, and its distance from the edge's line.
DEVICE float3 in_chart(const SharpEdge& edge, float3 at, float& distance) {
    const float3 away = at - edge.origin, own = {dot(away, edge.axes[0]), dot(away, edge.axes[1]), dot(away, edge.axes[2])};
    const bool is_circle = edge.radius > 0;
    const float x = is_circle ? sqrtf(fmaf(own.x, own.x, own.y * own.y)) - edge.radius : own.x, y = is_circle ? own.z : own.y;
    const float squared = fmaf(x, x, fmaf(y, y, 1e-20f));
    float along, most = edge.reach, scaled = distance = sqrtf(squared);
    if (is_circle) {
        along = atan2f(own.y, own.x);
    } else {
        const float before = own.z + edge.half_length, after = own.z - edge.half_length;
        const float first = fmaf(before, before, squared), second = fmaf(after, after, squared), product = sqrtf(fmaxf(first * second, 1e-36f));
        const float unit = 4 * edge.half_length / ((first + second) / product + 2);
        scaled *= unit * 2 * edge.half_length / fmaxf(product - fmaf(before, after, squared), 1e-20f);
        along = __logf(first / second) / 2, most = 1 / (1 / most + 1 / (unit * MAX_TANGENT));
    }
    const float out = __logf(fmaxf(scaled / MIN_EDGE_DISTANCE, 1e-9f)) / __logf(fmaxf(most / MIN_EDGE_DISTANCE, 1.01f));
    return {along / edge.max_along, atan2f(y, x), fmaf(out, 2, -1)};
}

// By Horner's rule, with the terms loaded four numbers at a time.
DEVICE float3 of_polynomial(const float* terms, float3 at) {
    static_assert(3 * EDGE_TERMS % 4 == 0);
    float4 four;
    unsigned index = 0;
    const auto next = [&] {
        const unsigned place = index++ % 4;
        if (place == 0) four = __ldg(reinterpret_cast<const float4*>(terms) + index / 4);
        return place == 0 ? four.x : place == 1 ? four.y : place == 2 ? four.z : four.w;
    };
    float3 sum = {};
#pragma unroll
    for (int i = 0; i <= EDGE_DEGREE; ++i) {
        float3 of_x = {};
#pragma unroll
        for (int j = 0; j <= i; ++j) {
            float3 of_y = {next(), next(), next()};
#pragma unroll
            for (int k = 0; k < j; ++k) of_y = mul_add(of_y, at.z, float3{next(), next(), next()});
            of_x = j == 0 ? of_y : mul_add(of_x, at.y, of_y);
        }
        sum = i == 0 ? of_x : mul_add(sum, at.x, of_x);
    }
    return sum;
}

// Sets the field, and returns true, if the point has such a cell.
__device__ __noinline__ bool read_edge_cell(const Bodies& all, float3 point, float3& field) {
    const SharpEdge& edge = nearest_edge(all, point);
    float distance;
    float3 at = in_chart(edge, point, distance);
    const float angle = at.y < edge.angles[0] ? at.y + 6.2831853f : at.y;
    unsigned sector = 0;
    while (sector + 1 < edge.sectors && edge.angles[sector + 1] <= angle) ++sector;
    const float after = angle - edge.angles[sector], before = edge.angles[sector + 1] - angle;
    if (!(fabsf(at.x) < 1 && fabsf(at.z) < 1 && fminf(after, before) * distance > SECTOR_MARGIN)) return false;
    at.y = (after - before) / (after + before);
    unsigned word = __ldg(all.edge_cells + edge.first_cell + sector);
    while (word >> CELL_INDEX_BITS == CELL_SPLIT) {
        const unsigned axis = word % 4;
        const float own = axis == 0 ? at.x : axis == 1 ? at.y : at.z, doubled = fmaf(own, 2, own >= 0 ? -1 : 1);
        at = {axis == 0 ? doubled : at.x, axis == 1 ? doubled : at.y, axis == 2 ? doubled : at.z};
        word = __ldg(all.edge_cells + (word & CELL_INDEX) / 4 + (own >= 0));
    }
    if (word >> CELL_INDEX_BITS != CELL_FIT) return false;
    field = of_polynomial(all.edge_fits + size_t(word & CELL_INDEX) * (3 * EDGE_TERMS), at);
    return true;
}

}  // namespace bodies
